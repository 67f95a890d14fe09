"""Reads what `stat` writes."""
import csv
import io
import json
import re

import pytest

FIELDS = ["value", "unit", "event", "running", "percent", "figure", "figure_unit"]


def csv_rows(text, before=(), after_event=(), separator=","):
    """Each row as a dict. Every line but a comment must have just the expected fields."""
    names = [*before, *FIELDS[:3], *after_event, *FIELDS[3:]]
    rows = [row for row in csv.reader(io.StringIO(text), delimiter=separator, strict=True)
            if row and not row[0].startswith(("#", "Events ", "Event "))]
    assert all(len(row) == len(names) for row in rows), text
    return [dict(zip(names, row)) for row in rows]


def json_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def values(text, **options):
    """The values of CSV rows, in order: a number, or a text such as <not counted>."""
    return [row["value"] if row["value"].startswith("<") else float(row["value"])
            for row in csv_rows(text, **options)]


def faults(wanted, programs=1):
    """Matches a count of page faults, allowing for the start of that many programs."""
    return pytest.approx(wanted + 150 * programs, abs=150 * programs)


def shape(text):
    """The layout without its figures. Numbers keep their decimals and their right edge."""
    text = re.sub(r"(?m)^tacho: .*\n(  hint: .*\n| {7}.*\n)*", "", text)
    text = re.sub(r"[KMG]/sec( *)", lambda found: "/sec" + " " * bool(found[1]) + found[1], text)
    text = re.sub(r'(?<=[,;"])-?\d+|(?m:^)\d+|(?<=: )\d+', "9", text)
    text = re.sub(r"(?<=\.)\d+", lambda found: "9" * len(found[0]), text)
    return re.sub(r" +\d+", lambda found: "9".rjust(len(found[0])), text)
