"""`serve` on a whole machine and on a cgroup, with the labels of containers."""
import re

from guest import Guest
from serving import Profile

MACHINE = Guest("amd64", cpus=3, append="maxcpus=2", programs=["callers.c", "puppet.c"],
                libraries=["libmicrohttpd.so.12"])
ID = "0123456789abcdef" * 4
DOCKER, LXC = f"/served/docker-{ID}.scope", "/served/lxc.payload.web/init.scope"

# One program is there before the server, and the other's cgroup is made after it.
SCRIPT = f"""set -e
ip link set lo up
grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup
root=$(awk '$3 == "cgroup2" {{ print $2; exit }}' /proc/mounts)
inside() {{ mkdir -p $root$1; echo 0 >$root$1/cgroup.procs; shift; exec "$@"; }}
inside {DOCKER} callers 1000000 & pids=$!
puppet spin 100000000 & pids="$pids $!"
until [ -e $root{DOCKER} ]; do sleep 0.1; done
(umask 077; echo secret >token)
tacho serve --listen :8226 --token-file token $target 2>$OUT/said & server=$!
until grep -q 'serving at' $OUT/said; do kill -0 $server; sleep 0.1; done
inside {LXC} callers 1000000 & pids="$pids $!"
until grep -q callers /proc/$!/comm; do sleep 0.1; done
eval "$before_scrape"
wget -q -O $OUT/profile "http://127.0.0.1:8226/debug/pprof/$kind?seconds=3&token=secret"
kill $server; wait $server
kill $pids; wait
find $root/served -depth -type d -exec rmdir {{}} ';'
"""


def labels_of(profile, process):
    return {(sample.labels["cgroup"], sample.labels.get("container"))
            for sample in profile.samples if sample.labels["process"] == process}


@MACHINE.check("target=-a kind=profile\n" + SCRIPT)
def test_every_process_has_its_cgroup_and_container(result):
    profile = Profile((result.out / "profile").read_bytes())
    assert labels_of(profile, "callers") == {(DOCKER, ID), (LXC, "web")}
    assert labels_of(profile, "puppet") == {("/", None)}
    assert profile.count("parse") > 0 and profile.count("spinning") > 0
    assert all(sample.labels.get("pid") for sample in profile.samples)
    assert all(address < 1 << 63 for address in profile.addresses())
    assert not re.search(r"ffff[0-9a-f]{12}", " ".join(profile.strings))


@MACHINE.check("target='-G served' kind=profile\n" + SCRIPT)
def test_a_cgroup_has_those_below_it_and_no_other(result):
    profile = Profile((result.out / "profile").read_bytes())
    assert {sample.labels["process"] for sample in profile.samples} == {"callers"}
    assert labels_of(profile, "callers") == {(DOCKER, ID), (LXC, "web")}


@MACHINE.check("target='-G served --off-cpu' kind=wall\n" + SCRIPT)
def test_the_wall_time_of_a_cgroup(result):
    profile = Profile((result.out / "profile").read_bytes())
    assert {sample.labels["process"] for sample in profile.samples} == {"callers"}
    assert labels_of(profile, "callers") == {(DOCKER, ID), (LXC, "web")}
    assert 0.5 < sum(sample.value for sample in profile.samples) / (2 * profile.duration) < 1.5


@MACHINE.check("""target=-a kind=profile
before_scrape='echo 1 >/sys/devices/system/cpu/cpu2/online; taskset -p 4 $!
    until grep -q "CPU 2" $OUT/said; do kill -0 $server; sleep 0.1; done'
""" + SCRIPT)
def test_a_cpu_that_arrives_is_sampled(result):
    assert (LXC, "web") in labels_of(Profile((result.out / "profile").read_bytes()), "callers")
