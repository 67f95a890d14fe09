"""`trace` and `trace record`. Every run names a command, a pid or a file, or it would trace all."""
import collections
import json
import os
import pathlib
import platform
import re
import signal
import socket
import subprocess

import pytest

import host
import support
from recording import wait_until


@pytest.fixture
def program(tracefs, build):
    return build("syscalls.c")


@pytest.fixture
def copies_strings(tracefs):
    if "__filename_val" not in (tracefs / "events/syscalls/sys_enter_openat/format").read_text():
        pytest.skip("this kernel's tracepoints have no strings")


def lines(*words, **options):
    return support.tacho("trace", *words, **options).stderr


def result(*words):
    return json.loads(support.tacho("trace", "--json", *words).stdout)


def events(*words):
    return result(*words)["events"]


def counts(summary):
    found = collections.Counter()
    for thread in summary["threads"]:
        found.update({row["name"]: row["calls"] for row in thread["syscalls"]})
    return found


def test_every_call_is_counted(program):
    summary = result("-s", "--", program, 30000)
    assert counts(summary)["getppid"] == 90000 and len(summary["threads"]) == 3
    rows = {row["name"]: row for row in summary["threads"][-1]["syscalls"]}
    assert rows["openat"]["errnos"]["ENOENT"] >= 300
    assert rows["clock_nanosleep"]["calls"] == 5 and rows["clock_nanosleep"]["min_ms"] >= 20
    assert summary["notes"] == []


def test_a_failed_open_has_its_path_flags_and_errno(program, copies_strings):
    line = (r'(?m)^ +\d+\.\d{3} \( *\d+\.\d{3} ms\): syscalls/\d+ openat\(dfd: CWD, filename: '
            r'"/no/such/file", flags: RDONLY\|CLOEXEC\) += -1 ENOENT '
            r'\(No such file or directory\)$')
    text = lines("--failure", "--", program, 10)
    assert len(re.findall(line, text)) == 300
    assert all(" = -1 E" in each for each in text.splitlines())


@pytest.mark.parametrize("choice, names", [
    ("getppid,wait4", {"getppid", "wait4"}), ("getp*d,*nanosleep", {"getppid", "clock_nanosleep"})])
def test_calls_are_chosen_by_name_and_glob(program, choice, names):
    assert {event["name"] for event in events("-e", choice, "--", program, 2)} == names


def test_calls_are_excluded(program):
    every = counts(result("-s", "--", program, 2)).keys() - {"futex"}
    rest = counts(result("-s", "-e", "!getppid,open*,futex", "--", program, 2)).keys()
    assert every - rest == {"getppid", "openat"}


@pytest.mark.parametrize("words, message", [
    (["-e", "opnat"], "did you mean 'openat'"), (["-e", "read,"], "no system call matches ''"),
    (["-s", "--failure"], "-S shows both"), (["--switch-on", "x"], "--switch-on")])
def test_a_wrong_request_is_refused_before_the_command_runs(tracefs, words, message):
    assert message in lines(*words, "--", "touch", "ran", status=129)
    assert not pathlib.Path("ran").exists()


def test_duration_and_stacks(program):
    naps = events("-e", "*nanosleep,getppid", "--duration", 19.5, "--call-graph", "dwarf", "--",
                  program, 1)
    naps = [nap for nap in naps if nap["name"] != "getppid" or nap["duration_ms"] < 19.5]
    assert len(naps) == 5
    assert all({"nap", "main", "_start"} <= set(nap["stack"]) for nap in naps)


def test_tracepoints_and_faults_come_among_the_calls(program):
    found = events("-e", "wait4,sched:sched_process_fork", "-F", "all", "--", program, 1)
    assert {event["type"] for event in found} >= {"call", "event", "minfault"}
    children = {event["args"]["child_pid"] for event in found if event["type"] == "event"}
    (wait,) = [event for event in found if event["type"] == "call"]
    assert len(children) == 2 and str(wait["result"]) in children


