"""A profile's total is the CPU time, and each function has its share of it, at the default rate."""
import collections
import contextlib
import ctypes
import fcntl
import os
import pathlib
import re
import select
import shutil

import pytest

import host
import support
from recording import quality, record, record_counts, recorded_puppet, stacks

CLOCK = ("-e", "cpu-clock")
MILLISECOND = 1_000_000


def time_under():
    """Nanoseconds under each function, and under "" in all."""
    total = collections.Counter()
    for _, period, names in stacks():
        total.update(dict.fromkeys(["", *names], period))
    return total


def unsampled_by_thread():
    text = support.tacho("script", "-G", "-F", "comm,period,ip,sym").stdout
    total = collections.Counter()
    for name, period in re.findall(r"(\S+) +(\d+) +\w+ \[unsampled\]", text):
        total[name] += int(period)
    return total


@pytest.mark.unsanitized
@pytest.mark.parametrize("launcher", [(), ("sh", "-c", '"$@"; true', "sh")],
                         ids=["direct", "child"])
@pytest.mark.parametrize("words", [("600",), ("300", "alone"), ("1700",)], ids="-".join)
def test_threads_shorter_than_a_period_get_their_share(build, launcher, words):
    cpu_time = int(record(*CLOCK, "-g", "--", *launcher, build("brief.c"), *words).stdout)
    time = time_under()
    # The process's clock also runs while the kernel takes the events off an exiting thread.
    assert 0.7 * cpu_time < time[""] < 1.15 * cpu_time
    assert time["in_threads"] == pytest.approx(400 * MILLISECOND, rel=0.2)
    assert time["parse"] / time["in_threads"] == pytest.approx(1 / 3, abs=0.1)
    if "alone" not in words:
        assert time["in_main"] == pytest.approx(400 * MILLISECOND, rel=0.2)


@pytest.mark.unsanitized
def test_a_long_run_of_short_threads_is_thinned_and_keeps_its_total(build):
    threads = 400 * MILLISECOND // 200_000
    record(*CLOCK, "-g", "--", build("brief.c"), "200", "alone")
    assert "short tasks only some were sampled" in quality()
    samples = [period for _, period, names in stacks() if "in_threads" in names]
    assert threads / 4 < len(samples) < 2 * threads
    assert sum(samples) == pytest.approx(440 * MILLISECOND, rel=0.25)


@pytest.mark.unsanitized
def test_each_short_thread_keeps_its_own_time_where_waits_are_recorded(build):
    record("--off-cpu", "--", build("brief.c"), "500", "alone")
    by_thread = collections.Counter()
    for line in support.tacho("script", "-G", "-F", "tid,period,event").stdout.splitlines():
        tid, period, event = line.split()
        by_thread[tid] += int(period) if event.startswith("cpu-clock") else 0
    threads = 400 * MILLISECOND // 500_000
    assert sum(250_000 < time < MILLISECOND for time in by_thread.values()) > 0.8 * threads


@pytest.mark.unsanitized
def test_the_rate_falls_again_for_a_thread_that_lives_long(build):
    record(*CLOCK, "-g", "--", build("brief.c"), "500", "then-long")
    periods = [period for _, period, names in stacks() if "for_long" in names]
    assert sum(periods) == pytest.approx(600 * MILLISECOND, rel=0.15)
    assert min(periods[-100:]) > MILLISECOND / 2


@pytest.mark.unsanitized
def test_the_main_timer_rests_among_short_threads_and_no_time_is_lost(build):
    """The main thread works beside the short ones, and one that lives long follows them."""
    record(*CLOCK, "--", "sh", "-c", '"$@"; true', "sh", build("brief.c"), "400", "then-long")
    periods = collections.defaultdict(list)
    for line in support.tacho("script", "-F", "comm,pid,tid,period").stdout.splitlines():
        name, task, period = line.split()
        pid, tid = task.split("/")
        periods["main" if pid == tid else name].append(int(period))
    [lasting] = set(periods) - {"main", "worker"}
    assert max(periods[lasting][-100:]) < MILLISECOND / 2
    assert sum(period > MILLISECOND / 2 for period in periods["main"]) > 100
    assert sum(periods[lasting]) == pytest.approx(600 * MILLISECOND, rel=0.15)
    for name in "main", "worker":
        assert sum(periods[name]) == pytest.approx(440 * MILLISECOND, rel=0.2)


