"""tacho list, on this machine and on made-up ones."""
import json
import pathlib
import re

import pytest

import host
import machines
from support import peer, public_data, run, tacho

pytestmark = pytest.mark.perf_events


def listed(*words, **options):
    return json.loads(tacho("list", "--json", *words, **options).stdout)


def names(*words, **options):
    return [event["EventName"] for event in listed(*words, **options)]


def test_software_lines_are_the_old_perfs():
    theirs = run(peer("perf"), "list", "sw").stdout
    if "[Software event]" not in theirs:
        pytest.skip("this perf has the newer layout")
    ours = tacho("list", "sw").stdout.splitlines()
    assert {line for line in theirs.splitlines() if "[Software event]" in line} <= set(ours)


def test_hardware_is_listed_only_where_it_opens():
    assert ("instructions" in names("hw")) == host.has_hardware_pmu()
    assert "instructions" in names("hw", "--all")
    assert len(names("cache", "--all")) == 32


def test_patterns_match_any_part_of_a_name_or_alias():
    assert names("--unit", "software", "M*OR-fault") == ["major-faults", "minor-faults"]
    assert names("--unit", "software", "cs") == ["context-switches"]
    assert listed("no-such-event") == []


def test_descriptions_are_shown_on_request():
    assert "Page faults" not in tacho("list", "sw").stdout
    assert "\n       [Page faults of every kind]\n" in tacho("list", "-d", "sw").stdout


def test_output_goes_to_a_file():
    assert tacho("list", "-o", "names", "--raw-dump", "tool").stdout == ""
    assert "duration_time" in pathlib.Path("names").read_text().split()
    assert "No such file" in tacho("list", "-o", "no/names", "sw", status=1).stderr


def test_tracepoints(tracefs):
    assert names("sched:*") == sorted(f"sched:{path.parent.name}"
                                      for path in tracefs.glob("events/sched/*/id"))


def test_tracefs_is_reached_without_leaving_a_mount(tracefs):
    for place in ("/sys/kernel/debug", tracefs):
        while run("umount", "-R", place, status=None).returncode == 0:
            pass
    assert "sched:sched_switch" in names("tracepoint")
    assert "/sys/kernel/tracing" not in run("cat", "/proc/self/mounts").stdout


def test_a_user_is_told_why_there_are_no_tracepoints(tracefs, user):
    if user.run("ls", tracefs / "events", status=None).returncode == 0:
        pytest.skip("tracefs is open to everyone")
    result = user.tacho("list", "tracepoint")
    assert result.stdout == "" and "sudo mount -o remount" in result.stderr


def test_a_user_sees_only_the_software_events_that_stat_counts_for_them(user):
    names = user.tacho("list", "--raw-dump", "sw").stdout.split()
    assert "page-faults" in names
    assert "<not" not in user.tacho("stat", "-x,", "-e", ",".join(names), "true").stderr


def test_a_user_sees_no_system_wide_pmu(user):
    if host.paranoid_level() < 1:
        pytest.skip("every user may count system-wide")
    machine = machines.granite_rapids("sys")
    # The software PMU's type: a kernel may refuse an unknown one before it looks at permissions.
    machine.uncore("uncore_box", 1, events={"box_ticks": "event=0"})
    assert "box_ticks" not in user.tacho("list", "pmu", env=machine.env).stdout
    assert "box_ticks" in user.tacho("list", "--all", "pmu", env=machine.env).stdout


def test_instances_of_a_pmu_are_listed_once():
    env = machines.granite_rapids("sys").env
    assert listed("--all", "cas_count", env=env) == [{
        "Unit": "uncore_imc", "EventName": "uncore_imc/cas_count_read/",
        "ScaleUnit": "6.103515625e-05MiB", "EventType": "Kernel PMU event",
        "Encoding": "uncore_imc/event=0x05,umask=0xcf/"}]
    assert len(names("--all", "-v", "cas_count", env=env)) == 2


def test_one_kind_of_core():
    env = machines.meteor_lake("sys").env
    assert [e["Unit"] for e in listed("mem-loads", env=env)] == ["cpu_atom", "cpu_core"]
    assert [e["Unit"] for e in listed("--cputype", "atom", "mem-loads", env=env)] == ["cpu_atom"]
    assert "'big'" in tacho("list", "--cputype", "big", env=env, status=129).stderr


def test_a_tables_text_stays_text():
    machine = machines.zen4("sys")
    nasty = "clear \x1b[2J \"quoted\" </script>"
    machines.write_tables("tables", machine, [
        {"EventName": "Odd.One", "EventCode": "0x1", "BriefDescription": nasty},
        {"EventName": "odd.old", "EventCode": "0x2", "Deprecated": "1"}])
    words = ("--event-tables", "tables", "odd.")
    assert [e["BriefDescription"] for e in listed(*words, env=machine.env)] == [nasty]
    assert names("--deprecated", *words, env=machine.env) == ["odd.old", "odd.one"]
    assert tacho("list", "--details", *words, env=machine.env).stdout == (
        '\ncache:\n  odd.one\n       [clear \\x1b[2J "quoted" </script>]\n        cpu/event=0x1/\n')


def test_arm_events_take_their_code_from_the_standard_ones():
    env = machines.neoverse_n2("sys").env
    [event] = listed("--event-tables", public_data("pmu-events"), "stall_slot_backend", env=env)
    assert event["Encoding"] == "armv8_pmuv3_0/event=0x3d/" and event["Topic"] == "stall"
    assert re.search("slots", event["PublicDescription"])


def test_libpfm4s_names():
    env = {**machines.zen4("sys").env, "LIBPFM_FORCE_PMU": "skl"}
    assert "INST_RETIRED:ANY_P" in names("--all", "pfm", env=env)
