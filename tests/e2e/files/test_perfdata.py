"""Reads the perf.data that other tools write, whole and damaged."""
import csv
import gzip
import os
import pathlib
import re
import resource
import signal
import struct
import subprocess

import pytest

import host
import support
from support import tacho

RECORD = ["record", "-N", "--no-bpf-event", "-e", "page-faults:u", "-c", "1", "-o", "perf.data"]
FAULTS = 3000
SAMPLE, COMPRESSED, FINISHED_INIT = 9, 81, 82


def sample_count(statistics):
    found = re.search(r"SAMPLE events: +(\d+)", statistics)
    return int(found[1]) if found else 0


def record(kind, body):
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def pipe_head():
    """A pipe with one event, whose samples hold only a time."""
    attr = struct.pack("<IIQQQQQ", 1, 64, 0, 1, 4, 0, 1 << 18).ljust(64, b"\0")
    return b"PERFILE2" + struct.pack("<Q", 16) + record(64, attr)


def whole_samples(data):
    """Walks the data of an uncompressed file; gives the samples and where the last record ends."""
    offset, count = struct.unpack_from("<Q", data, 40)[0], 0
    while offset + 8 <= len(data):
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        if offset + size > len(data):
            break
        offset += size
        count += kind == SAMPLE
    return count, offset


def within_memory(mebibytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))


