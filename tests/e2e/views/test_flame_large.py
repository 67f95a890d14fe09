"""Pages of more stacks than plain text would hold: packed whole if they fit, and else merged."""
import pathlib
import random
import re

import pytest

import made_up
import support
from browser import ROW

MAX_SIZE = 8_000_000


def scattered(count, depth, path="made.data", seed=1):
    """Gives the recording, and each sample's thread, period and stack. No stack comes twice."""
    chance = random.Random(seed)
    made = made_up.Recording(path)
    names = [f"f{number:04}" for number in range(4000)]
    made.functions += ["main", "left", "right", "lock", "copy", *names]
    made.address = {name: made_up.KERNEL + made_up.FUNCTION_SIZE * index + 8
                    for index, name in enumerate(made.functions)}.get
    made.data = bytearray(made.data)
    samples = []
    for number in range(count):
        thread = chance.choice(["one", "two"])
        stack = ["main", chance.choice(["left", "left", "right"]), *chance.choices(names, k=depth)]
        for name, share in (("lock", 0.2 if thread == "one" else 0.6), ("copy", number / count)):
            stack += [name] * 2 * (chance.random() < share)
        samples.append((thread, chance.randrange(900, 1100), stack))
        made.add(stack, period=samples[-1][1], comm=thread, tid=10 + (thread == "two"))
    return made, samples


def share(samples, holds):
    part = sum(period for _, period, stack in samples if holds(stack))
    return f"{100 * part / sum(period for _, period, _ in samples):.1f}%"


def search(page, query):
    page.press("Escape", "/")
    page.call("Input.insertText", text=query)
    return page.text("#matched")


def tooltip(page, row, across):
    page.hover(page.place("#graph", across, ROW * row + 2))
    return page.text("#tooltip h2"), page.texts("#tooltip dd")[0].split()[0]


def assert_exact(page, samples):
    assert page.text("#summary").startswith(f"{len(samples):,} samples")
    for name in ("left", "lock", "copy", "f0123"):
        total = share(samples, lambda stack, name=name: name in stack)
        assert search(page, name) == total
        own = share(samples, lambda stack, name=name: stack[-1] == name)
        assert page.text("#hottest tbody tr").replace("<0.1", "0.0") == f"{own}\t{total}\t{name}"
    page.press("Escape")


def assert_exact_in_each_scope(page, samples):
    assert_exact(page, samples)
    page.press("i")
    assert tooltip(page, 1, 0.1) == ("copy", share(samples, lambda stack: stack[-1] == "copy"))
    page.press("i")
    page.drag(page.place("#strip", 0.7), page.place("#strip", 0.9))
    first, last = map(float, re.search(r"--time ([\d.]+),([\d.]+)", page.text("#options")).groups())
    page.choose("#thread", "ArrowDown")
    chosen = page.evaluate("thread.selectedOptions[0].text").split()[0]
    inside = [sample for number, sample in enumerate(samples, 1)
              if first <= number / 1000 <= last and sample[0] == chosen]
    assert 0 < len(inside) < len(samples) / 2
    page.choose("#scroller", "/", "x")
    assert_exact(page, inside)


def test_stacks_that_fit_are_all_there(page):
    made, samples = scattered(5000, 10)
    support.tacho("flame", *made.words)
    text = pathlib.Path("flame.html").read_text()
    assert '"isDeflated":true' in text and len(text) < 600_000
    page.open("flame.html")
    assert "merged" not in page.text("#notes") + page.text("#legend")
    assert search(page, "f01") == share(samples, lambda stack: "f01" in " ".join(stack))
    assert_exact_in_each_scope(page, samples)


def test_rare_stacks_are_merged_and_every_figure_stays_true(page):
    made, samples = scattered(28_000, 120)
    support.tacho("flame", *made.words)
    assert pathlib.Path("flame.html").stat().st_size <= MAX_SIZE
    page.open("flame.html")
    assert "drawn as [merged]" in page.text("#notes") and "merged" in page.texts("#legend li")
    page.click(page.place("#regex"))
    low, high = re.fullmatch(r"(.*)% to (.*)%", search(page, "lock|copy")).groups()
    either = share(samples, lambda stack: "lock" in stack or "copy" in stack)
    assert float(low) < float(either[:-1]) < float(high) < 100
    assert search(page, "left|right|lock") == "100.0%"
    assert_exact_in_each_scope(page, samples)


@pytest.mark.unsanitized
def test_a_comparison_of_merged_stacks_has_the_exact_change(page):
    (base, before), (made, after) = scattered(13_000, 120, "base.data", 2), scattered(15_000, 120)
    base.save()
    support.tacho("flame", "--diff", "base.data", *made.words)
    assert pathlib.Path("flame.html").stat().st_size <= MAX_SIZE
    page.open("flame.html")
    assert "drawn as [merged]" in page.text("#notes")
    old, new = (sum(period for _, period, stack in samples if "lock" in stack)
                for samples in (before, after))
    search(page, "lock")
    change = 100 * (new - old) / sum(period for _, period, _ in before)
    assert page.texts("#hottest td.grew")[-1] == f"+{change:.1f}%"
