"""Flame graphs and exports, against `tacho report --stdio` on the same file"""
import importlib
import statistics
import sys
import time
from typing import Iterator

from harness import recordings
from harness.lab import ROOT, TACHO, Command, Lab, need, tools
from harness.recordings import Recipe
from harness.table import Row, Target, megabytes, ratio_at_most, seconds, wall_row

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


def drawing_time(lab: Lab, name: str) -> float:
    """From asking Chromium for the page until its graph is drawn."""
    need("chromium")
    sys.path.append(str(ROOT / "tests" / "support"))
    times = []
    with importlib.import_module("browser").launch(lab.folder / "chromium") as page:
        for _ in range(3):
            page.visit("about:blank")
            start = time.monotonic()
            page.visit((lab.folder / name).as_uri())
            times.append(time.monotonic() - start)
    return statistics.median(times)


def large_page(lab: Lab) -> Iterator[Row]:
    for recipe in (recordings.DISTINCT, recordings.DISTINCT_DEEP):
        recording = recordings.get(lab, recipe)
        lab.run(tools()[TACHO], "flame", "-i", recording.path, "-o", "flame.html")
        yield Row(f"{recording.title}: the flame page's size", megabytes,
                  {TACHO: (lab.folder / "flame.html").stat().st_size}, Target(high=8e6))
        yield Row(f"{recording.title}: the page is drawn in Chromium", seconds,
                  {TACHO: drawing_time(lab, "flame.html")}, Target(high=2))


BENCHMARKS = [python, clang, node, junk, large_page]
