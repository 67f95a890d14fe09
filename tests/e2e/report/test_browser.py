"""The browser of `report` and `annotate --tui`, in tmux."""
import os
import pathlib
import re
import shlex
import signal

import pytest

import made_up
import recording
import support
import terminal

READY = r"^\? keys"


@pytest.fixture
def program():
    data = made_up.Recording(events=(("cpu-clock", made_up.CPU_CLOCK),
                                     ("page-faults", made_up.PAGE_FAULTS)))
    data.add("main parse lex", 50).add("main parse check", 20).add("main emit", 10)
    data.add("worker compress", 20, comm="helper", tid=11)
    return data.add("main touch", 7, event=1)


@pytest.fixture
def screen(program):
    with terminal.tacho("report", *program.words) as shown:
        shown.wait(READY)
        yield shown


@pytest.fixture
def faults(build):
    recording.record("-e", "page-faults:u", "-c", 1, "--", build("puppet.c", "-O2", "-g"),
                     "first", 3000, "second", 1000)


def rows(text):
    return [line.split() for line in text.splitlines() if re.match(r"[-+ ] +[\d.]+% .*\[.\]", line)]


def test_the_rows_are_those_of_the_text(screen, program):
    printed = support.tacho("report", "-g", "none", *program.words).stdout
    shown = screen.text()
    assert "Samples: 100 of 'cpu-clock' (1 of 2)" in shown
    assert [row[1:] for row in rows(shown)] == rows(printed)[:7] and len(rows(shown)) == 7
    screen.press("q").assert_ends()


def test_callees_open_a_fork_at_a_time(screen):
    screen.press("Enter").wait(r"^ +- +80.00% main\n +\+ +70.00% parse\n +10.00% emit$", "% lex")
    screen.press("Down", "Down", "+").wait(r"- +70.00% parse\n +50.00% lex\n +20.00% check$")
    screen.press("Home", "Enter").wait(r"^\+ +80.00%", "% parse")
    screen.press("Enter").wait("50.00% lex")
    screen.press("C").wait(READY, r"^ *- ")
    screen.press("e").wait("50.00% lex")
    screen.press("C").wait(READY, r"^ *- ")
    screen.press("E", "End").wait("compress", r"^ *\+ ")


def test_callers(screen):
    screen.press("/", "LEX", "Enter").wait(r"Zoom: search 'LEX' \(50.00% self in 1 row\)")
    screen.press("v", "Enter").wait(r"callers(.|\n)*50.00% lex\n +parse\n +main$")


def test_zooms_nest_and_are_left_in_turn(screen):
    screen.press("End", "Up").wait_selected("helper")
    screen.press("t").wait(r"Zoom: thread helper \(20.00% self in 2 rows\)", " app ")
    screen.press("/", "wor", "Enter").wait("thread helper > search 'wor'", "compress")
    screen.press("Escape").wait("compress", "search '| app ")
    screen.press("/", "nothing", "Enter", "a").wait("there are no rows")
    screen.press("/", "Enter", "t").wait(" app ", "Zoom")


def test_zoom_into_an_object(faults):
    with terminal.tacho("report") as screen:
        screen.wait(r"ld-.*\n(.|\n)*\? keys")
        screen.press("d").wait(r"Zoom: object puppet(.|\n)*first(.|\n)*second", "ld-|libc")
        screen.press("d", "k").wait(r"Zoom: kernel \(0.00% self in 0 rows\)")
        screen.press("k").wait("ld-", "Zoom")


def test_events_and_help(screen):
    screen.press("Tab").wait(r"Samples: 7 of 'page-faults' \(2 of 2\)(.|\n)*touch", "parse")
    screen.press("?").wait("switch event", "freeze")
    screen.press("q", "BTab").wait("parse")


@pytest.mark.parametrize("words, keys", [(["report"], ["a"]), (["annotate", "--tui", "first"], [])])
def test_an_annotation_opens_at_its_hottest_instruction(faults, words, keys):
    with terminal.tacho(*words) as screen:
        screen.wait(READY)
        screen.press(*keys, "H").wait("first in puppet: 3000 samples")
        screen.wait_selected(r"100.00 : +[0-9a-f]+:")
        screen.press("/", " ^ ", "Enter").wait_selected(r" \^ ")
        screen.press("Enter").wait_selected(r"[0-9a-f]: > ")
        screen.press("Home", "H").wait_selected("100.00 :")
        screen.press("q", *(["q"] if keys else [])).assert_ends()


