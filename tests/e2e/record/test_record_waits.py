"""The facts of waits, as root and as the program's owner.

A busy machine delays threads, so times are held against the program's own clocks.
"""
import collections
import contextlib
import dataclasses
import os
import pathlib
import re
import subprocess
import sys

import pytest

import host
import support
from recording import wait_until

BLOCKED, RUNNABLE, HELD = "offcpu-time", "runnable-time", "lock-held-time"


@dataclasses.dataclass
class Sample:
    thread: str
    tid: int
    ms: float
    event: str
    kind: str
    facts: dict
    stack: list


def samples():
    os.chown("perf.data", os.geteuid(), -1)
    text = support.tacho("script", "-i", "perf.data", "-F", "comm,tid,period,event,wait,ip,sym")
    found = []
    for block in text.stdout.split("\n\n"):
        if head := re.match(r"\s*(\S+) +(\d+) +(\d+) +([\w-]+)\S* *(?:\[(.*)\])?", block):
            kind, *facts = (head[5] or "").split(", ")
            found.append(Sample(head[1], int(head[2]), int(head[3]) / 1e6, head[4], kind,
                                dict(fact.partition("=")[::2] for fact in facts),
                                re.findall(r"(?m)^\t\s*[0-9a-f]+ (.*\S)", block)))
    return found


def under(found, function, event=BLOCKED):
    return [each for each in found if each.event == event and function in each.stack]


def total(found):
    return sum(each.ms for each in found)


@pytest.fixture(params=[pytest.param("root", marks=pytest.mark.root), "owner"])
def who(request):
    """Has tacho() and start(). Its folder is the current one."""
    return support if request.param == "root" else request.getfixturevalue("user")


def record(who, *words):
    return who.tacho("record", "--off-cpu", "-o", "perf.data", *words)


def are_all_blocked(pid, threads):
    states = [path.read_text() for path in pathlib.Path(f"/proc/{pid}/task").glob("*/stat")]
    return len(states) == threads and all(state.split()[2] == "S" for state in states)


def test_waits_have_their_stacks_kinds_and_counts(who, build):
    record(who, build("waits.c"))
    found = samples()
    sleeps, locks = under(found, "wait_db"), under(found, "wait_lock")
    assert [each.kind for each in sleeps] == ["sleep"] * 10
    assert total(sleeps) == pytest.approx(600, rel=0.05)
    assert [each.kind for each in locks] == ["lock"] and 200 < total(locks) < 400
    assert int(locks[0].facts["owner"]) == under(found, "hold")[-1].tid
    assert all("main" in each.stack for each in sleeps + locks)


def test_time_waiting_for_a_cpu_is_each_threads_own_figure(who, build):
    printed = record(who, build("crowded.c")).stdout.splitlines()
    found = samples()
    assert len(printed) == 3
    for name, ran, waited in map(str.split, printed):
        own = [each for each in found if each.thread == name]
        assert total(each for each in own if each.event == "cpu-clock") == pytest.approx(
            float(ran), rel=0.1)
        assert total(each for each in own if each.event == RUNNABLE) == pytest.approx(
            float(waited), rel=0.1)
    wall = support.tacho("report", "--wall", "--stdio", "--no-children", "-g", "none", "-i",
                         "perf.data", "-s", "sym", "-F", "period,sym").stdout
    rows = re.findall(r"(?m)^ +(\d+) +\[.\] (.*\S)", wall)
    assert sum(int(period) for period, _ in rows) / 1e6 == pytest.approx(
        total(each for each in found if each.event != HELD))
    assert sum(int(period) for period, name in rows if name == "[waiting for a CPU]") / 1e6 == (
        pytest.approx(total(each for each in found if each.event == RUNNABLE)))


def test_the_delay_after_a_wake_up_is_no_part_of_the_sleep(who, build):
    """At the lowest priority, beside a thread that spins, each wake-up waits long for the CPU."""
    sleeper = "import time\ndelay = lambda: int(open('/proc/self/schedstat').read().split()[1])\n" \
              "before = delay()\nfor _ in range(10): time.sleep(0.01)\n" \
              "print(delay() - before, flush=True); time.sleep(0.05)"
    cpu = min(os.sched_getaffinity(0))
    with support.start("taskset", "-c", cpu, build("puppet.c"), "spin", 1000000):
        delay = record(who, "taskset", "-c", cpu, "chrt", "-b", 0, sys.executable, "-IS", "-c",
                       sleeper).stdout
    found = samples()
    assert total(each for each in found if each.kind == "sleep") < 150 * 1.1
    assert total(each for each in found if each.event == RUNNABLE) > 0.8 * int(delay) / 1e6
    assert any(each.event == RUNNABLE and "preempted" not in each.facts for each in found)


