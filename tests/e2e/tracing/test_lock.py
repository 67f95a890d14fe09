"""`lock record` and `lock contention`, on a program whose threads wait for the mmap lock."""
import json
import pathlib
import re
import signal

import pytest

import support
from recording import wait_until


@pytest.fixture
def program(tracefs, build):
    if not (tracefs / "events/lock/contention_begin").exists():
        pytest.skip("the kernel has no contention tracepoints")
    return build("locks.c")


@pytest.fixture
def recorded(program):
    support.tacho("lock", "record", "-o", "perf.data", "--", program, 1000)


def contention(*words, tool=support.TACHO):
    """perf writes its table to stderr."""
    result = support.run(tool, "lock", "contention", "-i", "perf.data", *words)
    return result.stdout if tool == support.TACHO else result.stderr


def locks(*words):
    return json.loads(contention("--json", *words))["locks"]


def test_each_threads_figures_are_perfs(program, each_perf):
    each_perf("lock", "record", "-o", "perf.data", "--", program, 1000)
    ours, theirs = (sorted(re.findall(r"(?m)^( +\d+ .* \d+)   \S", text)) for text in (
        contention("-t"), each_perf("lock", "contention", "-i", "perf.data", "-t").stderr))
    assert len(ours) >= 2 and ours == theirs


def test_perf_sums_tachos_recording_to_the_same_nanosecond(recorded):
    def sums(tool):
        rows = re.findall(r"(?m)^(\d+), (\d+),", contention("-x,", tool=tool))
        return [sum(map(int, column)) for column in zip(*rows)]

    assert sums(support.TACHO) == sums(support.peer("perf-new")) != []


@pytest.mark.parametrize("words", [[], ["-t"], ["-F", "acquired,wait_max", "-k", "wait_max"]])
def test_a_report_has_perfs_columns_and_figures(recorded, words):
    """The first 20 columns are a name, where perf has none for a lock."""
    ours = support.tacho("lock", "report", *words).stdout
    theirs = support.run(support.peer("perf-new"), "lock", "report", *words).stderr
    ours, theirs = (sorted(re.findall(r"(?m)^.{20}( +(?:\d+|acquired) .*)", text))
                    for text in (ours, theirs))
    assert len(ours) > 1 and ours == theirs


def test_the_caller_is_the_first_function_outside_the_lock(recorded):
    callers = {row["caller"].split("+")[0] for row in locks("-Y", "rwsem:W")}
    assert callers & {"vm_mmap_pgoff", "__vm_munmap"}
    assert not any("rwsem" in name or "down_" in name for name in callers)


def test_groupings_agree_and_sort_by_the_key(recorded):
    tables = [locks("-k", "contended", *words) for words in ([], ["-t"], ["-l"])]
    counts = [[row["count"] for row in table] for table in tables]
    assert len({sum(column) for column in counts}) == 1
    assert all(column == sorted(column, reverse=True) for column in counts)
    assert locks("-k", "contended", "-E", 1) == tables[0][:1]


def test_the_result_does_not_replace_the_recording(recorded):
    before = pathlib.Path("perf.data").read_bytes()
    support.tacho("lock", "contention", "-i", "perf.data", "--output", "perf.data", status=129)
    assert pathlib.Path("perf.data").read_bytes() == before


def test_live_keeps_the_commands_status_and_output_apart(program):
    result = support.tacho("lock", "contention", "--json", "--", "sh", "-c",
                           f"{program} 1000; echo done; exit 3", status=3)
    assert "rwsem:W" in {row["type"] for row in json.loads(result.stdout)["locks"]}
    assert "done" in result.stderr
    support.tacho("lock", "contention", "--", "no-such-program", status=127)


def test_a_signal_ends_an_attached_run_with_its_table(program):
    with (support.start(program, 10**9) as target,
          support.start(support.TACHO, "lock", "contention", "-p", target.pid) as tracer):
        wait_until(lambda: len(list(pathlib.Path(f"/proc/{tracer.pid}/task").iterdir())) > 1)
        tracer.send_signal(signal.SIGINT)
        assert "total wait" in tracer.communicate(timeout=60)[0]
        assert target.poll() is None


def test_an_ordinary_user_is_refused_before_the_command_runs(user):
    if int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 0:
        pytest.skip("tracepoints are open to all users")
    for words in (["lock", "contention"], ["lock", "record"]):
        assert "CAP_PERFMON" in user.tacho(*words, "--", "touch", "ran", status=1).stderr
    assert not pathlib.Path("ran").exists()
