"""The helpers must not let a test pass, or skip, for the wrong reason."""
import os
import shutil
import sys

import pytest

import host
import support

FAULTY = """
#include <stdlib.h>
int main(int argc, char **argv) { char *p = malloc(1); %s; free(p); return 1; }
"""
CARELESS_TEST = """
import support
def test_it():
    support.run("%s", status=None, stderr=-3)
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["p[argc] = 0", "p = 0", "*p = 1 << (argc + 40)"])
def test_a_sanitizer_report_fails_the_test(scratch, fault):
    support.run("gcc", "-fsanitize=address,undefined", "-xc", "-o", "faulty", "-",
                input=FAULTY % fault)
    shutil.copy(support.ROOT / "tests" / "e2e" / "conftest.py", scratch)
    (scratch / "test_careless.py").write_text(CARELESS_TEST % (scratch / "faulty"))
    result = support.run(support.ROOT / "tools" / "sanitized", sys.executable, "-m", "pytest",
                         "-c", support.ROOT / "pytest.ini", "test_careless.py", status=1)
    assert "a sanitizer reported" in result.stdout


@pytest.mark.parametrize("ci, outcome", [("true", pytest.fail), ("", pytest.skip)])
def test_refused_perf_events_skip_except_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(host, "_task_clock_refusal", lambda uid: "Permission denied")
    with pytest.raises(outcome.Exception, match="refuses perf events.*Permission denied"):
        support.tacho("stat", "true")


def test_the_ordinary_user_has_no_privileges(user):
    host.need_perf_events(user.uid)
    assert "CapEff:\t0000000000000000" in user.run("cat", "/proc/self/status").stdout
    assert user.tacho("--version").stdout.startswith("tacho ")


def test_mounts_stay_private(tracefs):
    assert (tracefs / "events" / "sched").is_dir()
    own = support.run("readlink", "/proc/self/ns/mnt").stdout.strip()
    assert own != os.readlink(f"/proc/{os.getppid()}/ns/mnt")
