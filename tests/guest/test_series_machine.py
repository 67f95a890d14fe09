"""`sched` and `lock` on the series of a whole machine."""
import re

import pytest

from guest import Guest

MACHINE = Guest("amd64")
WORK = "sh -c 'for i in 1 2 3; do (seq 9000 | gzip | wc -c; usleep 3000) & done; wait' >/dev/null"


def each_and_both(command, view):
    return f"""set -e; mkdir runs
for run in 1 2; do tacho {command} record -o runs/$run -- {WORK}; done
for input in runs/1 runs/2 runs; do
    tacho {command} {view} -i $input >$OUT/${{input#*/}} 2>&1
done"""


def texts(result):
    return [(result.out / name).read_text() for name in ("1", "2", "runs")]


@MACHINE.check(each_and_both("sched", "latency"))
def test_no_delay_spans_two_runs(result):
    first, second, both = (int(re.search(r"TOTAL:.*ms \| +(\d+)", text)[1])
                           for text in texts(result))
    assert first > 0 and second > 0 and both == first + second


@MACHINE.check(each_and_both("lock", "contention"))
def test_contentions_add_up(result):
    first, second, both = (sum(map(int, re.findall(r"(?m)^ +(\d+) +[\d.]+ [num]?s ", text)))
                           for text in texts(result))
    if not first + second:
        pytest.skip("no lock was contended")
    assert both == first + second
