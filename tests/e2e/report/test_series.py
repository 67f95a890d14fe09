"""Several files, or a folder of them, read as one recording."""
import collections
import json
import os
import pathlib
import re
import shutil
import signal
import struct
import sys
import time

import pytest

import support
from exports import folded
from recording import (EVERY_FAULT, Puppet, functions, record, recorded_puppet, recorder,
                       wait_until)
from support import tacho

FEATURE_HOSTNAME, FEATURE_CLOCK_DATA = 3, 29
DEEDS = [("first", 300), ("second", 50), ("first", 7)]
NOON = 1_772_366_400  # 2026-03-01 12:00 UTC


def finished(folder="series"):
    return sorted(pathlib.Path(folder).glob("perf.data.2*"))


def is_asleep(pid):
    return pathlib.Path(f"/proc/{pid}/stat").read_text().split()[2] == "S"


def switch(running, count):
    running.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: len(finished()) == count)


@pytest.fixture
def series(build):
    """The files of one run, one for each of DEEDS."""
    os.mkdir("series")
    with recorded_puppet(build("puppet.c"), *EVERY_FAULT, "-g", "--switch-output", "-o",
                         "series/perf.data") as (running, puppet):
        for number, deed in enumerate(DEEDS, 1):
            puppet(*deed)
            if number < len(DEEDS):
                switch(running, number)
        running.end()
    return finished()


def feature_offset(data, number):
    start, size = struct.unpack_from("<QQ", data, 40)
    place = bin(int.from_bytes(data[72:104], "little") % 2**number).count("1")
    return struct.unpack_from("<Q", data, start + size + 16 * place)[0]


def relabel(path, host=None, made_at=None, to=None):
    """Makes the file another machine's, or one whose recorder started at that time of day."""
    data = bytearray(pathlib.Path(path).read_bytes())
    if host:
        struct.pack_into("64s", data, feature_offset(data, FEATURE_HOSTNAME) + 4, host.encode())
    if made_at:
        struct.pack_into("<Q", data, feature_offset(data, FEATURE_CLOCK_DATA) + 8, made_at * 10**9)
    pathlib.Path(to or path).write_bytes(data)


def faults(path, program, deed, count, **labels):
    tacho("record", "-o", path, *EVERY_FAULT, "--", program, deed, count)
    relabel(path, **labels)


def rows(keys, *words, **options):
    """Each row of a report: its keys, and its samples."""
    text = tacho("report", "--stdio", "--no-children", "-g", "none", "-t", "\t", "-F",
                 f"sample,{keys}", *words, **options).stdout
    lines = [[cell.strip().removeprefix("[.] ") for cell in line.split("\t")]
             for line in text.splitlines() if line and line[0] != "#"]
    return sorted((*cells, int(count)) for count, *cells in lines)


def deeds(*words, **options):
    return dict(rows("sym", "-S", "first,second", *words, **options))


def test_totals_are_the_sum_of_the_files(series):
    assert [deeds("-i", path) for path in series] == [dict([deed]) for deed in DEEDS]
    assert rows("sym", "-S", "first,second", "-i", "series") == [("first", 307), ("second", 50)]
    assert deeds("-i", series[2], "-i", series[1]) == {"first": 7, "second": 50}
    assert functions("series") == sum(map(functions, series), collections.Counter())
    assert folded("-i", "series") == sum((collections.Counter(folded("-i", path))
                                          for path in series), collections.Counter())


def test_one_path_is_another_program_on_each_host(build):
    """Nothing but the files' own stored names can tell, since the programs are gone."""
    for host, name in [("web1", "ours"), ("web2", "theirs"), ("web3", "ours")]:
        shutil.copy(build("puppet.c", f"-Dfirst={name}", f"-O{len(name) % 3}", "-no-pie"), "app")
        faults(f"{host}.data", "./app", "first", 10 * int(host[-1]), host=host)
        os.remove("app")
    assert rows("host,sym", "-i", ".", "-S", "ours,theirs") == [
        ("web1", "ours", 10), ("web2", "theirs", 20), ("web3", "ours", 30)]
    assert rows("sym", "-i", ".", "-S", "ours,theirs", "--host", "web2,web3") == [
        ("ours", 30), ("theirs", 20)]
    assert "'web'" in tacho("report", "-i", ".", "--host", "web", status=1).stderr
    assert "'web2'" in tacho("report", "-i", "web1.data", "--host", "web2", status=1).stderr


