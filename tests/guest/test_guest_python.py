"""CPython's frames on arm64."""
import gzip

import stacks
import support
from guest import Guest

ARM64 = Guest(python=True, files=[support.CASES / "split.py"])


@ARM64.check("tacho record -q -e cpu-clock -g -F 200 -o perf.data -- python3 /job/split.py 2\n"
             f"tacho script {' '.join(stacks.FIELDS)} | gzip >$OUT/stacks\n")
def test_python_and_c_are_in_one_stack(result):
    found = stacks.parse(gzip.decompress((result.out / "stacks").read_bytes()).decode())
    stacks.assert_true(found, r"^_start;.*;<module>;main;(parse|render|.+;rank);leaf", ";leaf")
    assert stacks.share(found, ";main;parse;leaf", among=";leaf") > 0.5
    assert stacks.share(found, ";main;") > 0.5