def test_a_convoy_waits_for_one_lock(who, build):
    printed = float(record(who, build("convoy.c")).stdout)
    found = samples()
    locks = [each for each in under(found, "lookup") if each.kind == "lock"]
    delays = [each for each in under(found, "lookup", RUNNABLE) if "usleep" not in each.stack]
    assert total(locks) + total(delays) == pytest.approx(printed, rel=0.1)
    by_futex = collections.Counter()
    for each in locks:
        by_futex[each.facts["futex"]] += each.ms
    assert max(by_futex.values()) > 0.95 * total(locks)
    assert max(under(found, "idle"), key=lambda each: each.ms).kind == "condition"
    if who is support:
        holder = under(found, "rebuild", HELD)
        assert total(holder) > 0.7 * total(locks)
        assert total(each for each in found if each.event == HELD) < 1.05 * total(
            each for each in found if each.event == BLOCKED and each.kind == "lock")
        assert any(each.facts.get("waker") == str(holder[0].tid) for each in locks)


def test_a_deadlock_from_before_the_attach_has_stacks_and_owners(who, build):
    with who.start(build("stuck.c")) as stuck:
        tasks = pathlib.Path(f"/proc/{stuck.pid}/task")
        wait_until(lambda: ["futex" in path.read_text() for path in tasks.glob("*/wchan")]
                   == [True, True])
        record(who, "-p", stuck.pid, "sleep", 0.1)
    found = samples()
    (main,), (worker,) = under(found, "main"), under(found, "worker")
    assert main.kind == worker.kind == "lock" and min(main.ms, worker.ms) >= 100
    assert (int(main.facts["owner"]), int(worker.facts["owner"])) == (worker.tid, main.tid)
    assert main.facts["futex"] != worker.facts["futex"]
    assert {"continued", "unfinished"} <= set(main.facts)


@pytest.mark.parametrize("flags", [(), ("-O0",), ("-fno-omit-frame-pointer",)])
def test_the_kind_comes_from_the_call_and_its_fds(who, build, flags):
    with who.start(build("blockers.c", *flags)) as program:
        program.stdout.readline()
        wait_until(lambda: are_all_blocked(program.pid, 8))
        record(who, "-p", program.pid, "sleep", 0.1)
        assert are_all_blocked(program.pid, 8), "a system call was interrupted"
    found = [each for each in samples() if each.event == BLOCKED]
    assert {name: each.kind for each in found for name in each.stack
            if name.startswith("on_") or name == "main"} == {
        "on_lock": "lock", "on_condition": "condition", "on_pipe": "pipe", "on_socket": "network",
        "on_epoll": "network", "on_poll": "pipe", "on_sleep": "sleep", "main": "child"}
    assert all({"start_thread", "_start"} & set(each.stack) for each in found)


def test_a_short_poll_does_not_take_the_kind_of_one_from_elsewhere(build):
    host.need_root()
    record(support, build("polls.c"))
    kinds = {name: {each.kind for each in samples() if each.event == BLOCKED and name in each.stack}
             for name in ("await_pipe", "doze")}
    assert "pipe" in kinds["await_pipe"] and kinds["doze"] and kinds["doze"] <= {"sleep", "other"}


def test_a_blocked_interpreter_has_its_languages_frames(who):
    program = "import time\ndef napping():\n print(flush=True)\n time.sleep(1000)\nnapping()"
    with who.start(sys.executable, "-IS", "-c", program) as python:
        python.stdout.readline()
        wait_until(lambda: are_all_blocked(python.pid, 1))
        record(who, "-p", python.pid, "sleep", 1)
    assert any("napping" in name for each in samples() for name in each.stack)


def test_waits_too_short_to_catch_are_counted(user, build):
    if host.paranoid_level() < 2:
        pytest.skip("any user may sample context switches here")
    program = "import time\nfor _ in range(500): time.sleep(0.00005)"
    told = record(user, "--off-cpu-thresh", 1000, sys.executable, "-IS", "-c", program).stderr
    found = [each for each in samples() if each.event == BLOCKED]
    short = under(found, "[too short to catch]")
    assert 480 <= sum(int(each.facts.get("count", 1)) for each in found) < 550
    assert sum(int(each.facts.get("count", 1)) for each in short) > 250
    assert {each.kind for each in short} == {"unknown"} and "too short to catch" in told


def test_idle_threads_do_not_hide_the_share_that_was_too_short_to_catch(user):
    if host.paranoid_level() < 2:
        pytest.skip("any user may sample context switches here")
    program = ("import threading, time\n"
               "for _ in range(20): threading.Thread(target=time.sleep, args=[99], "
               "daemon=True).start()\n"
               "for _ in range(3000): time.sleep(0.00005)")
    told = record(user, sys.executable, "-IS", "-c", program).stderr
    assert int(re.search(r"(\d+)% of the working threads' blocked time", told)[1]) > 25


