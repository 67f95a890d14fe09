"""What happens to the file that a result goes to."""
import contextlib
import os
import pathlib
import re
import resource
import shutil
import signal
import stat
import subprocess

import pytest

import host
import support
from recording import wait_until
from support import TACHO, tacho

COUNT = "stat -e task-clock"
# Each ends with the option that names its file.
RESULTS = ["flame -i samples --format html -o", "export -i samples --format folded -o",
           "export -i samples --format pprof -o", "stat report -i counts -o",
           "stat report -i counts --plot"]
COPY = "export -i samples --format perf -o"
OTHERS = [f"{COUNT} -o", f"{COUNT} -I 100 --plot", "list sw -o"]
IN_PLACE = [f"{COUNT} --append -o", f"{COUNT} -I 100 -o"]
RECORDERS = ["record -e page-faults:u -o", "stat record -e task-clock -o"]
OLD = "the old result\n"


def words(writer, path):
    launches = writer.startswith((COUNT, "record", "stat record"))
    return [*writer.split(), path, *(["true"] if launches else [])]


@pytest.fixture(autouse=True)
def inputs(scratch):
    tacho("record", "-o", "samples", "-e", "page-faults:u", "-c", "1", "true")
    tacho("stat", "record", "-o", "counts", "-e", "task-clock", "-I", "100", "true")


def old_result(name="out"):
    path = pathlib.Path(name)
    path.write_text(OLD)
    return path


def files():
    return {str(path): path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()}


def assert_refused(command, cause, **options):
    before = files()
    result = tacho(*command, status=None, **options)
    assert result.returncode and re.search(cause, result.stderr), result.stderr
    assert files() == before


@pytest.mark.parametrize("writer", [*RESULTS, COPY])
@pytest.mark.parametrize("alias", [os.symlink, os.link, None])
def test_an_input_is_never_written_over(writer, alias):
    name = "counts" if "counts" in writer else "samples"
    if alias:
        alias(name, "alias")
    assert_refused(words(writer, "alias" if alias else f"./{name}"), "being read")


@pytest.mark.parametrize("writer", [*RESULTS, COPY])
def test_nor_is_standard_input(writer):
    name = "counts" if "counts" in writer else "samples"
    with open(name) as file:
        assert_refused(words(writer.replace(name, "-"), name), "being read", stdin=file)


def test_nor_is_an_input_added_to():
    with open("samples", "a") as file:
        for name in "-", "/dev/stdout":
            assert_refused(words(RESULTS[1], name), "being read", stdout=file)


@pytest.mark.parametrize("part", ["data", "data.0"])
def test_nor_is_a_file_of_a_directory(each_perf, part):
    each_perf("record", "--threads", "-o", "folder", "-e", "page-faults:u", "true")
    assert_refused(["export", "--format", "folded", "-i", "folder", "-o", f"folder/{part}"],
                   "being read")


@pytest.mark.parametrize("command, cause", [
    ("flame -i samples --diff kept.old --format svg -o kept.old", "being read"),
    ("flame --diff kept.old --keep kept -- true", "would move onto kept.old"),
    ("flame --keep new.html -o new.html -- true", "two results"),
    ("flame --keep kept --format svg -o kept.old -- true", "two results"),
    ("stat -I 100 -o new --plot ./new true", "two results"),
    ("stat record -I 100 -o new --plot new true", "two results"),
    ("stat -o script ./script", "being read"),
    ("flame --format svg -o script -- sh script", "being read"),
    ("flame -i samples -S main,file://script --format svg -o script", "being read"),
    ("export -i samples -c file://script --format folded -o script", "being read"),
    ("stat -o script sh script", "being read"),
    ("record -o script ./script", "being read"),
    ("export -i samples --format folded -o program", "a program or a library")])
def test_other_inputs_and_results_stay(command, cause):
    shutil.copy("samples", "kept")
    shutil.copy("samples", "kept.old")
    shutil.copy(shutil.which("true"), "program")
    pathlib.Path("script").write_text("#!/bin/sh\n")
    os.chmod("script", 0o755)
    assert_refused(command.split(), cause)


@pytest.mark.skipif(not host.IS_ROOT, reason="only root can make another user's link")
@pytest.mark.parametrize("writer", [*RESULTS, COPY, *OTHERS, *IN_PLACE, *RECORDERS])
def test_another_users_link_is_not_followed(writer):
    old_result()
    os.symlink("out", "link")
    os.lchown("link", host.NOBODY, host.NOBODY)
    assert_refused(words(writer, "link"), "belongs to another user")


