"""stat -M on real counts of software events, and the files in which users define metrics."""
import json
import os
import pathlib
import pty
import re

import pytest

import counts
import metrics
import support


def stat(*words, **options):
    return support.tacho("stat", *words, **options).stderr


def test_value_is_worked_out_from_the_counts_shown(build):
    file = metrics.write(half={"MetricExpr": "faults:u / 2", "ScaleUnit": "10pages"},
                         more="half + 1", busy="task\\-clock:u / 1e9 / duration_time")
    text = stat("-j", *file, build("faults.c"), 2000)
    faults, clock, duration = (float(row["counter-value"]) for row in counts.json_rows(text)
                               if "event" in row)
    assert metrics.events(text) == ["faults:u", "task-clock:u", "duration_time"]
    assert faults == counts.faults(2000)
    assert metrics.values(text) == {"half": faults * 5, "more": faults / 2 + 1,
                                    "busy": pytest.approx(clock * 1e6 / duration, abs=1e-5)}


def test_built_in_metrics_need_no_tables(build):
    text = stat("-j", "-M", "page_faults_per_second,cpus_UTILIZED", build("faults.c"), 2000)
    faults, clock = (float(row["counter-value"]) for row in counts.json_rows(text)[:2])
    assert metrics.values(text)["page_faults_per_second"] == pytest.approx(1e3 * faults / clock)
    assert 0 < metrics.values(text)["CPUs_utilized"] < 1.1


def test_layouts():
    file = metrics.write(a={"MetricExpr": "faults:u * 0 + 0.25", "ScaleUnit": "100%"},
                         b="faults:u * 0 + 0.00125")
    assert re.search(r"faults:u +# +25\.0 %  a +\n +# 0\.001250 b", stat(*file, "true"))
    assert [(row["event"], row["figure"], row["figure_unit"])
            for row in counts.csv_rows(stat("-x,", *file, "true"))] == [
        ("faults:u", "25.0", "%  a"), ("", "0.001250", "b")]
    assert stat("-x,", "--metric-only", *file, "true") == "%  a,b,\n25.0,0.001250,\n"
    assert json.loads(stat("-j", "--metric-only", *file, "true")) == {
        "%  a": "25.0", "b": "0.001250"}


def test_columns_come_in_the_order_asked_for():
    file = metrics.write(a="0 * faults:u + 1", b="2", c="0 * faults:u + 3")
    assert stat("-x,", "--metric-only", *file, "-M", "c,b,a", "true") == (
        "c,b,a,\n3.000,2.000,1.000,\n")


def test_metric_only_says_when_there_is_no_metric():
    assert "nothing to show" in stat("--metric-only", "-e", "faults:u", "true")
    assert "nothing to show" not in stat("--metric-only", "-e", "task-clock:u", "true")


def test_zero_has_no_sign():
    assert stat("-x,", "--metric-only", *metrics.write(a="0 * -1"), "true") == "a,\n0.0,\n"


def test_metrics_and_groups_are_chosen_by_name():
    file = metrics.write(a={"MetricExpr": "1", "MetricGroup": "G;H"}, c="3", d="4",
                         b={"MetricExpr": "2", "MetricGroup": "GG; H"})
    assert metrics.values(stat("-j", *file, "-M", "g,a", "-M", "c", "true")) == {"a": 1, "c": 3}
    assert metrics.values(stat("-j", *file, "-M", "H", "true")) == {"a": 1, "b": 2}
    assert {"a", "d", "IPC"} <= set(metrics.values(stat("-j", *file, "-M", "ALL", "true")))
    assert "did you mean 'insn_per_cycle'" in stat("-M", "insn_per_cycel", "true", status=129)


def test_shared_events_are_opened_once_however_they_are_spelled():
    file = metrics.write(a="faults:u + minor\\-faults:u", b="PAGE\\-FAULTS:u + major\\-faults:u")
    assert len(metrics.events(stat("-j", *file, "true"))) == 3
    assert len(metrics.events(stat("-j", "--metric-no-merge", *file, "true"))) == 4


def test_a_settled_condition_opens_one_branch():
    file = metrics.write(a="cycles if #target_cpu else faults:u",
                         b="nothing if has_event(nothing) else 7",
                         c="minor\\-faults:u if faults:u > 0 else nothing")
    text = stat("-j", *file, "true")
    assert metrics.events(text) == ["faults:u", "minor-faults:u", "duration_time"]
    assert metrics.values(text)["b"] == 7 and metrics.values(text)["c"] > 0


