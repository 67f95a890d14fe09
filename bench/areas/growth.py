"""Ten times the samples"""
from typing import Iterator

from harness import recordings
from harness.lab import TACHO, Command, Lab, tools
from harness.table import Row, Target, memory_row, ratio_at_most, wall_row


def compare(lab: Lab, recipe: recordings.Recipe, memory_target: Target) -> Iterator[Row]:
    long, short = recordings.get(lab, recipe), recordings.get(lab, recipe, share=0.1)
    report: Command = [tools()[TACHO], "report", "--stdio", "-i"]
    costs = lab.race({"long": [*report, long.path], "short": [*report, short.path]})
    name = f"{recipe.title}, {long.samples:,} samples against {short.samples:,}, `report --stdio`"
    yield wall_row(name, costs, ratio_at_most(long.samples / short.samples))
    yield memory_row(name, costs, memory_target)


def same_stacks(lab: Lab) -> Iterator[Row]:
    """The longer run has hardly more distinct stacks, so it should need hardly more memory."""
    yield from compare(lab, recordings.CALLERS, ratio_at_most(1.25))


def more_stacks(lab: Lab) -> Iterator[Row]:
    yield from compare(lab, recordings.NODE, Target())


BENCHMARKS = [same_stacks, more_stacks]
