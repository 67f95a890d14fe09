"""What a recording's header tells perf, and the options that leave things out."""
import os
import pathlib
import platform
import re
import shutil

import pytest

import machines
import support
from recording import EVERY_FAULT, functions, record, record_counts, stacks
from support import tacho

MILLISECOND = 1_000_000


def header(tool, path="perf.data"):
    return support.run(tool, "report", "--header-only", "-I", "-i", path).stdout


def test_perf_annotates_a_recording(build, each_perf):
    support.peer("objdump")
    record(*EVERY_FAULT, build("puppet.c"), "first", 30)
    listing = each_perf("annotate", "--stdio", "-i", "perf.data", "-s", "first").stdout
    assert re.search(r"100\.00 +: +[0-9a-f]+: ", listing)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the form is x86's")
def test_the_cpu_id_is_the_machines_whatever_chooses_the_tables():
    cpu = dict(re.findall(r"(?m)^(.+?)\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text()))
    record(*EVERY_FAULT, "true", env={**os.environ, "PERF_CPUID": "GenuineIntel-6-AD-1"})
    true_id = ",".join(cpu[key] for key in ("vendor_id", "cpu family", "model", "stepping"))
    assert f"# cpuid : {true_id}\n" in header(support.TACHO)


@pytest.mark.parametrize("stored, exported", [
    ("GenuineIntel-6-AD-B", "GenuineIntel,6,173,11"),
    ("AuthenticAMD-25-61-2", "AuthenticAMD,25,97,2"),
    ("GenuineIntel,6,69,1", "GenuineIntel,6,69,1"), ("0x00000000410fd490", "0x00000000410fd490")])
def test_export_converts_the_cpu_id_of_the_tables(stored, exported):
    old = support.ROOT / "tests/recordings/0.1.0/amd64-plain.data"
    shutil.copy(old, "old.data")
    was = re.search(r"# cpuid : (.*)", header(support.TACHO, "old.data"))[1].encode()
    pathlib.Path("old.data").write_bytes(
        old.read_bytes().replace(was.ljust(32, b"\0"), stored.encode().ljust(32, b"\0")))
    tacho("export", "--format", "perf", "-i", "old.data", "-o", "perf.data")
    assert f"# cpuid : {exported}\n" in header(support.TACHO)


def test_caches_memory_and_capabilities_are_as_perf_stores_them():
    def machine_lines():
        return sorted(re.findall(r"(?m)^#  L\d .*|^#  +\d+ \[.*|^#.* pmu capabilities: \w+=.*",
                                 header(support.peer("perf"))))

    support.run(support.peer("perf"), "record", "-o", "perf.data", "--no-bpf-event", "-N",
                *EVERY_FAULT, "true")
    perfs = machine_lines()
    record(*EVERY_FAULT, "true")
    if not perfs or os.cpu_count() > 32:
        pytest.skip("this machine has none of them, or too many")
    assert set(machine_lines()) == set(perfs)


@pytest.mark.parametrize("path", ["perf.data", "-"])
def test_perf_reads_the_kinds_of_core_and_their_capabilities(each_perf, path):
    machine = machines.meteor_lake("sys")
    machine.pmu("cpu", 12, **{"caps/branches": 8})
    machine.pmu("cpu_core", 4, **{"caps/branches": 32, "caps/max_precise": 3})
    with open("out", "w") as file:
        tacho("stat", "record", "-o", path, "-e", "task-clock", "true", env=machine.env,
              stdout=file)
    text = support.run(each_perf.args[0], "report", "--header-only", "-I", "-i",
                       "out" if path == "-" else path).stdout
    for line in ("cpu pmu capabilities: branches=8", "cpu_atom cpu list : 2-3",
                 "cpu_core pmu capabilities: branches=32, max_precise=3",
                 "cpu_core cpu list : 0-1"):
        assert f"# {line}\n" in text


@pytest.mark.root
def test_waits_below_the_threshold_are_summed_by_stack(build):
    def waits(*options):
        record("--off-cpu", *options, build("puppet.c"), *["sleep", 2] * 20, "sleep", 600)
        return sorted(period / MILLISECOND for event, period, names in stacks()
                      if event == "offcpu-time" and "sleeping" in names)

    assert len(waits()) == 21
    summed, long = waits("--off-cpu-thresh", 590)
    assert summed >= 38 and long >= 595
    [whole] = waits("--off-cpu-thresh", 100_000)
    assert whole >= 635
    assert record_counts()["SWITCH"] == 0
    assert "needs --off-cpu" in record("--off-cpu-thresh", 5, "true", status=129).stderr


@pytest.mark.parametrize("path", ["perf.data", "-"])
def test_no_buildid_stores_none_and_names_stay_true(build, path):
    build_id = "0123456789abcdef0123456789abcdef01234567"
    program = shutil.copy(build("puppet.c", f"-Wl,--build-id=0x{build_id}"), "./copy")
    stored = pathlib.Path("out" if path == "-" else path)
    for options in [], ["-B"]:
        with open("out", "w") as file:
            tacho("record", "-o", path, *options, *EVERY_FAULT, program, "first", 30, stdout=file)
        assert (bytes.fromhex(build_id) in stored.read_bytes()) == (not options)
    shutil.copy(build("waits.c"), program)
    assert functions(stored)["first"] == 30
