"""Metrics of CPUs that are not here: made-up sysfs trees, vendors' tables and the stand-in."""
import json
import pathlib
import re

import pytest

import counts
import machines
import metrics
import support

CYCLES, INSTRUCTIONS, SLOTS = 0x3c, 0xc0, 0x400
RETIRING, BAD_SPECULATION, FRONTEND, BACKEND, HEAVY = range(0x8000, 0x8500, 0x100)


def groups(machine, *options):
    """The configs of each group that stat opens, by its trace."""
    found, leaders = [], {}
    trace = metrics.pretend(machine, "-vv", *options).stderr
    for attr, group, descriptor in re.findall(
            r"(?s)perf_event_attr:(.*?)group_fd (-?\d+) +flags \w+ = (\d+)", trace):
        config = re.search(r"\n +config +(\w+)", attr)
        if group == "-1":
            found.append(leaders.setdefault(descriptor, []))
        leaders[descriptor if group == "-1" else group].append(int(config[1], 0) if config else 0)
    return found


def test_events_are_grouped_where_they_fit():
    machine = machines.granite_rapids("sys")
    file = metrics.write(a="r1 + r2", b="r2 + r3", c="r3 + r4 + r5")
    assert groups(machine, *file) == [[1, 2, 3], [4, 5]]
    assert groups(machine, *file, "--metric-no-merge") == [[1, 2], [2, 3], [3, 4, 5]]
    assert groups(machine, *file, "--metric-no-group") == [[1], [2], [3], [4], [5]]
    file = metrics.write(a={"MetricExpr": "r1 + r2", "MetricConstraint": "NO_GROUP_EVENTS"})
    assert groups(machine, *file) == [[1], [2]]


def test_slots_leads_the_top_down_events():
    machine = machines.granite_rapids("sys")
    file = metrics.write(a="r1 + topdown\\-retiring", b="topdown\\-be\\-bound / slots")
    assert groups(machine, *file) == [[SLOTS, 1, RETIRING, BACKEND]]
    assert groups(machine, *file, "--metric-no-group") == [[1], [SLOTS, RETIRING, BACKEND]]


def test_topdown_without_tables():
    machine = machines.granite_rapids("sys")
    happenings = [("count", event, -1, count) for event, count in {
        RETIRING: 400, BAD_SPECULATION: 50, FRONTEND: 100, BACKEND: 450, HEAVY: 150}.items()]
    text = metrics.pretend(machine, "--topdown", "-j", happenings=happenings).stderr
    assert json.loads(text) == {"%  tma_retiring": "40.0", "%  tma_bad_speculation": "5.0",
                                "%  tma_frontend_bound": "10.0", "%  tma_backend_bound": "45.0"}
    text = metrics.pretend(machine, "--topdown", "--td-level", 2, "--no-metric-only", "-j",
                           happenings=happenings).stderr
    assert metrics.values(text)["tma_light_operations"] == 25
    assert "level 3" in metrics.pretend(machine, "--topdown", "--td-level", 3, status=1).stderr
    assert "needs --topdown" in metrics.pretend(machine, "--td-level", 2, status=129).stderr


def skylake():
    machine = machines.Machine("sys", "GenuineIntel-6-55-4")
    names = ("total-slots", "slots-retired", "slots-issued", "fetch-bubbles", "recovery-bubbles")
    machine.pmu("cpu", 4, machines.INTEL_FORMAT, {
        **{f"topdown-{name}": f"event={at}" for at, name in enumerate(names, 1)},
        "topdown-total-slots.scale": 4, "topdown-recovery-bubbles.scale": 4})
    return machine


@pytest.mark.parametrize("options, whole", [([], False), (["-aA"], False), (["-C0"], False),
                                            (["-a"], True), (["-C0,1", "--per-core"], True)])
def test_topdown_of_older_intel_needs_whole_cores_with_smt(options, whole):
    text = metrics.pretend(skylake(), "-M", "tma_retiring", "-j", *options,
                           happenings=[("count", 1, 0, 250), ("count", 2, 0, 300)]).stderr
    share = metrics.values(text)["tma_retiring"]
    assert share == 30 if whole else "whole core" in share


def test_topdown_of_older_intel_uses_the_scales_of_sysfs():
    machine = skylake()
    machine.write("devices/system/cpu/online", "0,2")
    text = metrics.pretend(machine, "--topdown", "-x,", happenings=[
        ("count", at, -1, count) for at, count in enumerate((250, 300, 360, 200, 10), 1)]).stderr
    assert dict(zip(*(line.split(",") for line in text.splitlines()))) == {
        "%  tma_retiring": "30.0", "%  tma_bad_speculation": "10.0",
        "%  tma_frontend_bound": "20.0", "%  tma_backend_bound": "40.0", "": ""}


