"""Names on arm64, and under the kernel settings that only a guest may change."""
import collections

from guest import Guest

NAMES = Guest(programs={
    "program": ["replaced.c", "-fno-toplevel-reorder", "-Wl,--build-id=none"],
    "decoy": ["replaced.c", "-fno-toplevel-reorder", "-Wl,--build-id=none", "-DDECOY"],
    "jit": ["jit.c"],
})
RECORD = "tacho record -q -o perf.data -F 500 -e"
SHOW = "tacho script -f -G -F ip,sym"
COPY = "dd if=/dev/zero of=/dev/null bs=1 count=20000 2>/dev/null"


def counts(result):
    return collections.Counter(line.split()[1] for line in result.stdout.splitlines())


@NAMES.check(f"""
    cp $(which program) $(which decoy) .
    {RECORD} cpu-clock:u -- sh -c './program 150; cp decoy program' && {SHOW}""")
def test_a_program_that_is_overwritten(result):
    found = counts(result)
    assert found["really_hot"] > 10 and not found["never_called"]


@NAMES.check(f"{RECORD} cpu-clock:u -- jit dump >/dev/null && rm jit-*.dump && {SHOW}")
def test_reused_jit_code(result):
    found = counts(result)
    assert found["jit_second"] > found["jit_first"] > 0


@NAMES.check(f"{RECORD} cpu-clock:k -- {COPY} && {SHOW}")
def test_kernel_names(result):
    found = counts(result)
    assert any("read" in name for name in found) and not any(name[0] == "$" for name in found)


@NAMES.check(f"""
    before=$(cat /proc/sys/kernel/kptr_restrict)
    echo 2 >/proc/sys/kernel/kptr_restrict
    {RECORD} cpu-clock:k -- {COPY}
    echo $before >/proc/sys/kernel/kptr_restrict
    {SHOW}""")
def test_a_hidden_kernel_has_no_names_and_says_why(result):
    assert set(counts(result)) == {"[unknown]"}
    assert "kptr_restrict" in result.stderr
