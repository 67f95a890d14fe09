"""What is read from ELF and DWARF, address by address, against binutils and llvm-symbolizer."""
import os
import pathlib
import random
import re
import shutil

import pytest

import stubs
from support import BUILD, CASES, ROOT, peer, run

SYMBOLIZE = BUILD / "tests" / "unit" / "symbolize"
# Real code, with plenty of inlining, that is quick to compile.
SOURCES = [ROOT / "src" / "base" / f"{name}.c" for name in ("cursor", "id_map")]
SOURCE_FLAGS = ["-O2", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}/src"]


def frames(binary, addresses):
    """For each address, a list of (function, "file:line")."""
    text = run(SYMBOLIZE, binary, input="".join(f"{at:x}\n" for at in addresses)).stdout
    return [[tuple(frame.rsplit(" ", 1)) for frame in line.split("\t")]
            for line in text.splitlines()]


def names(binary, addresses):
    return [stack[-1][0] for stack in frames(binary, addresses)]


def sections(binary):
    """Each section's (address, offset, size)."""
    rows = re.findall(r"\] (\.\S+) +\S+ +(\w+) (\w+) (\w+)", run("readelf", "-SW", binary).stdout)
    return {name: [int(field, 16) for field in fields] for name, *fields in rows}


def symbols(binary):
    rows = re.findall(r"^(\w+) \w (\S+)$", run(peer("llvm-nm"), binary).stdout, re.M)
    return {name: int(address, 16) for address, name in rows}


def code_addresses(binary, most=1500):
    start, _, size = sections(binary)[".text"]
    return range(start, start + size, size // most + 1)


def comparable(stack):
    """The outermost name is a symbol's, and peers choose other aliases."""
    places = ["" if place.endswith(":0") else os.path.normpath(place) for _, place in stack]
    return [name for name, _ in stack[:-1]], places


def assert_agrees_with_llvm(binary, reference=None):
    addresses = code_addresses(binary)
    text = run(peer("llvm-symbolizer"), "--no-demangle", "--output-style=LLVM",
               "-e", reference or binary, input="".join(f"{at:#x}\n" for at in addresses)).stdout
    expected = [comparable(re.findall(r"(.*)\n(.*):\d+$", block, re.M))
                for block in text.strip().split("\n\n")]
    assert sum(len(inlined) > 0 for inlined, _ in expected) > 10
    assert [comparable(stack) for stack in frames(binary, addresses)] == expected


def compile_sources(compiler, *flags, output="library.so"):
    run(peer(compiler), *SOURCE_FLAGS, *flags, "-o", output, *SOURCES)
    return pathlib.Path(output).resolve()


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-4 -gz=zlib-gnu"),
    ("gcc", "-gdwarf-5 -gdwarf64 -gz"),
    ("gcc", "-g -flto"),
    ("clang", "-gdwarf-4"),
    ("clang", "-gdwarf-5 -ffunction-sections"),
])
def test_lines_and_inlined_calls_are_llvm_symbolizers(compiler, flags):
    assert_agrees_with_llvm(compile_sources(compiler, *flags.split()))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf_gives_what_whole_dwarf_does(compiler, version):
    whole = compile_sources(compiler, f"-gdwarf-{version}", output="whole.so")
    split = compile_sources(compiler, f"-gdwarf-{version}", "-gsplit-dwarf")
    assert_agrees_with_llvm(split, whole)
    if (compiler, version) != ("gcc", 5):  # which no packer here can read
        run(peer("llvm-dwp"), "-o", f"{split}.dwp", *pathlib.Path().glob("*.dwo"))
        for loose in pathlib.Path().glob("*.dwo"):
            loose.unlink()
        assert_agrees_with_llvm(split, whole)


def test_type_units_do_not_hide_a_split_unit():
    whole = compile_sources("gcc", "-gdwarf-5", output="whole.so")
    split = compile_sources("gcc", "-gdwarf-5", "-gsplit-dwarf", "-fdebug-types-section")
    assert_agrees_with_llvm(split, whole)


