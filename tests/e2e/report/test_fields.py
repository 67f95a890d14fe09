"""A tracepoint's integer fields as sort keys, and as the weight of each view."""
import json
import pathlib
import re

import pytest

import support
from exports import export, folded, pprof
from recording import record

WEIGHT = ("-i", "perf.data", "--weight")


@pytest.fixture
def writes(tracefs, build):
    record("-g", "-e", "syscalls:sys_enter_write,syscalls:sys_exit_write", build("writes.c"))


def test_an_integer_field_sorts_by_its_signed_value(writes):
    text = support.tacho("report", "--stdio", "-q", "-g", "none", "--no-children", "-F",
                         "sys_exit_write.ret", "-i", "perf.data").stdout
    values = [int(word, 0) for word in text.split() if word != "N/A"]
    assert [(value + 2**63) % 2**64 - 2**63 for value in values] == [-9, 9, 10, 10000]


def test_a_field_weighs_the_report(writes):
    result = support.tacho("report", "--stdio", "-g", "none", "-s", "sym", *WEIGHT, "count")
    assert re.search(r"95\.24% +0\.00% +\[\.\] bulk", result.stdout)
    assert "113 samples of events without the field 'count'" in result.stdout + result.stderr


def test_a_field_weighs_exports_and_negative_values_weigh_nothing(writes):
    stacks = folded(*WEIGHT, "ret")
    assert sum(stacks.values()) == 21000
    assert sum(weight for stack, weight in stacks.items() if ";bulk;" in stack) == 20000
    assert "'ret' is negative" in export("pprof", *WEIGHT, "ret", "-o", "out.pb.gz").stderr
    assert re.search(r"20000 +95.24% +bulk", pprof("-top"))


def test_a_field_weighs_the_flame_graph(writes):
    support.tacho("flame", *WEIGHT, "count", "-o", "out.svg")
    assert re.search(r"bulk[^<]*95\.2", pathlib.Path("out.svg").read_text())


def test_a_field_weighs_a_diff(writes):
    text = support.tacho("diff", "--json", "--weight", "count", "perf.data", "perf.data").stdout
    assert "21000" in json.dumps(json.loads(text))


def test_a_weight_that_is_no_integer_field_is_refused(writes):
    message = support.tacho("report", *WEIGHT, "size", status=129).stderr
    assert "no event has an integer field 'size'" in message and "count" in message
