"""A chain of frame pointers, or the stack of a precise sample, shows only callers that are true."""
import os
import shutil

import pytest

import made_up_user
import recording
import stacks
import support
from made_up_user import IN_KERNEL, IN_USER
from stacks import assert_true

RECORD = ("record", "-o", "perf.data", "-e", "cpu-clock:u", "-F", 2000, "--call-graph", "fp")
FRAMES = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer", "-O0")
NO_LEAF_FRAME = ("-fno-omit-frame-pointer", "-momit-leaf-frame-pointer")
CUT, SKID = r"\[cut: no frame pointer\]", "[cut: stack taken after a precise sample]"
X86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the registers are x86-64's")


@pytest.mark.parametrize("flags, outer", [(("-fomit-frame-pointer",), r"(__libc\S+;)*"),
                                          (NO_LEAF_FRAME, r"(?!\[cut).*;main;")],
                         ids=["none", "leaf"])
@pytest.mark.parametrize("by_perf", [False, True], ids=["tacho", "perf"])
def test_a_chain_is_cut_at_code_that_keeps_no_frame_pointer(build, flags, outer, by_perf):
    shutil.copy(build("callers.c", *flags), "program")
    if by_perf:
        support.run(support.peer("perf"), *RECORD, "-N", "--no-bpf-event", "./program", 4)
    else:
        support.tacho(*RECORD, "./program", 4)
        os.unlink("program")
    assert stacks.share(stacks.read(), rf"^{outer}{CUT};leaf$", among="leaf$") == 1
    assert "no frame pointer for program" in recording.quality()


def test_frames_that_keep_the_pointer_are_kept(build):
    support.tacho(*RECORD, build("callers.c", *FRAMES), 2)
    assert_true(stacks.read(), r"^(?!\[cut).*;main;(parse|render);leaf$", among="leaf$")


def made_of(build, *flags, **options):
    program = made_up_user.Program(build("callers.c", "-no-pie", *flags))
    made = made_up_user.Recording(**options)
    made.map(program.path)
    return program, made


def test_junk_after_a_frame_with_no_pointer_is_left_out(build):
    program, made = made_of(build, "-fomit-frame-pointer")
    leaf = program.start("leaf")
    made.sample(leaf, [IN_USER, leaf, program.after_call("render", "main"), 0x1234])
    assert stacks.parse(made.script()) == ["[cut: no frame pointer];leaf"]


@X86
def test_frames_past_a_leaf_with_no_pointer_are_left_out_unless_they_are_sound_to_the_end(build):
    program, made = made_of(build, *NO_LEAF_FRAME)
    leaf = program.start("leaf")
    made.sample(leaf, [IN_USER, leaf, program.after_call("leaf", "parse"), 0x1234])
    assert stacks.parse(made.script()) == ["[cut: no frame pointer];leaf"]


@X86
def test_a_task_in_the_middle_of_an_exec_has_only_kernel_frames(build):
    _, made = made_of(build, copies=True)
    old_ip = 0x7f0000001000
    chain = [IN_KERNEL, 0xffffffff81000100]
    made.sample(old_ip, chain, misc=made_up_user.KERNEL_MODE)
    made.sample(old_ip, chain, stack=[0], misc=made_up_user.KERNEL_MODE)
    in_exec, in_unknown_code = stacks.parse(made.script())
    assert ";" not in in_exec
    assert in_unknown_code.startswith("[cut: caller not in any code];")


@X86
def test_a_precise_ip_takes_only_its_own_part_of_a_later_chain(build):
    program, made = made_of(build, *FRAMES, precise=True)
    leaf, parse, render = (program.start(name) + 8 for name in ("leaf", "parse", "render"))
    chain = [IN_USER, leaf + 4, program.after_call("leaf", "parse"),
             program.after_call("parse", "main")]
    for ip in (leaf, parse, render):
        made.sample(ip, chain)
    made.sample(leaf, [IN_KERNEL, 0xffffffff81000100, *chain])
    found = [stack.replace("[cut: no frame pointer];", "") for stack in stacks.parse(made.script())]
    assert found == ["main;parse;leaf", "main;parse", f"{SKID};render", "main;parse;leaf"]


@X86
def test_a_copy_from_another_frame_gives_a_precise_ip_no_callers(build):
    program, made = made_of(build, precise=True, copies=True)
    leaf, in_parse = program.start("leaf"), program.after_call("leaf", "parse")
    made.sample(leaf, stack=[in_parse])
    made.sample(leaf, [IN_USER, leaf + 4], stack=[in_parse])
    made.sample(leaf, stack=[program.after_call("parse", "main")])
    made.sample(leaf, [IN_USER, program.start("render")], stack=[in_parse])
    true = "[cut: stack copy ran out];parse;leaf"
    assert stacks.parse(made.script()) == [true, true, f"{SKID};leaf", f"{SKID};leaf"]
