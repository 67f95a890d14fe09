"""Figures, their targets, and the Markdown table that shows them."""
from typing import Callable, Mapping, NamedTuple, Sequence

from harness.lab import TIME_LIMIT, Cost

Unit = Callable[[float], str]


def seconds(value: float) -> str:
    if value >= TIME_LIMIT:
        return f"stopped at {TIME_LIMIT} s"
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def megabytes(value: float) -> str:
    return f"{value / 1e6:,.1f} MB"


def percent(value: float) -> str:
    return f"{value:.1%}"


def number(value: float) -> str:
    return f"{value:,.0f}"


class Target(NamedTuple):
    """Bounds on the first figure of a row or, if `relative`, on its ratio to the best other."""

    low: float | None = None
    high: float | None = None
    relative: bool = False

    def describe(self, unit: Unit) -> str:
        show = (lambda value: f"{value:.3g}x") if self.relative else unit
        if self.low is not None and self.high is not None:
            return f"{show(self.low)} to {show(self.high)}"
        if self.low is not None:
            return f"at least {show(self.low)}"
        return "" if self.high is None else f"at most {show(self.high)}"

    def holds(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


def ratio_at_most(ratio: float) -> Target:
    return Target(high=ratio, relative=True)


def ratio_at_least(ratio: float) -> Target:
    return Target(low=ratio, relative=True)


class Row(NamedTuple):
    name: str
    unit: Unit
    figures: Mapping[str, float]  # by column; the first is tacho's, and is the one judged
    target: Target = Target()
    compared: bool = True  # or the columns are parts of one whole
    more_is_better: bool = False  # as it is wherever the target is a floor

    def ratio(self) -> float | None:
        """To the best of the others."""
        own, *others = self.figures.values()
        choose = max if self.more_is_better or self.target.low is not None else min
        best = choose(others, default=0)
        return own / best if best and self.compared else None

    def verdict(self) -> str:
        if self.target == Target():
            return ""
        value = self.ratio() if self.target.relative else next(iter(self.figures.values()))
        if value is None:
            return "no peer"
        return "met" if self.target.holds(value) else "**missed**"


def wall_row(name: str, costs: Mapping[str, Cost], target: Target = Target()) -> Row:
    return Row(f"{name}: wall time", seconds, {k: cost.wall for k, cost in costs.items()}, target)


def cpu_row(name: str, costs: Mapping[str, Cost], target: Target = Target()) -> Row:
    return Row(f"{name}: CPU time", seconds, {k: cost.cpu for k, cost in costs.items()}, target)


def memory_row(name: str, costs: Mapping[str, Cost], target: Target = Target()) -> Row:
    """A peer that was stopped had not reached its peak, so it is shown only if all of them were."""
    finished = {label: cost for label, cost in costs.items() if cost.wall < TIME_LIMIT}
    shown = finished if len(finished) > 1 else costs
    peaks = {label: cost.memory for label, cost in shown.items()}
    return Row(f"{name}: peak RSS", megabytes, peaks, target)


def format_table(rows: Sequence[Row]) -> str:
    columns = list(dict.fromkeys(label for row in rows for label in row.figures))
    lines = [["", *columns, "Ratio", "Target", "Result"],
             ["---", *["---:"] * (len(columns) + 1), "---", "---"]]
    for row in rows:
        figures = [row.unit(row.figures[label]) if label in row.figures else ""
                   for label in columns]
        ratio = row.ratio() if row.target.relative or row.target == Target() else None
        lines.append([row.name, *figures, "" if ratio is None else f"{ratio:.3g}x",
                      row.target.describe(row.unit), row.verdict()])
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)
