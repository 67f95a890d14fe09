"""The views on an arm64 host, and the annotation of a running kernel."""
import re

from guest import Guest

GUEST = Guest(programs={"callers": ["callers.c", "-g"], "faults": ["faults.c"]},
              libraries=["libcapstone.so.4"])


@GUEST.check("""
tacho flame -q -e cpu-clock --keep perf.data -o $OUT/flame.html callers 2
tacho annotate leaf
""")
def test_a_program_is_drawn_and_annotated(result):
    page = (result.out / "flame.html").read_text()
    assert '"parse"' in page and "◐" in page
    assert re.search(r"\^ b\.\w+ +#0x\w+ <leaf\+0x\w+>", result.stdout)
    assert re.search(r"Hottest lines:\n.* spin\.h:\d+", result.stdout)


@GUEST.check("""
tacho record -q -o perf.data -e cpu-clock:k faults 5000
tacho annotate --percent-limit 1
""")
def test_the_kernel_is_read_from_its_memory(result):
    assert " in [kernel.kallsyms]: " in result.stdout
    assert re.search(r" ffff\w+: .* bl +#0xffff\w+ <\w+>", result.stdout)
