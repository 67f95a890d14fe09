"""`tacho why` on real programs, as root and as their owner."""
import json
import os
import pathlib
import re
import shutil

import pytest

import host
import support
from recording import wait_until
from why import answer, check_screen, only, part, screen


@pytest.fixture(params=["root", "owner"])
def who(request):
    """What runs the program and tacho: it has run(), start() and tacho()."""
    if request.param == "owner":
        return request.getfixturevalue("user")
    host.need_root()
    return support


def launched(who, *command):
    """The answer, the screen of the same recording, and what the program printed."""
    printed = who.tacho("why", "--json", "-o", "why.json", "--keep", "perf.data", "--", *command)
    return json.loads(pathlib.Path("why.json").read_text()), screen(tacho=who.tacho), printed.stdout


def test_waits_are_named_counted_and_timed(build, who):
    found, text, _ = launched(who, build("waits.c"))
    database = only(found["waits"], function="wait_db", kind="sleep")
    lock = only(found["waits"], function="wait_lock", kind="lock")
    assert database["count"] == 10 and database["total_ms"] >= 595
    # A busy machine can make any one timer late, but not most of them.
    assert database["p50_ms"] == pytest.approx(60, rel=0.05)
    assert database["p50_ms"] <= database["p99_ms"] <= database["max_ms"]
    assert lock["count"] == 1 and lock["total_ms"] >= 295
    main = next(thread for thread in found["threads"] if thread["pid"] == thread["tid"])
    assert database["total_ms"] + lock["total_ms"] <= main["blocked_ms"] + 0.001
    assert found["hot"][0]["function"] == "compute" and "main <- _" not in text
    assert "compute <- main" in part(text, "HOT CODE")
    assert only(found["locks"], name="lock")["waiters"] == ["wait_lock"]


def test_time_waiting_for_a_cpu_is_each_threads_own(build, who):
    found, text, printed = launched(who, build("crowded.c"))
    assert len(printed.splitlines()) == 3
    for name, ran, waited in map(str.split, printed.splitlines()):
        thread = only(found["threads"], name=name)
        assert thread["running_ms"] == pytest.approx(float(ran), rel=0.1)
        # The thread's own clock misses the wait before its first instruction.
        assert thread["runnable_ms"] == pytest.approx(float(waited), rel=0.1, abs=60)
    assert "crowd-* (work) x3" in text
    sees_kernel = who is support or host.paranoid_level() < 2
    assert ("kernel" in part(text, "WALL TIME")) == sees_kernel


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_a_convoy_has_its_lock_waiters_and_holder(build, who, flags):
    found, text, printed = launched(who, build("convoy.c", *flags))
    lock = found["locks"][0]
    assert lock["name"] == "table_lock" and lock["waiters"][0] == "lookup"
    # The program's clock also runs while a thread that was woken waits for a CPU.
    runnable = sum(thread["runnable_ms"] for thread in found["threads"])
    assert 0.9 * float(printed) - runnable <= lock["wait_ms"] <= 1.1 * float(printed)
    if who is support:
        assert lock["holders"][0] == "rebuild"
    assert only(found["waits"], function="idle", kind="condition")["count"] == 1
    assert all("idle" not in lock["waiters"] for lock in found["locks"]) and "deadlock" not in text
    assert "Idle throughout: 1 thread, in idle (condition)" in text


def await_deadlock(pid):
    def is_stuck():
        calls = [path.read_text() for path in pathlib.Path(f"/proc/{pid}/task").glob("*/syscall")]
        # FUTEX_WAIT_PRIVATE on a mutex that has waiters.
        return len(calls) == 2 and all(call.split()[2:4] == ["0x80", "0x2"] for call in calls)
    wait_until(is_stuck)


def test_a_deadlock_is_found_after_it_began(build, who):
    with who.start(build("stuck.c")) as target:
        await_deadlock(target.pid)
        text = screen("--keep", "perf.data", "-p", target.pid, "sleep", 0.3, tacho=who.tacho)
    assert "A deadlock of 2 threads" in text
    for waiter, lock, holder in ("main", "b", "worker"), ("worker", "a", "main"):
        assert re.search(rf"\({waiter}\) has waited .* for {lock}, held by .*\({holder}\)\n"
                         rf".*mutex_lock.* <- {waiter}", text)
    locks = answer(tacho=who.tacho)["locks"]
    assert {lock["name"]: (lock["waiters"], lock["holders"]) for lock in locks} == {
        "a": (["worker"], ["main"]), "b": (["main"], ["worker"])}


