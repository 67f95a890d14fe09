"""The flame graph's page, driven by pointer and keys in Chromium."""
import json
import pathlib
import re
import shlex

import pytest

import browser
import firefox
import made_up
import recording
import support
from browser import ROW
from made_up import BPF_OUTPUT, CPU_CLOCK, PAGE_FAULTS

# The page is the same in every build, and test_flame.py writes it under the sanitizers.
pytestmark = pytest.mark.unsanitized

MS = 1_000_000


@pytest.fixture(params=["chromium", "firefox"])
def either_page(request, tmp_path_factory):
    if request.param == "chromium":
        yield request.getfixturevalue("page")
        return
    with firefox.launch(tmp_path_factory.mktemp("firefox")) as launched:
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


def matched(page, query):
    page.press("/")
    page.call("Input.insertText", text=query)
    share = page.text("#matched")
    page.press("Escape")
    return share


def reported(page, *words):
    """Self and Total by function, from `report` with the options that the page offers."""
    command = shlex.join(map(str, [support.TACHO, "report", "--json", "-s", "sym", *words]))
    result = support.run("bash", "-c", f"{command} {page.text('#options')}")
    return {row["symbol"]: (f"{row['overhead']:.1f}%", f"{row['overhead_children']:.1f}%")
            for row in json.loads(result.stdout)["events"][0]["rows"] if row["period"]}


def listed(page):
    return {name: (own, total) for own, total, name in table(page)}


def is_violet(colour):
    red, green, blue = colour
    return blue > red > green + 20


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
    for query, share in [("Parse", "0.0%"), ("pars", "60.0%"), ("a", "100.0%"), ("(", "0.0%")]:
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
    span = re.search(r"--time ([\d.,]+)", page.text("#options"))[1]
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
    rows = json.loads(support.tacho("report", "--json", "-s", "sym").stdout)["events"][0]["rows"]
    cut = "[cut: stack copy ran out]"
    share = sum(row["overhead_children"] for row in rows if row["symbol"] == cut)
    assert share > 0 and float(matched(page, cut)[:-1]) == pytest.approx(share, abs=0.06)
    assert matched(page, "[cut: no such reason]") == "0.0%"


def test_drawing_a_hundred_thousand_nodes_costs_no_more_than_the_pixels(page):
    made = made_up.Recording()
    for number in range(500):
        made.add([*f"{number:03}", *"abcdefghij" * 20])
    show(page, *made.words)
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


def test_text_is_matched_as_shown_and_a_pattern_only_when_asked_for(page):
    long = "store::Index<" + "std::pair<int,long>," * 6 + "int>::lookup"
    made = made_up.Recording().add(["main", "[cut:stack]"], 2).add("main operator_new", 10)
    made.add(["main", "JS:*run:/srv/app/lib/job.js:3"], 38).add(["main", long], 50)
    show(page, *made.words)
    labels = [row[2] for row in table(page)]
    assert long not in labels
    assert [matched(page, label) for label in labels] == ["50.0%", "38.0%", "10.0%", "2.0%"]
    for query, share in [("operator()", "0.0%"), ("JS:*run:job.js", "38.0%"), (long, "50.0%"),
                         ("operator_n…", "10.0%"), ("m.in", "0.0%"), ("new|cut", "0.0%")]:
        assert matched(page, query) == share, query
    page.click(page.place("#regex"))
    assert [matched(page, query) for query in ("new|cut", "^m.in$", "(")] == [
        "12.0%", "100.0%", "bad pattern"]


VIEW = """({
    menus: [...document.querySelectorAll("select")].map(menu => menu.selectedOptions[0].text),
    fields: [document.getElementById("search").value, document.documentElement.dataset.theme],
    pressed: [...document.querySelectorAll("[aria-pressed=true], [aria-sort=descending]")]
        .map(each => each.textContent),
    texts: ["summary", "status", "matched", "options", "hottest"]
        .map(id => document.getElementById(id).innerText),
})"""


