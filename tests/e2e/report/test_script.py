"""`script` prints what perf's prints, and keeps each record in one piece."""
import os
import re
import sys

import pytest

import support
from support import peer, run, tacho

RECORD = ("record", "-o", "perf.data", "-e", "cpu-clock")


@pytest.fixture(scope="module")
def recordings(build, tmp_path_factory):
    """By the distribution's perf, of a program that needs no libraries' symbols."""
    folder = tmp_path_factory.mktemp("recordings")
    program = build("callers.c", "-static", "-O0", "-fno-omit-frame-pointer")
    for name, options in {"flat": ["--sample-cpu"], "fp": ["-g"]}.items():
        # On one CPU: --show-round-events makes perf read in the file's order, and lose names.
        run("taskset", "-c", max(os.sched_getaffinity(0)), peer("perf"), "record", "-N", "-e",
            "cpu-clock:u", "-F", 2000, *options, "-o", folder / name, "--", program, 2)
    return folder


def in_leaf(text, between="\n"):
    """The records in leaf and those that are not samples, less padding that perfs disagree on."""
    records = [re.sub(" +", " ", record) for record in text.split(between)]
    chosen = [record for record in records if "leaf" in record or "PERF_RECORD" in record]
    assert len(chosen) > 20
    return chosen


@pytest.mark.parametrize("options", [
    [], ["--ns"], ["--reltime"], ["--deltatime"], ["-F", "comm,pid,tid,ip,sym"],
    ["-F", "+pid,-period,+misc"], ["-F", "sw:time,event,ip,sym,dso"], ["-S", "leaf"],
    ["--show-task-events", "--show-mmap-events", "--show-round-events"],
], ids=" ".join)
def test_lines_are_perfs(recordings, each_perf, options):
    ours = tacho("script", "-i", recordings / "flat", *options).stdout
    theirs = each_perf("script", "-i", recordings / "flat", *options).stdout
    assert sorted(in_leaf(ours)) == sorted(in_leaf(theirs))


def test_stacks_begin_as_perfs_do(recordings):
    if "version 6.1" not in run(peer("perf"), "--version").stdout:
        pytest.skip("later perfs print run-time addresses in stacks")
    ours, theirs = (run(tool, "script", "-i", recordings / "fp", "--max-stack", 2).stdout
                    for tool in (support.TACHO, peer("perf")))
    assert in_leaf(ours, "\n\n") == in_leaf(theirs, "\n\n")


def test_stacks_can_be_hidden_or_stopped(recordings):
    hidden = tacho("script", "-i", recordings / "fp", "-G").stdout
    stopped = tacho("script", "-i", recordings / "fp", "--stop-bt", "main").stdout
    assert "\t" not in hidden and " leaf+0x" in hidden
    assert " main+0x" in stopped and not re.search(r" main\+0x.*\n\t", stopped)


@pytest.mark.threads
def test_the_text_is_the_same_for_any_number_of_threads(build):
    tacho(*RECORD, "--call-graph", "dwarf,4096", "-F", 10000, "--", build("awkward.c"))
    texts = {tacho("script", env={**os.environ, "TACHO_THREADS": str(threads)}).stdout
             for threads in (1, 2, 7)}
    assert len(texts) == 1 and texts.pop().count("\n\n") > 600


@pytest.mark.threads
@pytest.mark.parametrize("command", ["script -F +srcline", "report --stdio -g 0,srcline"])
def test_names_asked_ahead_by_workers_are_those_of_one_thread(command):
    # perf stores no names, and an interpreter has thousands of locations.
    run(peer("perf"), "record", "-N", "-e", "cpu-clock:u", "-F", 5000, "--call-graph", "dwarf,4096",
        "-o", "perf.data", "--", sys.executable, support.CASES / "mixed.py", 1)
    one, *others = (tacho(*command.split(), env={**os.environ, "TACHO_THREADS": threads}).stdout
                    for threads in "127")
    assert len(set(one.splitlines())) > 200 and others == [one, one]


def test_a_thread_name_never_breaks_a_record(build):
    tacho(*RECORD, "-F", 2000, "--", build("names.c"))
    lines = tacho("script", "-F", "comm,period").stdout.splitlines()
    names = {line.rsplit(None, 1)[0].strip() for line in lines}
    assert names >= {"pool 12 345", r"a\nb", 'x",y;z', r"</script>\x1b[2J"}
    assert all(line.split()[-1].isdigit() for line in lines)


def test_inlined_frames_have_their_lines(build):
    tacho(*RECORD, "-g", "-F", 200, "--", build("inlined.c", "-g"))
    text = tacho("script", "-F", "ip,sym,srcline").stdout
    assert re.search(r" spin\n  spin.h:\d+ \(inlined\)\n.* cloned\S*\n  inlined.c:\d+\n", text)
    assert "(inlined)" not in tacho("script", "--no-inline").stdout


@pytest.mark.root
def test_tracepoints_are_printed_by_their_format(tracefs):
    tacho("record", "-o", "perf.data", "-e", "sched:sched_process_exec,sched:sched_process_exit",
          "--", "/bin/true")
    text = tacho("script").stdout
    assert re.search(r"sched:sched_process_exec: filename=/bin/true pid=(\d+) old_pid=\1\n", text)
    assert "sched:sched_process_exit: comm=true" in text
    after = tacho("script", "--switch-on", "sched:sched_process_exec").stdout
    assert "process_exit" in after and "process_exec" not in after


@pytest.mark.parametrize("name, options", [
    ("damo/perf.data", []),
    ("quipper/perf.data.branch-4.14", ["-F", "ip,brstack"]),
    ("hotspot/perf.data.true.v2", ["-G", "-F", "ip,uregs"]),
    ("quipper/perf.data.weight_struct", ["-F", "tid,addr,weight,ins_lat"]),
    ("quipper/perf.data.intel_pt-4.14", ["--no-itrace", "--show-switch-events", "-F", "tid"]),
])
def test_other_machines_fields_are_perfs(name, options):
    if "version 6.1" not in run(peer("perf"), "--version").stdout:
        pytest.skip("the layout is perf 6.1's")
    path = support.public_data("perfdata", name)
    ours, theirs = (run(tool, "script", "-f", "-i", path, *options).stdout
                    for tool in (support.TACHO, peer("perf")))
    assert ours == theirs != ""


@pytest.mark.parametrize("fields, status, message", [
    ("perod", 129, "did you mean 'period'"),
    ("comm,+ip", 129, "mixes"),
    ("disk:comm", 129, "not a kind of event"),
    ("ipc", 129, "'ipc' is not supported"),
    ("+addr", 1, "record with -d"),
])
def test_a_field_that_cannot_be_printed_is_refused(recordings, fields, status, message):
    assert message in tacho("script", "-i", recordings / "flat", "-F", fields, status=status).stderr


@pytest.mark.root
def test_a_tracepoint_has_an_address_only_with_its_stack(tracefs):
    tacho("record", "-o", "perf.data", "--call-graph", "fp", "-e", "sched:sched_process_exec",
          "--", "/bin/true")
    assert re.search(r"old_pid=\d+\n\t", tacho("script").stdout)
    assert re.search(r"old_pid=\d+\n$", tacho("script", "-G").stdout)
