"""One event on several kinds of core: exports sum them, and reports lead with the heaviest."""
import json
import re

import pytest

from made_up import Recording
from support import tacho
from exports import folded, pprof

INTEL = (("cpu_atom/cycles/P", (0, 10 << 32)), ("cpu_core/cycles/P", (0, 4 << 32)))
ARM = (("armv8_cortex_a55/cpu_cycles/", (8, 0x11)), ("armv8_cortex_a76/cpu_cycles/", (9, 0x11)))


def both(events):
    return (Recording(events=events).add("main little", period=100).add("main shared", period=100)
            .add("main shared", 5, period=300, event=1).words)


@pytest.mark.parametrize("events", [INTEL, ARM])
def test_folded_sums_them_and_each_can_be_chosen(events):
    words = both(events)
    assert folded(*words) == {"app;main;little": 100, "app;main;shared": 1600}
    assert folded("-e", events[1][0], *words) == {"app;main;shared": 5}


def test_only_events_of_one_name_are_summed():
    made = Recording(events=(*INTEL, ("cpu_atom/instructions/", (0, 10 << 32 | 1)),
                             ("uncore_0/x/", (20, 1)), ("uncore_1/x/", (21, 1))))
    for event in range(5):
        made.add("f", event=event)
    assert folded(*made.words) == {"cycles:P;app;f": 2, "cpu_atom/instructions/;app;f": 1,
                                   "uncore_0/x/;app;f": 1, "uncore_1/x/;app;f": 1}
    assert folded("-e", "cycles:P", *made.words) == {"app;f": 2}


def test_pprof_opens_on_their_sum():
    tacho("export", "--format", "pprof", "-o", "out.pb.gz", *both(INTEL))
    assert re.search(r"Type: cycles:P\n.* of 1700 total", pprof("-top"), re.S)
    assert "accounting for 200," in pprof("-top", "-tagfocus=event=cpu_atom")


def test_report_leads_with_the_heaviest():
    report = json.loads(tacho("report", "--json", *both(INTEL)).stdout)
    assert [event["name"] for event in report["events"]] == [INTEL[1][0], INTEL[0][0]]


@pytest.mark.perf_events
def test_top_shows_no_kind_that_is_empty():
    events = "alignment-faults/name='cpu_atom/x/'/u,page-faults/name='cpu_core/x/'/u"
    tables = tacho("top", "-c", 1, "-d", 600, "-e", events, "true").stdout
    assert re.findall(r"Samples: \d+ of '(.*)'", tables) == ["cpu_core/x/"]
