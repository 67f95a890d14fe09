"""What stat's figures cover: which runs, which time and which threads."""
import os
import re
import subprocess

import pytest

import counts
import support
from support import tacho


@pytest.mark.parametrize("good", ["a", "aaa"])
@pytest.mark.parametrize("failure, status", [("kill -SEGV $$", 139), ("exit 3", 3)])
def test_failed_runs_are_left_out_of_the_means(build, good, failure, status):
    script = f"printf a >>log; read n <log; test $n = {good} || {failure}; {build('faults.c')} 9000"
    text = tacho("stat", "-x,", "-r", 4, "-e", "faults", "sh", "-c", script, status=status).stderr
    assert counts.values(text, after_event=["spread"]) == [counts.faults(9000, programs=2)]
    assert "# tacho: 3 of 4 runs failed" in text


def test_a_command_that_always_fails_still_has_its_means(build):
    rows = counts.json_rows(tacho("stat", "-j", "-r", 2, "-e", "faults", "sh", "-c",
                                  f"{build('faults.c')} 9000; exit 1", status=1).stderr)
    assert "2 of 2 runs failed" in rows[0]["note"]
    assert float(rows[1]["counter-value"]) == counts.faults(9000, programs=2)


def steered(script):
    os.mkfifo("ctl")
    os.mkfifo("ack")
    return ["-D", -1, "--control", "fifo:ctl,ack", "bash", "-c", script]


@pytest.mark.parametrize("options", [[], ["-I", 50]])
def test_a_recording_keeps_the_time_that_was_counted(build, options):
    script = (f"echo enable >ctl; head -c5 ack; {build('faults.c')} 9000; "
              "echo disable >ctl; head -c5 ack; sleep 0.1")
    live = tacho("stat", "record", "-o", "counts", "-x,", "-e", "task-clock", *options,
                 *steered(script)).stderr
    stored = tacho("stat", "report", "-i", "counts", "-x,").stderr
    before = ["time"] if options else []
    assert counts.csv_rows(stored, before) == counts.csv_rows(live, before)
    assert "CPUs utilized" in stored


@pytest.mark.parametrize("events", ["task-clock", "task-clock,user_time"])
def test_the_footer_covers_the_whole_command_whatever_the_events(events):
    script = "for ((i = 0; i < 100000; i++)); do :; done; times; echo enable >ctl; head -c5 ack"
    result = tacho("stat", "-e", events, *steered(script))
    before_counting = float(re.match(r"0m([\d.]+)s", result.stdout)[1])
    footer = float(re.search(r"([\d.]+) seconds user \(whole command\)", result.stderr)[1])
    assert footer >= before_counting - 0.001 > 0.02


def test_intervals_drop_a_thread_after_its_exit():
    script = "for i in 1 2 3 4 5; do /bin/true; done; exec cat"
    with support.start(support.TACHO, "stat", "-x,", "-I", 20, "--summary", "--per-thread", "-e",
                       "faults,software/config=9999/", "sh", "-c", script,
                       stdin=subprocess.PIPE) as tool:
        text = ""
        while text.count(",cat-") < 4:
            text += next(tool.stderr)
        tool.stdin.close()
        rows = counts.csv_rows(text + tool.stderr.read(), before=["time", "thread"])
    intervals = [row for row in rows if row["time"].strip() != "summary"]
    assert {row["thread"].split("-")[0] for row in intervals
            if row["time"] == intervals[-1]["time"]} == {"cat"}
    assert len({row["thread"] for row in rows[len(intervals):]}) == 6
    assert sum(int(row["value"]) for row in intervals if row["value"][0] != "<") == sum(
        int(row["value"]) for row in rows[len(intervals):] if row["value"][0] != "<")


def test_repeats_of_a_commands_threads_are_refused():
    assert "-r cannot be used with --per-thread" in tacho("stat", "-r", 3, "--per-thread", "true",
                                                          status=129).stderr
