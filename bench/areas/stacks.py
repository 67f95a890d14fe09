"""Stacks, against perf's unwinding of the same samples"""
import sys
from typing import Iterator

from harness.lab import CASES, TACHO, Command, Lab, perfs, tools
from harness.recordings import compile_templates
from harness.table import Row, Target, percent

# With no line tables, perf's `script` takes seconds and not minutes.
SCRIPT = ["script", "-i", "perf.data", "-F", "ip", "--no-inline"]


def page_offsets(lab: Lab, tool: str) -> list[list[str]]:
    """Each stack by the low bits of its addresses, which are the same in a file and at run time."""
    blocks = lab.run(tool, *SCRIPT).stdout.strip().split("\n\n")
    return [[frame[-3:] for frame in block.split() if frame not in ("0", "f" * 16)]
            for block in blocks]


def frames(lab: Lab) -> Iterator[Row]:
    """perf stops at 127 frames, so a stack agrees if it begins with all of perf's."""
    workloads: dict[str, Command] = {"CPython": [sys.executable, CASES / "mixed.py", 2],
                                     "clang++": compile_templates()}
    for name, workload in workloads.items():
        lab.run(list(perfs().values())[0], "record", "-e", "cpu-clock:u", "-F", 200, "--call-graph",
                "dwarf,65528", "-o", "perf.data", "--", *workload)
        ours = page_offsets(lab, tools()[TACHO])
        for label, perf in perfs().items():
            theirs = page_offsets(lab, perf)
            same = sum(a[:len(b)] == b for a, b in zip(ours, theirs))
            yield Row(f"{name}: stacks with every frame that {label} finds", percent,
                      {TACHO: same / len(ours)}, Target(low=0.95))


BENCHMARKS = [frames]
