"""Things go wrong in the middle of a recording, and what was recorded survives."""
import contextlib
import os
import pathlib
import re
import resource
import signal
import subprocess

import pytest

import host
import support
from recording import (EVERY_FAULT, functions, puppet, quality, record, record_counts,
                       recorded_puppet, recorder, wait_until)


@pytest.fixture
def program(build):
    return build("puppet.c")


def limited(which, amount):
    return lambda: resource.setrlimit(which, (amount, amount))


@pytest.mark.parametrize("options", [[], ["-g"], ["-z"], ["-g", "-z"]], ids=str)
def test_sigkill(program, options):
    with recorded_puppet(program, *EVERY_FAULT, *options) as (running, target):
        target("first", 100)
        wait_until(lambda: functions()["first"] == 100)
        running.process.kill()
        running.process.wait()
    assert functions()["first"] == 100
    assert "unfinished" in quality()
    if "-z" not in options:
        for perf in "perf", "perf-new":
            assert functions(tool=support.peer(perf))["first"] == 100


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
def test_signals_finish_the_file(program, name):
    with recorded_puppet(program, *EVERY_FAULT) as (running, target):
        target("first", 100)
        running.process.send_signal(signal.Signals[name])
        running.process.wait()
    assert functions()["first"] == 100
    assert "unfinished" not in quality()


def test_the_disk_fills(program, private_mounts):
    os.mkdir("small")
    support.run("mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", "small")
    result = support.tacho("record", "-o", "small/perf.data", *EVERY_FAULT, program, "first",
                           10**9, status=1)
    assert result.stderr.lower().count("no space left") == 1
    assert "Captured" not in result.stderr
    kept = functions("small/perf.data")["first"]
    assert kept > 4000
    assert functions("small/perf.data", support.peer("perf"))["first"] == kept


def test_the_limit_on_file_size_is_reached(program):
    result = record(*EVERY_FAULT, program, "first", 10**9, status=1,
                    preexec_fn=limited(resource.RLIMIT_FSIZE, 200_000))
    assert result.stderr.lower().count("too large") == 1
    assert functions()["first"] > 3000


def test_the_reader_of_the_pipe_leaves(program):
    with support.start(support.TACHO, "record", *EVERY_FAULT, program, "first", 10**9,
                       errors=None) as process:
        assert process.stdout.read(8) == b"PERFILE2"
        process.stdout.close()
        assert process.wait(60) == 1
        assert b"pipe" in process.stderr.read()


def test_a_mistyped_command_moves_nothing(program):
    record(*EVERY_FAULT, program, "first", 10)
    record(*EVERY_FAULT, program, "second", 10)
    pathlib.Path("plain").touch()
    for command, status in ("no-such-command", 127), ("./plain", 126), ("no-such-command", 127):
        assert command in record(command, status=status).stderr
    assert sorted(os.listdir()) == ["perf.data", "perf.data.old", "plain"]
    assert functions("perf.data.old")["first"] == functions()["second"] == 10


@pytest.mark.root
def test_another_users_link_is_not_followed():
    pathlib.Path("precious").write_text("mine")
    os.symlink("precious", "perf.data")
    os.lchown("perf.data", host.NOBODY, -1)
    record("true", status=None)
    assert pathlib.Path("precious").read_text() == "mine"


def test_the_controller_hangs_up(program):
    with recorded_puppet(program, *EVERY_FAULT) as (running, target):
        running.acks.close()
        running.commands.write(b"ping\n")
        running.commands.close()
        target("first", 100)
        running.end()
    assert functions()["first"] == 100


def lost(what, text):
    found = re.search(rf"lost (\d+) {what}", text)
    return int(found[1]) if found else 0


def test_a_tiny_ring_loses_samples_and_no_mappings(program):
    with recorded_puppet(program, *EVERY_FAULT, "-m", 1, "-D", -1) as (running, target):
        target("first", 1)
        running.command("enable")
        with running.frozen():
            target("first", 5000)
            target("maps", 20)
        running.command("disable")
        messages = running.end()
    assert 5000 <= functions()["first"] + lost("samples", messages) < 5010
    assert lost("samples", quality()) == lost("samples", messages) > 4000
    assert "ring was full" in messages and "-m" in messages and "task records" not in messages
    assert record_counts()["MMAP2"] > 20


def test_a_storm_of_task_records_loses_no_samples(program):
    with recorded_puppet(program, *EVERY_FAULT) as (running, target):
        with running.frozen():
            target("maps", 10000)
            target("first", 100)
        messages = running.end()
    kept = support.tacho("script", "--show-mmap-events").stdout.count("//anon")
    assert 10000 <= kept + lost("task records", messages) <= 10001
    assert lost("task records", quality()) == lost("task records", messages) > 0
    assert functions()["first"] == 100 and not lost("samples", messages)


@pytest.mark.unsanitized
def test_a_stalled_output_loses_samples_in_the_queue_and_says_so(build):
    """Each sample holds a 32 KiB copy of the stack, and nothing reads the pipe until the end."""
    with puppet(build("puppet.c")) as target, support.start(
            support.TACHO, "record", *EVERY_FAULT, "--call-graph", "dwarf,32768", "-p", target.pid,
            errors=None) as process:
        head = process.stdout.read(8)
        for _ in range(120):
            target("first", 400)
        process.terminate()
        data, messages = head + process.stdout.read(), process.stderr.read().decode()
    counts = re.findall(r"lost (\d+) samples", messages)
    kept = int(re.search(r"\((\d+) samples\)", messages)[1])
    assert "faster than" in messages and len(data) < 200 << 20
    assert 48000 <= kept + sum(map(int, counts)) < 48020


