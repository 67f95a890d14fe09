"""JIT code has the name that its own process gave it at that time, or an address."""
import collections
import os
import pathlib
import re
import shutil
import socket
import subprocess
import time

import pytest

import host
import recording
import support
from support import tacho

RECORD = ("record", "-o", "perf.data", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 2000)
UNKNOWN = "[unknown]"


@pytest.fixture
def maps():
    """The paths of the maps that a test has caused, which are deleted afterwards."""
    paths = []
    yield paths
    for path in paths:
        path.unlink(missing_ok=True)


@pytest.fixture(params=["tacho", "perf"])
def tell(request, build, maps):
    """Records a story of jit_life.c. tacho's recording must then do without the JIT's files."""
    def tell(story):
        by_tacho = request.param == "tacho"
        tool = [support.TACHO, *RECORD] if by_tacho else [support.peer("perf"), *RECORD, "-NB"]
        pids = support.run(*tool, "-k", "mono", "--", build("jit_life.c"), story).stdout.split()
        maps.extend(pathlib.Path(f"/tmp/perf-{pid}.map") for pid in pids)
        for path in [*maps, *pathlib.Path().rglob("*.dump")] if by_tacho else []:
            path.unlink(missing_ok=True)
        return by_tacho
    return tell


def jit_shares(*options):
    text = tacho("script", "-f", "-G", "-F", "ip,sym,dso", *options).stdout
    names = collections.Counter(re.findall(r"(\S+) \(/tmp/perf-", text))
    assert names.total() > 20
    return collections.Counter({name: count / names.total() for name, count in names.items()})


def test_a_child_has_its_own_code_and_its_parents_from_before_the_fork(tell):
    is_dated = tell("fork")
    found = jit_shares()
    assert set(found) <= {"inherited_ran", "childs_ran", UNKNOWN}
    assert found["inherited_ran"] > 0.14 and (found["childs_ran"] > 0.3 or not is_dated)


def test_code_has_no_name_before_it_is_loaded(tell):
    tell("early")
    assert jit_shares() == {UNKNOWN: 1}


@pytest.mark.parametrize("story, names", [("move", {UNKNOWN, "moved_ran"}),
                                          ("two", {"first_ran", "second_ran"})])
def test_moved_code_and_two_dumps(tell, story, names):
    tell(story)
    found = jit_shares()
    assert set(found) == names and min(found.values()) > 0.25


@pytest.mark.parametrize("story", ["lines", "shifted-lines"])
def test_a_jitdump_gives_lines(tell, story):
    tell(story)
    rows = tacho("report", "--stdio", "-s", "sym,srcline").stdout
    assert re.findall(r"lined_ran +(\S+)", rows) == ["script.toy:42"]


def test_garbled_lines_are_not_shown(tell):
    tell("garbled-lines")
    assert jit_shares() == {"lined_ran": 1}
    assert ":42" not in tacho("report", "--stdio", "-s", "srcline").stdout


def test_nodes_lines():
    pathlib.Path("hot.js").write_text(
        "function hot(n) {\n  let x = 1;\n  for (let i = 0; i < n; i++)\n"
        "    x = (x * 1103515245 + i) % 1000003;\n  return x;\n}\n"
        "for (let i = 0; i < 300; i++) hot(100000);\n")
    # Node 20 garbles the name of a file unless it is given in one piece.
    start = "vm.runInThisContext(fs.readFileSync('hot.js', 'utf8'), {filename: 'hot.js'})"
    tacho(*RECORD, "--", support.peer("node"), "--perf-prof", "-e", start)
    text = tacho("script", "-G", "-F", "ip,sym,srcline").stdout
    lines = collections.Counter(re.findall(r"hot hot.js\S+\n +(\S+)", text))
    assert lines["hot.js:3"] + lines["hot.js:4"] > 0.9 * lines.total() > 20


def test_a_dump_with_the_cpus_times_is_named_as_the_cause(tell):
    tell("cycles")
    assert jit_shares() == {UNKNOWN: 1}
    assert "JITDUMP_FLAGS_ARCH_TIMESTAMP" in recording.quality()


def write_map(maps, pid):
    maps.append(pathlib.Path(f"/tmp/perf-{pid}.map"))
    maps[-1].write_text("0 ffffffffffff all_of_it\n")
    return maps[-1]


def make_old(path):
    os.utime(path, (0, time.time() - 60))


def give_away(path):
    os.chown(path, host.NOBODY, -1)


def move_host(_):
    data, name = pathlib.Path("perf.data"), socket.gethostname().encode()
    data.write_bytes(data.read_bytes().replace(name + b"\0", b"?" * len(name) + b"\0"))


@pytest.mark.parametrize("spoil, reason", [
    (make_old, "is older than the process"), (move_host, "is on another host"),
    pytest.param(give_away, "belongs to another user", marks=pytest.mark.root)])
def test_a_map_of_another_process_does_not_name_perfs_recording(build, maps, spoil, reason):
    pid = support.run(support.peer("perf"), *RECORD, "-NB", build("jit.c"), "map").stdout.strip()
    maps.append(pathlib.Path(f"/tmp/perf-{pid}.map"))
    assert set(jit_shares()) == {"jit_first", "jit_second"}
    spoil(maps[0])
    assert jit_shares() == {UNKNOWN: 1} and reason in recording.quality()
    os.makedirs("root/tmp")
    shutil.copy2(maps[0], "root/tmp")
    assert set(jit_shares("--symfs", "root")) == {"jit_first", "jit_second"}


@pytest.mark.parametrize("tool", ["tacho", "perf"])
def test_a_map_from_after_the_process_has_gone_is_anothers(build, maps, tool):
    words = [support.TACHO, *RECORD] if tool == "tacho" else [support.peer("perf"), *RECORD, "-NB"]
    pid = support.run(*words, build("jit.c"), "silent").stdout.strip()
    time.sleep(0.05)
    write_map(maps, pid)
    assert jit_shares() == {UNKNOWN: 1} and "written after the recording" in recording.quality()


def test_a_map_from_after_the_recording_is_read_while_its_process_runs(build, maps):
    with support.start(build("jit_life.c"), "wait", stdin=subprocess.PIPE) as process:
        with recording.recorder(*RECORD[4:], "-p", process.pid) as recorder:
            print(file=process.stdin, flush=True)
            process.stdout.readline()
            recorder.stop()
        time.sleep(0.05)
        write_map(maps, process.pid)
        assert jit_shares() == {"all_of_it": 1}


@pytest.mark.parametrize("story", ["fork", "move", "two"])
def test_a_filtered_export_keeps_the_names_of_its_own_code(tell, story):
    tell(story)
    pid = tacho("script", "-i", "perf.data", "-G", "-F", "pid").stdout.split()[-20]
    tacho("export", "--format", "perf", "-i", "perf.data", "--pid", pid, "-o", "part.data")
    assert jit_shares("-i", "part.data") == jit_shares("-i", "perf.data", "--pid", pid)
