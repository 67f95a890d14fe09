"""Probes in -e, on programs that the tests build or copy."""
import os
import re
import shutil

import pytest

import support
from support import CASES, tacho

pytestmark = pytest.mark.root


@pytest.fixture(params=["-O0", "-O2"])
def program(request, build):
    return build("fetched.c", "-g", request.param)


def hits(event, *command, **options):
    """The fields of each hit."""
    tacho("record", "-o", "perf.data", "-e", event, "--", *command, **options)
    return [dict(re.findall(r'(\w+)="?([^" ]*)', line))
            for line in tacho("script", "-F", "trace").stdout.splitlines()]


def refusal(event, *command):
    return tacho("stat", "-e", event, "--", *command, status=None).stderr


def test_arguments_by_number_with_types_strings_and_loads(program):
    found = hits(f"uprobe:{program}:greet who=$arg1:string $arg2:s32 second=+8($arg3):u64", program)
    assert found == [{"who": "world", "arg2": str(i), "second": "42"} for i in range(10)]


def test_parameters_by_name(program):
    found = hits(f"uprobe:{program}:greet name:string count first=+0(pair):s64", program)
    assert found == [{"name": "world", "count": str(i), "first": "7"} for i in range(10)]
    assert list(hits(f"uprobe:{program}:greet $params", program)[0]) == ["name", "count", "pair"]


def test_every_return_has_its_value(program):
    found = hits(f"uretprobe:{program}:greet $retval:s32", program)
    assert [int(hit["retval"]) for hit in found] == [-i if i % 2 else i for i in range(10)]
    assert len(hits(f"uretprobe:{program}:choose", program)) == 10


def test_a_line(program):
    lines = (CASES / "fetched.c").read_text().splitlines()
    [number] = [i for i, line in enumerate(lines, 1) if "the even line" in line]
    assert len(hits(f"uprobe:{program}:fetched.c:{number}", program)) == 5


def test_usdt_with_a_semaphore_at_two_sites(program):
    found = hits("sdt_shop:sale $arg1 what=$arg2:string", program)
    assert [(int(hit["arg1"]), hit["what"]) for hit in found] == [
        *((-i, "apples") for i in range(10)), (99, "pears")]
    assert list(hits("sdt_shop:sale", program)[0]) == ["arg1", "arg2"]
    assert tacho("list", "sdt", program).stdout.count("sdt_shop:sale") == 1


def test_cpythons_usdt_probes():
    python = shutil.copy("/usr/bin/python3", "python3")
    if "sdt_python:audit" not in tacho("list", "sdt", f"./{python}").stdout:
        pytest.skip("this Python has no USDT probes")
    found = hits("sdt_python:audit name=$arg1:string", f"./{python}", "-Sc",
                 "import sys; sys.audit('my.event')", env={**os.environ, "PYTHONHOME": "/usr"})
    assert found.count({"name": "my.event"}) == 1


def test_bytes_as_the_weight_with_a_librarys_short_name(build):
    program = build("leak.c")
    libc = re.search(r"libc\.so\S* => (\S+)", support.run("ldd", program).stdout)[1]
    shutil.copy(libc, ".")
    tacho("record", "-o", "perf.data", "--call-graph", "dwarf,512", "-m", "64M", "-e",
          "uprobe:libc:malloc size=$arg1", program,
          env={**os.environ, "LD_LIBRARY_PATH": os.getcwd()})
    report = tacho("report", "--stdio", "--children", "-g", "none", "--weight", "size").stdout
    assert float(re.search(r"([\d.]+)%.* remember", report)[1]) == pytest.approx(95.4, abs=0.2)


def test_a_probed_command_can_fork(program):
    result = tacho("stat", "-x;", "-e", f"uprobe:{program}:greet", "sh", "-c",
                   f"{program}; {program}; true")
    assert result.stderr.startswith("20;")


def test_a_path_with_a_space(program):
    shutil.copy(program, "my app")
    assert len(hits("uprobe:./my app:greet", "./my app")) == 10


def test_no_definition_outlasts_the_run(program, tracefs):
    during = tacho("stat", "-e", f"uprobe:{program}:greet", "cat", tracefs / "uprobe_events").stdout
    assert str(program) in during
    assert str(program) not in (tracefs / "uprobe_events").read_text()


@pytest.mark.parametrize(("event", "words"), [
    ("uretprobe:{}:tail", "can end by jumping to greet"),
    ("uretprobe:{}:release", "can end by jumping to free@plt"),
    ("uprobe:{}:main+0x100000", "no code at that offset"),
    ("uprobe:{}:greet $retval", "only a return probe"),
    ("uretprobe:{}:greet count", "gone when the function returns"),
    ("uprobe:{}:greet cuont", "it has weight, name, count, pair"),
    ("uprobe:{}:greet weight", "no integer or pointer"),
    ("uprobe:{}:by_value after", "hides which register"),
    ("uprobe:{}:greet %nope", "no register"),
    ("uprobe:{}:greet $arg1:float", "not a type"),
    ("uprobe:{}:fetched.c:1", "no code for fetched.c:1"),
    ("uprobe:libnothing:f", "no program or library"),
    ("sdt_shop:sale $arg3", "no argument 3"),
    ("sdt_shop:theft", "none of the target's binaries"),
])
def test_refusals(build, event, words):
    program = build("fetched.c", "-g", "-O2")
    assert words in refusal(event.format(program), program)


def test_a_probe_never_goes_inside_an_instruction(build):
    program = build("fetched.c", "-g", "-O2")
    assert "no instruction is known to begin" in refusal(f"uprobe:{program}:by_value+1", program)


def test_tracefs_need_not_be_mounted(program, private_mounts):
    support.run("umount", "--all", "--lazy", "--types", "tracefs,debugfs", status=None)
    assert len(hits(f"uprobe:{program}:greet", program)) == 10
