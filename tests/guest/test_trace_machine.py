"""`trace` on a whole machine, and on a kernel whose tracepoints have no strings."""
import json

from guest import Guest

MACHINE = Guest("amd64", programs=["arguments.c"], files=["/usr/bin/chrt"])


def callers(result):
    return [(event["comm"], event["result"]) for event in json.loads(result.stdout)["events"]]


@MACHINE.check("tacho trace --json -a -e sync -- sh -c 'sync; sync'")
def test_every_cpu_is_traced(result):
    assert callers(result) == [("sync", 0)] * 2


@MACHINE.check("tacho trace --json -a -s -- sleep 0.3")
def test_tacho_does_not_trace_itself(result):
    threads = json.loads(result.stdout)["threads"]
    assert "sleep" in {thread["comm"] for thread in threads}
    assert not any(thread["comm"].startswith("tacho") for thread in threads)


@MACHINE.check("tacho trace --json -C 1 -e sync -- sh -c 'taskset -c 0 sync; taskset -c 1 sync'")
def test_one_cpu_is_traced(result):
    assert callers(result) == [("sync", 0)]


@MACHINE.check("""set -e; mkdir cg; mount -t cgroup2 none cg; mkdir cg/a
    tacho trace --json -G a -e sync -- sh -c 'sync; echo $$ >cg/a/cgroup.procs; sync; true'
    rmdir cg/a; umount cg""")
def test_one_cgroup_is_traced(result):
    assert callers(result) == [("sync", 0)]


@MACHINE.check("tacho trace --json -a -e 'open*' -- arguments")
def test_strings_are_copied_before_their_buffer_is_reused(result):
    calls = [event for event in json.loads(result.stdout)["events"]
             if event["comm"] == "arguments" and event["args"]["flags"] == "RDONLY"][:200]
    paths = {i: call["strings"]["filename"] for i, call in enumerate(calls) if call["strings"]}
    assert len(paths) >= 20 and paths == {i: f"/no/{i}" for i in paths}


@MACHINE.check("tacho trace --json -e 'open*' -- chrt -f 2 arguments")
def test_a_real_time_thread_has_only_its_literals_shown(result):
    paths = [event["strings"].get("filename") for event in json.loads(result.stdout)["events"]]
    assert "/no/literal\x1b[2J" in paths and paths.count(None) >= 200
