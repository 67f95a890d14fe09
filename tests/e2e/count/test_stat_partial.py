"""stat and compare, when the kernel removes a task's counters at its exec."""
import json
import os
import pathlib
import shutil
import subprocess

import pytest

import counts
import host
import support
from support import tacho

CAUSE = "privileged or unreadable program"


@pytest.fixture
def hidden(user, build):
    """The name of a program that the user can run but not read."""
    shutil.copy(build("faults.c"), "plain")
    shutil.copy("plain", "hidden")
    os.chmod("plain", 0o755)
    os.chmod("hidden", 0o111)
    return "./hidden"


@pytest.mark.parametrize("script", ["exec {} 1000", "{} 1000; true", "sh -c '{} 0; true'; true"])
@pytest.mark.parametrize("options", [[], ["-r", 2]])
def test_an_unreadable_program_is_not_counted(user, hidden, script, options):
    text = user.tacho("stat", "-x,", "-e", "faults", *options, "sh", "-c",
                      script.format(hidden)).stderr
    [row] = counts.csv_rows(text, after_event=["spread"] if options else [])
    assert row["value"] == "<not counted>" and CAUSE in row["figure_unit"]


@pytest.mark.root
@pytest.mark.parametrize("mode", [0o4755, 0o2755])
def test_a_change_of_user_or_group_is_not_counted_even_for_root(build, mode):
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("the folder is mounted nosuid")
    shutil.copy(build("faults.c"), "other")
    os.chown("other", host.NOBODY, host.NOBODY)
    os.chmod("other", mode)
    text = tacho("stat", "-e", "task-clock,faults", "./other", 1000).stderr
    assert text.count("<not counted>") == text.count("(partial: at least") == 2
    assert "'other' and all that it starts" in text and "CPUs utilized" not in text
    os.chown("other", 0, 0)
    os.chmod("other", mode)
    assert counts.values(tacho("stat", "-x,", "-e", "faults", "./other", 1000).stderr) == [
        counts.faults(1000)]


def test_json_keeps_the_counted_part_and_computes_no_metric(user, hidden):
    rows = counts.json_rows(user.tacho("stat", "-j", "-M", "page_faults_per_second", "sh", "-c",
                                       f"./plain 5000; {hidden} 50000").stderr)
    [row] = [row for row in rows if row.get("event", "").startswith("page-faults")]
    assert row["counter-value"] == "<not counted>" and CAUSE in row["reason"]
    assert float(row["partial-value"]) == counts.faults(5000, programs=2)
    [metric] = [row for row in rows if "metric-unavailable" in row]
    assert metric["metric-value"] is None and "in part" in metric["metric-unavailable"]


def test_figures_alone_have_the_cause_in_a_note(user, hidden):
    live = user.tacho("stat", "record", "-o", "counts", "-j", "--metric-only", hidden)
    stored = user.tacho("stat", "report", "-i", "counts", "-j", "--metric-only")
    for result in (live, stored):
        rows = counts.json_rows(result.stderr)
        assert {value for row in rows if "note" not in row for value in row.values()} == {None}
        assert any("unreadable program" in row.get("note", "") for row in rows)


def test_a_recording_keeps_the_mark(user, hidden):
    live = user.tacho("stat", "record", "-o", "counts", "-j", "-e", "faults", hidden).stderr
    assert user.tacho("stat", "report", "-i", "counts", "-j").stderr == live
    assert "<not counted>" in live and CAUSE in user.tacho("stat", "report", "-i", "counts").stderr


def test_perf_shows_a_stored_partial_count_as_not_counted(user, hidden, each_perf):
    user.tacho("stat", "record", "-o", "counts", "-e", "faults", hidden)
    shutil.copy("counts", "ours")
    assert "<not counted>" in each_perf("stat", "report", "-i", "ours").stderr


def test_only_the_thread_that_lost_its_counters_is_marked(user, hidden):
    text = user.tacho("stat", "-x,", "--per-thread", "-e", "faults", "sh", "-c",
                      f"./plain 0; {hidden} 0; true").stderr
    assert {row["thread"].split("-")[0]: row["value"] == "<not counted>"
            for row in counts.csv_rows(text, before=["thread"])} == {
                "sh": False, "plain": False, "hidden": True}


