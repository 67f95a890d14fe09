"""Code keeps its name and its callers when its mapping changes in a way that the kernel hides."""
import os
import pathlib
import shutil
import subprocess

import pytest

import recording
import stacks
import support
from stacks import MAIN, assert_true


def command(build, how):
    libraries = [build("moved.c", "-shared", "-fPIC", f"-DLIBRARY={name}", f"-DROUNDS={rounds}")
                 for name, rounds in [("in_first", 100000), ("in_second", 200000)]]
    for library, name in zip(libraries, ["first.so", "second.so"]):
        shutil.copy(library, name)
    return [build("moved.c", "-D_GNU_SOURCE", "-ldl"), how, "./first.so", "./second.so"]


def wait_for_samples():
    def size():
        return os.path.getsize("perf.data") if os.path.exists("perf.data") else 0
    enough = size() + 40_000
    recording.wait_until(lambda: size() > enough)


def start_recorder(*words):
    return support.start(support.TACHO, "record", "-e", "cpu-clock", "-g", "-F", 2000, "-o",
                         "perf.data", "--", *words, stdin=subprocess.PIPE)


def record_moved(build, how):
    """The process is kept until tacho has stored samples, since only /proc knows of the move."""
    with start_recorder(*command(build, how)) as recorder:
        wait_for_samples()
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
    with support.start(*command(build, "patch"), stdin=subprocess.PIPE) as process:
        names = pathlib.Path(f"/tmp/perf-{process.pid}.map")
        names.write_text("0 ffffffffffff all_of_it\n")
        try:
            os.utime(names, (0, names.stat().st_mtime - age))
            recording.record("-p", process.pid, "-e", "cpu-clock:u", "--", "sleep", 0.1)
        finally:
            names.unlink()
    found = recording.functions()
    assert found and ("all_of_it" in found) == is_believed


@pytest.mark.perf_events
@pytest.mark.parametrize("is_new_file", [False, True])
def test_a_map_that_is_written_anew_is_read_anew(build, is_new_file):
    script = 'echo "1 1 before" >/tmp/perf-$$.map; echo $$; exec "$@"'
    with start_recorder("sh", "-c", script, "sh", *command(build, "patch")) as recorder:
        names = pathlib.Path(f"/tmp/perf-{int(recorder.stdout.readline())}.map")
        wait_for_samples()
        if is_new_file:
            names.unlink()
        names.write_text("0 ffffffffffff all_of_it\n")
        recorder.communicate(timeout=60)
        names.unlink()
    assert stacks.share(stacks.read(), "all_of_it") > 0.5