def enable_events_of(pid, pidfd):
    pidfd_getfd, enable = 438, 0x2400
    for link in pathlib.Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            if "perf_event" in os.readlink(link):
                fd = ctypes.CDLL(None).syscall(pidfd_getfd, pidfd, int(link.name), 0)
                if fd >= 0:
                    fcntl.ioctl(fd, enable)
                    os.close(fd)


@pytest.mark.unsanitized
def test_a_thread_whose_main_timer_stays_on_is_not_counted_twice(build):
    """As is one whose fork began just before the timer was switched off."""
    with support.start(support.TACHO, "record", *CLOCK, "-o", "perf.data",
                       build("brief.c"), "400") as recording:
        pidfd = os.pidfd_open(recording.pid)
        while not select.select([pidfd], [], [], 0.02)[0]:
            enable_events_of(recording.pid, pidfd)
        os.close(pidfd)
        assert recording.wait() == 0
    lines = support.tacho("script", "-F", "comm,period").stdout.splitlines()
    main = sum(int(line.split()[1]) for line in lines if "worker" not in line)
    assert main == pytest.approx(440 * MILLISECOND, rel=0.2)


@pytest.mark.unsanitized
@pytest.mark.parametrize("milliseconds, every", [(8, 50), (1, 100)], ids=["lasting", "rare"])
def test_a_program_that_lasts_or_seldom_runs_keeps_its_own_time_among_thinned_ones(
        build, milliseconds, every):
    shutil.copy(build("lasting.c"), "other")
    loop = "i=0; while [ $i -lt 1500 ]; do /bin/true; i=$((i + 1)); "
    record(*CLOCK, "sh", "-c", loop + f"[ $((i % {every})) != 0 ] || ./other {milliseconds}; done")
    by_process = collections.Counter()
    for line in support.tacho("script", "-c", "other", "-F", "pid,period").stdout.splitlines():
        pid, period = line.split()
        by_process[pid] += int(period) / MILLISECOND
    right = [time for time in by_process.values() if 0.5 < time / milliseconds < 1.6
             and abs(time - milliseconds) < 2]
    assert len(right) >= 0.7 * 1500 / every


@pytest.mark.threads
def test_time_that_a_chosen_rate_misses_is_unsampled_under_its_threads_name(build):
    cpu_time = int(record(*CLOCK, "-F", "99", "-g", "--", build("brief.c"), "600", "alone").stdout)
    assert 0.7 * cpu_time < time_under()[""] < 1.15 * cpu_time
    assert unsampled_by_thread()["worker"] == pytest.approx(400 * MILLISECOND, rel=0.25)
    report = quality()
    assert re.search(r"worker +\[unsampled\] +\[\.\] \[unsampled\]", report)
    assert "no sample covers" in report and "no name" not in report
    assert "SWITCH" not in record_counts()


def test_the_hint_on_unsampled_time_fits_its_cause(user):
    if int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        pytest.skip("every user may sample the kernel here")
    in_kernel = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=50")
    default, chosen = (user.tacho("record", "-e", "cpu-clock", *rate, "--", *in_kernel).stderr
                       for rate in ([], ["-F", 99]))
    assert "time in the kernel is not sampled" in default and "-F" not in default
    assert "leave out -F" in chosen
    screen = user.tacho("why", "--", *in_kernel).stdout
    assert " ".join(screen.split()).count("kernel is not sampled") == 1


@pytest.mark.unsanitized
def test_thinned_tasks_keep_their_time_in_the_kernel_under_their_own_name(build, user):
    told = user.tacho("record", *CLOCK, "-o", "perf.data", build("two_crowds.c")).stdout
    total = collections.Counter()
    for line in user.tacho("script", "-F", "comm,period").stdout.splitlines():
        name, period = line.split()
        total[name] += int(period)
    in_user, in_kernel = map(int, told.split())
    assert total["in_kernel"] / (total["in_user"] + total["in_kernel"]) == pytest.approx(
        in_kernel / (in_user + in_kernel), abs=0.1)


