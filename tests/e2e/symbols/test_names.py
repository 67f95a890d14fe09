"""A sample has its true name, or none with the reason. It never has another function's."""
import collections
import http.server
import os
import pathlib
import re
import shutil
import struct
import threading
from unittest import mock

import pytest

import made_up
import stubs
from support import CASES, TACHO, peer, run, tacho

NO_ID = "-Wl,--build-id=none"
IDENTITIES = pytest.mark.parametrize("identity", ["-Wl,--build-id", NO_ID], ids=["id", "no-id"])
# Starts ./program, runs the command once it is mapped, and waits for it.
WHILE_RUNNING = "./program 100 & until [ /proc/$!/exe -ef program ]; do :; done; {}; wait"
# Without the last word, perf 6.1 takes a second to end.
RECORD = ("record", "-o", "perf.data", "--no-bpf-event")


def record(*command, options=(), recorder=tacho):
    return recorder(*RECORD, "-e", "cpu-clock:u", "-F", 2000, *options,
                    "--", *command)


def shares(*options):
    """Each name's share of the samples, and what tacho says about the names."""
    result = tacho("script", "-f", "-G", "--no-inline", "-F", "ip,sym", *options)
    counts = collections.Counter(line.split(None, 1)[1] for line in result.stdout.splitlines())
    total = sum(counts.values())
    return collections.Counter({name: n / total for name, n in counts.items()}), result.stderr


def assert_hot(name, *options):
    found, told = shares(*options)
    assert found[name] > 0.7 and "never_called" not in found, (found, told)


def assert_nameless(reason, *options):
    found, told = shares(*options)
    assert "really_hot" not in found and "never_called" not in found
    assert reason in told


def install(build, *flags):
    """Puts replaced.c at ./program, and its other build at ./decoy."""
    for name, more in [("program", []), ("decoy", ["-DDECOY"])]:
        shutil.copy(build("replaced.c", "-fno-toplevel-reorder", *flags, *more), name)


@IDENTITIES
def test_a_program_that_is_swapped_while_it_runs(build, identity):
    install(build, identity)
    record("sh", "-c", WHILE_RUNNING.format("mv decoy program"))
    assert_hot("really_hot")


@IDENTITIES
def test_two_builds_that_run_from_one_inode_have_their_own_names(build, identity):
    install(build, identity)
    shutil.copy(build("replaced.c", identity, "-DDECOY", "-Dreally_hot=second_hot"), "second")
    record("sh", "-c", "./program 60 && cp second program && ./program 60 && cp decoy program")
    found, _ = shares()
    assert found["really_hot"] > 0.25 and found["second_hot"] > 0.25 and not found["never_called"]


def test_a_program_with_large_tables_that_is_overwritten_during_the_run(build):
    install(build)
    run("gcc", "-O2", "-o", "program", CASES / "replaced.c", "-xassembler", "-Wa,--noexecstack",
        "-", input="x" * 5_000_000 + ": .byte 0\n")
    record("sh", "-c", "./program 100 && cp decoy program")
    assert_hot("really_hot")


@IDENTITIES
def test_lines_come_only_from_the_build_that_ran(build, identity):
    install(build, identity, "-g")
    record("./program", 30)

    def lines():
        return tacho("script", "-F", "ip,sym,srcline").stdout

    os.rename("program", "original")
    shutil.copy("original", "program")
    assert "spin.h:" in lines()
    shutil.copy("decoy", "program")
    assert "spin.h:" not in lines()
    assert_hot("really_hot")


@IDENTITIES
@pytest.mark.parametrize("swap", ["mv decoy program", "cp -p decoy program"])
def test_perfs_recording_of_a_program_that_was_swapped_later(build, each_perf, identity, swap):
    install(build, identity)
    os.mkdir("root")
    shutil.copy("program", "root")
    record("./program", 30, options=["--no-buildid-cache"], recorder=each_perf)
    assert_hot("really_hot")
    run(*swap.split())
    assert_nameless("not the build that ran")
    assert_hot("really_hot", "--symfs", "root")