@pytest.mark.parametrize("cpuid, excess", [("0x00000000410fd490", 100), ("0x00000000410fd493", 0)])
def test_topdown_of_arm(cpuid, excess):
    machine = machines.neoverse_n2("sys")
    machine.cpuid = cpuid
    seen = {"cpu_cycles": 100, "stall_slot": 300 + excess, "stall_slot_frontend": 50 + excess,
            "stall_slot_backend": 250, "op_spec": 200, "op_retired": 150}
    machine.pmu("armv8_pmuv3_0", 8, events={name: f"event={at}" for at, name in enumerate(seen, 1)})
    text = metrics.pretend(machine, "-M", "TopdownL1", "-j", happenings=[
        ("count", at, -1, count) for at, count in enumerate(seen.values(), 1)]).stderr
    assert metrics.values(text) == {"tma_retiring": 30, "tma_bad_speculation": 10,
                                    "tma_frontend_bound": 10, "tma_backend_bound": 50}


def test_transactions():
    machine = machines.granite_rapids("sys")
    assert "no events for transactional" in metrics.pretend(machine, "-T", status=1).stderr
    machine.pmu("cpu", 4, events={"cycles-t": "event=1", "cycles-ct": "event=2",
                                  "tx-start": "event=3", "cycles": "event=4"})
    text = metrics.pretend(machine, "-T", "-j", happenings=[
        ("count", at, -1, count) for at, count in enumerate((400, 300, 8, 1000), 1)]).stderr
    assert metrics.values(text) == {"tsx_transactional_cycles": 40, "tsx_aborted_cycles": 10,
                                    "tsx_cycles_per_transaction": 50}


def test_each_kind_of_core_has_its_own_figure():
    machine = machines.meteor_lake("sys")
    file = metrics.write(m="r1 / r2", atom={"MetricExpr": "r1", "Unit": "cpu_atom"})
    happenings = [("count", 1, 0, 30), ("count", 2, 0, 10), ("count", 1, 2, 10),
                  ("count", 2, 2, 10)]

    def found(*options):
        return metrics.values(metrics.pretend(machine, "-aj", *file, *options,
                                              happenings=happenings).stderr)

    assert found() == {"m [cpu_core]": 3, "m [cpu_atom]": 1, "atom [cpu_atom]": 10}
    assert found("--hybrid-merge") == {"m": 2, "atom [cpu_atom]": 10}
    assert found("--cputype", "core") == {"m": 3}


@pytest.mark.parametrize("option, expected", [
    ("--scale", [14]), ("--no-merge", [14]), ("--per-socket", [6, 8]), ("--per-die", [6, 8]),
    ("--per-node", [14]), ("--per-core", [6, "here", 8, "here"]),
    ("-A", [5, *["here"] * 3, 8, *["here"] * 3])])
def test_every_aggregation_sums_the_boxes_of_an_uncore_event(option, expected):
    file = metrics.write(m="r1 + cas_count_read / source_count(cas_count_read) + 0 * duration_time")
    text = metrics.pretend(machines.granite_rapids("sys"), "-aj", option, *file, happenings=[
        ("count", 1, 1, 1), ("count", 0xcf05, 0, 5), ("count", 0xcf05, 4, 8)]).stderr
    assert [row["metric-unavailable"].split()[-1] if row["metric-value"] is None
            else row["metric-value"] for _, row in metrics.rows(text)] == expected


@pytest.mark.parametrize("option, expected", [("--scale", [4]), ("--no-merge", [4]),
                                              ("--per-socket", [2, 2])])
def test_aggr_nr_is_the_number_of_counters_in_the_sum(option, expected):
    file = metrics.write(m="aggr_nr(cas_count_read) + 0 * cas_count_read")
    text = metrics.pretend(machines.granite_rapids("sys"), "-aj", option, *file, happenings=[
        ("count", 0xcf05, 0, 5), ("count", 0xcf05, 4, 8)]).stderr
    assert [row["metric-value"] for _, row in metrics.rows(text)] == expected


def test_a_vendors_metric_that_cannot_be_parsed_is_unavailable():
    pathlib.Path("tables/cpu").mkdir(parents=True)
    pathlib.Path("tables/mapfile.csv").write_text("Family-model,Version,Filename,EventType\n"
                                                  "GenuineIntel-6-AD,v1,cpu,core\n")
    metrics.write("tables/cpu/metrics.json", novel="future(r1)", user="novel + 1", good="r1 * 2",
                  judged={"MetricExpr": "r1", "MetricThreshold": "judged >= 1"},
                  unscaled={"MetricExpr": "r1", "ScaleUnit": "MB"})
    found = metrics.values(metrics.pretend(
        machines.granite_rapids("sys"), "-j", "-M", "all", tables="tables",
        happenings=[("count", 1, -1, 4)]).stderr)
    assert (found["good"], found["judged"]) == (8, 4) and "ScaleUnit" in found["unscaled"]
    assert "unknown function 'future'" in found["novel"] and found["user"] == found["novel"]


