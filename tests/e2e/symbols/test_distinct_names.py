"""One name stands for one piece of code: overloads stay apart, and folded functions say so."""
import collections
import gzip
import os
import pathlib
import re
import shutil

import pytest

from support import CASES, peer, run, tacho

PAIRS = [("scale(int)", "scale(double)"),
         ("shapes::Box::area()", "shapes::Box::area() const"),
         ("shapes::Box::take() &", "shapes::Box::take() &&")]
FOLDED = "hot | never_called (folded)"


def record(*command, output="perf.data", recorder=tacho, options=("-g",)):
    recorder("record", "-o", output, "--no-bpf-event", "-e", "cpu-clock:u", "-F", 9999, *options,
             "--", *command)


def perf(*words):
    return run(peer("perf"), *words)


def leaves(*options):
    """The samples of each innermost function, inlined or not."""
    blocks = tacho("script", "-F", "ip,sym", *options).stdout.strip().split("\n\n")
    return collections.Counter(block.strip().splitlines()[0].split(None, 1)[1]
                               .removesuffix(" (inlined)") for block in blocks if block.strip())


def functions(*options):
    lines = tacho("script", "-G", "--no-inline", "-F", "ip,sym", *options).stdout.splitlines()
    return collections.Counter(line.split(None, 1)[1] for line in lines)


def overloads(build, *flags, compiler="g++"):
    return shutil.copy(build("overloads.cpp", *flags, compiler=peer(compiler)), "./overloads")


@pytest.mark.parametrize("compiler, flags", [("g++", "-g"), ("g++", "-g -flto"),
                                             ("g++", "-g -gsplit-dwarf"), ("clang++", "-g")])
def test_overloads_have_parameters_and_other_functions_have_none(build, compiler, flags):
    record(overloads(build, *flags.split(), compiler=compiler), 5, "all")
    # GCC gives a static function no linkage name, and its types are then shown without scopes.
    box = "Box" if compiler == "g++" else "shapes::Box"
    expected = {*sum(PAIRS, ()), "shift(int)", "shift(double)", "local(char const*, long)",
                f"local({box}&)", "mixed(int)", "mixed(double)", "scale<int volatile>", "alone",
                "single"}
    assert expected - set(leaves()) == set()


def test_inlined_overloads_stay_apart_in_dwarf_that_is_too_large_to_read_whole():
    pathlib.Path("large.cpp").write_text(
        "enum Large {" + "".join(f"E{number}," for number in range(300_000)) + "} large;")
    run(peer("g++"), "-O2", "-g", CASES / "overloads.cpp", "large.cpp")
    size = re.search(r"\.debug_info +(\d+)", run("size", "-A", "a.out").stdout)[1]
    assert int(size) > 2 << 20
    record("./a.out", 5, "all")
    expected = {"shift(int)", "shift(double)", "local(Box&)", "mixed(double)", "single"}
    assert expected <= set(leaves())


def test_top_keeps_overloads_apart(build):
    text = tacho("top", "--stdio", "-e", "cpu-clock:u", "--", overloads(build), 5).stdout
    assert "scale(int)" in text and "scale(double)" in text


@pytest.mark.parametrize("recorder", [tacho, perf])
def test_a_name_does_not_depend_on_what_was_sampled(build, recorder):
    record(overloads(build), 10, "all", recorder=recorder)
    found = functions()
    assert all(found[first] and not found[second] for first, second in PAIRS), found


def test_every_view_keeps_overloads_apart_when_the_binary_is_gone(build):
    record(overloads(build), 5)
    annotated = tacho("annotate", "--stdio", "-s", "scale").stdout
    os.remove("overloads")
    tacho("flame", "-o", "flame.svg")
    tacho("export", "--format", "pprof", "-o", "out.pb.gz")
    for text in [annotated, pathlib.Path("flame.svg").read_text(),
                 gzip.decompress(pathlib.Path("out.pb.gz").read_bytes()).decode("latin-1"),
                 tacho("report", "--stdio").stdout, tacho("script").stdout,
                 tacho("export", "--format", "folded").stdout]:
        assert "scale(int)" in text and "scale(double)" in text
    assert set(functions("-S", "scale")) == {"scale(int)", "scale(double)"}
    assert set(functions("-S", "scale(double)")) == {"scale(double)"}
    assert set(functions("-S", "_Z5scalei", "--no-demangle")) == {"_Z5scalei"}


