"""Reading perf's recordings"""
from typing import Iterator

from harness import recordings
from harness.lab import TACHO, Lab, each_tool, find, tools
from harness.recordings import Recording
from harness.table import Row, memory_row, ratio_at_most, wall_row


def report(lab: Lab, recording: Recording) -> Iterator[Row]:
    costs = lab.race(each_tool("report", "--stdio", "-i", recording.path))
    name = f"{recording.title}, `report --stdio`"
    yield wall_row(name, costs, ratio_at_most(1 / 10))
    yield memory_row(name, costs, ratio_at_most(1 / 4))


def script(lab: Lab, recording: Recording) -> Row:
    costs = lab.race(each_tool("script", "-i", recording.path))
    return wall_row(f"{recording.title}, `script`", costs, ratio_at_most(1 / 5))


def python(lab: Lab) -> Iterator[Row]:
    recording = recordings.get(lab, recordings.PYTHON)
    yield from report(lab, recording)
    yield script(lab, recording)


def clang(lab: Lab) -> Iterator[Row]:
    recording = recordings.get(lab, recordings.CLANG)
    yield from report(lab, recording)
    yield script(lab, recording)
    if samply := find("samply"):
        costs = lab.race({TACHO: [tools()[TACHO], "report", "--stdio", "-i", recording.path],
                          "samply": [samply, "import", "--save-only", recording.path]})
        yield wall_row(f"{recording.title}, `report --stdio` against `samply import`", costs,
                       ratio_at_most(1))


def node(lab: Lab) -> Iterator[Row]:
    recording = recordings.get(lab, recordings.NODE)
    yield from report(lab, recording)
    flat = "report --stdio --no-children -g none"
    costs = lab.race(each_tool(*flat.split(), "-i", recording.path))
    yield wall_row(f"{recording.title}, `{flat}`", costs, ratio_at_most(1 / 3))
    yield script(lab, recording)


def junk(lab: Lab) -> Iterator[Row]:
    yield from report(lab, recordings.get(lab, recordings.JUNK))


BENCHMARKS = [python, clang, node, junk]