def test_a_missing_operand_is_named():
    file = metrics.write(a="faults:u + no_such_event", b="0 * software@config\\=9999@u",
                         c="1 / (faults:u - faults:u)", d="faults:uR", e="page-faults")
    found = metrics.values(stat("-j", *file, "true"))
    assert "no_such_event" in found["a"]
    assert found["b"] == "software/config=9999/u is not supported"
    assert found["c"] == "division by zero"
    assert found["d"] == "faults:uR has no samples and no default"
    assert "a hyphen in a name is written \\-" in found["e"]
    for layout in ([], ["-x,"], ["--metric-only"], ["-x,", "--metric-only"]):
        assert re.search("unavailable.*no_such_event", stat(*layout, *file, "-M", "a", "true"))


THRESHOLDS = {
    "high": {"MetricExpr": "faults:u", "MetricThreshold": "high > 1", "ScaleUnit": "1e-9x"},
    "low": {"MetricExpr": "faults:u", "MetricThreshold": "minor\\-faults:u < 1"},
}


def test_thresholds_count_what_they_need_unless_told_not_to():
    def verdicts(*options):
        text = stat("-j", *options, *metrics.write(**THRESHOLDS), "true")
        assert metrics.events(text) == ["faults:u"]
        return [row.get("metric-threshold") for _, row in metrics.rows(text)]

    assert verdicts() == ["bad", "good"]
    assert verdicts("--metric-no-threshold") == ["bad", None]


def test_a_threshold_that_cannot_be_judged_is_told():
    file = metrics.write(a={"MetricExpr": "faults:u", "MetricThreshold": "aa > 1"})
    assert "the threshold of a is unavailable: unknown event 'aa'" in stat(*file, "true")
    assert "threshold" not in stat(*metrics.write(**THRESHOLDS), "true")


def test_thresholds_are_coloured_on_a_terminal():
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb"):
        support.tacho("stat", *metrics.write(**THRESHOLDS), "true", stderr=theirs,
                      env={"PATH": os.environ["PATH"], "TERM": "xterm"})
        text = terminal.read(4096)
    assert re.search(rb"(?s)\033\[31m[ .\d]+\033\[m x  high.*\033\[32m[ .\d]+\033\[m low", text)


def test_intervals_runs_threads_and_plots(build):
    file, program = metrics.write(twice="2 * faults:u"), build("puppet.c")
    for options in (["-I", 10, "--summary", "--plot", "plot.svg"], ["-r", 2], ["--per-thread"]):
        text = stat("-j", *options, *file, program, "first", 500, "sleep", 25)
        counted = [row for _, row in metrics.rows(text) if row["counter-value"][0] != "<"]
        assert all(row["metric-value"] == 2 * float(row["counter-value"]) for row in counted)
        assert counted[-1]["metric-value"] / 2 == counts.faults(500)
    assert ">twice" in pathlib.Path("plot.svg").read_text()


def test_a_metric_may_replace_a_built_in_one_or_share_its_events_name():
    found = metrics.values(stat("-j", *metrics.write(insn_per_cycle="3", faults="faults * 0 + 2"),
                                "-M", "IPC,faults", "true"))
    assert found == {"IPC": 3, "faults": 2}


def test_a_metric_named_like_an_event_does_not_change_the_built_in_ones():
    file = metrics.write(**{"page-faults": "0", "mine": "page\\-faults"})
    found = metrics.values(stat("-j", *file, "-M", "page_faults_per_second,mine", "true"))
    assert found["page_faults_per_second"] > 0 and found["mine"] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_and_letter_case_make_no_difference(encoding):
    text = '[\r\n{"MetricName": "größe",\r\n"MetricExpr": "FAULTS:u / Page\\\\-Faults:u"}]\r\n'
    pathlib.Path("m.json").write_bytes(text.encode(encoding))
    assert metrics.values(stat("-j", "--metrics-file", "m.json", "true")) == {"größe": 1}


