"""tacho flame: its command line and its pictures. test_flame_page.py has the page."""
import os
import pathlib
import re
import shutil
import xml.etree.ElementTree

import pytest

import made_up
import recording
import support
from made_up import BPF_OUTPUT, CPU_CLOCK, PAGE_FAULTS

SVG = "{http://www.w3.org/2000/svg}"


def draw(*words, **options):
    support.tacho("flame", "-o", "out.svg", *words, **options)
    return xml.etree.ElementTree.parse("out.svg").getroot()


def boxes(picture):
    """Each box's rectangle, by its tooltip."""
    return {group.find(f"{SVG}title").text: group.find(f"{SVG}rect").attrib
            for group in picture.iter(f"{SVG}g")}


def geometry(picture):
    """Each box's row from the top, and its start and width in percent."""
    found = boxes(picture)
    whole = next(iter(found.values()))
    rows = sorted({float(box["y"]) for box in found.values()})
    return sorted((rows.index(float(box["y"])), title.split()[0],
                   round(100 * (float(box["x"]) - float(whole["x"])) / float(whole["width"])),
                   round(100 * float(box["width"]) / float(whole["width"])))
                  for title, box in found.items())


def test_widths_follow_the_period_and_names_set_the_order():
    made = made_up.Recording().add("main z", 1, period=60).add("main a z", 3, period=10)
    words = made.add("main", period=10).words
    assert "all (5 samples, 100.00%)" in boxes(draw(*words))
    assert geometry(draw(*words)) == [(0, "z", 0, 30), (1, "a", 0, 30), (1, "z", 30, 60),
                                      (2, "main", 0, 100), (3, "app", 0, 100), (4, "all", 0, 100)]
    assert geometry(draw("--inverted", *words))[:4] == [
        (0, "all", 0, 100), (1, "main", 0, 10), (1, "z", 10, 90), (2, "a", 10, 30)]
    assert "all (4 samples, 100.00%)" in boxes(draw("-S", "z", *words))


def test_names_stay_text():
    name = "<script>alert('&\")</script>"
    words = made_up.Recording().add([name], comm="]]>\x1b\n").words
    picture = draw("--title", name, *words)
    assert not list(picture.iter(f"{SVG}script"))
    assert {name, r"]]>\x1b\n"} <= set(picture.itertext())


def test_a_picture_says_which_event_it_shows():
    made = made_up.Recording(events=(("cpu-clock", CPU_CLOCK), ("page-faults", PAGE_FAULTS)))
    words = made.add("a", 3).add("b", 2, event=1).words
    assert {"3 samples of cpu-clock", "only the first of 2 events is drawn"} <= set(
        draw(*words).itertext())
    assert "2 samples of page-faults" in draw("-e", "page-faults", *words).itertext()


def test_a_picture_sums_the_kinds_of_core():
    made = made_up.Recording(events=(("cpu_atom/cycles/", (0, 10 << 32)),
                                     ("cpu_core/cycles/", (0, 4 << 32))))
    words = made.add("on_e_core", 9).add("on_p_core", 191, event=1).words
    picture = draw(*words)
    assert {"200 samples of cycles", "on_e_core (9 samples, 4.50%)"} <= set(picture.itertext())
    assert "is drawn" not in "".join(picture.itertext())
    assert "on_e_core (9 samples, 100.00%)" in boxes(draw("-e", "cpu_atom/cycles/", *words))


def with_waits(path="made.data", waits=1):
    made = made_up.Recording(path, (("task-clock", CPU_CLOCK), ("offcpu-time", BPF_OUTPUT)))
    made.functions += ["run", "sleep"]
    made.add("run", 100, period=1_000_000).time += 299_000_000
    return made.add("sleep", waits, period=300_000_000, event=1)


def test_a_picture_of_waits_shows_wall_time():
    words = with_waits().words
    assert {"101 samples of wall time", "sleep (1 samples, 75.00%)"} <= set(draw(*words).itertext())
    assert "sleep (1 samples, 50.00%)" in boxes(draw("--time", ",0.2", *words))
    assert "run (100 samples, 100.00%)" in boxes(draw("-e", "task-clock", *words))
    found = boxes(draw("--diff", "made.data", *with_waits("after.data", waits=0).words))
    gone = found["sleep (0 samples, 0.00%; -100.0% from 1 samples)"]["fill"]
    assert int(gone[5:], 16) > int(gone[1:3], 16) + 50


def test_diff_colours_amounts_beyond_noise_across_a_renamed_program():
    def run(path, comm, **counts):
        made = made_up.Recording(path)
        for name, count in counts.items():
            made.add(["main", name], count, comm=comm)
        return made

    run("base.data", "old", grows=200, same=200, shrinks=200).save()
    words = run("new.data", "new", grows=400, same=210, shrinks=50, fresh=40).words
    found = boxes(draw("--diff", "base.data", *words))
    redness = {title.split()[0]: int(box["fill"][1:3], 16) - int(box["fill"][5:], 16)
               for title, box in found.items()}
    assert redness["fresh"] > redness["grows"] > redness["same"] == 0 > redness["shrinks"]
    assert "grows (400 samples, 57.14%; +100.0% from 200 samples)" in found

    made_up.Recording("faults.data", events=(("faults", PAGE_FAULTS),)).add("a").save("unused")
    assert "no event like" in support.tacho("flame", "--diff", "faults.data", *words,
                                            status=1).stderr


