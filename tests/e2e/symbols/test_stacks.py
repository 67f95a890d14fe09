"""After plain `record -g`, stacks are true however the program was built, or are marked as cut."""
import os
import platform
import re

import pytest

import stacks
import support
import stubs
from stacks import MAIN, assert_true, record, share
from support import CASES, peer, run, tacho

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
BRIEF = "-DMILLION=400000UL"
CALLERS = MAIN + r"(parse|render);leaf($|;)"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-fuse-ld=bfd"]),
    ("gcc", ["-fuse-ld=gold", "-no-pie"]),
    ("clang", ["-fuse-ld=lld"]),
    ("clang", ["-fuse-ld=lld", "-no-pie"]),
    ("gcc", ["-static"]),
    ("gcc", ["-g", "-gz", *NO_TABLES]),
    ("gcc", ["-fomit-frame-pointer", *NO_TABLES]),
    ("gcc", ["-fno-omit-frame-pointer", "-momit-leaf-frame-pointer"]),
    ("gcc", ["-fno-omit-frame-pointer", "-momit-leaf-frame-pointer", *NO_TABLES]),
    ("clang", ["-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer", *NO_TABLES]),
], ids=lambda value: value if isinstance(value, str) else " ".join(value))
def test_callers_are_found_however_they_were_built(build, compiler, flags):
    found = record(build("callers.c", *flags, compiler=compiler), 4)
    assert_true(found, CALLERS, among="leaf")
    assert 0.6 < share(found, "parse", among="leaf") < 0.9


@pytest.mark.skipif(platform.machine() != "x86_64", reason="arm64 code keeps its frame records")
def test_stripped_code_with_no_tables_and_no_frame_pointers_is_read(build):
    found = record(build("callers.c", "-s", "-fomit-frame-pointer", *NO_TABLES), 4)
    assert_true(found, r"^\[unknown\];__libc_start_main[^;]*;[^;]+(;\[unknown\]){3}$",
                among=r"\[unknown\]$")


@pytest.mark.threads
def test_a_deep_stack_keeps_every_frame(build):
    found = record(build("deep.c", BRIEF), 300, 16, rate=1000)
    assert_true(found, MAIN + r"(down;){301}bottom", among="bottom")


def test_a_stack_larger_than_the_copy_joins_the_frame_pointers(build):
    found = record(build("deep.c", BRIEF), 100, 2048, rate=1000)
    assert_true(found, r";main;(down;){101}bottom", among="bottom")


def test_a_stack_past_both_the_copy_and_the_frame_pointers_says_so(build):
    support.tacho("record", "-o", "perf.data", "-e", "cpu-clock:u", "--per-thread", "-g",
                  build("deep.c", BRIEF), 400, 2048)
    assert_true(stacks.read(), r"^\[cut: stack copy ran out\];(down;){100,}bottom", among="bottom")


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_stacks_cross_signal_frames_and_the_vdso(build, flags):
    found = record(build("signal.c", BRIEF, *flags), rate=2000)
    assert_true(found, MAIN + r"raiser;.*;in_handler", among="in_handler")
    assert_true(found, MAIN + r"poll_clock;[^;]*clock_gettime[^;]*;", among="clock_gettime[^;]*;")


def test_awkward_frames(build):
    found = record(build("awkward.c"))
    callers = ["realigned", "never_returns;last_words"]
    callers += ["frame_in_rbx;clobber"] * (platform.machine() == "x86_64")
    for caller in callers:
        assert_true(found, f"{MAIN}{caller};leaf", among=caller.split(";")[-1])
    assert_true(found, r"^[^;[]*(\[unknown\])?;[^;]+;in_thread;leaf", among="in_thread")
    assert_true(found, r"^(__start_?context|\[unknown\]);in_coroutine;leaf", among="in_coroutine")


def test_a_stub_in_the_plt_has_its_caller_at_every_instruction(build):
    """On x86-64 the first call, which binds it, pushes a word halfway through."""
    program = stubs.program(build, "-no-pie", "-fcf-protection=none", "-Wl,-z,lazy")
    for number, address in enumerate(stubs.instructions(program)["step@plt"]):
        tacho("record", "-o", "perf.data", "-g", "-e", stubs.breakpoints([address]), program)
        found = stacks.read()
        assert len(found) == (1 if number > 0 and platform.machine() == "x86_64" else 14)
        assert all(re.fullmatch(MAIN + "step@plt", stack) for stack in found), found


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]])
def test_go(flags, scratch):
    run(peer("go"), "build", *flags, "-o", "leaf", CASES / "leaf.go",
        env={**os.environ, "CGO_ENABLED": "0"})
    whole = r"^runtime\.goexit[^;]*;runtime\.main;main\.main;main\.handleRequest;main\.hotLoop"
    assert_true(record(scratch / "leaf", rate=500), whole, among="hotLoop")


def test_node():
    node = peer("node")
    found = record("sh", "-c", 'exec "$0" --perf-basic-prof --no-opt --no-logfile-per-isolate '
                   '--interpreted-frames-native-stack "$1"', node, CASES / "through.js")
    pid = tacho("script", "-G", "-F", "pid").stdout.split()[0]
    os.unlink(f"/tmp/perf-{pid}.map")
    assert_true(found, r"^_start;.*outer[^;]*;.*inner[^;]*;.*Json", among="JsonStringif")


def test_cpython():
    """With `dwarf` nothing reads the interpreter's frames, so its trampolines are what is left."""
    tacho("record", "-o", "perf.data", "-e", "cpu-clock", "--call-graph", "dwarf,32768", "--",
          peer("python3.12"), "-X", "perf", CASES / "through.py")
    found = stacks.read()
    pid = tacho("script", "-G", "-F", "pid").stdout.split()[0]
    os.unlink(f"/tmp/perf-{pid}.map")
    step = r";_PyEval_EvalFrameDefault;"
    assert_true(found, rf"^_start;.*py::outer[^;]*{step}.*map_next;.*py::inner", among="py::inner")


def test_an_ordinary_user_gets_stacks(build, user):
    assert_true(record(build("callers.c"), 4, tacho=user.tacho), CALLERS, among="leaf")


def test_perf_reads_the_stacks_that_tacho_stored(build, each_perf):
    record(build("callers.c"), 4)
    assert_true(stacks.parse(each_perf("script", *stacks.FIELDS).stdout), CALLERS, among="leaf")


@pytest.mark.threads
def test_perfs_own_copies_are_unwound_frame_for_frame(build, each_perf):
    each_perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "--call-graph", "dwarf",
              "-F", 1000, "--no-bpf-event", "--", build("awkward.c"))

    def offsets(text):
        """Only the low bits: the newest perf prints run-time addresses, and the older offsets."""
        return [re.findall(r"[0-9a-f]{3}$", block, re.M) for block in text.strip().split("\n\n")]
    ours = offsets(tacho("script", "-F", "ip", "--no-inline").stdout)
    theirs = offsets(each_perf("script", "-F", "ip", "--no-inline").stdout)
    assert len(ours) == len(theirs) > 50
    # perf takes the end of a coroutine's stack for the end of the function before it.
    pairs = [pair for *pair, stack in zip(ours, theirs, stacks.read()) if "coroutine" not in stack]
    assert sum(a[:len(b)] == b and len(b) > 1 for a, b in pairs) >= 0.95 * len(pairs)
