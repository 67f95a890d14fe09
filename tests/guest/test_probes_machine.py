"""Kernel probes, lasting probes, and what is left after SIGKILL."""
import json
import re

import support
from guest import Guest

PROGRAMS = {"arguments": ["fetched.c", "-g"], "requests": ["requests.c"]}
MACHINE = Guest("amd64", perf=True, programs=PROGRAMS, libraries=["libtraceevent.so.1"])
ARM = Guest("arm64", programs=PROGRAMS)
LISTS = """
grep -q tracefs /proc/mounts || mount -t tracefs none /sys/kernel/tracing
lists() { cat /sys/kernel/tracing/uprobe_events /sys/kernel/tracing/kprobe_events; }
"""


@MACHINE.check(LISTS + """
tacho record -e 'uprobe:arguments:greet count,kprobe:vfs_read' \\
    sh -c 'echo $$ >up; exec sleep 60' &
until [ -s up ]; do usleep 20000; done
lists | wc -l
kill -9 $!
for i in $(seq 300); do [ -z "$(lists)" ] && break; usleep 20000; done
lists | wc -l
kill $(cat up) || true
""")
def test_nothing_is_left_after_sigkill(result):
    assert result.stdout.split() == ["2", "0"]


@MACHINE.check("""
set -e
tacho record -e 'kprobe:do_sys_openat2 dfd filename:ustring,kretprobe:do_sys_openat2 $retval' \\
    sh -c 'cat /no/such/file; true' 2>/dev/null
tacho script -F trace
""")
def test_the_kernels_parameters_by_name(result):
    assert re.search(r'dfd=-100 filename="/no/such/file"\n.* retval=-2\n', result.stdout)


@MACHINE.check("tacho latency --json do_nanosleep -- sh -c 'usleep 20000; usleep 500000; true'")
def test_the_latency_of_a_kernel_function(result):
    [function] = json.loads(result.stdout)["functions"]
    assert function["count"] == 2 and function["min_ms"] >= 19 and function["max_ms"] >= 499
    assert "blocked" in [cause["state"] for cause in function["slow"]]


@MACHINE.check(LISTS + """
set -e
tacho probe -n -x arguments 'greet count' >$OUT/dry
lists >>$OUT/dry
tacho probe -x arguments --add 'greet count' --add 'greet%return $retval:s32' -a sdt_shop:sale
tacho probe do_mkdirat dfd
! tacho probe -x arguments greet 2>$OUT/twice
tacho probe -l >$OUT/list
perf stat -x';' -o $OUT/counts -e probe_arguments:greet__return,sdt_shop:sale arguments
tacho record -e 'probe_arguments:*' arguments
tacho latency --json greet >$OUT/latency
tacho probe -d 'greet*' -d sale -d probe:do_mkdirat >$OUT/removed
lists >$OUT/left
tacho probe -F 'gre*' -x arguments >$OUT/functions
""")
def test_lasting_probes(result):
    out = {path.name: path.read_text() for path in result.out.iterdir()}
    assert re.fullmatch(r"p:probe_arguments/greet \S+:0x\w+ count=%si:s32\n", out["dry"])
    assert "exists" in out["twice"]
    assert {line.split()[0] for line in out["list"].splitlines()} == {
        "probe:do_mkdirat", "probe_arguments:greet", "probe_arguments:greet__return",
        "sdt_shop:sale"}
    assert re.findall(r"(?m)^(\d+);", out["counts"]) == ["10", "11"]
    assert json.loads(out["latency"])["functions"][0]["count"] == 10
    assert out["removed"].count("Removed event") == 4 and not out["left"]
    assert out["functions"] == "greet\n"


@MACHINE.check("su user -c 'tacho stat -e uprobe:arguments:greet arguments'", status=1)
def test_a_user_is_told_what_a_probe_needs(result):
    assert "root" in result.stderr


@ARM.check("""
set -e
tacho record -e 'uprobe:arguments:greet name:string count,uretprobe:arguments:greet $retval:s32' \\
    -e 'uretprobe:arguments:choose,sdt_shop:sale $arg1 what=$arg2:string' arguments
cp perf.data $OUT
tacho latency --json walk -- requests >$OUT/latency
""")
def test_arguments_returns_and_usdt_on_arm(result):
    text = support.tacho("script", "-f", "-i", result.out / "perf.data", "-F", "event,trace").stdout
    assert re.findall(r'name="world" count=(\d)', text) == list("0123456789")
    assert re.findall(r"retval=(\S+)", text)[:4] == ["0", "-1", "2", "-3"]
    assert text.count(":choose") == 10
    assert 'arg1=-9 what="apples"' in text and 'arg1=99 what="pears"' in text
    assert json.loads((result.out / "latency").read_text())["functions"][0]["count"] == 100
