"""Stacks deeper than the kernel's copy are read from the thread's memory, or are marked."""
import os
import re

import pytest

import stacks
import support
from recording import puppet, quality, record, recorder, wait_until
from stacks import MAIN

OPTIONS = ("-o", "perf.data", "-e", "cpu-clock", "-g")
LATE = r"^\[cut: (stack copy ran out|thread ran on before it was read)\];(descend;)+"


def assert_whole_or_marked(found, whole, at_least):
    """A busy machine makes a reader late, and the first samples come before there is one."""
    found = [stack for stack in found if stack.endswith("bottom")]
    assert [stack for stack in found if not re.match(f"{whole}|{LATE}", stack)] == []
    assert stacks.share(found, whole) >= at_least


@pytest.mark.threads
@pytest.mark.parametrize("depth, size", [(100, 2048), (500, 2048), (60, 130000), (5000, 64)])
def test_a_stack_of_any_depth_is_whole(build, depth, size):
    record(*OPTIONS, "--", build("tall.c", f"-DFRAME_SIZE={size}"), depth)
    assert_whole_or_marked(stacks.read(), f"{MAIN}(descend;){{{depth}}}bottom", 0.5)


@pytest.mark.usefixtures("undisturbed")
def test_an_ordinary_user_gets_them_too(build, user):
    user.tacho("record", *OPTIONS, "--", build("tall.c"), 500)
    assert_whole_or_marked(stacks.read(tacho=user.tacho), f"{MAIN}(descend;){{500}}bottom", 0.5)


def test_so_does_an_attach_with_a_period(build):
    with support.start(build("tall.c", "-DMILLION=1000000000UL"), 200) as program:
        record("-e", "cpu-clock:u", "-c", 1000003, "-g", "-p", program.pid, "--", "sleep", 1)
    assert_whole_or_marked(stacks.read(), f"{MAIN}(descend;){{200}}bottom", 0.5)


def test_past_the_limit_on_frames_a_stack_is_marked(build):
    record(*OPTIONS, "--", build("tall.c", "-DFRAME_SIZE=64"), 20000)
    assert stacks.share(stacks.read(), r"^\[cut: too many frames\];(descend;){5000,}") > 0.5


def test_no_caller_is_from_another_moment(build, user):
    user.tacho("record", *OPTIONS, "-F", 2000, "--", build("tall.c"), 60, "swap")
    found = [stack for stack in stacks.read(tacho=user.tacho) if re.match(f"{MAIN}.*_leaf", stack)]
    mixed = [stack for stack in found if not re.search(r";(left|right);.*;\1_leaf", stack)]
    # One in a thousand, and five standard deviations.
    allowed = len(found) / 1000
    assert len(found) > 500 and len(mixed) <= allowed + 5 * allowed ** 0.5


@pytest.mark.root
def test_a_real_time_thread_is_not_preempted_and_so_not_read(build):
    record(*OPTIONS, "--", "chrt", "--fifo", 5, build("tall.c"), 60, "nap")
    found = [stack for stack in stacks.read() if stack.endswith("brief_bottom")]
    assert stacks.share(found, LATE) == 1


def test_memory_that_may_not_be_read_is_the_reason(build, user):
    messages = user.tacho("record", *OPTIONS, "--", build("tall.c"), 500, "secret").stderr
    found = stacks.read(tacho=user.tacho)
    assert stacks.share(found, r"^\[cut: memory may not be read\];descend", "bottom") > 0.5
    assert "memory may not be read" in messages and "tacho doctor" in messages
    assert re.search(r"process memory.*CAP_SYS_PTRACE|ptrace_scope",
                     user.tacho("doctor", status=None).stdout)


def thread_count(process):
    return len(os.listdir(f"/proc/{process.pid}/task"))


@pytest.mark.unsanitized
def test_a_shallow_program_gets_no_reader(build):
    with puppet(build("puppet.c")) as target, recorder("-g", "-p", target.pid) as running:
        target("spin", 100)
        running.command("snapshot")
        shallow = thread_count(running.process)
        running.stop()
    assert "are cut" not in quality()
    with (support.start(build("tall.c"), 500, "swap") as deep,
          recorder("-g", "-p", deep.pid) as running):
        wait_until(lambda: thread_count(running.process) >= shallow + os.cpu_count())
        running.stop()
