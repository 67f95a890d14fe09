"""libtacho with a PMU, and with CPUs that come and go."""
import pytest

from guest import Guest

CHECKS = "src/api/library_checks"
PMU = Guest(icount=True, files=[CHECKS])
HOTPLUG = Guest("amd64", files=[CHECKS], programs=["faults.c"])


def values(text, label):
    return [int(line.split()[1]) for line in text.splitlines() if line.startswith(label)]


@PMU.check("""
    library_checks reading '{instructions:u,cycles:u}'
    echo 1 >/proc/sys/kernel/perf_user_access
    library_checks reading '{instructions:u,cycles:u}'
""")
def test_a_thread_reads_its_own_counters_with_no_system_call(result):
    assert values(result.stdout, "reads") == [100, 0]
    by_call, by_instruction = values(result.stdout, "loop")
    assert by_call > 2_000_000
    assert by_instruction == pytest.approx(by_call, rel=0.001)


@PMU.check(f"""
    library_checks on-one-cpu instructions:u
    library_checks on-one-cpu {",".join(["instructions:u"] * 12)}
""")
def test_multiplexed_counters_of_a_thread_on_a_chosen_cpu_are_scaled(result):
    [alone], shared = ([int(word) for word in line.split()[1:]]
                       for line in result.stdout.splitlines())
    assert alone >= 200_000_000 and shared == [pytest.approx(alone, rel=0.02)] * 12


@HOTPLUG.check("""
    online=/sys/devices/system/cpu/cpu1/online
    library_checks across "taskset 2 faults 20000; echo 0 >$online; echo 1 >$online"
""")
def test_a_cpu_that_returns_is_counted_again(result):
    assert values(result.stdout, "faults") == [pytest.approx(20000, rel=0.05),
                                               pytest.approx(40000, rel=0.05)]
    assert "CPU 1 came online" in result.stdout