def test_locked_memory_runs_out(program, user):
    scarce = {"start": user.start, "preexec_fn": limited(resource.RLIMIT_MEMLOCK, 0)}
    if host.paranoid_level() < 0:
        pytest.skip("locked memory has no limit at this kernel.perf_event_paranoid")
    with contextlib.ExitStack() as stack:
        running, target = stack.enter_context(
            recorded_puppet(program, *EVERY_FAULT, "-m", "64M", **scarce))
        target("first", 20)
        messages = running.end()
    assert re.search("ring.*lock|lock.*ring", messages)
    assert user.tacho("script", "-F", "ip,sym").stdout.split().count("first") == 20


def test_too_few_descriptors():
    events = ",".join(["page-faults:u"] * 40)
    result = record("-e", events, "touch", "ran", status=1,
                    preexec_fn=limited(resource.RLIMIT_NOFILE, 32))
    assert max(map(int, re.findall(r"\d+", result.stderr))) >= 41 * len(os.sched_getaffinity(0))
    assert "descriptors" in result.stderr and os.listdir() == []


def test_the_command_inherits_no_descriptor():
    alone = support.run("ls", "/proc/self/fd").stdout.split()
    steering = record("sh", "-c", "env | grep -c ^TACHO_CONTROL; :").stdout
    assert len(record("ls", "/proc/self/fd").stdout.split()) <= len(alone) + int(steering)


def test_max_size(program):
    result = record(*EVERY_FAULT, "--max-size", "100K", program, "first", 10**9)
    assert "--max-size" in result.stderr
    assert 100 << 10 <= os.path.getsize("perf.data") < 120 << 10
    assert functions()["first"] > 2000


def series():
    return sorted(pathlib.Path().glob("perf.data.2*"))


@pytest.mark.threads
def test_each_file_of_a_series_stands_alone(program, each_perf):
    with recorded_puppet(program, *EVERY_FAULT, "-g", "--switch-output") as (running, target):
        target("first", 30)
        target("fork")
        running.process.send_signal(signal.SIGUSR2)
        wait_until(series)
        target("second", 40)
        running.end()
    assert len(series()) == 2 and not os.path.exists("perf.data")
    for tool in support.TACHO, each_perf.args[0]:
        assert [(found["first"], found["second"])
                for found in (functions(file, tool) for file in series())] == [(30, 0), (0, 40)]
    table = support.tacho("report", "--stdio", "-g", "none", "-s", "comm,cmdline,sym", "-i",
                          series()[1]).stdout
    assert re.search(rf"puppet +{program} +\[.\] second", table)


def test_switching_by_size_loses_nothing_and_old_files_go(program):
    record(*EVERY_FAULT, "--switch-output=40K", program, "first", 5000)
    assert len(series()) >= 5
    assert sum(functions(file)["first"] for file in series()) == 5000
    for file in series():
        file.unlink()
    record(*EVERY_FAULT, "--switch-output=40K", "--switch-max-files", 2, program, "first", 5000,
           "second", 10)
    assert len(series()) == 2
    assert sum(functions(file)["second"] for file in series()) == 10


def test_switching_by_time(program):
    with recorded_puppet(program, *EVERY_FAULT, "--switch-output=1s") as (running, target):
        target("first", 10)
        wait_until(series)
        running.end()
    assert sum(functions(file)["first"] for file in series()) == 10


@pytest.mark.threads
def test_the_flight_recorder_keeps_the_newest_samples(program):
    with recorded_puppet(program, *EVERY_FAULT, "--overwrite", "-m", 4) as (running, target):
        target("first", 5000)
        target("second", 50)
        assert record_counts()["SAMPLE"] == 0
        running.command("snapshot")
        before = functions()
        assert before["second"] == 50 and 0 < before["first"] < 500 * os.cpu_count()
        target("second", 7)
        running.process.send_signal(signal.SIGUSR2)
        wait_until(lambda: functions()["second"] == 57)
        target("second", 3)
        running.end()
    assert (functions()["first"], functions()["second"]) == (before["first"], 60)
    assert functions(tool=support.peer("perf"))["second"] == 60


def test_a_snapshot_names_processes_that_are_gone(program):
    script = f"{program} first 20; exec {program}"
    with recorder(*EVERY_FAULT, "--overwrite", "--switch-output", "sh", "-c", script) as running:
        running.process.stdout.readline()
        running.command("snapshot")
        assert functions(series()[0])["first"] == 20
        running.end()
    assert functions(series()[1])["first"] == 0


def test_a_ring_is_drained_after_its_task_has_exited(program):
    with puppet(program) as target, recorder(*EVERY_FAULT, "--per-thread", "-t",
                                             target.pid) as running:
        with running.frozen():
            target("first", 500)
            target.process.communicate()
        running.end()
    assert functions()["first"] == 500


def test_standard_output_may_be_the_recording(program):
    with open("redirected", "wb") as file:
        support.tacho("record", "-o", "-", *EVERY_FAULT, program, "first", 9, stdout=file,
                      stderr=subprocess.DEVNULL)
    assert functions("redirected")["first"] == 9
