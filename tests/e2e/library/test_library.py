"""libtacho as its users get it: installed, found by pkg-config, and linked to small programs."""
import os
import re
import sys

import pytest

import support
from support import BUILD, ROOT, peer, run, tacho

pytestmark = pytest.mark.perf_events
STRICT = ("-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers")


class Library:
    def __init__(self, folder):
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", folder)
        self.folder = folder
        self.lib = next(folder.rglob("libtacho.so")).parent
        self.built = {}

    def flags(self, *options):
        env = {**os.environ, "PKG_CONFIG_PATH": str(self.lib / "pkgconfig"),
               "PKG_CONFIG_SYSROOT_DIR": str(self.folder)}
        return run("pkg-config", "--cflags", *options, "tacho", env=env).stdout.split()

    def program(self, source, static=False):
        if (source, static) not in self.built:
            path = self.folder / f"{os.path.basename(source)[:-2]}{'-static' * static}"
            sanitize = [f"-fsanitize={support.sanitizer()}"] if support.sanitizer() else []
            linking = (["-static", *self.flags("--libs", "--static")] if static else
                       [*self.flags("--libs"), f"-Wl,-rpath,{self.lib}"])
            run("gcc", "-std=c99", "-D_GNU_SOURCE", "-O1", "-g", "-pthread", *STRICT, *sanitize,
                "-o", path, ROOT / source, *linking)
            self.built[source, static] = path
        return self.built[source, static]

    def check(self, *words):
        """What tests/api/checks.c prints, as the rest of each line by its first word."""
        text = run(self.program("tests/api/checks.c"), *words).stdout
        return dict(line.split(" ", 1) for line in text.splitlines())


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("installed"))


def near(count):
    """Besides their own faults, programs take a few for code, and more for a sanitizer's shadow."""
    return pytest.approx(count * (1.1 if support.sanitizer() else 1), rel=0.1, abs=60)


def numbers(text):
    return [int(word) for word in text.split()]


@pytest.mark.parametrize("static", [False, pytest.param(True, marks=pytest.mark.unsanitized)])
def test_count_example(library, static):
    text = run(library.program("examples/count.c", static)).stdout
    assert int(re.search(r"page-faults\S* (\d+)", text)[1]) == near(1000)
    assert re.search(r"task-clock\S* [1-9]", text)
    assert re.search(r"instructions\S* ([1-9]|not counted: \w)", text)


def test_regions_example(library):
    heading, *rows = run(library.program("examples/regions.c")).stdout.splitlines()
    assert heading.split()[:3] == ["thread", "region", "calls"]
    assert [(row.split()[1:3], int(row.split()[4])) for row in rows] == [
        (["request", "3"], near(900)), (["parse", "3"], near(600))]
    assert rows[1].index("parse") == rows[0].index("request") + 2


def test_steer_example(library):
    steer = library.program("examples/steer.c")
    assert run(steer).stdout == "running alone\n"
    counted = tacho("stat", "-D", -1, "-x,", "-e", "page-faults", steer)
    assert counted.stdout == "measured\n"
    assert int(re.search(r"(?m)^(\d+),,page-faults", counted.stderr)[1]) == near(1000)
    tacho("record", "-o", "perf.data", "-D", -1, "-e", "page-faults:u", "-c", 1, steer)
    assert len(tacho("script").stdout.splitlines()) == near(1000)


@pytest.mark.threads
def test_sample_example(library):
    lines = run(library.program("examples/sample.c")).stdout.splitlines()
    assert len(lines) == 100
    assert all(line.startswith(("_start;", "[cut: ")) for line in lines), lines
    assert sum(bool(re.fullmatch(r"_start;.*;main;work", line)) for line in lines) > 50


