"""CPython's own frames, in Debian's build and in each interpreter of TACHO_TEST_PYTHON."""
import collections
import os
import platform
import re
import shutil
import subprocess

import pytest

import host
import stacks
import support
from recording import record, recorder

DEBIAN = "/usr/bin/python3"
PYTHONS = [DEBIAN, *filter(None, os.environ.get("TACHO_TEST_PYTHON", "").split(":"))]
OPTIONS = ("-e", "cpu-clock", "-g")
SHAPES, SPLIT = support.CASES / "shapes.py", support.CASES / "split.py"
each_python = pytest.mark.parametrize("python", PYTHONS)

Frame = collections.namedtuple("Frame", "name dso source")


def frames_read(tacho=support.tacho):
    """Each sample's frames, outermost first."""
    text = tacho("script", "-i", "perf.data", "-F", "ip,sym,dso,srcline", "--no-inline").stdout
    return [[Frame(*found) for found in
             reversed(re.findall(r"(?m)^\t\s*[0-9a-f]+ (.*) \((.*)\)(?:\n  (\S.*))?", block))]
            for block in text.split("\n\n") if block.strip()]


def python_stacks(samples):
    return [";".join(frame.name for frame in sample if frame.dso == "[python]")
            for sample in samples]


def shapes(python, *names):
    record(*OPTIONS, "--", python, SHAPES, *names)
    return python_stacks(frames_read())


def assert_reached(found, *callers):
    """spin() was reached through each of these, and hardly ever in another way."""
    patterns = [f"(?:{caller});spin$" for caller in callers]
    for pattern in patterns:
        assert sum(bool(re.search(pattern, stack)) for stack in found) >= 10, (
            pattern, collections.Counter(found).most_common(8))
    assert stacks.share(found, "|".join([*patterns, "^<module>;spin$"]), ";spin$") >= 0.995


def line_of(path, text):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line)


@each_python
def test_the_split_is_true(python):
    record(*OPTIONS, "--", python, SPLIT, 30)
    samples = frames_read()
    found = python_stacks(samples)
    counts = collections.Counter(found)
    ratio = counts["<module>;main;parse;leaf"] / counts["<module>;main;render;leaf"]
    assert ratio == pytest.approx(3, 0.1)

    possible = r"^<module>(;main(;(parse|render|rank)(;leaf)?|;pack|;[^;]*<listcomp>)?)?$"
    assert stacks.share(found, possible, "main|leaf") >= 0.995
    whole = sum(bool(stack) and sample[0].name == "_start" for sample, stack in zip(samples, found))
    assert whole >= 0.95 * (len(samples) - next(i for i, stack in enumerate(found) if stack))

    lines = collections.Counter((frame.name, frame.source) for sample in samples for frame in sample
                                if frame.dso == "[python]")
    for function, text in ("leaf", "x * 31"), ("parse", "3 * n"), ("pack", "zlib.compress"):
        hottest = next(source for (name, source), _ in lines.most_common() if name == function)
        assert hottest == f"split.py:{line_of(SPLIT, text)}"

    mixed = [";".join(frame.name for frame in sample) for sample in samples]
    assert stacks.share(mixed, r";<module>;main;parse;leaf", ";parse;leaf") >= 0.995
    assert stacks.share(mixed, r";main;pack;(.*;)?deflate", ";pack;") >= 0.8
    assert stacks.share(mixed, r";main;.+;rank;leaf", ";rank;leaf") >= 0.995
    assert stacks.share(mixed, "_PyEval_EvalFrameDefault", ";main") <= 0.005


@each_python
def test_names_are_qualified(python):
    assert_reached(shapes(python, "classes"), "classes;Outer.Inner.__init__", "classes;Outer.value",
                   "classes;decorated.<locals>.wrapper;Outer.method;Outer.method.<locals>.local")


@each_python
def test_generators_coroutines_and_any_alphabet(python):
    assert_reached(shapes(python, "suspended", "größe"), "^<module>;suspended;relay;produce",
                   "^<module>;suspended;run;.*;Handle._run;serve;fetch", "^<module>;größe;計算;𠮷")


THREADS = ("<module>;(until_told;)?threads",
           *(f"^Thread._bootstrap;.*;Thread.run;{name}" for name in ("left", "right")))


def assert_one_stack_a_thread():
    text = support.tacho("script", "-i", "perf.data", "-F", "tid,ip,sym").stdout
    seen = collections.defaultdict(set)
    for block in filter(str.strip, text.split("\n\n")):
        seen[block.split()[0]].update(re.findall(r"(?m) (left|right|threads)$", block))
    assert sorted(map(sorted, filter(None, seen.values()))) == [["left"], ["right"], ["threads"]]


@each_python
@pytest.mark.threads
def test_each_thread_has_its_own_frames(python):
    assert_reached(shapes(python, "threads"), *THREADS)
    assert_one_stack_a_thread()


