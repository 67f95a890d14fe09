"""Writes metrics files, reads metrics back, and runs tacho on the kernel of unit/stand_in.c."""
import json
import pathlib

import counts
import support

STAND_IN = support.BUILD / "tests" / "unit" / "tacho_stand_in"


def write(path="metrics.json", **metrics):
    """Each metric is an expression, or a dict of keys. Gives the options that read the file."""
    pathlib.Path(path).write_text(json.dumps([
        {"MetricName": name, **(keys if isinstance(keys, dict) else {"MetricExpr": keys})}
        for name, keys in metrics.items()], indent=1))
    return ["--metrics-file", path]


def rows(text):
    """The name and the JSON object of each metric, in order."""
    return [(row["metric-unit"].rpartition("  ")[2], row) for row in counts.json_rows(text)
            if row.get("metric-unit")]


def values(text):
    """The value of each metric by name, or why it is unavailable."""
    return {name: row.get("metric-unavailable", row["metric-value"]) for name, row in rows(text)}


def events(text):
    return [row["event"] for row in counts.json_rows(text) if "event" in row]


def stand_in_env(machine, tables=None):
    return {**machine.env, "STAND_IN": "happened",
            **({"TACHO_EVENT_TABLES": str(tables)} if tables else {})}


def script(*happenings):
    """Lines for the stand-in, from tuples such as ("count", CONFIG, PLACE, N)."""
    return "".join(" ".join(map(str, happening)) + "\n" for happening in happenings)


def pretend(machine, *options, happenings=(), tables=None, command="stat", **more):
    """Measures a command during which these things happen."""
    pathlib.Path("happened").write_text("")
    return support.run(STAND_IN, command, *options, "--", "sh", "-c", 'printf %s "$0" >> happened',
                       script(*happenings), env=stand_in_env(machine, tables), **more)
