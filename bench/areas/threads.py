"""Two threads against one"""
from typing import Iterator

from harness import recordings
from harness.lab import TACHO, Command, Lab, tools
from harness.table import Row, cpu_row, ratio_at_most, seconds, wall_row


def compare(lab: Lab, recipe: recordings.Recipe, command: str) -> Iterator[Row]:
    recording = recordings.get(lab, recipe)
    words: Command = [tools()[TACHO], *command.split(), "-i", recording.path]
    one: Command = ["env", "TACHO_THREADS=1", *words]
    costs = lab.race({"two threads": ["env", "TACHO_THREADS=2", *words], "one thread": one,
                      "two at once": ["sh", "-c", '"$@" & "$@"; wait', "-", *one]})
    name = f"{recording.title}, `{command}`"
    # Two runs that share nothing but the machine show the most that a second thread can give.
    pair = costs.pop("two at once")
    yield wall_row(name, costs, ratio_at_most(1 / 1.7))
    yield cpu_row(name, costs)
    yield Row(f"{name}: the machine's limit", seconds,
              {"two threads": pair.wall / 2, "one thread": costs["one thread"].wall})


def report(lab: Lab) -> Iterator[Row]:
    for recipe in recordings.PYTHON, recordings.CLANG, recordings.NODE, recordings.JUNK:
        yield from compare(lab, recipe, "report --stdio")


def script(lab: Lab) -> Iterator[Row]:
    for recipe in recordings.PYTHON, recordings.CLANG, recordings.NODE:
        yield from compare(lab, recipe, "script")


BENCHMARKS = [report, script]
