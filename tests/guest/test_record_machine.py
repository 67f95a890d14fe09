"""`record` on a whole machine: every CPU, hotplug, cgroups, users, kernel probes and a real PMU.

Recordings are read on the host, which also shows that they need nothing of the guest. perf has no
names there, so it is held to the same samples by CPU, event and address.
"""
import collections
import re

import support
from guest import Guest

MACHINE = Guest(cpus=3, append="maxcpus=2", programs=["puppet.c"])
PMU = Guest(icount=True, programs=["puppet.c", "brief.c"])

RECORD = "tacho record -e page-faults:u -c 1"
CONTROLLED = "--control fifo:control,ack"
# A recorder hears of a CPU's change before a later command, so an ack means that it has acted.
STEPS = """
ask() { echo $1 >control; head -c 5 ack >/dev/null; }
switch() { echo $2 >/sys/devices/system/cpu/cpu$1/online; ask ping; }
"""
PRELUDE = f"set -e; mkfifo control ack {STEPS}"
# One CPU leaves and returns, and another is new.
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


def script(path, fields, tool=support.TACHO):
    return support.run(tool, "script", "-f", "-i", path, "-F", fields).stdout


def by_cpu(path, event="page-faults"):
    found = re.findall(rf"\[(\d+)\] +{event}\S*: +\w+ (first|second)\n",
                       script(path, "cpu,event,ip,sym"))
    return collections.Counter((int(cpu), function) for cpu, function in found)


def assert_perf_agrees(path):
    fields = "cpu,period,event,ip"
    assert script(path, fields, support.peer("perf")).split() == script(path, fields).split()


@MACHINE.check(f"""{PRELUDE}
{RECORD} -e minor-faults:u -o $OUT/all -a {CONTROLLED} &
ask ping
{HOTPLUG}
ask stop; wait $!
""")
def test_every_cpu_is_followed_as_it_comes_and_goes(result):
    path = result.out / "all"
    assert by_cpu(path) == by_cpu(path, "minor-faults") == AFTER_HOTPLUG
    for text in result.stderr, support.tacho("report", "--stdio", "-i", path).stdout:
        assert re.search("CPU 1 .*offline", text) and re.search("CPU 2 .*online", text)
    assert_perf_agrees(path)


@MACHINE.check(f"""{PRELUDE}
cat >steps <<'END'
{STEPS}{HOTPLUG}
END
{RECORD} -o - --sample-cpu {CONTROLLED} sh steps >$OUT/pipe
""")
def test_a_command_is_followed_onto_new_cpus_in_a_pipe(result):
    assert by_cpu(result.out / "pipe") == AFTER_HOTPLUG
    assert_perf_agrees(result.out / "pipe")


@MACHINE.check(f"""{PRELUDE}
tacho record -o $OUT/group -e '{{page-faults,minor-faults}}:Su' -c 1 -C 1 {CONTROLLED} &
ask ping
taskset -c 0 puppet first 20
taskset -c 1 puppet first 30
switch 1 0
switch 1 1
taskset -c 1 puppet second 40
ask stop; wait $!
""")
def test_a_groups_counts_on_a_chosen_cpu_carry_on_after_hotplug(result):
    path = result.out / "group"
    assert by_cpu(path) == {(1, "first"): 30, (1, "second"): 40}
    assert set(re.findall(r"(\d+) +page-faults", script(path, "period,event"))) == {"1"}
    assert_perf_agrees(path)


@MACHINE.check(f"""{PRELUDE}
{RECORD} -o $OUT/absent -C 2 {CONTROLLED} &
ask ping
{HOTPLUG}
ask stop; wait $!
""")
def test_a_chosen_cpu_that_is_absent_at_the_start_is_waited_for(result):
    assert by_cpu(result.out / "absent") == {(2, "second"): 50}
    assert "none of the chosen CPUs was online" in result.stderr
    assert_perf_agrees(result.out / "absent")


@MACHINE.check(f"""{PRELUDE}
{RECORD} -o $OUT/flight -a -z --overwrite {CONTROLLED} &
ask ping
{HOTPLUG}
ask stop; wait $!
""")
def test_the_flight_recorder_keeps_the_samples_of_cpus_that_come_and_go(result):
    assert by_cpu(result.out / "flight") == AFTER_HOTPLUG
    assert_perf_agrees(result.out / "flight")


