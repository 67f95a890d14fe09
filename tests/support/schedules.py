"""Reads the tables of `sched`, which tacho and perf lay out alike."""
import re

import support


def sched(tool, view, path, *words):
    return support.run(tool, "sched", view, "-f", "-i", path, *words).stdout


def latencies(tool, path):
    """For each tid: its run time, count, mean and longest delay, and when that began and ended."""
    rows = re.findall(r"(?m)^  .*:(\d+) +\|(.*)", sched(tool, "latency", path, "-p"))
    return {int(tid): re.findall(r"[\d.]+", figures) for tid, figures in rows}


def switches(tool, path):
    """For each switch of a thread: its time, CPU, tid, wait, delay and run."""
    return re.findall(r"(?m)^ +([\d.]+) \[(\d+)\] .*\[(\d+)[/\d]*\] +([\d.]+) +([\d.]+) +([\d.]+)",
                      sched(tool, "timehist", path))