def test_the_address_holds_the_whole_view(either_page):
    page = either_page
    made = made_up.Recording(events=(("cpu-clock", CPU_CLOCK), ("page-faults", PAGE_FAULTS)))
    for _ in range(30):
        made.add("main a", 2, event=1, comm="w&#=% é", tid=11).add("main b", event=1, tid=11)
        made.add("main c", event=1).add("main d")
    support.tacho("flame", *made.words)
    pathlib.Path("other.html").write_text("<!DOCTYPE html><title>other</title>")
    address, other = (pathlib.Path.cwd().as_uri() + name for name in ("/flame.html", "/other.html"))
    page.visit(address)
    first = page.evaluate(VIEW)
    for selector, *keys in [("#event", "ArrowDown"), ("#thread", "ArrowDown"), ("#regex", " "),
                            ("#strip", "ArrowRight"), ("#search", *"^a"),
                            ("th:nth-child(2) button", " "),
                            ("#scroller", "i", "t", "ArrowDown", "Enter")]:
        page.choose(selector, *keys)
    view, link = page.evaluate(VIEW), page.evaluate("location.href")
    assert view["menus"][0] == "page-faults" and view["menus"][1].startswith("w&#=% é")
    assert view["pressed"] == ["Inverted", ".*", "Total"] and view["fields"] == ["^a", "dark"]
    assert view["texts"][1] == "Zoomed to a, 66.7% · 0 to 8 ms"

    page.visit(other)
    page.back()
    assert page.evaluate(VIEW) == view
    page.reload()
    assert page.evaluate(VIEW) == view
    page.visit(f"{address}#event=absent&thread=gone&range=9-999&zoom=7-1e99-x&row=3")
    assert page.evaluate(VIEW) == first
    page.back()
    assert page.evaluate(VIEW) == view
    page.visit(other)
    page.visit(link)
    assert page.evaluate(VIEW) == view


def test_the_address_keeps_up_with_more_changes_than_a_browser_allows(page):
    show(page, *usual().words)
    page.press(*"t" * 250, "i")
    page.evaluate("new Promise(done => setTimeout(done, 300))")
    assert page.evaluate("location.hash") == "#inverted=1&theme=light"


def two_pools(name="worker", start=0):
    """Two threads of one name and a third, with samples whose periods differ."""
    made = made_up.Recording()
    made.time = start
    for step in range(40):
        made.add("run a", period=900 + 70 * step, comm=name, tid=11).add("run b", tid=11)
        made.add("run b", period=3000, comm=name, tid=12)
        made.add("main a", period=9000 if step < 20 else 1000, comm="app")
    return made


@pytest.mark.parametrize("name, start, filters", [
    ("worker", 0, []),
    ("it's $HOME", 1_790_000_000_123_456_789, []),
    ("app,x\ty", 0, ["--time", "0.01,0.07 0.08,0.15", "-S", "a,b"]),
])
def test_report_gives_the_same_shares_with_the_offered_options(page, name, start, filters):
    words = two_pools(name, start).words
    show(page, *filters, *words)
    page.drag(page.place("#strip", 0.3), page.place("#strip", 0.9))
    seen = []
    for _ in range(5):
        assert listed(page) == reported(page, *words)
        seen.append(listed(page))
        page.choose("#thread", "ArrowDown")
    assert len({str(shares) for shares in seen}) == 5


@pytest.mark.parametrize("width", [320, 1200])
def test_the_options_can_be_read_and_copied_at_any_width(page, width):
    show(page, *two_pools(start=10**15).words, width=width)
    page.choose("#thread", "ArrowDown", "ArrowDown")
    page.drag(page.place("#strip", 0.3), page.place("#strip", 0.9))
    assert page.evaluate("""[...document.querySelectorAll("#options, #copy")]
        .flatMap(each => [...each.getClientRects()]).every(each =>
            each.left >= 0 && each.right <= innerWidth && each.bottom <= innerHeight)
        && document.documentElement.scrollWidth <= innerWidth""")
    page.click(page.place("#copy"))
    assert page.clipboard() == page.text("#options")
    assert "--percentage relative" in page.clipboard()


def test_the_thread_menu_has_the_shares_of_the_range(page):
    made = made_up.Recording().add("a", 75, comm="early").add("b", 25, comm="late", tid=11)
    show(page, *made.words)
    menu = "[...thread.options].map(option => option.text)"
    assert page.evaluate(menu) == ["All threads", "early 75.0%", "late 25.0%"]
    page.drag(page.place("#strip", 0.8), page.place("#strip", 0.9))
    assert page.evaluate(menu) == ["All threads", "late 100.0%", "early 0.0%"]


def test_self_has_the_inlined_code_as_in_report_and_diff(page, build):
    for name, rounds in (("before.data", 1), ("perf.data", 4)):
        recording.record("-g", "-e", "cpu-clock:u", "-o", name, build("callers.c", "-g"), rounds)
    show(page, "-i", "perf.data")
    assert table(page)[0][2] == "leaf"
    for ours, reports in zip(listed(page)["leaf"], reported(page, "-i", "perf.data")["leaf"]):
        assert float(ours[:-1]) == pytest.approx(float(reports[:-1]), abs=0.11)
    page.click(page.place("#hottest th:nth-child(2)"))
    assert listed(page)["spin"][0] == "0.0%" != listed(page)["spin"][1]

    show(page, "-i", "perf.data", "--diff", "before.data")
    changes = support.tacho("diff", "--json", "before.data", "perf.data").stdout
    event = json.loads(changes)["events"][0]
    grown = event["rows"][0]
    change, _, name = table(page)[0]
    assert name == grown["symbol"] == "leaf" and float(change[:-1]) == pytest.approx(
        100 * grown["change"] / event["before"]["period"], abs=0.06)


