"""Metrics on a PMU, on each CPU and in cgroups."""
import json

import pytest

import counts
import metrics
from guest import Guest

JSON = ["libjansson.so.4"]
PMU = Guest(icount=True, programs={"loop": ["loop.c", "-static"]}, libraries=JSON)
MACHINE = Guest(cpus=2, programs=["faults.c"], libraries=JSON)


def with_metric(expression, command):
    return f"echo '{json.dumps([{'MetricName': 'm', 'MetricExpr': expression}])}' >m.json\n" + (
        f"tacho stat -j --metrics-file m.json {command}")


@PMU.check("tacho stat -j -M IPC,cycles_frequency loop 10000000")
def test_built_in_metrics(result):
    assert metrics.values(result.stderr) == {"IPC": pytest.approx(1, rel=0.001),
                                             "cycles_frequency": pytest.approx(1, rel=0.02)}
    assert metrics.events(result.stderr) == ["instructions", "cycles", "task-clock"]


# Nine events for six counters. config2 means nothing to this PMU, but keeps them apart.
@PMU.check(with_metric(" + ".join(f"inst_retired@config2={at}@u" for at in range(9)),
                       "loop 100000000"))
def test_events_that_do_not_fit_one_group_take_turns_in_two(result):
    assert metrics.values(result.stderr) == {"m": pytest.approx(9 * 200_000_000, rel=0.01)}
    times = [row["event-runtime"] for row in counts.json_rows(result.stderr)]
    assert [times.count(time) for time in dict.fromkeys(times)] == [6, 3]


@MACHINE.check(with_metric("2 * faults + 0 * duration_time", "-aA taskset 2 faults 700"))
def test_each_cpu_has_its_own_figure(result):
    found = {row["cpu"]: row["metric-value"] / 2 for _, row in metrics.rows(result.stderr)}
    assert found["0"] < 300 and 700 <= found["1"] < 1000


@MACHINE.check("mkdir -p /sys/fs/cgroup/idle /sys/fs/cgroup/busy\n" + with_metric(
    "2 * faults", "-a --for-each-cgroup idle,busy "
    "sh -c 'echo 0 >/sys/fs/cgroup/busy/cgroup.procs; exec faults 700'"))
def test_each_cgroup_has_its_own_figure(result):
    found = {row["cgroup"]: row["metric-value"] for _, row in metrics.rows(result.stderr)}
    assert found == {"idle": None, "busy": pytest.approx(2 * 750, abs=100)}


@MACHINE.check("tacho stat -aA --record-tpebs -e faults/period=1/R "
               "sh -c 'taskset 1 faults 9; taskset 2 faults 9'")
def test_latency_is_sampled_on_every_cpu(result):
    assert "CPU 0-1 lacks retire latency" in result.stderr