@IDENTITIES
def test_perfs_recording_of_a_program_that_was_swapped_as_it_ran(build, each_perf, identity):
    install(build, identity)
    record("sh", "-c", WHILE_RUNNING.format("mv decoy program"),
           recorder=each_perf)
    assert "never_called" not in shares()[0]


def test_a_later_link_to_a_program_is_not_a_rewrite(build):
    install(build)
    record("./program", 30, options=["--no-buildid"],
           recorder=lambda *words: run(peer("perf"), *words))
    os.link("program", "cached")
    assert_hot("really_hot")
    shutil.copy("decoy", "program")
    assert_nameless("not the build that ran")


def test_perfs_cache_has_a_program_that_is_gone(build):
    install(build)
    record("./program", 30, recorder=lambda *words: run(peer("perf"), *words))
    os.unlink("program")
    assert_hot("really_hot")
    shutil.rmtree(".debug")
    assert_nameless("is not there")
    os.mkfifo("program")
    assert_nameless("not an ELF file")


@pytest.mark.root
@IDENTITIES
def test_a_program_in_a_container_that_has_gone(build, identity):
    install(build, identity)
    os.mkdir("app")
    os.rename("decoy", "app/program")
    record("unshare", "-mpf", "sh", "-c",
           "mount -t tmpfs none app && cp program app && app/program 100")
    assert_hot("really_hot")


@pytest.mark.root
def test_a_program_with_no_build_id_on_an_overlay(build, private_mounts):
    install(build, NO_ID)
    for folder in ("lower", "layers", "merged"):
        os.mkdir(folder)
    os.rename("program", "lower/program")
    run("mount", "-t", "tmpfs", "none", "layers")
    run("mkdir", "layers/upper", "layers/work")
    if run("mount", "-t", "overlay", "-o", "lowerdir=lower,upperdir=layers/upper,"
           "workdir=layers/work", "none", "merged", status=None).returncode:
        pytest.skip("this kernel has no overlayfs")
    record("merged/program", 30)
    assert_hot("really_hot")


@pytest.mark.parametrize("how", ["memfd", "deleted", "orphan"])
def test_code_with_no_path_as_an_ordinary_user(build, user, how):
    library = user.copy(build("replaced.c", "-shared", "-fPIC", NO_ID))
    record(build("hidden.c", "-D_GNU_SOURCE", "-ldl"), how, library, recorder=user.tacho)
    assert_hot("really_hot")


def test_more_programs_than_descriptors(build):
    install(build)
    for number in range(100):
        shutil.copy("program", f"copy{number}")
    limit = 60 + 4 * os.cpu_count()
    record("sh", "-c", "for copy in copy*; do ./$copy 1; done; ./program 30",
           recorder=lambda *words: run("prlimit", f"--nofile={limit}", TACHO, *words))
    for copy in pathlib.Path().glob("copy*"):
        copy.unlink()
    found, told = shares()
    assert found["really_hot"] > 0.5
    assert not re.search("is not(?! stripped)|cannot read", told), told


def test_a_stub_has_the_name_of_what_it_calls(build):
    program = stubs.program(build, "-no-pie")
    expected = {"before@plt": 1 / 16, "step@plt": 14 / 16, "after@plt": 1 / 16}
    addresses = stubs.instructions(program)
    tacho(*RECORD, "-e", stubs.breakpoints(addresses[name][0] for name in expected), program)
    assert shares()[0] == expected


@pytest.mark.parametrize("compiler, flags", [("gcc", "-gdwarf-4 -gsplit-dwarf"), ("clang", "-g")])
def test_an_inlined_call_is_a_frame_with_its_line(build, compiler, flags):
    record(build("inlined.c", *flags.split(), compiler=peer(compiler)), options=["-g"])
    text = tacho("script", "--inline", "-F", "ip,sym,srcline").stdout
    line = (CASES / "inlined.c").read_text().split("spin(n)")[0].count("\n") + 1
    inlined = re.findall(rf" spin\b.*\n +spin\.h:\d+.*\n.* cloned.*\n +inlined\.c:{line}\n", text)
    assert len(inlined) > 0.9 * text.count("\n\n")