def test_a_join_can_be_part_of_a_deadlock(build, who):
    def is_stuck():
        paths = pathlib.Path(f"/proc/{target.pid}/task").glob("*/wchan")
        return ["futex" in path.read_text() for path in paths] == [True, True]
    with who.start(build("joined.c")) as target:
        wait_until(is_stuck)
        text = screen("-p", target.pid, "sleep", 0.3, tacho=who.tacho)
    assert re.search(r"\(main\) has waited .* for the end of thread \d+ \(worker\)", text)
    assert re.search(r"\(worker\) has waited .* for lock, held by thread \d+ \(main\)", text)
    assert "Idle" not in text


def test_a_locks_name_outlasts_its_binary(build):
    shutil.copy(build("waits.c", "-DDB_WAIT=1"), "gone")
    support.tacho("record", "--off-cpu", "-o", "perf.data", "./gone")
    os.remove("gone")
    assert answer()["locks"][0]["name"] == "lock"


def test_a_lock_in_no_variable_is_its_address(build):
    lock = answer(build("waits.c", "-DDB_WAIT=1", "-s"))["locks"][0]
    assert lock["name"] is None and int(lock["address"], 16) > 0


def test_a_file_lock_is_not_denied():
    text = screen("flock", "lock", "flock", "-E", 0, "-w", 0.3, "lock", "true")
    assert " lock " in part(text, "WAITS") and "waits of kind 'lock'" in part(text, "LOCKS")


def test_children_that_exist_are_included(who):
    with who.start("sh", "-c", "sleep 100 & echo $!; wait") as shell:
        child = int(shell.stdout.readline())
        threads = answer("-p", shell.pid, "sleep", 0.1, tacho=who.tacho)["threads"]
    assert {thread["pid"] for thread in threads} == {shell.pid, child}


def test_a_script_has_its_longest_processes():
    pathlib.Path("job.sh").write_text("sleep 0.5\n/bin/true\n")
    text = screen("sh", "job.sh")
    assert re.search(r"The longest processes.*\n.* pid \d+ +sleep\n", text)


def test_make_is_not_among_the_longest_processes_for_waiting_for_its_jobs(who):
    pathlib.Path("Makefile").write_text("all: a b c d e f\na b c d e f:\n\t@sleep 0.3\n")
    text = screen("env", "-u", "MAKEFLAGS", "make", "-j2", tacho=who.tacho)
    assert re.findall(r"pid \d+ +(\S+)", part(text, "WALL TIME")) == ["sleep"] * 3, text


def test_a_step_that_only_waits_is_not_idle(who):
    text = screen("sh", "-c", "(while :; do :; done) & sleep 1; kill $!", tacho=who.tacho)
    assert re.search(r"^ +(99\d ms|[\d.]+ s) +1 .* sleep ", part(text, "WAITS"), re.M), text
    assert "Idle" not in text


def test_a_spawn_waits_for_its_child(build, who):
    waits = answer(build("spawner.c"), tacho=who.tacho)["waits"]
    assert only(waits, function="spawn", kind="child")["total_ms"] >= 250


@pytest.mark.parametrize("kept", [[], ["--keep", "it's kept.data"]])
def test_each_part_ends_with_a_command_that_works(build, kept):
    shutil.copy(build("waits.c", "-DDB_WAIT=1"), "waits")
    text = screen(*kept, "./waits")
    assert set(os.listdir()) == {"waits", *kept[1:]}
    shown = []
    for heading in "WALL TIME", "HOT CODE", "WAITS", "LOCKS":
        command = part(text, heading).split("  More: ")[1]
        result = support.run("bash", "-o", "pipefail", "-c", command,
                             env={**os.environ, "PATH": f"{support.BUILD}:{os.environ['PATH']}"})
        page = re.search(r"\w+\.html", command)
        shown.append(pathlib.Path(page[0]).read_text() if page else result.stdout)
    assert ":waits" in shown[0] and "compute" in shown[1] and "wait_db" in shown[2]
    assert "wait_lock" in shown[3] or '"hold"' in shown[3]


def test_the_programs_output_status_and_arguments_stay_its_own():
    command = ["sh", "-c", "echo printed; exit 7", "hunter2"]
    result = support.tacho("why", "-o", "why.txt", "--", *command, status=7)
    assert result.stdout == "printed\n"
    assert "hunter2" not in check_screen(pathlib.Path("why.txt").read_text())
    result = support.tacho("why", "--json", "--", *command, status=7)
    assert json.loads(result.stdout)["threads"] and "printed" in result.stderr