def test_intervals_are_whole_again_once_the_program_has_gone(user, hidden):
    with user.start(pathlib.Path(support.TACHO), "stat", "-j", "-I", 20, "-e", "faults", "sh", "-c",
                    f"{hidden} 0; read line; ./plain 1000", stdin=subprocess.PIPE) as tool:
        rows = map(json.loads, tool.stderr)
        assert any("partial-value" in row for row in rows)
        assert any("partial-value" not in row for row in rows)
        print(file=tool.stdin, flush=True)
        later = list(rows)
    assert not any("partial-value" in row for row in later)
    assert sum(float(row["counter-value"]) for row in later
               if row["counter-value"][0] != "<") == counts.faults(1000)


def test_an_attached_process_is_watched_too(user, hidden):
    os.mkfifo("go")
    os.mkfifo("done")
    os.chmod("go", 0o666)
    os.chmod("done", 0o666)
    with user.start("sh", "-c", f"echo; read line <go; {hidden} 0; echo >done") as target:
        target.stdout.readline()
        text = user.tacho("stat", "-x,", "-e", "faults", "-p", target.pid, "sh", "-c",
                          "echo >go; read line <done").stderr
    [row] = counts.csv_rows(text)
    assert row["value"] == "<not counted>" and CAUSE in row["figure_unit"]


def test_what_is_not_asked_for_is_not_missed(user, hidden):
    text = user.tacho("stat", "-x,", "-i", "-e", "faults", "sh", "-c", f"{hidden} 0; true").stderr
    assert counts.values(text) == [counts.faults(0)]
    script = f"{hidden} 0; echo enable >ctl; head -c5 ack; ./plain 1000"
    user.run("mkfifo", "ctl", "ack")
    text = user.tacho("stat", "-x,", "-D", -1, "--control", "fifo:ctl,ack", "-e", "faults", "sh",
                      "-c", script).stderr
    assert counts.values(text) == [counts.faults(1000, programs=2)]


def test_many_short_programs_raise_no_alarm(build):
    loop = f"for i in $(seq 300); do {build('faults.c', '-static')}; done"
    script = f"{loop} & {loop} & {loop}; wait"
    text = tacho("stat", "-x,", "-e", "faults", "sh", "-c", script).stderr
    assert counts.values(text)[0] > 900


@pytest.mark.parametrize("place", [0, 1])
def test_compare_gives_no_ratio_and_fails_the_gate(user, hidden, place):
    commands = ["env ./plain 100"]
    commands.insert(place, f"env {hidden} 100")
    result = user.tacho("compare", "--json", "-r", 3, "--fail-above", "task-clock=1000%", *commands,
                        status=1)
    entries = [entry["measures"] for entry in json.loads(result.stdout)["commands"]]
    lost, whole = entries[place]["task-clock"], entries[1 - place]["task-clock"]
    assert lost["mean"] is None and CAUSE in lost["reason"] and whole["mean"] > 0
    assert entries[1]["task-clock"]["ratio"] is None and entries[1]["wall-time"]["ratio"] > 0
    assert f"task-clock of 'env {hidden} 100' was not counted" in result.stderr
    assert user.tacho("compare", "-r", 2, *commands).stdout.count("<not counted>") == 1


def test_the_watch_gives_way_to_many_threads_and_still_finds_what_is_missed(user, hidden, build):
    """Each thread copies a dummy for each CPU, which the counts would otherwise hold."""
    for name, mode in [("churn", 0o755), ("spin", 0o111)]:
        shutil.copy(build("churn_then_spin.c", "-pthread"), name)
        os.chmod(name, mode)
    whole = user.tacho("stat", "-e", "task-clock", "sh", "-c", "./churn 5000 300; true").stderr
    assert "not counted" not in whole
    for script, name in [("./churn 5000 0; ./spin 0 1000; true", "some program"),
                         ("./churn 5000 0; sleep 0.2; exec ./spin 0 0", "'spin'")]:
        text = user.tacho("stat", "-e", "task-clock", "sh", "-c", script).stderr
        assert "<not counted>" in text and f"{name} and all that it starts" in text