def test_perf_reads_unsampled_time_as_samples(build, each_perf):
    record(*CLOCK, "-F", "99", "-g", "--", build("brief.c"), "600", "alone")
    text = each_perf("report", "--stdio", "-s", "comm", "-g", "none").stdout
    assert f"Event count (approx.): {time_under()['']}" in text and "worker" in text


def test_a_program_that_sleeps_or_is_not_measured_has_no_unsampled_time(build):
    with recorded_puppet(build("puppet.c"), *CLOCK, "-g", "-D", "-1") as (recorder, puppet):
        puppet("spin", 100)
        recorder.command("enable")
        puppet("sleep", 300)
        recorder.command("disable")
        puppet("spin", 100)
        recorder.end()
    assert time_under()[""] < 20 * MILLISECOND


def test_kernel_time_that_a_user_may_not_sample_is_unsampled(user):
    if support.run("cat", "/proc/sys/kernel/perf_event_paranoid").stdout.strip() != "2":
        pytest.skip("this user may sample the kernel")
    copy = ("-g", "-o", "perf.data", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=20000")
    user.tacho("record", *CLOCK, *copy)
    os.chown("perf.data", os.geteuid(), -1)
    time = time_under()
    assert time["[unsampled]"] > 0.8 * time[""] > 20 * MILLISECOND
    os.unlink("perf.data")
    user.tacho("record", "-e", "cpu-clock:u", *copy)
    os.chown("perf.data", os.geteuid(), -1)
    assert "[unsampled]" not in time_under()


@pytest.mark.parametrize("period", [250_000, 1_000_000, 1_003_009, 2_000_000])
def test_work_with_a_fixed_period_gets_its_share(build, period):
    record(*CLOCK, "-g", "--", build("lockstep.c"), period)
    time = time_under()
    assert time["first"] / time[""] == pytest.approx(0.25, abs=0.08)
    assert time[""] == pytest.approx(1000 * MILLISECOND, rel=0.1)


def test_only_the_default_period_varies(build):
    record(*CLOCK, "-g", "--", build("lockstep.c"))
    assert len({period for _, period, _ in stacks()}) > 10
    record(*CLOCK, "-F", "1000", "-g", "--", build("lockstep.c"))
    assert {period for _, period, names in stacks() if "main" in names} == {MILLISECOND}


@pytest.mark.root
@pytest.mark.parametrize("launcher", [(), ("sh", "-c", "$0; true")], ids=["direct", "child"])
def test_a_setuid_program_is_unsampled_and_the_recording_partial(build, user, launcher):
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("the folder is mounted nosuid")
    shutil.copy(build("lockstep.c"), "privileged")
    os.chown("privileged", host.NOBODY, -1)
    os.chmod("privileged", 0o4755)
    messages = record(*CLOCK, "-g", "--", *launcher, "./privileged").stderr
    assert unsampled_by_thread()["privileged"] == pytest.approx(1000 * MILLISECOND, rel=0.1)
    for text in (messages, quality()):
        assert "partial: 'privileged' could not be sampled" in text and "setuid" in text
    assert "partial" in record("-e", "page-faults", "--", *launcher, "./privileged").stderr
    assert "partial" not in record(*CLOCK, "--", "sh", "-c", "env true; env true").stderr


def test_unnamed_samples_are_counted_by_their_cause_across_files(build):
    for name in "often", "once":
        support.run("strip", "-o", name, build("hot.c"))
    told = support.tacho("record", *CLOCK, "-o", "perf.data", "--switch-output=20K", "sh", "-c",
                         "./once; for i in $(seq 30); do ./often; done").stderr
    found = re.search(r"(\d+) of \d+ samples .*often is stripped \(at least (\d+) of them", told)
    assert found and 0.75 * int(found[1]) < int(found[2]) < int(found[1]), told
