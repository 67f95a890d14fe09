"""Intel PT and Arm SPE on the made-up hardware of unit/aux_stand_in.c, decoded by both perfs."""
import contextlib
import os
import pathlib
import platform
import re
import shlex
import shutil
import signal

import pytest

import machines
import recording
import support
from support import tacho

STAND_IN = support.BUILD / "tests" / "unit" / "tacho_aux_stand_in"
CPUS = sorted(os.sched_getaffinity(0))
PT_FORMAT = {"pt": "config:0", "cyc": "config:1", "pwr_evt": "config:4", "mtc": "config:9",
             "tsc": "config:10", "noretcomp": "config:11", "ptw": "config:12",
             "branch": "config:13", "mtc_period": "config:14-17", "cyc_thresh": "config:19-22",
             "psb_period": "config:24-27"}
PT_FILES = {"caps/mtc": 1, "caps/mtc_periods": 249, "caps/psb_cyc": 1, "caps/psb_periods": "3f",
            "caps/cycle_thresholds": "3fff", "caps/ptwrite": 0, "nr_addr_filters": 2,
            "tsc_art_ratio": "100:2", "max_nonturbo_ratio": 12}
SPE_FORMAT = {"ts_enable": "config:0", "pa_enable": "config:1", "jitter": "config:16",
              "load_filter": "config:33"}


@pytest.fixture(autouse=True)
def machine():
    """The CPUs are this machine's, since every event but the trace is the real kernel's."""
    made = machines.Machine("sys", "none")
    for name in ("online", "present", "possible"):
        made.write(f"devices/system/cpu/{name}",
                   pathlib.Path("/sys/devices/system/cpu", name).read_text().strip())
    made.pmu("intel_pt", 100, PT_FORMAT, **PT_FILES)
    made.pmu("arm_spe_0", 101, SPE_FORMAT, cpumask=f"0-{CPUS[-1]}", **{"caps/min_interval": 1024})
    made.pmu("cs_etm", 110)
    return made


def stand_in_env():
    return {**os.environ, "SYSFS_PATH": os.path.abspath("sys"), "AUX_STAND_IN": "1"}


class Hardware:
    """A kind of trace, and the program of cases/traced.c that makes it."""

    def __init__(self, name, build):
        self.is_pt = name == "intel_pt"
        self.event = f"{name}//u"
        if self.is_pt and (platform.machine() != "x86_64"
                           or not os.path.exists("/usr/include/intel-pt.h")):
            pytest.skip("needs libipt-dev on x86-64")
        self.program = build("traced.c", *(["-DINTEL_PT", "-lipt"] if self.is_pt else []))

    @contextlib.contextmanager
    def recorder(self, *words):
        def start(_, *rest, **options):
            return support.start(STAND_IN, *rest, env=stand_in_env(), **options)

        with recording.recorder("-e", self.event, *words, start=start) as running:
            yield running

    @contextlib.contextmanager
    def recorded(self, *words):
        with self.recorder(*words, "--", self.program) as running:
            target = recording.Puppet(running.process)
            target("cpu", CPUS[0])
            yield running, target

    def expected(self, tid, rounds, first=0):
        return [(tid, k % 5 + 1 if self.is_pt else 0x10000 + 8 * k)
                for k in range(first, first + rounds)]

    def decoded(self, perf, path="perf.data", errors=()):
        """For each round, its thread, and how often it branched or the address that it loaded."""
        if not self.is_pt:
            text = perf("script", "-i", path, "--itrace=M", "-F", "tid,event,addr,ip,sym").stdout
            found = re.findall(r"(?m)^ *(-?\d+) +memory: +(\w+) .*?(\S+)$", text)
            assert {function for _, _, function in found} <= {"looped"}
            return [(int(tid), int(address, 16)) for tid, address, _ in found]
        text = perf("script", "-i", path, "--itrace=be", "-F", "tid,flags,ip,sym,addr,event").stdout
        assert re.findall(r"instruction trace error.* code \d+: (.*)", text)[:5] == list(errors)
        rounds = []
        for line in text.splitlines():
            if "tr strt" in line:
                rounds.append([int(line.split()[0]), 0])
            elif "jcc" in line:
                assert re.search(r"\w+ looped => +\w+ looped$", line)
                rounds[-1][1] += 1
        return [tuple(each) for each in rounds]


@pytest.fixture(params=["intel_pt", "arm_spe"])
def hardware(request, build):
    return Hardware(request.param, build)


@pytest.fixture
def intel_pt(build):
    return Hardware("intel_pt", build)


@pytest.fixture
def arm_spe(build):
    return Hardware("arm_spe", build)


