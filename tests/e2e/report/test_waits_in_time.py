"""A range of time counts the part of each wait that lies inside it, in every view."""
import json

import pytest

from made_up import BPF_OUTPUT, CPU_CLOCK, Recording
from support import tacho

MS = 1_000_000


@pytest.fixture
def words():
    """A wait from 1 s to 2 s, and then a sample on the CPU."""
    made = Recording(events=(("cpu-clock", CPU_CLOCK), ("offcpu-time", BPF_OUTPUT)))
    made.time = 1999 * MS
    made.add("main sleep", period=1000 * MS, event=1)
    made.time -= MS
    return made.add("main work", period=MS).words


def waits(*words):
    text = tacho("script", "-F", "time,period,event", *words).stdout
    return [(float(line.split()[0][:-1]), int(line.split()[1]) / MS)
            for line in text.splitlines() if "offcpu" in line]


@pytest.mark.parametrize("spans, parts", [
    ("1.2,1.5", [(1.5, 300)]),
    (",1.25", [(1.25, 250)]),
    ("1.9,", [(2, 100)]),
    ("0.5,3", [(2, 1000)]),
    ("1.7,1.8 1.1,1.3", [(1.3, 200), (1.8, 100)]),
    ("1.1,1.4 1.2,1.3 1.4,1.5", [(1.5, 400)]),
    ("25%/1", [(1.25, 250)]),
    ("25%/2,25%/3", [(1.75, 500)]),
    ("0%-10%,90%-100%", [(1.1, 100), (2, 100)]),
    ("0.5,1", []),
    ("2,", []),
])
def test_script_shows_the_parts_inside(words, spans, parts):
    assert waits("--time", spans, *words) == parts


def test_the_other_views_count_the_same_parts(words):
    cut = ["--time", "1.1,1.3 1.9,2.5", *words]
    rows = json.loads(tacho("report", "--json", "--wall", "--no-children", *cut).stdout)
    assert [row["period"] for row in rows["events"][0]["rows"]] == [300 * MS, MS]
    folded = tacho("export", "--format", "folded", "--weight", "period", "-e", "offcpu-time", *cut)
    assert folded.stdout == f"app;main;sleep {300 * MS}\n"
    changes = json.loads(tacho("diff", "--json", *cut[:2], "made.data", "made.data").stdout)
    assert changes["events"][1]["rows"][0]["after"]["period"] == 300 * MS


def test_each_slice_of_time_has_its_part(words):
    text = tacho("report", "-q", "-g", "none", "--no-children", "-F", "time,period,sym",
                 "--time-quantum", "400ms", *words).stdout
    assert [line.split()[:2] for line in text.splitlines() if "sleep" in line] == [
        ["0.800000", str(200 * MS)], ["1.200000", str(400 * MS)], ["1.600000", str(400 * MS)]]
    refusal = tacho("report", "-s", "time", "--time-quantum", "1ns", *words, status=1)
    assert "--time-quantum" in refusal.stderr


def test_an_export_holds_the_parts_in_order(words):
    tacho("export", "--format", "perf", "-o", "part.data", "--time", "1.1,1.3 1.9,2.5", *words)
    assert waits("-i", "part.data") == [(1.3, 200), (2, 100)]