@pytest.mark.parametrize("writer", [*RESULTS, *OTHERS, *IN_PLACE])
def test_the_mode_the_owner_and_the_users_own_link_stay(writer):
    out = old_result()
    out.chmod(0o640)
    owner = host.NOBODY if host.IS_ROOT else os.geteuid()
    os.chown(out, owner, -1)
    os.symlink("out", "link")
    tacho(*words(writer, "link"))
    assert os.path.islink("link") and out.read_bytes() != OLD.encode()
    assert out.read_bytes().startswith(OLD.encode()) == ("--append" in writer)
    assert (stat.S_IMODE(out.stat().st_mode), out.stat().st_uid) == (0o640, owner)
    assert set(files()) == {"samples", "counts", "out", "link"}


def test_a_new_result_follows_the_umask():
    tacho(*words(RESULTS[0], "out"), umask=0o027)
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o640


@pytest.mark.parametrize("writer", [*RESULTS, COPY, *OTHERS, *IN_PLACE])
def test_a_write_that_fails_leaves_the_old_result(writer):
    def limit_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    old_result()
    assert_refused(words(writer, "out"), "File too large", preexec_fn=limit_size)


def test_a_full_disk_leaves_the_old_result(private_mounts):
    os.mkdir("small")
    support.run("mount", "-t", "tmpfs", "-o", "size=8k", "none", "small")
    try:
        old_result("small/out")
        for writer in RESULTS[0], COPY:
            assert_refused(words(writer, "small/out"), "No space left")
    finally:
        support.run("umount", "small")


@pytest.mark.parametrize("form", ["folded", "perf"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_the_old_result_and_no_litter(form, number):
    stream = tacho("record", "-o", "-", "-e", "page-faults:u", "-c", "1", "sh", "-c",
                   "for i in 1 2 3; do sleep .15; done", errors=None).stdout
    old_result()
    before = files()
    with support.start(TACHO, "export", "--format", form, "-i", "-", "-o", "out",
                       stdin=subprocess.PIPE, errors=None) as process:
        process.stdin.write(stream)
        process.stdin.flush()
        fds = pathlib.Path(f"/proc/{process.pid}/fd")
        wait_until(lambda: any(re.search(f"{os.getcwd()}/.*deleted", os.path.realpath(fd))
                               for fd in fds.iterdir()))
        process.send_signal(number)
        assert process.wait() == -number
    assert files() == before


def test_a_file_that_may_be_written_but_not_replaced(user):
    os.mkdir("closed")
    out, read_only = old_result("closed/out"), old_result()
    os.chown(out, user.uid, -1)
    os.chmod("closed", 0o555)
    read_only.chmod(0o444)
    user.tacho("list", "sw", "-o", "closed/out")
    assert "task-clock" in out.read_text()
    assert "Permission denied" in user.tacho("list", "sw", "-o", "out", status=1).stderr
    assert read_only.read_text() == OLD


def test_a_mount_point_is_written_in_place(private_mounts):
    behind = old_result("behind")
    old_result()
    support.run("mount", "--bind", behind, "out")
    try:
        tacho(*words(RESULTS[1], "out"))
    finally:
        support.run("umount", "out")
    assert behind.read_text() == tacho(*words(RESULTS[1], "-")).stdout
    assert set(files()) == {"samples", "counts", "behind", "out"}


@pytest.mark.parametrize("writer", [RESULTS[1], COPY, *RECORDERS])
def test_a_draft_that_cannot_be_linked_is_copied(writer):
    strace = [support.peer("strace"), "-f", "-o", "/dev/stdout", "-e", "trace=linkat", "-e",
              "inject=linkat:error=ENOENT", "-E", "ASAN_OPTIONS=detect_leaks=0"]
    old_result()
    assert "INJECTED" in support.run(*strace, TACHO, *words(writer, "out")).stdout
    assert set(files()) - {"out.old"} == {"samples", "counts", "out"}
    if writer == RESULTS[1]:
        assert pathlib.Path("out").read_text() == tacho(*words(writer, "-")).stdout
    else:
        assert tacho("evlist", "-i", "out").stdout


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "out"])
def test_a_file_that_is_also_standard_output_keeps_all_its_text(name):
    out = old_result()
    with out.open("a") as file:
        tacho(*COUNT.split(), "-o", name, "echo", "the command's", stdout=file)
    assert re.match(f"{OLD}the command's\n.*task-clock", out.read_text(), re.S)


@pytest.mark.parametrize("writer", ["stat record", "flame --format svg", "why --json"])
def test_a_result_on_standard_output_by_any_name_is_apart_from_the_commands(writer):
    result = tacho(*writer.split(), "-o", "/dev/stdout", "--", "sh", "-c", "echo its' 'own",
                   errors=None)
    assert b"its own\n" in result.stderr and b"its own\n" not in result.stdout


