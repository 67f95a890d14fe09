"""Runs the commands of docs/guide/tutorial.md, and checks that they show what it says they do."""
import os
import re
import shutil

import pytest

from support import BUILD, ROOT, run


@pytest.mark.perf_events
@pytest.mark.unsanitized
def test_the_tutorial_finds_and_fixes_the_slowdown(scratch):
    shutil.copy(ROOT / "demo/latency.c", scratch)
    tutorial = (ROOT / "docs/guide/tutorial.md").read_text()
    commands = re.findall(r"(?m)^    \$ ((?:.*\\\n)*.*)", tutorial)
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    results = {command.split()[1]: run("sh", "-c", command, env=env) for command in commands}

    assert re.search(r"HOT CODE.*\n.*sscanf <- parse_log <- main", results["why"].stdout)
    assert re.search(r"msec task-clock.*CPUs utilized", results["stat"].stderr)
    assert re.search(r"(?s)libc\.so.*sscanf\s+parse_log\s+main", results["report"].stdout)
    assert "parse_log" in (scratch / "before.html").read_text()
    assert run("./fixed", 1000).stdout == run("./latency", 1000).stdout
    first_row = next(line for line in results["diff"].stdout.splitlines() if line[:1] == " ")
    assert " less " in first_row and "libc.so" in first_row
    assert float(re.search(r"task-clock.* ([\d.]+)x \(", results["compare"].stdout)[1]) < 1
    assert "return (a > b) - (a < b);" in results["annotate"].stdout
