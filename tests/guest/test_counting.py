"""stat on a PMU, across CPU hotplug, in cgroups, and at each perf_event_paranoid level."""
import re

import pytest

import counts
from guest import Guest

PMU = Guest(icount=True, programs={"loop": ["loop.c", "-static"]})
MACHINE = Guest(cpus=3, append="maxcpus=2", programs=["faults.c"])

INSTRUCTIONS = "instructions:u"
ONLINE = "/sys/devices/system/cpu/cpu{}/online"


def faults_near(wanted, programs=1):
    """Emulated faults are slow, so the checks take few, and allow little for each start."""
    return pytest.approx(wanted + 40 * programs, abs=40 * programs)


def times(count):
    return ",".join([INSTRUCTIONS] * count)


@PMU.check(f"tacho stat -x, -e {INSTRUCTIONS},cycles:u loop 10000000")
def test_instructions_are_exact(result):
    row = counts.csv_rows(result.stderr)[0]
    assert int(row["value"]) == pytest.approx(20_000_000, rel=0.001)
    assert (row["figure"], row["figure_unit"]) == ("1.00", "insn per cycle")


@PMU.check(f"tacho stat -x, -e {times(12)} loop 100000000")
def test_twelve_multiplexed_events_are_scaled(result):
    rows = counts.csv_rows(result.stderr)
    assert [int(row["value"]) for row in rows] == [pytest.approx(200_000_000, rel=0.01)] * 12
    assert all(30 < float(row["percent"]) < 70 for row in rows)


@PMU.check(f"tacho stat -x, --no-scale -e {times(12)} loop 30000000")
def test_no_scale_gives_what_was_seen(result):
    assert sum(counts.values(result.stderr)) == pytest.approx(6 * 60_000_000, rel=0.01)


@PMU.check(f"tacho stat -x, -o $OUT/counts -e '{{{times(7)}}}' loop 1000000")
def test_the_member_that_makes_a_group_too_large_is_named(result):
    assert counts.values((result.out / "counts").read_text()) == [
        pytest.approx(2_000_000, rel=0.01)] * 6 + ["<not counted>"]
    assert "does not fit in its group" in result.stderr


@PMU.check(f"tacho stat -x, -e '{{{times(7)}}}:W' loop 100000000")
def test_a_weak_group_falls_apart(result):
    assert counts.values(result.stderr) == [pytest.approx(200_000_000, rel=0.01)] * 7


@PMU.check(f"tacho stat -x, -e {INSTRUCTIONS}D,{times(8)} loop 30000000")
def test_a_pinned_event_is_never_multiplexed(result):
    pinned, *others = (float(row["percent"]) for row in counts.csv_rows(result.stderr))
    assert pinned == 100 and max(others) < 100


@PMU.check(f"tacho stat -j -o $OUT/counts -e {INSTRUCTIONS}D,'{{{times(6)}}}' loop 10000000")
def test_a_group_that_a_pinned_event_starves_says_why(result):
    rows = counts.json_rows((result.out / "counts").read_text())[1:]
    assert [row["counter-value"] for row in rows] == ["<not counted>"] * 6
    assert "group" in rows[0]["reason"] and "group needs more counters" in result.stderr


def steps(options, *commands):
    """Counts the whole machine while the commands run.

    A ping may overtake the news of a CPU, but the second one cannot.
    """
    settle = "; " + "echo ping >control; head -c5 ack >/dev/null; " * 2
    return (f"mkfifo control ack; tacho stat -x, -o $OUT/counts --control fifo:control,ack "
            f"{options} sh -c '{settle.join(commands)}'")


HOTPLUG = ["taskset 2 faults 300", f"echo 0 >{ONLINE.format(1)}", f"echo 1 >{ONLINE.format(1)}",
           "taskset 2 faults 500"]


@MACHINE.check(steps("-a -A -e '{faults,minor-faults}'", *HOTPLUG, f"echo 1 >{ONLINE.format(2)}",
                     "taskset 4 faults 1200", f"echo 0 >{ONLINE.format(2)}", "true"))
def test_cpus_that_leave_return_and_appear_are_counted(result):
    rows = counts.csv_rows((result.out / "counts").read_text(), before=["cpu"])
    assert [(row["cpu"], int(row["value"])) for row in rows] == [
        ("CPU0", faults_near(0, 12)), ("CPU1", faults_near(800, 12)),
        ("CPU2", faults_near(1200, 12))] * 2
    assert all(re.search(f"CPU {cpu} .*{change}", result.stderr)
               for cpu in (1, 2) for change in ("offline", "online"))


@MACHINE.check(steps("-C1 -I100 --summary --plot $OUT/plot.svg -e faults", *HOTPLUG))
def test_an_offline_cpu_is_shaded_in_the_plot(result):
    assert counts.values((result.out / "counts").read_text(), before=["time"])[-1] == (
        faults_near(800, 6))
    assert (result.out / "plot.svg").read_text().count("<title>CPU 1 offline") == 1


@MACHINE.check(steps("-C2 -e faults", f"echo 1 >{ONLINE.format(2)}", "taskset 4 faults 300",
                     f"echo 0 >{ONLINE.format(2)}") + "; tacho stat -C2 -e faults true", status=1)
def test_a_chosen_cpu_that_is_offline_is_waited_for(result):
    assert counts.values((result.out / "counts").read_text()) == [faults_near(300, 4)]
    assert "offline at the start: CPU 2" in result.stderr
    assert result.stderr.count("none of the chosen CPUs came online") == 1


@MACHINE.check("tacho stat -a --per-thread -x, -e faults faults 500")
def test_among_all_threads_the_command_has_its_own_name(result):
    row = counts.csv_rows(result.stderr, before=["thread"])[0]
    assert (row["thread"].rpartition("-")[0], int(row["value"])) == ("faults", faults_near(500, 2))


