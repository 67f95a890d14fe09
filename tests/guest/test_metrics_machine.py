"""/metrics by CPU and by cgroup, across hotplug, and the series of a whole machine."""
import pytest

from guest import Guest
from scraping import series_of

MACHINE = Guest("amd64", cpus=3, append="maxcpus=2", programs=["faults.c"],
                libraries=["libmicrohttpd.so.12"])


def served(options, steps):
    """`scrape NAME` among the steps saves /metrics."""
    return f"""set -e
ip link set lo up
grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
root=$(awk '$3 == "cgroup2" {{ print $2; exit }}' /proc/mounts)
mkdir $root/red $root/'b"ue'
(umask 077; echo secret >token)
scrape() {{ wget -q -O $OUT/$1 'http://127.0.0.1:8226/metrics?token=secret'; }}
inside() {{ (echo 0 >$root/$1/cgroup.procs; exec faults $2); }}
turn() {{
    said=$(wc -l <$OUT/said)
    echo $2 >/sys/devices/system/cpu/cpu$1/online
    for try in $(seq 30); do [ $(wc -l <$OUT/said) -gt $said ] && break; sleep 0.1; done
    scrape settled
}}
tacho serve --token-file token {options} 2>$OUT/said & server=$!
until grep -q 'serving at' $OUT/said; do kill -0 $server; sleep 0.1; done
{steps}
kill $server; wait $server
rmdir $root/red $root/'b"ue'
"""


def scraped(result, name):
    return series_of((result.out / name).read_text())


@MACHINE.check(served("-a -e faults --dir series", """scrape 0; taskset 2 faults 20000; scrape 1
turn 1 0; scrape 2; turn 1 1; scrape 3; taskset 2 faults 30000; scrape 4
turn 2 1; scrape 5; taskset 4 faults 40000; turn 2 0; scrape 6""") +
               "tacho report --stdio --no-children -g none -s comm -i series")
def test_counters_never_fall_across_hotplug(result):
    scrapes = [scraped(result, str(step)) for step in range(7)]
    for before, after in zip(scrapes, scrapes[1:]):
        assert all(after[name] >= value for name, value in before.items() if "_total" in name)

    def growth(cpu, first, last):
        name = f'tacho_faults_total{{event="faults",cpu="{cpu}"}}'
        return scrapes[last][name] - scrapes[first][name]

    assert growth(1, 0, 1) == pytest.approx(22_500, abs=2500)
    assert growth(1, 3, 4) == pytest.approx(32_500, abs=2500)
    assert growth(2, 5, 6) == pytest.approx(42_500, abs=2500)
    assert " faults" in result.stdout


@MACHINE.check(served("""-a -e faults,cs --for-each-cgroup 'red,b"ue'""",
                      """inside red 300; inside 'b"ue' 700; faults 900; scrape all"""))
def test_each_cgroup_has_its_own_series(result):
    found = scraped(result, "all")
    assert [found[f'tacho_faults_total{{event="faults",cgroup="{name}"}}']
            for name in ("red", r'b\"ue')] == pytest.approx([400, 800], abs=100)


@MACHINE.check(served("-G red -e cs -e faults", "inside red 300; faults 900; scrape all"))
def test_every_event_counts_in_the_targets_cgroup(result):
    assert scraped(result, "all")['tacho_faults_total{event="faults",cgroup="red"}'] == (
        pytest.approx(400, abs=100))
