"""With no flags, a JVM's stacks run through the kernel, native code and Java, and are true.

The machine's JDK is always tested, and so is each home in the colon-separated TACHO_TEST_JAVA.
"""
import collections
import contextlib
import os
import pathlib
import platform
import re
import tempfile

import pytest

import bytecode
import host
import support
from stacks import assert_true, share
from support import CASES, need_public, peer, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="read only on x86-64")

HOMES = [home for home in os.environ.get("TACHO_TEST_JAVA", "").split(":") if home]
SOURCES = CASES / "java"
# From the thread's root, through the launcher, to the class's main.
ROOT = r"^(?!\[cut)[^;]+;[^;]+;(?:[^;.]+;)+"
# What a sample may add below any Java method: the VM's helpers, stubs, and the kernel.
BELOW = r"(;[^;.]+(\.[a-z]+(\.\d+)?)*)*$"
FRAME = re.compile(r"^\t *[0-9a-f]+ (.*) \((\S+)\)\n(?:  (.*)\n)?", re.M)


@pytest.fixture(scope="module", params=[None, *HOMES], ids=lambda home: home or "default")
def jdk(request):
    """Its bin folder."""
    java = pathlib.Path(request.param, "bin/java") if request.param else peer("java")
    settings = run(java, "-XshowSettings:properties", "-version").stderr
    return pathlib.Path(re.search(r"java\.home = (.*)", settings)[1], "bin")


@pytest.fixture(scope="module")
def classes():
    javac = pathlib.Path(peer("javac")).resolve()
    headers = javac.parents[1] / "include"
    # Another user must be able to read them.
    with tempfile.TemporaryDirectory(prefix="tacho-test-", dir="/tmp") as name:
        folder = pathlib.Path(name)
        folder.chmod(0o755)
        run(javac, "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "--release", 11, "-d", folder,
            *SOURCES.glob("*.java"))
        for source in SOURCES.glob("*.c"):
            run("gcc", "-O2", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{headers}",
                f"-I{headers}/linux", source, "-o", folder / f"lib{source.stem}.so")
        yield folder


def java_command(jdk, classes, *words):
    return [str(jdk / "java"), "-XX:-UsePerfData", f"-Djava.library.path={classes}",
            "-cp", str(classes), *words]


def read(tacho=support.tacho):
    """Each stack of the launcher's threads, as bytecode.impossible_calls() takes it."""
    text = tacho("script", "-F", "comm,ip,sym,dso,srcline", "--no-inline").stdout
    found = []
    for block in text.split("\n\n"):
        if block.split()[:1] in (["java"], ["javac"]):
            found.append([(name, java_line(place) if dso == "[java]" and "." in name else None)
                          for name, dso, place in reversed(FRAME.findall(block + "\n"))])
    return found


def java_line(place):
    return int(found[1]) if (found := re.search(r":(\d+)$", place)) else 0


def names(found):
    return [";".join(name for name, _ in stack) for stack in found]


def record(*words, tacho=support.tacho):
    tacho("record", "-o", "perf.data", "-e", "cpu-clock", "-g", *words)
    return read(tacho)


