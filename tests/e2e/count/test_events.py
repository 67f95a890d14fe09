"""What event names mean: on the real kernel, and beside the newest perf on made-up machines."""
import json
import pathlib
import re

import pytest

import machines
from support import TACHO, peer, public_data, run, tacho

IDENTITY = ("type", "config", "config1")
SETTLED_BY_NAME = (*IDENTITY, "config2", "bp_type", "exclude_user", "exclude_hv", "exclude_host",
                   "exclude_idle", "exclude_kernel", "precise_ip", "pinned", "exclusive")
DUMMY = (1, 9)


def attrs(tool, events, env, *words, fields=IDENTITY):
    """The distinct attrs that `stat -vv` tries for the events, in order."""
    chunks = [word for at in range(0, len(events), 100)
              for word in ("-e", ",".join(events[at:at + 100]))]
    text = run(tool, "stat", "-vv", *words, "-e", "dummy", *chunks, "true", env=env).stderr
    found = []
    for block in re.findall(r"perf_event_attr:\n(.*?)\n---", text, re.S):
        values = dict(re.findall(r"(\w+)(?: \})? +(0x[0-9a-f]+|\d+)\b", block))
        found.append(tuple(int(values.get(field, "0"), 0) for field in fields))
    return [attr for attr in dict.fromkeys(found) if attr[:2] != DUMMY]


def counts(*words, **options):
    rows = [line.split(";") for line in tacho("stat", "-x;", *words, **options).stderr.splitlines()]
    return {row[2]: row[0] for row in rows if len(row) > 4}


def test_the_grammar_means_what_it_means_to_perf():
    env = machines.granite_rapids("sys").env
    events = [
        "cycles:u", "branches:kI", "bus-cycles:G", "cache-misses:pp", "instructions", "ref-cycles",
        "{cs,faults:k}:uD", "minor-faults:e", "l1d-miss", "LLC-store-misses", "dTLB-prefetches",
        "r1a8", "cpu/r1b8/", "cpu/event=1,edge,inv,cmask=0x10,name=x/h", "cpu/cycles/k",
        "cpu/event=2,config=0x100/", "cpu/event=0xb7,offcore_rsp=0x10001/", "mem-loads", "msr/smi/",
        "software/config=6/", "mem:0x1000", "mem:0x1000:x", "mem:0x1000/8:w:u",
        "imc/cas_count_read/", "uncore_cha/event=1,umask=0x1234/", "upi*/event=2/",
        "topdown-retiring"]
    ours = attrs(TACHO, events, env, fields=SETTLED_BY_NAME)
    assert len(ours) >= len(events)
    assert set(ours) == set(attrs(peer("perf-new"), events, env, fields=SETTLED_BY_NAME))


def vendor_events(tool, env, *words):
    """Each vendor's event as PMU/NAME/."""
    events = json.loads(run(tool, "list", "--json", "--deprecated", *words, "pmu", env=env).stdout)
    return {f"{event['Unit']}/{event['EventName']}/" for event in events
            if event.get("Topic") and event["Unit"].startswith("cpu")}


@pytest.mark.parametrize("make, tables, fewest", [
    (machines.granite_rapids, "pmu-events", 350), (machines.granite_rapids, "perfmon", 350),
    (machines.meteor_lake, "pmu-events", 500), (machines.meteor_lake, "perfmon", 500),
    (machines.zen4, "pmu-events", 300)])
def test_every_core_event_is_encoded_as_by_perf(make, tables, fewest):
    env = {**make("sys").env, "TACHO_EVENT_TABLES": str(public_data(tables))}
    shared = sorted(vendor_events(TACHO, env) & vendor_events(peer("perf-new"), env))
    assert len(shared) >= fewest
    # config2 numbers the events, so that neither tool's order nor its retries matter.
    events = [f"{event[:-1]},config2={at + 1}/" for at, event in enumerate(shared)]

    def encodings(tool):
        # perf prints trials of its own into the middle of the first attr.
        found = attrs(tool, [shared[0], *events], env, fields=(*IDENTITY, "config2"))
        return {shared[attr[3] - 1]: attr[:3] for attr in found if attr[3]}

    ours = encodings(TACHO)
    assert len(ours) == len(shared)
    assert ours == encodings(peer("perf-new"))


def test_a_cluster_is_asked_for_its_own_event_which_every_kernel_takes():
    env = machines.rk3588("sys").env
    codes = {"cycles": 0x11, "instructions": 8, "branches": 0x21, "branch-misses": 0x10,
             "L1-dcache-loads": 4, "L1-dcache-load-misses": 3}
    assert attrs(TACHO, list(codes), env) == [
        (cluster, code, 0) for code in codes.values() for cluster in (8, 9)]
    assert attrs(TACHO, ["armv8_cortex_a76/cycles/"], env) == [(9, 0x11, 0)]
    assert attrs(TACHO, ["idle-cycles-backend"], env) == [(0, 8 << 32 | 8, 0), (9, 0x24, 0)]
    assert attrs(TACHO, ["cycles"], machines.neoverse_n2("server").env) == [(0, 0, 0)]


def test_a_hybrid_cpu_counts_on_each_kind_of_core():
    env = machines.meteor_lake("sys").env
    assert attrs(TACHO, ["branches"], env) == [(0, 10 << 32 | 4, 0), (0, 4 << 32 | 4, 0)]
    assert attrs(TACHO, ["branches"], env, "--cputype", "core") == [(0, 4 << 32 | 4, 0)]


