"""Names stay text in the output that goes to a spreadsheet."""
import csv
import shutil

import pytest

import counts
from support import tacho

NAMES = ["=1+1", "+x", "-x", "@x", "'x", '"x']


@pytest.mark.parametrize("name", NAMES)
def test_stat_marks_a_thread_that_looks_like_a_formula(name):
    shutil.copy("/bin/true", name)
    text = tacho("stat", "-x,", "--per-thread", "-e", "faults", f"./{name}").stderr
    [row] = counts.csv_rows(text, before=["thread"])
    assert row["thread"].rpartition("-")[0] == (name if name[0] == '"' else f"'{name}")
    assert int(row["value"]) > 0 and row["event"].startswith("faults")


@pytest.mark.parametrize("name", [*NAMES, "x=1"])
def test_report_and_diff_mark_a_program_that_looks_like_a_formula(build, name):
    shutil.copy(build("faults.c"), name)
    tacho("record", "-o", "perf.data", "-e", "faults:u", "-c", 100, f"./{name}", 1000)
    for words in (["report", "--stdio"], ["diff", "perf.data", "perf.data"]):
        lines = tacho(*words, "-t,", "-s", "comm").stdout.splitlines()
        [row] = csv.reader((line for line in lines if line and line[0] != "#"), strict=True)
        assert row[-1].rstrip() == (name if name == "x=1" else f"'{name}")
        assert not any("'" in field for field in row[:-1])
