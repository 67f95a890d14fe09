"""tacho annotate, on real recordings and on samples placed in assembled code."""
import os
import pathlib
import re
import shutil
import struct

import pytest

import made_up
import recording
import support
from made_up import CPU_CLOCK, PAGE_FAULTS

X86 = ("x86_64", """
1:  dec %rdi
    jne 1b
    call helper
    lea helper(%rip), %rax
    vpdpbusd 64(%rax,%rcx), %zmm1, %zmm2
    vgf2p8affineqb $1, %ymm1, %ymm2, %ymm3
    ret
""")
ARM64 = ("aarch64", """
1:  subs x0, x0, #1
    b.ne 1b
    tbz x0, #3, 2f
    bl helper
    .inst 0xffffffff
2:  ret
""")


def annotate(*words, **options):
    return support.tacho("annotate", *words, **options)


def instructions(text):
    """The figures and the words of each."""
    return [([float(figure) for figure in figures.split()], " ".join(rest.split()))
            for figures, rest in re.findall(r"(?m)^([\d. ]+\d) : +[0-9a-f]+:(.*)", text)]


def assemble(machine, code, samples):
    """The options that read a recording of `work`, with (offset, event, period) for each sample."""
    pathlib.Path("work.s").write_text("".join(
        f".type {name}, %function\n{name}:\n{body}\n.size {name}, . - {name}\n"
        for name, body in [("work", code), ("helper", "ret")]))
    support.run(support.peer("clang"), f"--target={machine}-linux", "-nostdlib", "-shared",
                "-fuse-ld=lld", "-Wl,-Ttext=0x1000,-z,max-page-size=4096", "-o", "work.so",
                "work.s")
    made = made_up.Recording(events=(("cpu-clock", CPU_CLOCK), ("faults", PAGE_FAULTS)))
    made.data += made_up.record(1, struct.pack("<IIQQQ", 10, 10, 0x400000, 0x10000, 0)
                                + os.path.abspath("work.so").encode() + b"\0", misc=2)
    for offset, event, period in samples:
        made.data += made_up.record(9, struct.pack("<QQIIQQQQ", event + 1, 0x401000 + offset, 10,
                                                   10, 1, 0, period, 0), misc=2)
    return made.words


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """The folder of a program, its sources and its recording."""
    folder = tmp_path_factory.mktemp("annotate")
    for name in ("callers.c", "spin.h"):
        shutil.copy(support.CASES / name, folder)
    support.run("gcc", "-O2", "-g", "-o", "callers", "callers.c", cwd=folder)
    recording.record("-e", "cpu-clock:u", "./callers", 3, cwd=folder)
    return folder


def test_x86_targets_and_instructions_that_capstone_may_not_know():
    words = assemble(*X86, [(0, 0, 1), (3, 0, 3)])
    found = instructions(annotate("work", *words).stdout)
    assert [figures[0] for figures, _ in found] == [25, 75, 0, 0, 0, 0, 0]
    assert [text for _, text in found[:2]] == ["> decq %rdi", "^ jne 0x1000 <work>"]
    assert found[2][1].endswith(" <helper>") and found[3][1].endswith(" <helper>")
    assert found[6][1].startswith("ret")

    found = instructions(annotate("-M", "intel", "--asm-raw", *words).stdout)
    assert found[0][1] == "> 48 ff cf dec rdi" and found[3][1].endswith(" <helper>")


def test_arm64_on_any_host():
    result = annotate("work", *assemble(*ARM64, [(4, 0, 1)]))
    assert instructions(result.stdout) == [
        ([0], "> subs x0, x0, #1"), ([100], "^ b.ne #0x1000 <work>"),
        ([0], "v tbz w0, #3, #0x1014 <work+0x14>"), ([0], "bl #0x1018 <helper>"),
        ([0], ".byte 0xff,0xff,0xff,0xff"), ([0], "> ret")]
    assert "shown as bytes" in result.stderr


def test_figures():
    words = assemble(*ARM64, [(0, 0, 10), (0, 0, 10), (4, 0, 60), (24, 0, 20), (4, 1, 5)])

    def figures(*options):
        return [row[0] for row in instructions(annotate(*options, *words).stdout)]

    for options, expected in [([], [[25], [75]]), (["-n"], [[2], [1]]),
                              (["--show-total-period"], [[20], [60]]),
                              (["--percent-type", "global-period", "-S", "work"], [[20], [60]]),
                              (["--percent-type", "global-hits"], [[50], [25]]),
                              (["--group"], [[25, 0], [75, 100]]),
                              (["-e", "faults"], [[0], [100]])]:
        assert figures(*options)[:2] == expected, options
    assert [len(figures(*options)) for options in ([], ["--percent-limit", 21])] == [13, 12]
    assert "\033[31m" in annotate("--stdio-color", "always", *words).stdout


def test_the_hot_line_comes_first_and_every_sample_is_shown(program):
    result = annotate("-i", program / "perf.data", "-n", "leaf")
    assert re.search(r"Hottest lines:\n +[\d.]+% +spin.h:\d+ .*(x = x \*|for \().*\(inlined spin\)",
                     result.stdout)
    assert sum(figures[0] for figures, _ in instructions(result.stdout)) == recording.functions(
        program / "perf.data")["leaf"]
    shares = re.findall(r"(?m)^ +: +([\d.]+)%", result.stdout)
    assert sum(map(float, shares)) == pytest.approx(100, abs=0.1)
    assert "Note:" not in result.stdout and "\033" not in result.stdout

    text = annotate("-i", program / "perf.data", "--no-source", "-l", "-P", "spin").stdout
    assert text.startswith("leaf in ") and "for (" not in text and f"// {program}/spin.h:" in text


def test_sources_that_moved_or_changed(program):
    words = ["-i", program / "perf.data", "leaf", "--prefix", ".", "--prefix-strip", 99]
    assert "cannot read the source file ./spin.h" in annotate(*words).stdout
    pathlib.Path("spin.h").write_text("\x1b[2Jedited\n" * 20)
    result = annotate(*words)
    assert "./spin.h is newer than the binary" in result.stdout and "newer" in result.stderr
    assert r"\x1b[2Jedited" in result.stdout


@pytest.mark.parametrize("name, typed", [
    ("box<" + "argument," * 20 + "last>::open", "box<...>::open"),
    ("space::box<int>::open", "open"), ("cfree@GLIBC_2.2.5", "cfree")])
def test_a_function_is_found_by_a_shorter_name(name, typed):
    words = made_up.Recording().add([name]).words
    assert "vmlinux" in annotate(typed, *words, status=1).stderr
    assert "no samples were taken" in annotate(typed[1:], *words, status=1).stderr


def test_what_cannot_be_shown_is_explained():
    words = assemble(*ARM64, [(4, 0, 1), (24, 0, 1)])
    assert "did you mean 'work'" in annotate("wrok", *words, status=1).stderr
    for symbol in (["work"], []):
        assert "less than 60%" in annotate("--percent-limit", 60, *symbol, *words, status=1).stderr
    os.unlink("work.so")
    assert "file not found" in annotate(*words, status=1).stderr
    assert "vmlinux" in annotate("f", *made_up.Recording().add("f").words, status=1).stderr
    for options in (["a", "b"], ["made.data"], ["--prefix-strip", 1], ["--data-type"],
                    ["-M", "arm"]):
        annotate(*options, status=129)
