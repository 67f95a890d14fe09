"""stat record and stat report, alone and with perf."""
import pathlib
import random
import struct

import pytest

import counts
import support
from support import tacho

EVENTS = ["-e", "task-clock,faults:u,software/config=9999/,duration_time"]


def essence(text, **options):
    return [(row["value"], row["unit"], row["event"]) for row in counts.csv_rows(text, **options)]


@pytest.mark.parametrize("options", [[], ["-I1"], ["--per-thread"]])
def test_report_repeats_what_record_showed(build, options):
    shown = tacho("stat", "-j", "record", "-o", "data", *options, *EVENTS, build("faults.c"), 9000)
    assert "faults:u" in shown.stderr
    assert tacho("stat", "report", "-j", "-i", "data").stderr == shown.stderr


def test_a_pipe_carries_the_counts_and_not_the_commands_output(build):
    stream = tacho("stat", "record", "-e", "faults:u", "sh", "-c",
                   f"echo noise; exec {build('faults.c')} 3000", errors=None)
    assert stream.stderr == b"noise\n"
    report = tacho("stat", "-x,", "report", input=stream.stdout, errors=None)
    assert counts.values(report.stderr.decode()) == [counts.faults(3000)]


# perf 7.2 shows stored intervals as running totals.
@pytest.mark.parametrize("name, options, before", [
    ("perf", [], []), ("perf", ["-I1"], ["time"]), ("perf-new", [], [])])
def test_perf_reads_tachos_file(build, name, options, before):
    shown = tacho("stat", "record", "-x,", "-o", "data", *options, "-e", "task-clock,faults:u",
                  build("faults.c"), 9000).stderr
    theirs = support.run(support.peer(name), "stat", "-x,", "report", "-i", "data").stderr
    assert essence(theirs, before=before) == essence(shown, before=before)


@pytest.mark.parametrize("options, before", [([], []), (["-I1"], ["time"])])
@pytest.mark.parametrize("name", ["perf", "perf-new"])
def test_tacho_reads_perfs_file(build, name, options, before):
    shown = support.run(support.peer(name), "stat", "-x,", "record", "-o", "data", *options, "-e",
                        "faults:u,task-clock", build("faults.c"), 9000).stderr
    theirs = "".join(line for line in shown.splitlines(True) if "," in line)
    ours = tacho("stat", "report", "-x,", "-i", "data").stderr
    assert essence(ours, before=before) == essence(theirs, before=before) != []


def test_a_cut_file_gives_its_whole_intervals(build):
    shown = tacho("stat", "record", "-x,", "-o", "data", "-I1", *EVENTS, build("faults.c"), 20000)
    data = pathlib.Path("data").read_bytes()
    offset, size = struct.unpack_from("=QQ", data, 40)
    pathlib.Path("cut").write_bytes(data[:offset + size - 30])
    result = tacho("stat", "report", "-x,", "-i", "cut", "--log-fd", 1, status=2)
    assert [row[0] for row in essence(result.stdout, before=["time"])][1::4] == [
        row[0] for row in essence(shown.stderr, before=["time"])][1:-4:4]
    assert "cut" in result.stderr


def test_an_aggregation_that_the_file_lacks_is_refused():
    tacho("stat", "record", "-o", "data", "true")
    assert "not of CPUs" in tacho("stat", "report", "-A", "-i", "data", status=1).stderr


def test_a_mutated_file_is_shown_or_refused():
    tacho("stat", "record", "-o", "data", "-I1", "--per-thread", *EVENTS, "sh", "-c", "ls; ls")
    data = pathlib.Path("data").read_bytes()
    offset, size = struct.unpack_from("=QQ", data, 40)
    chance = random.Random(1)
    statuses = set()
    for _ in range(40):
        mutant = bytearray(data)
        for _ in range(6):
            mutant[offset + chance.randrange(size)] = chance.choice([0, 1, 127, 255])
        pathlib.Path("mutant").write_bytes(mutant)
        result = tacho("stat", "report", "-j", "-i", "mutant", "--log-fd", 1, "--summary",
                       "--plot", "plot.svg", status=None)
        counts.json_rows(result.stdout)
        statuses.add(result.returncode)
    assert 2 in statuses and statuses <= {0, 1, 2, 129}