@pytest.fixture(scope="module")
def recorded(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("perfdata") / "perf.data"
    support.run(support.peer("perf"), *RECORD[:4], "{page-faults:u,minor-faults:u}", "-c", "1",
                "-o", path, build("faults.c"), FAULTS)
    return path


def test_public_files_match_their_manifest():
    folder = support.public_data("perfdata")
    with open(folder / "MANIFEST.tsv") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    assert rows
    for row in rows:
        reading = ["-f", "-i", folder / row["path"]]
        if "v1-magic" in str(row):
            assert "in the format PERFFILE" in tacho("report", *reading, status=2).stderr
            continue
        statistics = tacho("report", "--stats", *reading).stdout
        assert sample_count(statistics) == int(row["samples"]), row["path"]
        if row["period_sum"]:
            periods = tacho("script", "-G", "-F", "period", "--no-itrace", *reading).stdout
            assert sum(map(int, periods.split())) == int(row["period_sum"]), row["path"]


@pytest.mark.parametrize("options", [["-z"], ["--threads", "-z"], ["--threads"], ["-z", "-o", "-"]])
def test_fresh_recordings_give_perfs_samples_in_order(each_perf, build, options):
    piped = each_perf(*RECORD, *options, build("faults.c"), FAULTS, errors=None).stdout
    reading = ["script", "--ns", "-F", "tid,time", "-i", "-" if piped else "perf.data"]
    ours = tacho(*reading, input=piped, errors=None).stdout.split()
    assert len(ours) > FAULTS
    assert ours == each_perf(*reading, input=piped, errors=None).stdout.split()


def test_deferred_chains_are_merged(build):
    perf = support.peer("perf-new")
    program = build("faults.c", "-fno-omit-frame-pointer")
    made = support.run(perf, *RECORD, "--call-graph", "fp,defer", program, FAULTS, status=None)
    if made.returncode or "CALLCHAIN_DEFERRED" not in tacho("report", "--stats").stdout:
        pytest.skip("this kernel does not defer call chains")
    stacks = [stack.split() for stack in tacho("script", "-F", "ip,sym").stdout.split("\n\n")]
    assert sum(stack[1:2] == ["main"] and len(stack) > 2 for stack in stacks) >= FAULTS


def test_file_form_is_read_from_standard_input(recorded):
    expected = tacho("report", "--stats", "-i", recorded, errors=None).stdout
    assert b"SAMPLE" in expected
    assert tacho("report", "--stats", input=recorded.read_bytes(), errors=None).stdout == expected


@pytest.mark.parametrize("words", [["report", "--stats"], ["report", "--header-only", "-I"],
                                   ["evlist"], ["evlist", "-g"], ["evlist", "-F"],
                                   ["evlist", "-v"], ["buildid-list"]])
def test_descriptions_are_perfs(recorded, words):
    perf = support.peer("perf")
    if " 6.1." not in support.run(perf, "--version").stdout:
        pytest.skip("the layouts are those of perf 6.1")
    theirs = support.run(perf, *words, "-i", recorded).stdout
    assert theirs.strip()
    assert tacho(*words, "-i", recorded).stdout.split() == theirs.split()


def test_buildid_list_finds_ids_in_mappings_and_in_elf_files(build):
    program = build("faults.c", "-Wl,--build-id=0x0123456789abcdef")
    support.run(support.peer("perf"), *RECORD, "--buildid-mmap", program, 10)
    assert ["0123456789abcdef", str(program)] in map(str.split,
                                                     tacho("buildid-list").stdout.splitlines())
    assert tacho("buildid-list", "-i", program).stdout == "0123456789abcdef\n"


def test_tracepoints_are_named_by_their_formats():
    path = support.public_data("perfdata", "perfparser", "probe.data.stream")
    assert tacho("evlist", "-f", "-i", path).stdout == "probe_untitled1:main\n"
    path = support.public_data("perfdata", "LinuxTracepoints", "pipe.data")
    assert "sched:sched_switch: trace_fields: prev_comm,prev_pid," in tacho(
        "evlist", "--trace-fields", "-f", "-i", path).stdout


def test_a_cut_file_gives_its_whole_records(recorded):
    data = recorded.read_bytes()[:100001]
    count, offset = whole_samples(data)
    pathlib.Path("perf.data").write_bytes(data)
    result = tacho("report", "--stats", status=2)
    assert sample_count(result.stdout) == count > 0
    assert re.findall(r"offset (\d+)", result.stderr) == [str(offset)]
    assert tacho("evlist", status=2).stdout.startswith("page-faults:u")


def test_a_killed_perf_leaves_samples_that_are_read(build):
    script = (f"while [ $(stat -c %s perf.data) -lt 50000 ]; do {build('faults.c')} 999; done;"
              "kill -KILL $PPID")
    support.run(support.peer("perf"), *RECORD, "-m", "4", "sh", "-c", script,
                status=-signal.SIGKILL)
    count, offset = whole_samples(pathlib.Path("perf.data").read_bytes())
    result = tacho("report", "--stats", status=2)
    assert sample_count(result.stdout) == count > 0
    assert "killed" in result.stderr and f"offset {offset}" in result.stderr


@pytest.mark.parametrize("contents, kind", [
    (b"", "empty"), (b"\x7fELF" + bytes(99), "ELF"), (gzip.compress(pipe_head()), "gzip"),
    (b'{"nodes": []}', "JSON"), (b"main;leaf 12\n", "text"), (bytes(99), "unknown kind"),
], ids=range(6))
def test_another_kind_of_file_is_named(contents, kind):
    pathlib.Path("perf.data").write_bytes(contents)
    result = tacho("evlist", status=2)
    assert "not a perf.data file" in result.stderr and kind in result.stderr


@pytest.mark.root
def test_another_users_file_needs_force():
    pathlib.Path("perf.data").write_bytes(pipe_head())
    os.chown("perf.data", host.NOBODY, host.NOBODY)
    assert "-f" in tacho("evlist", status=1).stderr
    assert tacho("evlist", "-f").stdout == "cpu-clock\n"


@pytest.mark.unsanitized
@pytest.mark.parametrize("size", [1 << 31, 1 << 40, (1 << 64) - 1])
def test_no_size_in_the_header_is_trusted(recorded, size):
    data = recorded.read_bytes()
    entry_size, attrs, _, start, length = struct.unpack_from("<5Q", data, 16)
    for offset in (16, 24, 32, 40, 48, attrs + entry_size - 8, start + length + 8):
        pathlib.Path("perf.data").write_bytes(
            data[:offset] + struct.pack("<Q", size) + data[offset + 8:])
        result = tacho("report", "--stats", status=2, preexec_fn=within_memory(100))
        assert "offset" in result.stderr


def zstd_runs(blocks):
    """A zstd frame, never ended, of that many 128 KiB runs of the byte 8."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (struct.pack("<I", 131072 << 3 | 2)[:3] + b"\x08") * blocks


@pytest.mark.unsanitized
def test_data_that_unpacks_without_end_is_refused():
    payload = record(71, struct.pack("<Q", 1 << 50))
    raw_block = struct.pack("<I", len(payload) << 3)[:3] + payload
    frame = zstd_runs(16000)
    stream = pipe_head() + record(COMPRESSED, frame[:6] + raw_block + frame[6:])
    result = tacho("report", "--stats", input=stream, errors=None, status=2,
                   preexec_fn=within_memory(100))
    assert b"unpacks to far more" in result.stderr


@pytest.mark.unsanitized
def test_a_pipe_without_rounds_is_ordered_in_little_memory():
    """Records without a time come out early, and must not keep their neighbours in memory."""
    times = [*range(2, 2001, 2), *range(1, 2001, 2)]
    with support.start(support.TACHO, "report", "--stats", stdin=subprocess.PIPE, errors=None,
                       preexec_fn=within_memory(64)) as process:
        process.stdin.write(pipe_head())
        for time in times:
            process.stdin.write(record(SAMPLE, struct.pack("<Q", time) + bytes(50000)))
            process.stdin.write(record(FINISHED_INIT, b""))
        output, errors = process.communicate()
    assert (process.returncode, errors) == (0, b"")
    assert sample_count(output.decode()) == len(times)
