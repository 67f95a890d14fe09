"""A live profiler lets go of programs, files and JIT code, and its files lack nothing for that."""
import os
import pathlib
import re
import shutil
import signal
import sys

import pytest

import recording
import support
from recording import EVERY_FAULT, functions, record

pytestmark = pytest.mark.perf_events

CASES = support.ROOT / "tests/cases"
CONSUMERS = {"record": ["record", "-o", "perf.data", "-g"], "top": ["top", "-g", "-d", 0.2]}
each_consumer = pytest.mark.parametrize("consumer", CONSUMERS)


@pytest.fixture
def puppet(build):
    return build("puppet.c", "-O2", "-Wl,--build-id=sha1")


def footprint(words, *command):
    """tacho's peak memory in bytes and its open fds, once the command has run under it."""
    script = '"$@"; grep VmHWM /proc/$PPID/status >&2; echo fds $(ls /proc/$PPID/fd | wc -l) >&2'
    text = support.tacho(*words, "--", "sh", "-c", script, "sh", *command).stderr
    return int(re.search(r"VmHWM:\s+(\d+)", text)[1]) * 1024, int(re.search(r"fds (\d+)", text)[1])


def open_files(process):
    links = []
    for fd in pathlib.Path(f"/proc/{process.pid}/fd").iterdir():
        try:
            links.append(os.readlink(fd))
        except FileNotFoundError:
            pass
    return links


def series():
    return sorted(pathlib.Path().glob("perf.data.2*"))


@pytest.mark.root
@each_consumer
def test_a_program_may_delete_and_unmount_what_it_ran(consumer, private_mounts):
    result = support.run(CASES / "pinned.sh", support.TACHO, *CONSUMERS[consumer], "--")
    assert "unmounted" in result.stdout and "No space" not in result.stderr


@pytest.mark.parametrize("old", [False, True])
def test_a_large_program_that_is_deleted_keeps_its_names_and_stacks(build, old):
    pathlib.Path("many.s").write_text("".join(
        f".globl filler{n:0100}\nfiller{n:0100}: .byte 0\n" for n in range(45000))
        + '.section .note.GNU-stack,"",@progbits\n')
    shutil.copy(build("puppet.c", "-O2", pathlib.Path("many.s").resolve()), "large")
    if old:
        os.utime("large", (1e9, 1e9))
    with recording.recorded_puppet("./large", *EVERY_FAULT, "-g") as (running, do):
        running.command("ping")
        recording.wait_until(lambda: b"large" in pathlib.Path("perf.data").read_bytes()
                             and recording.record_counts()["SAMPLE"])
        os.unlink("large")
        recording.wait_until(lambda: "large (deleted)" not in str(open_files(running.process)))
        do("first", 100)
        running.end()
    hits = [frames for _, _, frames in recording.stacks() if frames[0] == "first"]
    assert len(hits) == 100 and all(frames[-1] == "_start" for frames in hits)


@pytest.mark.unsanitized
@each_consumer
def test_memory_and_fds_do_not_grow_with_programs(consumer, build):
    program = build("puppet.c", "-O2", "-static", "-Wl,--build-id=sha1")
    few, many = (footprint(CONSUMERS[consumer], sys.executable, "-S", CASES / "distinct.py", count,
                           program, "sleep", 10) for count in (20, 80))
    assert many[0] < few[0] + 20e6 and many[1] <= few[1] + 5


def test_forgotten_programs_keep_their_names(build):
    program = build("puppet.c", "-O2", "-static", "-Wl,--build-id=sha1")
    record(*EVERY_FAULT, "--", sys.executable, "-S", CASES / "distinct.py", 25, program,
           "first", 7, "sleep", 120)
    assert functions()["first"] == 25 * 7


