"""`top` on processes of the test's own, as text and in tmux."""
import itertools
import os
import re
import signal
import subprocess

import pytest

import recording
import support
import terminal

pytestmark = pytest.mark.perf_events

FAULTS = ["top", "-e", "page-faults:u", "-c", 1, "-n"]


@pytest.fixture
def program(build):
    return build("puppet.c", "-O2", "-g")


def counts(table):
    return {name: int(count) for count, name in re.findall(r"% +(\d+) .*\[.\] (\S+)", table)}


def tables(top):
    """Each table that is printed, once the next has begun."""
    table = ""
    for line in top.stdout:
        if line.startswith("# tacho top:") and table:
            yield table
            table = ""
        table += line
    yield table


def last_table(*words, **options):
    return support.tacho(*FAULTS, "-d", 600, *words, **options).stdout


def test_a_command_is_counted_exactly(program):
    table = last_table("-E", 2, program, "first", 3000, "second", 1000)
    assert counts(table) == {"first": 3000, "second": 1000}
    assert re.search(rf"\[ended\] \d+ samples/s, \d+ in all, 0 lost: {program}", table)
    assert re.search(r"# Overhead +Samples +Shared Object +Symbol", table)


@pytest.mark.parametrize("words, wanted", [
    (["-f", 2000], {"first": 3000}), (["--symbols", "second"], {"second": 1000}), (["-U"], {}),
    (["-K", "--percent-limit", 10], {"first": 3000, "second": 1000}),
])
def test_filters(program, words, wanted):
    assert counts(last_table(*words, program, "first", 3000, "second", 1000)) == wanted


@pytest.mark.threads
def test_call_graphs(program):
    table = last_table("-g", "-s", "+comm", program, "first", 200)
    assert re.search(r"Children +Self .* Command", table)
    assert re.search(r"main\n.*obey\n.*first\n", table)


@pytest.mark.root
def test_off_cpu_shows_a_wait_while_it_goes_on(program):
    """The sleep outlasts the test, so only the refreshes can have counted its time."""
    with support.start(support.TACHO, "top", "--off-cpu", "-d", 0.05, "--fields",
                       "period,sym", "-E", 100, program, "sleep", 600_000) as top:
        for table in itertools.islice(tables(top), 400):
            if re.search(r"offcpu-time.*\bsleeping\b", table, re.DOTALL):
                break
        else:
            pytest.fail(f"no wait is shown:\n{table}")
        top.send_signal(signal.SIGINT)
        assert "[ended]" in top.stdout.read()


def test_the_status_is_the_commands():
    last_table("sh", "-c", "exit 7", status=7)
    assert "no-such-program" in support.tacho(*FAULTS, "no-such-program", status=127).stderr


@pytest.mark.parametrize("words, complaint", [
    (["-d", 0], "-d needs"), (["-K", "-U"], "nothing to show"), (["-s", "bogus"], "bogus"),
    (["--sym-annotate", "f"], "press 'a'"),
])
def test_wrong_command_lines(words, complaint):
    assert complaint in support.tacho("top", *words, "true", status=129).stderr


def first_counts(program, *words):
    """The samples of `first` at each refresh, from when they appear until they are gone."""
    with (recording.puppet(program) as puppet,
          support.start(support.TACHO, *FAULTS, "-d", 0.02, "-p", puppet.pid, *words) as top):
        printed, seen = tables(top), []
        next(printed)
        puppet("first", 800)
        while (count := counts(next(printed)).get("first")) or not seen:
            seen += [count] if count else []
        top.send_signal(signal.SIGINT)
        assert "[ended]" in list(printed)[-1] and top.wait() == 0
        return seen


def test_samples_fade_by_an_eighth_until_the_row_is_gone(program):
    seen = first_counts(program)
    fading = seen[next(i for i, count in enumerate(seen) if i > 15 or count == 800):]
    assert len(fading) > 10
    assert all(abs(after - before * 7 / 8) < 1 for before, after in zip(fading, fading[1:]))