def test_tables_come_before_sysfs_and_are_found_in_three_places(scratch):
    machine = machines.granite_rapids("sys")
    places = ["given", "named", "data/tacho/tables"]
    for code, place in enumerate(places, 1):
        machines.write_tables(place, machine, [{"EventName": "MEM-LOADS", "EventCode": code}])
    usual = {**machine.env, "XDG_DATA_HOME": str(scratch / "data")}
    named = {**usual, "TACHO_EVENT_TABLES": "named"}
    assert attrs(TACHO, ["mem-loads"], named, "--event-tables", "given") == [(4, 1, 0)]
    assert attrs(TACHO, ["mem-loads"], named) == [(4, 2, 0)]
    assert attrs(TACHO, ["mem-loads"], usual) == [(4, 3, 0)]
    assert attrs(TACHO, ["mem-loads"], machine.env) == [(4, 0x1cd, 3)]


def test_faults_in_tables_are_named():
    machine = machines.zen4("sys")

    def complaint(status, env=machine.env):
        return tacho("stat", "--event-tables", "t", "-e", "a.b", "true", env=env,
                     status=status).stderr

    assert "no mapfile.csv in 't'" in complaint(1)
    machines.write_tables("t", machine, [{"EventName": "a.b", "EventCode": "one"}])
    assert "the EventCode of a.b is not a number" in complaint(2)
    assert "no table for this processor (X-1-2-3)" in complaint(
        129, {**machine.env, "PERF_CPUID": "X-1-2-3"})
    machines.write_tables("t", machine, [{"EventName": "a.b", "Unit": "CHA"}])
    assert "a.b needs the cha PMU" in complaint(1)
    pathlib.Path("t/x86/model/cache.json").write_text('[\n{"EventName" "a.b"}]')
    assert "cache.json: line 2, column" in complaint(2)


@pytest.mark.unsanitized
@pytest.mark.parametrize("events, unread", [
    ("task-clock,page-faults", "event_source|tables|libpfm"),
    ("cs,cycles,r1a8,cpu/event=1/,msr/tsc/", "tables|libpfm")])
def test_nothing_is_read_that_the_events_do_not_need(events, unread):
    machine = machines.granite_rapids("sys")
    machines.write_tables("tables", machine, [])
    run(peer("strace"), "-o", "calls", "-e", "trace=%file", TACHO, "stat", "-e", events, "true",
        env={**machine.env, "TACHO_EVENT_TABLES": "tables"})
    calls = pathlib.Path("calls").read_text()
    assert "libc.so" in calls and not re.findall(unread, calls)


def test_libpfm4_names_events():
    env = {**machines.zen4("sys").env, "LIBPFM_FORCE_PMU": "skl"}

    def selectors(events, *words):
        return [(kind, config & 0xffff) for kind, config, _ in attrs(TACHO, events, env, *words)]

    assert selectors(["uops_issued:any", "BR_MISP_RETIRED.CONDITIONAL:u"]) == [
        (4, 0x10e), (4, 0x1c5)]
    assert selectors([], "--pfm-events", "skl::L2_RQSTS:MISS:u=1") == [(4, 0x3f24)]
    assert "libpfm4 rejects 'NO:SUCH'" in tacho("stat", "--pfm-events", "NO:SUCH", "true", env=env,
                                                status=129).stderr


def test_tracepoints_take_wildcards_and_filters(tracefs):
    three_writes = ("dd", "if=/dev/zero", "of=/dev/null", "bs=77", "count=3", "status=none")
    assert counts("-e", "syscalls:sys_enter_writ[e]*", *three_writes) == {
        "syscalls:sys_enter_write": "3", "syscalls:sys_enter_writev": "0"}
    assert counts("-e", "syscalls:sys_enter_write", "--filter", "count != 77", *three_writes) == {
        "syscalls:sys_enter_write": "0"}


@pytest.mark.root
def test_the_time_stamp_counters_rate_is_known():
    if not pathlib.Path("/sys/bus/event_source/devices/msr").exists():
        pytest.skip("there is no msr PMU to compare with")
    rows = tacho("stat", "-x;", "-e", "msr/tsc/,system_tsc_freq", "sh", "-c",
                 "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done").stderr.splitlines()
    ticks, _, _, nanoseconds, *_ = rows[0].split(";")
    assert int(rows[1].split(";")[0]) == pytest.approx(int(ticks) * 1e9 / int(nanoseconds), rel=0.2)


@pytest.mark.root
def test_probes_and_breakpoints_count_exactly(build):
    program = build("probed.c", "-no-pie")
    address = re.search(r"(\w+) B total", run("nm", program).stdout)[1]
    events = [f"uprobe:{program}:step", f"uretprobe:{program}:step", f"mem:0x{address}/8:w:u"]
    assert list(counts("-e", ",".join(events), program).values()) == ["100"] * 3
    assert "'step'" in tacho("stat", "-e", f"uprobe:{program}:stepp", "true", status=None).stderr


def test_a_family_of_pmus_is_scaled_and_merged():
    """The boxes have the software PMU's type, so the real kernel counts page faults for them."""
    machine = machines.zen4("sys")
    for box in range(2):
        machine.pmu(f"uncore_box_{box}", 1, {"event": "config:0-7"},
                    {"halves": "event=2", "halves.scale": "0.5", "halves.unit": "pairs"})
    rows = counts("-e", "faults,box/halves/,halves", "true", env=machine.env)
    assert list(rows) == ["faults", "box/halves/", "halves"]
    assert float(rows["faults"]) == float(rows["box/halves/"]) == float(rows["halves"]) > 0
