"""What short processes and crowds of threads cost the tool, and the program"""
import statistics
import subprocess
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple

from harness.lab import PROGRAMS, TACHO, TIME_LIMIT, Command, Cost, Failed, Lab, each_tool, tools
from harness.table import Row, cpu_row, ratio_at_most, seconds

BUILD_ID_NOTE = b"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0"


class Split(NamedTuple):
    program_wall: float
    own_cpu: float


def race_apart(lab: Lab, recorders: Mapping[str, Command], workload: Command) -> dict[str, Split]:
    """Medians of three rounds. The workload is timed from inside the recording."""
    timed: Command = [lab.build(PROGRAMS / "measure.c"), "inner", TIME_LIMIT, *workload]
    runs: dict[str, list[Split]] = {label: [] for label in recorders}
    for _ in range(3):
        for label, recorder in recorders.items():
            whole = lab.cost(*recorder, *timed)
            inner = Cost(*map(float, (lab.folder / "inner").read_text().split()))
            runs[label].append(Split(inner.wall, whole.cpu - inner.cpu))
    return {label: Split._make(map(statistics.median, zip(*found)))
            for label, found in runs.items()}


def execs(lab: Lab) -> Iterator[Row]:
    count = round(6000 * lab.scale)
    loop = ["sh", "-c", f"i=0; while [ $i -lt {count} ]; do /bin/true; i=$((i + 1)); done"]
    recorders = each_tool("record", "-o", "perf.data")
    splits = race_apart(lab, {**recorders, "fixed": [*recorders[TACHO], "-F", 4000]}, loop)
    walls = {label: splits[label].program_wall for label in tools()}
    name = f"`record` of a shell loop of {count:,} execs"
    yield Row(f"{name}: the loop's wall time", seconds, walls, ratio_at_most(1))
    yield Row("The same at perf's rate, `-F 4000`", seconds,
              {**walls, TACHO: splits["fixed"].program_wall})
    yield Row(f"{name}: own CPU time", seconds,
              {label: splits[label].own_cpu for label in tools()}, ratio_at_most(3))


def binaries(lab: Lab) -> Iterator[Row]:
    count, image = round(1500 * lab.scale), Path("/bin/true").read_bytes()
    at = image.index(BUILD_ID_NOTE) + len(BUILD_ID_NOTE)
    for number in range(count):
        copy = lab.folder / f"copy{number}"
        copy.write_bytes(image[:at] + number.to_bytes(8, "big") + image[at + 8:])
        copy.chmod(0o755)
    splits = race_apart(lab, each_tool("record", "-o", "perf.data"),
                        ["sh", "-c", "for program in ./copy*; do $program; done"])
    yield Row(f"`record` of {count:,} distinct binaries: own CPU time", seconds,
              {label: split.own_cpu for label, split in splits.items()}, ratio_at_most(2))


def crowd(lab: Lab) -> Iterator[Row]:
    with subprocess.Popen([lab.build(PROGRAMS / "crowd.c"), "2500"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as threads:
        if not threads.stdout or not threads.stdout.readline():
            raise Failed("cannot start 2,500 threads")
        costs = lab.race(each_tool("stat", "-p", threads.pid, "true"), rounds=21)
    yield cpu_row("`stat -p` of 2,500 threads", costs, ratio_at_most(1))


BENCHMARKS = [execs, binaries, crowd]