@MACHINE.check(f"""{PRELUDE}
mkfifo in out
puppet <in >out &
exec 5>in 6<out
read pid <&6
{RECORD} -o $OUT/attached --sample-cpu -p $pid -D -1 {CONTROLLED} 5>&- &
ask ping
switch 2 1
taskset -p 4 $pid
echo first 10 >&5; read pid <&6
ask enable
echo second 25 >&5; read pid <&6
ask stop; wait $!
""")
def test_a_process_is_followed_onto_a_cpu_that_came_while_sampling_was_off(result):
    assert by_cpu(result.out / "attached") == {(2, "second"): 25}


@MACHINE.check(f"""{PRELUDE}
mkfifo in out
su user -c 'exec puppet' <in >out &
exec 5>in 6<out
read pid <&6
for target in -a -uuser; do
    {RECORD} -o $OUT/of$target $target {CONTROLLED} 5>&- &
    ask ping
    echo first 25 >&5; read pid <&6
    puppet second 10
    ask stop; wait $!
done
""")
def test_tasks_that_exist_already_have_names(result):
    for name, wanted in ("of-a", [25, 10]), ("of-uuser", [25, 0]):
        found = re.findall(r"puppet +\w+ (\w+)\n", script(result.out / name, "comm,ip,sym"))
        assert [found.count("first"), found.count("second")] == wanted


@MACHINE.check(f"""
set -e
grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/inside
work='puppet first 30; echo $$ >/sys/fs/cgroup/inside/cgroup.procs; taskset -c 0 puppet second 40'
{RECORD} -o $OUT/one -a -G inside sh -c "$work"
{RECORD} -o $OUT/each --all-cgroups sh -c "$work"
""")
def test_cgroups(result):
    assert by_cpu(result.out / "one") == {(0, "second"): 40}
    table = support.run(support.peer("perf"), "report", "-i", result.out / "each", "--stdio", "-n",
                        "-s", "cgroup").stdout
    assert int(re.search(r"(\d+) +/inside", table)[1]) > 40


@MACHINE.check("""
set -e
tacho record -o $OUT/probes -g -e kprobe:__arm64_sys_getppid -e kretprobe:__arm64_sys_getppid \\
    puppet calls 6
grep -q debugfs /proc/mounts || mount -t debugfs none /sys/kernel/debug
cat /sys/kernel/debug/kprobes/list
""")
def test_kernel_probes_have_whole_stacks_and_leave_nothing(result):
    samples = script(result.out / "probes", "event,ip,sym").strip().split("\n\n")
    assert len(samples) == 12 and "getppid" not in result.stdout
    assert all(re.search(r"(?s)el0_svc\n.* called\n.* main\n", sample) for sample in samples)
    assert sum("kretprobe" in sample for sample in samples) == 6


@MACHINE.check("""
tacho record -o $OUT/others -a -e sched:sched_switch,syscalls:sys_enter_getppid \\
    --exclude-perf --user-callchains puppet sleep 150 calls 3 >/dev/null &
echo $!; wait $!
""")
def test_exclude_perf_covers_every_thread_of_the_recorder(result):
    samples = script(result.out / "others", "comm,event")
    assert len(re.findall(r"puppet +syscalls", samples)) == 3
    assert result.stdout.strip() not in script(result.out / "others", "pid").split()


OWN_EVENTS = {"faults": "minor-faults", "pages": "kmem:mm_page_alloc", "reads": "kprobe:vfs_read",
              "clock": "cpu-clock", "switches": "sched:sched_switch"}


@MACHINE.check("set -e" + "".join(f"""
tacho record -o $OUT/{name} -a -g -e {event} {'-F 200' if name == 'clock' else '-c 1'} \\
    sh -c 'sleep 1; read line </proc/uptime' &
echo {name} $!; wait $!""" for name, event in OWN_EVENTS.items()))
def test_the_recorders_own_work_does_not_feed_back(result):
    for name, own in map(str.split, result.stdout.splitlines()):
        pids = script(result.out / name, "pid").split()
        if name in ("clock", "switches"):
            assert own in pids
        else:
            assert 0 < len(pids) < 600 and own not in pids, name


@MACHINE.check("""
tacho record -o $OUT/timers -a -e kprobe:hrtimer_interrupt -g sleep 1 &
echo $!; wait $!
""")
def test_interrupts_that_land_on_the_recorder_are_kept(result):
    samples = script(result.out / "timers", "pid,event")
    assert re.search(rf"\b{result.stdout.strip()} +kprobe", samples)


@MACHINE.check("""
set -e
state=/sys/devices/system/cpu/cpu1/hotplug/state
cat $state | tee settled >state
mount --bind state $state
trap "umount $state" EXIT
settle_soon='(sleep 1; dd if=settled of=state conv=notrunc 2>/dev/null) &'
cat settled
echo 100 >state; eval "$settle_soon"
tacho stat -a -e cs cat state
tacho stat -a -e cs sh -c "echo 100 >state; $settle_soon"
cat state
""")
def test_no_event_is_opened_or_closed_on_a_cpu_that_is_changing_state(result):
    """A real change is too brief to aim at, so a file over the CPU's state shows one halfway."""
    settled, once_open, once_closed = result.stdout.split()
    assert once_open == once_closed == settled != "100"