def strip(build, *flags):
    """Leaves ./program stripped, with all else in ./symbols, and gives its build id."""
    install(build, "-g", *flags)
    run("objcopy", "--only-keep-debug", "program", "symbols")
    run("strip", "program")
    return "".join(re.findall(r"Build ID: (\w+)", run("readelf", "-n", "program").stdout))


def test_a_stripped_program_has_a_row_for_each_function(build):
    strip(build)
    record("./program", 30, options=["-g"])
    start = re.search(r"(\w+) T really_hot", run("nm", "symbols").stdout)[1]
    result = tacho("report", "--stdio", "-q", "--no-children", "-g", "none", "-s", "sym")
    share, *_, name = result.stdout.strip().splitlines()[0].split()
    assert float(share.rstrip("%")) > 70 and int(name, 16) == int(start, 16)
    assert_nameless("is stripped")


def test_mini_debug_info(build):
    strip(build)
    run("objcopy", "--strip-debug", "symbols")
    run(peer("xz"), "symbols")
    run("objcopy", "--add-section", ".gnu_debugdata=symbols.xz", "program")
    record("./program", 30)
    assert_hot("really_hot")


def test_a_debug_link_must_have_its_checksum(build):
    strip(build, NO_ID)
    run("objcopy", "--add-gnu-debuglink=symbols", "program")
    os.mkdir(".debug")
    os.rename("symbols", ".debug/later")
    run("objcopy", "--only-keep-debug", "decoy", "symbols")
    record("./program", 30)
    assert_nameless("is stripped")
    os.rename(".debug/later", ".debug/symbols")
    assert_hot("really_hot")


def by_build_id(identity):
    return f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"


def test_a_debug_file_under_its_build_id(build):
    identity = strip(build)
    record("./program", 30)
    os.renames("symbols", by_build_id(identity))
    os.renames("program", f"root{os.getcwd()}/program")
    assert_hot("really_hot", "--symfs", "root")


def record_with_a_link_to_nothing():
    run("objcopy", "--add-gnu-debuglink=symbols", "program")
    os.rename("symbols", "later")
    record("./program", 30)
    os.rename("later", "symbols")


def test_a_debug_link_beside_a_binary_that_lies_directly_in_symfs(build):
    strip(build)
    record_with_a_link_to_nothing()
    for name in "program", "symbols":
        os.renames(name, f"root/{name}")
    assert_hot("really_hot", "--symfs", "root")


@pytest.mark.parametrize("fault", ["cut", "moved"])
def test_a_useless_debug_file_does_not_hide_a_good_one(build, fault):
    """prelink moves a binary's addresses, and keeps its build id."""
    identity = strip(build)
    record_with_a_link_to_nothing()
    run("objcopy", "--change-addresses=4096", "symbols", "useless")
    if fault == "cut":
        pathlib.Path("useless").write_bytes(pathlib.Path("symbols").read_bytes()[:2000])
    os.renames("useless", by_build_id(identity))
    for name in "program", "symbols":
        os.renames(name, f"root{os.getcwd()}/{name}")
    assert_hot("really_hot", "--symfs", "root")


def test_a_debug_file_has_the_local_names_that_a_symbol_table_lost(build):
    identity = strip(build)
    run("objcopy", "--add-symbol=global_only=.text:0,function,global", "program")
    record("./program", 30)
    os.renames("symbols", by_build_id(identity))
    os.renames("program", f"root{os.getcwd()}/program")
    assert_hot("really_hot", "--symfs", "root")


