"""`top` and `flame` on a whole machine, whose CPUs leave and arrive."""
import re

from guest import Guest

MACHINE = Guest("amd64", cpus=3, append="maxcpus=2", programs=["puppet.c"])


@MACHINE.check("""set -e
tacho top -e page-faults:u -c 1 -z -n -d 0.2 -E 1000 -s cpu,sym >$OUT/tables &
shown() { until grep -q "$1" $OUT/tables; do kill -0 $!; sleep 0.1; done; }
shown 'all CPUs'
taskset -c 1 puppet first 30
echo 0 >/sys/devices/system/cpu/cpu1/online
shown 'Note: .*CPU 1'
taskset -c 0 puppet first 20
echo 1 >/sys/devices/system/cpu/cpu2/online
shown 'Note: .*CPU 2'
taskset -c 2 puppet second 50
kill -INT $!; wait $!
""")
def test_every_cpu_is_the_default_and_is_followed(result):
    sums = {}
    for count, cpu, name in re.findall(r"% +(\d+) +(\d+) +\[\.\] (first|second)\n",
                                       (result.out / "tables").read_text()):
        sums[int(cpu), name] = sums.get((int(cpu), name), 0) + int(count)
    assert sums == {(1, "first"): 30, (0, "first"): 20, (2, "second"): 50}


# With a stack copy for each, the recorder's own faults could overflow the rings.
@MACHINE.check("""set -e
tacho flame -a -e page-faults:u --call-graph fp --record '-c 1' -S first --format svg -o - \\
    -- puppet first 30
""")
def test_flame_records_every_cpu(result):
    assert "all CPUs during puppet" in result.stdout and "first (30 samples" in result.stdout
