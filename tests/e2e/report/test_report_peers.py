"""`tacho report` beside perf's, on what perf recorded."""
import json
import os
import re

import pytest

import support
from support import tacho


@pytest.fixture(scope="module")
def callers(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("callers") / "perf.data"
    program = build("callers.c", "-O0", "-g", "-fno-omit-frame-pointer")
    support.run(support.peer("perf"), "record", "-N", "-B", "--no-bpf-event", "--sample-cpu", "-g",
                "-e", "{cpu-clock:u,task-clock:u}", "-o", path, program, "2")
    return path


def body(text):
    """Without perf's tip and tacho's notes."""
    return [line for line in text.splitlines() if not re.match(r"#( \(Tip| Note|   hint|$)", line)]


@pytest.mark.parametrize("options", [
    "--no-inline --no-group", "--no-inline --no-children -n --show-total-period",
    "--no-inline --no-children -g fractal,0.5,caller", "--no-inline --no-children -g folded,count",
    "--no-children -g none -t, -s pid,dso,sym", "--no-children -g none -F sample,sym,overhead",
])
def test_the_same_bytes_as_perf(each_perf, callers, options):
    words = ["report", "--stdio", "-i", callers, "-S", "leaf,parse", *options.split()]
    ours = body(tacho(*words).stdout)
    assert any("[.] leaf" in line for line in ours)
    assert ours == body(each_perf(*words).stdout)


def test_lines_and_inlined_functions(callers):
    def rows(*options):
        output = tacho("report", "--json", "-i", callers, "-S", "leaf", *options).stdout
        return json.loads(output)["events"][0]["rows"]

    assert {row["srcfile"] for row in rows("--no-children", "-s", "srcfile")} <= {
        "spin.h", "callers.c"}
    assert re.fullmatch(r"spin\.h:\d+", rows("--no-children", "-s", "srcline")[0]["srcline"])
    assert [row["symbol"] for row in rows() if row.get("inlined")] == ["spin"]
    assert not any(row.get("inlined") for row in rows("--no-inline"))


@pytest.mark.threads
def test_any_number_of_threads_gives_the_same_report(callers):
    one, four = (tacho("report", "-i", callers, "-g", "0,srcline",
                       env={**os.environ, "TACHO_THREADS": count}).stdout for count in "14")
    assert "leaf" in one and one == four


@pytest.mark.parametrize("name, options", [
    ("quipper/perf.data.forkexit-3.8", "-s pid,dso"),
    ("quipper/perf.data.branch-4.14", "-s comm,dso_from,dso_to"),
    ("quipper/perf.data.weight_struct", "-s weight,local_weight,ins_lat"),
    ("quipper/perf.data.weight_struct", "--mem-mode -s mem,snoop,tlb,locked"),
    ("damo/perf.data", "-s trace"),
])
def test_the_same_rows_from_other_machines(name, options):
    words = ["report", "--stdio", "-q", "-f", "-n", "-i", support.public_data("perfdata", name),
             *options.split()]
    ours, theirs = (sorted(line.split() for line in support.run(tool, *words).stdout.splitlines())
                    for tool in (support.TACHO, support.peer("perf-new")))
    assert any(ours) and ours == theirs