def test_read_example(library, build):
    tacho("record", "-o", "perf.data", "-e", "cpu-clock:u", "-c", 500000,
          build("callers.c", "-g"), 2)
    lines = run(library.program("examples/read.c")).stdout.splitlines()
    assert len(lines) == len(tacho("script").stdout.splitlines())
    hot = re.compile(r"cpu-clock:u \d+ 500000 spin \S*spin.h:\d+")
    assert len(list(filter(hot.fullmatch, lines))) > 0.8 * len(lines)
    os.truncate("perf.data", os.path.getsize("perf.data") // 3)
    cut = run(library.program("examples/read.c"), status=1,
              env={**os.environ, "LSAN_OPTIONS": "detect_leaks=0"})
    assert "cpu-clock:u" in cut.stdout and "perf.data" in cut.stderr


def test_a_language_s_frames_are_read(library):
    tacho("record", "-o", "perf.data", "-e", "cpu-clock:u", "-g", "/usr/bin/python3",
          support.CASES / "split.py", 4)
    text = run(library.program("examples/read.c")).stdout
    assert len(re.findall(r" leaf \S*/split.py:12\n", text)) >= 10


def test_events_start_stop_and_switch_alone(library):
    seen = library.check("switching")
    assert numbers(seen["opened"]) == [-1, -1, -1]
    assert numbers(seen["stopped"])[:2] == pytest.approx([3000, 1000], abs=60)
    assert numbers(seen["stopped"])[2] > 0
    assert numbers(seen["reset"]) == [-1, pytest.approx(5000, abs=60), -1]


def test_this_process_includes_threads_that_exist_already(library):
    seen = library.check("scopes")
    assert numbers(seen["process"]) == [pytest.approx(9000, abs=600)]
    assert numbers(seen["thread"]) == [pytest.approx(3000, abs=300)]


def test_a_threads_cpu_time_is_its_own_whoever_reads_it(library):
    seen = library.check("handed-over")
    assert 0 < int(seen["before"]) <= int(seen["another"]) <= int(seen["after"])


def test_a_sampler_leaves_out_its_own_start(library):
    seen = library.check("own-samples")
    assert int(seen["fault"]) >= 10 and seen["start"] == "0"


@pytest.mark.root
def test_a_sampler_gives_time_off_the_cpu(library):
    assert int(library.check("off-cpu")["asleep"]) > 50e6


def test_a_sampler_that_forgets_names_everything_in_flat_memory(library, build):
    program = build("puppet.c", "-O2", "-static", "-Wl,--build-id=sha1")
    few, many = (library.check("forgetting", f"{sys.executable} -S {ROOT}/tests/cases/distinct.py "
                               f"{count} {program} first 7 sleep 50") for count in (15, 60))
    assert (few["named"], many["named"]) == (str(15 * 7), str(60 * 7))
    assert support.sanitizer() or int(many["peak"]) < int(few["peak"]) + 15e6


def test_another_process_is_counted_and_sampled_until_it_exits(library):
    seen = library.check("other-process")
    assert numbers(seen["counted"]) == [pytest.approx(3000, abs=300)]
    assert numbers(seen["sampled"]) == [pytest.approx(3000, abs=10)]


@pytest.mark.threads
def test_each_thread_has_its_own_regions(library):
    result = run(library.program("tests/api/checks.c"), "regions")
    rows = [numbers(row) for row in re.findall(r"(?m)^row (.*)", result.stdout)]
    assert len({row[0] for row in rows}) == 4
    assert [row[1:] for row in rows] == [[0, 1, pytest.approx(2000, abs=200)],
                                         [1, 2, pytest.approx(2000, abs=200)]] * 4
    assert "this thread is in none" in result.stdout and "leaked 0" in result.stdout
    assert result.stderr.count("  in\\nner") == 4


@pytest.mark.threads
def test_an_exited_thread_leaves_only_its_rows(library):
    seen = library.check("requests")
    assert seen["rows"] == "2000" and int(seen["descriptors"]) < 10
    assert support.sanitizer() or 0 < int(seen["bytes"]) < 400


@pytest.mark.unsanitized
def test_a_sampler_tells_its_losses_while_it_runs(library):
    seen = library.check("losses")
    taken, kept, lost, by_cause = numbers(seen["stopped"])
    assert seen["before"] == "0" and 0 < int(seen["running"]) <= lost == by_cause
    assert 0 <= kept + lost - taken < 16 * 50


@pytest.mark.unsanitized
def test_the_hosts_limit_on_descriptors_rises_only_by_what_is_needed(library):
    seen = library.check("soft-limit")
    assert seen["roomy"] == "256" and 256 + 3 <= int(seen["full"]) < 256 + 64


def test_errors_have_a_cause_and_a_hint(library):
    seen = library.check("mistakes")
    assert re.match(r"1 .*page-falts.* \| .*page-faults", seen["misspelt"])
    assert seen["unsized"].startswith("1 ") and "sizeof" in seen["unsized"]
    assert seen["older"] == seen["newer"] == "none"
    assert seen["index"].startswith("1 there is no event 1")
    assert seen["newer-used"].startswith("4 ")
    assert seen["not-a-recording"].startswith("2 ")
    assert seen["no-events"].startswith("1 no event is named | name some")
    assert seen["no-name"].startswith("1 a region needs a name")
    assert "always 0" in seen["note"]


@pytest.mark.unsanitized
def test_a_lack_of_descriptors_is_named(library):
    seen = library.check("descriptors")
    assert seen["12"] == "none" and seen["4"] != "none"
    assert all(text == "none" or "too few file descriptors" in text for text in seen.values()), seen


@pytest.mark.root
def test_a_group_is_read_in_one_call(library, tracefs):
    assert library.check("reading", "{task-clock,page-faults,cs}")["reads"] == "100"


@pytest.mark.unsanitized
def test_reading_never_allocates(library):
    to_open, to_read = numbers(run(library.program("tests/api/no_allocation.c")).stdout)
    assert to_open > 0 and to_read == 0


@pytest.mark.unsanitized
@pytest.mark.parametrize("part", ["counters", "regions", "file", "sampler"])
def test_any_allocation_may_fail(library, part):
    tacho("record", "-o", "perf.data", "-g", "-e", "page-faults:u", "-c", 10, "true")
    result = run(library.program("tests/api/short_of_memory.c"), part, "perf.data")
    refused, *misnamed_and_leaked = numbers(result.stdout)
    assert refused > 10 and misnamed_and_leaked == [0, 0, 0], result.stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler, standard",
                         [("gcc", "c99"), ("g++", "c++11"), ("clang++", "c++20")])
