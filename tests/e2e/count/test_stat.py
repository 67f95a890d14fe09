"""stat: what it counts, how it ends, and where it writes."""
import fcntl
import os
import pathlib
import pty
import re
import select
import shutil
import signal
import subprocess
import termios

import pytest

import counts
import host
import machines
import support
from support import tacho

PIPE = subprocess.PIPE


def stat(*words, **options):
    return tacho("stat", *words, **options).stderr


def test_counts_the_command_and_its_children(build):
    script = f"{build('faults.c')} 50000; true"
    assert counts.values(stat("-x,", "-e", "faults", "sh", "-c", script)) == [
        counts.faults(50000, programs=2)]
    assert counts.values(stat("-x,", "-i", "-e", "faults", "sh", "-c", script)) == [
        counts.faults(0)]


def test_leaves_the_command_its_streams():
    result = tacho("stat", "-o", "out", "sh", "-c", "cat; echo E >&2", input="in")
    assert result.stdout == "in" and result.stderr.endswith("E\n")


def test_repeats_give_the_mean_and_its_spread(build):
    pathlib.Path("n").write_text("1000")
    script = f"read n <n; echo $((3 * n)) >n; exec {build('faults.c')} $n"
    [row] = counts.csv_rows(stat("-r3", "-x,", "-e", "faults", "sh", "-c", script),
                            after_event=["spread"])
    assert int(row["value"]) == counts.faults(4333)
    standard_error = float(row["spread"].rstrip("%")) / 100 * int(row["value"])
    assert standard_error == pytest.approx(2404, abs=15)


@pytest.mark.parametrize("options, script, status", [
    ([], "kill -SEGV $$", 139),
    (["-I", "10"], "exit 7", 7),
    (["-r", "3"], "test -e ran && exit; touch ran; exit 5", 5),
])
def test_exit_status_is_the_commands(options, script, status):
    assert "page-faults" in stat(*options, "sh", "-c", script, status=status)


def test_a_command_that_cannot_run_costs_no_earlier_output():
    pathlib.Path("out").write_text("earlier")
    assert "absent" in stat("-o", "out", "./absent", status=127)
    stat("-o", "out", "./out", status=126)
    assert pathlib.Path("out").read_text() == "earlier"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_gives_the_counts_so_far(build, ending):
    script = f"{build('faults.c')} 5000; echo ready; exec sleep 100"
    with support.start(support.TACHO, "stat", "-x,", "-o", "out", "-e", "faults", "sh", "-c",
                       script) as tool:
        tool.stdout.readline()
        tool.send_signal(ending)
        assert tool.wait(30) == 128 + ending
    assert counts.values(pathlib.Path("out").read_text()) == [counts.faults(5000, programs=3)]


