"""make demo must show the slowdown that it talks about."""
import re

import pytest

import support


@pytest.mark.perf_events
@pytest.mark.threads
def test_the_demo_blames_parse_log(scratch):
    result = support.run(support.ROOT / "demo" / "run", scratch)
    assert "task-clock" in result.stderr
    share = re.search(r"(?m)^ +([\d.]+)% +[\d.]+% +latency +latency +\[\.\] parse_log",
                      result.stdout)
    assert share and float(share[1]) > 60, result.stdout
