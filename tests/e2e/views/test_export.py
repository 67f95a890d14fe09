"""tacho export: folded stacks, pprof and plain perf.data."""
import gzip
import io
import os
import pathlib
import pty
import re
import time

import pytest

import made_up
import recording
import support
from exports import TWO_EVENTS, export, folded, pprof


def two_events():
    return (made_up.Recording(events=TWO_EVENTS).add("main a", 3, period=1000)
            .add("main b", 2, period=7, event=1, comm="worker", tid=11))


@pytest.fixture(scope="module")
def inlined(build, tmp_path_factory):
    """A recording of perf's, whose stacks are still to be unwound."""
    path = tmp_path_factory.mktemp("export") / "inlined.data"
    support.run(support.peer("perf"), "record", "-N", "--buildid-all", "-e", "cpu-clock:u", "-F",
                300, "--call-graph", "dwarf", "-o", path, build("inlined.c", "-g"))
    return path


def test_folded_has_a_line_for_each_stack_of_each_thread_name():
    made = (made_up.Recording().add("main a", 3, period=10).add("main", period=5)
            .add("main a", 2, period=1, tid=11).add("main a", comm="other", tid=12))
    assert folded("--weight", "samples", *made.words) == {
        "app;main;a": 5, "app;main": 1, "other;main;a": 1}
    assert folded(*made.words) == {"app;main;a": 32, "app;main": 5, "other;main;a": 1000}
    assert folded("--tid", "12", *made.words) == {"other;main;a": 1000}


def test_folded_counts_samples_while_their_period_is_constant():
    words = made_up.Recording().add("a", 3).add("b").words
    assert folded(*words) == {"app;a": 3, "app;b": 1}
    assert folded("--weight", "period", *words) == {"app;a": 3000, "app;b": 1000}


def test_folded_keeps_events_apart():
    words = two_events().words
    assert folded(*words) == {"cpu-clock;app;main;a": 3, "page-faults:u;worker;main;b": 2}
    assert folded("-e", "page-faults", *words) == {"worker;main;b": 2}
    assert "'page-faults:u'" in export("folded", "-e", "page", *words, status=1).stderr


def test_names_cannot_add_a_frame_or_a_line():
    made = (made_up.Recording().add(["x;y", '"<script>'], comm="a\nb;\x1b[2J")
            .add(["x:y", '"<script>'], comm="a\nb:\x1b[2J", tid=11).add("x", comm="", tid=12))
    assert folded(*made.words) == {r'a\nb:\x1b[2J;x:y;"<script>': 2, "[no name];x": 1}


@pytest.mark.threads
def test_folded_unwinds_and_keeps_the_total(inlined):
    stacks = folded("-i", inlined)
    assert sum(stacks.values()) == recording.record_counts(inlined)["SAMPLE"]
    assert re.fullmatch(r"inlined;_start;.*;outer;cloned[.\w]*;spin", max(stacks, key=stacks.get))
    assert not any(stack.endswith(";spin") for stack in folded("-i", inlined, "--no-inline"))


def test_pprof_has_values_and_labels_for_each_event():
    export("pprof", "-o", "out.pb.gz", *two_events().add("a", comm="a\n\x1b", tid=12).words)
    raw = pprof("-raw")
    assert "samples/count cpu-clock/nanoseconds[dflt] page-faults:u/count" in raw
    assert re.findall(r"(?m)^ +(\d+) +(\d+) +(\d+):", raw) == [
        ("3", "3000", "0"), ("2", "0", "14"), ("1", "1000", "0")]
    assert "event:[page-faults:u] process:[app] thread:[worker]" in raw
    assert "tid:[11]" in raw and r"thread:[a\n\x1b]" in raw


def test_pprof_has_lines_inlines_and_addresses_that_fit_the_binary(inlined, build):
    export("pprof", "-i", inlined, "-o", "out.pb.gz")
    program = build("inlined.c", "-g")
    build_id = re.search(r"Build ID: (\w+)", support.run("readelf", "-n", program).stdout)[1]
    top = pprof("-top", "-lines", "-sample_index=samples")
    assert f"File: inlined\nBuild ID: {build_id}" in top
    assert f"of {recording.record_counts(inlined)['SAMPLE']} total" in top
    hottest = top.partition("cum%\n")[2].splitlines()[0]
    assert re.search(r"spin \S+spin.h:\d+ \(inline\)", hottest)
    found_by_pprof = pprof("-top", "-lines", "-symbolize=local:force").partition("cum%\n")[2]
    assert hottest.split()[-2] in found_by_pprof.splitlines()[0]


@pytest.mark.threads
def test_a_long_pprof_is_one_gzip_member_for_any_number_of_threads(monkeypatch):
    made = made_up.Recording()
    for number in range(300):
        made.add([f"f{number}" + "x" * 200 + str(depth) for depth in range(12)])
    packed = []
    for threads in "13":
        monkeypatch.setenv("TACHO_THREADS", threads)
        packed.append(export("pprof", *made.words, errors=None).stdout)
    assert packed[0] == packed[1]
    assert int.from_bytes(packed[0][-4:], "little") == len(gzip.decompress(packed[0])) > 600_000


def test_perf_opens_an_export_whose_stacks_are_unwound(inlined, each_perf):
    export("perf", "-i", inlined, "-o", "plain.data")
    assert os.path.getsize("plain.data") < os.path.getsize(inlined) / 5
    assert folded("-i", "plain.data") == folded("-i", inlined)
    text = each_perf("script", "--no-inline", "-i", "plain.data", "-F", "ip,sym").stdout
    assert text.count(" outer\n") == sum(
        count for stack, count in folded("-i", inlined).items() if ";outer;" in stack) > 0


