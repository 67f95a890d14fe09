"""make demo must show the slowdown that it talks about."""
import re

import pytest

import support


@pytest.mark.perf_events
@pytest.mark.threads
def test_the_demo_blames_parse_log(scratch):
    result = support.run(support.ROOT / "demo" / "run", scratch)
    share = re.search(r"(?m)^HOT CODE.*\n.* (\d+)%  \w*sscanf <- parse_log <- main$", result.stdout)
    assert share and int(share[1]) > 60, result.stdout
    assert len(result.stdout.splitlines()) <= 50