@pytest.mark.parametrize("flags, link", [([], ".gnu_debugaltlink"), (["-5"], ".debug_sup")])
def test_entries_that_dwz_moved_to_a_shared_file_are_followed(flags, link):
    library = compile_sources("gcc", "-g")
    for copy in ("original.so", "twin.so"):
        shutil.copy(library, copy)
    run(peer("dwz"), *flags, "-m", "shared.debug", "-r", library, "twin.so")
    assert link in sections(library)
    assert_agrees_with_llvm(library, "original.so")


def test_sections_compressed_by_zstd_are_read():
    library = compile_sources("gcc", "-g")
    if run("objcopy", "--compress-debug-sections=zstd", library, "z.so", status=None).returncode:
        pytest.skip("this objcopy has no zstd")
    assert_agrees_with_llvm("z.so", library)


def test_code_that_the_linker_dropped_lends_no_lines_to_other_code():
    pathlib.Path("gc.c").write_text(
        "static inline __attribute__((always_inline)) void pad(void) { asm(\".fill 20000\"); }\n"
        "void dropped(void) { pad(); }\n"
        "int main(void) { return 0; }\n")
    run("gcc", "-g", "-O2", "-ffunction-sections", "-Wl,--gc-sections", "-o", "gc", "gc.c")
    at = symbols("gc")
    assert frames("gc", [at["main"], at["_start"]]) == [
        [("main", f"{os.getcwd()}/gc.c:3")], [("_start", "??:0")]]


def test_folded_functions_do_not_mix_their_calls_and_lines():
    pathlib.Path("twins.c").write_text("".join(
        f'static inline void inner_{name}(void) {{ asm("nop"); }}\n'
        f"void {name}(void) {{ inner_{name}(); }}\n" for name in ("one", "two")))
    run(peer("clang"), "-g", "-O2", "-shared", "-ffunction-sections", "-fuse-ld=lld",
        "-Wl,--icf=all", "-o", "twins.so", "twins.c")
    at = symbols("twins.so")
    assert at["one"] == at["two"]
    assert frames("twins.so", [at["one"]]) == [
        [("inner_one", f"{os.getcwd()}/twins.c:1"), ("one", f"{os.getcwd()}/twins.c:2")]]


def link_bare(target, *flags):
    run(peer("clang"), f"--target={target}-linux-gnu", "-O1", "-g", "-fPIC", "-shared", "-nostdlib",
        "-fuse-ld=lld", *flags, "-o", "bare.so", CASES / "bare.c")
    return symbols("bare.so")


@pytest.mark.parametrize("target", ["x86_64", "i386", "aarch64", "aarch64_be", "powerpc"])
def test_any_class_and_byte_order(target):
    at = link_bare(target)
    function = frames("bare.so", range(at["preferred"], at["preferred"] + 32))
    assert function[0][-1][0] == "preferred"
    assert ["inner", "preferred"] in [[name for name, _ in stack] for stack in function]
    assert names("bare.so", range(at["sizeless"] + 12, at["sizeless"] + 48, 16)) == [
        "sizeless", "unexported", "??"]


def test_a_symbol_with_no_size_does_not_swallow_stripped_code():
    at = link_bare("x86_64", "-Wl,--build-id=none")
    run(peer("llvm-objcopy"), "--strip-all", "bare.so")
    assert names("bare.so", [at["sizeless"], at["unexported"]]) == ["sizeless", "??"]


def test_a_library_with_no_section_headers_keeps_its_exported_names():
    at = link_bare("x86_64")
    run(peer("llvm-objcopy"), "--strip-sections", "bare.so")
    assert names("bare.so", [at["preferred"] + 1, at["unexported"]]) == ["preferred", "??"]


