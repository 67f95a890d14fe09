"""Reading perf's recordings"""
from typing import Iterator

from harness import recordings
from harness.lab import TACHO, Cost, Lab, each_tool, find, need, tools
from harness.recordings import Recording
from harness.table import Row, Target, memory_row, ratio_at_most, wall_row

# Of the better perf's.
REPORT, SCRIPT, MEMORY = ratio_at_most(1 / 10), ratio_at_most(1 / 5), ratio_at_most(1 / 4)


def against_peers(lab: Lab, recording: Recording, command: str) -> dict[str, Cost]:
    return lab.race(each_tool(*command.split(), "-i", recording.path))


def against_reading(lab: Lab, recording: Recording, command: str) -> Row:
    """Nothing is kept between runs, so no command can be faster than reading the file once."""
    costs = lab.race({TACHO: [tools()[TACHO], *command.split(), "-i", recording.path],
                      "reading once": ["dd", f"if={recording.path}", "bs=256K", "status=none"]})
    return wall_row(f"{recording.title}, `{command}` against reading the file", costs)


def report(lab: Lab, recording: Recording, wall: Target = REPORT,
           memory: Target = MEMORY) -> Iterator[Row]:
    costs = against_peers(lab, recording, "report --stdio")
    name = f"{recording.title}, `report --stdio`"
    yield wall_row(name, costs, wall)
    yield memory_row(name, costs, memory)
    yield against_reading(lab, recording, "report --stdio")


def script(lab: Lab, recording: Recording, wall: Target = SCRIPT) -> Iterator[Row]:
    yield wall_row(f"{recording.title}, `script`", against_peers(lab, recording, "script"), wall)
    yield against_reading(lab, recording, "script")


def python(lab: Lab) -> Iterator[Row]:
    recording = recordings.get(lab, recordings.PYTHON)
    yield from report(lab, recording)
    yield from script(lab, recording)


def clang(lab: Lab) -> Iterator[Row]:
    recording = recordings.get(lab, recordings.CLANG)
    yield from report(lab, recording, ratio_at_most(1 / 22))
    yield from script(lab, recording, ratio_at_most(1 / 10))
    if samply := find("samply"):
        costs = lab.race({TACHO: [tools()[TACHO], "report", "--stdio", "-i", recording.path],
                          "samply": [samply, "import", "--save-only", recording.path]})
        yield wall_row(f"{recording.title}, `report --stdio` against `samply import`", costs,
                       ratio_at_most(1 / 4))
    # Unless it is told not to, `perf record` leaves a copy of kallsyms in its build-id cache.
    lab.run(need("perf"), "record", "-o", "perf.data", "-e", "cpu-clock:k", "dd", "if=/dev/zero",
            "of=/dev/null", "count=100000")
    yield wall_row(f"{recording.title}, `report --stdio` with perf's copy of kallsyms",
                   lab.race({TACHO: [tools()[TACHO], "report", "--stdio", "-i", recording.path]}))


def node(lab: Lab) -> Iterator[Row]:
    recording = recordings.get(lab, recordings.NODE)
    yield from report(lab, recording)
    flat = "report --stdio --no-children -g none"
    yield wall_row(f"{recording.title}, `{flat}`", against_peers(lab, recording, flat),
                   ratio_at_most(1 / 3))
    yield from script(lab, recording)


def junk(lab: Lab) -> Iterator[Row]:
    yield from report(lab, recordings.get(lab, recordings.JUNK), Target(high=1.75),
                      Target(high=395e6))


BENCHMARKS = [python, clang, node, junk]
