"""A library that is loaded on first use takes only its own feature with it when it is missing."""
import os
import re

import pytest

from recording import EVERY_FAULT
from support import ROOT, run, tacho

pytestmark = pytest.mark.usefixtures("private_mounts")


def hide(*names):
    cache = run("/sbin/ldconfig", "-p").stdout
    for name in names:
        paths = re.findall(rf"\t{name}\.so\.\d+ .* => (.*)", cache)
        assert paths, f"{name} is not installed"
        for path in paths:
            run("mount", "--bind", "/dev/null", os.path.realpath(path))


def assert_names(package, result):
    assert f"install the package {package}" in result.stderr
    control = (ROOT / "debian/control").read_text()
    fields = re.findall(r"(?:Recommends|Suggests):.*(?:\n .*)*", control)
    assert package.removeprefix("lib") in "".join(fields).lower()


@pytest.fixture
def recorded(build):
    tacho("record", "-g", *EVERY_FAULT, "-o", "perf.data", build("faults.c", "-g"), 200)


def test_without_any_the_main_commands_are_unchanged(recorded):
    readers = [("report", "--stdio"), ("script",), ("export", "--format", "folded"),
               ("flame", "--format", "svg", "-o", "-"), ("diff", "perf.data", "perf.data")]
    before = [tacho(*words).stdout for words in readers]
    hide("libcapstone", "libdebuginfod", "libmicrohttpd", "libncursesw", "libpfm", "libtraceevent")
    assert [tacho(*words).stdout for words in readers] == before
    assert "task-clock" in tacho("stat", "true").stderr
    assert "page-faults" in tacho("list").stdout
    assert "samples" in tacho("record", "-g", *EVERY_FAULT, "-o", "again.data", "true").stderr


def test_without_capstone(recorded):
    hide("libcapstone")
    assert_names("libcapstone", tacho("annotate", "main", status=1))


def test_without_libdebuginfod(build, scratch):
    tacho("record", *EVERY_FAULT, "-o", "perf.data", build("faults.c", "-s"), 200)
    hide("libdebuginfod")
    result = tacho("script", env={**os.environ, "DEBUGINFOD_URLS": scratch.as_uri()})
    assert result.stdout == tacho("script").stdout
    assert_names("libdebuginfod1", result)


def test_without_libpfm4():
    hide("libpfm")
    assert_names("libpfm4", tacho("stat", "--pfm-events", "cycles", "true", status=1))


def test_without_libtraceevent(tracefs):
    tacho("record", "-e", "sched:sched_process_exec", "-o", "perf.data", "true")
    hide("libtraceevent")
    assert "sched:sched_process_exec" in tacho("script", "-F", "comm,event").stdout
    assert_names("libtraceevent1", tacho("script", status=1))


def test_without_libmicrohttpd(scratch):
    hide("libmicrohttpd")
    assert_names("libmicrohttpd12", tacho("serve", "--listen", ":0", "touch", "ran", status=1))
    assert not (scratch / "ran").exists()