def test_perf_decodes_each_threads_trace_on_each_cpu(hardware, each_perf):
    with hardware.recorded() as (running, target):
        pid = target.pid
        target("run", 7)
        target("cpu", CPUS[-1])
        target("run", 6)
        target("child", 4)
        child = target.pid
        target("run", 2)
        messages = running.end()
    assert hardware.decoded(each_perf) == (
        hardware.expected(pid, 13) + hardware.expected(child, 4, 13)
        + hardware.expected(pid, 2, 17))
    assert "perf script -i perf.data" in messages and "lost" not in messages


@pytest.mark.parametrize("words", [["--per-thread"], ["-z"], ["-g", "-e", "page-faults:u"]])
def test_other_ways_to_record(hardware, each_perf, words):
    with hardware.recorded(*words) as (running, target):
        target("run", 20)
        running.end()
    assert hardware.decoded(each_perf) == hardware.expected(target.pid, 20)
    assert (recording.record_counts()["SAMPLE"] > 0) == ("-g" in words)


def test_a_trace_goes_round_its_area(hardware, each_perf):
    rounds = 4 * 2 * os.sysconf("SC_PAGESIZE") // 36
    with hardware.recorded("-m", "16,2") as (running, target):
        target("run", rounds)
        running.end()
    assert hardware.decoded(each_perf) == hardware.expected(target.pid, rounds)
    assert recording.record_counts()["AUXTRACE"] >= 4


def test_what_the_hardware_holds_back_is_read_after_the_exit(hardware, each_perf):
    with hardware.recorded() as (running, target):
        target("hold", 9)
        running.end()
    assert hardware.decoded(each_perf) == hardware.expected(target.pid, 9)


def test_a_running_process(hardware, each_perf):
    with (recording.puppet(hardware.program) as target,
          hardware.recorder("-p", target.pid) as running):
        running.command("ping")
        target("run", 8)
        running.stop()
    assert hardware.decoded(each_perf) == hardware.expected(target.pid, 8)


def test_two_processes_share_the_area_of_a_cpu(hardware, each_perf):
    with (recording.puppet(hardware.program) as one, recording.puppet(hardware.program) as two,
          hardware.recorder("-p", f"{one.pid},{two.pid}") as running):
        running.command("ping")
        for target in (one, two):
            target("cpu", CPUS[0])
            target("run", 3)
        running.stop()
    assert hardware.decoded(each_perf) == (hardware.expected(one.pid, 3)
                                           + hardware.expected(two.pid, 3))


def test_truncation_is_a_loss_and_the_trace_resumes(hardware, each_perf):
    with hardware.recorded("-m", ",2") as (running, target):
        target("flood")
        target("run", 3)
        messages = running.end()
    loss = "lost a part of the hardware trace 1 time because the AUX area was full"
    assert loss in messages and loss in recording.quality()
    decoded = hardware.decoded(each_perf, errors=["Lost trace data"])
    assert decoded[-3:] == hardware.expected(target.pid, 3, 1)


def test_a_disabled_trace_stays_off(arm_spe, each_perf):
    with arm_spe.recorded("-D", -1) as (running, target):
        pid = target.pid
        for _ in range(2):
            running.command("snapshot")
            target("try")
            assert target.pid == 0
            running.command("enable")
            target("run", 2)
            running.command("disable")
        running.end()
    assert arm_spe.decoded(each_perf) == arm_spe.expected(pid, 4)


def chunks():
    return recording.record_counts()["AUXTRACE"]


@pytest.mark.parametrize("option", ["-S", "-Se"])
def test_snapshots(hardware, each_perf, option):
    with hardware.recorded(option) as (running, target):
        target("run", 4)
        running.command("snapshot")
        assert chunks() == 1
        target("run", 3)
        running.process.send_signal(signal.SIGUSR2)
        recording.wait_until(lambda: chunks() == 2)
        target("run", 5)
        running.end()
    assert hardware.decoded(each_perf) == hardware.expected(target.pid, 12 if "e" in option else 7)


