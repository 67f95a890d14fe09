"""Stacks on arm64, with and without signed return addresses."""
import gzip
import re

import stacks
from guest import Guest
from stacks import MAIN, assert_true

NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
SIGNED = "-mbranch-protection=pac-ret+leaf"
BRIEF = "-DMILLION=250000UL"
CALLERS = {
    "plain": ["-fomit-frame-pointer"],
    "static": ["-static", "-fuse-ld=gold"],
    "debug_frame": ["-g", "-gz", "-fomit-frame-pointer", *NO_TABLES],
    "no_tables": NO_TABLES,
    "nothing": ["-fomit-frame-pointer", *NO_TABLES],
    "signed": [SIGNED],
}
# With QEMU's own cheap signature in place of the architecture's cipher.
ARM64 = Guest(cpu_model="max,pauth-impdef=on,sve=off", programs={
    **{name: ["callers.c", *flags] for name, flags in CALLERS.items()},
    "deep": ["deep.c", SIGNED, BRIEF], "signal": ["signal.c", SIGNED, BRIEF],
    "awkward": ["awkward.c", SIGNED, "-DMILLION=3000000UL"],
    "uncopied": ["uncopied.c", SIGNED],
    "tall": ["tall.c", SIGNED, "-DMILLION=1000000000UL", "-DFRAME_SIZE=65536"],
    "small_frames": ["tall.c"],
    "stripped": ["callers.c", "-s", "-fomit-frame-pointer", *NO_TABLES]})
# Hardware that no other guest has, so that a missing Go skips only this boot.
GO = Guest(cpu_model="cortex-a72", programs={"deep": ["deep.go", "-ldflags=-s -w"]})


def recorded(command, name="stacks", rate=400):
    return (f"tacho record -q -e cpu-clock -g -F {rate} -o perf.data -- {command}\n"
            f"tacho script {' '.join(stacks.FIELDS)} | gzip >$OUT/{name}\n")


def read(result, name="stacks"):
    return stacks.parse(gzip.decompress((result.out / name).read_bytes()).decode())


@ARM64.check("grep -qw paca /proc/cpuinfo || exit\n"
             + "".join(recorded(f"{name} 6", name) for name in CALLERS))
def test_callers_are_found_however_they_were_built(result):
    for name in CALLERS:
        assert_true(read(result, name), MAIN + r"(parse|render);leaf($|;)", among="leaf")


@ARM64.check(recorded("deep 300 16", "many") + recorded("deep 100 2048", "large"))
def test_deep_stacks(result):
    assert_true(read(result, "many"), MAIN + r"(down;){301}bottom", among="bottom")
    assert_true(read(result, "large"), r";main;(down;){101}bottom", among="bottom")


def recorded_tall(name, options=""):
    """An emulated reader is slow, so the rate is low and a megabyte of stack has few frames."""
    return (f"tall 16 & sleep 1\ntacho record -q -e cpu-clock -g -F 50 -o {name}.data "
            f"{options or '-p $!'} -- sleep 10\nkill $!\n"
            f"tacho script -i {name}.data {' '.join(stacks.FIELDS)} | gzip >$OUT/{name}\n")


@ARM64.check(recorded_tall("machine", "-a")
             + "echo 2 >/proc/sys/kernel/perf_event_paranoid; chmod 777 . $OUT\n"
             + f"su user -c '{recorded_tall('user')}'")
def test_a_stack_beyond_the_kernels_copy_is_read_from_memory(result):
    for name in "machine", "user":
        found = [stack for stack in read(result, name) if stack.endswith("bottom")]
        whole = MAIN + "(descend;){16}bottom"
        assert all(re.match(rf"{whole}|\[cut: ", stack) for stack in found)
        assert sum(bool(re.match(whole, stack)) for stack in found) >= 10, name


@ARM64.check(recorded("timeout 4 small_frames 60 swap", rate=100))
def test_no_caller_is_from_another_moment(result):
    found = [stack for stack in read(result) if re.match(f"{MAIN}.*_leaf", stack)]
    mixed = [stack for stack in found if not re.search(r";(left|right);.*;\1_leaf", stack)]
    assert len(found) >= 10 and not mixed


# In one layout out of thirty, the handler's stack begins on a page that nothing has touched, and
# the kernel then copies none of it.
@ARM64.check("echo 0 >/proc/sys/kernel/randomize_va_space\n" + recorded("signal")
             + "echo 2 >/proc/sys/kernel/randomize_va_space")
def test_stacks_cross_signal_frames_and_the_vdso(result):
    assert_true(read(result), MAIN + r"raiser;.*;in_handler", among="in_handler")
    assert_true(read(result), MAIN + r"poll_clock;", among="clock_gettime")


@ARM64.check(recorded("awkward"))
def test_awkward_frames(result):
    assert_true(read(result), MAIN + r"(realigned|never_returns;last_words);leaf",
                among="main.*leaf")
    assert_true(read(result), r"^(?!\[cut).*;in_thread;leaf", among="in_thread")
    assert_true(read(result), r"^(?!\[cut)[^;]+;in_coroutine;leaf", among="in_coroutine")


@ARM64.check(recorded("uncopied in_handler", "handler") + recorded("uncopied sparse", "sparse"))
def test_what_the_kernel_cannot_copy_is_read_from_memory(result):
    handler, sparse = read(result, "handler"), read(result, "sparse")
    assert stacks.share(handler, MAIN + "raiser;.*;in_handler", among="in_handler") > 0.8
    assert stacks.share(sparse, MAIN + "sparse", among="sparse") > 0.8


@ARM64.check(recorded("stripped 15"))
def test_stripped_code_with_no_tables_is_read(result):
    assert_true(read(result), r"^\[unknown\];__libc_start_main[^;]*;[^;]+(;\[unknown\]){3}",
                among=r"__libc_start_main|^\[cut")


@GO.check(recorded("deep"))
def test_go_keeps_its_frame_pointer_under_the_stack_pointer(result):
    """A busy host has the goroutine preempted often, and mcall is then on another stack."""
    whole = r"^runtime\.goexit;runtime\.main;main\.main;(main\.down;){61}main\.bottom"
    assert_true(read(result), whole, among=r"main\.bottom(?!.*runtime\.mcall)")
