"""A filtered export or page holds nothing of what was left out, and says that it is filtered."""
import gzip
import os
import pathlib
import re
import shutil
import types

import pytest

import host
import made_up_user
import support
from made_up import Recording
from support import tacho
from exports import TWO_EVENTS, export, folded

FORMS = ["folded", "pprof", "perf", "html", "svg"]


def content(form, *words):
    command = "flame" if form in ("html", "svg") else "export"
    result = tacho(command, "--format", form, "-o", f"out.{form}", *words)
    data = pathlib.Path(f"out.{form}").read_bytes()
    data = gzip.decompress(data) if form == "pprof" else data
    assert b"filtered by --" in (result.stderr.encode() if form == "folded" else data)
    return data


@pytest.fixture(scope="module")
def run(build, tmp_path_factory):
    """A shell runs `forks`, and then a program that is nobody else's business."""
    folder = tmp_path_factory.mktemp("filtered")
    shutil.copy(build("forks.c", "-g"), folder / "forks")
    shutil.copy(build("regression.c", "-g"), folder / "hush-program")
    (folder / "hush-argument").touch()
    printed = tacho("record", "-g", "-e", "cpu-clock:u", "-o", "perf.data", "--", "sh", "-c",
                    "./forks; ./hush-program 1 hush-argument", cwd=folder).stdout
    notes = support.run("readelf", "-n", folder / "hush-program").stdout
    build_id = re.search(r"Build ID: (\w+)", notes)[1]
    (folder / "hush-program").unlink()
    data = folder / "perf.data"
    times = tacho("script", "-i", data, "-G", "-F", "time", "-c", "the-parent").stdout.split()
    return types.SimpleNamespace(
        folder=folder, data=data, child=printed.split()[0], until=times[-1].rstrip(":"),
        secrets=[b"hush", b"encode\0", b'"encode"', build_id.encode(), bytes.fromhex(build_id)])


def filters(run):
    return [["-c", "the-thread"], ["--pid", run.child], ["--tid", run.child], ["-d", "forks"],
            ["-S", "in_parent,in_child"], ["--time", f",{run.until}"]]


@pytest.mark.parametrize("form", FORMS)
def test_nothing_tells_of_another_program(run, form):
    assert all(secret in run.data.read_bytes() for secret in (b"hush-argument", b"encode\0"))
    for words in filters(run):
        data = content(form, "-i", run.data, *words)
        assert not [secret for secret in run.secrets if secret in data], words


@pytest.mark.parametrize("form", FORMS)
def test_nothing_tells_of_the_parent_or_of_another_thread(run, form):
    data = content(form, "-i", run.data, "--tid", run.child)
    assert b"in_child" in data and b"the-child" in data
    assert not re.findall(rb"in_parent|the-parent|in_thread|the-thread", data)


def test_what_stays_is_named_as_before(run, each_perf):
    for words in filters(run):
        export("perf", "-i", run.data, "-o", "part.data", *words)
        wanted = folded("--weight", "samples", "-i", run.data, *words)
        assert folded("--weight", "samples", "-i", "part.data") == wanted != {}
        seen = each_perf("script", "--no-inline", "-i", "part.data", "-F", "comm,ip,sym")
        assert "out of order" not in seen.stderr
        for name in "parent", "child", "thread":
            samples = sum(count for stack, count in wanted.items() if f";in_{name}" in stack)
            assert len(re.findall(rf"the-{name} *\n.* in_{name}\n", seen.stdout)) == samples


def test_the_saved_names_and_command_line_of_what_stays_are_kept(run):
    export("perf", "-i", run.data, "-o", "part.data", "-c", "hush-program")
    assert any(";encode" in stack for stack in folded("-i", "part.data"))
    report = tacho("report", "-i", "part.data", "-s", "cmdline", "-g", "none").stdout
    assert "hush-argument" in report and "filtered by --comms" in report
    assert b"forks" not in pathlib.Path("part.data").read_bytes()


def test_no_record_has_the_number_of_another_process(run):
    export("perf", "-i", run.data, "-o", "part.data", "--pid", run.child)
    text = tacho("script", "-i", "part.data", "-G", "-F", "pid", "--show-task-events",
                 "--show-mmap-events").stdout
    pids = re.findall(r"(?m)(?:^ *|\(|MMAP2? )(-?\d+)[ :/]", text)
    assert {run.child} <= set(pids) <= {run.child, "0", "-1"}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("words", [["-C", "0"], ["-e", "cpu-clock"]])
def test_another_cpu_or_event_leaves_no_trace(form, words):
    made = Recording(events=TWO_EVENTS).add("open").add("hush", comm="hush", tid=11, cpu=1, event=1)
    if form == "perf" and "-e" in words:
        assert "--event" in export(form, *words, *made.words, status=129).stderr
    else:
        assert b"hush" not in content(form, *words, *made.words)


def test_perfs_recording_still_refuses_a_rebuilt_program(build):
    shutil.copy(build("forks.c", "-g"), "forks")
    support.run(support.peer("perf"), "record", "-N", "-o", "perf.data",
                "-e", "cpu-clock:u", "./forks")
    export("perf", "-i", "perf.data", "-o", "part.data", "-c", "the-child")
    assert "filtered by --comms" in tacho("report", "-i", "part.data").stdout
    assert any("in_child" in stack for stack in folded("-i", "part.data"))
    shutil.copy(build("forks.c", "-O1"), "forks")
    os.utime("forks", (0, 0))
    assert not any("in_" in stack for stack in folded("-i", "part.data"))


def test_a_groups_counts_do_not_include_those_left_out(build):
    support.run(support.peer("perf"), "record", "-N", "-o", "perf.data",
                "-e", "{cpu-clock,task-clock}:uS",
                build("regression.c"), 1)
    export("perf", "-i", "perf.data", "-o", "part.data", "-S", "decode")
    wanted = folded("--weight", "period", "-i", "perf.data", "-S", "decode")
    assert folded("--weight", "period", "-i", "part.data") == wanted != {}


def test_a_mapping_in_doubt_stays_in_doubt(build):
    program = made_up_user.Program(build("callers.c", "-no-pie"))
    made = made_up_user.Recording()
    made.map(program.path)
    made.fork(11)
    made.exec(11)
    made.fork(12)
    made.sample(program.start("leaf"), pid=12)
    made.lose()
    made.sample(program.start("leaf"), pid=12)
    assert made.names() == ["leaf", "[unknown]"]
    export("perf", "-i", "made.data", "-o", "part.data", "--pid", 12)
    names = tacho("script", "-i", "part.data", "-G", "-F", "ip,sym").stdout.split()[1::2]
    assert names == ["leaf", "[unknown]"]


@pytest.mark.root
@pytest.mark.parametrize("form", FORMS)
def test_a_stored_note_does_not_name_what_is_left_out(build, form):
    shutil.copy(build("forks.c"), "hush")
    os.chown("hush", host.NOBODY, -1)
    os.chmod("hush", 0o4755)
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("the file system ignores setuid")
    recorded = tacho("record", "-o", "perf.data", "sh", "-c", f"{build('forks.c')}; ./hush")
    assert "partial: 'hush'" in recorded.stderr
    data = content(form, "-i", "perf.data", "-S", "in_child")
    assert b"hush" not in data and (form == "folded" or b"is partial" in data)
