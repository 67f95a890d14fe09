"""What `record` samples, and that other tools read the same from its files."""
import ctypes
import gzip
import json
import os
import pathlib
import platform
import re
import struct
import subprocess

import pytest

import host
import support
from recording import (EVERY_FAULT, functions, puppet, quality, record, record_counts,
                       recorded_puppet, recorder, stacks)


@pytest.fixture
def program(build):
    return build("puppet.c")


def script(*words):
    return support.tacho("script", *words).stdout


def test_every_sample_is_kept_and_nothing_else_is_said(program):
    result = record(*EVERY_FAULT, program, "first", 3000, "second", 1000)
    found = functions()
    assert (found["first"], found["second"]) == (3000, 1000)
    assert re.fullmatch(r"\[ tacho record: Captured and wrote [\d.]+ MB perf.data "
                        rf"\({found.total()} samples\) \]\n", result.stderr)
    assert os.stat("perf.data").st_mode & 0o777 == 0o600


def test_a_period_is_honoured(program):
    record("-e", "page-faults:u", "-c", 100, "-P", "--per-thread", program, "first", 3000)
    assert functions()["first"] == 30
    assert set(script("-F", "period").split()) == {"100"}


@pytest.mark.parametrize("options", [[], ["-g"], ["-z"], ["--call-graph", "dwarf,1024"]], ids=str)
def test_perf_reads_the_same_samples(program, each_perf, options):
    record(*EVERY_FAULT, *options, program, "first", 50, "second", 20)
    perf = each_perf.args[0]
    found = functions(tool=perf)
    assert (found["first"], found["second"]) == (50, 20)
    assert found.total() == functions().total()


