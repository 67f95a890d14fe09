"""The flame graph's page, driven by pointer and keys in Chromium."""
import re

import pytest

import browser
import made_up
import recording
import support
from made_up import CPU_CLOCK, PAGE_FAULTS

# The page is the same in every build, and test_flame.py writes it under the sanitizers.
pytestmark = pytest.mark.unsanitized

ROW = 18


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser.launch(tmp_path_factory.mktemp("chromium")) as launched:
        yield launched


def show(page, *words, **options):
    support.tacho("flame", *words)
    page.open("flame.html", **options)


def box(page, row, across):
    return page.place("#graph", across, ROW * row + 2)


def tooltip(page, row, across):
    page.hover(box(page, row, across))
    return {"name": page.text("#tooltip h2"),
            **dict(zip(page.texts("#tooltip dt"), page.texts("#tooltip dd")))}


def table(page):
    return [tuple(row.split("\t")) for row in page.texts("#hottest tbody tr")]


def usual():
    """main calls parse, which calls itself, for the first 60 ms, and render for the last 40."""
    return (made_up.Recording().add("main parse parse leaf", 60, period=1_000_000)
            .add("main render leaf", 30, period=1_000_000).add("main render", 10, period=1_000_000))


def test_hover_and_zoom(page):
    show(page, *usual().words)
    assert page.text("#summary") == "100 samples · 100 ms of cpu-clock"
    assert tooltip(page, 3, 0.7) == {
        "name": "render", "Total": "40.0% · 40 ms · 40 samples", "Kind": "kernel",
        "Self": "10.0% · 10 ms · 10 samples", "Object": "[kernel.kallsyms]"}
    page.click(box(page, 3, 0.7))
    assert page.text("#status") == "Zoomed to render, 40.0%"
    assert [tooltip(page, 4, across)["name"] for across in (0.1, 0.9)] == ["leaf", ""]
    page.press("Escape")
    assert tooltip(page, 3, 0.1)["name"] == "parse" and page.text("#status") == ""

    page.press("ArrowRight", "ArrowDown", "ArrowUp", "Enter")
    assert page.text("#status") == "Zoomed to render, 40.0%"
    page.click(page.place("#reset"))
    page.wheel(box(page, 3, 0.99), -400, browser.CONTROL)
    assert tooltip(page, 3, 0.01)["name"] == "render"


def test_search_and_table_count_each_sample_once(page):
    show(page, *usual().words)
    assert table(page) == [("90.0%", "90.0%", "leaf"), ("10.0%", "40.0%", "render")]
    page.click(page.place("#hottest th:nth-child(2)"))
    assert ("0.0%", "60.0%", "parse") in table(page)

    plain = page.colour(box(page, 3, 0.5))
    for query, share in [("PARSE", "0.0%"), ("parse|leaf", "90.0%"), ("(", "0.0%")]:
        page.press("/", *query)
        assert page.text("#matched") == share
        page.press("Escape")
    page.click(page.place("#hottest tbody tr:nth-child(3)"))
    assert page.text("#matched") == "60.0%"
    assert plain != page.colour(box(page, 3, 0.5)) != page.colour(box(page, 3, 0.9))


def test_inverted(page):
    show(page, *usual().words)
    page.click(page.place("#invert"))
    assert [tooltip(page, *at)["name"] for at in [(1, 0.5), (2, 0.5), (2, 0.7), (1, 0.95)]] == [
        "leaf", "parse", "render", "render"]
    assert tooltip(page, 2, 0.7)["Total"].endswith(" 30 samples")
    show(page, "--inverted", *usual().words)
    assert tooltip(page, 1, 0.5)["name"] == "leaf"


def test_a_range_of_time_is_what_the_filter_would_keep(page):
    words = usual().words
    show(page, *words)
    page.drag(page.place("#strip", 0.7), page.place("#strip", 0.8))
    assert table(page) == [("100.0%", "100.0%", "leaf")]
    assert tooltip(page, 3, 0.1)["name"] == "render"
    span = re.search(r"--time ([\d.,]+)", page.text("#status"))[1]
    kept = support.tacho("export", "--format", "folded", "--time", span, *words).stdout.split()[1]
    assert page.text("#summary").startswith(f"{kept} samples")
    page.click(page.place("#strip"))
    assert page.text("#summary").startswith("100 samples")


