"""export --format perfetto, as Perfetto's own trace processor reads it."""
import shutil

import pytest

import made_up
import support
from recording import record
from support import tacho

STATES = """select state, count(*), sum(dur) / 1e6 from thread_state join thread using (utid)
    where is_main_thread and tid > 0 and dur >= 0 group by 1"""
COUNTERS = """select name, count(*), sum(value) from counter
    join counter_track on counter_track.id = track_id group by 1"""
LEAVES = """select frame.name, count(*) from perf_sample
    join stack_profile_callsite site on site.id = callsite_id
    join stack_profile_frame frame on frame.id = site.frame_id group by 1"""
FAULTS = "select name, value from stats where value > 0 and severity != 'info'"


def query(*statements, words=()):
    """For each statement, its rows by their first column. The trace must load with no fault."""
    engines = list((support.PEERS / "perfetto").rglob("engine_bundle.js"))
    if not engines:
        pytest.skip("Perfetto's trace processor is missing (see tools/get-peers)")
    tacho("export", "--format", "perfetto", "-o", "trace", *words)
    asked = [part for each in [FAULTS, *statements] for part in (each, "select 0 as next_table")]
    text = support.run(support.peer("node"), support.ROOT / "tests/support/perfetto_query.js",
                       engines[0].parent, "trace", *asked).stdout
    faults, *tables = [{first: [float(cell) for cell in rest] for first, *rest in
                        (line.split("\t") for line in table.splitlines()[1:])}
                       for table in text.split("next_table\n0\n")[:-1]]
    assert faults == {}
    return tables


@pytest.mark.parametrize("options", [["--off-cpu"], ["--switch-events", "--sample-cpu"],
                                     ["--off-cpu", "--switch-events"]])
def test_a_thread_has_its_states(build, options):
    record("-g", *options, build("waits.c", "-pthread"))
    states, leaves = query(STATES, LEAVES)
    assert states["S"][0] >= 10 and states["S"][1] > 600
    assert states["Running"][0] > 10 and states["Running"][1] > 5
    assert leaves


def test_a_wait_is_a_slice_with_its_stack(build):
    record("-g", "--off-cpu", build("waits.c", "-pthread"))
    [waits] = query("""select 'db', count(*), min(dur) / 1e6 from slice where name like 'blocked%'
                       and extract_arg(arg_set_id, 'debug.stack') like '%wait_db < main%'""")
    assert waits["db"][0] == 10 and waits["db"][1] >= 59


def test_stacks_keep_their_order_and_counts():
    made = made_up.Recording().add("main a", 3).add("main a b", 2).add("main", comm="x\x1b", tid=12)
    leaves, calls, names = query(LEAVES, """select caller.name || ' ' || callee.name, 1
        from stack_profile_callsite child
        join stack_profile_callsite parent on parent.id = child.parent_id
        join stack_profile_frame caller on caller.id = parent.frame_id
        join stack_profile_frame callee on callee.id = child.frame_id""",
                                 "select name, tid from thread where tid = 12", words=made.words)
    assert leaves == {"a": [3], "b": [2], "main": [1]}
    assert set(calls) == {"main a", "a b"} and names == {"x\\x1b": [12]}


def test_the_intervals_of_stat_sum_to_its_total(build):
    text = tacho("stat", "record", "-o", "perf.data", "-I", 10, "-x,", "-e", "faults",
                 build("faults.c"), 50000).stderr
    printed = sum(int(count) for line in text.splitlines()
                  if "faults" in line and (count := line.split(",")[1]).isdigit())
    [counters] = query(COUNTERS)
    [(points, total)] = counters.values()
    assert points > 2 and total == printed > 50000


def test_the_members_of_a_group_are_counters(build):
    record("-e", "{faults,minor-faults}:Su", "-c", 1000, build("faults.c"), 20000)
    [counters] = query(COUNTERS.replace("counter_track", "thread_counter_track"))
    assert len(counters) == 2
    for points, total in counters.values():
        assert 18 <= points <= 21 and total == pytest.approx(1000 * points, rel=0.02)


def test_tracepoints_have_their_fields(tracefs):
    record("-e", "syscalls:sys_enter_exit_group,sched:sched_process_exec", "sh", "-c",
           f"exec {shutil.which('sh')} -c 'exit 0'")
    [fields] = query("""select name || ' ' || key || '=' || display_value, 1 from slice
                        join args using (arg_set_id)""")
    assert "syscalls:sys_enter_exit_group debug.error_code=0" in fields
    assert f"sched:sched_process_exec debug.filename={shutil.which('sh')}" in fields


def test_a_recording_with_no_schedule_says_how_to_get_one():
    words = made_up.Recording().add("main").words
    assert "--off-cpu" in tacho("export", "--format", "perfetto", "-o", "trace", *words).stderr
