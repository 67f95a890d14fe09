"""`tacho why` on made-up recordings, whose every figure is known."""
import random
import re
import struct

import pytest

import made_up
import support
from made_up import BPF_OUTPUT, CPU_CLOCK, PAGE_FAULTS
from why import answer, only, part, screen

MS = 1_000_000
BLOCKED, RUNNABLE, HELD = 1, 2, 3
UNKNOWN, LOCK, CONDITION, SLEEP, CHILD, CPU = 0, 1, 2, 3, 7, 10


class Waits(made_up.Recording):
    def __init__(self):
        super().__init__(events=(("task-clock", CPU_CLOCK), ("offcpu-time", BPF_OUTPUT),
                                 ("runnable-time", BPF_OUTPUT), ("lock-held-time", BPF_OUTPUT)),
                         fields=made_up.RAW)
        self.time = 100_000 * MS

    def address(self, function):
        return int.from_bytes(b"uncaught", "big") if function == "?" else super().address(function)

    def run(self, stack, ms, **task):
        return self.add(stack, ms, period=MS, **task)

    def wait(self, stack, ms, kind, event=BLOCKED, meanwhile=False, unfinished=False,
             continued=False, waits=1, owner=0, lock=0, limit=0, **task):
        """Begins after the last sample, or if `meanwhile`, ends with it."""
        self.time += ((0 if meanwhile else ms) - 1) * MS
        facts = struct.pack("<4sB???IiQiI", b"wait", kind, unfinished, continued, False, waits,
                            owner, lock, 0, limit)
        return self.add(stack, period=ms * MS, event=event, raw=facts, **task)


def test_the_json_has_every_figure():
    made = Waits().run("main parse", 30).run("main", 10).wait("main", 5, CPU, RUNNABLE)
    for ms in range(1, 101):
        made.wait("main nap", ms, SLEEP)
    made.wait("main take", 70, LOCK, lock=0x1000)
    made.wait("work hold", 70, LOCK, HELD, meanwhile=True, lock=0x1000, tid=11, comm="worker")
    made.run("work", 2, tid=11)
    assert answer(*made.words) == {
        "threads": [
            {"name": "app", "pid": 10, "tid": 10, "running_ms": 40, "runnable_ms": 5,
             "blocked_ms": 5120},
            {"name": "worker", "pid": 10, "tid": 11, "running_ms": 2, "runnable_ms": 0,
             "blocked_ms": 0}],
        "hot": [{"function": "parse", "self_ms": 30, "total_ms": 30},
                {"function": "main", "self_ms": 10, "total_ms": 40},
                {"function": "work", "self_ms": 2, "total_ms": 2}],
        "waits": [{"function": "nap", "kind": "sleep", "count": 100, "total_ms": 5050,
                   "p50_ms": 50, "p99_ms": 99, "max_ms": 100, "estimated_ms": 0},
                  {"function": "take", "kind": "lock", "count": 1, "total_ms": 70, "p50_ms": 70,
                   "p99_ms": 70, "max_ms": 70, "estimated_ms": 0}],
        "locks": [{"name": None, "address": "0x1000", "wait_ms": 70, "waiters": ["take"],
                   "holders": ["hold"]}]}
    text = screen(*made.words)
    assert re.search(r"app +5\.1\d s .* 40\.0 ms +1% +5\.00 ms +0% +5\.12 s +99%", text)
    assert "70.0 ms  0x1000: 1 wait of 1 thread in take; held in hold" in text


def test_the_parts_of_a_wait_are_one_wait_and_a_sum_is_many():
    made = Waits().wait("nap", 100, UNKNOWN, unfinished=True)
    made.wait("nap", 100, SLEEP, continued=True, unfinished=True)
    made.wait("nap", 50, SLEEP, continued=True).wait("brief", 20, SLEEP, waits=40)
    assert [(wait["function"], wait["kind"], wait["count"], wait["total_ms"], wait["max_ms"])
            for wait in answer(*made.words)["waits"]] == [("nap", "sleep", 1, 250, 250),
                                                          ("brief", "sleep", 40, 20, 0.5)]