def line_of(marker):
    lines = (SOURCES / "Split.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(marker))


def assert_split(found, jdk, classes, by_root=host.IS_ROOT):
    stacks = names(found)
    assert share(stacks, r"^(?!\[cut)") >= 0.95
    # On a busy machine some threads run on before they are read, unless the reader has priority.
    assert share(stacks, ROOT + r"Split\.main", among=r"JavaCalls::call_helper|^\[cut") >= (
        0.9 if by_root else 0.5)
    assert_true(stacks, ROOT + r"Split\.main;Split\.(parse|render);Split\.leaf",
                among=r"Split\.leaf")
    parse = share(stacks, r"Split\.parse", among=r"Split\.leaf")
    assert 2.7 < parse / (1 - parse) < 3.3
    # The loop's line calls mix, which has a frame of its own only if it is not inlined.
    innermost = [[frame for frame in stack if frame[1] is not None and frame[0] != "Split.mix"][-1:]
                 for stack in found]
    hottest = collections.Counter(frames[0] for frames in innermost if frames).most_common(1)[0][0]
    assert hottest == ("Split.leaf", line_of("// the loop"))
    assert {frame for stack in found for frame, callee in zip(stack, stack[1:])
            if callee[0] == "Split.parse"} == {("Split.main", line_of("// the calls"))}
    assert len(bytecode.impossible_calls(found, jdk / "javap", classes)) < len(found) / 200


@pytest.mark.parametrize("flags, rounds", [
    ([], 100),
    (["-Xint"], 12),
    (["-XX:TieredStopAtLevel=1"], 80),
    (["-XX:+PreserveFramePointer", "-XX:-TieredCompilation"], 100),
], ids=["as it is", "interpreted", "C1", "C2 with frame pointers"])
def test_time_is_split_as_it_is_spent(jdk, classes, flags, rounds):
    found = record("--", *java_command(jdk, classes, "-XX:+UseG1GC", *flags, "Split", rounds))
    assert_split(found, jdk, classes)


@contextlib.contextmanager
def running(start, *command):
    with start(*command) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


@pytest.mark.usefixtures("undisturbed")
def test_its_owner_attaches_to_a_running_jvm(jdk, classes, user):
    need_public(jdk)
    with running(user.start, *java_command(jdk, classes, "Split", 10**6)) as process:
        # It ends when the JVM has had two more seconds of CPU time, however busy the machine is.
        wait = ('ticks() { cut -d" " -f14 /proc/$0/stat; }; end=$(($(ticks) + 200)); '
                'while [ $(ticks) -lt $end ]; do sleep 0.2; done')
        found = record("-p", process.pid, "--", "sh", "-c", wait, process.pid, tacho=user.tacho)
    # Samples come before the recorder has found the JVM, and more of them if it is kept waiting.
    first = next(at for at, stack in enumerate(names(found)) if "Split.main" in stack)
    assert first < len(found) / 4
    found = found[first:]
    assert_split(found, jdk, classes, by_root=False)
    assert_true(names(found), r"Split\.pack;(java\.util\.zip\.Deflater\.deflate\w*;)+"
                r"Java_java_util_zip_Deflater_deflate", among=r"Split\..*Deflater_deflate")


SPIN = r"Shapes\.spin" + BELOW
SHAPES = {
    "lambda": (r"Shapes\.lambda;.*Shapes\.spin", r"Shapes\.lambda;Shapes\.apply;"
               r"Shapes\$\$Lambda(\$\d+)?\.applyAsLong;Shapes\.lambda\$lambda\$0;" + SPIN),
    "unicode": (r"Shapes\.gr.*Shapes\.spin", r"Shapes\.größe𝒳;" + SPIN),
    "deep": (r"Shapes\.down;Shapes\.spin", r"(Shapes\.down;){701}" + SPIN),
    "jni": (r"Shapes\.back;Shapes\.spin",
            r"Shapes\.across;Java_Shapes_across;([^;.]+(\.[a-z]+\.\d+)*;)+Shapes\.back;" + SPIN),
    "dispatch": (r"\.step|table chunks",
                 r"Shapes\.dispatch;(Shapes\$\d\.step|vtable chunks)" + BELOW),
    "copy": (r"Shapes\.copy;|Stub ?Routines", r"Shapes\.copy;"),
    "raise": (r"JVM_FillInStackTrace", r"Shapes\.raise;(java\.lang\.\w+\.<init>;){4}"
              r"(java\.lang\.Throwable\.fillInStackTrace;){2}Java_java_lang_Throwable_fill"),
}


def test_each_kind_of_frame(jdk, classes):
    # Without inlining, each frame is exactly known, whichever instruction is sampled.
    found = record("--", *java_command(jdk, classes, "-XX:-Inline", "Shapes", *SHAPES))
    stacks = names(found)
    assert share(stacks, r"^(?!\[cut)") >= 0.95
    # Reading the clock first loads many classes, whose code has frames of these kinds too.
    stacks = [stack for stack in stacks if "Shapes.now" not in stack]
    for among, pattern in SHAPES.values():
        assert_true(stacks, ROOT + r"Shapes\.main;Shapes\.once;" + pattern, among=among)
    assert len(bytecode.impossible_calls(found, jdk / "javap", classes)) < len(found) / 200


@pytest.mark.parametrize("flags, rounds", [([], 60), (["-Xint"], 30)],
                         ids=["compiled", "interpreted"])
def test_code_that_is_freed_and_reused_has_its_own_name(jdk, classes, flags, rounds):
    stacks = names(record("--", *java_command(jdk, classes, "-XX:+UseSerialGC", *flags, "Reload",
                                              rounds)))
    for letter in "ABC":
        assert share(stacks, rf"Reload\.call{letter};Worker{letter}\.getAsLong"
                     rf"(;Worker{letter}\.work{letter})?(?!.*Worker\w\.)",
                     among=rf"Reload\.call{letter};Worker") == 1


def test_javac_makes_only_the_calls_that_its_bytecode_has(jdk):
    found = record("--", jdk / "javac", "-encoding", "UTF-8", "-d", ".", *SOURCES.glob("*.java"))
    stacks = names(found)
    assert share(stacks, r"^(?!\[cut)") >= 0.95
    assert_true(stacks, ROOT + r"com\.sun\.tools\.javac\.Main\.main;", among=r"JavaCompiler\.")
    wrong = bytecode.impossible_calls(found, jdk / "javap")
    assert len(wrong) < len(found) / 200, collections.Counter(wrong).most_common(10)


@pytest.mark.parametrize("how, reason", [("version", "is not one of JDK 11, 17"),
                                         ("stride", "tables cannot be read")])
def test_a_jvm_that_is_not_understood_gives_native_frames_and_a_note(jdk, classes, how, reason):
    agent = f"-agentpath:{classes}/libspoil_tables.so={how}"
    notes = support.tacho("record", "-o", "perf.data", "-e", "cpu-clock", "-g", "--",
                          *java_command(jdk, classes, agent, "Split", 120)).stderr
    assert notes.count("Java shows native frames only") == 1 and reason in notes
    stacks = names(read())
    assert share(stacks, r"Split\.") == 0 and share(stacks, "Java_java_util_zip_Deflater") > 0


@pytest.mark.parametrize("tool", ["tacho", "perf"])
def test_a_map_of_one_moment_names_methods_only_on_the_users_word(classes, tool):
    words = [support.TACHO, "record"] if tool == "tacho" else [peer("perf"), "record", "-NB"]
    run(*words, "-o", "perf.data", "-e", "cpu-clock", "-F", 1000, "--", peer("java"),
        "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-cp", classes, "Split", 30)
    pid = support.tacho("script", "-F", "pid").stdout.split()[-1]
    try:
        plain = support.tacho("report", "--stdio", "--sort", "sym")
        vouched = support.tacho("report", "--stdio", "--sort", "sym", "--symfs", "/")
    finally:
        os.unlink(f"/tmp/perf-{pid}.map")
    assert "Split." not in plain.stdout and "when it was written" in plain.stdout
    assert "Split." in vouched.stdout and "when it was written" not in vouched.stdout