def test_diff_sees_overloads_trade_places(build):
    record(overloads(build), 1, output="a.data")
    record("./overloads", 9, output="b.data")
    text = tacho("diff", "a.data", "b.data").stdout
    rows = re.findall(r" (more|less) .* (scale\S*)$", text, re.M)
    assert sorted(rows) == [("less", "scale(double)"), ("more", "scale(int)")]


def test_diff_follows_a_function_that_gains_an_overload(build):
    record(overloads(build), 10, output="b.data")
    run("objcopy", "--redefine-sym", "_Z5scaled=_Z5otherd", "overloads")
    record("./overloads", 10, output="a.data")
    assert functions("-i", "a.data")["scale"]
    assert set(re.findall(r"scale\S*", tacho("diff", "a.data", "b.data").stdout)) == {"scale(int)"}
    for before, after in ("a.data", "b.data"), ("b.data", "a.data"):
        picture = tacho("flame", "--diff", before, "-i", after, "--format", "svg", "-o", "-").stdout
        assert set(re.findall(r"<title>(scale\S*)", picture)) == {"scale(int)"}


@pytest.mark.parametrize("debug", ["-g", "-g0"])
@pytest.mark.parametrize("compiler, flags", [
    ("clang", "-ffunction-sections -fuse-ld=lld -Wl,--icf=all"),
    ("gcc", "-fno-ipa-icf -ffunction-sections -fuse-ld=gold -Wl,--icf=all"),
    ("gcc", "-DLINKAGE=static"),
], ids=["lld", "gold", "gcc"])
def test_folded_code_names_its_functions_and_an_alias_is_plain(build, compiler, flags, debug):
    # Only debug information tells this kind of alias from a function that a linker folded.
    alias = ["-DSTRONG_ALIAS"] if debug == "-g" or "icf=all" not in flags else []
    shutil.copy(build("folded.c", debug, *flags.split(), *alias, compiler=peer(compiler)), "folded")
    record("./folded")
    assert "folded.c:" not in tacho("script", "-G", "-S", "hot", "-F", "ip,sym,srcline").stdout
    os.remove("folded")
    found = functions()
    names = {name for name, _ in found.most_common(2)}
    assert FOLDED in names and names - {FOLDED} <= {"aliased", "__lib_aliased"}, found
    assert functions("-S", "hot") == {FOLDED: found[FOLDED]}


def test_a_function_without_debug_information_is_not_taken_for_an_alias():
    pathlib.Path("far.c").write_text(
        "int far(long n) { for (volatile long i = 0; i < n; i += 1); return (int)n; }")
    flags = ["-O2", "-ffunction-sections"]
    run(peer("clang"), *flags, "-c", "far.c")
    run(peer("clang"), *flags, "-g", "-fuse-ld=lld", "-Wl,--icf=all", CASES / "folded.c", "far.o")
    record("./a.out")
    assert functions()["far | hot | never_called (folded)"]


@pytest.mark.parametrize("flags", ["", "-static -fuse-ld=lld -Wl,--icf=safe"])
def test_constructors_and_the_c_librarys_aliases_are_plain(flags):
    pathlib.Path("heap.cpp").write_text("""#include <cstdlib>
        struct Heap { Heap(); };
        __attribute__((noinline)) Heap::Heap() {
            for (int i = 0; i < 20000000; i++) { void *volatile p = malloc(9); free(p); } }
        int main() { Heap heap; }""")
    run(peer("g++"), "-O2", *flags.split(), "heap.cpp")
    record("./a.out")
    found = [name for name, _ in functions().most_common(4)]
    assert "Heap::Heap" in functions() and any("malloc" in name for name in found)
    assert not any("folded" in name for name in found), found