@pytest.mark.parametrize("option, limit", [("-S", None), ("--snapshot=1K", 1024)])
def test_a_snapshot_is_the_newest_trace(hardware, each_perf, option, limit):
    area = 2 * os.sysconf("SC_PAGESIZE")
    rounds = area // 11
    with hardware.recorded(option, "-m", ",2") as (running, target):
        target("run", rounds)
        running.end()
    decoded = hardware.decoded(each_perf)
    # A round takes between 32 and 40 bytes, and of SPE up to half of the area cannot be used.
    assert (limit or area // 2) // 40 - 1 <= len(decoded) <= (limit or area) // 32
    assert decoded == hardware.expected(target.pid, rounds)[-len(decoded):]


def test_each_file_of_a_series_decodes(hardware, each_perf):
    with hardware.recorded("--switch-output") as (running, target):
        target("run", 4)
        running.process.send_signal(signal.SIGUSR2)
        recording.wait_until(lambda: list(pathlib.Path().glob("perf.data.2*")))
        running.command("ping")
        target("run", 3)
        running.end()
    assert [hardware.decoded(each_perf, path)
            for path in sorted(pathlib.Path().glob("perf.data.2*"))] == [
        hardware.expected(target.pid, 4), hardware.expected(target.pid, 3, 4)]


def test_a_killed_recorder_leaves_a_readable_trace(hardware, each_perf):
    with hardware.recorded() as (running, target):
        running.command("ping")
        target("run", 1)
        recording.wait_until(chunks)
        running.command("snapshot")
        running.process.kill()
        running.process.wait()
    assert hardware.decoded(each_perf) == hardware.expected(target.pid, 1)
    assert "unfinished" in recording.quality()


def test_max_size_bounds_a_trace(arm_spe):
    with arm_spe.recorded("--max-size", "64K", "-m", ",128K") as (running, _):
        print("flood", file=running.process.stdin, flush=True)
        running.process.wait(timeout=60)
        assert "stopped early" in running.process.stderr.read()
    assert chunks() == 1


@pytest.mark.parametrize("text, traces", [
    ("filter looped @ {}", True), ("filter main@{}", False), ("filter * @{}", True),
    ("tracestop main @ {0}, filter looped / looped @ {0}", True), ("filter 0x10/16 @ {}", False)])
def test_address_filters(intel_pt, text, traces):
    with intel_pt.recorded("--filter", text.format(intel_pt.program)) as (running, target):
        target("try")
        assert target.pid == traces
        assert ("wrote no trace" in running.end()) != traces


def test_the_filter_is_stored_as_the_kernel_took_it(intel_pt, each_perf):
    with intel_pt.recorded("--filter", f"filter looped @ {intel_pt.program}") as (running, target):
        target("run", 2)
        running.end()
    offset = re.search(r"<looped> \(File Offset: (\w+)\):", support.run(
        "objdump", "-F", "--disassemble=looped", intel_pt.program).stdout)[1]
    dump = each_perf("script", "-D", "-i", "perf.data").stdout
    assert f"filter {offset}/0x5@{intel_pt.program}" in dump
    assert intel_pt.decoded(each_perf) == intel_pt.expected(target.pid, 2)


def attrs(*words):
    text = support.run(STAND_IN, "record", "-v", "-o", "perf.data", *words, "true",
                       env=stand_in_env()).stderr
    return [line for line in text.splitlines() if "sample_type" in line]


@pytest.mark.parametrize("words, config, period", [
    # What perf chose for the public recording, on a processor with these capabilities.
    (["-e", "intel_pt//u"], 0x300e601, 1),
    (["-e", "intel_pt/tsc=0,mtc_period=6,cyc,pt=0/u"], 0x301a203, 1),
    (["-e", "intel_pt/config=0x400/u"], 0x400, 1),
    (["-e", "arm_spe//u"], 1, 1024),
    (["-e", "arm_spe_0/load_filter,ts_enable=0/u", "-c", 5000], 1 << 33, 5000)])
def test_defaults_follow_the_pmu(words, config, period):
    lines = attrs(*words)
    assert f"config: {config:#x}," in lines[0] and f"sample_freq }}: {period}," in lines[0]
    assert not any("clockid" in line for line in lines)


def test_a_processor_without_timing_packets(machine):
    machine.pmu("intel_pt", 100, **{"caps/mtc": 0, "caps/psb_cyc": 0})
    assert "config: 0x2401," in attrs("-e", "intel_pt//u")[0]


def test_each_kind_of_core_has_its_own_spe(machine, arm_spe, each_perf):
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    machine.pmu("arm_spe_0", 101, cpumask=CPUS[0])
    machine.pmu("arm_spe_1", 102, SPE_FORMAT, cpumask=CPUS[-1])
    with arm_spe.recorded() as (running, target):
        target("run", 2)
        target("cpu", CPUS[-1])
        target("run", 2)
        running.end()
    assert arm_spe.decoded(each_perf) == arm_spe.expected(target.pid, 4)


@pytest.mark.parametrize("line, complaint", [
    ("record -S", "no event has one"), ("record -e intel_pt// -Sx", "not 'x'"),
    ("record -e intel_pt// -S1M -m ,2", "does not fit"), ("record -e intel_pt// -m ,1", "2 pages"),
    ("record -e intel_pt// -k mono", "-k does not"), ("record -e intel_pt// -g", "-g or"),
    ("record -e intel_pt// -c 5", "-c does not"), ("record -e arm_spe// -F 99", "-F does not"),
    ("record -e arm_spe// --overwrite", "-S keeps"), ("record -e cs_etm//", "use perf"),
    ("record -e intel_pt//,intel_pt//", "one trace at a time"),
    ("record -e intel_pt/ptw/", "cannot do 'ptw'"),
    ("record -e intel_pt/mtc_period=2/", "it takes 0, 3, 6, 9"),
    ("record -e arm_spe// --filter 'filter 1/2'", "no address filters"),
    ("record -e intel_pt// --filter 'start 1/2'", "no action 'start'"),
    ("record -e intel_pt// --filter 'filter 1/2 @'", "missing at its end"),
    ("record -e intel_pt// --filter 'filter 1 @/bin/sh'", "has no size"),
    ("record -e intel_pt// --filter 'filter 1/2'", "must be the kernel's"),
    ("record -e intel_pt// --filter 'filter nowhere @/bin/sh'", "no function called 'nowhere'"),
    ("record -e intel_pt// --filter 'filter 1/2 filter 3/4' --filter 'filter 5/6'", "at most 2"),
    ("record -e intel_pt// -a --dry-run --filter 'filter * @/bin/sh'", "only for tasks"),
    ("record -e intel_bts//", "this machine has no PMU called 'intel_bts'"),
    ("top --stdio -e intel_pt//", "'tacho record' stores")])
def test_refusals(line, complaint):
    support.host.need_perf_events()
    words = shlex.split(line)
    words += ["-o", "perf.data", "true"] if words[0] == "record" else ["-p", os.getpid()]
    result = support.run(STAND_IN, *words, env=stand_in_env(), status=None)
    assert result.returncode > 0 and complaint in result.stderr
    assert not os.path.exists("perf.data")


COPIERS = [["export", "--format", "perf"], ["inject"]]


@pytest.mark.parametrize("copier", COPIERS, ids=lambda words: words[0])
def test_copies_keep_the_trace_through_a_pipe(hardware, each_perf, copier):
    with hardware.recorded("-z") as (running, target):
        target("run", 11)
        running.end()
    piped = tacho(*copier, "-i", "perf.data", "-o", "-", errors=None)
    tacho(*copier, "-i", "-", "-o", "copy.data", input=piped.stdout, errors=None)
    assert hardware.decoded(each_perf, "copy.data") == hardware.expected(target.pid, 11)
    assert b"hardware trace" not in piped.stderr


def real_trace():
    return shutil.copy(support.public_data("perfdata", "quipper", "perf.data.intel_pt-4.14"), "a b")


@pytest.mark.parametrize("copier", COPIERS, ids=lambda words: words[0])
def test_copies_keep_a_real_trace(each_perf, copier):
    def packets(path):
        return re.findall(r"(?m)^\.  [0-9a-f]{8}:  .* (?:TNT|TIP|PSB).*",
                          each_perf("script", "-D", "-i", path).stdout)

    tacho(*copier, "-i", real_trace(), "-o", "copy.data")
    original, copy = (each_perf("script", "--itrace=be", "-i", path).stdout.splitlines()
                      for path in ("a b", "copy.data"))
    assert sorted(copy) == sorted(original) and len(copy) > 500
    assert packets("copy.data") == packets("a b") != []


def test_perf_reads_a_real_trace_from_a_pipe(each_perf):
    """That file's CPU topology is of a layout without dies."""
    piped = tacho("inject", "-i", real_trace(), "-o", "-", errors=None)
    shown = each_perf("script", "--itrace=e", "-i", "-", input=piped.stdout, errors=None).stdout
    original = each_perf("script", "--itrace=e", "-i", "a b").stdout
    assert len(shown.splitlines()) == len(original.splitlines()) > 100


def test_a_copy_leaves_out_a_chunk_that_is_cut_short():
    whole = tacho("inject", "-i", real_trace(), "-o", "-", errors=None).stdout
    result = tacho("inject", "-i", "-", "-o", "perf.data", input=whole[:100000], errors=None,
                   status=None)
    assert result.returncode > 0 and b"cut short" in result.stderr
    assert chunks() == 1


def test_an_excerpt_says_that_it_leaves_the_trace_out():
    result = tacho(*COPIERS[0], "-i", real_trace(), "-c", "echo", "-o", "perf.data")
    assert "left out 149968 bytes of hardware trace" in result.stderr
    assert chunks() == 0


@pytest.mark.parametrize("view", [["report", "--stdio"], ["script"]], ids=lambda words: words[0])
def test_views_give_commands_that_work(arm_spe, each_perf, view):
    with arm_spe.recorded() as (running, target):
        target("run", 5)
        running.end()
    os.rename("perf.data", "a b")
    result = tacho(*view, "-i", "a b")
    commands = re.findall(r"with: perf ([^;\n]*)", result.stdout + result.stderr)
    assert len(commands) == 2
    for command in commands:
        assert "looped" in each_perf(*shlex.split(command)).stdout