def test_a_range_of_time_cuts_waits():
    made = Waits().wait("first", 1000, SLEEP).wait("second", 1000, SLEEP)
    waits = answer("--time", "100.75,101.5", *made.words)["waits"]
    assert [(wait["function"], wait["total_ms"]) for wait in waits] == [("second", 500),
                                                                        ("first", 250)]


def test_idle_threads_take_one_line_unless_all_are_idle():
    made = Waits().wait("rest", 500, CONDITION, tid=20)
    assert "Idle" not in screen(*made.words) and "rest" in part(screen(*made.words), "WAITS")
    made = Waits().run("main", 400).wait("nap", 100, SLEEP)
    for tid in range(20, 60):
        made.wait("rest", 500, CONDITION, meanwhile=True, tid=tid, comm=f"pool-{tid}")
    waits = part(screen(*made.words), "WAITS")
    assert "Idle throughout: 40 threads, in rest (condition)" in waits
    assert waits.count("rest") == 1 and "nap" in waits


def test_a_thread_that_waits_for_several_things_in_one_function_is_not_idle():
    made = Waits().run("main", 600)
    made.wait("main row_lock latch", 300, CONDITION, meanwhile=True, tid=11)
    made.wait("main pause latch", 200, CONDITION, meanwhile=True, tid=11)
    made.wait("main writer latch", 500, CONDITION, meanwhile=True, tid=12)
    waits = part(screen(*made.words), "WAITS")
    assert "Idle throughout: 1 thread," in waits
    assert re.search(r"60% <- row_lock <- main\n +40% <- pause <- main", waits), waits


def crowd(made):
    made.wait("main row_lock latch", 500, CONDITION, meanwhile=True, tid=11)
    for tid in range(20, 60):
        made.wait(f"main job_{tid % 2} latch", 500, CONDITION, meanwhile=True, tid=tid)
    return part(screen(*made.words), "WAITS")


def test_one_stuck_thread_is_seen_among_many_that_rest_in_the_same_function():
    assert " 2% <- row_lock <- main" in crowd(Waits())
    assert "41 threads, in latch (condition, for job_0, job_1, row_lock)" in crowd(
        Waits().run("main", 500))


def test_a_process_loses_its_waits_for_children_but_not_for_its_own_threads():
    made = Waits().wait("join", 700, CHILD, lock=0x1000).wait("reap", 200, CHILD)
    made.wait("nap", 200, SLEEP, meanwhile=True, pid=20, tid=20, comm="sleep")
    assert re.search(r"700 ms +pid 10 .*\n +200 ms +pid 20 ", screen(*made.words))


def test_an_idle_process_is_not_among_the_longest():
    made = Waits().run("main", 400).run("main", 100, pid=30, tid=30, comm="helper")
    made.wait("rest", 500, CONDITION, meanwhile=True, pid=20, tid=20, comm="daemon")
    assert re.findall(r"pid (\d+)", screen(*made.words)) == ["10", "30"]


def test_a_throttled_cgroup_is_named():
    made = Waits().run("main", 25).wait("main", 75, CPU, RUNNABLE, limit=250)
    assert re.search(r"limited to 0\.25 CPUs.* 75\.0 ms", screen(*made.words))
    assert "cgroup" not in screen(*Waits().wait("main", 75, CPU, RUNNABLE).words)


def ring(size, owner_of_last):
    made = Waits()
    for tid in range(10, 10 + size):
        made.wait(f"take_{tid}", 300, LOCK, meanwhile=tid > 10, unfinished=True, lock=tid * 256,
                  owner=tid + 1 if tid < 9 + size else owner_of_last, tid=tid)
    return made


@pytest.mark.parametrize("size", [1, 2, 3, 40])
def test_only_a_cycle_of_owners_is_a_deadlock(size):
    assert f"A deadlock of {size} thread" in screen(*ring(size, 10).words)
    assert "deadlock" not in screen(*ring(size, 99).words)


