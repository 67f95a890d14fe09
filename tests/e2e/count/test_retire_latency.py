"""EVENT:R and --record-tpebs. No machine here gives a latency, so those come from the stand-in."""
import contextlib
import os
import select
import subprocess

import pytest

import counts
import machines
import metrics
import support

LOCK_LOADS, THREAD_CYCLES = 0x21d0, 0x3c
RECORD = ["--record-tpebs", "-j", "-e", "r1:R,r9"]


def samples(place, *latencies, event=1):
    return [("sample", event, place, latency) for latency in latencies]


def latencies(text):
    return [row["counter-value"] if row["counter-value"][0] == "<" else float(row["counter-value"])
            for row in counts.json_rows(text) if row.get("unit") == "cycles"]


@pytest.fixture
def machine():
    return machines.granite_rapids("sys")


def test_a_real_cpu_that_reports_only_zeros_is_told(build, user):
    text = user.tacho("stat", "--record-tpebs", "-e", "faults/period=1/uR,faults:u",
                      build("faults.c"), 1000).stderr
    assert "lacks retire latency: it reported only zeros" in text
    assert "<not counted> cycles faults/period=1/uR" in text


def test_threads_are_named_when_nothing_but_a_latency_is_asked_for(user):
    text = user.tacho("stat", "--record-tpebs", "--per-thread", "-j", "-e", "faults:uR",
                      "true").stderr
    assert [(row["thread"].rpartition("-")[0], row["event"]) for row in counts.json_rows(text)
            if "event" in row] == [("true", "faults:uR")]


def test_a_failed_open_runs_nothing():
    text = support.tacho("stat", "--record-tpebs", "-e", "faults:uR,software/config=9999/uR",
                         "touch", "ran", status=1).stderr
    assert "cannot sample 'software/config=9999/uR'" in text and not os.path.exists("ran")


def test_without_recording_or_a_default_it_is_unavailable():
    assert "'faults:R' is unavailable" in support.tacho("stat", "-e", "faults:R", "true").stderr
    assert "has no effect" in support.tacho("stat", "--record-tpebs", "true").stderr


# 1000 locked loads in 400,000 cycles: the metric is 100% * 1000 * LATENCY / 400,000. The samples
# are 40, 200 and 60 cycles, and Intel's defaults 15, 63.76 and 5156.
@pytest.mark.parametrize("options, sampled, percent, is_default", [
    (["--record-tpebs"], True, 25, False),
    (["--record-tpebs", "--tpebs-mode", "min"], True, 10, False),
    (["--record-tpebs", "--tpebs-mode", "max"], True, 50, False),
    (["--record-tpebs", "--tpebs-mode", "last"], True, 15, False),
    (["--record-tpebs"], False, 15.94, True),
    ([], True, 15.94, True),
    (["--tpebs-mode", "min"], False, 3.75, True),
    (["--tpebs-mode", "max"], False, 1289, True),
])
def test_tma_lock_latency_on_granite_rapids(machine, options, sampled, percent, is_default):
    happenings = [("count", LOCK_LOADS, -1, 1000), ("count", THREAD_CYCLES, -1, 400_000)]
    if sampled:
        happenings += samples(5, 40, 200, event=LOCK_LOADS) + samples(2, 60, event=LOCK_LOADS)
    text = metrics.pretend(machine, "-j", "-M", "tma_lock_latency", *options, happenings=happenings,
                           tables=support.public_data("pmu-events", "arch")).stderr
    (_, row), = metrics.rows(text)
    assert row["metric-value"] == pytest.approx(percent)
    assert row.get("metric-default", False) == is_default


@pytest.mark.parametrize("tables", ["perfmon", "pmu-events/arch"])
def test_a_default_is_marked(machine, tables):
    text = metrics.pretend(machine, "-e", "MEM_INST_RETIRED.LOCK_LOADS:R",
                           tables=support.public_data(tables)).stderr
    assert "63.76 cycles MEM_INST_RETIRED.LOCK_LOADS:R (default)" in " ".join(text.split())


def test_each_cpu_has_its_own_and_zeros_count_only_where_they_are_real(machine):
    happenings = samples(0, 0, 30) + samples(1, 60) + samples(2, 0, 0) + samples(5, 99)
    text = metrics.pretend(machine, *RECORD, "-AC0-3", happenings=happenings).stderr
    assert latencies(text) == [15, 60, "<not counted>", "<not counted>"]
    assert "CPU 2 lacks retire latency" in text
    text = metrics.pretend(machine, *RECORD, "-a", "--per-socket", happenings=happenings).stderr
    assert latencies(text) == [30, 99]


def test_uses_of_one_event_agree_and_others_stay_apart(machine):
    file = metrics.write(a="cpu@r1@R", b="2 * r1:R + r2:R")
    text = metrics.pretend(machine, *RECORD, *file, "--metric-no-merge",
                           happenings=samples(0, 10, 15) + samples(0, 7, event=2)).stderr
    assert latencies(text) == [12.5, 12.5, 12.5, 7]
    assert metrics.values(text) == {"a": 12.5, "b": 32}


def test_each_thread_has_its_own(machine):
    with support.start("sleep", 60) as one, support.start("sleep", 60) as other:
        text = metrics.pretend(
            machine, *RECORD, "--per-thread", "-p", f"{one.pid},{other.pid}",
            happenings=samples(one.pid, 10, 20) + samples(other.pid, 90)).stderr
    assert {row["thread"]: row["counter-value"] for row in counts.json_rows(text)
            if row["event"] == "r1:R"} == {f"sleep-{one.pid}": "15.000000",
                                           f"sleep-{other.pid}": "90.000000"}


def test_control_gates_it_and_each_interval_has_its_own(machine):
    with contextlib.ExitStack() as stack:
        (reading, commands), (acks, writing) = os.pipe(), os.pipe()
        for descriptor in (reading, commands, acks, writing):
            stack.callback(os.close, descriptor)
        tool = stack.enter_context(support.start(
            metrics.STAND_IN, "stat", *RECORD, "-D", -1, "-I", 1_000_000, "--summary", "-o", "out",
            "--control", f"fd:{reading},{writing}", "cat", stdin=subprocess.PIPE,
            pass_fds=(reading, writing), env=metrics.stand_in_env(machine)))
        for latency, command in ((900, "enable"), (10, "disable"), (900, "enable r1:R"),
                                 (30, "disable")):
            with open("happened", "a") as happened:
                happened.write(metrics.script(*samples(0, latency)))
            os.write(commands, f"{command}\n".encode())
            assert select.select([acks], [], [], 30)[0] and os.read(acks, 5) == b"ack\n\0"
        tool.communicate(timeout=30)
    with open("out") as out:
        assert latencies(out.read()) == ["<not counted>", 10, "<not counted>", 30,
                                         "<not counted>", 20]


def test_record_script_and_report_carry_the_field(machine):
    metrics.pretend(machine, "-W", "-e", "r1:p", "-o", "perf.data", command="record",
                    happenings=samples(0, 7, 513, 7))
    assert support.tacho("script", "-F", "retire_lat").stdout.split() == ["7", "513", "7"]
    report = support.tacho("report", "--stdio", "-n", "-s", "local_retire_lat").stdout
    assert [line.split()[1:] for line in report.splitlines() if line and line[0] != "#"] == [
        ["2", "7"], ["1", "513"]]
    assert "513" in support.tacho("report", "--stdio", "-s", "retire_lat").stdout.split()