def test_the_header_compiles_alone(library, compiler, standard):
    run(compiler, "-x", standard.rstrip("0123456789"), f"-std={standard}", "-pedantic", *STRICT,
        "-o", "program", "-", *library.flags("--libs"),
        input="#include <tacho/tacho.h>\nint main(void) { return !tacho_version(); }\n")


@pytest.mark.unsanitized
def test_only_the_headers_functions_are_exported(library):
    declared = set(re.findall(r"\b(tacho_\w+)\(", (ROOT / "include/tacho/tacho.h").read_text()))

    def names(*words):
        return set(run("nm", "--just-symbols", *words).stdout.split())
    shared = library.lib / "libtacho.so"
    later = {"tacho_sampler_losses": "TACHO_0.2"}
    versioned = {f"{name}@@{later.get(name, 'TACHO_0.1')}" for name in declared}
    assert names("-D", "--defined-only", shared) == {"TACHO_0.1", *later.values(), *versioned}
    assert names("-g", "--defined-only", library.lib / "libtacho.a") == declared
    assert "[libtacho.so.0]" in run("readelf", "-d", shared).stdout
    forbidden = {"exit", "abort", "printf", "fprintf", "puts", "fputs", "perror", "stderr",
                 "stdout", "sigaction", "setlocale"}
    assert not forbidden & {name.split("@")[0] for name in names("-D", "-u", shared)}


@pytest.mark.unsanitized
def test_the_abi_is_the_released_one():
    peer("abidiff")
    run(ROOT / "tools" / "abi", "check", BUILD)
