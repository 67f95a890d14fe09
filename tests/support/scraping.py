"""Reads Prometheus' text format."""


def series_of(text):
    """The value of each series, by its name and labels as they are written."""
    lines = [line.rsplit(" ", 1) for line in text.splitlines() if line and line[0] != "#"]
    assert len(dict(lines)) == len(lines)
    return {series: float(value) for series, value in lines}
