"""doctor at each paranoid level, and hotplug where no uevents come."""
import json

from guest import Guest

MACHINE = Guest("amd64", cpus=2, programs={"no-sockets": ["confined.c", "-DREFUSED=SYS_socket"]})


@MACHINE.check("""
for level in 3 2 1 0 -1; do
    echo $level > /proc/sys/kernel/perf_event_paranoid
    su user -c "$(which tacho) doctor --json" > $OUT/$level
    echo $?
done""")
def test_doctor_finds_what_each_level_blocks(result):
    assert result.stdout.split() == ["1", "0", "0", "0", "0"]
    expected = {3: ("every event", "=2"), 2: ("in the kernel", "=0"), 1: ("whole CPUs", "=0"),
                0: ("fields of tracepoints", "=-1"), -1: ("", "")}
    for level, (blocks, fix) in expected.items():
        found = {row["check"]: row for row in json.loads((result.out / str(level)).read_text())}
        paranoid = found["perf_event_paranoid"]
        assert (paranoid["verdict"] == "ok") == (level == -1)
        assert blocks in (paranoid["blocks"] or "") and (paranoid["fix"] or "").endswith(fix)
        assert (found["kptr_restrict"]["verdict"] == "ok") == (level <= 1)


@MACHINE.check("""
cat > script <<'END'
await() { until grep -q "$1" log; do sleep 0.05; done; }
sleep 0.3
echo 0 > /sys/devices/system/cpu/cpu1/online; await "went offline"
echo 1 > /sys/devices/system/cpu/cpu1/online; await "came online"
sleep 0.3
END
timeout 60 no-sockets tacho stat -x, -C 1 -e '{cpu-clock,task-clock}' sh script 2> log
cat log""")
def test_hotplug_is_followed_by_polling(result):
    assert "CPU 1 went offline" in result.stdout and "CPU 1 came online" in result.stdout
    rows = [line.split(",") for line in result.stdout.splitlines() if "msec" in line]
    leader, member = (float(row[0]) for row in rows)
    assert leader >= 600 and abs(member - leader) < leader / 10