@each_python
def test_in_namespaces_of_its_own(python):
    host.need_root()
    record(*OPTIONS, "--", "unshare", "--pid", "--mount-proc", "--fork", python, SHAPES, "threads")
    assert_reached(python_stacks(frames_read()), *THREADS)
    assert_one_stack_a_thread()


@each_python
def test_forked_workers(python):
    assert_reached(shapes(python, "forks", "forks_in_a_thread"),
                   *(f"^{root};forks;{work}" for root in ("<module>", "Thread.*")
                     for work in ("left", "right")))


@each_python
def test_a_thread_that_c_has_made(python):
    assert_reached(shapes(python, "callbacks"), "^called_back")


@each_python
@pytest.mark.skipif(platform.machine() != "x86_64", reason="lost.c is x86-64 assembly")
def test_python_frames_are_known_beyond_a_cut(python, build):
    shutil.copy(build("lost.c", "-shared"), "lost.so")
    record(*OPTIONS, "--", python, SHAPES, "lost")
    stacks.assert_true(stacks.read(), r"^\[cut: [^;]*;<module>;lost;lose_the_way", "lose_the_way")


def test_trampolines_add_no_frames():
    record(*OPTIONS, "--", support.peer("python3.12"), "-X", "perf", SHAPES, "größe")
    pid = support.tacho("script", "-G", "-F", "pid").stdout.split()[0]
    os.unlink(f"/tmp/perf-{pid}.map")
    stacks.assert_true(stacks.read(), "^_start;.*;<module>;größe;計算;𠮷;spin", "𠮷")


@each_python
def test_freed_code_lends_no_name_to_the_next(python):
    found = shapes(python, "reuse")
    assert stacks.share(found, r"made_\d\d[13579];odd|made_\d\d[02468];even", "odd|even") == 1
    assert len(set(re.findall(r"made_\d+", " ".join(found)))) > 100


@each_python
def test_freed_code_lends_no_line_to_the_next(python):
    record(*OPTIONS, "--", python, SHAPES, "reload")
    calls = {(caller.source, callee.name) for sample in frames_read()
             for caller, callee in zip(sample, sample[1:]) if callee.name in ("odd", "even")}
    assert calls == {("<string>:2", "even"), ("<string>:3", "odd")}


def test_a_second_mapping_of_the_interpreter_is_no_new_runtime():
    found = shapes(DEBIAN, "mapped_twice")
    assert found[-200:].count("<module>;mapped_twice;spin") >= 100


@each_python
def test_deep_recursion(python):
    found = shapes(python, "deep")
    assert stacks.share(found, "^<module>;deep;(descend;){501}spin", "descend;spin") == 1


def test_past_the_limit_on_frames_a_stack_is_marked():
    record(*OPTIONS, "-F", 200, "--", DEBIAN, SHAPES, "too_deep")
    marked = r"^\[cut: too many frames\];(descend;){5000,}spin"
    assert stacks.share(stacks.read(), marked, "descend;spin") == 1


@pytest.mark.usefixtures("undisturbed")
def test_the_owner_attaches_to_a_running_program(user):
    with user.start(DEBIAN, SHAPES, "until_told", stdin=subprocess.PIPE) as program:
        program.stdout.readline()
        with recorder("-g", "-p", program.pid, start=user.start) as running:
            program.communicate("\n")
            running.end()
    assert_reached(python_stacks(frames_read(user.tacho)), *THREADS)


def test_a_file_name_that_is_not_utf_8_keeps_its_bytes():
    name = os.fsdecode(b"caf\xe9 \xc3\xa9.py")
    with open(name, "w", encoding="utf-8") as copy:
        copy.write(SHAPES.read_text())
    record(*OPTIONS, "--", DEBIAN, name, "left")
    with open("perf.data", "rb") as recording:
        assert os.fsencode(name) in recording.read()
    assert_reached(python_stacks(frames_read()), "left")


def test_an_unknown_version_gives_native_frames_and_one_note(scratch):
    binary = bytearray(open(DEBIAN, "rb").read())
    symbols = support.run("nm", "-D", DEBIAN).stdout
    address = int(re.search(r"(\w+) R Py_Version", symbols)[1], 16)
    start, offset = (int(word, 16) for word in re.search(
        r"\.rodata +PROGBITS +(\w+) (\w+)", support.run("readelf", "-SW", DEBIAN).stdout).groups())
    for minor, reason in (99, "version is not one of 3.9 to 3.14"), (12, "memory is not laid out"):
        binary[address - start + offset + 2] = minor
        other = scratch / f"python3.{minor}"
        other.write_bytes(binary)
        other.chmod(0o755)
        messages = record(*OPTIONS, "--", other, SHAPES, "forks").stderr
        assert messages.count("Python shows native frames only") == 1 and reason in messages
        assert not any(python_stacks(frames_read()))
        assert stacks.share(stacks.read(), "^_start;.*_PyEval_EvalFrameDefault") > 0.8