def test_a_recordings_faults_have_their_functions(program):
    support.tacho("trace", "record", "--pf=min", "-o", "perf.data", "--", program, 1)
    faults = [event for event in events("-i", "perf.data") if event["type"] == "minfault"]
    assert len({fault["function"] for fault in faults}) > 5


@pytest.fixture(params=["live", "recorded"])
def decoded(request, build, copies_strings):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        command = ["--", build("arguments.c"), port]
        if request.param == "recorded":
            support.tacho("trace", "record", "-o", "perf.data", *command)
            command = ["-i", "perf.data"]
        return lines(*command).split(" getppid()")[1], port


def test_arguments_are_as_they_were_at_the_call(decoded):
    text, port = decoded
    assert re.findall(r'"/no/(\d+)"', text) == [str(i) for i in range(200)]
    assert re.search(r'filename: ("/{63}"\.\.\.|"/{399}"), flags: RDONLY\|DIRECTORY\)', text)
    assert r'"/no/é\"", flags: WRONLY|SYNC)' in text
    unprintable = re.findall(r"filename: (.*), flags: RDWR\) += -1 ENOENT", text)
    paths = [r'"/no/\x1b[2J\n"', '"/no/日本"', r'"/no/literal\x1b[2J"']
    assert len(unprintable) == 3
    assert all(shown == path or shown[:2] == "0x" for shown, path in zip(unprintable, paths))
    assert re.search(r"filename: 0x8, flags: RDONLY\) += -1 EFAULT", text)
    assert re.findall(r"fsync\(fd: \d+(.*)\) ", re.sub(" =.*", " ", text)) == [
        "", "</dev/null>", f"<tcp:127.0.0.1:{port}>"]
    assert "sig: USR1)" in text and "socket(family: INET, type: STREAM|CLOEXEC)" in text
    assert f"{{ .family: INET, port: {port}, addr: 127.0.0.1 }}" in text


def call_values(calls, name, member, **arguments):
    return [call["args"][member] for call in calls
            if call["name"] == name and arguments.items() <= call["args"].items()]


def pointer_cases(calls):
    """What is shown in each round, and what is right. One copy in many can come too late."""
    peer = "{{ .family: INET, port: {port}, addr: 127.0.0.1 }}"
    binds = call_values(calls, "bind", "umyaddr")
    return [
        (call_values(calls, "openat", "filename", flags="RDONLY"), '"/no/{round:0900}"'),
        (call_values(calls, "openat", "filename", flags="WRONLY"), '"/no/日本\033[2J{round}"'),
        (call_values(calls, "openat", "filename", flags="RDWR"), '"/no/{round}/..."'),
        (call_values(calls, "sendto", "addr"), peer),
        (call_values(calls, "connect", "uservaddr", addrlen="16"), peer),
        ([fd.split("<")[1] for fd in call_values(calls, "fsync", "fd")], "udp:127.0.0.1:{port}>"),
        (binds[::3], "{{ .family: UNIX, path: server{round} }}"),
        (call_values(calls, "accept", "upeer_sockaddr"),
         "{{ .family: UNIX, path: client{round} }}"),
        (call_values(calls, "getsockname", "usockaddr"),
         "{{ .family: UNIX, path: server{round} }}"),
        ([fd.split("<")[1] for fd in call_values(calls, "fdatasync", "fd")], "unix:client{round}>"),
    ]


def pointer_calls(build, record=False, policy=(), options=()):
    if support.run("chrt", "-f", 1, "true", status=None).returncode != 0:
        pytest.skip("needs real-time priority")
    command = [*options, "--", *policy, build("pointers.c")]
    if record:
        support.tacho("trace", "record", "-o", "perf.data", *command)
    found = result(*(["-i", "perf.data"] if record else command))
    names = [call["name"] for call in found["events"]]
    return found["events"][names.index("getppid"):], found["notes"]


def is_unknown(shown):
    return re.fullmatch(r'0x\w+|".*"\.\.\.|udp>|unix>', shown)