def test_threads_that_go_on_were_in_no_deadlock():
    made = Waits().wait("one", 300, LOCK, lock=256, owner=11)
    made.wait("two", 300, LOCK, meanwhile=True, lock=512, owner=10, tid=11).run("one", 100)
    assert "deadlock" not in screen(*made.words)


@pytest.mark.parametrize("seed", range(4))
def test_any_recording_fits_the_screen_and_names_stay_text(seed):
    chance = random.Random(seed)
    names = ["".join(chance.choices("ab界\x1b<", k=chance.choice([3, 30, 300]))) for _ in range(30)]
    made = ring(12, 10)
    for _ in range(300):
        stack = chance.choices(names, k=chance.randint(1, 20))
        tid = chance.randint(100, 140)
        task = {"tid": tid, "pid": tid // 2, "comm": chance.choice(names)[:4] + "\n"}
        made.run(stack, chance.randint(1, 5), **task)
        made.wait(stack, chance.randint(1, 50), chance.randint(0, 9), chance.randint(1, 3),
                  lock=chance.randint(1, 9), limit=500, **task)
    text = screen(*made.words)
    assert "\x1b" not in text and "deadlock" in text and text.count("More") == 4
    found = answer(*made.words)
    assert sum(wait["total_ms"] for wait in found["waits"]) == sum(
        thread["blocked_ms"] for thread in found["threads"])
    assert {row["function"] for row in found["hot"]} == set(names)
    for key, figure in ("hot", "self_ms"), ("waits", "total_ms"), ("locks", "wait_ms"):
        figures = [row[figure] for row in found[key]]
        assert figures == sorted(figures, reverse=True)


def test_a_recording_without_waits_says_what_is_missing():
    made = made_up.Recording().add("main parse", 10, period=MS)
    text = screen(*made.words)
    assert "parse <- main" in text and "WAITS: missing" in text and "LOCKS: missing" in text
    thread = only(answer(*made.words)["threads"])
    assert (thread["running_ms"], thread["runnable_ms"], thread["blocked_ms"]) == (10, None, None)
    faults = made_up.Recording(events=(("page-faults", PAGE_FAULTS),)).add("main", 10)
    text = screen(*faults.words)
    assert "HOT CODE: missing" in text and "0 threads" not in text


@pytest.mark.parametrize("words, complaint", [
    (["-i", "made.data", "--", "true"], "either a recording"),
    (["--keep", "kept.data", "-i", "made.data"], "need a command"),
    (["made.data"], "name a recording with -i"),
    (["-i", "made.data", "-o", "made.data"], "made.data"),
    (["--keep", "same", "-o", "same", "--", "true"], "same"),
])
def test_a_wrong_request_is_refused_and_nothing_is_lost(words, complaint):
    path = Waits().run("main", 1).save()
    before = path.read_bytes()
    result = support.tacho("why", *words, status=None)
    assert result.returncode != 0 and complaint in result.stderr and path.read_bytes() == before


def test_uncaught_waits_are_shared_among_those_of_like_length_that_their_thread_had():
    made = Waits()
    for stack, ms, kind, count, tid in (
            ("main nap", 2, SLEEP, 6, 10), ("main take", 2, CONDITION, 2, 10),
            ("main rest", 9, SLEEP, 7, 10), ("?", 2, UNKNOWN, 80, 10), ("?", 9, UNKNOWN, 3, 10),
            ("?", 2, UNKNOWN, 5, 11)):
        for _ in range(count):
            made.wait(stack, ms, kind, tid=tid)
    assert {wait["function"]: (wait["count"], wait["total_ms"], wait["estimated_ms"])
            for wait in answer(*made.words)["waits"]} == {
        "nap": (66, 132, 120), "take": (22, 44, 40), "rest": (7, 63, 0),
        "[too short to catch]": (8, 37, 0)}
    assert re.findall(r"(?m)^ ~.* (\w+) <- main", screen(*made.words)) == ["nap", "take"]