@MACHINE.check(f"""{PRELUDE}
{RECORD} -o $OUT/churn -a {CONTROLLED} &
ask ping
for round in 1 2 3 4 5 6 7 8 9 10; do
    echo 0 >/sys/devices/system/cpu/cpu1/online; echo 1 >/sys/devices/system/cpu/cpu1/online
done
ask ping; ask ping
taskset -c 1 puppet second 40
ask stop; wait $!
""")
def test_a_cpu_that_comes_and_goes_without_a_pause_is_measured_afterwards(result):
    assert by_cpu(result.out / "churn") == {(1, "second"): 40}


@MACHINE.check(f"""
set -e
echo 2 >/proc/sys/kernel/perf_event_paranoid
chmod 777 .
ulimit -l 0
su user -c "{RECORD} -o outer -i {RECORD} -o inner --sample-cpu taskset -c 0 puppet first 20"
cp inner $OUT
""")
def test_a_second_recorder_makes_do_with_less_locked_memory(result):
    assert by_cpu(result.out / "inner") == {(0, "first"): 20}
    sizes = [int(size) for size in re.findall(r"each ring has (\d+) KiB", result.stderr)]
    assert sizes[-1] < min([256, *sizes[:-1]])


@MACHINE.check("""
echo 'made_up 16384 1 other, Live 0xffff800001230000 (OE)' >modules
mount --bind modules /proc/modules
tacho record -o $OUT/modules -n -e cpu-clock true
umount /proc/modules
""")
def test_the_kernel_and_its_modules_are_described(result):
    text = support.tacho("script", "-i", result.out / "modules", "--show-mmap-events").stdout
    assert re.search(r"@ 0xffff\w+ <\w{40}>\].*\[kernel.kallsyms\]_s?text", text)
    assert re.search(r"\[0xffff800001230000\(0x4000\).*\[made_up\]", text)


@PMU.check("tacho record -o $OUT/cycles -g --all-user puppet spin 20")
def test_cycles_are_the_default_where_there_is_a_pmu(result):
    samples = script(result.out / "cycles", "event,ip,sym").strip().split("\n\n")
    whole = [sample for sample in samples if re.search(r"spinning\n.* obey\n.* main\n", sample)]
    assert "cpu-clock" not in result.stderr and all("cycles" in sample for sample in samples)
    assert len(whole) > len(samples) * 0.8


@PMU.check("tacho record -o $OUT/brief brief 150")
def test_cycles_account_for_threads_that_are_shorter_than_a_period(result):
    """Under icount a cycle is a nanosecond, and each kind of thread works for 0.4 s."""
    cycles = collections.Counter()
    for line in script(result.out / "brief", "comm,period,event").splitlines():
        comm, period, event = line.split()
        assert event.startswith("cycles")
        cycles[comm] += int(period)
    assert min(cycles["worker"], cycles["brief"]) > 0.95 * 400_000_000
    # The kernel removes a thread's events before the end of its exit, which is slow here.
    assert 0.85 < cycles.total() / int(result.stdout) < 1.05


@PMU.check("tacho record -o $OUT/wall --off-cpu puppet spin 10 sleep 50")
def test_time_on_and_off_the_cpu_add_up_where_there_is_a_pmu(result):
    table = support.tacho("report", "--stdio", "--wall", "-g", "none", "-s", "sym", "-i",
                          result.out / "wall").stdout
    for function in "spinning", "sleeping":
        assert float(re.search(rf"([\d.]+)%.* {function}", table)[1]) > 10


@PMU.check("""
set -e
for mode in --no-overwrite --overwrite; do
    tacho record -o $OUT/own$mode --per-thread $mode -e cycles:u,faults/period=1/u \\
        puppet first 30 spin 20
done
""")
def test_a_threads_hardware_and_software_events_are_both_recorded(result):
    for name in "own--no-overwrite", "own--overwrite":
        samples = script(result.out / name, "event,ip,sym")
        assert len(re.findall(r"faults.* first\n", samples)) == 30
        assert len(re.findall(r"cycles.* spinning\n", samples)) > 10


@PMU.check("tacho record -o perf.data -b true || ls")
def test_branch_stacks_are_refused_where_there_are_none(result):
    assert "branch" in result.stderr and result.stdout == ""
