"""Reads stacks from `script`, and says how many have the shape that they should."""
import collections
import re

import support

FIELDS = ("-F", "ip,sym", "--no-inline")


def parse(text):
    """Each sample's stack as "outermost;...;innermost", from script's text with FIELDS."""
    stacks = []
    for block in text.split("\n\n"):
        frames = [line.split(None, 1)[1] for line in block.splitlines() if line.strip()]
        if frames:
            stacks.append(";".join(reversed(frames)))
    return stacks


def read(path="perf.data", tacho=support.tacho):
    return parse(tacho("script", "-i", path, *FIELDS).stdout)


def record(*command, rate=2000, tacho=support.tacho):
    tacho("record", "-o", "perf.data", "-e", "cpu-clock", "-g", "-F", rate, "--", *command)
    return read(tacho=tacho)


def share(stacks, pattern, among=""):
    """Of the stacks that match `among`, the share that match the pattern too."""
    chosen = [stack for stack in stacks if re.search(among, stack)]
    assert len(chosen) >= 20, (f"only {len(chosen)} of {len(stacks)} stacks match {among!r}; the "
                               f"commonest are {collections.Counter(stacks).most_common(5)}")
    return sum(bool(re.search(pattern, stack)) for stack in chosen) / len(chosen)


def assert_true(stacks, pattern, among=""):
    wrong = sorted({s for s in stacks if re.search(among, s) and not re.search(pattern, s)})
    assert share(stacks, pattern, among) >= 0.95, "\n".join(stack[:400] for stack in wrong[:8])


# What every whole stack of a C program's main thread begins with, with or without libc's symbols.
MAIN = r"^_start;[^;]+;[^;]+;main;"
