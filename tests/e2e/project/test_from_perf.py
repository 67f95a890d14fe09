"""docs/reference/from-perf.md, against perf's own help and against tacho's tables."""
import json
import re

import pytest

from support import BUILD, ROOT, peer, run, tacho

pytestmark = pytest.mark.unsanitized
EFFECTS = {"Same": "works", "Different": "works", "No effect": "ignored", "Absent": "refused"}

_parts = re.split(r"(?m)^## (.*)\n", (ROOT / "docs/reference/from-perf.md").read_text())
SECTIONS = dict(zip(_parts[1::2], _parts[2::2]))
VERDICTS = dict(re.findall(r"(?m)^\| `([\w-]+)` \| (\w+) \|", SECTIONS["Commands"]))
# perf's help for these lists options that only go before a subcommand, or none.
WITHOUT_SECTION = {"archive", "check", "data", "mem", "version"}
WITH_OPTIONS = [name for name in VERDICTS if name in SECTIONS]


def tables():
    """For each of tacho's commands, the row of each spelling."""
    return {command["name"]: {dashes + row[key]: row
                              for table in command["tables"] for row in table["options"]
                              for dashes, key in [("-", "letter"), ("--", "name")] if row[key]}
            for command in json.loads((BUILD / "manual/tables.json").read_text())}


def listed_by(perf, command):
    """Each option as the page writes it: "-e --event"."""
    result = run(perf, *command.split(), "-h", status=None)
    rows = re.findall(r"(?m)^    (?:(-\w),? |    (?=--))(--[\w-]+)?", result.stdout + result.stderr)
    assert rows
    return {" ".join(filter(None, row)) for row in rows}


def claims(command):
    """The verdict on each option."""
    found = []
    for verdict, text in re.findall(r"(?s)\*\*([\w ]+):\*\*(.*?)(?=\*\*|$)", SECTIONS[command]):
        if verdict == "Different":
            text = "".join(re.findall(r"(?m)^\|(.*?)\|", text))
        found += [(option, verdict) for option in re.findall(r"`(.*?)`", text)]
    assert len(dict(found)) == len(found), "an option is there twice"
    return dict(found)


def test_a_command_is_absent_just_when_tacho_lacks_it():
    assert {*WITH_OPTIONS, *WITHOUT_SECTION} == tables().keys() & VERDICTS.keys()
    present = {name for name, verdict in VERDICTS.items() if verdict != "absent"}
    assert present == {*WITH_OPTIONS, *WITHOUT_SECTION, "help"}


def test_every_command_of_perfs_is_there():
    assert set(run(peer("perf-new"), "--list-cmds").stdout.split()) == VERDICTS.keys()


def assert_verdicts(command, verdicts):
    rows = tables()[command]
    for option, verdict in verdicts.items():
        effects = [rows.get(spelling, {}).get("effect") for spelling in option.split()]
        assert set(effects) == {EFFECTS[verdict]}, option
        first, last = option.split()[0], option.split()[-1]
        assert rows[first] is rows[last] or rows[first]["help"] == f"the same as {last}", option


@pytest.mark.parametrize("command", WITH_OPTIONS)
def test_each_verdict_is_that_of_the_tables(command):
    assert_verdicts(command, claims(command))


@pytest.mark.parametrize("command", WITH_OPTIONS)
def test_every_other_option_of_perfs_works(command):
    listed, claimed = listed_by(peer("perf-new"), command), claims(command).keys()
    assert claimed <= listed
    assert_verdicts(command, dict.fromkeys(listed - claimed, "Same"))


@pytest.mark.parametrize("command", WITH_OPTIONS)
def test_no_option_of_the_distributions_perf_is_unknown(command):
    spellings = " ".join(listed_by(peer("perf"), command)).split()
    assert set(spellings) - tables()[command].keys() == set()


@pytest.mark.parametrize("form", ["record", "report"])
def test_no_option_of_stats_forms_is_unknown(form):
    for spelling in " ".join(listed_by(peer("perf-new"), f"stat {form}")).split():
        assert "unknown option" not in tacho("stat", form, "--help", spelling, status=None).stderr