@pytest.mark.threads
@pytest.mark.parametrize("record", [False, True])
def test_long_paths_and_socket_addresses_are_as_they_were_at_the_call(tracefs, build, record):
    calls, _ = pointer_calls(build, record)
    for values, right in pointer_cases(calls):
        known = {i: shown for i, shown in enumerate(values) if not is_unknown(shown)}
        assert len(values) == 100 and len(known) >= 10, right
        assert known == {i: right.format(round=i, port=20000 + i) for i in known}
    cut = call_values(calls, "getpeername", "usockaddr")
    assert len(cut) == 100 and all(shown.startswith("0x") for shown in cut)
    # Unless it is named, recvfrom is left alone, and so recv() stays fast.
    assert [shown[:2] for shown in call_values(calls, "recvfrom", "addr")] == ["0x"] * 100
    links = [call for call in calls if call["name"].startswith("readlink")]
    assert len(links) == 100 and not any(call["strings"] for call in links)


def test_recvfrom_is_read_if_it_is_named(tracefs, build):
    calls, _ = pointer_calls(build, options=["-e", "getppid,recvfrom"])
    senders = call_values(calls, "recvfrom", "addr")
    known = {i: shown for i, shown in enumerate(senders) if not is_unknown(shown)}
    assert len(senders) == 100 and len(known) >= 10
    assert known == {i: f"{{ .family: UNIX, path: sender{i} }}" for i in known}


def test_a_real_time_threads_memory_is_not_trusted(tracefs, build):
    calls, notes = pointer_calls(build, policy=["chrt", "-f", 2])
    assert all(is_unknown(shown) for values, _ in pointer_cases(calls) for shown in values)
    assert any("before the thread ran on" in note["message"] for note in notes)


def test_a_literal_is_read_from_its_binary_unless_it_was_writable(tracefs, build):
    support.tacho("trace", "record", "-d", "-o", "perf.data", "--", build("arguments.c"))
    text = lines("-i", "perf.data")
    assert r'"/no/literal\x1b[2J"' in text and "/no/before" not in text


def test_a_running_process_has_its_fds_named(tracefs):
    with open("copy", "w") as copy, support.start("cat", stdin=subprocess.PIPE, stdout=copy) as cat:
        words = ["trace", "-e", "write", "-o", "log", "-p", cat.pid]
        with support.start(support.TACHO, *words) as run:
            def is_seen():
                os.write(cat.stdin.fileno(), b"x")
                return os.path.exists("log") and "/copy>" in pathlib.Path("log").read_text()

            wait_until(is_seen)
            run.send_signal(signal.SIGINT)
            run.communicate()
        assert cat.poll() is None


def test_with_few_fds_the_opened_paths_come_first(program, copies_strings):
    text = support.run("prlimit", f"--nofile={50 * os.cpu_count()}", support.TACHO, "trace", "--",
                       program, 1).stderr
    assert text.count('"/no/such/file"') == 300


def summary_rows(text):
    """perf gives 0 as the duration of a call whose start it did not see."""
    rows = re.findall(r"(?m)^   (\w+) +\d+ +\d+ +[\d.]+ .*%$", text)
    whole = re.findall(r"(?m)^   \w+ +\d+ +\d+ +[\d.]+ .*%$", text)
    return sorted(row for name, row in zip(rows, whole) if not re.match("exec|clone", name))


def test_the_summary_of_perfs_recording_is_perfs(program, each_perf):
    each_perf("trace", "record", "-o", "perf.data", "--", program, 100)
    theirs = each_perf("trace", "-i", "perf.data", "-s", "--errno-summary").stderr
    ours = lines("-i", "perf.data", "--errno-summary")
    assert len(summary_rows(ours)) > 15 and summary_rows(ours) == summary_rows(theirs)
    header = re.search(r"(?m)^   syscall .*\n.*\n.*\n", ours)[0]
    assert header in theirs
    assert sorted(re.findall(r"\tE\w+: \d+", ours)) == sorted(re.findall(r"\tE\w+: \d+", theirs))