def test_diff_follows_the_threads_of_a_renamed_program(page):
    def run(path, program, helper):
        made = made_up.Recording(path)
        made.functions += ["main", "work", "flush", "gone", "fresh", "log"]
        made.add("main work", 300, comm=program).add("flush", 200, comm=f"{program}-io", tid=11)
        return made.add(helper, 100, comm=helper, tid=12).add("log", 50, comm="log", tid=13)

    run("base.data", "old", "gone").save()
    show(page, "--diff", "base.data", *run("new.data", "new", "fresh").words)
    for name, change in [("old → new", ("0.0%", "work")), ("old-io → new-io", ("0.0%", "flush")),
                         ("fresh", ("+100.0%", "fresh")), ("log", ("0.0%", "log"))]:
        page.choose("#thread", "ArrowDown")
        assert page.evaluate("thread.selectedOptions[0].text").rsplit(" ", 1)[0] == name
        assert [row[::2] for row in table(page)] == [change]


def needles():
    """Two calls of `needle`, each far thinner than a pixel, and one of them below the window."""
    made = made_up.Recording().add("main a", period=10**6).add("main z", period=10**6)
    return made.add("main m needle", period=20).add(["main", "z", *"xy" * 30, "needle"], period=10)


@pytest.mark.parametrize("options, row, across", [([], 3, 0.5005), (["--inverted"], 1, 0.9995)])
def test_a_thin_match_shows_through_its_ancestors(page, options, row, across):
    show(page, *options, *needles().words)
    places = [box(page, row, across), page.place("#graph", 0.001, ROW - 3)]
    assert not any(is_violet(page.colour(place)) for place in places)
    page.press("/", *"needle")
    assert all(is_violet(page.colour(place)) for place in places)
    assert not is_violet(page.colour(box(page, row, 0.2)))


def test_keys_step_through_the_matches(page):
    show(page, *needles().words)
    page.press("/", *"needle")
    for keys, modifiers, number, amount in [
            (["Enter"], 0, 1, "20 ns"), (["Enter"], 0, 2, "10 ns"),
            (["Enter"], browser.SHIFT, 1, "20 ns"), (["ArrowDown", "N"], 0, 2, "10 ns"),
            (["n"], 0, 1, "20 ns")]:
        page.press(*keys, modifiers=modifiers)
        page.settle()
        assert page.text("#status").startswith(f"Match {number} of 2 · Zoomed to ")
        assert page.text("#tooltip h2") == "needle" and amount in page.text("#tooltip dl")
        depth = 4 if number == 1 else 64
        assert is_violet(page.colour(
            page.place("#graph", 0.5, ROW * depth + 2 - page.evaluate("scroller.scrollTop"))))


def test_a_picked_row_comes_into_sight(page):
    show(page, *made_up.Recording().add("main a", 9).add(["main", *"xy" * 40, "deep"]).words)
    page.click(page.place("#hottest tbody tr:nth-child(2)"))
    page.settle()
    assert is_violet(page.colour(
        page.place("#graph", 0.95, ROW * 83 + 2 - page.evaluate("scroller.scrollTop"))))


def test_rows_headings_and_the_strip_work_by_keys_alone(page):
    show(page, *usual().words)
    page.press("Tab", "Tab", " ", "Tab", *["ArrowDown"] * 2, "Enter")
    assert page.text("tr:focus") == "0.0%\t60.0%\tparse" and page.text("#matched") == "60.0%"
    page.press("Escape")
    page.press(*["Tab"] * 4, modifiers=browser.SHIFT)
    assert page.evaluate("document.activeElement.id") == "strip"
    page.press("ArrowRight", "ArrowRight")
    assert page.text("#status") == "5 ms to 10 ms"
    page.press("ArrowRight", modifiers=browser.SHIFT)
    assert page.text("#status") == "5 ms to 15 ms" and page.text("#summary").startswith("10 sam")


def waits(path="made.data", sleep=600):
    """Waits 300 ms for a lock, runs for 100 ms, and sleeps."""
    made = made_up.Recording(path, (("task-clock", CPU_CLOCK), ("offcpu-time", BPF_OUTPUT)))
    made.time = 5000 * MS
    made.add("main lock", period=300 * MS, event=1).add("main compute", 100, period=MS)
    made.time += (sleep - 1) * MS
    return made.add("main sleep", period=sleep * MS, event=1)


