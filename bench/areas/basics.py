"""Counting and profiling a program"""
import re
from typing import Iterator

from harness.lab import CASES, TACHO, Command, Failed, Lab, each_tool, tools
from harness.recordings import compile_templates
from harness.table import Row, Target, number, percent, ratio_at_most, wall_row


def record_stacks(lab: Lab, tool: str, options: Command, workload: Command) -> list[set[str]]:
    """Records into perf.data, and gives the functions on each sample's stack."""
    lab.run(tool, "record", *options, "-o", "perf.data", "--", *workload)
    text = lab.run(tool, "script", "-i", "perf.data", "-F", "comm,ip,sym", "--no-inline").stdout
    samples = [sample for sample in text.split("\n\n") if sample.strip()]
    if not samples:
        raise Failed(f"{tool} recorded no samples")
    return [set(re.findall(r"(?m)^\s+[0-9a-f]+ ([^@\s]+)", sample)) for sample in samples]


def share_with(stacks: list[set[str]], *functions: str) -> float:
    return sum(not stack.isdisjoint(functions) for stack in stacks) / len(stacks)


def start(lab: Lab) -> Iterator[Row]:
    counting = each_tool("stat", "-e", "task-clock,page-faults", "true")
    yield wall_row("`stat -e task-clock,page-faults true`", lab.race(counting, rounds=101),
                   ratio_at_most(1 / 3))
    yield wall_row("`record true`", lab.race(each_tool("record", "true"), rounds=21),
                   ratio_at_most(1 / 70))


def faults(lab: Lab) -> Iterator[Row]:
    wanted = 100_000
    commands = each_tool("stat", "-x,", "-o", "counts", "-e", "page-faults",
                         lab.build(CASES / "faults.c"), wanted)
    counts = {}
    for label, command in commands.items():
        lab.run(*command)
        counts[label] = int((lab.folder / "counts").read_text().splitlines()[-1].split(",")[0])
    yield Row(f"Page faults of `faults {wanted}`", number, counts,
              Target(wanted * 0.99, wanted * 1.01))


def callers(lab: Lab) -> Iterator[Row]:
    workload: Command = [lab.build(CASES / "callers.c"), max(1, round(100 * lab.scale))]
    stacks = {label: record_stacks(lab, tool, ["-g"], workload) for label, tool in tools().items()}
    for function, truth in ("parse", 0.75), ("render", 0.25):
        shares = {label: share_with(found, function) for label, found in stacks.items()}
        yield Row(f"`callers.c` at `-O2`, `record -g`: samples under {function}", percent, shares,
                  Target(truth - 0.02, truth + 0.02))


def compiler(lab: Lab) -> Iterator[Row]:
    whole, sizes = {}, {}
    for label, tool in tools().items():
        options = ["-g"] if label == TACHO else ["--call-graph", "dwarf", "-F", "1000"]
        stacks = record_stacks(lab, tool, options, compile_templates())
        whole[label] = share_with(stacks, "__libc_start_main", "__libc_start_main_impl",
                                  "__libc_start_call_main")
        sizes[label] = (lab.folder / "perf.data").stat().st_size / len(stacks)
    name = "clang++ on `templates.cpp`, `-g` against `--call-graph dwarf`"
    yield Row(f"{name}: stacks that reach libc's start", percent, whole, Target(low=0.95))
    yield Row(f"{name}: bytes a sample", number, sizes, Target(high=840))


BENCHMARKS = [start, faults, callers, compiler]
