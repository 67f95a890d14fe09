"""Code keeps its name and its callers when its mapping changes in a way that the kernel hides."""
import os
import pathlib
import subprocess

import pytest

import recording
import stacks
import support
from stacks import MAIN, assert_true


def record_moved(build, how):
    """The process is kept until tacho has stored samples, since only /proc knows of the move."""
    libraries = [build("moved.c", "-shared", "-fPIC", f"-DLIBRARY={name}", f"-DROUNDS={rounds}")
                 for name, rounds in [("in_first", 100000), ("in_second", 200000)]]
    for library, name in zip(libraries, ["first.so", "second.so"]):
        os.link(library, name)
    with support.start(support.TACHO, "record", "-g", "-F", 2000, "-o", "perf.data", "--",
                       build("moved.c", "-D_GNU_SOURCE", "-ldl"), how, "./first.so", "./second.so",
                       stdin=subprocess.PIPE) as recorder:
        recording.wait_until(lambda: os.path.exists("perf.data")
                             and os.path.getsize("perf.data") > 40_000)
        recorder.communicate(timeout=60)
    return stacks.read()


@pytest.mark.perf_events
@pytest.mark.parametrize("how", ["away", "over", "copy"])
def test_moved_code_keeps_its_name(build, how):
    found = record_moved(build, how)
    assert_true(found, MAIN + "in_first", among=r"in_first|in_second|^\[cut|main;\[unknown\]$")


@pytest.mark.perf_events
def test_other_code_in_its_place_does_not_get_the_name(build):
    found = record_moved(build, "patch")
    assert stacks.share(found, r"in_first") == 0 and stacks.share(found, r"\[unknown\]$") > 0.5


@pytest.mark.parametrize("age, is_believed", [(0, True), (3600, False)])
def test_on_attach_a_map_that_is_older_than_the_process_is_not_believed(build, age, is_believed):
    library = build("moved.c", "-shared", "-fPIC", "-DLIBRARY=in_first", "-DROUNDS=100000")
    other = build("moved.c", "-shared", "-fPIC", "-DLIBRARY=in_second", "-DROUNDS=200000")
    with support.start(build("moved.c", "-D_GNU_SOURCE", "-ldl"), "patch", library, other,
                       stdin=subprocess.PIPE) as process:
        names = pathlib.Path(f"/tmp/perf-{process.pid}.map")
        names.write_text("0 ffffffffffff all_of_it\n")
        try:
            os.utime(names, (0, names.stat().st_mtime - age))
            recording.record("-p", process.pid, "-e", "cpu-clock:u", "--", "sleep", 0.1)
        finally:
            names.unlink()
    found = recording.functions()
    assert found and ("all_of_it" in found) == is_believed