def test_a_function_has_one_row_across_builds_but_a_pid_has_one_a_host(build):
    for host, level in [("web1", "-O1"), ("web2", "-O2")]:
        shutil.copy(build("puppet.c", level), "app")
        faults(f"{host}.data", "./app", "first", 10, host=host)
    assert rows("sym", "-i", ".", "-S", "first") == [("first", 20)]
    relabel("web1.data", host="web3", to="web3.data")
    one, other = rows("pid", "-i", "web1.data", "-i", "web3.data", "-S", "first")
    assert one == other and one[1] == 10


@pytest.fixture
def hourly(build, monkeypatch):
    """Of 1, 10, 100 and 1000 faults: at noon, at one, at two on another host, and a day later."""
    monkeypatch.setenv("TZ", "UTC")
    for number, hour in enumerate([0, 1, 2, 24]):
        faults(f"{number}.data", build("puppet.c"), "first", 10**number, made_at=NOON + 3600 * hour,
               host="b" if hour == 2 else "a")


@pytest.mark.parametrize("span, count", [
    ("12:59,13:30", 10), ("11:00,12:30", 1000), ("13:30,", 1100), (",13:30", 11),
    ("2026-03-01 11:00,13:30:15.5", 11), ("2026-03-01T14:30+01:00,14:30Z", 100),
    ("2026-03-02", 1000), ("23:00,12:30", 1000), ("12:59,13:30 13:59,14:30", 110),
    ("0%-10%", 111)])
def test_times_of_day_choose_among_hosts_and_days(hourly, span, count):
    assert deeds("-i", ".", "--time", span) == {"first": count}


def test_times_of_day_are_local_and_work_on_one_file(hourly, monkeypatch):
    monkeypatch.setenv("TZ", "EAST-3")
    assert deeds("-i", ".", "--time", "15:59,16:30") == {"first": 10}
    assert deeds("-i", "1.data", "--time", "15:59,16:30") == {"first": 10}
    assert deeds("-i", "1.data", "--time", "15:00,15:30") == {}
    assert "2026-03-01 17:00:" in tacho("script", "-i", ".", "--host", "b", "-F", "tod").stdout
    said = tacho("report", "-i", ".", "--time", "03:00,04:00", status=1).stderr
    assert re.search(r"runs from 2026-03-01 1\S+ to 2026-03-02 15:", said)


@pytest.mark.parametrize("words", [
    ["--time", "25:00,26:00"], ["--time", "2026-02-30"], ["--time", "12:00,5"], ["--since", "10"],
    ["--time", "2026-03-02,2026-03-01"], ["--since", "1h", "--time", "1,2"]])
def test_bad_times_are_refused(build, words):
    faults("a.data", build("puppet.c"), "first", 1)
    for path in (".", "a.data"):
        assert words[1] in (said := tacho("report", "-i", path, *words, status=129).stderr) or (
            "--since does not go with --time" in said)


def test_since_reads_only_the_files_that_it_needs(build):
    """The old file has other events and damaged records, and neither is met."""
    record("-e", "minor-faults:u", "-c", "1", "--", build("puppet.c"), "second", 500)
    relabel("perf.data", made_at=int(time.time()) - 7200)
    with open("perf.data", "r+b") as old:
        old.seek(struct.unpack_from("<Q", old.read(48), 40)[0])
        old.write(bytes(64))
    faults("new.data", build("puppet.c"), "first", 20)
    assert deeds("-i", ".", "--since", "1h") == {"first": 20}
    assert deeds("-i", "new.data", "--since", "1h") == {"first": 20}
    assert "does not match" in tacho("report", "-i", ".", "--since", "3h", status=1).stderr


@pytest.mark.parametrize("words, why", [
    (["-e", "minor-faults:u", "-c", "1"], "minor-faults:u, and not page-faults:u"),
    ([*EVERY_FAULT, "-g"], "page-faults:u has stacks in only one")])
def test_other_events_are_refused_by_name(build, words, why):
    faults("a.data", build("puppet.c"), "first", 1)
    record(*words, "--", "true")
    result = tacho("report", "-i", "a.data", "-i", "perf.data", status=1)
    assert "'perf.data' does not match 'a.data'" in result.stderr and why in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("command", [
    "report --stdio", "report --stats", "script", "script --json", "annotate --stdio first",
    "export --format folded", "export --format pprof", "export --format perfetto", "flame -o -",
    "data convert --to-json -"])