def test_a_cut_recording_becomes_a_whole_one(inlined, each_perf):
    pathlib.Path("cut.data").write_bytes(inlined.read_bytes()[:inlined.stat().st_size // 2])
    export("perf", "-i", "cut.data", "-o", "plain.data", status=2)
    kept = export("folded", "-i", "cut.data", status=2).stdout.splitlines()
    samples = re.search(r"SAMPLE events: +(\d+)",
                        each_perf("report", "--stats", "-i", "plain.data").stdout)
    assert int(samples[1]) == sum(int(line.split()[-1]) for line in kept) > 0


def test_a_compressed_recording_keeps_its_saved_names(build):
    program = pathlib.Path("program")
    program.write_bytes(build("callers.c").read_bytes())
    program.chmod(0o755)
    recording.record("-g", "-z", "-e", "cpu-clock:u", "./program", 2)
    program.unlink()
    export("perf", "-i", "perf.data", "-o", "plain.data")
    assert not [kind for kind in recording.record_counts("plain.data") if "COMPRESSED" in kind]
    assert any(stack.endswith("main;parse;leaf") for stack in folded("-i", "plain.data"))


def test_a_filtered_perf_data_can_be_piped():
    words = two_events().words
    pathlib.Path("piped.data").write_bytes(export("perf", "-S", "b", *words, errors=None).stdout)
    assert folded("-i", "piped.data", "--kallsyms", "kallsyms") == {"worker;main;b": 2}


@pytest.mark.parametrize("words, message", [
    ([], "--format"),
    (["--format", "json"], "folded"),
    (["--format", "pprof", "--weight", "period"], "--weight"),
    (["--format", "perf", "-e", "cpu-clock"], "--event"),
    (["--format", "perf", "--max-stack", "2"], "--max-stack"),
    (["--format", "perf", "-o", "./made.data"], "being read"),
])
def test_wrong_command_lines_are_refused(words, message):
    made = two_events()
    assert message in support.tacho("export", *words, *made.words, status=129).stderr
    assert made.path.read_bytes() == made.data


def test_binary_formats_stay_off_a_terminal():
    master, terminal = pty.openpty()
    with open(master), open(terminal):
        assert "-o" in export("pprof", *two_events().words, stdout=terminal, status=129).stderr


def test_a_failure_leaves_the_output_as_it_was():
    words = two_events().words
    pathlib.Path("old").write_text("kept")
    for name in ("old", "new"):
        export("folded", "-e", "cycles", "-o", name, *words, status=1)
    assert pathlib.Path("old").read_text() == "kept" and not os.path.exists("new")
    assert "No space" in export("folded", "-o", "/dev/full", *words, status=1).stderr


def test_a_pprof_of_a_damaged_recording_says_so():
    made = made_up.Recording().add("main", 3)
    made.data = made.data[:-10]
    support.tacho("export", "--format", "pprof", "-o", "out.gz", *made.words, status=2)
    assert b"cut short" in gzip.decompress(pathlib.Path("out.gz").read_bytes())


def pprof_fields():
    """The numbers at the top level of the profile, by their fields."""
    data, fields = io.BytesIO(gzip.decompress(pathlib.Path("out.pb.gz").read_bytes())), {}

    def number():
        byte = data.read(1)
        return byte and (byte[0] & 127) | (number() << 7 if byte[0] > 127 else 0)

    while key := number():
        fields[key >> 3] = data.read(number()) if key & 7 == 2 else number()
    return fields


def test_pprof_lasts_as_long_as_the_spans_of_time():
    words = made_up.Recording().add("a", 100).words
    export("pprof", "-o", "out.pb.gz", "--time", "0.01,0.02 0.095,9", *words)
    assert pprof_fields()[10] == 15_000_000


def test_go_uses_the_profile_to_optimize(scratch):
    def go_build(*flags):
        return support.run(support.peer("go"), "build", *flags, "-o", "guided",
                           support.CASES / "guided.go", timeout=600,
                           env={**os.environ, "CGO_ENABLED": "0"}).stderr

    assert "inlining call to mix" not in go_build("-gcflags=-m")
    recording.record("-g", "-e", "cpu-clock:u", "./guided")
    export("pprof", "-i", "perf.data", "-o", "out.pb.gz")
    assert re.search(r"main.mix \S+guided.go:\d+(:0)? s=6\b", pprof("-raw"))
    # As -pgo does, but without building the whole runtime again.
    assert "inlining call to mix" in go_build(f"-gcflags=-m -pgoprofile={scratch}/out.pb.gz")


def test_pprof_lasts_as_long_as_the_recording():
    with support.start("sleep", 60) as sleeper:
        began = time.time_ns()
        recording.record("-e", "cpu-clock:u", "-p", sleeper.pid, "sleep", 0.3)
        ended = time.time_ns()
    export("pprof", "-i", "perf.data", "-o", "out.pb.gz")
    start, duration = pprof_fields()[9], pprof_fields()[10]
    assert began <= start and start + duration <= ended and duration >= 300_000_000


def test_pprof_has_linkage_names(build):
    recording.record("-e", "cpu-clock:u", build("overloads.cpp", "-g", compiler="g++"), 5)
    export("pprof", "-i", "perf.data", "-o", "out.pb.gz")
    assert {"_Z5scalei", "_Z5scaled"} <= set(re.findall(r" s=[1-9]\d*\((\w+)\)", pprof("-raw")))


def test_pprof_marks_folded_code(build):
    recording.record("-e", "cpu-clock:u", build("folded.c", "-g", "-DLINKAGE=static"))
    export("pprof", "-i", "perf.data", "-o", "out.pb.gz")
    marked = [line for line in pprof("-raw").splitlines() if "[F]" in line]
    assert marked and all("hot" in line for line in marked)