@pytest.mark.parametrize("moved, name", [(0, "in_module"), (0x200000, "[unknown]")])
def test_kallsyms_of_another_boot_does_not_say_where_a_module_was(moved, name):
    recording = made_up.Recording()
    start = made_up.KERNEL + (1 << 28)
    recording.data += made_up.record(
        1, struct.pack("<iIQQQ", -1, 0, start, 0x1000, 0) + b"[driver]\0", misc=1)
    recording.address = lambda _: start + 8
    words = recording.add("any").words
    pathlib.Path("kallsyms").write_text(
        f"{made_up.KERNEL + moved:x} T _text\n{start:x} t in_module\t[driver]\n")
    assert shares(*words)[0] == {name: 1}


def test_debuginfod_is_asked_only_when_it_is_set(build, monkeypatch):
    identity = strip(build)
    os.renames("symbols", f"buildid/{identity}/debuginfo")
    record("./program", 30)
    assert_nameless("DEBUGINFOD_URLS")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
            monkeypatch.setenv("no_proxy", "127.0.0.1")
            assert_hot("really_hot")
        finally:
            server.shutdown()


@pytest.mark.parametrize("mangling", ["legacy", "v0"])
def test_rust_is_demangled(mangling, monkeypatch):
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "1")
    run(peer("rustc"), "-O", "-g", "-Zunstable-options", f"-Csymbol-mangling-version={mangling}",
        CASES / "generic.rs")
    record("./generic", options=["-g"])
    assert_hot("generic::Work<T>::run" if mangling == "legacy" else "<generic::Work<u32>>::run")
    assert "generic::step" in tacho("script", "--inline", "-F", "ip,sym").stdout


def test_the_vdso_is_named(build):
    pathlib.Path("clock.c").write_text(
        "#include <time.h>\nint main(void) { struct timespec t;"
        "for (int i = 0; i < 10000000; i++) clock_gettime(CLOCK_MONOTONIC_COARSE, &t); }")
    run("gcc", "-o", "clock", "clock.c")
    record("./clock", options=["-F", 10000])
    found, _ = shares("--dsos", "[vdso]")
    assert sum(share for name, share in found.items() if "clock_gettime" in name) > 0.9


def kernel_names(*options):
    found, _ = shares("--dsos", "[kernel.kallsyms]", *options)
    return set(found) - {"[unknown]"}


@pytest.mark.root
def test_kernel_names_are_kept_and_a_moved_list_is_relocated():
    command = [*RECORD, "-e", "cpu-clock", "-F", 5000, "dd", "if=/dev/zero",
               "of=/dev/null", "bs=1", "count=100000"]
    pathlib.Path("empty").touch()
    tacho(*command)
    assert any("read" in name for name in kernel_names("--kallsyms", "empty"))

    run(peer("perf"), *command)
    with open("/proc/kallsyms") as running, open("moved", "w") as moved:
        moved.writelines(f"{int(line[:16], 16) - 0x200000:x}{line[16:]}"
                         for line in running if line[0] == "f")
    assert kernel_names("--kallsyms", "moved") == kernel_names() != set()
    assert kernel_names("--kallsyms", "empty") == set()


def cache_moved_kallsyms(has_anchor):
    """As perf would have in another boot, but with marked names."""
    recorded = re.search(r"(\w+) \[kernel", tacho("buildid-list").stdout)[1]
    copy = pathlib.Path("cache/.build-id", recorded[:2], recorded[2:], "kallsyms")
    copy.parent.mkdir(parents=True)
    with open("/proc/kallsyms") as lines, copy.open("w") as moved:
        for address, kind, name in (line.split() for line in lines if "[" not in line):
            mark = "" if has_anchor and name in ("_text", "_stext") else "copied_"
            print(f"{max(int(address, 16) - 0x200000, 0):x}", kind, mark + name, file=moved)


@pytest.mark.root
@pytest.mark.parametrize("has_anchor", [True, False])
def test_perfs_copy_of_the_kernels_list_is_used_if_it_can_be_relocated(has_anchor):
    run(peer("perf"), *RECORD, "-e", "cpu-clock:k", "dd", "if=/dev/zero",
        "of=/dev/null", "bs=1", "count=50000")
    running = kernel_names()
    cache_moved_kallsyms(has_anchor)
    with mock.patch.dict(os.environ, PERF_BUILDID_DIR="cache"):
        assert kernel_names() == {"copied_" * has_anchor + name for name in running} != set()