def test_a_file_holds_only_the_jit_entries_of_its_samples(build):
    """Each is right, or ambiguous if tacho had no turn between two lines for its address."""
    record(*EVERY_FAULT, "--", build("jit_churn.c", "-O2"), 300001, 100000)
    lines = support.tacho("script", "-i", "perf.data", "-F", "ip,sym,dso").stdout.splitlines()
    names = [line.split()[1] for line in lines if "/tmp/perf-" in line]
    assert len(names) == 4 and names[-1] == "JS:*function300000"
    assert all(name in (f"JS:*function{n * 100000}", "[unknown]") for n, name in enumerate(names))
    assert pathlib.Path("perf.data").read_bytes().count(b"JS:*") <= 4


@pytest.mark.unsanitized
@each_consumer
def test_memory_does_not_grow_with_jit_code(consumer, build):
    assert footprint(CONSUMERS[consumer], build("jit_churn.c", "-O2"), 400000)[0] < 70e6


@pytest.mark.unsanitized
def test_a_late_look_at_a_jit_map_keeps_little_of_it():
    """All of the lines are there before the program starts to map anything."""
    script = ('yes "10000 c JS:*function /srv/app/lib/file.js:1:1" | head -n 1500000 '
              '>/tmp/perf-$$.map; exec "$@"')
    mapper = "import mmap, os; mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, 7); print(os.getpid())"
    with support.start(support.TACHO, *CONSUMERS["record"], "--", "sh", "-c", script, "sh",
                       sys.executable, "-S", "-c", mapper) as process:
        jit_map = f"/tmp/perf-{process.stdout.readline().strip()}.map"
        _, status, usage = os.wait4(process.pid, 0)
    os.unlink(jit_map)
    assert status == 0 and usage.ru_maxrss * 1024 < 100e6


def test_the_printed_size_is_that_on_disk(puppet):
    messages = record(*EVERY_FAULT, puppet, "first", 10).stderr
    assert f" {os.path.getsize('perf.data') / 2**20:.3f} MB" in messages


@pytest.fixture
def long_names(build):
    """A command each of whose samples brings a name that is far larger than its record."""
    names = [f"f{n:01000}" for n in range(1500)]
    pathlib.Path("long.c").write_text(
        "#include <sys/mman.h>\n#include <unistd.h>\n"
        + "".join(f"void {name}(char *at) {{ *at = 1; }}\n" for name in names)
        + "int main(void) { char *at = mmap(0, 65536, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
        + "".join(f"{name}(at); madvise(at, 1, MADV_DONTNEED);\n" for name in names) + "}\n")
    support.run("gcc", "-o", "long", "long.c")
    return "./long"


def test_size_limits_count_names(long_names):
    limit = 300 * 1024
    record(*EVERY_FAULT, "--max-size=300K", long_names, status=None)
    assert os.path.getsize("perf.data") == pytest.approx(limit, rel=0.1)
    record(*EVERY_FAULT, "--switch-output=300K", long_names)
    sizes = [path.stat().st_size for path in series()]
    assert len(sizes) >= 5 and sizes[:-1] == pytest.approx([limit] * (len(sizes) - 1), rel=0.1)
    assert sum(len(name) > 1000 for path in series() for name in functions(path)) == 1500


def resident(process):
    status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) * 1024


def test_two_hundred_files_take_no_more_than_twenty_and_each_stands_alone(build, puppet):
    with recording.recorder(*EVERY_FAULT, "--switch-output", "--", sys.executable, "-S",
                            CASES / "turnover.py", puppet,
                            build("plugins.c", "-shared", "-fPIC", "-DPLUGIN=plugin")) as running:
        do, seen = recording.Puppet(running.process), []
        for number in range(200):
            do("round", number)
            running.process.send_signal(signal.SIGUSR2)
            recording.wait_until(lambda count=number + 1: len(series()) == count)
            seen.append((resident(running.process), len(open_files(running.process))))
        running.end()
    assert seen[-1][1] <= seen[20][1] + 3
    assert support.sanitizer() or seen[-1][0] < seen[20][0] + 4e6
    for number in (0, 57, 199):
        names = functions(series()[number])
        assert names["first"] == 5 and names[f"jitted{number}"] == 1
        assert len(re.findall(rb"jitted\d", series()[number].read_bytes())) == 1