@pytest.mark.root
@pytest.mark.parametrize("writer", ["latency libc.so.6:write -o", "lock contention --output",
                                    "trace -o"])
def test_a_tracer_does_not_write_over_its_commands_file(writer, tracefs):
    if "lock" in writer and not (tracefs / "events/lock/contention_begin").exists():
        pytest.skip("this kernel has no lock:contention_begin")
    assert_refused([*writer.split(), "samples", "--", "cat", "samples"], "being read")


def test_pipes_and_devices():
    whole = tacho(*words(RESULTS[1], "-")).stdout
    assert whole and tacho(*words(RESULTS[1], "/dev/stdout")).stdout == whole
    os.mkfifo("fifo")
    with support.start("cat", "fifo") as reader:
        tacho(*words(RESULTS[1], "fifo"))
        assert reader.stdout.read() == whole
    tacho(*words(RESULTS[1], "/dev/null"))
    assert stat.S_ISFIFO(os.stat("fifo").st_mode) and stat.S_ISCHR(os.stat("/dev/null").st_mode)


def test_intervals_can_be_followed_in_the_file_that_was_there():
    with old_result().open() as followed, support.start(
            TACHO, *COUNT.split(), "-I", "20", "-o", "out", "cat", stdin=subprocess.PIPE):
        wait_until(lambda: os.pread(followed.fileno(), 4096, 0).count(b"task-clock") > 1)


def test_the_title_of_a_plot_keeps_only_arguments_that_name_files():
    command = ["-e", "task-clock", "-I", "10", "sh", "-c", "sleep .1", "hunter2", "samples"]
    tacho("stat", "--plot", "live.svg", *command)
    support.run(support.peer("perf"), "stat", "record", "-o", "perfs", *command)
    tacho("stat", "report", "-i", "perfs", "--plot", "stored.svg")
    for name in "live.svg", "stored.svg":
        picture = pathlib.Path(name).read_text()
        assert " samples" in picture and "hunter2" not in picture


@contextlib.contextmanager
def held(recorder, path, *options):
    """A recorder whose command says that it runs, and ends with its input."""
    with support.start(TACHO, *recorder.split(), path, *options, "sh", "-c", "echo runs; cat",
                       stdin=subprocess.PIPE) as process:
        yield process


def has_started(process, path):
    if process.stdout.readline() != "runs\n":
        return False
    wait_until(lambda: os.path.exists(path))
    return True


@pytest.mark.parametrize("recorder", RECORDERS)
def test_a_recorders_file_is_locked(recorder):
    os.symlink("out.old", "link")
    with held(recorder, "out.old") as first:
        assert has_started(first, "out.old")
        for other in RECORDERS:
            for path in "out.old", "link", "out":
                errors = tacho(*other.split(), path, "touch", "ran", status=1).stderr
                assert "another recorder is writing" in errors and "-o" in errors
        assert "another recorder" in tacho(*words(COPY, "out.old"), status=1).stderr
        first.communicate()
        assert first.returncode == 0
    assert set(files()) == {"samples", "counts", "out.old", "link"}
    tacho(*words(recorder, "out.old"))


def test_of_recorders_that_start_together_one_runs():
    with contextlib.ExitStack() as stack:
        all_five = [stack.enter_context(held(RECORDERS[0], "out")) for _ in range(5)]
        started = [has_started(process, "out") for process in all_five]
        for process in all_five:
            process.communicate()
    assert started.count(True) == 1
    assert [process.returncode == 0 for process in all_five] == started
    assert "page-faults" in tacho("report", "--stdio", "-i", "out").stdout


@pytest.mark.parametrize("recorder", RECORDERS)
@pytest.mark.parametrize("meddling, status, kept", [
    ("rm sub/out", 0, "sub/out"), ("rm -r sub; mkdir sub", 0, "sub/out"),
    ("rm -r sub", 1, "out.{}"), ("mv sub/out moved", 1, "moved"),
    ("echo >new; mv new sub/out", 1, "sub/out.{}"), ("echo >sub/out", 1, None)])
def test_a_recorder_whose_file_is_taken_away(recorder, meddling, status, kept):
    os.mkdir("sub")
    with held(recorder, "sub/out") as process:
        assert has_started(process, "sub/out")
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: ") T " in pathlib.Path(f"/proc/{process.pid}/stat").read_text())
        support.run("sh", "-c", meddling)
        process.send_signal(signal.SIGCONT)
        errors = process.communicate()[1]
    assert process.returncode == status
    if not kept:
        assert "another program has written over" in errors
        return
    kept = kept.format(process.pid)
    assert not status or re.search(f"is whole, in .*{kept}", errors)
    assert recorder.split()[-2] in tacho("evlist", "-i", kept).stdout