def test_each_command_reads_every_file(series, command):
    def output(*paths):
        inputs = [word for path in paths for word in ("-i", path)]
        result = tacho(*command.split(), *inputs, errors=None).stdout
        return result.replace(b"series/" + paths[0].name.encode(), b"")

    both = output(series[0], series[2])
    assert both not in (output(series[0]), output(series[2]))
    assert both != output(series[0], series[0])


@pytest.mark.parametrize("command", ["inject -o out", "export --format perf -o out", "stat report"])
def test_what_takes_one_file_says_so(series, command):
    for inputs in (["-i", "series"], ["-i", series[0], "-i", series[1]]):
        assert "takes one file" in tacho(*command.split(), *inputs, status=129).stderr
    assert not os.path.exists("out")


def test_diff_compares_two_folders(series):
    os.mkdir("before")
    shutil.copy(series[0], "before")
    assert re.search(r"new .* second", tacho("diff", "before", "series").stdout)


def test_strays_and_copies_change_nothing(series):
    pathlib.Path("series/notes.txt").write_text("web7 was slow\n")
    pathlib.Path("series/empty").touch()
    os.mkfifo("series/pipe")
    os.symlink("nowhere", "series/dangling")
    os.symlink(".", "series/loop")
    os.mkdir("series/backup")
    shutil.copy(series[0], "series/backup")
    pathlib.Path("series/.partial").write_bytes(series[0].read_bytes()[:999])
    assert deeds("-i", "series", "-i", series[1]) == {"first": 307, "second": 50}
    said = tacho("script", "-i", "series").stderr
    assert "passed over 4 files" in said and "counts once" in said
    assert "being read" in tacho("flame", "-i", "series", "-o", series[1], "--format", "svg",
                                 status=129).stderr


@pytest.mark.parametrize("size", [20, 2000])
def test_a_damaged_file_costs_only_its_own_samples(series, size):
    os.truncate(series[1], size)
    result = tacho("script", "-i", "series", "-G", "-F", "ip,sym", status=None)
    assert result.returncode != 0 and series[1].name in result.stderr
    assert result.stdout.count(" first\n") == 307


def test_a_file_that_is_being_written_is_read(build):
    os.mkdir("series")
    with recorded_puppet(build("puppet.c"), *EVERY_FAULT, "--switch-output", "-o",
                         "series/perf.data") as (running, puppet):
        puppet("first", 30)
        switch(running, 1)
        puppet("second", 40)
        running.command("snapshot")
        assert deeds("-i", "series", "--since", "1h") == {"first": 30, "second": 40}
        assert "'series/perf.data' is unfinished" in tacho("script", "-i", "series").stderr
        shutil.copy("series/perf.data", "series/early-copy")
        puppet("second", 2)
        running.end()
    assert deeds("-i", "series") == {"first": 30, "second": 42}


def test_a_wait_is_found_in_the_file_in_which_it_ends(build):
    """A switch by size, unlike the others, does not split the waits that go on."""
    os.mkdir("series")
    script = 'exec 3<&0; "$0" <&3 & read line <go; "$0" maps 3000; wait'
    os.mkfifo("go")
    with recorder("--off-cpu", "-g", "--switch-output=100K", "-o", "series/perf.data", "--", "sh",
                  "-c", script, build("puppet.c")) as running:
        pid = Puppet(running.process).pid
        wait_until(lambda: is_asleep(pid))
        asleep = time.monotonic_ns() // 1000
        pathlib.Path("go").write_text("\n")
        wait_until(finished)
        running.end()
    span = f"{asleep / 1e6 + 1e-5:.6f},{asleep / 1e6 + 2e-5:.6f}"
    assert sum(folded("-i", "series", "-e", "offcpu-time", "--weight", "period", "--pid", pid,
                      "--time", span).values()) == 10_000


def test_what_a_file_repeats_of_the_last_is_given_once(series):
    def tasks(path):
        return tacho("report", "--tasks", "-i", path).stdout

    assert tasks("series") == tasks(series[0])