def test_lines_are_laid_out_as_perfs(program, each_perf):
    each_perf("trace", "record", "-o", "perf.data", "--", program, 1)
    pattern = r"(?m)^ *([\d.]+) \( ?([\d.]+) ms\): (syscalls/\d+ (?:munmap|mprotect)\(.*)$"
    ours, theirs = (re.findall(pattern, text) for text in (
        lines("-i", "perf.data", "-T"), each_perf("trace", "-i", "perf.data", "-T").stderr))
    assert len(ours) == len(theirs) > 3
    for (*times, call), (*their_times, their_call) in zip(ours, theirs):
        assert call.split() == their_call.split()
        assert list(map(float, times)) == pytest.approx(list(map(float, their_times)), abs=0.0011)


def test_perf_reads_tachos_recording(program, each_perf):
    support.tacho("trace", "record", "-o", "perf.data", "--", program, 100)
    text = each_perf("trace", "-i", "perf.data", "-s").stderr
    assert re.findall(r"getppid +(\d+)", text) == ["100"] * 3


@pytest.mark.skipif(platform.machine() != "x86_64", reason="compares with x86-64's numbers")
def test_a_recording_is_named_by_its_own_architecture(program):
    if not os.path.exists("/usr/aarch64-linux-gnu/include/asm/unistd.h"):
        pytest.skip("arm64's kernel headers are missing")
    support.tacho("trace", "record", "-o", "perf.data", "-e", "getppid", "--", program, 1)
    path = pathlib.Path("perf.data")
    path.write_bytes(path.read_bytes().replace(b"\0x86_64\0\0", b"\0aarch64\0"))
    assert counts(result("-i", path, "-s")) == {"timer_settime": 3}


def test_no_call_is_paired_across_a_loss(program):
    """The main thread naps while its siblings overflow the ring."""
    found = result("-S", "-m", 1, "-e", "getppid,*nanosleep", "--", program, 30000)
    assert counts(found)["getppid"] < 90000
    assert any("lost" in note["message"] for note in found["notes"])
    assert all(event["duration_ms"] >= 20 for event in found["events"]
               if event["name"] == "clock_nanosleep" and "duration_ms" in event)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs -m32")
def test_a_32_bit_programs_calls_get_no_wrong_names(tracefs, build):
    program = build("syscalls.c", "-m32")
    if support.run("sh", "-c", f"{program} 1", status=None).returncode != 0:
        pytest.skip("the kernel runs no 32-bit programs")
    found = counts(result("-s", "--", program, 7))
    assert found["syscall32_64"] == 21 and all(name.startswith("syscall32_") for name in found)


def test_the_commands_status_and_output_are_its_own(tracefs):
    run = support.tacho("trace", "-e", "write", "-o", "log", "--", "sh", "-c", "echo hi; exit 3",
                        status=3)
    assert run.stdout == "hi\n"
    assert re.search(r"write\(fd: 1<pipe:", pathlib.Path("log").read_text())


def test_the_result_does_not_replace_the_recording(program):
    support.tacho("trace", "record", "-o", "perf.data", "-e", "getppid", "--", program, 1)
    lines("-i", "perf.data", "-o", "perf.data", status=129)
    assert [event["name"] for event in events("-i", "perf.data")] == ["getppid"] * 3


def test_a_recording_without_calls_is_refused():
    support.tacho("record", "-o", "perf.data", "--", "true")
    assert "tacho trace record" in lines("-i", "perf.data", status=1)


def test_without_privilege_it_says_what_it_needs(user):
    paranoid = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if not host.IS_ROOT or paranoid < 2:
        pytest.skip("needs a user who may not trace")
    assert "CAP_PERFMON" in user.tacho("trace", "--", "touch", "ran", status=1).stderr
    assert not pathlib.Path("ran").exists()
