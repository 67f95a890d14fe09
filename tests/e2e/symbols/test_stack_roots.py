"""A stack is whole only if it ends at a known root, in any C library and on any kind of stack."""
import platform
import re

import pytest

import stacks
import stubs
from stacks import MAIN, assert_true
from support import peer, run, tacho

x86_64_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="it runs x86 code")
BRIEF = "-DMILLION=400000UL"


def record(*command, rate=2000):
    tacho("record", "-o", "perf.data", "-e", "cpu-clock", "-g", "-F", rate, "--", *command)
    return stacks.read()


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_stacks_cross_musl_which_has_no_tables(build, flags):
    found = record(build("other_libc.c", *flags, compiler=peer("musl-gcc")))
    assert_true(found, r"^(_start;[^;]+;main|(__clone|\[unknown\]);[^;]+);work;sorter", "qsort")
    assert stacks.share(found, ";work;") > 0.9


@x86_64_only
def test_an_inexact_rule_gives_a_mark_and_no_caller(build):
    for function in "pushes_zero", "pushes_function", "pushes_label":
        found = record(build("inexact.c", BRIEF), function)
        assert_true(found, rf"^\[cut: [^;]*\];{function}", among=function)


@x86_64_only
def test_a_stack_with_nothing_to_go_by_is_cut_and_not_invented(build):
    found = record(build("inexact.c", BRIEF), "hides_stack")
    assert_true(found, r"^\[cut: no unwind rule\];hides_stack", among="hides_stack")
    note = tacho("script").stderr
    assert "are cut" in note and "-fno-omit-frame-pointer" in note


def test_a_landing_exception_leaves_stacks_whole_or_marked(build):
    found = record(build("throwing.cpp", compiler="g++"), rate=10000)
    unwinding = [stack for stack in found if "_Unwind_" in stack and not stack.startswith("[cut")]
    true = MAIN + r"catcher(;middle(;thrower)?)?;(?!.*(catcher|middle|thrower))"
    assert len(unwinding) > 200
    assert [stack for stack in unwinding if not re.match(true, stack.replace(".cold", ""))] == []


def test_a_fiber_is_whole(build):
    found = record(build("fiber.cpp", "-lboost_context", compiler="g++"))
    assert_true(found, r"^make_fcontext;[^;]*fiber_entry[^;]*;in_fiber", among="in_fiber")


@x86_64_only
def test_llds_plt_has_its_caller_while_it_binds(build):
    program = stubs.program(build, "-no-pie", "-fcf-protection=none", "-Wl,-z,lazy",
                            "-fuse-ld=lld", compiler="clang")
    header = int(re.search(r" \.plt +\w+ +(\w+)", run("readelf", "-SW", program).stdout)[1], 16)
    for address in *stubs.instructions(program)["step@plt"], header, header + 6:
        tacho("record", "-o", "perf.data", "-g", "-e", stubs.breakpoints([address]), program)
        found = stacks.read()
        assert found and all(re.fullmatch(MAIN + "[^;]+", stack) for stack in found), found
