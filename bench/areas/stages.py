"""The cost of each stage of `report --stdio`, by tacho's own profile of one thread"""
import collections
from typing import Iterator

from harness import recordings
from harness.lab import TACHO, Lab, tools
from harness.table import Row, Target, percent, seconds

RUNS = 3
PERIOD = 200_000  # nanoseconds
# A sample belongs to the first of these that has a function on its stack.
STAGES = {
    "Name": {"names_prepare", "names_function", "names_source"},
    "Read": {"reader_read"},
    "Order": {"batch_fill"},
    "Unwind": {"batch_run"},
    "Count": {"backlog_count"},
    "Hand out": {"report_add", "session_next", "pipeline_next"},
    "Query": {"report_build"},
}
REST = "Print and the rest"
# Any thread can run what is under this, but only one at a time counts. The rest is the owner's.
JOB = "pool_run_first"


def stages(lab: Lab) -> Iterator[Row]:
    tacho = tools()[TACHO]
    for recipe in recordings.PYTHON, recordings.CLANG, recordings.NODE, recordings.JUNK:
        recording = recordings.get(lab, recipe)
        costs: collections.Counter[str] = collections.Counter()
        owners = 0
        for _ in range(RUNS):
            lab.run(tacho, "record", "-g", "-e", "cpu-clock", "-c", PERIOD,
                    "-o", "perf.data", "--", "env", "TACHO_THREADS=1", tacho, "report", "--stdio",
                    "-i", recording.path, keep_output=False)
            for line in lab.run(tacho, "export", "--format", "folded").stdout.splitlines():
                stack, count = line.rsplit(" ", 1)
                functions = {frame.partition(".")[0] for frame in stack.split(";")}
                stage = next((name for name, own in STAGES.items() if own & functions), REST)
                costs[stage] += int(count)
                owners += 0 if JOB in functions or stage == "Count" else int(count)
        order = ["Read", "Order", "Unwind", "Hand out", "Count", "Name", "Query", REST]
        yield Row(recipe.title, seconds,
                  {name: costs[name] * PERIOD / RUNS / 1e9 for name in order}, compared=False)
        total = sum(costs.values())
        yield Row(f"{recipe.title}: the owner's share", percent, {"Share": owners / total})
        yield Row(f"{recipe.title}: the share of serial stages", percent,
                  {"Share": (owners + costs["Count"]) / total}, Target(high=0.1))


BENCHMARKS = [stages]