ARM64 = "aarch64-linux-gnu-gcc"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-fuse-ld=bfd"),
    ("gcc", "-fuse-ld=gold"),
    ("gcc", "-fuse-ld=lld"),
    ("gcc", "-fcf-protection -Wl,-z,ibtplt"),
    ("gcc", "-fcf-protection -fuse-ld=lld -Wl,-z,force-ibt"),
    ("gcc", "-no-pie -Wl,-z,now"),
    (ARM64, ""),
    (ARM64, "-no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt"),
])
def test_every_byte_of_a_stub_has_the_name_that_objdump_gives(build, compiler, flags):
    program = stubs.program(build, *flags.split(), compiler=peer(compiler))
    found = stubs.instructions(program, compiler.replace("gcc", "objdump"))
    expected = {address: name for name, addresses in found.items() for address in addresses}
    assert "step@plt" in expected.values()
    assert names(program, expected) == list(expected.values())


def test_a_stub_for_an_indirect_function_is_named_after_it(build):
    program = build("callers.c", "-static")
    start, _, size = sections(program).get(".iplt") or sections(program)[".plt"]
    assert "strlen@plt" in names(program, range(start, start + size, 8))


@pytest.mark.parametrize("flags", [
    ["-ldflags=-w"],
    ["-buildmode=pie", "-ldflags=-w"],
    ["-buildmode=pie", "-ldflags=-w -linkmode=external -extld=gcc -extldflags=-fuse-ld=lld"],
], ids=["plain", "pie", "external"])
def test_stripped_go_has_names_and_lines(flags):
    run(peer("go"), "build", *flags, "-o", "leaf", CASES / "leaf.go",
        env={**os.environ, "CC": "gcc", "CGO_ENABLED": "1"})
    at = symbols("leaf")["main.handleRequest"]
    run("strip", "leaf")
    line = (CASES / "leaf.go").read_text().split("func handleRequest")[0].count("\n") + 1
    assert frames("leaf", [at]) == [[("main.handleRequest", f"{CASES}/leaf.go:{line}")]]


@pytest.mark.parametrize("mode", ["exe", "pie"])
def test_go_without_dwarf_has_the_inlined_calls_that_dwarf_gives(mode):
    source = CASES / "inlined.go"
    run(peer("go"), "build", f"-buildmode={mode}", "-o", "whole", source)
    run(peer("go"), "build", f"-buildmode={mode}", "-ldflags=-w", "-o", "bare", source)
    assert ".debug_info" not in sections("bare")
    at = symbols("bare")["main.outer"]
    assert [("main.inner", f"{source}:5"), ("main.middle", f"{source}:9"),
            ("main.outer", f"{source}:15")] in frames("bare", range(at, at + 80))
    addresses = code_addresses("whole")
    pairs = [(comparable(ours), comparable(theirs)) for ours, theirs
             in zip(frames("bare", addresses), frames("whole", addresses)) if len(theirs) > 1]
    assert len(pairs) > 200
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


def mutations(data, spans, count):
    chance = random.Random(1)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(chance.choice([1, 2, 10])):
            start, size = chance.choice(spans)
            changed[start + chance.randrange(size)] = chance.choice([0, 255, chance.randrange(256)])
        yield changed


def test_damaged_dwarf_costs_no_symbol_and_no_damage_crashes():
    library = compile_sources("clang", "-g")
    data, parts = library.read_bytes(), sections(library)
    addresses = code_addresses(library, 100)
    expected = names(library, addresses)
    debug = [part[1:] for name, part in parts.items() if name.startswith(".debug")]
    for changed in mutations(data, debug, 20):
        pathlib.Path("changed").write_bytes(changed)
        assert names("changed", addresses) == expected

    everywhere = [(0, 64), (len(data) - 2000, 2000), *(part[1:] for part in parts.values())]
    files = [*mutations(data, [span for span in everywhere if span[1]], 600),
             *(data[:size] for size in range(0, len(data), 500))]
    for number, changed in enumerate(files):
        pathlib.Path(str(number)).write_bytes(changed)
    run(BUILD / "tests" / "fuzz" / "fuzz_elf", *range(len(files)))
