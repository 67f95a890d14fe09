"""Flame graphs and exports, against `tacho report --stdio` on the same file"""
from typing import Iterator

from harness import recordings
from harness.lab import TACHO, Command, Lab, tools
from harness.recordings import Recipe
from harness.table import Row, ratio_at_most, wall_row

REPORT = "report --stdio"
VIEWS = ["flame --format html -o -", "flame --format svg -o -", "export --format folded",
         "export --format pprof", "export --format perf"]


def against_report(lab: Lab, recipe: Recipe) -> Iterator[Row]:
    recording = recordings.get(lab, recipe)
    commands: dict[str, Command] = {words: [tools()[TACHO], *words.split(), "-i", recording.path]
                                    for words in [REPORT, *VIEWS]}
    costs = lab.race(commands, rounds=31)  # they differ by little
    for view in VIEWS:
        yield wall_row(f"{recording.title}, `{view.removesuffix(' -o -')}`",
                       {TACHO: costs[view], REPORT: costs[REPORT]}, ratio_at_most(1))


def python(lab: Lab) -> Iterator[Row]:
    return against_report(lab, recordings.PYTHON)


def clang(lab: Lab) -> Iterator[Row]:
    return against_report(lab, recordings.CLANG)


def node(lab: Lab) -> Iterator[Row]:
    return against_report(lab, recordings.NODE)


def junk(lab: Lab) -> Iterator[Row]:
    return against_report(lab, recordings.JUNK)


BENCHMARKS = [python, clang, node, junk]
