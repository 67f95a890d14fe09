"""What `tacho serve` gives to pprof and to profile stores."""
import math
import pathlib
import re
import signal
import sys
import time

import pytest

import support
from serving import Profile, answer_of, held, serve
from support import CASES, peer, run

SECOND = 10**9


def whole_profile(*words, kind="profile", **options):
    with serve(*words, **options) as server:
        watcher = server.watch(kind)
        server.finish()
        return Profile(answer_of(watcher).body)


def assert_three_to_one(parse, render):
    total = parse + render
    assert total >= 100 and abs(parse - 0.75 * total) <= 5 * math.sqrt(total * 0.75 * 0.25)


@pytest.mark.threads
def test_pprof_fetches_the_shares_of_callers(build):
    counts = {"parse": 0, "render": 0}
    with serve("-F", 1000, build("callers.c", "-g"), 10**6) as server:
        while sum(counts.values()) < 300:
            table = run(peer("pprof"), "-top", "-sample_index=samples",
                        server.url("/debug/pprof/profile?seconds=1")).stdout
            assert "File: callers" in table and "Duration: 1s" in table
            for count, name in re.findall(r"(?m)(\d+) +\S+% +(parse|render)$", table):
                counts[name] += int(count)
    assert_three_to_one(*counts.values())


def test_a_large_profile_is_resampled_with_the_same_totals(build):
    with serve("-F", 2000, "--off-cpu", *held(build("scattered.c"), 50_000)) as server:
        # The requests begin a moment apart, so the shell must have finished starting.
        server.get("/debug/pprof/profile?seconds=1")
        watchers = [server.watch(kind, arguments) for kind in ("profile", "wall")
                    for arguments in ("", "&max_samples=100")]
        assert server.ask("/debug/pprof/profile?max_samples=0").status == 400
        server.finish()
        profiles = [Profile(answer_of(watcher).body) for watcher in watchers]
    for whole, thin in (profiles[:2], profiles[2:]):
        assert 50 < len(thin.samples) <= 100 < len(whole.samples)
        assert "resampled" in "".join(thin.comments) and "resampled" not in "".join(whole.comments)
    whole, thin = profiles[:2]
    total = whole.value("main")
    assert thin.value("main") == pytest.approx(total, rel=0.15)
    assert thin.value("rare") == pytest.approx(whole.value("rare"), abs=0.25 * total)
    totals = [[sum(sample[field] for sample in profile.samples) for field in (1, 2)]
              for profile in (whole, thin)]
    assert totals[0] == totals[1]


def test_a_stripped_program_gets_no_advice_that_cannot_work(build):
    with serve("-F", 1000, build("callers.c", "-s")) as server:
        said = server.finish()
    assert "is stripped" in said and "DEBUGINFOD_URLS" not in said


def test_a_profile_is_what_stores_expect(build):
    before = time.time_ns()
    profile = whole_profile("-F", 1000, *held(build("callers.c", "-g"), 40))
    assert profile.types == [("samples", "count"), ("cpu", "nanoseconds")]
    assert profile.period_types == [("cpu", "nanoseconds")] and profile.period == SECOND // 1000
    end = profile.time + profile.duration
    assert before - SECOND < profile.time < end < time.time_ns() + SECOND
    assert_three_to_one(profile.count("parse"), profile.count("render"))
    assert any(sample.stack[:4] == ["spin", "leaf", "parse", "main"] for sample in profile.samples)
    labels = [sample.labels for sample in profile.samples if "main" in sample.stack
              and "leaf" in sample.stack]
    assert {each["process"] for each in labels} == {"callers"}
    own = re.findall(r"(?m)^\d+:(?:perf_event)?:(.*)",
                     pathlib.Path("/proc/self/cgroup").read_text())
    assert all(any(path.endswith(each["cgroup"]) or each["cgroup"].endswith(path) for path in own)
               for each in labels)