def test_diff_has_room_for_what_is_gone_and_matches_a_compilers_clones():
    made = made_up.Recording("base.data").add("main f.constprop.0", 100).add("main gone", 100)
    made.save()
    after = made_up.Recording()
    after.functions = made.functions
    picture = draw("--diff", "base.data", *after.add("main f.isra.1", 100).words)
    assert geometry(picture)[:2] == [(0, "f", 0, 50), (0, "gone", 50, 50)]
    assert {"f (100 samples, 100.00%; +0.0% from 100 samples)",
            "gone (0 samples, 0.00%; -100.0% from 100 samples)"} <= set(boxes(picture))

    made_up.Recording("base.data").save("unused")
    assert "before: the recording has no samples" in draw(
        "--diff", "base.data", *after.words).itertext()


@pytest.mark.perf_events
@pytest.mark.parametrize("flags, leaf", [([], r"new\+0x\w+"), (["-O1"], r"\[unnamed\]")])
def test_diff_matches_stripped_code_by_address_only_in_the_same_build(build, flags, leaf):
    for name, more in (("old", []), ("new", flags)):
        shutil.copy(build("callers.c", "-s", *more), name)
        support.tacho("record", "-e", "cpu-clock:u", "-o", f"{name}.data", f"./{name}", 2)
    titles = list(boxes(draw("--diff", "old.data", "-i", "new.data", "-d", "old,new")))[1:]
    assert all(re.match(leaf, title) for title in titles)
    assert any(re.search(r"\([1-9].* from ", title) for title in titles)


@pytest.mark.perf_events
@pytest.mark.threads
def test_a_command_is_recorded_and_drawn(build, scratch, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch))
    script = f"{build('callers.c')} 3; exit 7"
    found = boxes(draw("-e", "cpu-clock:u", "--", "sh", "-c", script, status=7))
    assert {"main", "parse", "render", "leaf"} <= {title.split()[0] for title in found}
    assert os.listdir() == ["out.svg"]

    found = boxes(draw("--keep", "kept.data", "-F", 2000, "sh", "-c", script, status=7))
    assert f"all ({recording.record_counts('kept.data')['SAMPLE']} samples, 100.00%)" in found


@pytest.mark.perf_events
def test_nothing_runs_or_remains_when_it_cannot_work(scratch, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch))
    support.tacho("flame", "--", "./absent", status=127)
    support.tacho("flame", "-o", "absent/out.html", "touch", "ran", status=1)
    support.tacho("flame", "--diff", "absent.data", "touch", "ran", status=1)
    support.tacho("flame", "--keep", "a.svg", "-o", "a.svg", "touch", "ran", status=129)
    for options in ("-o elsewhere", "stray"):
        assert "--record takes" in support.tacho("flame", "--record", options, "touch", "ran",
                                                 status=129).stderr
    assert os.listdir() == []


@pytest.mark.perf_events
def test_a_process_is_attached_to_with_any_of_records_options():
    with support.start("sh", "-c", "while :; do :; done") as busy:
        picture = draw("-p", busy.pid, "-g", "-C", "0-999", "--record", " -c 100000  -d",
                       "-e", "cpu-clock:u", "--keep", "kept.data", "sleep", 0.2)
        busy.kill()
    assert f"process {busy.pid} during sleep" in picture.itertext()
    assert geometry(picture)[-2][1:] == ("sh", 0, 100)
    attr = support.tacho("evlist", "-v", "-i", "kept.data").stdout
    assert re.search(r"\b100000\b.*ADDR.*CPU", attr)


@pytest.mark.perf_events
def test_the_command_does_not_write_into_the_picture():
    result = support.tacho("flame", "--format", "svg", "-o", "-", "echo", "hello")
    assert result.stdout.startswith("<?xml") and "hello\n" in result.stderr


@pytest.mark.perf_events
def test_a_recording_that_cannot_be_drawn_is_kept(scratch, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch))
    message = support.tacho("flame", "--time", "soon", "true", status=129).stderr
    support.tacho("flame", "-i", re.search(r"kept in (\S+);", message)[1])


def test_a_damaged_recording_is_drawn_as_far_as_it_goes_and_says_so():
    made = made_up.Recording().add("main a", 5)
    made.data = made.data[:-10]
    message = support.tacho("flame", "-o", "out.svg", *made.words, status=2).stderr
    picture = xml.etree.ElementTree.parse("out.svg").getroot()
    assert "all (4 samples, 100.00%)" in boxes(picture)
    assert picture[-1].text.rstrip("…") in message


def test_the_page_is_the_default_and_names_no_other_file():
    support.tacho("flame", *made_up.Recording().add(["main", "x" * 99]).words)
    assert not re.search(r"\b(src|href)=|url\(|https?:|(?m:^import )",
                         pathlib.Path("flame.html").read_text())


@pytest.mark.parametrize("words, message", [
    (["-o", "out.png"], "--format"),
    (["-F", "99"], "need a command"),
    (["--format", "svg", "-o", "made.data"], "being read"),
    (["--", "true"], "either"),
    (["made.data"], "not a program"),
])
def test_wrong_command_lines_are_refused(words, message):
    made = made_up.Recording().add("main")
    assert message in support.tacho("flame", *made.words, *words, status=129).stderr
    assert made.path.read_bytes() == made.data
