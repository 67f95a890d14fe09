"""tacho doctor, and the same diagnosis in a failed open."""
import json

import pytest

import host
import support

pytestmark = pytest.mark.perf_events


def findings(result):
    return {finding["check"]: finding for finding in json.loads(result.stdout)}


def test_every_limit_comes_with_what_it_blocks_and_a_fix(user):
    found = findings(user.tacho("doctor", "--json"))
    text = user.tacho("doctor").stdout
    assert found.keys() >= {"hardware PMU", "perf_event_paranoid", "capabilities", "seccomp",
                            "tracefs", "kptr_restrict", "locked memory", "event tables"}
    for finding in found.values():
        assert finding["found"] in text
        assert bool(finding["blocks"]) == bool(finding["fix"]) == (finding["verdict"] != "ok")
    assert (found["hardware PMU"]["verdict"] == "ok") <= host.has_hardware_pmu()
    assert found["capabilities"]["found"] == "none"
    assert "perfmon" in found["event tables"]["fix"]


@pytest.mark.unsanitized
def test_a_seccomp_filter_is_named_by_doctor_and_by_a_failed_open(build):
    confined = build("confined.c")
    found = findings(support.run(confined, support.TACHO, "doctor", "--json", status=1))
    assert found["perf events"]["verdict"] == "blocked"
    assert "refuses" in found["seccomp"]["found"]
    for command in (["stat"], ["record", "-o", "perf.data"]):
        failure = support.run(confined, support.TACHO, *command, "true", status=1).stderr
        assert found["perf events"]["found"] in failure
        assert found["seccomp"]["fix"] in failure


@pytest.mark.root
def test_another_users_process_is_refused_as_that(user):
    with support.start("cat", stdin=-1) as foreign:
        failure = user.tacho("stat", "-e", "task-clock", "-p", foreign.pid, status=1).stderr
    assert f"task {foreign.pid} is another user's" in failure
