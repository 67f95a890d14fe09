"""The published recipes for JITs: record -k mono, inject --jit, then read with any of the tools."""
import collections
import os
import pathlib
import re
import shutil
import subprocess

import pytest

import support
from support import peer, run, tacho

RECORD = ("record", "-o", "raw.data", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-k", "mono")
each_recorder = pytest.mark.parametrize("recorder", ["tacho", "perf"])


def tool(name):
    return support.TACHO if name == "tacho" else peer(name)


def readers():
    return [support.TACHO, peer("perf"), peer("perf-new")]


def inject():
    return tacho("inject", "--jit", "-i", "raw.data", "-o", "perf.data").stderr


def names(reader, dso="jitted-"):
    text = run(reader, "script", "-G", "-F", "ip,sym,dso").stdout
    return collections.Counter(re.findall(rf"(?m)^ *\w+ (.*) \(\S*/{dso}\S*\)$", text))


@pytest.fixture
def tell(build):
    """Records a story of jit_life.c."""
    pids = []

    def tell(story, *words):
        pids.extend(run(*(words or (support.TACHO, *RECORD)), "-F", 2000, "--",
                        build("jit_life.c"), story).stdout.split())
    yield tell
    for pid in pids:
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@pytest.mark.parametrize("story, wanted", [("move", {"moved_ran"}), ("early", set()),
                                           ("two", {"first_ran", "second_ran"})])
def test_each_reader_names_the_samples_that_the_jitdump_names(tell, story, wanted):
    tell(story)
    before = tacho("script", "-i", "raw.data", "-G", "-F", "ip,sym").stdout
    assert inject() == ""
    for reader in readers():
        assert names(reader) == {name: before.count(name) for name in wanted}
    assert before.count("\n") > 20


@pytest.mark.parametrize("story", ["lines", "shifted-lines"])
def test_the_files_have_lines_and_instructions(tell, story):
    tell(story)
    inject()
    for reader in readers():
        assert "script.toy:42" in run(reader, "report", "--stdio", "-s", "srcline").stdout
        listing = run(reader, "annotate", "--stdio", "lined_ran").stdout
        assert re.search(r"(?m)^ +\d+\.\d\d : +80:[ >]+\w+", listing)
    [file] = pathlib.Path().rglob("jitted-*.so")
    assert run(peer("readelf"), "-a", "-w", file).stderr == ""


@each_recorder
def test_tacho_keeps_the_names_when_the_files_have_gone(tell, recorder):
    tell("two", tool(recorder), *RECORD)
    inject()
    assert inject() == ""
    before = names(support.TACHO)
    for path in [*pathlib.Path().rglob("jitted-*.so"), *pathlib.Path().rglob("*.dump")]:
        path.unlink()
    assert names(support.TACHO, "perf-") == before and len(before) == 2


def test_the_code_of_a_running_process_comes_through_a_pipe(build):
    with support.start(support.TACHO, *RECORD, "-o", "-", "--", build("jit_life.c"), "move",
                       stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as recorder:
        tacho("inject", "--jit", "-o", "perf.data", stdin=recorder.stdout)
    assert set(names(peer("perf"))) == {"moved_ran"}


def test_another_clock_and_a_missing_dump_are_named(tell):
    tell("lines", peer("perf"), *RECORD[:-2])
    assert "-k mono" in inject() and not list(pathlib.Path().rglob("jitted-*"))
    for path in pathlib.Path().rglob("*.dump"):
        path.unlink()
    assert "it cannot be read" in inject()


@each_recorder
def test_nodes_recipe(recorder):
    pathlib.Path("hot.js").write_text(
        "function hot(n) { let x = 1; while (n--) x = (x * 1103515245 + n) % 1000003; return x; }\n"
        "for (let i = 0; i < 100; i++) hot(100000);\n")
    run(tool(recorder), *RECORD, "--", peer("node"), "--perf-prof", "hot.js")
    inject()
    ours, *theirs = (names(reader) for reader in readers())
    assert theirs == [ours, ours]
    [(name, count)] = ours.most_common(1)
    assert re.match(r"\w+:\*hot .*hot.js:1", name) and count > 20
    for reader in readers():
        assert f" {name}\n" in re.sub(r" +\n", "\n", run(reader, "report", "--stdio").stdout)


def test_perf_unwinds_through_nodes_builtins():
    """They have an empty table of rules, which makes perf follow their frame pointers."""
    run(peer("perf"), *RECORD, "-F", 300, "--call-graph", "dwarf,32768", "--", peer("node"),
        "--perf-prof", "-e", "(function hot(n) { let x = 1; while (n--) x = x * 7 % 1009; })(3e7)")
    inject()
    text = run(peer("perf"), "script", "--no-inline", "-F", "ip,sym").stdout
    assert any(":*hot" in stack and "node::Start" in stack for stack in text.split("\n\n"))


@pytest.fixture
def python():
    """One with -X perf_jit. It writes its jitdump into /tmp, so that is cleared afterwards."""
    found = [path for path in [*os.environ.get("TACHO_TEST_PYTHON", "").split(":"),
                               *support.PEERS.glob("runtimes/python3.1[34]*/bin/python3")]
             if shutil.which(path) and run(path, "-c", "import sys; "
                                           "assert sys.version_info >= (3, 13)",
                                           status=None).returncode == 0]
    if not found:
        pytest.skip("there is no Python 3.13 (see tools/get-runtimes)")
    yield found[0]
    for pid in pathlib.Path("pid").read_text().split():
        for path in pathlib.Path("/tmp").glob(f"jit*-{pid}[-.]*"):
            path.unlink()


@each_recorder
def test_pythons_recipe(python, recorder):
    """perf finds the outer function only if it can unwind through the inner one's file."""
    pathlib.Path("hot.py").write_text(
        "import os\nwith open('pid', 'w') as file: print(os.getpid(), file=file)\n"
        "def inner():\n    for i in range(3000000): i * i\n"
        "def outer(): inner()\nouter()\n")
    run(tool(recorder), *RECORD, "-F", 500, "-g", "--call-graph", "dwarf", "--", python,
        "-Xperf_jit", "hot.py")
    inject()
    for reader in readers():
        text = run(reader, "script", "--no-inline", "-F", "ip,sym").stdout
        stacks = [stack for stack in text.split("\n\n") if "py::inner" in stack]
        assert len(stacks) > 5 and all("py::outer" in stack for stack in stacks)
