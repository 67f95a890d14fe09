"""Runs `tacho why`, and holds each screen to its size."""
import json
import unicodedata

import support


def columns(line):
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in line)


def check_screen(text):
    lines = text.splitlines()
    assert len(lines) <= 50 and max(map(columns, lines)) <= 120, text
    return text


def screen(*words, tacho=support.tacho):
    return check_screen(tacho("why", *words).stdout)


def answer(*words, tacho=support.tacho):
    return json.loads(tacho("why", "--json", *words).stdout)


def part(text, heading):
    """The lines from a heading, such as "WAITS", to the next empty one."""
    return next(lines for lines in text.split("\n\n") if lines.startswith(heading))


def only(rows, **wanted):
    found = [row for row in rows if wanted.items() <= row.items()]
    assert len(found) == 1, rows
    return found[0]