def test_literals():
    machine = machines.granite_rapids("sys")
    names = ("SMT_on", "num_cores", "num_packages", "num_dies", "num_cpus_online", "has_pmem",
             "slots", "target_cpu", "core_wide")
    file = metrics.write(**{f"_{name}": f"#{name}" for name in names})

    def found(*options):
        return list(metrics.values(metrics.pretend(machine, "-j", *file, *options).stderr).values())

    assert found() == [1, 4, 2, 2, 8, 0, "#slots is not known here", 0, 0]
    assert [found(*target)[-2:] for target in (["-a"], ["-C0,1"], ["-C1,2"])] == [
        [1, 1], [1, 1], [1, 0]]


def objects(*patterns):
    for pattern in patterns:
        for path in sorted(support.public_data().glob(pattern)):
            content = json.loads(path.read_text())
            yield from content if isinstance(content, list) else content.get("Events", [])


def test_every_public_expression_parses():
    texts = [entry[key] for entry in objects("pmu-events/**/*.json", "perfmon/*/metrics/perf/*")
             for key in ("MetricExpr", "MetricThreshold") if entry.get(key)]
    file = metrics.write(**{f"public{at}": text for at, text in enumerate(texts)})
    listed = support.tacho("list", "--raw-dump", *file, "public").stdout.split()
    assert len(listed) == len(texts) > 1500


def skylake_server(root):
    machine = machines.granite_rapids(root)
    machine.cpuid = "GenuineIntel-6-55-4"
    return machine


@pytest.mark.parametrize("make, tables, files", [
    (machines.granite_rapids, "pmu-events/arch", "pmu-events/arch/x86/graniterapids/*.json"),
    (machines.meteor_lake, "pmu-events/arch", "pmu-events/arch/x86/meteorlake/*.json"),
    (machines.zen4, "pmu-events/arch", "pmu-events/arch/x86/amdzen4/*.json"),
    (machines.neoverse_n2, "pmu-events/arch", "pmu-events/arch/arm64/arm/neoverse-n2-v2/*.json"),
    (machines.granite_rapids, "perfmon", "perfmon/GNR/**/*[el].json"),
    (skylake_server, "perfmon", "perfmon/SKX/events/*.json"),
])
def test_every_public_metric_resolves_where_its_events_are(make, tables, files):
    machine, folder = make("sys"), support.public_data(tables)
    defined = {entry["MetricName"] for entry in json.loads(support.tacho(
        "list", "-j", "metric", env=metrics.stand_in_env(machine, folder)).stdout)}
    pmus = " ".join(path.name for path in machine.root.glob("bus/event_source/devices/*"))
    present = {(entry.get("EventName") or entry.get("ArchStdEvent", "")).lower()
               for entry in objects(files) if entry.get("Unit", "").split(" ")[0].lower() in pmus}
    text = metrics.pretend(machine, "-aj", "-M", "all", tables=folder).stderr
    found = metrics.values(text)
    assert {name.split(" [")[0] for name in found} == defined
    assert "<not supported>" not in [row.get("counter-value") for row in counts.json_rows(text)]
    unresolved = {name: why for name, why in found.items() if isinstance(why, str)
                  and not re.search("division by zero|no default$", why)}
    assert {name: why for name, why in unresolved.items()
            if present & set(re.findall(r"[\w.]+", why.lower()))} == {}
    assert all(re.search("unknown|has no|needs the", why) for why in unresolved.values())
    assert len(unresolved) < len(found) / 10


def test_an_unknown_metric_is_blamed_on_tables_that_are_absent_or_for_another_cpu():
    def hint(machine, **tables):
        return metrics.pretend(machine, "-M", "tma_lock_latency", status=129, **tables).stderr

    machine = machines.granite_rapids("sys")
    assert "'tma_fetch_latency'? Otherwise, a vendor's metrics need its tables" in hint(machine)
    machines.write_tables("tables", machine, [])
    assert "table" not in hint(machine, tables="tables")
    assert "no table for this processor (AuthenticAMD" in hint(machines.zen4("zen"),
                                                               tables="tables")


def test_both_clusters_of_a_big_little_machine_count_and_sample():
    machine = machines.rk3588("sys")
    text = metrics.pretend(machine, happenings=[("count", 0x11, -1, 4000),
                                                ("count", 8, -1, 6000)]).stderr
    for cluster in ("armv8_cortex_a55", "armv8_cortex_a76"):
        assert re.search(rf"4,?000 +{cluster}/cycles/", text)
        assert re.search(rf"6,?000 +{cluster}/instructions/ +# +1.50 +insn per cycle", text)
    metrics.pretend(machine, "-o", "data", command="record",
                    happenings=[("sample", 0x11, 0, 0), ("sample", 0x11, 3, 0)])
    assert support.tacho("script", "-i", "data", "-F", "event").stdout.split() == [
        "armv8_cortex_a55/cycles/:", "armv8_cortex_a76/cycles/:"]
