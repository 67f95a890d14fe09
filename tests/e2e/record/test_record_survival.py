"""Things go wrong in the middle of a recording, and what was recorded survives."""
import contextlib
import fcntl
import os
import pathlib
import re
import resource
import signal
import subprocess
import sys
import termios

import pytest

import host
import support
from recording import (EVERY_FAULT, functions, puppet, quality, record, record_counts,
                       recorded_puppet, recorder, stacks, wait_until)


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


def test_a_command_that_is_stopped_is_ended_too(program):
    with recorded_puppet(program, *EVERY_FAULT) as (running, target):
        os.kill(target.pid, signal.SIGSTOP)
        wait_until(lambda: ") T " in pathlib.Path(f"/proc/{target.pid}/stat").read_text())
        running.process.terminate()
        assert running.process.wait(60) == 128 + signal.SIGTERM
        assert not os.path.exists(f"/proc/{target.pid}")


def test_two_signals_at_once_do_not_abandon_the_command(program):
    with recorded_puppet(program, *EVERY_FAULT) as (running, target):
        with running.frozen():
            running.process.send_signal(signal.SIGHUP)
            running.process.terminate()
        running.process.wait(60)
        assert "runs on" not in running.process.stderr.read()


def children(process):
    return support.run("pgrep", "-P", process.pid, status=None).stdout.split()


def test_a_signal_ends_the_wait_for_a_fifos_reader():
    os.mkfifo("fifo")
    with support.start(support.TACHO, "record", "-o", "fifo", "touch", "ran") as process:
        wait_until(lambda: children(process))
        process.terminate()
        assert process.wait(60) == 1
        assert "nothing was reading 'fifo'" in process.stderr.read()
    assert os.listdir() == ["fifo"]


def test_a_fifo_whose_reader_comes_late_gets_it_all(program):
    os.mkfifo("fifo")
    with support.start(support.TACHO, "record", "-o", "fifo", *EVERY_FAULT, program, "first",
                       5000) as process:
        wait_until(lambda: children(process))
        pathlib.Path("copy").write_bytes(pathlib.Path("fifo").read_bytes())
        assert process.wait(60) == 0
    assert functions("copy")["first"] == 5000


def test_a_signal_ends_the_wait_for_a_reader_that_has_stalled(program):
    with support.start(support.TACHO, "record", *EVERY_FAULT, program, "first", 10**9,
                       errors=None) as process:
        def is_writing():
            waiting = fcntl.ioctl(process.stdout, termios.FIONREAD, bytes(4))
            return int.from_bytes(waiting, sys.byteorder) > 32 << 10

        wait_until(is_writing)
        wait_until(lambda: process.terminate() or process.poll() is not None)
        assert process.returncode == 1
        assert b"nothing was reading standard output" in process.stderr.read()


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
@pytest.mark.parametrize("output", ["to-file", "to-folder/precious", "own", "own-folder/precious"])
def test_another_users_link_is_not_followed(output):
    pathlib.Path("precious").write_text("mine")
    for link, target in ("to-file", "precious"), ("to-folder", "."):
        os.symlink(target, link)
        os.lchown(link, host.NOBODY, -1)
    os.symlink("to-folder/precious", "own")
    os.symlink("to-folder", "own-folder")
    assert "another user" in record("-o", output, "true", status=1).stderr
    assert pathlib.Path("precious").read_text() == "mine"


def test_a_series_is_written_where_the_users_own_link_leads(program):
    os.mkdir("roomy")
    os.symlink("roomy/data", "perf.data")
    record(*EVERY_FAULT, "--switch-output=40K", program, "first", 2000)
    assert sorted(os.listdir()) == ["perf.data", "roomy"]
    assert sum(functions(file)["first"] for file in pathlib.Path("roomy").iterdir()) == 2000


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


def test_ticks_that_the_timer_missed_are_not_blamed_on_the_ring(program):
    """No timer is this fast, and the ring has room for many seconds."""
    messages = record("-e", "cpu-clock", "-c", 1, "-m", "8M", program, "spin", 20).stderr
    if record_counts()["LOST_SAMPLES"] == 0:
        pytest.skip("this kernel counts no missed ticks")
    assert "ring was full" not in messages


def test_stack_copies_shrink_to_fit_a_small_ring(program):
    with recorded_puppet(program, *EVERY_FAULT, "-g", "-m", "32K", "-D", -1) as (running, target):
        target("first", 1)
        running.command("enable")
        target("first", 2)
        running.command("disable")
        assert "only 8 KiB of each stack" in running.end()
    assert sum(names[0] == "first" and "_start" in names for _, _, names in stacks()) == 2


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
            "--per-thread", errors=None) as process:
        head, bursts, since_full = process.stdout.read(8), 0, 0
        while since_full < 60:
            target("first", 400)
            bursts += 1
            status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
            since_full += int(re.search(r"RssAnon:\s+(\d+)", status)[1]) > 110 << 10
            assert bursts < 5000
        process.terminate()
        data, messages = head + process.stdout.read(), process.stderr.read().decode()
    counts = re.findall(r"lost (\d+) samples", messages)
    kept = int(re.search(r"\((\d+) samples\)", messages)[1])
    assert "faster than" in messages and len(data) < 200 << 20
    assert 0 <= kept + sum(map(int, counts)) - 400 * bursts < 20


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


def test_every_limit_on_descriptors_works_or_names_one_that_does():
    def attempt(limit):
        return record(*EVERY_FAULT, "-g", "true", status=None,
                      preexec_fn=limited(resource.RLIMIT_NOFILE, limit))

    limit, named = 6, set()
    while (result := attempt(limit)).returncode:
        named.add(int(re.search(r"(\d+) are needed", result.stderr)[1]))
        assert os.listdir() == []
        limit += 1 + limit // 64
    assert attempt(min(named)).returncode == 0


def test_the_command_inherits_no_descriptor():
    alone = support.run("ls", "/proc/self/fd").stdout.split()
    steering = record("sh", "-c", "env | grep -c ^TACHO_CONTROL; :").stdout
    assert len(record("ls", "/proc/self/fd").stdout.split()) <= len(alone) + int(steering)


def test_max_size(program):
    result = record(*EVERY_FAULT, "--max-size", "100K", program, "first", 10**9)
    assert "--max-size" in result.stderr
    assert 100 << 10 <= os.path.getsize("perf.data") < 120 << 10
    assert functions()["first"] > 2000


def test_max_size_is_of_compressed_bytes_and_drops_nothing_below_it(program):
    result = record(*EVERY_FAULT, "-z", "--max-size", "200K", "-m", "4M", program, "first", 20000)
    assert functions()["first"] == 20000 and "--max-size" not in result.stderr
    result = record(*EVERY_FAULT, "-z", "--max-size", "20K", program, "first", 10**9)
    assert "--max-size" in result.stderr and os.path.getsize("perf.data") > 20 << 10


def test_switching_by_size_is_by_compressed_bytes(program):
    record(*EVERY_FAULT, "-z", "--switch-output=20K", "-m", "4M", program, "first", 30000)
    assert all(file.stat().st_size > 20 << 10 for file in series()[:-1])
    assert sum(functions(file)["first"] for file in series()) == 30000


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
