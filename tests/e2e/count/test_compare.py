"""compare: what it runs, what it measures, and its gate."""
import json
import pathlib
import signal

import pytest

import counts
import machines
import metrics
import support
from support import tacho

KEYS = ["mean", "stddev", "min", "max", "ratio", "ratio_low", "ratio_high"]


def compare(*words, **options):
    return json.loads(tacho("compare", "--json", *words, **options).stdout)["commands"]


def test_json_gives_each_measure_and_its_ratio_to_the_first(build):
    texts = [f"{build('faults.c')} {number}" for number in (10000, 20000)]
    first, second = compare("-r", 4, "-e", "faults:u", *texts)
    assert [(entry["command"], entry["runs"]) for entry in (first, second)] == [
        (text, 4) for text in texts]
    assert list(second["measures"]) == ["wall-time", "peak-memory", "task-clock", "faults:u"]
    assert all(list(measure) == KEYS for measure in second["measures"].values())
    base, faults = first["measures"]["faults:u"], second["measures"]["faults:u"]
    assert faults["min"] <= faults["mean"] <= faults["max"] == counts.faults(20000)
    assert faults["ratio"] == pytest.approx(faults["mean"] / base["mean"])
    assert 1.95 < faults["ratio_low"] <= faults["ratio"] <= faults["ratio_high"] < 2.01


def test_each_command_follows_each_equally_often():
    compare("-r", 6, *(f"printf {letter} >>log" for letter in "abc"))
    log = pathlib.Path("log").read_text()
    assert sorted(map("".join, zip(log, log[1:] + log[0]))) == sorted(
        2 * [first + second for first in "abc" for second in "abc"])


def test_a_late_failure_gives_the_complete_rounds():
    result = tacho("compare", "--json", "-r", 9, "true", "printf a >>log; test $(cat log) != aaaa",
                   status=1)
    assert [entry["runs"] for entry in json.loads(result.stdout)["commands"]] == [3, 3]
    assert "exited with status 1" in result.stderr


def test_commands_take_turns_after_the_warmup():
    entries = compare("--warmup", 1, "-r", 2, "printf a >>log", "printf b >>log")
    assert pathlib.Path("log").read_text() == "ababba" and entries[0]["runs"] == 2


def test_a_time_budget_still_gives_five_runs():
    assert compare("--time", 0, "true")[0]["runs"] == 5


@pytest.mark.unsanitized
def test_peak_memory_is_the_commands_own(build):
    small, large = (entry["measures"]["peak-memory"]["mean"] for entry in compare(
        "-r", 2, build("loop.c", "-static"), "dd if=/dev/zero of=/dev/null bs=32M count=1"))
    assert small < 1 << 20 and 32 << 20 < large < 36 << 20


@pytest.mark.parametrize("failing, status", [("exit 3", 3), ("kill -SEGV $$", 139),
                                             ("./absent", 127)])
def test_a_failed_run_stops_it(failing, status):
    result = tacho("compare", "-r", 5, "printf a >>log", failing, status=status)
    assert failing in result.stderr and result.stdout == ""
    assert pathlib.Path("log").read_text() == "a"


@pytest.mark.parametrize("limit, status", [("5%", 1), ("15%", 0)])
def test_the_gate_fails_only_above_its_limit(build, limit, status):
    result = tacho("compare", "-r", 4, "-e", "faults:u", "--fail-above", f"faults:u={limit}",
                   f"{build('faults.c')} 10000", f"{build('faults.c')} 11000", status=status)
    assert "ratio to 1" in result.stdout
    assert ("faults:u of" in result.stderr) == bool(status)


def test_the_gate_lets_noise_pass(build):
    erratic = f"test -e ran && n=1000 || n=9000; touch ran; {build('faults.c')} $n"
    result = tacho("compare", "-r", 3, "-e", "faults:u", "--fail-above", "faults:u=5%",
                   f"{build('faults.c')} 2000", erratic)
    assert "within the noise" in result.stderr


def test_an_event_that_cannot_be_counted_is_left_out_and_fails_its_gate():
    words = ["-r", 2, "-e", "software/config=9999,name=none/", "true", "true"]
    assert "none" not in compare(*words)[0]["measures"]
    assert "'none'" in tacho("compare", "--fail-above", "none=1%", *words, status=1).stderr


def test_a_signal_gives_the_complete_rounds():
    script = "printf a >>log; test $(cat log) = aaa && echo ready && exec sleep 100; true"
    with support.start(support.TACHO, "compare", "--json", "--show-output", "-r", 9, "true",
                       script) as tool:
        while tool.stderr.readline() not in ("ready\n", ""):
            pass
        tool.send_signal(signal.SIGTERM)
        entries = json.loads(tool.stdout.read())["commands"]
        assert tool.wait(30) == 143
    assert [entry["runs"] for entry in entries] == [2, 2]


def test_commands_stay_text():
    text = "true '\x1b[2J\"\n'"
    assert compare("-r", 1, text)[0]["command"] == text
    assert "\x1b" not in tacho("compare", "-r", 1, text).stdout


@pytest.mark.parametrize("words, complaint", [
    ([], "no command"), (["true", " "], "command 2"), (["-r2", "--time=1", "true"], "--time"),
    (["--fail-above", "task-clock=5", "true", "true"], "percentage"),
    (["--fail-above", "cs=5%", "true", "true"], "'cs' is not measured"),
    (["--fail-above", "task-clock=5%", "true"], "two commands"),
])
def test_a_wrong_command_line_is_named(words, complaint):
    assert complaint in tacho("compare", *words, status=129).stderr


@pytest.mark.parametrize("argument, status", [("-l", 129), ("unquoted-argument", 127)])
def test_a_command_that_was_not_quoted_is_told_so(argument, status):
    assert "quote each" in support.tacho("compare", "--", "true", argument, status=status).stderr


def test_a_per_package_event_counts_once_for_each_package():
    machine = machines.granite_rapids("sys")
    machine.pmu("box", 70, {"event": "config:0-7"},
                {"each": "event=1", "once": "event=1", "once.per-pkg": "1"}, cpumask="0,1,4,5")
    pathlib.Path("happened").write_text("")
    pathlib.Path("run").write_text(metrics.script(*(("count", 1, cpu, 10) for cpu in (0, 1, 4, 5))))
    result = support.run(metrics.STAND_IN, "compare", "--json", "-e", "box/each/,box/once/",
                         "-r", 2, *["cat run >> happened"] * 2, env=metrics.stand_in_env(machine))
    measures = json.loads(result.stdout)["commands"][0]["measures"]
    assert (measures["box/each/"]["mean"], measures["box/once/"]["mean"]) == (40, 20)
