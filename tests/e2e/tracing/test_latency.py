"""`tacho latency`, live and on a recording."""
import json
import pathlib
import platform
import shutil
import subprocess

import pytest

import support
from support import CASES, tacho

pytestmark = pytest.mark.root


def latency(*words):
    """The functions by name, and what the command printed."""
    result = tacho("latency", "-o", "out.json", "--json", *words)
    functions = json.loads(pathlib.Path("out.json").read_text())["functions"]
    return {function["function"]: function for function in functions}, result


def assert_finds_the_cache(handle):
    assert handle["count"] == sum(row["count"] for row in handle["histogram"]) == 1000
    assert handle["p50_ms"] < 5 and handle["max_ms"] >= 20 and handle["total_ms"] >= 200
    [cause, *_] = [cause for cause in handle["slow"] if cause["state"] != "runnable"]
    assert (cause["function"], cause["state"]) == ("refresh_cache", "blocked")


def test_the_cause_of_the_tail_and_only_outermost_calls(build):
    functions, _ = latency("handle", "walk", "--", build("requests.c"))
    assert_finds_the_cache(functions["handle"])
    assert functions["handle"]["slow_count"] == 10
    assert functions["walk"]["count"] == 100


@pytest.mark.parametrize("fetch", ["$call", ""])
def test_a_recording(build, fetch):
    program = build("requests.c")
    events = [f"{kind}:{program}:{name}/call-graph=no/ {fetch}"
              for kind in ("uprobe", "uretprobe") for name in ("handle", "walk")]
    tacho("record", "-o", "perf.data", "--off-cpu", "-e", ",".join(["cpu-clock", *events]), program)
    functions, _ = latency("-i", "perf.data", "--slower", "15ms", "handle", "walk")
    assert_finds_the_cache(functions["handle"])
    assert functions["handle"]["slow_count"] >= 10 and functions["walk"]["count"] == 100
    text = tacho("latency", "handle").stdout
    assert text.startswith("handle: 1000 calls") and "blocked   refresh_cache" in text
    assert "no event for the beginning" in tacho("latency", "serve", status=129).stderr


def test_a_running_process(build):
    with support.start("sh", "-c", 'read line; exec "$0"', build("requests.c"),
                       stdin=subprocess.PIPE) as process:
        functions, _ = latency(f"{build('requests.c')}:walk", "-p", process.pid, "--", "sh", "-c",
                               f"echo >/proc/{process.pid}/fd/0; "
                               f"until grep -q zombie /proc/{process.pid}/status; do "
                               "sleep .1; done")
    assert [function["count"] for function in functions.values()] == [100]


def test_a_running_program_whose_file_is_gone(build):
    program = pathlib.Path(shutil.copy(build("ticking.c"), "ticking")).absolute()
    with support.start(program) as process:
        assert process.stdout.readline() == "up\n"
        program.unlink()
        functions, _ = latency("tick", "-p", process.pid, "--", "sleep", "0.5")
    assert functions["tick"]["count"] > 0 and functions["tick"]["min_ms"] >= 1


def test_a_pair_of_events(build, tracefs):
    functions, _ = latency("--begin", "syscalls:sys_enter_clock_nanosleep", "--end",
                           "syscalls:sys_exit_clock_nanosleep", "--", build("requests.c"))
    [pair] = functions.values()
    assert pair["count"] == 10 and pair["min_ms"] >= 20


def test_every_wait_of_the_slow_calls_is_counted(build):
    functions, _ = latency("--slower", "19ms", "handle", "--", build("requests.c"))
    assert sum(cause["ms"] for cause in functions["handle"]["slow"]
               if cause["function"] == "refresh_cache") > 195


def test_a_pair_by_a_field(build):
    program = build("fetched.c", "-g", "-O2")
    functions, _ = latency("--begin", f"uprobe:{program}:greet n=count", "--end",
                           f"uretprobe:{program}:greet n=$retval:s32", "--key", "n", "--", program)
    assert [pair["count"] for pair in functions.values()] == [5]


def test_a_call_ends_where_its_tail_call_returns(build):
    functions, _ = latency("tail", "--", build("fetched.c", "-g", "-O2"), "a", "b", "c")
    assert functions["tail"]["count"] == 3


@pytest.mark.parametrize("flags", [[], ["-fno-plt"]])
def test_a_call_ends_where_a_librarys_function_returns(build, flags):
    if flags and platform.machine() != "x86_64":
        pytest.skip("only x86-64's jumps by the GOT are followed")
    program = build("tail_calls.cpp", "-O2", *flags, compiler="g++")
    functions, result = latency("nap", "discard", "measure", "release", "branch_past_end",
                                "--", program)
    assert {name: function["count"] for name, function in functions.items()} == {
        "nap": 20, "discard": 20, "measure": 20, "release": 10, "branch_past_end": 20}
    assert functions["nap"]["min_ms"] >= 2 and result.stdout == "done\n"
    assert "10 calls of release are left out" in result.stderr


def test_exceptions_pass_and_their_calls_are_left_out(build):
    functions, result = latency("shop::risky", "--", build("thrown.cpp", compiler="g++"))
    assert result.stdout == "20\n" and functions["shop::risky"]["count"] == 80
    assert "20 calls of shop::risky are left out" in result.stderr


def test_go_survives_and_calls_follow_their_goroutines():
    support.run(support.peer("go"), "build", "-o", "growing", CASES / "growing.go")
    functions, result = latency("main.work", "main.descend", "--", "./growing")
    assert result.stdout == "done\n" and "left out" not in result.stderr
    for function in functions.values():
        assert function["count"] == 200 and function["min_ms"] >= 2


@pytest.mark.parametrize(("words", "message"), [
    (["--", "true"], "no function is named"),
    (["no_such_function", "--", "true"], "neither the target nor the kernel"),
    (["--slower", "5", "f", "--", "true"], "not a time"),
    (["--begin", "a:b", "--", "true"], "go together"),
    (["--begin", "cycles", "--end", "a:b", "--", "true"], "not one plain tracepoint"),
    (["libc:", "--", "true"], "'libc:' is neither FUNCTION nor FILE:FUNCTION"),
    ([":main", "--", "true"], "':main' is neither FUNCTION nor FILE:FUNCTION"),
])
def test_mistakes(words, message):
    assert message in tacho("latency", *words, status=129).stderr


@pytest.mark.parametrize(("words", "typed"), [
    (["libc:no_such_function"], "libc:no_such_function"),
    (["./absent:main"], "./absent:main"),
    (["--begin", "no:such", "--end", "no:other"], "no:such"),
])
def test_an_error_quotes_what_was_typed(words, typed):
    result = tacho("latency", *words, "--", "true", status=None)
    assert result.returncode != 0 and result.stderr.startswith(f"tacho: {typed}: ")
    assert "call-graph" not in result.stderr and "$call" not in result.stderr
