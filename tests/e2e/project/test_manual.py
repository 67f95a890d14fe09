"""The generated manual pages, as man shows them."""
import json
import os
import re
import shlex

import pytest

from support import BUILD, ROOT, peer, run, tacho

pytestmark = pytest.mark.unsanitized
MANUAL = BUILD / "manual"


def show(section, name):
    result = run(peer("man"), "--warnings=w", "-M", MANUAL, section, name,
                 env={**os.environ, "MANWIDTH": "80"})
    assert result.stderr == ""
    assert max(map(len, result.stdout.splitlines())) <= 80
    return result.stdout


def sections(page):
    parts = re.split(r"(?m)^([A-Z][A-Z ]+)$", page)
    return dict(zip(parts[1::2], parts[2::2]))


def words(text):
    return " ".join(text.lower().split())


def test_each_command_has_a_page_with_each_option_in_its_place():
    places = {"works": "OPTIONS", "ignored": "OPTIONS WITHOUT EFFECT", "refused": "REFUSED OPTIONS"}
    commands = json.loads((MANUAL / "tables.json").read_text())
    assert [each["name"] for each in commands] == re.findall(r"(?m)^  (\S+)", tacho("help").stdout)
    overview = sections(show(1, "tacho"))
    for command in commands:
        assert f"tacho-{command['name']}(1)" in overview["COMMANDS"]
        page = sections(show(1, f"tacho-{command['name']}"))
        assert words(command["description"]) == words(page["DESCRIPTION"])
        assert page.keys() >= {"SYNOPSIS", "EXIT STATUS", "ENVIRONMENT", "EXAMPLES"}
        for option in (row for table in command["tables"] for row in table["options"]):
            entry = f"{option['synopsis']} {option['help']}"
            assert words(entry) in words(page[places[option["effect"]]])


def test_the_options_of_every_example_parse():
    pages = "".join(path.read_text() for path in MANUAL.glob("man1/*"))
    examples = re.findall(r"(?m)^tacho (.*)", "".join(re.findall(r"(?s)\.EX(.*?)\.EE", pages)))
    assert examples
    for example in examples:
        command, *rest = shlex.split(example.replace(r"\-", "-").replace(r"\(aq", "'"))
        assert tacho(command, "--help", *rest).stdout.startswith(f"usage: tacho {command}")


def test_every_variable_that_is_read_is_described():
    sources = "".join(path.read_text() for path in
                      [*ROOT.glob("src/**/*.c"), *ROOT.glob("cli/**/*.c")])
    variables = set(re.findall(r'getenv\("(\w+)"', sources) + re.findall(r'"(TACHO_\w+)"', sources))
    described = re.findall(r"\w+", sections(show(1, "tacho"))["ENVIRONMENT"])
    assert variables - set(described) <= {"PATH", "LD_LIBRARY_PATH"}


def test_every_function_and_member_of_the_library_is_described():
    exported = re.findall(r" T (tacho_\w+)", run("nm", "-D", BUILD / "src/api/libtacho.so").stdout)
    assert {path.stem for path in MANUAL.glob("man3/tacho_*")} == set(exported)
    pages = {path.name: show(3, path.stem) for path in MANUAL.glob("man3/libtacho*")}
    for function in exported:
        page = sections(pages[(MANUAL / f"man3/{function}.3").read_text().strip().split("/")[1]])
        assert f"{function}(" in page["SYNOPSIS"] and f"{function}()" in page["DESCRIPTION"]
    assert show(3, "tacho_counters_open") == pages["libtacho-counters.3"]
    header = (ROOT / "include/tacho/tacho.h").read_text()
    code = re.sub(r"(?s)/\*.*?\*/", "", header)
    members = re.findall(r"\w+", "".join(re.findall(r"(?ms)^(?:struct|enum) \w+ \{(.*?)^\}", code)))
    shown = "".join(sections(page).get("TYPES", "") for page in pages.values())
    assert members and set(members) <= set(re.findall(r"\w+", shown))


def test_no_help_text_repeats_a_heading():
    commands = re.findall(r"^  (\S+)  ", tacho("help").stdout, re.M)
    assert "record" in commands
    for command in commands:
        headings = re.findall(r"^\w[\w ]*:$", tacho(command, "-h").stdout, re.M)
        assert len(headings) == len(set(headings)), command
