"""Names that need a hardware PMU or kprobes."""
from test_counting import PMU


def counts(text):
    return [line.split(";")[0] for line in text.splitlines() if ";" in line]


@PMU.check("tacho list hw pmu")
def test_list_shows_what_the_pmu_has(result):
    names = [line.split()[0] for line in result.stdout.splitlines()]
    assert {"cpu-cycles", "instructions", "inst_retired"} <= set(names)
    assert "cache-misses" not in names


@PMU.check("su user -c 'tacho list hw sw'")
def test_list_shows_a_user_only_what_opens(result):
    assert "duration_time" in result.stdout
    assert "Hardware event" not in result.stdout and "Software event" not in result.stdout


@PMU.check("tacho stat -x';' -e '{instructions,inst_retired,r8,armv8_pmuv3*/event=8/}:u' true")
def test_four_names_of_one_event_count_the_same(result):
    [count] = set(counts(result.stderr))
    assert int(count) > 0 and len(counts(result.stderr)) == 4


@PMU.check("""
tacho stat -x';' -e kprobe:do_mkdirat,kretprobe:do_mkdirat mkdir /tmp/a /tmp/b /tmp/c
""")
def test_kprobes_count_exactly(result):
    assert counts(result.stderr) == ["3", "3"]