def test_a_recording_with_waits_opens_on_wall_time(page):
    words = waits().words
    show(page, *words)
    assert page.text("#summary") == "102 samples · 1 s of wall time · 100 ms on a CPU"
    assert listed(page) == reported(page, *words) == {
        "sleep": ("60.0%", "60.0%"), "lock": ("30.0%", "30.0%"), "compute": ("10.0%", "10.0%")}
    assert tooltip(page, 2, 0.5)["Waiting"] == "900 ms · on a CPU: 100 ms"
    for summary in ("100 ms of task-clock", "900 ms of offcpu-time"):
        page.choose("#event", "ArrowDown")
        assert page.text("#summary").endswith(summary)


@pytest.mark.parametrize("start, end, names", [
    (0.05, 0.25, {"lock"}), (0.2, 0.7, {"lock", "compute", "sleep"}), (0.6, 0.8, {"sleep"})])
def test_a_range_holds_the_part_of_a_wait_that_is_inside_it(page, start, end, names):
    words = waits().words
    show(page, *words)
    page.drag(page.place("#strip", start), page.place("#strip", end))
    assert listed(page) == reported(page, *words) and set(listed(page)) == names
    shown = int(re.search(r"(\d+) ms of wall time", page.text("#summary"))[1])
    assert shown == pytest.approx(1000 * (end - start), abs=10)


def test_diff_judges_waits_by_their_own_spread_as_diff_does(page):
    waits("base.data", sleep=120).save()
    show(page, "--diff", "base.data", *waits().words)
    assert tooltip(page, 2, 0.9)["Change"] == "+400.0%"
    assert tooltip(page, 2, 0.3)["Change"] == "0.0%, within sampling noise"
    changes = support.tacho("diff", "--json", "--kallsyms", "kallsyms", "base.data", "made.data")
    assert page.texts("tr:has(.grew) td:last-child") == ["sleep"] == [
        row["symbol"] for event in json.loads(changes.stdout)["events"]
        for row in event["rows"] if not row["within_noise"]]


def test_one_sample_with_a_large_period_is_as_uncertain_as_it_is_large(page):
    made_up.Recording("base.data").add("main", 1000).save()
    show(page, "--diff", "base.data",
         *made_up.Recording().add("main", 1000).add("main", period=10**6).words)
    assert tooltip(page, 1, 0.5)["Change"] == "+100.0%, within sampling noise"


def test_kinds_of_core_are_summed_and_each_can_be_chosen(page):
    made = made_up.Recording(events=(("cpu_atom/cycles/", (0, 10 << 32)),
                                     ("cpu_core/cycles/", (0, 4 << 32))))
    show(page, *made.add("on_e_core", 10).add("on_p_core", 90, event=1).words)
    assert page.text("#summary") == "100 samples · 100k of cycles"
    assert [row[::2] for row in table(page)] == [("90.0%", "on_p_core"), ("10.0%", "on_e_core")]
    for name in ("on_e_core", "on_p_core"):
        page.choose("#event", "ArrowDown")
        assert table(page) == [("100.0%", "100.0%", name)]


def test_a_filtered_page_says_so_and_holds_nothing_else(page):
    made = made_up.Recording().add("main shown", 5).add("main private_work", comm="private", tid=11)
    show(page, "-c", "app", *made.words)
    assert "filtered" in page.text("#notes")
    assert "private" not in pathlib.Path("flame.html").read_text()


def test_the_strip_has_the_states_of_the_chosen_thread(page):
    made = made_up.Recording(events=(("task-clock", CPU_CLOCK), ("offcpu-time", BPF_OUTPUT),
                                     ("runnable-time", BPF_OUTPUT)))
    made.time = 5120 * MS
    made.add("main compute", 100, period=MS)
    for event, stack in (2, "main compute"), (1, "main sleep"):
        made.time += 99 * MS
        made.add(stack, period=100 * MS, event=event)
    show(page, *made.add("idle", period=50 * MS, event=1, comm="other", tid=11).words)
    assert page.texts("#states li") == ["running 100 ms", "waiting for a CPU 100 ms",
                                        "blocked 150 ms"]
    page.choose("#thread", "ArrowDown")
    assert page.texts("#states li")[2] == "blocked 100 ms"
    colours = [page.colour(page.place("#strip", across, 25)) for across in (0.17, 0.5, 0.83)]
    assert colours == [[0xf8, 0xb8, 0x77], [0xd6, 0x45, 0x5d], [0xa9, 0xc6, 0xea]]
    page.choose("#event", "ArrowDown")
    assert page.texts("#states li") == []
