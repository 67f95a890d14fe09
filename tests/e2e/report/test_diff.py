"""`tacho diff`."""
import json
import os
import random
import shutil

import pytest

import host
import made_up
from made_up import Recording
from made_up_user import IN_USER
from support import tacho


def diff(before, after, *options, status=0):
    """Both share one kallsyms, so the second starts from the first's functions."""
    first, second = Recording("a.data"), Recording("b.data")
    second.functions = first.functions
    for recording, counts in ((first, before), (second, after)):
        for name, count in counts.items():
            recording.add([name], count, period=1_000_000)
    return tacho("diff", first.save(), second.save(), "--kallsyms", "kallsyms", *options,
                 status=status).stdout


def test_the_table():
    output = diff({"encode": 100, "decode": 100, "old": 20}, {"encode": 200, "decode": 104, "a": 1},
                  "-s", "sym")
    assert output.splitlines() == [
        "# Before: 220.00 ms in 220 samples of 'cpu-clock', from a.data",
        "# After:  305.00 ms in 305 samples of 'cpu-clock', from b.data",
        "# Change: +85.00 ms (1.39x), which is beyond the sampling noise of 68.74 ms",
        "#",
        "#     Change     Noise  Ratio  Verdict     Before      After  Symbol",
        "  +100.00 ms  51.96 ms  2.00x     more  100.00 ms  200.00 ms  encode",
        "   -20.00 ms  13.42 ms   gone     less   20.00 ms    0.00 ms  old",
        "    +4.00 ms  42.85 ms  1.04x    noise  100.00 ms  104.00 ms  decode",
        "    +1.00 ms   3.00 ms    new    noise    0.00 ms    1.00 ms  a"]


def test_filters_separator_and_baseline():
    output = diff({"a|b": 2, "hidden": 9}, {"a|b": 7, "fresh": 5}, "-qbt|", "-S", "a|b,fresh")
    assert output == "+5000000|9000000|3.50x|noise|2000000|7000000|[kernel.kallsyms]|a.b\n"


def test_a_compilers_clones_are_one_function():
    output = diff({"f.constprop.0": 5, "f.cold": 1, "g.partial": 2}, {"f.isra.3": 6, "g": 2},
                  "--json")
    assert {row["symbol"]: row["change"] for row in json.loads(output)["events"][0]["rows"]} == {
        "f": 0, "g.partial": -2_000_000, "g": 2_000_000}


def test_chance_alone_is_called_noise():
    chance = random.Random(1)
    before, after = ({f"f{i}": sum(chance.random() < 0.03 for _ in range(1000)) for i in range(100)}
                     for _ in range(2))
    after["f7"] *= 3
    rows = json.loads(diff(before, after, "--json"))["events"][0]["rows"]
    assert [row["symbol"] for row in rows if not row["within_noise"]] == ["f7"]


@pytest.mark.parametrize("stripped", [False, True])
def test_functions_are_matched_across_a_rebuilt_and_renamed_binary(build, scratch, stripped):
    for factor, name in (("1", "old"), ("2", "new")):
        flags = ["-s"] if stripped else [f"-falign-functions={64 * int(factor)}"]
        shutil.copy(build("regression.c", *flags), name)
        tacho("record", "-e", "cpu-clock:u", "-o", f"{name}.data", scratch / name, factor)
    rows = json.loads(tacho("diff", "--json", "old.data", "new.data").stdout)["events"][0]["rows"]
    encode, decode = sorted(rows, key=lambda row: -row["after"]["samples"])[:2]
    assert rows[0] is encode and encode["ratio"] > decode["ratio"]
    for row, name in ((encode, "encode"), (decode, "decode")):
        assert (row["before"]["dso"], row["after"]["dso"]) == ("old", "new")
        assert row["symbol"].startswith("0x" if stripped else name)


def test_different_events_are_not_compared():
    clock = Recording("a.data").add("f").save()
    cycles = Recording("b.data", [("cycles", made_up.CYCLES)]).add("f").save()
    both = Recording("c.data", [("cycles", made_up.CYCLES), ("task-clock", (1, 1))])
    assert "no event in common" in tacho("diff", clock, cycles, status=1).stderr
    output = tacho("diff", clock, both.add("f").add("f", event=1).save()).stdout
    assert "'cycles' is only in the second" in output and "of 'task-clock'" in output


def test_the_usual_files_and_damage():
    Recording("perf.data.old").add("f", 2).save()
    cut = Recording("perf.data").add("f", 4)
    cut.data = cut.data[:-8]
    cut.save()
    result = tacho("diff", "--json", status=2)
    assert json.loads(result.stdout)["events"][0]["ratio"] == 1.5
    assert "tacho diff BEFORE AFTER" in tacho("diff", "absent", status=1).stderr