def test_choice_of_event_and_thread(page):
    made = made_up.Recording(events=(("cpu-clock", CPU_CLOCK), ("page-faults", PAGE_FAULTS)))
    made.add("a", 5).add("b", 3, tid=11).add("c", comm="other", tid=12)
    show(page, *made.add("d", 2, event=1, period=4, tid=12).words)
    for expected in (["a", "b"], ["a"], ["b"], ["c"]):
        page.choose("#thread", "ArrowDown")
        assert [row[2] for row in table(page)] == expected
    page.choose("#event", "ArrowDown")
    assert page.text("#summary") == "2 samples · 8 of page-faults"


def test_light_and_dark(page):
    show(page, *usual().words, theme="dark")
    dark = page.colour(box(page, 2, 0.5))
    page.press("t")
    assert sum(page.colour(box(page, 2, 0.5))) > sum(dark) + 100


def test_names_stay_text(page):
    name = "</script><script>window.broken=1</script><!--\"'\\"
    show(page, "--title", name, *made_up.Recording().add([name], comm="<img>\n").words)
    assert page.text("#title") == tooltip(page, 2, 0.5)["name"] == table(page)[0][2] == name
    assert tooltip(page, 1, 0.5)["name"] == r"<img>\n"
    assert page.evaluate("window.broken") is None


def test_long_names_lose_their_beginnings(page):
    short = {"github.com/someone/project/store.Open": "store.Open",
             "JS:*main:/home/someone/project/app.js:3": "JS:*main:app.js:3",
             "engine::internal::SomeRatherLongPassName::run": "SomeRatherLongPassName::run"}
    made = made_up.Recording()
    for name in short:
        made.add([name])
    show(page, *made.words)
    assert {row[2] for row in table(page)} == set(short.values())


def test_no_samples_is_said(page):
    show(page, "-c", "nobody", *usual().words)
    page.press("i", "ArrowDown", "Enter", "/", "a")
    assert "no sample passes" in page.text("#notes") and page.text("#summary") == "0 samples"


def test_diff(page):
    made_up.Recording("base.data").add("main gone", 100).add("main same", 100).save()
    made = made_up.Recording()
    made.functions += ["gone", "main", "same"]
    show(page, "--diff", "base.data", *made.add("main same", 105).add("main new", 200).words)
    assert [row[::2] for row in table(page)] == [
        ("+100.0%", "new"), ("−50.0%", "gone"), ("+2.5%", "same")]
    assert tooltip(page, 2, 0.9)["Change"] == "+5.0%, within sampling noise"
    red, _, blue = page.colour(box(page, 2, 0.4))
    assert red > blue + 50
    page.choose("#side", "ArrowDown")
    red, _, blue = page.colour(box(page, 2, 0.4))
    assert tooltip(page, 2, 0.4)["name"] == "gone" and blue > red + 50


def test_inlined_and_cut_frames_lines_and_notes_of_a_real_program(page, build):
    recording.record("--call-graph", "dwarf,8", "-e", "cpu-clock:u", build("callers.c", "-g"), 3)
    show(page, "--inverted", "-i", "perf.data")
    spin = tooltip(page, 1, 0.3)
    assert (spin["name"], spin["Kind"], spin["Object"]) == ("spin", "inlined", "callers")
    assert re.search(r"/spin\.h:\d+$", spin["Line"])
    assert {"inlined", "cut stack"} <= set(page.texts("#legend li"))
    assert "are cut" in page.text("#notes")


def test_drawing_a_hundred_thousand_nodes_costs_no_more_than_the_pixels(page):
    made = made_up.Recording()
    for number in range(500):
        made.add([*f"{number:03}", *"abcdefghij" * 20])
    show(page, *made.words)
    assert page.evaluate("JSON.parse(data.text).nodes.length / 3") > 100_000
    page.evaluate("""{
        const { prototype } = CanvasRenderingContext2D, fill = prototype.fillRect;
        window.fills = 0;
        prototype.fillRect = function(...place) { window.fills++; fill.apply(this, place); };
    }""")
    page.hover(box(page, 2, 0.55))
    assert 1000 < page.evaluate("window.fills") < 500 * 700 / ROW
    page.click(box(page, 4, 0.5))
    assert page.text("#status").endswith(" 0.2%")
    page.settle()
    assert int(page.text("#to-root").split()[1]) > 150
    page.click(page.place("#to-root"))
    assert tooltip(page, 0, 0.1)["name"] == "all"
