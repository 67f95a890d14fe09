"""`record --off-cpu`. A busy machine lengthens waits, so they are held against the clock."""
import collections
import os
import re
import sys
import time
from fractions import Fraction

import pytest

import host
import support
from recording import (puppet, quality, record, record_counts, recorded_puppet, recorder, stacks,
                       wait_until)

MILLISECOND = 1_000_000


def blocked(**options):
    """Milliseconds off the CPU under each function, and under "" in all. Sums are exact."""
    total = collections.Counter()
    for event, period, names in stacks(**options):
        if event == "offcpu-time":
            total.update(dict.fromkeys(["", *names], Fraction(period, MILLISECOND)))
    return total


def is_asleep(pid):
    with open(f"/proc/{pid}/stat") as file:
        return file.read().split()[2] == "S"


@pytest.mark.root
def test_waits_are_charged_to_their_stacks(build):
    began = time.monotonic()
    record("--off-cpu", build("waits.c"))
    elapsed = (time.monotonic() - began) * 1000
    found = blocked()
    assert found["wait_db"] >= 595 and found["wait_lock"] >= 250
    assert found["wait_db"] + found["wait_lock"] <= found["main"] <= elapsed
    waits = [names for event, _, names in stacks() if event == "offcpu-time"]
    assert sum("wait_db" in names for names in waits) == 10
    # Computing blocks only if its code has to be read from disk, which happens once.
    assert sum("compute" in names for names in waits) <= 1
    assert record_counts()["SWITCH"] == 0
    for perf in "perf", "perf-new":
        assert blocked(tool=support.peer(perf))["wait_db"] == found["wait_db"]


@pytest.mark.root
def test_preemption_is_not_blocking(build):
    program = build("puppet.c")
    record("--off-cpu", "--switch-events", "taskset", "-c", min(os.sched_getaffinity(0)), "sh",
           "-c", f"{program} spin 40 & {program} spin 40; wait")
    assert "OUT preempt" in support.tacho("script", "--show-switch-events").stdout
    assert blocked()["spinning"] == 0 < blocked()[""]


@pytest.mark.root
def test_a_wait_that_outlasts_the_recording_counts(build):
    with recorded_puppet(build("puppet.c"), "--off-cpu") as (running, target):
        print("sleep 100000", file=running.process.stdin, flush=True)
        wait_until(lambda: "nanosleep" in open(f"/proc/{target.pid}/wchan").read())
        time.sleep(0.05)
        running.stop()
    assert blocked()["sleeping"] >= 50


def test_a_wait_that_began_before_the_recording_counts(build):
    with puppet(build("puppet.c")) as target:
        wait_until(lambda: is_asleep(target.pid))
        record("--off-cpu", "-p", target.pid, "sleep", 0.1)
    assert blocked()[""] >= 100


@pytest.mark.root
def test_the_closing_notes_count_waits_and_not_every_switch(build):
    """The two are preempted in turn, which is no wait. Stripped, they are sure to earn a note."""
    program = build("puppet.c", "-s")
    told = record("--off-cpu", "taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
                  f"{program} spin 50 & {program} spin 50 sleep 1; wait").stderr
    figures = r"\d+ of \d+ samples"
    assert re.search(figures, told)[0] == re.search(figures, quality())[0]


def test_only_the_time_while_measuring_counts(build):
    with puppet(build("puppet.c")) as target, recorder("--off-cpu", "-D", -1, "-p",
                                                       target.pid) as running:
        wait_until(lambda: is_asleep(target.pid))
        began = time.monotonic()
        running.command("enable")
        time.sleep(0.05)
        running.command("disable")
        elapsed = (time.monotonic() - began) * 1000
        target("sleep", 100)
        running.stop()
    assert 50 <= blocked()[""] <= elapsed


def test_threads_that_may_not_be_read_have_durations_alone(build, user):
    if host.paranoid_level() < 2:
        pytest.skip("any user may sample context switches here")
    sealing = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0); time.sleep(0.2)"
    result = user.tacho("record", "--off-cpu", "-o", "perf.data", sys.executable, "-c", sealing)
    os.chown("perf.data", os.geteuid(), -1)
    assert blocked()[""] >= 190
    assert "blocked time are unknown" in result.stderr and "blocked time are unknown" in quality()
    assert "[cut: stack unknown]" in quality() and "are cut" not in quality()