def test_a_look_at_a_short_wait_never_gives_the_stack_of_the_next(user, build):
    record(user, build("short_waits.c"))
    found = [each.stack for each in samples() if each.event == BLOCKED]
    for call, caller in (("nanosleep", "brief"), ("select", "longer")):
        stacks = [stack for stack in found if call in stack[0]]
        assert stacks and all({caller, "main"} <= set(stack) for stack in stacks)


@pytest.mark.root
def test_running_and_waiting_add_up_to_the_life_of_a_thread_that_switches_fast(build):
    with support.start(build("pingpong.c"), 10_000_000) as program:
        record(support, "-p", program.pid, "sleep", 1)
    text = support.tacho("script", "-G", "--ns", "-F", "tid,time,period,event").stdout
    rows = [(int(time.replace(".", "")), int(period)) for time, period in re.findall(
        rf"(?m)^ *{program.pid} +([\d.]+): +(\d+) +(?:cpu-clock|{BLOCKED}|{RUNNABLE})", text)]
    life = max(time for time, _ in rows) - min(time - period for time, period in rows)
    assert 0.9 * life < sum(period for _, period in rows) < 1.005 * life


@contextlib.contextmanager
def limited_cgroup():
    """The process list of a cgroup that may use a twentieth of a CPU."""
    first = pathlib.Path("/sys/fs/cgroup/cpu")
    folder = (first if first.is_dir() else first.parent) / f"tacho-test-{os.getpid()}"
    try:
        folder.mkdir()
    except OSError:
        pytest.skip("no cgroup can be made here")
    try:
        if (folder / "cpu.max").exists():
            (folder / "cpu.max").write_text("5000 100000")
        elif (folder / "cpu.cfs_quota_us").exists():
            (folder / "cpu.cfs_quota_us").write_text("5000")
        else:
            pytest.skip("cgroups have no CPU limits here")
        yield folder / "cgroup.procs"
    finally:
        folder.rmdir()


@pytest.mark.root
def test_a_throttled_cgroup_names_its_limit(who, build):
    with limited_cgroup() as processes, who.start(build("puppet.c"), "spin", 1000000) as program:
        processes.write_text(str(program.pid))
        record(who, "-p", program.pid, "sleep", 1)
    waits = [each for each in samples() if each.event == RUNNABLE]
    assert total(waits) > 800
    assert total(each for each in waits if each.facts.get("cpu_limit") == "0.050") > 400


def test_tree_includes_the_children_that_exist(build):
    with support.start("sh", "-c", f"{build('puppet.c')}; :", stdin=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        try:
            print("spin 1000000", file=parent.stdin, flush=True)
            words = "record", "--off-cpu", "-o", "perf.data", "-p", parent.pid
            assert "--tree" in support.tacho(*words, "sleep", 1).stderr
            assert not under(samples(), "spinning", "cpu-clock")
            assert "--tree" not in support.tacho(*words, "--tree", "sleep", 0.5).stderr
            assert {each.tid for each in under(samples(), "spinning", "cpu-clock")} == {child}
        finally:
            os.kill(child, 9)
    assert "--tree needs -p" in support.tacho("record", "--tree", "true", status=None).stderr


@pytest.mark.root
def test_threads_that_do_little_but_switch_are_spared_most_samples(build):
    counting = ("import os, sys; pid = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]); "
                "print(os.wait4(pid, 0)[2].ru_nvcsw)")
    printed = record(support, "--off-cpu-thresh", 10, "--call-graph", "unwind,512", "nice", "-n",
                     -20, "taskset", "-c", min(os.sched_getaffinity(0)), sys.executable, "-IS",
                     "-c", counting, build("pingpong.c", "-DROUND=100"), 30000).stdout
    found = [each for each in samples() if each.event == BLOCKED]
    sampled, spared, every = (sum(int(each.facts.get("count", 1)) for each in part) for part in (
        under(found, "relay"), under(found, "[too short to catch]"), found))
    assert every == pytest.approx(int(printed.split()[-1]), rel=0.01)
    assert spared > sampled > 100
    assert {each.kind for each in under(found, "relay")} >= {"pipe"}


@pytest.mark.root
def test_semaphores_do_not_keep_threads_from_being_spared(build):
    record(support, "nice", "-n", -20, "taskset", "-c", min(os.sched_getaffinity(0)),
           build("baton.c"))
    found = samples()
    assert len(under(found, "[too short to catch]")) > len(under(found, "relay")) > 100
    assert min(each.ms for each in found if each.event == BLOCKED) > 1e-6


@pytest.mark.parametrize("life, options", [(3000, ["--tree"]), (600_000, [])])
def test_a_process_that_forks_or_exits_during_the_attach_has_its_name(build, life, options):
    """Without --tree, a child must still live when its first sample is dealt with."""
    with support.start(build("brood.c"), life) as parent:
        parent.stdout.readline()
        for _ in range(4):
            record(support, "-p", parent.pid, *options, "sleep", 0.1)
            found = samples()
            assert len({each.tid for each in found}) > 1
            assert not [each for each in found if each.thread[0] == ":"]