def test_with_z_each_sample_is_shown_once(program):
    assert sum(first_counts(program, "-z")) == 800


def test_losses_are_shown(program):
    with (recording.puppet(program) as puppet,
          support.start(support.TACHO, *FAULTS, "-d", 0.02, "-m", 1, "-p", puppet.pid) as top):
        printed = tables(top)
        next(printed)
        top.send_signal(signal.SIGSTOP)
        os.waitpid(top.pid, os.WUNTRACED)
        puppet("first", 5000)
        top.send_signal(signal.SIGCONT)
        top.send_signal(signal.SIGINT)
        table = list(printed)[-1]
    kept, lost = map(int, re.search(r"(\d+) in all, (\d+) lost", table).groups())
    assert lost > 4000 and kept + lost >= 5000 and f"# Note: lost {lost} samples" in table


@pytest.mark.threads
def test_threads_that_come_and_go(build):
    relay = build("relay.c", "-O2", "-pthread")
    with support.start(relay, 4, 2000, stdin=subprocess.PIPE) as threads:
        assert threads.stdout.readline() == "ready\n"
        with support.start(support.TACHO, *FAULTS, "-z", "-d", 0.05, "-p", threads.pid) as top:
            printed = tables(top)
            next(printed)
            threads.stdin.close()
            assert sum(counts(table).get("run_leg", 0) for table in printed) >= 4 * 500
            assert top.wait() == 0


@pytest.mark.threads
@pytest.mark.root
def test_names_outlast_the_renewal_of_the_session(program):
    """Tens of thousands of records wear a session out, and the next has no older samples."""
    with (recording.puppet(program) as puppet,
          support.start(support.TACHO, *FAULTS, "-d", 0.3, "-m", "16M", "-p", puppet.pid) as top):
        printed = tables(top)
        next(printed)
        puppet("fork")
        puppet("first", 8000)
        puppet("maps", 120000)
        history = []
        while (count := counts(next(printed)).get("first")) or not history:
            history += [count] if count else []
        assert history[-1] > 8
        puppet("second", 500)
        assert any("second" in counts(next(printed)) for _ in range(20))


def test_the_screen_is_live(program):
    with (recording.puppet(program) as puppet,
          terminal.tacho(*FAULTS, "-g", "-d", 0.2, "-p", puppet.pid) as screen):
        screen.wait(f"0 lost: pid {puppet.pid}")
        puppet("first", 400)
        screen.wait(r"\[\.\] first")
        screen.press("/", "first", "Enter", "Enter").wait(r"^ +obey$")
        frozen = screen.press("f").wait(r"\[frozen\]").splitlines()[0]
        total = int(re.search(r"(\d+) in all", screen.text())[1])
        puppet("second", 300)
        assert screen.wait(r"in all", f" {total} in all").splitlines()[0] == frozen
        screen.press("a").wait(r"first in puppet: \d+ samples")
        screen.press("q", "f").wait(r"^ +obey$", re.escape(frozen))
        screen.resize(60, 10).press("z").wait(r"\[z\](.|\n)*in 0 rows")
        screen.press("q").assert_ends()


def test_the_last_table_stays_after_the_command(program):
    with terminal.tacho(*FAULTS, "sh", "-c", f"echo noise; {program} first 900; exit 3") as screen:
        assert "noise" not in screen.wait(r"\[ended\](.|\n)*\[\.\] first")
        screen.press("q").assert_ends(3)


@pytest.mark.parametrize("key, status", [("q", 0), ("C-c", 130)])
def test_leaving_ends_the_command(key, status):
    with terminal.tacho(*FAULTS, "-d", 0.05, "-s", "pid", "sleep", 600) as screen:
        pid = re.search(r"(\d+):sleep", screen.wait(r"\d+:sleep"))[1]
        screen.press(key).assert_ends(status)
        assert not os.path.exists(f"/proc/{pid}")