def test_a_filter_that_empties_one_side_is_told():
    files = [Recording(f"{name}.data").add("f", comm=name).save() for name in ("old", "new")]
    assert "new.data: no sample passes" in tacho("diff", "--comms", "old", *files).stdout
    assert "no sample" not in tacho("diff", "--comms", "old,new", *files).stdout


def wait_changes(before, after):
    """Each side gives the milliseconds of the waits under each caller."""
    events = [("offcpu-time", made_up.BPF_OUTPUT)]
    first, second = Recording("a.data", events), Recording("b.data", events)
    second.functions = first.functions
    for recording, waits in ((first, before), (second, after)):
        for caller, lengths in waits.items():
            for length in lengths:
                recording.add([caller, "schedule"], period=round(length * 1_000_000))
    event, = json.loads(tacho("diff", "--json", first.save(), second.save()).stdout)["events"]
    assert event["within_noise"] == event["rows"][0]["within_noise"]
    return not event["within_noise"]


@pytest.mark.parametrize("after, is_real", [
    ({"db": [300] * 10, "lock": [300]}, True),
    ({"db": [60] * 10, "lock": [1500]}, True),
    ({"db": [60] * 50, "lock": [300]}, True),
    ({"db": [60] * 10}, True),
    ({"db": [60.1, 64, 61, 60, 68] * 2, "lock": [311], "fault": [4]}, False),
])
def test_waits_are_judged_by_their_own_spread(after, is_real):
    assert wait_changes({"db": [60] * 10, "lock": [300]}, after) == is_real


def test_waits_of_random_lengths_change_only_with_their_mean():
    chance = random.Random(1)

    def waits(mean):
        return {"read": [chance.expovariate(1 / mean) for _ in range(60)]}

    assert not any(wait_changes(waits(20), waits(20)) for _ in range(10))
    assert wait_changes(waits(20), waits(100))


def test_the_noise_of_periods_that_vary_is_that_of_each():
    periods = [random.Random(seed).randrange(500_000, 1_500_000) for seed in range(200)]
    periods += [1, 10, 30_000_000]
    made = Recording()
    for period in periods:
        made.add("f", period=period)
    event, = json.loads(tacho("diff", "--json", made.save(), made.path).stdout)["events"]
    assert event["noise"] == pytest.approx(3 * (2 * sum(p * p for p in periods)) ** 0.5, rel=0.005)


@pytest.mark.root
def test_recorded_waits_five_times_as_long_are_a_change(build):
    for name, length in (("short", 20_000), ("long", 100_000)):
        tacho("record", "--off-cpu", "-o", name, build("waits.c", f"-DDB_WAIT={length}"))
    waits = tacho("diff", "short", "long").stdout.partition("offcpu-time")[2]
    assert "beyond the waits' own spread" in waits and " more " in waits


def stackless_waits_change(before, after):
    for path, lengths in ("a.data", before), ("b.data", after):
        made = Recording(path, events=(("offcpu-time", made_up.BPF_OUTPUT),))
        made.address = lambda word: word
        for length in lengths:
            made.add([*[IN_USER] * 9, 0], period=int(length * 1_000_000))
        made.save()
    changed = "beyond the waits' own spread" in tacho("diff", "a.data", "b.data").stdout
    svg = tacho("flame", "--diff", "a.data", "-i", "b.data", "--format", "svg", "-o", "-").stdout
    frame, = (line for line in svg.splitlines() if "<title>[cut: stack unknown]" in line)
    assert changed == ('fill="#e3e3e3"' not in frame)
    return changed


def test_a_wait_with_no_stack_does_not_hide_in_the_spread_that_it_adds():
    chance = random.Random(1)

    def waits():
        return [chance.expovariate(1 / 20) for _ in range(60)]

    assert stackless_waits_change([300] + [60] * 10, [1500] + [60] * 10)
    assert stackless_waits_change([1500] + [60] * 10, [300] + [60] * 10)
    assert not any(stackless_waits_change(waits(), waits()) for _ in range(10))


def test_an_ordinary_users_waits_under_g_have_their_stacks(user):
    if host.paranoid_level() < 2:
        pytest.skip("any user may sample context switches here")
    user.tacho("record", "--off-cpu", "-g", "-o", "perf.data", "sleep", "0.05")
    os.chown("perf.data", os.geteuid(), -1)
    folded = tacho("export", "--format", "folded", "-e", "offcpu-time").stdout
    assert any("__libc_start_main" in line and "nanosleep" in line for line in folded.splitlines())
