"""What every other guest test relies on."""
from guest import Guest

GUEST = Guest(programs=["faults.c"], libraries=["libtraceevent.so.1"])


@GUEST.check("uname -m; faults 1 && su user -c 'tacho --version'")
def test_the_cross_build_runs(result):
    assert result.stdout.startswith("aarch64\ntacho ")


@GUEST.check("""
echo 0 >/sys/devices/system/cpu/cpu1/online
echo -1 >/proc/sys/kernel/perf_event_paranoid
echo complaint >&2
ls /lib >$OUT/libraries
exit 7
""", status=7)
def test_results_come_back(result):
    assert result.stderr == "complaint\n"
    assert "libtraceevent.so.1" in (result.out / "libraries").read_text().split()


@GUEST.check("cat /sys/devices/system/cpu/online /proc/sys/kernel/perf_event_paranoid")
def test_settings_are_restored(result):
    assert result.stdout == "0-1\n3\n"
