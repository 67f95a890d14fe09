"""`record --threads` sets how many threads copy and unwind stacks, and changes no sample."""
import collections
import os
import re

import pytest

from recording import EVERY_FAULT, record, recorded_puppet, stacks, wait_until


@pytest.mark.root
@pytest.mark.threads
def test_stacks_that_several_threads_copy_are_whole(build):
    """The environment makes each copy large, and the bursts go round the ring several times."""
    with recorded_puppet(build("puppet.c"), *EVERY_FAULT, "-g", "-m", "32M", "--threads=3",
                         env={**os.environ, "PADDING": "x" * 30_000}) as (recorder, puppet):
        for deed in ["first", "second"] * 3:
            recorder.command("snapshot")
            with recorder.frozen():
                puppet(deed, 250)
        recorder.end()
    whole = collections.Counter(names[0] for _, _, names in stacks() if "main" in names[1:])
    assert (whole["first"], whole["second"]) == (750, 750)


@pytest.mark.unsanitized
@pytest.mark.parametrize("option, threads", [
    ("--threads=1", 1), ("--threads=5", 5), ("--threads", min(os.cpu_count(), 64))])
def test_as_many_threads_copy_and_as_many_unwind(build, option, threads):
    with recorded_puppet(build("puppet.c"), "-e", "dummy:u", "-g", option) as (recorder, _):
        wait_until(lambda: len(os.listdir(f"/proc/{recorder.process.pid}/task")) == 2 * threads)
        recorder.end()


@pytest.mark.parametrize("unit", ["cpu", "core", "package", "numa"])
def test_perfs_units_give_one_file(build, unit):
    record(*EVERY_FAULT, f"--threads={unit}", "--", build("puppet.c"), "first", 10)
    assert os.path.isfile("perf.data")


@pytest.mark.parametrize("value, cause", [
    ("0-3/3:4-7/4", "takes no masks"), ("0", "from 1 to 64"), ("65", "from 1 to 64"),
    ("socket", "cpu, core, package, numa")])
def test_other_forms_are_refused_by_name(value, cause):
    refusal = record(f"--threads={value}", "true", status=129).stderr
    assert re.search(f"--threads .*{cause}", refusal)
