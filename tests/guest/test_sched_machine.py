"""`sched` and `lock` on a whole machine. The host reads the recordings, with both perfs too."""
import gzip
import json
import re

import support
from guest import Guest
from schedules import latencies, sched, switches

MACHINE = Guest("amd64", perf=True)
WORK = "sh -c 'for i in 1 2 3; do (seq 9000 | gzip | wc -c; usleep 3000) & done; wait' >/dev/null"
KEEP = "gzip <perf.data >$OUT/perf.data.gz"


def early_tids(path):
    """Events start one by one. perf takes a run time before its CPU's first switch for a delay."""
    text = support.tacho("script", "-f", "-i", path, "-F", "cpu,event,trace").stdout
    tids, switched = set(), set()
    for cpu, event, tid in re.findall(r"\[(\d+)\] +sched:sched_(\w+):.*?pid=(\d+)", text):
        if event == "switch":
            switched.add(cpu)
        elif event == "stat_runtime" and cpu not in switched:
            tids.add(int(tid))
    return tids


def assert_agrees_with_perf(result):
    path = result.out / "perf.data"
    path.write_bytes(gzip.decompress((result.out / "perf.data.gz").read_bytes()))
    old, new = support.peer("perf"), support.peer("perf-new")
    rows = latencies(support.TACHO, path)
    theirs = latencies(new, path)
    compared = (rows.keys() | theirs.keys()) - early_tids(path)
    assert len(compared) > 10 and all(rows.get(tid) == theirs.get(tid) for tid in compared)
    # perf 6.1 knows neither sched_waking here, nor a preempted thread's delay.
    assert all(row[0] == rows[tid][0] for tid, row in latencies(old, path).items()
               if tid in compared)
    # perf 7.2 forgets a thread's last wait once it has begun to exit.
    lines = switches(support.TACHO, path)
    theirs = [line for line in switches(new, path) if line[3] != "0.000"]
    assert len(theirs) > 30 and set(theirs) <= set(lines)
    assert {line[:4] + line[5:] for line in switches(old, path)} <= {
        line[:4] + line[5:] for line in lines}
    for tool in (old, new):
        ours, theirs = (re.findall(r"(?m)^(.*) secs", sched(each, "map", path, "--compact"))
                        for each in (support.TACHO, tool))
        assert ours == theirs
        ours, theirs = (re.findall(r"CPU +\d+ idle for.*", sched(each, "timehist", path, "-s"))
                        for each in (support.TACHO, tool))
        assert ours and set(theirs) <= set(ours)


@MACHINE.check(f"tacho sched record -o perf.data -- {WORK} && {KEEP}")
def test_tachos_recording_gives_perfs_figures(result):
    assert_agrees_with_perf(result)


@MACHINE.check(f"perf sched record -o perf.data -- {WORK} && {KEEP}")
def test_perfs_recording_gives_perfs_figures(result):
    assert_agrees_with_perf(result)


@MACHINE.check("tacho sched latency --json -- sh -c 'for i in 1 2 3 4 5; do usleep 2000; done'")
def test_live_latency_counts_each_wake_up(result):
    (task,) = [task for task in json.loads(result.stdout)["tasks"] if task["comm"] == "usleep"]
    assert task["threads"] == 5 and task["count"] >= 10


@MACHINE.check("tacho sched timehist -g --json -- sh -c 'taskset -c 1 sleep 0.01' | grep -w sleep")
def test_live_switches_have_stacks(result):
    assert re.search(r'"cpu": 1, "comm": "sleep".*"state": "S".*nanosleep', result.stdout)


@MACHINE.check("""tacho sched map -- sh -c '
    await() { for i in $(seq 300); do grep -q "$1" log && return; usleep 100000; done; }
    echo 0 >/sys/devices/system/cpu/cpu1/online; await offline
    echo 1 >/sys/devices/system/cpu/cpu1/online; await online
    taskset -c 1 sleep 0.01' 2>log | grep '=> sleep'; cat log >&2""")
def test_a_live_map_follows_a_cpu_that_returns(result):
    assert re.search(r"(?m)^   \S+ +\*\w+ .* => sleep:", result.stdout), result.stderr


@MACHINE.check("""set -e; mkdir cg; mount -t cgroup2 none cg; mkdir cg/a
    tacho lock contention -G a -- true; tacho lock contention -C 1 -t -- true
    rmdir cg/a; umount cg""")
def test_locks_are_traced_by_cgroup_and_by_cpu(result):
    assert result.stdout.count("total wait") == 2
