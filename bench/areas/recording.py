"""Recording under load, and what it costs the program"""
import os
import platform
import re
import statistics
import subprocess
from pathlib import Path
from typing import Iterator, NamedTuple

from harness.lab import (CASES, PROGRAMS, ROOT, TACHO, Command, Failed, Lab, Missing, each_tool,
                         need, tools)
from harness.table import (Row, Target, megabytes, number, percent, ratio_at_least, ratio_at_most,
                           wall_row)

WITH_TRACEFS: Command = ["unshare", "--mount", "sh", "-c",
                         'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh"]
# Rounds of an empty loop between two system calls.
PAUSES = [0, 100, 200, 400, 800, 1600, 3200, 6400]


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


class Flood(NamedTuple):
    rate: float  # records kept a second
    lost: int


def flood(lab: Lab, tool: str, program: Path, cpus: int, pause: int) -> Flood:
    each = int(1_500_000 * lab.scale)
    output = lab.run(*WITH_TRACEFS, tool, "record", "-o", "perf.data", "-e",
                     "syscalls:sys_enter_getppid", "sh", "-c",
                     f"{program} {each} {pause} & " * cpus + "wait").stdout
    kept = lab.sample_count(tools()[TACHO], "perf.data")
    return Flood(kept / max(map(float, output.split())), max(each * cpus - kept, 0))


def tracepoints(lab: Lab) -> Iterator[Row]:
    """The CPUs are kept busy: with one to spare for the recorder, only the kernel is measured."""
    if os.geteuid() != 0:
        raise Missing("tracepoints need root")
    program, cpus = lab.build(PROGRAMS / "syscalls.c"), min(len(os.sched_getaffinity(0)), 8)
    name = f"A system call's tracepoint on {cpus} busy CPUs"
    lossless = dict.fromkeys(tools(), 0.0)
    for pause in PAUSES:
        runs: dict[str, list[Flood]] = {label: [] for label in tools() if not lossless[label]}
        for _ in range(5):
            for label, found in runs.items():
                found.append(flood(lab, tools()[label], program, cpus, pause))
        rates = {label: statistics.median(run.rate for run in found)
                 for label, found in runs.items()}
        lossless.update({label: rates[label] for label, found in runs.items()
                         if statistics.median(run.lost for run in found) == 0})
        if pause == 0:
            yield Row(f"{name}, with no pause: records kept a second", number, rates,
                      more_is_better=True)
            yield Row(f"{name}, with no pause: records lost in five runs", number,
                      {label: sum(run.lost for run in found) for label, found in runs.items()},
                      Target(high=0))
    yield Row(f"{name}, slowed until most runs lose none: records a second", number, lossless,
              ratio_at_least(1))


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


def time_taken(lab: Lab, recorders: dict[str, Command], frames: int = 40,
               frame_size: int = 1024) -> dict[str, float]:
    """The share of a program's time that each takes, beyond what the machine takes anyway."""
    program = lab.build(PROGRAMS / "stolen.c", f"-DFRAME_SIZE={frame_size}")
    workload: Command = [program, str(2 * lab.scale), str(frames)]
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


def off_cpu(lab: Lab) -> Iterator[Row]:
    """Two processes that wake each other in turn, timed by their own clock."""
    program: Command = [lab.build(CASES / "pingpong.c"), str(int(20_000 * lab.scale))]
    recorded: Command = [tools()[TACHO], "record", "--off-cpu", "-o", "perf.data", *program]
    ratios = [float(lab.run(*recorded).stdout) / float(lab.run(*program).stdout) for _ in range(7)]
    yield Row("Time taken from a program that blocks every 20,000 rounds of a loop, by `--off-cpu`",
              percent, {TACHO: statistics.median(ratios) - 1}, Target(high=0.1),
              compared=False)


def depth(lab: Lab) -> Iterator[Row]:
    """The bare timer takes the same samples with no stacks."""
    record: Command = [tools()[TACHO], "record", "-o", "perf.data", "-e", "cpu-clock", "-F", "1000"]
    recorders: dict[str, Command] = {TACHO: [*record, "-g"], "the bare timer": record}
    for frames, size, target in [(40, 1, ratio_at_most(1.2)), (128, 2, ratio_at_most(3.5)),
                                 (128, 32, Target()), (512, 2, Target())]:
        yield Row(f"Time taken from a program under {frames} frames of {size} KiB, at 1 kHz",
                  percent, time_taken(lab, recorders, frames, size * 1024), target)


def feedback(lab: Lab) -> Iterator[Row]:
    """In the guest, where nothing else runs and a whole machine may be recorded."""
    if platform.machine() != "x86_64":
        raise Missing("the guest runs the host's tacho only on x86-64")
    need("qemu-system-x86_64")
    counts = {}
    for label, tool in (TACHO, "./tacho"), ("perf", "perf"):
        lab.run("env", f"HOME={Path.home()}", ROOT / "tools" / "guest-run", "--arch", "amd64",
                "--with-perf", "--add", tools()[TACHO], "--out", label, "--",
                f"{tool} record -a -g -e minor-faults -c 1 -o $OUT/perf.data sleep 1")
        counts[label] = lab.sample_count(tools()[TACHO], f"{label}/perf.data")
    yield Row("`record -a -g -e minor-faults -c 1 sleep 1` in an idle guest: samples", number,
              counts, Target(high=600), compared=False)


BENCHMARKS = [feedback, loss, tracepoints, attach, memory, overhead, off_cpu, depth]
