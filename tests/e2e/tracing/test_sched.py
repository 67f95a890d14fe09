"""`sched` on recordings of one command. Those of a whole machine are made in the guest."""
import json
import os
import re
import shutil
import sys

import pytest

import support
from recording import record
from schedules import latencies, sched

EVENTS = "sched:sched_switch,sched:sched_waking,sched:sched_stat_runtime"
ROUNDS = 2000


@pytest.fixture
def recorded(tracefs, build):
    """The threads' name is one that would break a terminal."""
    shutil.copy(build(support.ROOT / "bench/programs/switches.c", "-D_GNU_SOURCE"), 'a"\x1b[2J')
    record("-e", EVENTS, "--", './a"\x1b[2J', ROUNDS)


def as_json(view, *words):
    return json.loads(sched(support.TACHO, view, "perf.data", "--json", *words))


def test_the_delays_of_the_recorded_threads_are_perfs(recorded):
    ours, theirs = (latencies(tool, "perf.data")
                    for tool in (support.TACHO, support.peer("perf-new")))
    assert len(ours) == 2 and ours.items() <= theirs.items()


def test_json_has_the_same_figures_and_the_percentiles(recorded):
    result = as_json("latency")
    (task,) = result["tasks"]
    assert task["comm"] == 'a"\x1b[2J' and task["threads"] == 2
    rows = latencies(support.TACHO, "perf.data").values()
    assert task["count"] == sum(int(row[1]) for row in rows)
    assert 0 < task["p50_ms"] <= task["p99_ms"] <= task["max_ms"]


def test_threads_that_ended_long_ago_keep_their_figures_and_names(tracefs):
    """On one CPU they switch to each other. Only -p and -S keep every thread to the end."""
    script = ("import os, threading\n"
              "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
              "for _ in range(1000):\n"
              "    thread = threading.Thread(target=os.sched_yield)\n"
              "    thread.start()\n"
              "    thread.join()\n")
    record("-e", EVENTS, "--", sys.executable, "-c", script)
    merged, each = as_json("latency")["tasks"], as_json("latency", "-p")["tasks"]
    assert sum(task["threads"] for task in merged) == len(each) > 300
    for figure in ["count", "total_ms", "runtime_ms"]:
        assert sum(task[figure] for task in merged) == pytest.approx(
            sum(task[figure] for task in each))
    assert max(task["max_ms"] for task in merged) == max(task["max_ms"] for task in each)
    lines, with_summary = (sched(support.TACHO, "timehist", "perf.data", *words)
                           for words in ([], ["-S"]))
    assert with_summary.startswith(lines)
    names = set(re.findall(r"(\w+) => .*:(\d+)", sched(support.TACHO, "map", "perf.data")))
    assert len(dict(names)) == len(names) > 300


def test_a_summary_sums_the_switches(recorded):
    result = as_json("timehist", "-S")
    assert len(result["events"]) >= 2 * ROUNDS - 2
    for thread in result["threads"]:
        own = [event for event in result["events"] if event["tid"] == thread["tid"]]
        assert len(own) == thread["count"]
        assert sum(event.get("run_ms", 0) for event in own) == pytest.approx(thread["total_ms"])


def test_filters_choose_switches_and_leave_their_times(recorded):
    events = as_json("timehist")["events"]
    tid, time = events[-1]["tid"], events[len(events) // 2]["time_ns"]
    assert as_json("timehist", "-t", tid)["events"] == [e for e in events if e["tid"] == tid]
    assert as_json("timehist", "--time", f"{time // 10**9}.{time % 10**9:09},")["events"] == [
        event for event in events if event["time_ns"] >= time]


@pytest.mark.parametrize("words", [["latency"], ["timehist", "-wnS"], ["map"]])
def test_a_threads_name_stays_text(recorded, words):
    text = sched(support.TACHO, words[0], "perf.data", *words[1:])
    assert "\x1b" not in text and r'a"\x1b[2J' in text


def test_no_run_is_measured_across_a_loss(tracefs, build):
    """The recorder is stopped while the threads switch, and its small rings overflow."""
    program = build(support.ROOT / "bench/programs/switches.c", "-D_GNU_SOURCE")
    record("-m", "4", "-e", EVENTS, "--", "taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
           f"kill -STOP $PPID; {program} 5000; kill -CONT $PPID; sleep 0.5; {program} 20")
    result = as_json("timehist")
    assert any("span a loss" in note["message"] for note in result["notes"])
    assert len(result["events"]) < 5000
    assert max(event.get("run_ms", 0) for event in result["events"]) < 500


def test_options_may_precede_an_abbreviated_subcommand(recorded):
    shutil.move("perf.data", "other.data")
    assert (support.tacho("sched", "-i", "other.data", "lat").stdout
            == sched(support.TACHO, "latency", "other.data"))


def test_a_recording_without_the_events_is_refused_with_the_fix():
    record("-e", "cpu-clock", "true")
    for words in (["sched", "map"], ["lock", "contention"]):
        message = support.tacho(*words, "-i", "perf.data", status=1).stderr
        assert f"tacho {words[0]} record" in message


@pytest.mark.parametrize("words, message", [
    ("sched", "record, latency, timehist, map"),
    ("sched replay", "'sched replay' is not"),
    ("sched -f record --dry-run", "go after"),
    ("sched latency -s speed", "'speed'"),
    ("sched timehist -I", "-I is not supported"),
    ("sched timehist -s -w", "--with-summary"),
    ("sched map -i x -- true", "--input"),
    ("lock contention -Y mutexes", "'mutexes'"),
    ("lock contention -t -l", "together"),
    ("lock contention -F wait", "'wait'"),
])
def test_wrong_command_lines_are_refused(words, message):
    assert message in support.tacho(*words.split(), status=129).stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("name",
                         ["sched latency", "sched timehist", "sched map", "lock contention"])
def test_each_option_of_perfs_is_known(each_perf, name):
    command, = [each for parent in json.loads((support.BUILD / "manual/tables.json").read_text())
                for each in parent["subcommands"] if each["name"] == name]
    known = {dashes + row[key] for table in command["tables"] for row in table["options"]
             for dashes, key in [("-", "letter"), ("--", "name")]}
    result = each_perf(*name.split(), "-h", status=None)
    rows = re.findall(r"(?m)^    (?:(-\w), |    (?=--))(--[\w-]+)", result.stdout + result.stderr)
    assert rows and {word for row in rows for word in row if word} <= known