@MACHINE.check("""
for mode in -A --per-core --per-die --per-socket --per-node --per-cluster --per-cache; do
    tacho stat -a $mode -j -e faults taskset 2 faults 500; done""")
def test_each_aggregation_names_its_places(result):
    rows = counts.json_rows(result.stderr)
    assert [(*next(iter(row.items())), row.get("aggregate-number"),
             float(row["counter-value"]) > 500) for row in rows[:7]] == [
        ("cpu", "0", None, False), ("cpu", "1", None, True), ("core", "S0-D0-C0", 1, False),
        ("core", "S0-D0-C1", 1, True), ("die", "S0-D0", 2, True), ("socket", "S0", 2, True),
        ("node", "N0", 2, True)]
    assert rows[7]["cluster"].startswith("S0-D0-CLS")
    assert re.fullmatch(r"S0-D0-L\d-ID\d", rows[-1]["cache"])


@MACHINE.check("""tacho stat record -a -A -x, -o data -e faults taskset 2 faults 500 2>&1
tacho stat report -x, -i data && tacho stat report -x, -i data --per-socket -o $OUT/socket""")
def test_a_recording_of_cpus_can_be_aggregated_anew(result):
    assert result.stderr == result.stdout
    assert counts.values((result.out / "socket").read_text(), before=["socket", "cpus"]) == [
        sum(counts.values(result.stdout, before=["cpu"]))]


def in_cgroups(options):
    return f"""mkdir -p /sys/fs/cgroup/red /sys/fs/cgroup/blue
tacho stat -a -x, {options} sh -c '
    (echo 0 >/sys/fs/cgroup/red/cgroup.procs; exec faults 300)
    (echo 0 >/sys/fs/cgroup/blue/cgroup.procs; exec faults 700); faults 200'"""


def by_cgroup(text):
    return sorted((row["cgroup"], int(row["value"]))
                  for row in counts.csv_rows(text, after_event=["cgroup"]))


@MACHINE.check(in_cgroups("-e faults,faults -G red,blue"))
def test_each_event_counts_in_its_cgroup(result):
    assert by_cgroup(result.stderr) == [("blue", faults_near(700)), ("red", faults_near(300))]


@MACHINE.check(in_cgroups("-e faults --for-each-cgroup red,blue"))
def test_events_are_repeated_for_each_cgroup(result):
    assert by_cgroup(result.stderr) == [("blue", faults_near(700)), ("red", faults_near(300))]


@MACHINE.check(in_cgroups("-e faults -G red -e faults"))
def test_a_single_cgroup_is_for_the_events_before_it(result):
    assert by_cgroup(result.stderr) == [("", faults_near(1200, 4)), ("red", faults_near(300))]


@MACHINE.check("mkdir /sys/fs/cgroup/gone; " + steps(
    "-C1 -e faults,faults -G gone,/", "rmdir /sys/fs/cgroup/gone", *HOTPLUG[1:]))
def test_a_cgroup_that_is_removed_does_not_cost_the_others_a_cpu(result):
    rows = counts.csv_rows((result.out / "counts").read_text(), after_event=["cgroup"])
    assert int(rows[1]["value"]) == faults_near(500, 6)


# Two boxes of an uncore PMU, made up from the software PMU so that they count page faults.
@MACHINE.check("""mkdir -p sys/devices/system; ln -s /sys/devices/system/cpu sys/devices/system/
for box in 0 1; do
    pmu=sys/bus/event_source/devices/uncore_box_$box; mkdir -p $pmu/events $pmu/format
    echo 1 >$pmu/type; echo 1 >$pmu/cpumask; echo config:0-7 >$pmu/format/event
    echo event=2 >$pmu/events/pages; echo 0.5 >$pmu/events/pages.scale
    echo pairs >$pmu/events/pages.unit
done
export SYSFS_PATH=$PWD/sys
tacho stat -a -x, -e box/pages/ taskset 2 faults 600
tacho stat -a -x, --no-merge -e box/pages/ taskset 2 faults 600""")
def test_uncore_boxes_are_scaled_and_merged(result):
    merged, *boxes = counts.csv_rows(result.stderr)
    assert (float(merged["value"]), merged["unit"]) == (faults_near(600, 2), "pairs")
    assert [float(box["value"]) for box in boxes] == [faults_near(300)] * 2
    assert "uncore_box_1" in boxes[1]["event"]


@MACHINE.check("""for level in -1 0 1 2 3; do
    echo $level >/proc/sys/kernel/perf_event_paranoid
    su user -c 'tacho stat -x, -e faults,cs sh -c "faults 300; true"' 2>$OUT/command$level
    echo $? >>$OUT/statuses
    su user -c 'tacho stat -x, -a -e faults faults 300' 2>$OUT/machine$level
    echo $? >>$OUT/statuses
done""")
def test_each_paranoid_level_gives_what_it_allows_and_names_what_it_blocks(result):
    def text(name, level):
        return (result.out / f"{name}{level}").read_text()

    assert (result.out / "statuses").read_text().split() == list("0000010111")
    for level in (-1, 0, 1):
        faults, switches = counts.values(text("command", level))
        assert faults == faults_near(300, 2) and switches > 0
    for level in (-1, 0):
        assert counts.values(text("machine", level)) == [faults_near(300, 2)]
    faults, switches = counts.csv_rows(text("command", 2))
    assert (faults["event"], int(faults["value"])) == ("faults:u", faults_near(300, 2))
    assert switches["value"] == "<not counted>" and switches["figure_unit"]
    for name, level in (("machine", 1), ("machine", 2), ("machine", 3), ("command", 3)):
        assert "perf_event_paranoid" in text(name, level)
