"""Recording under load, and what it costs the program"""
import os
import re
import statistics
import subprocess
from typing import Iterator

from harness.lab import (CASES, PROGRAMS, TACHO, Command, Failed, Lab, Missing, each_tool, perfs,
                         tools)
from harness.table import Row, Target, megabytes, number, percent, ratio_at_most, wall_row

WITH_TRACEFS: Command = ["unshare", "--mount", "sh", "-c",
                         'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh"]


def stack_recorders(*options: str) -> dict[str, Command]:
    """Each tool's way to get stacks without frame pointers."""
    return {label: [tool, "record", "-o", "perf.data", *options,
                    *(["-g"] if label == TACHO else ["--call-graph", "dwarf"])]
            for label, tool in tools().items()}


def records_lost(lab: Lab) -> int:
    result = lab.run(tools()[TACHO], "report", "--stdio", "-g", "none", "-s", "comm")
    found = re.findall(r"lost (\d+) (?:samples|task)|(\d+) records were lost",
                       result.stdout + result.stderr)
    return sum(int(by_cause or in_all) for by_cause, in_all in set(found))


def loss(lab: Lab) -> Iterator[Row]:
    busy = f"{lab.build(PROGRAMS / 'stolen.c')} {5 * lab.scale}"
    lost = {}
    for label, recorder in stack_recorders("-F", "4000").items():
        lab.run(*recorder, "sh", "-c", f"{busy} & {busy}; wait")
        lost[label] = records_lost(lab)
    yield Row("Two busy CPUs with 40 KiB of stack, at 4 kHz: records lost", number, lost,
              Target(high=0))


def tracepoints(lab: Lab) -> Iterator[Row]:
    """The CPUs are kept busy: with one to spare for the recorder, only the kernel is measured."""
    if os.geteuid() != 0:
        raise Missing("tracepoints need root")
    each, cpus = int(1_500_000 * lab.scale), min(len(os.sched_getaffinity(0)), 8)
    calls = each * cpus
    hitters = f"{lab.build(PROGRAMS / 'syscalls.c')} {each} & " * cpus + "wait"
    commands = each_tool("record", "-o", "perf.data", "-e", "syscalls:sys_enter_getppid",
                         "sh", "-c", hitters)
    rates: dict[str, list[float]] = {label: [] for label in commands}
    lossless = dict.fromkeys(commands, 0.0)
    lost = dict.fromkeys(commands, 0)
    for _ in range(5):
        for label, command in commands.items():
            seconds = max(map(float, lab.run(*WITH_TRACEFS, *command).stdout.split()))
            kept = lab.sample_count(tools()[TACHO], "perf.data")
            rates[label].append(kept / seconds)
            lossless[label] = max(lossless[label], kept / seconds if kept >= calls else 0)
            lost[label] += max(calls - kept, 0)
    name = f"A system call's tracepoint, hit without pause on {cpus} CPUs"
    yield Row(f"{name}: records kept a second", number,
              {label: statistics.median(found) for label, found in rates.items()})
    yield Row(f"{name}: the same, in the best run that lost none", number, lossless,
              Target(low=max((lossless[label] for label in perfs()), default=0)))
    yield Row(f"{name}: records lost", number, lost, Target(high=0))


def attach(lab: Lab) -> Iterator[Row]:
    with subprocess.Popen([lab.build(PROGRAMS / "crowd.c"), "2000"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as crowd:
        if not crowd.stdout or not crowd.stdout.readline():
            raise Failed("cannot start 2,000 threads")
        costs = lab.race(each_tool("record", "-o", "perf.data", "-p", crowd.pid, "true"), rounds=3)
    yield wall_row("`record -p` of 2,000 threads", costs, ratio_at_most(1))


def memory(lab: Lab) -> Iterator[Row]:
    program = lab.build(CASES / "callers.c")
    rounds = max(1, round(40 * lab.scale))
    recorders = stack_recorders("-F", "4000")
    peaks = {length: {label: lab.cost(*recorder, program, rounds * length).memory
                      for label, recorder in recorders.items()} for length in (1, 10)}
    yield Row("Recording stacks at 4 kHz: peak RSS", megabytes, peaks[1])
    yield Row("The same for ten times as long", megabytes, peaks[10],
              Target(high=peaks[1][TACHO] * 1.2))


def time_taken(lab: Lab, recorders: dict[str, Command]) -> dict[str, float]:
    """The share of a program's time that each takes, beyond what the machine takes anyway."""
    workload: Command = [lab.build(PROGRAMS / "stolen.c"), str(2 * lab.scale)]
    commands: dict[str, Command] = {"alone": [], **recorders}
    shares: dict[str, list[float]] = {label: [] for label in commands}
    for _ in range(5):
        for label, recorder in commands.items():
            shares[label].append(float(lab.run(*recorder, *workload).stdout))
    return {label: statistics.median(shares[label]) - statistics.median(shares["alone"])
            for label in recorders}


def overhead(lab: Lab) -> Iterator[Row]:
    name = "Time taken from a program with 40 KiB of stack, `-g` against `--call-graph dwarf`"
    yield Row(f"{name}: at each tool's defaults", percent, time_taken(lab, stack_recorders()),
              ratio_at_most(0.75))
    yield Row(f"{name}: both at 1 kHz", percent, time_taken(lab, stack_recorders("-F", "1000")))


BENCHMARKS = [loss, tracepoints, attach, memory, overhead]
