"""The readers survive damage to a real program's memory. `make fuzz` goes on from here."""
import os
import pathlib
import random
import re

import pytest

import host
import support
from support import CASES


@pytest.mark.parametrize("runtime, program", [
    *((python, "split.py") for python in
      filter(None, ["/usr/bin/python3", *os.environ.get("TACHO_TEST_PYTHON", "").split(":")])),
    ("java", "java/Split.java"), ("node", "split.js")])
def test_damage_is_survived(runtime, program):
    host.need_perf_events()
    chance = random.Random(1)
    for number in range(500):
        damages = chance.choice([1, 2, 8, 32])
        pathlib.Path(str(number)).write_bytes(chance.randbytes(1 + 8 * damages))
    command = f"exec {runtime if '/' in runtime else support.peer(runtime)} {CASES / program} 1000"
    result = support.run(support.BUILD / "tests" / "fuzz" / "fuzz_runtime", *range(500),
                         env={**os.environ, "FUZZ_PROGRAMS": command})
    assert re.search(r"(?m)^[1-9]\d* frames, from", result.stderr)
