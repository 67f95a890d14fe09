"""`record` on a whole machine: every CPU, hotplug, cgroups, users, kernel probes and a real PMU."""
import collections
import re

from guest import Guest

MACHINE = Guest("amd64", cpus=3, append="maxcpus=2", programs=["puppet.c"], perf=True)
PMU = Guest(icount=True, programs=["puppet.c"])

RECORD = "tacho record -o perf.data -e page-faults:u -c 1"
BY_CPU = "script -i perf.data -F cpu,event,ip,sym"
# A recorder is told of a CPU's change before a later command, so an ack means that it has acted.
PRELUDE = """
set -e
mkfifo control ack
exec 3<>control 4<>ack
ask() { echo $1 >&3; head -c 5 <&4 >/dev/null; }
switch() { echo $2 >/sys/devices/system/cpu/cpu$1/online; ask ping; }
"""
CONTROLLED = "--control fifo:control,ack"
# The puppet is loaded on each CPU in turn: one that leaves and returns, and one that is new.
HOTPLUG = """
taskset -c 1 puppet first 30
switch 1 0
taskset -c 0 puppet first 20
switch 1 1
taskset -c 1 puppet second 40
switch 2 1
taskset -c 2 puppet second 50
"""
AFTER_HOTPLUG = {(1, "first"): 30, (0, "first"): 20, (1, "second"): 40, (2, "second"): 50}


def by_cpu(text, event="page-faults"):
    found = re.findall(rf"\[(\d+)\] +{event}\S*: +\w+ (first|second)\n", text)
    return collections.Counter((int(cpu), function) for cpu, function in found)


@MACHINE.check(f"""{PRELUDE}
tacho record -o perf.data -e page-faults:u,minor-faults:u -c 1 -a {CONTROLLED} &
ask ping
{HOTPLUG}
ask stop; wait $!
tacho {BY_CPU}
perf {BY_CPU} >$OUT/perf
tacho report --stdio >$OUT/report 2>&1
""")
def test_every_cpu_is_followed_as_it_comes_and_goes(result):
    for text in result.stdout, (result.out / "perf").read_text():
        assert by_cpu(text) == by_cpu(text, "minor-faults") == AFTER_HOTPLUG
    for text in result.stderr, (result.out / "report").read_text():
        assert re.search("CPU 1 .*offline", text) and re.search("CPU 2 .*online", text)


@MACHINE.check(f"""{PRELUDE}
cat >steps <<'END'
ask() {{ echo $1 >control; head -c 5 ack >/dev/null; }}
switch() {{ echo $2 >/sys/devices/system/cpu/cpu$1/online; ask ping; }}
{HOTPLUG}
END
tacho record -o - -e page-faults:u -c 1 --sample-cpu {CONTROLLED} sh steps >perf.data
tacho {BY_CPU}
perf script -i - -F cpu,event,ip,sym <perf.data >$OUT/perf
""")
def test_a_command_is_followed_onto_new_cpus_in_a_pipe(result):
    assert by_cpu(result.stdout) == by_cpu((result.out / "perf").read_text()) == AFTER_HOTPLUG


@MACHINE.check(f"""{PRELUDE}
tacho record -o perf.data -e '{{page-faults,minor-faults}}:Su' -c 1 -C 1 {CONTROLLED} &
ask ping
taskset -c 1 puppet first 30
switch 1 0
switch 1 1
taskset -c 1 puppet second 40
ask stop; wait $!
perf script -i perf.data -F period,event,ip,sym
""")
def test_a_groups_counts_carry_on_after_hotplug(result):
    samples = re.findall(r"(\d+) +page-faults\S*: +\w+ (\S+)", result.stdout)
    assert {period for period, _ in samples} == {"1"}
    assert [function for _, function in samples].count("second") == 40


@MACHINE.check(f"""
{RECORD} -C 1 sh -c 'taskset -c 0 puppet first 30; taskset -c 1 puppet second 40'
tacho {BY_CPU}
""")
def test_chosen_cpus(result):
    assert by_cpu(result.stdout) == {(1, "second"): 40}


@MACHINE.check(f"""{PRELUDE}
mkfifo in out
su user -c 'exec puppet' <in >out &
exec 5>in 6<out
read pid <&6
for target in -a '-u user'; do
    {RECORD} --sample-cpu $target {CONTROLLED} 5>&- &
    ask ping
    echo first 25 >&5; read pid <&6
    puppet second 10
    ask stop; wait $!
    tacho script -F comm,ip,sym | grep -E 'first|second' | awk '{{print $1, $3}}' | uniq -c
    echo
done
""")
def test_tasks_that_exist_already_have_names(result):
    everyone, one_user = (part.split() for part in result.stdout.split("\n\n")[:2])
    assert everyone == ["25", "puppet", "first", "10", "puppet", "second"]
    assert one_user == ["25", "puppet", "first"]


@MACHINE.check(f"""
set -e
grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/inside
work='puppet first 30; echo $$ >/sys/fs/cgroup/inside/cgroup.procs; taskset -c 0 puppet second 40'
{RECORD} -a -G inside sh -c "$work"
tacho {BY_CPU}
{RECORD} -a --all-cgroups sh -c "$work"
perf report -i perf.data --stdio -n -s cgroup,sym >$OUT/cgroups
""")
def test_cgroups(result):
    assert by_cpu(result.stdout) == {(0, "second"): 40}
    assert re.search(r" 40 +/inside +\[.\] second", (result.out / "cgroups").read_text())


@MACHINE.check("""
set -e
tacho record -o perf.data -g -e kprobe:__x64_sys_getppid puppet calls 6
tacho script -F ip,sym
perf script -i perf.data -F ip,sym >$OUT/perf
tacho record -o perf.data -e kretprobe:__x64_sys_getppid puppet calls 6 2>$OUT/returns
grep -q debugfs /proc/mounts || mount -t debugfs none /sys/kernel/debug
cat /sys/kernel/debug/kprobes/list >$OUT/left
""")
def test_kernel_probes_have_whole_stacks_and_leave_nothing(result):
    for text in result.stdout, (result.out / "perf").read_text():
        assert len(re.findall(r"(?s)_sys_getppid\n.*? called\n.*? main\n", text)) == 6
    assert "(6 samples)" in (result.out / "returns").read_text()
    assert "getppid" not in (result.out / "left").read_text()


@MACHINE.check("""
set -e
echo 2 >/proc/sys/kernel/perf_event_paranoid
chmod 777 .
ulimit -l 0
inner='tacho record -o inner.data -e page-faults:u -c 1 puppet first 20'
su user -c "tacho record -o outer.data -i -e page-faults:u $inner"
tacho script -f -i inner.data -F ip,sym | grep -c first
""")
def test_a_second_recorder_makes_do_with_less_locked_memory(result):
    assert result.stdout == "20\n" and "locked memory" in result.stderr


@PMU.check("tacho record -o perf.data -g puppet spin 20 && tacho script -F event,ip,sym")
def test_cycles_are_the_default_where_there_is_a_pmu(result):
    samples = result.stdout.strip().split("\n\n")
    whole = [sample for sample in samples if re.search(r"spinning\n.* obey\n.* main\n", sample)]
    assert "cpu-clock" not in result.stderr and all("cycles" in sample for sample in samples)
    assert len(whole) > len(samples) * 0.8


@PMU.check("tacho record -o perf.data -b true || ls", status=None)
def test_branch_stacks_are_refused_where_there_are_none(result):
    assert "branch" in result.stderr and result.stdout == ""
