"""What scripts and other programs expect of a command that is named perf."""
import json
import os
import pathlib
import platform
import re
import shutil
import signal
import subprocess
import sys

import pytest

import made_up
import support
from recording import record
from support import peer, run, tacho


@pytest.fixture
def perf():
    pathlib.Path("bin").mkdir()
    os.symlink(support.TACHO, "bin/perf")
    return os.path.abspath("bin/perf")


@pytest.fixture
def faults(build):
    """perf.data, of a program with 20 samples."""
    record("-e", "faults:u", "-c", 1000, "-g", build("faults.c", "-g"), 20000)


def test_under_perfs_name_it_has_perfs_version_and_status_lines(perf):
    assert re.fullmatch(r"perf version 6\.1\.\d+ \(tacho [\d.]+\)\n", run(perf, "--version").stdout)
    assert tacho("version").stdout.startswith("tacho version ")
    text = run(perf, "record", "-o", "perf.data", "true").stderr
    assert re.search(r"\[ perf record: Woken up \d+ times to write data \]\n"
                     r"\[ perf record: Captured and wrote [\d.]+ MB perf.data \(\d+ samples\) \]",
                     text)


def test_features_are_answered():
    assert re.search(r"zstd: \[ on  \]", tacho("version", "--build-options").stdout)
    assert "OFF" in tacho("check", "feature", "zlib,bpf", status=1).stdout
    assert tacho("check", "feature", "-q", "HAVE_ZLIB_SUPPORT").stdout == ""
    assert "no feature 'nothing'" in tacho("check", "feature", "nothing", status=1).stderr


def test_a_command_of_perfs_is_refused_with_what_to_use():
    text = tacho("timechart", "record", status=129).stderr
    assert "'timechart' is not supported" in text and "--format perfetto" in text


@pytest.mark.parametrize("event, name", [("cycles", "cpu-clock"), ("cycles:up", "cpu-clock:u"),
                                         ("{cycles,cycles}:Su", "cpu-clock:u")])
def test_cycles_fall_back_to_the_clock(build, event, name):
    text = tacho("record", "-o", "perf.data", "-e", event, build("callers.c")).stderr
    listed = tacho("evlist").stdout
    assert ("cycles" in listed) != (name in listed and "instead of 'cycles" in text)
    assert int(re.search(r"\((\d+) samples", text)[1]) > 0