def test_switch_max_files_counts_an_earlier_run(series, build):
    others = [pathlib.Path("series", name) for name in
              ("perf.data.1999010100000000", "perf.data.keep", "other.data.2001010100000000")]
    others[0].write_text("no recording")
    for other in others[1:]:
        shutil.copy(series[0], other)
    tacho("record", "-o", "series/perf.data", "--switch-output", "--switch-max-files", 2,
          *EVERY_FAULT, "--", "true")
    assert len(finished()) == 2 and finished()[0] == series[2]
    assert all(other.exists() for other in others)


def test_each_file_numbers_python_functions_anew():
    for name in ("alpha", "beta"):
        pathlib.Path(f"{name}.py").write_text(
            f"import time\ndef {name}():\n    while time.process_time() < 0.3:\n        pass\n"
            f"{name}()\n")
        tacho("record", "-o", f"{name}.data", "-g", "--", sys.executable, f"{name}.py")
    apart = [collections.Counter(folded("-i", f"{name}.data")) for name in ("alpha", "beta")]
    if not any("alpha" in stack for stack in apart[0]):
        pytest.skip("this Python's frames cannot be read")
    assert folded("-i", ".") == apart[0] + apart[1]


def test_why_keeps_the_threads_of_hosts_apart(build):
    record("--off-cpu", "-g", "--", build("puppet.c"), "sleep", 30, "spin", 20)
    relabel("perf.data", host="other", to="other.data")
    one, both = (json.loads(tacho("why", "--json", "-i", path).stdout)
                 for path in ("perf.data", "."))
    assert len(both["threads"]) == 2 * len(one["threads"]) > 0
    inputs = "-i perf.data -i other.data"
    assert inputs in tacho("why", *inputs.split()).stdout
    assert "one boot of one host" in tacho("export", "--format", "perfetto", "-i", ".", "-o", "out",
                                           status=129).stderr


def test_calls_are_paired_across_the_files_of_a_run_and_no_further(tracefs, build):
    """The puppet is inside a read() at each switch."""
    os.mkdir("series")
    with recorded_puppet(build("puppet.c"), "-e", "raw_syscalls:sys_enter,raw_syscalls:sys_exit",
                         "--switch-output", "-o", "series/perf.data") as (running, puppet):
        for number in (1, 2, 3):
            puppet("calls", number)
            wait_until(lambda: is_asleep(puppet.pid))
            switch(running, number)
        running.end()

    def calls(name, *paths):
        text = tacho("trace", *(word for path in paths for word in ("-i", path))).stderr
        return len(re.findall(rf"(?m)^ *[\d.]+ \( *[\d.]+ ms\).* {name}\(", text))

    first, second, third, _ = finished()
    assert calls("getppid", "series") == 6
    assert calls("read", first, second) == calls("read", first) + calls("read", second) + 1
    assert calls("read", first, third) == calls("read", first) + calls("read", third)


@pytest.mark.unsanitized
def test_fds_and_memory_do_not_grow_with_the_files(series):
    def peak(count):
        os.mkdir(folder := f"fleet{count}")
        data = series[0].read_bytes()
        for number in range(count):
            # Bytes past the end make it no copy of another.
            pathlib.Path(folder, str(number)).write_bytes(data + bytes(number))
        result = support.run(
            "sh", "-c", 'ulimit -n 32; "$@"', "sh", sys.executable, "-c",
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)",
            support.TACHO, "report", "--stdio", "-n", "--no-children", "-S", "first", "-i", folder)
        assert re.search(rf" {300 * count} ", result.stdout), result.stderr
        return int(result.stdout.split()[-1])

    assert peak(1000) < peak(100) + 2048


def test_a_jits_code_has_its_names_in_every_file():
    for name in ("alpha", "beta"):
        script = (f"function {name}(n) {{ return n < 2 ? n : {name}(n - 1) + {name}(n - 2); }}"
                  f"while (process.cpuUsage().user < 4e5) {name}(22); console.log(process.pid)")
        pid = tacho("record", "-o", f"{name}.data", "--", support.peer("node"), "--perf-basic-prof",
                    "--no-logfile-per-isolate", "-e", script).stdout
        os.remove(f"/tmp/perf-{int(pid)}.map")
    relabel("alpha.data", host="other", to="other.data")
    alpha, beta = functions("alpha.data"), functions("beta.data")
    assert any("alpha" in name for name in alpha) and any("beta" in name for name in beta)
    assert functions(".") == alpha + alpha + beta
