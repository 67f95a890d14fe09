"""Every view has a language's frames. Python stands for all, since only the reading differs."""
import json
import pathlib
import re

import pytest

import stacks
import support
from recording import record

PYTHON = "/usr/bin/python3"
SHAPES = support.CASES / "shapes.py"
BUSY = """import time, zlib
def main(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000): pass
def pack():
    for _ in range(3):
        zlib.compress(bytes(range(256)) * 20000)
main({})
pack()
"""


def program_record(folder=".", output="perf.data", *options, first=0.1, second=0.3):
    """Two modules, which both have a <module> and a main."""
    folder = pathlib.Path(folder).absolute()
    folder.mkdir(exist_ok=True)
    (folder / "first.py").write_text(BUSY.format(first))
    (folder / "second.py").write_text(BUSY.format(second))
    (folder / "app.py").write_text("import time\ntime.sleep(0.05)\nimport first, second\n")
    support.tacho("record", "-o", output, "-e", "cpu-clock", "-g", *options, "--", PYTHON, "-B",
                  folder / "app.py")


def report(*words):
    return support.tacho("report", "-i", "perf.data", "--stdio", "-g", "none", *words).stdout


def test_report_keeps_equal_names_apart_and_has_lines():
    program_record()
    shares = re.findall(r"(?m)^ *([\d.]+)%.*\[python\] +\[\.\] main\b", report())
    assert float(shares[0]) / float(shares[1]) == pytest.approx(3, 0.25)
    assert re.search(r"main +second\.py:5", report("--no-children", "--sort", "sym,srcline"))


def test_annotate_gives_a_line_the_native_code_that_it_called():
    program_record()
    listing = support.tacho("annotate", "pack").stdout
    assert float(re.search(r"([\d.]+) : first.py:8 +zlib.compress", listing)[1]) > 90
    assert re.search(r"0.00 : first.py:6 +def pack", listing) and "newer" not in listing
    pathlib.Path("first.py").write_text("# edited\n")
    support.run("touch", "-d", "+1 hour", "first.py")
    assert "first.py is newer than the recording" in support.tacho("annotate", "pack").stdout


def test_diff_matches_a_function_in_another_checkout():
    program_record("old", "old.data", first=0.1, second=0.4)
    program_record("new", "new.data", first=0.4, second=0.1)
    text = support.tacho("diff", "old.data", "new.data").stdout
    assert sorted(re.findall(r"x +(\w+) .*\[python\] +main\b", text)) == ["less", "more"]
    assert not re.search(r"(gone|new) +(less|more) .*\[python\]", text)


def test_flame_graphs_have_a_colour_and_a_box_for_each_file():
    program_record()
    support.tacho("flame", "-i", "perf.data", "-o", "flame.svg")
    picture = pathlib.Path("flame.svg").read_text()
    assert ">language<" in picture
    counts = sorted(int(count) for count in re.findall(r"<title>main \((\d+) samples", picture))
    assert counts[-1] / counts[-2] == pytest.approx(3, 0.25)


def test_pprof_has_names_files_and_lines():
    program_record()
    support.tacho("export", "--format", "pprof", "-i", "perf.data", "-o", "profile.pb")
    text = support.run(support.peer("pprof"), "-top", "-cum", "-lines", "profile.pb").stdout
    assert re.search(r"<module> \S*/second.py:9\n", text)
    assert re.search(r"main \S*/first.py:5\n", text)


def test_a_filtered_recording_keeps_its_frames_and_only_those():
    record("-e", "cpu-clock", "-g", "--", PYTHON, SHAPES, "größe", "left", "right", "left")
    support.tacho("export", "--format", "perf", "--time", "70%-100%", "-o", "part.data")
    assert stacks.share(stacks.read("part.data"), ";<module>;(left|right);spin", "spin") > 0.95
    assert "計算".encode() in pathlib.Path("perf.data").read_bytes()
    assert "計算".encode() not in pathlib.Path("part.data").read_bytes()


def test_a_wait_has_them():
    record("--off-cpu", "--", PYTHON, SHAPES, "sleeps")
    text = support.tacho("export", "--format", "folded", "-e", "offcpu-time").stdout
    by_ms = [line for line in text.splitlines() for _ in range(int(line.split()[-1]) // 10**6)]
    assert stacks.share(by_ms, ";<module>;sleeps;", "nanosleep") > 0.8


def test_top_has_them():
    text = support.tacho("top", "--stdio", "-g", "--", PYTHON, SHAPES, "left").stdout
    assert re.search(r"\[python\] +\[\.\] spin", text)


def test_the_interpreter_is_kept_on_request():
    record("-e", "cpu-clock", "-g", "--interpreter-frames", "--", PYTHON, SHAPES, "left")
    whole = ";PyEval_EvalCode;<module>;left;spin;_PyEval_EvalFrameDefault"
    assert stacks.share(stacks.read(), whole, ";left") > 0.98
    assert "needs the stacks of -g" in record("--interpreter-frames", "true", status=129).stderr


def test_perf_opens_the_file(each_perf):
    program_record()
    text = each_perf("script", "-i", "perf.data", "-F", "ip,sym").stdout
    assert len(stacks.parse(text)) == len(stacks.read()) and " deflate" in text


def test_samply_opens_the_file():
    program_record()
    support.run(support.peer("samply"), "import", "--save-only", "-o", "profile.json", "perf.data")
    threads = json.loads(pathlib.Path("profile.json").read_text())["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) >= 0.9 * len(stacks.read())
