"""A stack is whole only if it ends at a known root, in any C library and on any kind of stack."""
import os
import platform
import re
import zipfile

import pytest

import stacks
import stubs
from stacks import MAIN, assert_true, record
from support import CASES, peer, run, tacho

x86_64_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="it runs x86 code")
BRIEF = "-DMILLION=400000UL"


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_stacks_cross_musl_which_has_no_tables(build, flags):
    found = record(build("other_libc.c", *flags, compiler=peer("musl-gcc")))
    assert_true(found, r"^(_start;[^;]+;main|(__clone|\[unknown\]);[^;]+);work;sorter", "qsort")
    assert stacks.share(found, ";work;") > 0.9
    assert stacks.share(found, ";memcpy", among="qsort") > 0.1


@x86_64_only
@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_a_32_bit_program(build, flags):
    found = record(build("other_libc.c", "-m32", *flags), rate=5000)
    assert stacks.share(found, r"^(?!\[cut).*;work;(sorter|printer)", "sort|print|order") > 0.95
    found = record(build("signal.c", "-m32", BRIEF, *flags))
    assert_true(found, MAIN + r"raiser;.*;in_handler", among="in_handler")
    assert_true(found, MAIN + r"poll_clock;.*;__vdso_clock_gettime", among="__vdso_clock_gettime")


@x86_64_only
@pytest.mark.parametrize("function", ["pushes_zero", "pushes_function", "pushes_label"])
def test_an_inexact_rule_gives_way_to_the_code(build, function):
    assert_true(record(build("inexact.c", BRIEF), function), MAIN + function, among=function)


@x86_64_only
def test_an_inexact_rule_invents_no_caller_and_blames_no_flag(build):
    found = record(build("inexact.c", BRIEF), "pushes_unaligned")
    assert_true(found, r"^\[cut: [^;]*\];pushes_unaligned", among="pushes_unaligned")
    note = tacho("script").stderr
    assert "are cut" in note and " -m" not in note and " -g" not in note


@x86_64_only
def test_a_stack_may_end_in_zeros(build):
    assert_true(record(build("inexact.c", BRIEF), "on_own_stack"), "^stack_top", among="stack_top")


@x86_64_only
def test_a_rule_may_read_below_the_stack_pointer(build):
    found = record(build("inexact.c"), "reads_below", rate=1000)
    assert stacks.share(found, MAIN + "reads_below", among="reads_below") > 0.8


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


@pytest.mark.parametrize("function, callers", [("in_handler", "raiser;.*"), ("sparse", "")])
def test_what_the_kernel_cannot_copy_is_read_from_memory(build, function, callers):
    found = record(build("uncopied.c"), function, rate=1000)
    assert stacks.share(found, MAIN + callers + function, among=function) > 0.8


def test_a_sample_within_an_exec_is_not_cut():
    found = record("sh", "-c", "for i in $(seq 1200); do /bin/true; done", rate=5000)
    if not any("execve" in stack for stack in found):
        pytest.skip("the kernel is not sampled, or its names are hidden")
    assert_true(found, r"^(?!\[cut)", among="load_elf_binary")
    assert not [stack for stack in found if re.match(r"\[cut: stack copy.*;begin_new_exec", stack)]


def test_libraries_in_a_zip_are_named_and_unwound(build):
    page, offsets = os.sysconf("SC_PAGESIZE"), []
    with zipfile.ZipFile("app.zip", "w") as archive:
        for name in "first", "second":
            library = build("archive.c", f"-DLEAF={name}", BRIEF, "-shared", "-fPIC", "-nostdlib",
                            "-Wl,-e,entry")
            member = zipfile.ZipInfo(name)
            data = archive.fp.tell() + zipfile.sizeFileHeader + len(name)
            member.extra = bytes(-data % page)
            offsets.append(data + len(member.extra))
            archive.writestr(member, library.read_bytes())
    found = record(build("archive.c"), "app.zip", *offsets)
    assert_true(found, MAIN + "entry;(first|second)", among=";main;")
    assert 0.3 < stacks.share(found, ";first", among=";entry;") < 0.7


def test_ocaml_has_its_own_names(scratch):
    (scratch / "raising.ml").write_text((CASES / "raising.ml").read_text())
    run(peer("ocamlopt"), "-g", "-o", "raising", "raising.ml")
    found = record(scratch / "raising")
    assert_true(found, r"^_start;.*;Raising\.entry;Raising\.catcher_\d+", among="catcher")
    assert_true(found, r"^_start;.*;Raising\.catcher_\d+;Raising\.\+!_\d+", among=r"\+!|\$2b")


def test_go_that_calls_c_that_calls_go(scratch):
    run(peer("go"), "build", "-o", "callback", CASES / "callback.go",
        env={**os.environ, "CGO_ENABLED": "1", "CC": "gcc"})
    whole = r"^runtime\.goexit[^;]*;runtime\.main;main\.main;main\.downAndUp;.*;callsBack;.*spin"
    assert stacks.share(record(scratch / "callback", rate=1000), whole, among="main.spin") > 0.8
