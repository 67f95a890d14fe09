"""Queries on tracepoints"""
from typing import Iterator

from areas.recording import WITH_TRACEFS
from harness.lab import CASES, PROGRAMS, TACHO, Lab, each_tool, tools
from harness.table import Row, memory_row, ratio_at_most, wall_row

SCHED_EVENTS = "sched:sched_switch,sched:sched_waking,sched:sched_stat_runtime"
TEN_TIMES_SOONER = ratio_at_most(1 / 10)


def title(lab: Lab, path: str) -> str:
    return f"{lab.sample_count(tools()[TACHO], path):,} events"


def query_rows(lab: Lab, path: str, *query: str) -> Iterator[Row]:
    """No query can be faster than reading its file."""
    reading = "reading the file"
    costs = lab.race({**each_tool(*query, "-i", path), reading: ["dd", f"if={path}", "bs=256k"]})
    floor = costs.pop(reading)
    name = f"{title(lab, path)}, `{' '.join(query)}`"
    yield wall_row(name, costs, TEN_TIMES_SOONER)
    yield wall_row(name, {TACHO: costs[TACHO], reading: floor})
    yield memory_row(name, costs)


def sched(lab: Lab) -> Iterator[Row]:
    """Two processes that switch to each other give a whole schedule without -a."""
    program = lab.build(PROGRAMS / "switches.c")
    lab.run(tools()[TACHO], "record", "-m", "64M", "-e", SCHED_EVENTS, "-o", "sched.data", "--",
            program, int(200_000 * lab.scale))
    for view in ["latency", "timehist", "map"]:
        yield from query_rows(lab, "sched.data", "sched", view)


def lock(lab: Lab) -> Iterator[Row]:
    program = lab.build(PROGRAMS / "contended.c")
    lab.run(tools()[TACHO], "lock", "record", "-m", "64M", "-o", "lock.data", "--",
            program, int(400_000 * lab.scale))
    yield from query_rows(lab, "lock.data", "lock", "contention")


def trace(lab: Lab) -> Iterator[Row]:
    program = lab.build(CASES / "syscalls.c")
    calls = int(300_000 * lab.scale)
    forms: dict[str, list[str]] = {"`trace -s`": ["-s"], "`trace`, a line for each": []}
    for name, words in forms.items():
        commands = each_tool("trace", *words, "-o", "trace.txt", "--", program, calls)
        costs = lab.race({tool: [*WITH_TRACEFS, *each] for tool, each in commands.items()}, 3)
        yield wall_row(f"{3 * calls:,} system calls, {name}", costs, ratio_at_most(1 / 5))


BENCHMARKS = [trace, sched, lock]