def interrupt_from_terminal(*words):
    """Types Ctrl-C once the command has written a line. Gives the status and the counts."""
    keyboard, terminal = pty.openpty()
    with support.start(support.TACHO, "stat", "-x,", "-o", "out", "-e", "faults", *words,
                       stdin=terminal,
                       preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as tool:
        tool.stdout.readline()
        os.write(keyboard, b"\x03")
        return tool.wait(30), pathlib.Path("out").read_text()


def test_ctrl_c_is_the_commands_to_act_on(build):
    script = (f"trap '{build('faults.c')} 5000; exit 3' INT; echo ready; "
              "while :; do read line; done")
    status, text = interrupt_from_terminal("sh", "-c", script)
    assert (status, counts.values(text)) == (3, [counts.faults(5000, programs=2)])


@pytest.mark.parametrize("words", [["-r9"], ["setsid"]])
def test_ctrl_c_ends_repeats_and_reaches_a_command_that_left_the_terminal(words):
    assert interrupt_from_terminal(*words, "sh", "-c", "echo ready; exec sleep 100")[0] == 130


def test_repeating_for_ever_shows_each_run():
    with support.start(support.TACHO, "stat", "-r0", "-x,", "-e", "faults", "true") as tool:
        lines = [tool.stderr.readline() for _ in range(3)]
        tool.send_signal(signal.SIGINT)
        assert tool.wait(30) == 130
    assert counts.values("".join(lines)) == [counts.faults(0)] * 3


def test_pre_and_post_run_around_each_run_uncounted(build):
    text = stat("-r2", "-x,", "-e", "faults", "--pre", f"{build('faults.c')} 5000; echo a >>log",
                "--post", "echo c >>log", "sh", "-c", "echo b >>log")
    assert pathlib.Path("log").read_text().split() == list("abcabc")
    assert counts.values(text, after_event=["spread"]) == [counts.faults(0)]
    assert "--pre exited with status 3" in stat("--pre", "exit 3", "touch", "ran", status=1)
    assert not os.path.exists("ran")


def test_timeout_ends_the_command():
    assert "page-faults" in stat("--timeout", "20", "sleep", "100", timeout=30)


def test_intervals_sum_to_the_summary(build):
    rows = counts.csv_rows(stat("-I1", "--summary", "-x,", "-e", "faults", build("faults.c"),
                                30000), before=["time"])
    *intervals, summary = rows
    assert summary["time"].strip() == "summary" and len(intervals) > 1
    counted = [int(row["value"]) for row in intervals if row["value"].isdigit()]
    assert sum(counted) == int(summary["value"]) == counts.faults(30000)


def test_no_interval_ends_before_it_is_due():
    """tests/unit/test_control.c shows that a late one does not delay the rest."""
    rows = counts.json_rows(stat("-I20", "--interval-count", 10, "-j", "-e", "faults", "sleep", 99))
    assert len(rows) == 10
    assert all(row["interval"] >= 0.02 * due for due, row in enumerate(rows, 1))


def attach(process, *words, option="-p"):
    """Starts stat on the process. Its first ack shows that the counters are open."""
    control, commands = os.pipe()
    acks, ack = os.pipe()
    os.write(commands, b"ping\n")
    started = support.start(support.TACHO, "stat", "-x,", option, process.pid, *words,
                            f"--control=fd:{control},{ack}", pass_fds=[control, ack])
    return started, acks


@pytest.mark.parametrize("attempt", range(3))
def test_attaches_to_every_thread_of_a_process_in_flux(build, attempt):
    with support.start(build("relay.c"), 16, 20000, stdin=PIPE) as relay:
        assert relay.stdout.readline() == "ready\n"
        started, acks = attach(relay, "-e", "faults:u")
        with started as tool:
            assert select.select([acks], [], [], 30)[0]
            assert relay.communicate("\n")[0] == "done\n"
            # It ends with the process, though nothing else tells it to.
            text = tool.communicate(timeout=30)[1]
            assert tool.returncode == 0
    assert counts.values(text) == [pytest.approx(8200, abs=200)]


def test_per_thread_tells_the_threads_of_a_command_apart(build):
    script = f"{build('faults.c')} 3000; {build('faults.c')} 7000; true"
    rows = counts.csv_rows(stat("--per-thread", "-x,", "-e", "faults", "sh", "-c", script),
                           before=["thread"])
    assert [(row["thread"].rpartition("-")[0], int(row["value"])) for row in rows] == [
        ("faults", counts.faults(7000)), ("faults", counts.faults(3000)),
        ("sh", counts.faults(0))]


def test_context_switches_are_never_a_false_zero(user):
    text = user.tacho("stat", "-x,", "-e", "faults,cs", "sh", "-c", "sleep 0.01; true").stderr
    row = counts.csv_rows(text)[1]
    if row["value"] == "<not counted>":
        assert "paranoid" in row["figure_unit"] or "kernel" in row["figure_unit"]
    else:
        assert int(row["value"]) > 0


def test_a_reason_does_not_upset_a_script_that_splits_lines(user):
    text = user.tacho("stat", "-x,", "true").stderr
    assert {line.count(",") for line in text.splitlines()} == {6}


def test_a_zero_that_a_modifier_forces_is_explained():
    assert "'cs:u' happens only in the kernel" in stat("-e", "cs:u", "true")


def test_a_note_from_the_end_of_the_run_keeps_json_valid():
    reading, writing = os.pipe()
    script = f"trap 'kill $PPID' TERM; echo stop >/dev/fd/{writing}; while :; do read line; done"
    with support.start(support.TACHO, "stat", "-j", "-e", "faults", f"--control=fd:{reading}", "sh",
                       "-c", script, pass_fds=[reading, writing], stdin=PIPE) as tool:
        note = counts.json_rows(tool.stderr.readline())[0]
    assert "has not ended" in note["note"]


@pytest.mark.root
def test_ratios_know_events_that_sysfs_gives_a_code():
    """As on x86. Here the core PMU is the software one, and each of its events counts faults."""
    units = {
        ("instructions", "cpu-cycles"): ("1.00", "insn per cycle"),
        ("branch-misses", "branch-instructions"): ("100.00", "of all branches"),
        ("cache-misses", "cache-references"): ("100.000", "of all cache refs"),
        ("L1-dcache-load-misses", "L1-dcache-loads"): ("100.00", "of all L1-dcache accesses"),
        ("L1-icache-load-misses", "L1-icache-loads"): ("100.00", "of all L1-icache accesses"),
        ("LLC-load-misses", "LLC-loads"): ("100.00", "of all LL-cache accesses"),
        ("dTLB-load-misses", "dTLB-loads"): ("100.00", "of all dTLB cache accesses"),
        ("iTLB-load-misses", "iTLB-loads"): ("100.00", "of all iTLB cache accesses"),
    }
    names = [name for pair in units for name in pair]
    machine = machines.Machine("sys", "GenuineIntel-6-AD-1")
    machine.pmu("cpu", 1, {"event": "config:0-7"}, dict.fromkeys(names, "event=2"))
    text = stat("-x,", "-e", ",".join(names), "-e", "cpu/instructions,event=5/", "true",
                env=machine.env)
    figures = [(row["figure"], row["figure_unit"]) for row in counts.csv_rows(text)]
    assert figures[0::2] == [*units.values(), ("", "")]


def test_a_thread_is_counted_without_its_siblings(build):
    """relay's main thread takes none of the faults, and has started its chains before."""
    with support.start(build("relay.c"), 2, 20000, stdin=PIPE) as relay:
        assert relay.stdout.readline() == "ready\n"
        started, acks = attach(relay, "-e", "faults:u", option="-t")
        with started as tool:
            assert select.select([acks], [], [], 30)[0]
            assert relay.communicate("\n")[0] == "done\n"
            assert counts.values(tool.communicate(timeout=30)[1]) == [counts.faults(0)]


def test_interval_clear_heads_each_screen():
    text = stat("-I1", "--interval-count", 2, "--interval-clear", "-e", "faults", "sleep", "0.2")
    assert text.count("\x1b[H\x1b[2J#           time") == text.count(" faults ") > 0


@pytest.mark.unsanitized
def test_sync_precedes_each_run():
    """The call is made to do nothing, as it may take long."""
    text = support.run(support.peer("strace"), "-e", "trace=sync", "-e", "inject=sync:retval=0",
                       support.TACHO, "stat", "-S", "-n", "-r2", "true").stderr
    assert text.count("sync()") == 2


def test_nothing_to_count_is_a_failure_with_a_cause():
    text = stat("-e", "software/config=9999/", "touch", "ran", status=1)
    assert "software/config=9999/" in text and not os.path.exists("ran")


def test_a_missing_pmu_is_told_once_and_spares_parsers():
    if host.has_hardware_pmu():
        pytest.skip("this machine has a PMU")
    assert len(re.findall(r"(?m)^tacho: .*PMU", stat("-dd", "-r2", "true"))) == 1
    assert "#" not in stat("-x,", "true")
    assert len(counts.json_rows(stat("-j", "true"))) == 8
    assert "PMU" in stat("-j", "-o", "out", "true")


def test_tool_events_agree_with_the_footer():
    text = stat("-e", "duration_time,user_time,system_time", "sleep", "0.01")
    events = [int(value) for value in re.findall(r"(\d+) ns ", text)]
    footer = [round(1e9 * float(value)) for value in re.findall(r"([\d.]+) seconds", text)]
    assert events == footer and events[0] >= 10**7


def test_output_file_and_descriptor():
    for options in ([], [], ["--append"]):
        assert stat("-x,", "-e", "faults", "-o", "out", *options, "true") == ""
    text = pathlib.Path("out").read_text()
    assert text.count("# started on ") == len(counts.csv_rows(text)) == 2
    assert ",faults" in tacho("stat", "-x,", "-e", "faults", "--log-fd", 1, "true").stdout
    assert stat("--quiet", "true") == ""
    assert "No space left" in stat("-o", "/dev/full", "true", status=1)


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """The environment of a locale that writes 1.234,5."""
    folder = tmp_path_factory.mktemp("locales")
    (folder / "source").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3;3\nEND LC_NUMERIC\n')
    support.run(support.peer("localedef"), "-c", "-i", folder / "source", folder / "de_DE",
                status=None)
    if not (folder / "de_DE" / "LC_NUMERIC").exists():
        pytest.skip("localedef needs the locales package")
    # glibc's newlocale() leaks its own copy of LOCPATH.
    (folder / "leaks").write_text("leak:__argz_add_sep\n")
    return {"LOCPATH": str(folder), "LC_ALL": "", "LC_NUMERIC": "de_DE",
            "LSAN_OPTIONS": f"suppressions={folder}/leaks:print_suppressions=0"}


def test_the_locale_shapes_only_the_table(build, german):
    def run(*options):
        return stat(*options, "-e", "task-clock,faults", build("faults.c"), 5000,
                    env={**os.environ, **german})

    assert re.search(r"\d,\d\d msec(.|\n)* 5\.\d\d\d +faults", run())
    assert re.search(r" 5\d\d\d +faults", run("--no-big-num"))
    assert counts.values(run("-x,"))[1] == counts.faults(5000)
    assert float(counts.json_rows(run("-j"))[1]["counter-value"]) == counts.faults(5000)


@pytest.mark.parametrize("term", ["period=1", "freq=99", "call-graph=fp", "nr=2", "overwrite"])
def test_a_term_for_sampling_is_refused(term):
    name = term.partition("=")[0]
    assert f"the term '{name}' is for sampling" in stat("-e", f"faults/{term}/", "true", status=129)


def test_a_csv_field_is_quoted_only_when_it_must_be():
    event = "software/config=2,config1=0/u"
    assert f',"{event}",' in stat("-x,", "-e", event, "true")
    assert f";{event};" in stat("-x;", "-e", event, "true")
    assert f"\t{event}\t" in stat("-x\\t", "-e", event, "true")


@pytest.mark.parametrize("name", ["pool 12 345", "a\nb", 'x",y;z', "<b>\x1b[2J"])
def test_thread_names_stay_text(name):
    program = pathlib.Path(shutil.copy(shutil.which("true"), name)).resolve()
    words = ["--per-thread", "-e", "faults", program]
    [row] = counts.csv_rows(stat("-x,", *words), before=["thread"])
    assert row["thread"].rpartition("-")[0] == name
    assert counts.json_rows(stat("-j", *words))[0]["thread"].rpartition("-")[0] == name
    table = stat(*words)
    assert "\x1b" not in table and "a\nb" not in table


def test_csv_cannot_drive_a_terminal():
    program = pathlib.Path(shutil.copy(shutil.which("true"), "\x1b[2J")).resolve()
    screen, terminal = pty.openpty()
    stat("-x,", "--per-thread", "-e", "faults", program, stderr=terminal)
    assert os.read(screen, 100).startswith(b"\\x1b[2J-")


def test_metric_only_heads_its_columns():
    words = ["--metric-only", "-e", "task-clock,faults:u", "true"]
    heading, figures = stat("-x,", *words).splitlines()
    assert heading == "CPUs utilized,faults:u/sec,"
    assert re.fullmatch(r"\d\.\d{3},\d+\.\d{3},", figures)
    assert list(counts.json_rows(stat("-j", "-I9999", *words))[0]) == [
        "interval", "CPUs utilized", "faults:u/sec"]


@pytest.mark.parametrize("words, complaint", [
    ("-x, -j", "-x and -j"), ("-B -x,", "-B"), ("--table", "-r"), ("-A", "-a or -C"),
    ("--interval-count 2", "-I"), ("--plot p.svg", "-I"), ("-o x --log-fd 1", "--log-fd"),
    ("--log-fd 77", "77"), ("--per-cache=L9", "L9"), ("-r -1", "-1"), ("--smi-cost", "--smi-cost"),
    ("record -r2", "-r"), ("-e cs report", "-e"),
])
def test_a_wrong_command_line_is_named(words, complaint):
    assert complaint in stat(*words.split(), "true", status=129).splitlines()[0]


@pytest.mark.root
@pytest.mark.parametrize("options", [
    "", "-x,", "-ddd", "-n", "-e faults,cs", "-e duration_time,cpu-clock,faults:u", "-j",
    "-x; -r2 -e task-clock,faults", "-j -r2 -e task-clock", "-I9999 -e task-clock,faults",
    "-I9999 -x, --summary -e task-clock", "-I9999 -j -e task-clock",
    "-g -e task-clock,software/config=2,name=a_name_that_is_wider_than_its_column/",
])
def test_the_layout_is_that_of_perf_6_1(options):
    perf = support.peer("perf")
    if " 6.1." not in support.run(perf, "--version").stdout or host.has_hardware_pmu():
        pytest.skip("needs perf 6.1, and rows that do not depend on a PMU's turns")
    # perf shows no interval for a command that has ended before its first look.
    words = [*options.split(), *(["sleep", "0.05"] if "-I" in options else ["true"])]
    tries = (support.run(perf, "stat", *words).stderr for _ in range(20))
    theirs = next(text for text in tries if "-I" not in options or re.search(r"\.\d{9}", text))
    assert counts.shape(stat(*words)) == counts.shape(theirs)