def test_an_idle_target_gives_an_empty_profile_of_the_same_kind():
    with support.start("sleep", 1000) as sleeper:
        while "sleep) S" not in pathlib.Path(f"/proc/{sleeper.pid}/stat").read_text():
            time.sleep(0.01)
        with serve("-p", sleeper.pid) as server:
            profile = Profile(server.get("/debug/pprof/profile?seconds=1"))
            sleeper.kill()
            server.finish()
    assert (profile.samples, profile.duration, profile.period) == ([], SECOND, SECOND // 99)
    assert profile.types[1:] == profile.period_types == [("cpu", "nanoseconds")]


def test_a_profile_holds_only_its_own_seconds(build):
    with serve("-F", 1000, build("puppet.c")) as server:
        server.process.stdout.readline()
        early = server.watch()
        server.tell("spin 300")
        late = server.watch()
        server.finish()
        assert Profile(answer_of(early).body).count("spinning") > 0
        assert Profile(answer_of(late).body).count("spinning") == 0


@pytest.mark.threads
def test_ten_scrapers_read_the_same_samples(build):
    with serve("-F", 1000, *held(build("callers.c"), 10)) as server:
        def perf_fds():
            links = []
            for fd in pathlib.Path(f"/proc/{server.process.pid}/fd").iterdir():
                try:
                    links.append(str(fd.readlink()))
                except FileNotFoundError:
                    continue
            return links.count("anon_inode:[perf_event]")

        alone = perf_fds()
        watchers = [server.watch() for _ in range(10)]
        assert 0 < perf_fds() <= alone
        server.finish()
        counts = {Profile(answer_of(watcher).body).count("leaf") for watcher in watchers}
    assert len(counts) == 1 and counts != {0}


@pytest.mark.threads
def test_wall_time_has_a_wait_that_outlasts_the_profile(build):
    with serve("--off-cpu", build("puppet.c")) as server:
        pid = int(server.process.stdout.readline())
        print("sleep 1000000", file=server.process.stdin, flush=True)
        while "nanosleep" not in pathlib.Path(f"/proc/{pid}/wchan").read_text():
            time.sleep(0.01)
        wall, cpu = (server.send(f"/debug/pprof/{kind}?seconds=1") for kind in ("wall", "profile"))
        wall, cpu = (Profile(answer_of(connection).body) for connection in (wall, cpu))
    assert wall.types[1:] == wall.period_types == [("wall", "nanoseconds")]
    assert sum(sample.value for sample in wall.samples) == SECOND
    assert all(sample.labels["cgroup"].startswith("/") for sample in wall.samples)
    assert cpu.samples == []


def test_wall_time_is_divided_among_the_functions_that_wait(build):
    profile = whole_profile("--off-cpu", *held(build("waits.c")), kind="wall")
    assert profile.value("wait_db") >= 0.59 * SECOND and profile.value("wait_lock") > 0


def test_a_runtime_has_its_own_frames():
    with serve("/usr/bin/python3", CASES / "split.py", 10**6) as server:
        profiles = (Profile(server.get("/debug/pprof/profile?seconds=1")) for _ in range(60))
        assert any(sample.stack[:3] == ["leaf", "parse", "main"]
                   for profile in profiles for sample in profile.samples)


def test_wall_time_needs_off_cpu():
    with serve("cat") as server:
        answer = server.ask("/debug/pprof/wall?seconds=1")
    assert answer.status == 404 and b"--off-cpu" in answer.body


def test_no_arguments_and_no_kernel_addresses(scratch):
    (scratch / "secret-file").touch()
    profile = whole_profile("-F", 1000, "--", "sh", "-c", "read line; dd if=/dev/zero of=/dev/null "
                            "bs=1M count=4000", "secret-word", "secret-file")
    assert profile.samples and b"secret" not in profile.plain
    assert all(address < 1 << 63 for address in profile.addresses())
    assert not re.search(r"ffff[0-9a-f]{12}", " ".join(profile.strings))


def test_names_stay_text(build):
    profile = whole_profile("-F", 1000, *held(build("names.c")))
    assert {"pool 12 345", "a\\nb", 'x",y;z', "</script>\\x1b[2J"} <= {
        sample.labels["thread"] for sample in profile.samples}


def test_pprof_takes_a_program_without_symbols(build):
    with serve("-F", 1000, build("callers.c", "-s"), 10**6) as server:
        table = run(peer("pprof"), "-top", server.url("/debug/pprof/profile?seconds=1")).stdout
    assert re.search(r"callers\+0x[0-9a-f]+", table)


def test_names_outlast_generations_and_deleted_programs(build):
    program = build("puppet.c", "-static", "-Wl,--build-id=sha1")
    profile = whole_profile("-F", 1000, *held(sys.executable, CASES / "distinct.py", 150, program,
                                              "spin", 10))
    spinners = {sample.labels["pid"] for sample in profile.samples if "spinning" in sample.stack}
    assert len(spinners) >= 100


def test_a_full_history_says_what_the_profile_lacks(build):
    profile = whole_profile("--off-cpu", "--history-size", "64K", *held(build("pingpong.c"), 5000),
                            kind="wall")
    assert any("--history-size" in comment for comment in profile.comments)
    assert 0 < sum(sample.count for sample in profile.samples) < 5000


def test_an_ordinary_user_serves_their_own_program(user, build):
    profile = whole_profile("-F", 1000, *held(build("callers.c"), 10), start=user.start)
    assert profile.count("parse") > 0


def test_a_signal_answers_those_who_wait_and_spares_the_target(build):
    with support.start(build("callers.c"), 10**6) as target, serve("-p", target.pid) as server:
        watcher = server.watch()
        server.process.send_signal(signal.SIGTERM)
        assert 0 < Profile(answer_of(watcher).body).duration < 300 * SECOND
        server.finish()
        assert target.poll() is None