PROGRAMS = {
    "naps.py": "import threading\ndef await_reply():\n    threading.Event().wait(0.1)\n"
               "for _ in range(5):\n    await_reply()\n",
    "naps.cpp": "#include <thread>\n__attribute__((noinline)) void await_reply()\n"
                "{ std::this_thread::sleep_for(std::chrono::milliseconds(500)); }\n"
                "int main() { std::thread(await_reply).join(); }\n",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_wait_is_named_outside_the_standard_library(name):
    pathlib.Path(name).write_text(PROGRAMS[name])
    command = [support.peer("python3"), name]
    if name.endswith(".cpp"):
        support.run("g++", "-O2", "-g", "-pthread", "-o", "naps", name)
        command = ["./naps"]
    assert sum(wait["total_ms"] for wait in answer(*command)["waits"]
               if wait["function"] == "await_reply") >= 400


CONTENDERS = """
import threading, time
guard = threading.Lock()
def crunch():
    end = time.time() + 0.6
    while time.time() < end:
        pass
def queue():
    with guard:
        pass
with guard:
    threads = [threading.Thread(target=job) for job in (queue, crunch, crunch, crunch)]
    for thread in threads:
        thread.start()
    threads[-1].join()
"""


def test_waits_for_the_gil_are_told_from_the_programs_own(who):
    pathlib.Path("contend.py").write_text(CONTENDERS)
    found, text, _ = launched(who, "/usr/bin/python3", "contend.py")
    gil = only(found["waits"], function="[GIL]", kind="lock")
    lock = only(found["locks"], name="[GIL]")
    # Two of the three wait at any time, though on a busy machine partly for a CPU.
    assert 400 < gil["total_ms"] and lock["waiters"][0] == "crunch"
    assert not [wait for wait in found["waits"] if wait["function"] == "crunch"
                and wait["total_ms"] > 50]
    assert only(found["waits"], function="queue", kind="condition")["total_ms"] > 500
    assert "[GIL]" in part(text, "LOCKS") and "_PyRuntime" not in text


def test_a_wait_in_stripped_code_has_its_call_of_libc(build):
    support.run("strip", "-o", "bare", build("waits.c", "-DDB_WAIT=20000"))
    assert re.search(r" sleep +usleep <- bare\+0x", part(screen("./bare"), "WAITS"))


def test_paths_that_differ_beyond_the_screen_are_one_row():
    inner = "a" * 40, "b" * 40, "c" * 40
    pathlib.Path("fork.py").write_text(f"""
def {inner[0]}():
    for _ in range(4_000_000): pass
def {inner[1]}(): {inner[0]}()
def {inner[2]}(): {inner[1]}()
def left(): {inner[2]}()
def right(): {inner[2]}()
left(); right()
""")
    hot = part(screen("/usr/bin/python3", "fork.py"), "HOT CODE")
    assert hot.count(f"%  {inner[0]} <- {inner[1]}\n") == 1, hot


def test_a_java_wait_has_the_kind_that_the_program_meant():
    support.run(support.peer("javac"), "-d", ".", support.ROOT / "tests/cases/java/Waits.java")
    waits = answer(support.peer("java"), "-cp", ".", "Waits")["waits"]
    longest = {wait["function"]: wait["kind"] for wait in reversed(waits)}
    assert [longest[f"Waits.{name}"] for name in ("main", "enter", "take", "await")] == [
        "sleep", "lock", "lock", "child"]


@pytest.mark.parametrize("path", sorted(support.ROOT.glob("tests/recordings/*/*-stacks.data")),
                         ids=lambda path: path.name)
def test_an_old_recording_has_its_hot_code(path):
    text = screen("-f", "-i", path)
    assert re.search(r"% +\w+ <- ", part(text, "HOT CODE")) and "LOCKS: missing" in text


def test_a_recording_of_perf_has_its_hot_code(build, each_perf):
    each_perf("record", "-e", "cpu-clock", "-o", "perf.data", build("waits.c", "-DDB_WAIT=1"))
    assert answer()["hot"][0]["function"] == "compute" and "WAITS: missing" in screen()


def test_scattered_time_is_summed_under_a_call_that_several_paths_reach():
    pathlib.Path("scan.py").write_text("""
def fetch():
    for _ in range(1_000_000): pass
def check():
    for _ in range(1_000_000): pass
def store():
    for _ in range(1_000_000): pass
def scan(): fetch(); check(); store()
def execute(): scan()
def leader(): execute()
def worker(): execute()
def helper(): execute()
for _ in range(3): leader(); worker(); helper()
""")
    assert "all that runs under scan <- execute\n" in screen("/usr/bin/python3", "scan.py")


def test_scattered_time_is_summed_under_the_path_that_it_shares(build):
    text = support.tacho("why", "--", build("scattered.c"), 40_000).stdout
    assert re.search(r"(?m)all that runs under wander <- main$", text), text


def test_an_ordinary_user_sees_where_short_waits_are(user, build):
    waits = answer("--", build("short_waits.c"), tacho=user.tacho)["waits"]
    brief, longer = (only(waits, function=name, kind="sleep") for name in ("brief", "longer"))
    assert sum(wait["count"] for wait in waits) == pytest.approx(8000, rel=0.05)
    assert brief["count"] + longer["count"] > 6000
    assert 0.02 < brief["total_ms"] / longer["total_ms"] < 1