@pytest.mark.parametrize("text, message", [
    ('[\n{"MetricName": "a",\n "MetricExpr": "x\\\\-y + * 2"}]', "line 3, column 25: metric 'a'"),
    ('[{"MetricName": "a", "MetricExpr": "1",\n"MetricThreshold": "a >"}]', "line 2, column 24"),
    ('[\n{"MetricName": "a",}]', "line 2, column 20"),
    ('[{"MetricName": "a"}]', "metric 'a': it has no MetricExpr"),
    ('[{"MetricExpr": "1"}]', "entry 1: it has no MetricName"),
    ('[{"MetricName": "a", "MetricExpr": "1", "MetricTreshold": "1"}]', "'MetricThreshold'?"),
    ('[{"MetricName": "a", "MetricExpr": "1", "ScaleUnit": "%"}]', "begin with a number"),
    ('[{"MetricName": "a", "MetricExpr": ["1"]}]', "MetricExpr must be a string"),
    ('[{"MetricName": "a", "MetricExpr": "1"}, {"MetricName": "A", "MetricExpr": "2"}]',
     "'A' is already defined"),
    ('[{"MetricName": "a", "MetricExpr": "1", "MetricConstraint": "NO_GROUP"}]',
     "unknown MetricConstraint 'NO_GROUP'"),
    ('[{"MetricName": "a", "MetricExpr": "dratio(1, 2)"}]', "did you mean 'd_ratio'?"),
    ('[{"MetricName": "a", "MetricExpr": "1 >= 2"}]', "the only comparisons are < and >"),
    ('[{"MetricName": "a", "BriefDescription": "b c",\n"MetricExpr": "b c"}]', "line 2, column 18"),
    ('[{"MetricName": "a", "MetricExpr": "1",\n"MetricName": "b", "MetricExpr": "2"}]',
     "line 2, column 12: duplicate object key"),
    ("[]", "defines no metric"),
    ("", "line 1, column 1"),
    ("// mine\n[]", "no comments"),
    (r'[{"MetricName": "a", "MetricExpr": "page\-faults"}]', "JSON doubles a backslash"),
    (r'[{"MetricName": "a\u0000", "MetricExpr": "1"}]', r"a string holds \u0000"),
])
def test_faults_in_a_file_are_placed(text, message):
    pathlib.Path("m.json").write_text(text)
    assert message in stat("--metrics-file", "m.json", "touch", "ran", status=2)
    assert not os.path.exists("ran")


def test_cycles_are_named_and_depth_is_limited():
    file = metrics.write(top="a", a="b + 1", b="c", c="2 * a")
    assert "a cycle of metrics: a -> b -> c -> a" in stat(*file, "true", status=2)
    file = metrics.write(m0="1", **{f"m{at + 1}": f"m{at} + m{at}" for at in range(101)})
    assert metrics.values(stat("-j", *file, "-M", "m100", "true")) == {"m100": 2.0 ** 100}
    assert "limit of 100" in stat(*file, "-M", "m101", "true", status=2)


def test_metrics_follow_the_events_of_dash_e_and_leave_their_ratios_alone():
    rows = counts.csv_rows(stat("-x,", "-e", "task-clock:u", *metrics.write(m="faults:u"), "true"))
    assert [(row["event"], row["figure_unit"]) for row in rows] == [
        ("task-clock:u", "CPUs utilized"), ("faults:u", "m")]


def test_names_stay_text():
    name = 'a,"b"\033[31m<c>'
    file = metrics.write(**{name: "faults:u"})
    assert "\033" not in stat(*file, "-I", 1000, "--plot", "plot.svg", "true")
    assert "<c>" not in pathlib.Path("plot.svg").read_text()
    assert list(metrics.values(stat("-j", *file, "true"))) == [name]
    assert counts.csv_rows(stat("-x,", *file, "true"))[0]["figure_unit"].startswith('a,"b"')


def test_list_describes_metrics_and_groups():
    file = metrics.write(mine={"MetricExpr": "1", "MetricGroup": "Own", "BriefDescription": "Hi"})
    text = support.tacho("list", *file, "metric", "metricgroup").stdout
    assert "  mine\n       [Hi]\n" in text and "  insn_per_cycle\n" in text
    assert re.search(r"(?s)Metric Groups:\n.*  Default\n +\[CPU.*  Own\n", text)
    assert json.loads(support.tacho("list", "-j", *file, "mine").stdout) == [
        {"MetricGroup": "Own", "MetricName": "mine", "MetricExpr": "1", "BriefDescription": "Hi"}]


def test_counting_without_metrics_reads_no_tables():
    pathlib.Path("tables").mkdir()
    stat("--event-tables", "tables", "-e", "faults", "true")
    assert "tables" in stat("--event-tables", "tables", "-M", "IPC", "true", status=None)[:200]