def test_record_ends_by_the_interrupt_once_its_file_is_whole():
    with support.start(support.TACHO, "record", "-o", "perf.data", "sh", "-c",
                       "echo ready; exec sleep 60", stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait() == -signal.SIGINT
    assert "COMM" in tacho("report", "--stats").stdout


def test_bolt_reads_a_recording(perf, build):
    bolt = max(pathlib.Path("/usr/lib").glob("llvm-*/bin/perf2bolt"), default=None)
    if not bolt or platform.machine() != "x86_64":
        pytest.skip("perf2bolt is missing (see tools/install-packages)")
    program = build("callers.c", "-no-pie", "-Wl,--emit-relocs")
    run(perf, "record", "-o", "perf.data", "-e", "cycles:u", program)
    run(bolt, "-nl", "-p", "perf.data", "-o", "profile", program,
        env={"PATH": f"{os.path.dirname(perf)}:{os.environ['PATH']}"})
    assert re.search(r"(?m)^1 \w+(/\d+)? [0-9a-f]+ \d+$", pathlib.Path("profile").read_text())


@pytest.mark.parametrize("command", ["report", "script"])
def test_a_dump_has_perfs_lines(faults, command):
    def lines(tool):
        text = run(tool, command, "-D").stdout
        return re.findall(r"(?m)PERF_RECORD_(?:SAMPLE|MMAP2|COMM|EXIT).*|^\.\.\.\.\. +\d+: \w+$",
                          text)
    ours = lines(support.TACHO)
    assert len(ours) > 60 and ours == lines(peer("perf"))


def test_tasks_are_listed_below_their_parents():
    record("sh", "-c", "sh -c '/bin/true; :'; :")
    rows = re.findall(r"(?m)^ +(\d+) +(\d+) +(-?\d+) \|(.*)", tacho("report", "--tasks").stdout)
    assert [row[3] for row in rows if row[0] != "0"] == ["sh", " sh", "  true"]
    assert rows[-1][2] == rows[-2][1]
    assert re.search(r"\|  true\n +\w+-\w+ r-xp \w+ \d+ /.*true\n",
                     tacho("report", "--mmaps").stdout)


def test_a_hierarchy_sums_each_level():
    made = made_up.Recording().add("main a", 5).add("main b", 3).add("main a", 2, comm="z", tid=12)
    text = tacho("report", "-q", "--hierarchy", "-s", "comm,sym", *made.words).stdout
    assert [line.split() for line in text.splitlines() if line] == [
        ["80.00%", "app"], ["50.00%", "[k]", "a"], ["30.00%", "[k]", "b"],
        ["20.00%", "z"], ["20.00%", "[k]", "a"]]


def test_the_counts_of_threads_are_perfs(build):
    record("-s", "-e", "faults:u", "sh", "-c", f"{build('faults.c')} 3000; /bin/true; :")
    ours, theirs = (sorted(re.findall(r"(?m)^ +(\d+) +(\d+) +(\d+)$",
                                      run(tool, "report", "-T", "--stdio").stdout))
                    for tool in (support.TACHO, peer("perf")))
    assert ours == theirs != []


def test_report_takes_one_event_and_shows_the_modes(build):
    record("-e", "faults:u,minor-faults:u", "-c", 100, build("faults.c"), 2000)
    text = tacho("report", "-e", "minor-faults:u", "--showcpuutilization").stdout
    assert re.findall("of event '(.*)'", text) == ["minor-faults:u"] and " usr " in text


def test_json_lines_and_the_converted_document_hold_every_sample(faults):
    lines = [json.loads(line) for line in tacho("script", "--json").stdout.splitlines()]
    tacho("data", "convert", "--to-json", "all.json")
    document = json.loads(pathlib.Path("all.json").read_text())
    assert len(lines) == len(document["samples"]) >= 19
    assert lines[-1]["period"] == 1000 and lines[-1]["callchain"][0]["symbol"] == "main"
    assert document["samples"][-1]["callchain"][0]["ip"] == lines[-1]["ip"]


HANDLERS = """
import os, sys
sys.path.append(os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")
from perf_trace_context import *
from Core import *
counts = autodict()
def trace_begin(): print("begin", sys.argv[1:])
def process_event(d):
    key = d["ev_name"], d["comm"], d["sample"]["period"], d["callchain"][0]["sym"]["name"]
    counts[key] = counts.get(key, 0) + 1
def syscalls__sys_enter_exit_group(name, context, cpu, secs, nsecs, pid, comm, chain, nr, code):
    print(name, comm, code, pid > 0)
def trace_end(): print(max(counts.items(), key=lambda item: item[1], default=None))
"""


@pytest.fixture
def python3(monkeypatch):
    """One that runs comes first in PATH."""
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")


def test_a_script_gets_each_sample(faults, python3):
    pathlib.Path("count.py").write_text(HANDLERS)
    begin, end = tacho("script", "-s", "count.py", "word").stdout.splitlines()
    assert begin == "begin ['word']"
    assert re.fullmatch(r"\(\('faults:u', 'faults\S*', 1000, 'main'\), (19|20)\)", end)
    pathlib.Path("bad.py").write_text("def process_event(d): raise SystemExit(7)")
    tacho("script", "-s", "bad.py", status=7)


def test_a_script_gets_the_fields_of_tracepoints(tracefs, python3):
    tacho("record", "-o", "perf.data", "-e", "syscalls:sys_enter_exit_group", "sh", "-c", "exit 3",
          status=3)
    pathlib.Path("count.py").write_text(HANDLERS)
    assert "syscalls__sys_enter_exit_group sh 3 True" in tacho("script", "-s", "count.py").stdout
    tacho("script", "-g", "python")
    assert "error_code=3" in tacho("script", "-s", "perf-script.py").stdout


def perfs_script(name):
    path = pathlib.Path("/usr/lib/perf-core/scripts/python", name)
    if not path.exists():
        pytest.skip("perf's scripts are missing (see tools/install-packages)")
    return path


def test_perfs_stackcollapse_runs_in_place_and_as_a_copy(faults, python3):
    script = perfs_script("stackcollapse.py")
    for path in (script, shutil.copy(script, "copy.py")):
        assert re.search(r"(?m)^faults.*;main (19|20)$", tacho("script", "-s", path).stdout)


def test_perfs_futex_script_gives_perfs_counts(tracefs, build, python3):
    record("-e", "syscalls:sys_enter_futex,syscalls:sys_exit_futex", build("waits.c", "-pthread"))
    ours, theirs = (re.findall(r"lock \w+ contended \d+ times",
                               run(tool, "script", "-s",
                                   perfs_script("futex-contention.py")).stdout)
                    for tool in (support.TACHO, peer("perf")))
    assert ours == theirs != []


def test_script_shows_instructions_and_source(faults):
    ours, theirs = (re.findall(r" insn: .*", run(tool, "script", "-G", "-F", "+insn").stdout)
                    for tool in (support.TACHO, peer("perf")))
    assert ours and (ours == theirs or platform.machine() != "x86_64")
    listing = tacho("script", "-G", "-F", "+srccode").stdout
    number, text = re.findall(r"(?m)^\|(\d+) +(.*)", listing)[-1]
    source = (support.ROOT / "tests/cases/faults.c").read_text().splitlines()
    assert source[int(number) - 1].strip() == text.strip()


def test_script_takes_a_time_beyond_all_samples(faults):
    assert tacho("script", "--time", "0,99999999999999").stdout == tacho("script").stdout


def test_script_prints_counts_as_perf_does(build):
    tacho("stat", "record", "-o", "perf.data", "-e", "faults", build("faults.c"), 100)
    assert tacho("script").stdout == run(peer("perf"), "script").stdout != ""


def test_inject_adds_build_ids_through_a_pipe(build):
    program = build("faults.c", "-Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567")
    run("sh", "-c", f"{peer('perf')} record -N -z -e faults:u -c 100 -o - {program} 2000 | "
                    f"{support.TACHO} inject -b -o perf.data")
    assert "0123456789abcdef0123" in run(peer("perf"), "buildid-list", "-i", "perf.data").stdout


def test_inject_keeps_names_after_their_binary_is_gone(build):
    shutil.copy(build("faults.c"), "gone")
    run(peer("perf"), "record", "-N", "-e", "faults:u", "-c", 100, "-o", "raw.data", "./gone", 2000)
    tacho("inject", "--jit", "-i", "raw.data", "-o", "perf.data")
    os.remove("gone")
    assert "[.] main" in tacho("report").stdout
    assert "[.] main" not in tacho("report", "-i", "raw.data").stdout


def test_inject_gives_scheduler_statistics_the_stack_of_the_switch(tracefs, build):
    record("-g", "-e", "sched:sched_switch,sched:sched_stat_runtime", build("waits.c", "-pthread"))
    tacho("inject", "-s", "-o", "merged.data")
    samples = [json.loads(line) for line in
               tacho("script", "--json", "-i", "merged.data").stdout.splitlines()]
    assert {sample["event"] for sample in samples} == {"sched:sched_stat_runtime"}
    assert all(sample["tid"] == sample["fields"]["pid"] for sample in samples)
    assert any(frame.get("symbol") == "wait_db" for each in samples for frame in each["callchain"])


def test_a_cached_binary_names_a_recording_of_perfs(build):
    shutil.copy(build("faults.c"), "gone")
    run(peer("perf"), "record", "-N", "-e", "faults:u", "-c", 100, "-o", "perf.data", "./gone",
        2000)
    cache = ["--buildid-dir", os.path.abspath("cache")]
    tacho(*cache, "buildid-cache", "--add", "gone")
    assert tacho(*cache, "buildid-cache", "-l").stdout.split()[1] == os.path.abspath("gone")
    os.rename("gone", "moved")
    assert "[.] main" in tacho(*cache, "report").stdout
    assert "[.] main" in run(peer("perf"), *cache, "report", "--stdio").stdout


@pytest.mark.root
def test_kallsyms_finds_what_the_kernel_lists():
    [address] = re.findall(r"(?m)^(\w+) . schedule$", pathlib.Path("/proc/kallsyms").read_text())
    if not int(address, 16):
        pytest.skip("the kernel hides its addresses")
    found, missing = tacho("kallsyms", "schedule", "no_such").stdout.splitlines()
    assert found.startswith(f"schedule: [kernel] [kernel.kallsyms] 0x{address}-")
    assert missing == "no_such: not found"


def test_mem_records_addresses_and_reports_them(build):
    tacho("mem", "record", "-o", "perf.data", "-e", "faults:u", "-c", 100, build("faults.c"), 2000)
    assert "ADDR" in tacho("evlist", "-v").stdout
    assert tacho("mem", "report").stdout == tacho("report", "--mem-mode").stdout


def test_diff_compares_each_further_recording_with_the_first(build):
    for name, count in [("a", 1000), ("b", 2000), ("c", 3000)]:
        tacho("record", "-o", name, "-e", "faults:u", "-c", 10, build("faults.c"), count)
    assert tacho("diff", "a", "b", "c").stdout == (tacho("diff", "a", "b").stdout +
                                                   tacho("diff", "a", "c").stdout)


def test_the_cache_forgets_one_build_a_path_or_all(build):
    def change(*words):
        text = tacho("--buildid-dir", "[cache]", "buildid-cache", "-l", *words).stdout
        return sorted(line[:2] for line in text.splitlines())

    for path, first in [("one", "11"), ("one", "22"), ("two", "33"), ("two", "44")]:
        shutil.copy(build("hot.c", f"-Wl,--build-id=0x{first * 20}"), path)
        change("-a", path)
    assert change("-r", "two") == change("-r", "two") == ["11", "22", "33"]
    assert change("-p", "one") == ["33"]
    assert change("-P") == [] == list(pathlib.Path("[cache]").rglob("elf"))


def test_an_archive_gives_perf_the_binaries_of_a_recording(build):
    shutil.copy(build("faults.c"), "gone")
    record("-e", "faults:u", "-c", 100, "./gone", 2000)
    tacho("archive")
    os.remove("gone")
    os.mkdir("cache")
    run("tar", "xf", "perf.data.tar.bz2", "-C", "cache")
    assert "[.] main" in run(peer("perf"), "--buildid-dir", "cache", "report", "--stdio").stdout
    assert "/gone' is left out" in tacho("archive", "perf.data", status=None).stderr
    assert [path.name for path in pathlib.Path().glob("*.tar.*")] == ["perf.data.tar.bz2"]


def test_under_perfs_name_stat_runs_its_command_with_nothing_to_count(perf):
    words = ["stat", "-e", "software/config=9999/", "sh", "-c", "exit 3"]
    assert "<not supported>" in run(perf, *words, status=3).stderr
    tacho(*words, status=1)


def test_an_event_that_is_not_recorded_switches_the_file(tracefs):
    """The shell waits for each file, since hits that come during a switch make only one more."""
    steps = "".join(f"cd .; until [ $(ls perf.data.* 2>/dev/null | wc -l) = {count} ]; "
                    "do sleep 0.01; done; " for count in (1, 2))
    record("-e", "faults:u", "--switch-output-event", "syscalls:sys_enter_chdir", "--", "sh", "-c",
           steps)
    files = list(pathlib.Path().glob("perf.data.*"))
    assert [tacho("evlist", "-i", file).stdout for file in files] == ["faults:u\n"] * 3