@pytest.mark.root
def test_a_recorder_that_cannot_place_the_kernel_takes_no_names_from_perfs_copy():
    hidden = ("setpriv", "--bounding-set", "-syslog")
    if int(run(*hidden, "head", "-n1", "/proc/kallsyms").stdout.split()[0], 16):
        pytest.skip("every user is shown the kernel's addresses here")
    words = (*RECORD, "-e", "cpu-clock:k", "dd", "if=/dev/zero", "of=/dev/null", "bs=1",
             "count=50000")
    tacho(*words)
    cache_moved_kallsyms(has_anchor=True)
    with mock.patch.dict(os.environ, PERF_BUILDID_DIR="cache"):
        run(*hidden, TACHO, *words)
        lines = tacho("script", "-F", "ip,sym").stdout.splitlines()
    assert {line.split()[1] for line in lines} == {"[unknown]"}


@pytest.mark.root
def test_a_kernel_image_is_used_only_if_it_is_the_recorded_one():
    run(peer("perf"), *RECORD, "-e", "cpu-clock:k", "dd", "if=/dev/zero",
        "of=/dev/null", "bs=1", "count=50000")
    recorded = re.search(r"(\w+) \[kernel", tacho("buildid-list").stdout)[1]
    pathlib.Path("image.s").write_text(
        ".globl _text, _stext\n_text:\n_stext:\n.type all_of_it, %function\n"
        "all_of_it: .fill 16\n.size all_of_it, 1 << 30\n")
    for image, identity in [("right", recorded), ("wrong", "12345678")]:
        run("gcc", "-nostdlib", "-static", f"-Wl,-e_text,--build-id=0x{identity}", "-o", image,
            "image.s")
    assert kernel_names("-k", "right") == {"all_of_it"}
    assert recorded in tacho("script", "-k", "wrong", status=1).stderr


def record_jit(build, how, *before, **options):
    pid = int(record(*before, build("jit.c"), how, **options).stdout)
    return pathlib.Path(f"/tmp/perf-{pid}.map" if how == "map" else f"jit-{pid}.dump")


def assert_both_ran():
    found, told = shares()
    assert 0.1 < found["jit_first"] < 0.45 and found["jit_second"] > 0.5, (found, told)


@pytest.mark.parametrize("how", ["map", "dump"])
def test_jit_names_outlast_their_file(build, how):
    record_jit(build, how).unlink()
    assert_both_ran()


@pytest.mark.root
@pytest.mark.parametrize("how", ["map", "dump"])
def test_jit_names_in_a_container_that_has_gone(build, how):
    script = f"exec 3<{build('jit.c')} && mount -t tmpfs none /tmp && cd /tmp && /dev/fd/3 {how}"
    record("unshare", "-mpf", "--mount-proc", "sh", "-c", script)
    assert_both_ran()


def test_perfs_recording_needs_no_injection_and_its_clock_decides(build, each_perf):
    record_jit(build, "dump", options=["-k", "mono"], recorder=each_perf)
    assert_both_ran()
    record_jit(build, "dump", recorder=each_perf)
    found, told = shares()
    assert not found["jit_first"] and not found["jit_second"] and "ambiguous" in told


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="jit_reuse.c is x86-64 code")
def test_an_address_that_a_map_gives_twice(build):
    pid = record("sh", "-c", f"echo $$; exec {build('jit_reuse.c')}").stdout.strip()
    os.unlink(f"/tmp/perf-{pid}.map")
    names = re.findall(r"jit_\w+", tacho("script", "-F", "ip,sym").stdout)
    found, _ = shares()
    assert names == sorted(names)
    assert found["jit_first"] < 0.45 and 0.3 < found["jit_second"] < 0.9


def test_a_runtime_with_no_map_is_told_its_flag(build):
    shutil.copy(build("jit.c"), "node")
    record("./node", "silent")
    assert "run node with --perf-basic-prof" in shares()[1]
