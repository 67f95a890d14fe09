"""Which arguments reach a recording or a page."""
import json
import pathlib
import re
import shutil
import subprocess

import pytest

import support
from support import tacho

SECRET = "hunter2"
EVERY_FAULT = ("-e", "page-faults:u", "-c", "1")
SCRIPT = f"cd sub && sh -c 'sleep 1; :' --password={SECRET} a.c only-above {SECRET} /etc/passwd; :"


def record(*words):
    tacho("record", "-o", "perf.data", *words)


def stored(path="perf.data"):
    return pathlib.Path(path).read_bytes().decode("latin-1")


def cmdlines():
    table = tacho("report", "--stdio", "-F", "cmdline").stdout
    return {line.strip() for line in table.splitlines() if line.strip() and line[0] != "#"}


def header_command():
    return re.search(r"# cmdline : \S+ (.*?) *\n", tacho("report", "--header-only").stdout)[1]


def test_a_process_keeps_the_arguments_that_name_its_files():
    pathlib.Path("sub").mkdir()
    pathlib.Path("sub/a.c").touch()
    pathlib.Path("only-above").touch()
    record(*EVERY_FAULT, "sh", "-c", SCRIPT)
    assert "sh a.c /etc/passwd" in cmdlines()
    assert SECRET not in stored()


@pytest.mark.parametrize("options, kept", [
    ((), " a.c"), (("--cmdlines", "files"), " a.c"), (("--cmdlines", "none"), ""),
    (("--cmdlines", "all"), f" --token={SECRET} a.c")])
def test_a_process_that_made_one_string_of_its_arguments(build, options, kept):
    program = build("retitle.c")
    pathlib.Path("a.c").touch()
    with support.start(program, f"--token={SECRET}", "a.c", stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        record(*options, "-p", process.pid, "true")
    assert re.search(re.escape(f"{program}{kept}") + "(?! )", stored())
    assert (SECRET in stored()) == (SECRET in kept)


def test_a_made_up_program_name_is_not_stored(build):
    with support.start(f"db://me:{SECRET}@host", executable=build("retitle.c"),
                       stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        record("-p", process.pid, "true")
    assert SECRET not in stored()


@pytest.mark.parametrize("own, kept", [
    ("record -F 99", "true a.c"), ("record -F 99 --", "true a.c"),
    ("record --cmdlines none", "true"), ("record --cmdlines all", f"true -p{SECRET} a.c"),
    ("stat record -e task-clock", "true a.c")])
def test_the_header_keeps_tachos_own_options(own, kept):
    pathlib.Path("a.c").touch()
    tacho(*own.split(), "true", f"-p{SECRET}", "a.c", stdout=subprocess.DEVNULL)
    assert header_command() == f"{own} {kept}"
    assert (SECRET in stored()) == (SECRET in kept)


@pytest.mark.parametrize("name", ["page.html", "page.svg"])
@pytest.mark.parametrize("options, title", [
    ((), "true a.c"), (("--cmdlines", "all"), f"true {SECRET} a.c"),
    (("--record", "--cmdlines all"), f"true {SECRET} a.c")])
def test_the_title_of_a_flame_graph(name, options, title):
    pathlib.Path("a.c").touch()
    tacho("flame", "-o", name, "--keep", "kept", "-e", "page-faults:u", *options, "--", "true",
          SECRET, "a.c")
    assert title in stored(name)
    assert (SECRET in stored(name)) == (SECRET in stored("kept")) == (SECRET in title)


def test_a_process_that_lasts_keeps_its_arguments_in_a_storm_of_execs():
    pathlib.Path("a.c").touch()
    storm = "i=0; while [ $i -lt 100 ]; do /bin/true; i=$((i + 1)); done"
    record(*EVERY_FAULT, "sh", "-c", f"{storm}; sh -c 'sleep 1; :' a.c; :")
    assert "sh a.c" in cmdlines()


def test_programs_that_are_deleted_after_their_runs_keep_their_names_in_a_storm(build):
    """Each run is of a new file, and lasts about two milliseconds."""
    for number in range(60):
        shutil.copy(build("lasting.c"), f"run{number}")
    loop = "for program in ./run*; do $program 2; rm $program; done"
    record("-e", "cpu-clock:u", "sh", "-c", loop)
    lines = tacho("script", "-F", "ip,sym,dso").stdout.splitlines()
    own = [line for line in lines if re.search(r"/run\d+", line)]
    assert len([line for line in own if " main " in line]) > 0.8 * len(own) > 50


def test_an_exec_wakes_the_recorder_again_after_a_storm():
    """Each process is too short for the recorder's periodic pass, which would catch one in five."""
    sources = [f"{number}.c" for number in range(8)]
    for source in sources:
        pathlib.Path(source).touch()
    storm = "i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i + 1)); done"
    later = "for source; do sh -c 'sleep 0.04; :' $source; done"
    record(*EVERY_FAULT, "sh", "-c", f"{storm}; {later}", "sh", *sources)
    assert len(cmdlines() & {f"sh {source}" for source in sources}) >= 6


def test_diff_matches_rows_by_command_line():
    for name in ("old.c", "same.c", "new.c"):
        pathlib.Path(name).touch()
    for path, own in (("a.data", "old.c"), ("b.data", "new.c")):
        tacho("record", "-o", path, *EVERY_FAULT, "sh", "-c",
              f"sh -c 'sleep 0.3; :' {own} & sh -c 'sleep 0.3; :' same.c; wait")
    words = "diff", "-s", "cmdline", "a.data", "b.data"
    rows = json.loads(tacho(*words, "--json").stdout)["events"][0]["rows"]
    sides = {row["cmdline"]: [row[side]["samples"] > 0 for side in ("before", "after")]
             for row in rows}
    assert [sides[f"sh {name}.c"] for name in ("old", "same", "new")] == [
        [True, False], [True, True], [False, True]]
    assert re.search(r" gone .* sh old\.c\n", tacho(*words).stdout)
