"""Recording for long: programs, files and JIT code that come and go"""
import re
import sys
from typing import Iterator

from harness.lab import CASES, TACHO, Command, Failed, Lab, Word, tools
from harness.table import Row, Target, megabytes, number, ratio_at_most

RECORD: Command = ["record", "-o", "perf.data", "-g"]
CONSUMERS: dict[str, Command] = {"record": RECORD, "top": ["top", "-g"]}
PROBE = "grep VmHWM /proc/$PPID/status >&2; echo fds $(ls /proc/$PPID/fd | wc -l) >&2"


def footprint(lab: Lab, words: Command, *command: Word) -> tuple[float, float]:
    """tacho's peak RSS in bytes and its open fds, once the command has run under it."""
    text = lab.run(tools()[TACHO], *words, "--", "sh", "-c", f'"$@"; {PROBE}', "sh",
                   *command).stderr
    if found := re.search(r"VmHWM:\s+(\d+).*fds (\d+)", text, re.DOTALL):
        return int(found[1]) * 1024, int(found[2])
    raise Failed(text)


def deleted_programs(lab: Lab) -> Iterator[Row]:
    for name, words in CONSUMERS.items():
        text = lab.run("unshare", "-m", CASES / "pinned.sh", tools()[TACHO], *words, "--").stdout
        yield Row(f"`pinned.sh` under `{name}`: file systems unmounted", number,
                  {TACHO: text.count("unmounted")}, Target(low=1))


def distinct_programs(lab: Lab) -> Iterator[Row]:
    program = lab.build(CASES / "puppet.c", "-static", "-Wl,--build-id=sha1")
    for name, words in CONSUMERS.items():
        long, short = (footprint(lab, words, sys.executable, CASES / "distinct.py",
                                 int(count * lab.scale), program, "spin", 1)
                       for count in (1500, 150))
        title = f"`{name}`, ten times the distinct programs"
        yield Row(f"{title}: peak RSS", megabytes, {"long": long[0], "short": short[0]},
                  ratio_at_most(1.5))
        yield Row(f"{title}: fds", number, {"long": long[1], "short": short[1]}, Target(high=200))


def jit_churn(lab: Lab) -> Iterator[Row]:
    program = lab.build(CASES / "jit_churn.c")
    series: Command = [*RECORD, "--switch-output=1s"]
    for name, words in [*CONSUMERS.items(), ("record --switch-output=1s", series)]:
        long, short = (footprint(lab, words, program, int(count * lab.scale))[0]
                       for count in (1_500_000, 300_000))
        yield Row(f"`{name}`, five times the JIT functions: peak RSS", megabytes,
                  {"long": long, "short": short}, Target(high=100e6))


def size_limit(lab: Lab) -> Iterator[Row]:
    lab.run(tools()[TACHO], "record", "-o", "sized", "--switch-output=128K",
            lab.build(CASES / "jit_churn.c"), int(1_500_000 * lab.scale))
    yield Row("`--switch-output=128K` over a JIT: bytes of the largest file", number,
              {TACHO: max(path.stat().st_size for path in lab.folder.glob("sized.*"))},
              Target(high=1.1 * 128 * 1024))


def many_files(lab: Lab) -> Iterator[Row]:
    library = lab.build(CASES / "plugins.c", "-shared", "-fPIC", "-DPLUGIN=plugin")
    rounds = ('p=$1; n=$2; shift 2; for i in $(seq $n); do echo; sleep .03; kill -USR2 $p; done'
              ' | "$@"')
    long, short = (footprint(lab, [*RECORD, "--switch-output"], "sh", "-c",
                             f'set -- $(cut -d" " -f4 /proc/$PPID/stat) "$@"; {rounds}', "sh",
                             int(count * lab.scale), sys.executable, CASES / "turnover.py",
                             lab.build(CASES / "puppet.c"), library) for count in (200, 40))
    title = "five times the files, over execs, dlopens and a JIT"
    yield Row(f"{title}: peak RSS", megabytes, {"long": long[0], "short": short[0]},
              ratio_at_most(1.25))
    yield Row(f"{title}: fds", number, {"long": long[1], "short": short[1]}, ratio_at_most(1.25))


BENCHMARKS = [deleted_programs, distinct_programs, jit_churn, size_limit, many_files]
