"""The series that `tacho serve --dir` keeps on disk."""
import os
import pathlib
import signal
import time

import pytest

import support
from recording import functions, wait_until
from scraping import series_of
from serving import serve

CHURN = ["--", "sh", "-c", "while :; do /bin/true; done"]


def finished():
    return sorted(pathlib.Path("series").glob("perf.data.2*"))


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def run(build, *words):
    support.tacho("serve", "--listen", ":0", "--dir", "series", *words, "--", build("puppet.c"),
                  "spin", 200, "first", "s3cret")


def old_files(build, count, size):
    """Recordings of an earlier run, oldest first. Bytes past the end give them that size."""
    run(build)
    (model,) = finished()
    data = model.read_bytes()
    model.unlink()
    paths = [pathlib.Path(f"series/perf.data.20200101000000{number:02}") for number in range(count)]
    for number, path in enumerate(paths):
        path.write_bytes(data.ljust(size, b"\0"))
        age(path, 3600 * (count - number))
    return paths


def test_the_series_is_private_and_a_restart_continues_it(build):
    for _ in range(2):
        run(build)
    files = finished()
    assert len(files) == len(os.listdir("series")) == 2
    modes = [path.stat().st_mode & 0o777 for path in (files[0].parent, *files)]
    assert modes == [0o700, 0o600, 0o600]
    first, second = (functions(path)["spinning"] for path in files)
    assert first > 0 and second > 0 and functions("series")["spinning"] == first + second
    header = support.tacho("report", "--stdio", "--header", "-s", "cmdline", "-i", "series").stdout
    assert "compressed" in header and "s3cret" not in header


def test_the_series_has_every_sample_that_was_served(build):
    with serve("--dir", "series", "--", build("puppet.c")) as server:
        server.process.stdout.readline()
        server.tell("spin 200")
        taken = series_of(server.get("/metrics").decode())["tacho_serve_samples_total"]
        server.finish()
    assert 0 < taken <= sum(functions("series").values())


def test_files_turn_over_by_age():
    seen = set()
    with serve("--dir", "series", "--keep", "1s", "--", "cat"):
        wait_until(lambda: seen.update(finished()) or seen - set(finished()))
    assert not min(seen).exists()


def test_an_unfinished_file_says_why_python_has_no_names():
    def report():
        return support.tacho("report", "-i", "series", "--stdio", "-g", "none").stdout

    with serve("--dir", "series", "/usr/bin/python3", support.CASES / "split.py", 10**6) as server:
        wait_until(lambda: "the recording lacks the names of [python]" in report())
        server.process.terminate()
        server.process.wait()
    assert " leaf" in report() and "lacks the names" not in report()


def test_the_file_of_a_killed_run_joins_the_series(build):
    with serve("--dir", "series", "--", build("puppet.c")) as server:
        server.process.stdout.readline()
        assert "series/perf.data" in support.tacho("serve", "--listen", ":0", "--dir", "series",
                                                   "--", "true", status=1).stderr
        server.tell("spin 200")
        wait_until(lambda: functions("series")["spinning"])
        server.process.send_signal(signal.SIGKILL)
        server.process.wait()
    left = functions("series")["spinning"]
    run(build)
    assert len(finished()) == len(os.listdir("series")) == 2
    assert functions(finished()[0])["spinning"] == left


@pytest.mark.parametrize("words, kept", [
    (["--keep", "150m"], 2), (["--max-size", "1M"], 3), ([], 6)])
def test_the_oldest_go_past_either_limit(build, words, kept):
    old = old_files(build, 6, 200_000)
    stray = pathlib.Path("series/perf.data.notes")
    stray.write_text("mine")
    age(stray, 10**6)
    run(build, *words)
    assert finished()[:-1] == old[-kept:] and stray.exists()


def test_files_turn_over_by_size():
    seen = set()
    with serve("--dir", "series", "--max-size", "256K", "-F", "2000", *CHURN) as server:
        wait_until(lambda: seen.update(finished()) or seen - set(finished()))
        server.process.terminate()
        server.process.communicate()
    assert len(finished()) > 1 and sum(path.stat().st_size for path in finished()) <= 256 << 10


def test_a_full_disk_drops_the_oldest_and_keeps_serving(build, private_mounts):
    os.mkdir("series")
    support.run("mount", "-t", "tmpfs", "-o", "size=2M", "tmpfs", "series")
    old = old_files(build, 4, 300_000)

    def fill():
        support.run("sh", "-c", "cat /dev/zero >>series/filler", status=1)

    def unstored():
        fill()
        server.tell("spin 30")
        return series_of(server.get("/metrics").decode())["tacho_serve_unstored_samples_total"]

    with serve("--dir", "series", "-F", "4000", "--", build("puppet.c")) as server:
        server.process.stdout.readline()
        fill()
        wait_until(lambda: not old[0].exists())
        assert old[-1].exists()
        wait_until(unstored)
        os.remove("series/filler")
        wait_until(lambda: server.tell("calls 100000") and support.tacho(
            "script", "-i", "series", status=None).stdout.count(" called"))
        assert "No space left" in server.finish()
    assert "could not be written" in support.tacho("script", "-i", finished()[-1]).stderr


@pytest.mark.parametrize("words, said", [
    (["--keep", "1h"], "--keep needs --dir"), (["--dir", "d", "--keep", "24"], "'24'"),
    (["--dir", "d", "--max-size", "1K"], "256K"), (["--dir", "no/such"], "'no/such'")])
def test_bad_options_are_refused(words, said):
    result = support.tacho("serve", "--listen", ":0", *words, "--", "touch", "ran", status=None)
    assert result.returncode != 0 and said in result.stderr and os.listdir() == []
