"""What an ordinary user's rings come to, with the locked memory that a large machine leaves."""
import json
import os
import re
import resource

import pytest

import host

pytestmark = [pytest.mark.perf_events, pytest.mark.root]


# The usual 'ulimit -l' is 8 MiB however many CPUs share it. Older systems give 64 KiB.
@pytest.mark.parametrize("limit, cpus, size", [(8192, 64, 512), (8192, 128, 512), (8192, 384, 512),
                                               (64, 64, 256)])
def test_the_samples_ring_shrinks_last_and_doctor_agrees(user, limit, cpus, size):
    if host.paranoid_level() < 0 or resource.getpagesize() != 4096:
        pytest.skip("locked memory has no limit here, or comes in larger pages")
    with open("/proc/sys/kernel/perf_event_mlock_kb") as setting:
        if int(setting.read()) != 516:
            pytest.skip("kernel.perf_event_mlock_kb is not the default")
    share = limit * 1024 * os.cpu_count() // cpus
    user.folder.chmod(0o777)
    # All processes of a user share the allowance, so this one is a user that no other test is.
    options = {"user": 2_000_000 + os.getpid(),
               "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (share, share))}

    messages = user.tacho("record", "-g", "-e", "cpu-clock:u", "true", **options).stderr
    found = {each["check"]: each["found"]
             for each in json.loads(user.tacho("doctor", "--json", **options).stdout)}
    assert re.findall(r"each ring has (\d+) KiB", messages) == ([] if size == 512 else [str(size)])
    assert f"rings of {size} KiB fit" in found["locked memory"]
