"""Two threads against one"""
from typing import Iterator

from harness import recordings
from harness.lab import TACHO, Command, Lab, tools
from harness.table import Row, cpu_row, wall_row


def compare(lab: Lab, recipe: recordings.Recipe, command: str) -> Iterator[Row]:
    recording = recordings.get(lab, recipe)
    words: Command = [tools()[TACHO], *command.split(), "-i", recording.path]
    costs = lab.race({"two threads": ["env", "TACHO_THREADS=2", *words],
                      "one thread": ["env", "TACHO_THREADS=1", *words]})
    yield wall_row(f"{recording.title}, `{command}`", costs)
    yield cpu_row(f"{recording.title}, `{command}`", costs)


def report(lab: Lab) -> Iterator[Row]:
    for recipe in recordings.PYTHON, recordings.CLANG, recordings.NODE, recordings.JUNK:
        yield from compare(lab, recipe, "report --stdio")


def script(lab: Lab) -> Iterator[Row]:
    for recipe in recordings.PYTHON, recordings.CLANG, recordings.NODE:
        yield from compare(lab, recipe, "script")


BENCHMARKS = [report, script]