def test_a_key_that_cannot_work_says_why(program):
    with terminal.tacho("report", "-s", "sym,retire_lat", *program.words) as screen:
        screen.wait(r"n notes \(1\): the samples hold nothing")
        screen.press("n").wait("hint: record with -W")
        screen.press("q", "t").wait("not grouped by thread; add comm or tid to -s")
        screen.press("a").wait("vmlinux|kernel", r"Percent|told apart|^\? keys")
        screen.press("q").assert_ends()


def test_any_size_is_survived(screen):
    screen.press("E").wait("50.00% lex")
    whole = screen.text()
    for columns, height in (1, 1), (2, 3), (300, 2), (7, 80):
        screen.resize(columns, height).press("NPage", "?", "End", "q", "Right", "Left")
    screen.resize(30, 6).wait(r"\A(.*\n){5}\? keys")
    screen.resize(100, 24).press("Home").wait(re.escape(whole))


def test_names_stay_text():
    data = made_up.Recording().add(["main", "<script>\x1b[2J%s%n"], 3, comm="a\nb\x1b]0;x\a")
    data.add(["main", "größe"], comm="世界", tid=11)
    with terminal.tacho("report", *data.words) as screen:
        screen.wait(READY)
        text = screen.press("E").wait("% main")
        for name in r"a\nb\x1b]0;x\x07", r"[k] <script>\x1b[2J%s%n", "世界", "größe":
            assert name in text
    with terminal.tacho("report", *data.words, LC_ALL="C") as screen:
        screen.wait(r"gr\?\?e")


@pytest.mark.parametrize("environment, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour(program, environment, coloured):
    with terminal.tacho("report", *program.words, **environment) as screen:
        screen.wait(READY)
        assert ("\x1b[31m" in screen.text("-e")) == coloured


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_gives_the_terminal_back(screen, number):
    assert not screen.is_restored()
    os.kill(screen.pid, number)
    screen.assert_ends(128 + number)


def test_suspending_gives_the_terminal_back(program):
    with terminal.running("bash", "--norc", "-i") as screen:
        screen.press(shlex.join(map(str, [support.TACHO, "report", *program.words])), "Enter")
        screen.wait(READY)
        screen.press("C-z").wait("Stopped", READY)
        assert screen.is_restored()
        screen.press("fg", "Enter").wait(READY)
        screen.press("Tab").wait("touch")


def test_keys_come_from_the_terminal_when_stdin_is_the_recording(program):
    line = f"cat {program.save()} | {shlex.quote(str(support.TACHO))} report --kallsyms kallsyms"
    with terminal.running("sh", "-c", line) as screen:
        screen.wait(READY)
        screen.press("q").assert_ends()


@pytest.mark.parametrize("kind", ["dumb", "no-such-terminal"])
def test_an_unusable_terminal_gets_text(program, kind):
    with terminal.tacho("report", *program.words, TERM=kind, TACHO_PAGER="cat") as screen:
        screen.assert_ends()
        text = screen.text("-J", "-S", "-")
        assert "ncurses-term" in text and "[k] parse" in text


def test_without_ncurses_there_is_text(program):
    pathlib.Path("libncursesw.so.6").write_text("not a library")
    with terminal.tacho("report", *program.words, LD_LIBRARY_PATH=".", TACHO_PAGER="") as screen:
        screen.assert_ends()
        text = screen.text("-J", "-S", "-")
        assert "install the package libncursesw6" in text and "[k] parse" in text


def test_tui_insists(program):
    assert "needs a terminal" in support.tacho("report", "--tui", *program.words, status=1).stderr
    assert "with -t" in support.tacho("report", "--tui", "-t,", *program.words, status=129).stderr


def test_damage_is_seen_while_browsing(program):
    program.data = program.data[:-10]
    with terminal.tacho("report", *program.words) as screen:
        screen.wait(r"n notes \(1\): .*cut short")


def test_annotations_take_annotates_options(faults):
    with terminal.tacho("report", "--prefix", "elsewhere") as screen:
        screen.wait(READY)
        screen.press("a", "Home").wait("cannot read the source file elsewhere/")
    assert "for the browser" in support.tacho("report", "-M", "intel", status=129).stderr