def test_samply_reads_the_same_samples(build):
    record("-g", "-e", "cpu-clock", build("callers.c"), 5)
    support.run(support.peer("samply"), "import", "perf.data", "--save-only", "-o", "out.json.gz")
    with gzip.open("out.json.gz") as file:
        threads = json.load(file)["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == record_counts()["SAMPLE"] > 0


@pytest.mark.threads
def test_stacks_need_no_frame_pointers_and_no_room(program):
    record("-g", *EVERY_FAULT, program, "first", 60, "second", 20)
    inner = [tuple(names[:3]) for _, _, names in stacks()]
    assert inner.count(("first", "obey", "main")) == 60
    assert inner.count(("second", "obey", "main")) == 20
    assert "sample_stack_user" not in support.tacho("evlist", "-v").stdout
    assert os.path.getsize("perf.data") < 300 * len(inner) + 20_000


@pytest.mark.parametrize("mode", ["fp,defer", "fp,9,defer", "fp,defer,9"])
def test_deferred_stacks_are_stored_as_plain_ones(mode):
    record(*EVERY_FAULT, "--call-graph", mode, "true")
    attr = support.tacho("evlist", "-v").stdout
    assert "CALLCHAIN" in attr and ("sample_max_stack: 9" in attr) == ("9" in mode)


def test_the_default_event_and_rates():
    messages = record("true").stderr
    plain = support.tacho("evlist", "-F").stdout
    record("-g", "true")
    assert 3500 < int(re.search(r"sample_freq=(\d+)", plain)[1]) < 4600
    frequency = re.search(r"sample_freq=(\d+)", support.tacho("evlist", "-F").stdout)[1]
    assert 880 < int(frequency) < 1150
    if host.has_hardware_pmu():
        assert "cycles" in plain
    else:
        assert plain.startswith("cpu-clock")
        for text in messages, quality():
            assert re.search("cycles.*cpu-clock|cpu-clock.*cycles", text)


def test_an_ordinary_user_gets_stacks(program, user):
    result = user.tacho("record", "-g", "-o", "perf.data", program, "spin", 50)
    text = user.tacho("script", "-F", "ip,sym").stdout
    assert re.search(r"spinning\n.* obey\n.* main\n", text)
    assert ("kernel" in result.stderr) == (host.paranoid_level() >= 2)


def test_names_and_command_lines_outlive_the_binary(program):
    copy = pathlib.Path("copy").absolute()
    copy.write_bytes(program.read_bytes())
    copy.chmod(0o755)
    record("--cmdlines", "all", *EVERY_FAULT, "sh", "-c",
           f"{copy} sleep 100 first 70; {copy} sleep 100 second 30; :")
    copy.unlink()
    assert (functions()["first"], functions()["second"]) == (70, 30)
    table = support.tacho("report", "--stdio", "-n", "-s", "cmdline,sym").stdout
    assert re.search(r" 70 .*copy sleep 100 first 70 .* first\n", table)
    assert re.search(r" 30 .*copy sleep 100 second 30 .* second\n", table)


def test_build_ids_are_listed(program, each_perf):
    record(*EVERY_FAULT, program, "first", 1)
    wanted = re.search(r"Build ID: (\w+)", support.run("readelf", "-n", program).stdout)[1]
    assert f"{wanted} {program}" in each_perf("buildid-list", "-i", "perf.data").stdout


@pytest.mark.parametrize("command, status", [("exit 7", 7), ("kill -USR1 $$", 138)])
def test_the_status_is_the_commands(command, status):
    record("sh", "-c", command, status=status)
    assert record_counts()["COMM"] > 0


@pytest.mark.parametrize("options", [["-o", "-"], []], ids=str)
def test_a_pipe_gets_pipe_form_and_none_of_the_commands_output(program, options):
    result = support.tacho("record", *options, *EVERY_FAULT, "sh", "-c",
                           f"echo noise; exec {program} first 40", errors=None)
    assert b"noise" in result.stderr and not os.path.exists("perf.data")
    for tool in support.TACHO, support.peer("perf"):
        text = support.run(tool, "script", "-i", "-", "-F", "ip,sym", input=result.stdout,
                           errors=None).stdout
        assert text.split().count(b"first") == 40


@pytest.mark.parametrize("how", ["-p", "-t"])
def test_attaching_describes_what_exists(program, each_perf, how):
    with puppet(program) as target:
        target("second", 10)
        with recorder(*EVERY_FAULT, how, target.pid) as running:
            target("first", 200)
            running.stop()
        target("second", 10)
    for tool in support.TACHO, each_perf.args[0]:
        assert (functions(tool=tool)["first"], functions(tool=tool)["second"]) == (200, 0)
    assert set(script("-F", "comm").split()) == {"puppet"}


def test_attaching_after_the_main_thread_has_exited(program):
    with puppet(program) as target:
        target("thread")
        with recorder("-g", *EVERY_FAULT, "-p", target.pid) as running:
            target("first", 30)
            target.process.stdin.close()
            running.end()
    assert [names[:3] for _, _, names in stacks()].count(["first", "obey", "serve"]) == 30


def test_attaching_while_threads_come_and_go(build):
    with support.start(build("relay.c"), 8, 2000, stdin=subprocess.PIPE) as relay:
        assert relay.stdout.readline() == "ready\n"
        with recorder(*EVERY_FAULT, "-p", relay.pid) as running:
            print(file=relay.stdin, flush=True)
            assert relay.stdout.readline() == "done\n"
            running.stop()
    assert 8 * 500 <= functions()["run_leg"] <= 8 * 502


@pytest.mark.parametrize("options, wanted", [([], 30), (["-i"], 0), (["--per-thread"], 0)], ids=str)
def test_children_are_followed_unless_told_otherwise(program, options, wanted):
    record(*EVERY_FAULT, *options, program, "first", 20, "fork", 0, "second", 30)
    assert functions()["first"] == 20
    assert wanted <= functions()["second"] <= wanted * 1.1


def test_events_are_told_apart(program, each_perf):
    record("-e", "page-faults/period=1/u,minor-faults/period=1,call-graph=fp/u", program,
           "first", 25)
    for run in support.tacho, each_perf:
        text = run("script", "-G", "-i", "perf.data", "-F", "event,ip,sym").stdout
        for name in "page-faults", "minor-faults":
            assert len(re.findall(rf"{name}\S*: +\w+ first\n", text)) == 25


def test_a_group_sample_carries_every_count(program, each_perf):
    record("-e", "{page-faults,minor-faults}:Su", "-c", 10, "--per-thread", program, "first", 1000)
    assert "TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING" in support.tacho("evlist", "-v").stdout
    for run in support.tacho, each_perf:
        text = run("script", "-i", "perf.data", "-F", "period,event,ip,sym").stdout
        counts = re.findall(r"(\d+) +minor-faults\S*: +\w+ first\n", text)
        assert len(counts) == 100 and set(counts[1:]) == {"10"}


def test_tracepoints_are_filtered_and_carry_their_formats(program, each_perf, tracefs):
    record("-e", "syscalls:sys_enter_getppid", "-e", "syscalls:sys_enter_madvise", "--filter",
           "behavior == 4", "-e", "syscalls:sys_enter_munmap", "--filter", "len == 12345",
           "--exclude-perf", program, "calls", 12, "first", 4, "maps", 3)
    support.run("umount", tracefs, status=None)
    for run in support.tacho, each_perf:
        text = run("script", "-i", "perf.data").stdout
        assert text.count("sys_enter_getppid") == 12
        assert text.count("behavior: 0x00000004") == 5
        assert "munmap" not in text


@pytest.mark.root
@pytest.mark.parametrize("kind", ["uprobe", "uretprobe"])
def test_probes_are_named_in_place(program, kind):
    record("-g", "-e", f"{kind}:{program}:called", program, "calls", 9)
    assert [list(names[:2]) for _, _, names in stacks()] == [["called", "calls"]] * 9


def test_breakpoints(build):
    program = build("puppet.c", "-no-pie")
    address = re.search(r"(\w+) B poked", support.run("nm", program).stdout)[1]
    record("-e", f"mem:0x{address}/8:w:u", program, "calls", 14)
    assert functions() == {"called": 14}


def test_optional_fields_survive_unwinding(program, each_perf):
    record(*EVERY_FAULT, "-g", "-d", "-W", "-T", "--sample-cpu", "-I", "--user-regs=sp", "-k",
           "boottime", "--code-page-size", program, "first", 10)
    text = each_perf("script", "-i", "perf.data", "-G", "-F",
                     "cpu,addr,weight,ip,sym,code_page_size,iregs,uregs").stdout
    lines = [line for line in text.splitlines() if " first " in line]
    assert len(lines) == 10
    assert len({line.split()[1] for line in lines}) == 1
    assert all(line.count("ABI:2") == 2 and re.search(r"\d+K", line) for line in lines)
    assert "clockid: 7" in support.tacho("evlist", "-v").stdout
    assert [names[:2] for _, _, names in stacks()].count(["first", "obey"]) == 10


def test_records_other_than_samples(program):
    record(*EVERY_FAULT, program, "sleep", 1)
    assert not {"SWITCH", "READ"} & set(record_counts())
    record(*EVERY_FAULT, "--switch-events", "-s", "-n", program, "fork", 0, "sleep", 1)
    counts = record_counts()
    assert counts["SWITCH"] >= 2 and counts["READ"] >= 1 and counts["SAMPLE"] == 0


@pytest.mark.root
@pytest.mark.parametrize("option, kernel, user", [
    ("-g", True, True), ("--all-user", False, True), ("--user-callchains", False, True),
    ("--kernel-callchains", True, False)])
def test_halves_of_stacks(program, option, kernel, user):
    record("-g", "-e", "cpu-clock", "-F", 5000, option, program, "first", 20000)
    text = script("-F", "ip,sym,dso")
    # A sample inside exec has no user stack, and shows its own address alone.
    assert any("[kernel.kallsyms]" in stack and "\n" in stack.strip()
               for stack in text.split("\n\n")) == kernel
    assert (" main " in text) == user


def test_control_switches_samples_but_not_the_tracking_of_tasks(program):
    with recorded_puppet(program, *EVERY_FAULT, "-D", -1) as (running, target):
        target("second", 50)
        target("fork")
        running.command("enable")
        target("first", 80)
        running.command("disable")
        target("second", 50)
        running.end()
    assert (functions()["first"], functions()["second"]) == (80, 0)


@pytest.mark.parametrize("options, words", [
    (["-F", "10", "-c", "10"], "-F and -c"), (["-F", "0"], "frequency"),
    (["-m", "lots"], "'lots'"), (["-m", "4,8"], "AUX"), (["--call-graph", "magic"], "dwarf"),
    (["--call-graph", "dwarf,70000"], "65528"), (["-j", "sideways"], "any_call"),
    (["-k", "sundial"], "monotonic"), (["--switch-output=5x"], "'5x'"), (["--kcore"], "--kcore"),
    (["--switch-max-files", "2"], "--switch-output"), (["-e", "duration_time"], "sampled"),
    (["--switch-output", "-o", "-"], "pipe"), (["--no-timestamp"], "--no-timestamp"),
    (["-k", "77"], "monotonic")], ids=str)
def test_wrong_options_are_named_and_nothing_runs(options, words):
    assert words in record(*options, "touch", "ran", status=129).stderr
    assert os.listdir() == []


def test_dry_run_runs_nothing():
    record("--dry-run", "touch", "ran")
    assert os.listdir() == []


def test_a_frequency_above_the_limit_is_lowered_or_refused():
    assert "limit" in record("-F", 10**9, "true").stderr
    assert "max_sample_rate" in record("-F", 10**9, "--strict-freq", "true", status=1).stderr


def bpf_program(name):
    """The descriptor of a socket filter that is attached to nothing."""
    returns_zero = ctypes.create_string_buffer(struct.pack("<QQ", 0xb7, 0x95))
    licence = ctypes.create_string_buffer(b"MIT")
    request = struct.pack("=IIQQ24x16s", 1, 2, ctypes.addressof(returns_zero),
                          ctypes.addressof(licence), name)
    number = {"x86_64": 321, "aarch64": 280}[platform.machine()]
    descriptor = ctypes.CDLL(None).syscall(number, 5, request, len(request))
    if descriptor < 0 or "bpf_prog" not in pathlib.Path("/proc/kallsyms").read_text():
        pytest.skip("this kernel compiles no BPF for this user")
    return descriptor


@pytest.mark.root
def test_bpf_programs_that_are_loaded_are_described():
    with open(bpf_program(b"tacho_test")):
        record("-e", "cpu-clock", "-n", "true")
        line = re.search(r"(\w+) t (bpf_prog_\w+_tacho_test)",
                         pathlib.Path("/proc/kallsyms").read_text())
    dump = support.run(support.peer("perf"), "script", "--show-bpf-events").stdout
    assert re.search(rf"KSYMBOL addr {line[1]} len \d+ .* name {line[2]}\n", dump)


@pytest.mark.root
def test_no_bpf_event_leaves_bpf_programs_out():
    with open(bpf_program(b"tacho_test")):
        record("--no-bpf-event", "-e", "cpu-clock", "-n", "true")
    assert record_counts()["KSYMBOL"] == 0
    assert "ksymbol" not in support.tacho("evlist", "-v").stdout


def test_a_kernel_with_hidden_addresses_gives_no_wrong_names(program, private_mounts):
    pathlib.Path("hidden").write_text("0000000000000000 T _text\n0000000000000000 T decoy\n")
    support.run("mount", "--bind", "hidden", "/proc/kallsyms")
    result = record("-e", "cpu-clock", program, "first", 20000)
    text = script("-F", "ip,sym,dso")
    assert "[unknown] ([kernel.kallsyms])" in text and "decoy" not in text
    assert "kptr_restrict" in result.stderr


def test_quiet_leaves_only_errors(build):
    words = ["-g", "-v", "-D", 1, build("puppet.c", "-s"), "spin", 20]
    assert "samples" in record(*words).stderr
    assert record("-q", *words).stderr == ""
    assert "absent" in record("-q", "./absent", status=127).stderr
