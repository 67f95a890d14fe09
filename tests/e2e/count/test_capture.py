"""What counting and recording share: launching, attaching, limits and probes."""
import os
import re
import resource
import signal
import subprocess
import sys

import pytest

import host
import support

PIDFD_OPEN = 434
MANY_EVENTS = ",".join(["page-faults:u"] * 60)


def counts(text):
    return [int(line.split(",")[0]) for line in text.splitlines() if line[:1].isdigit()]


def descriptor_limit(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def attached(*words, before=()):
    """Gives a context for stat on a running process, and a function that awaits the attach."""
    commands, acks = os.pipe(), os.pipe()
    os.write(commands[1], b"ping\n")

    def wait():
        for end in (*commands, acks[1]):
            os.close(end)
        with open(acks[0], "rb", buffering=0) as stream:
            assert stream.read(5) == b"ack\n\0"

    return support.start(*before, support.TACHO, "stat", "-x,", *words,
                         "--control", f"fd:{commands[0]},{acks[1]}",
                         pass_fds=[commands[0], acks[1]]), wait


def test_the_command_starts_as_it_would_without_tacho():
    def unusual_start():
        descriptor_limit(40, 1000)()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for look in (["grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status",
                  "/proc/self/limits"], ["ls", "/proc/self/fd"]):
        measured = support.tacho("stat", "-x,", "-e", MANY_EVENTS, *look, preexec_fn=unusual_start)
        assert measured.stdout == support.run(*look, preexec_fn=unusual_start).stdout
        assert len(counts(measured.stderr)) == 60


@pytest.mark.parametrize("command", [["stat"], ["record", "-o", "perf.data"]])
def test_the_number_of_descriptors_that_is_asked_for_is_enough(command):
    words = [*command, "-e", MANY_EVENTS, "true"]
    failure = support.tacho(*words, status=1, preexec_fn=descriptor_limit(40, 40)).stderr
    needed = int(re.search(r"(\d+) are needed, and the limit is 40", failure)[1])
    assert not os.path.exists("perf.data")
    support.tacho(*words, preexec_fn=descriptor_limit(needed, needed))
    support.tacho(*words, status=1, preexec_fn=descriptor_limit(needed - 40, needed - 40))


@pytest.mark.parametrize("events", ["page-faults:u,minor-faults:u", "{page-faults,minor-faults}:u"])
@pytest.mark.parametrize("attempt", range(3))
def test_threads_that_live_for_moments_are_each_counted_once(build, events, attempt):
    with support.start(build("relay.c"), 16, 3000, stdin=subprocess.PIPE) as relay:
        relay.stdout.readline()
        context, wait = attached("-p", relay.pid, "-e", events)
        with context as stat:
            wait()
            relay.communicate("\n")
            report = stat.communicate(timeout=60)[1]
    # A chain that is missed or doubled is 500 faults; the rest are the threads' own stacks.
    assert [count // 500 for count in counts(report)] == [16, 16], report


@pytest.mark.unsanitized
def test_an_exit_is_seen_without_pidfds(build):
    with support.start("cat", stdin=subprocess.PIPE) as target:
        context, wait = attached("-p", target.pid, "-e", "page-faults:u",
                                 before=[build("confined.c", f"-DREFUSED={PIDFD_OPEN}")])
        with context as stat:
            wait()
            assert stat.poll() is None
            target.stdin.close()
            assert stat.wait(timeout=60) == 0


def test_short_lived_children_have_exact_rows_of_their_own(build):
    faults = build("faults.c")
    script = f"for n in 1000 2000 3000; do {faults} $n & done; wait"
    report = support.tacho("stat", "-x,", "--per-thread", "-e", "page-faults:u", "sh", "-c", script)
    rows = [line.split(",") for line in report.stderr.splitlines()]
    alone = counts(support.tacho("stat", "-x,", "-e", "page-faults:u", faults, 1000).stderr)[0]
    found = sorted(int(row[1]) for row in rows if row[0].startswith("faults-"))
    assert found == pytest.approx([alone, alone + 1000, alone + 2000], abs=40)


@pytest.mark.root
def test_a_filter_is_applied_or_refused(tracefs):
    words = ["stat", "-x,", "-e", "syscalls:sys_enter_write", "--filter"]
    dd = ["dd", "if=/dev/zero", "of=/dev/null", "bs=77", "count=9", "status=none"]
    assert counts(support.tacho(*words, "count == 77", *dd).stderr) == [9]
    assert counts(support.tacho(*words, "count == 78", *dd).stderr) == [0]
    assert "'cuont == 1'" in support.tacho(*words, "cuont == 1", *dd, status=129).stderr


@pytest.mark.parametrize("words, complaint, status", [
    (["-p", "4194304"], "no running process 4194304", 1),
    (["-t", "4194304"], "no running thread 4194304", 1),
    (["-C", "9999"], "no CPU 9999", 1),
    (["-p", "1", "-G", "x"], "cannot be used together", 129),
    (["-D", "30-20"], "--delay cannot be '30-20'", 129),
    (["--control", "fd:77"], "77 is not open", 1),
])
def test_a_wrong_target_is_named_and_the_command_never_runs(words, complaint, status):
    assert complaint in support.tacho("stat", *words, "touch", "ran", status=status).stderr
    assert not os.path.exists("ran")


def test_a_pmu_that_cannot_leave_the_kernel_out_blames_the_paranoid_level(user):
    if host.paranoid_level() != 2 or not os.path.exists("/sys/devices/msr/events/tsc"):
        pytest.skip("needs x86's msr PMU and perf_event_paranoid=2")
    report = user.tacho("stat", "-e", "msr/tsc/,page-faults", "true").stderr
    assert "'msr/tsc/': kernel.perf_event_paranoid is 2" in report


def test_a_command_under_delay_steers_through_its_environment(build):
    script = ('fd=${TACHO_CONTROL%:*}; say() { echo $1 >&$fd; head -c 5 <&$fd >/dev/null; }; '
              '$0 9000; say enable; $0 3000; say disable; $0 9000')
    report = support.tacho("stat", "-x,", "-D", "-1", "-e", "page-faults:u",
                           "bash", "-c", script, build("faults.c")).stderr
    assert 3000 < counts(report)[0] < 4500


def test_the_run_ends_with_the_thread_that_it_follows():
    program = ("import sys, threading\n"
               "thread = threading.Thread(target=sys.stdin.readline)\n"
               "thread.start(); print(thread.native_id, flush=True)\n"
               "thread.join(); sys.stdin.read()")
    with support.start(sys.executable, "-c", program, stdin=subprocess.PIPE) as target:
        context, wait = attached("-t", int(target.stdout.readline()), "-e", "task-clock:u")
        with context as stat:
            wait()
            print(file=target.stdin, flush=True)
            assert stat.wait(timeout=60) == 0
            assert target.poll() is None
