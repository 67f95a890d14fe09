"""Recordings that the distribution's perf makes from tests/cases, once, into build/bench/."""
import re
import shutil
import sys
from pathlib import Path
from typing import Callable, NamedTuple

from harness.lab import BUILD, CASES, PROGRAMS, ROOT, Command, Lab, need

STORE = BUILD / "bench"
# Where a JIT leaves its names, and where every reader looks for them.
JIT_MAPS = Path("/tmp")


def compile_templates() -> Command:
    return [need("clang++"), "-std=c++17", "-O2", "-c", CASES / "templates.cpp", "-o", "/dev/null"]


def _python(lab: Lab, rounds: int) -> Command:
    interpreter = lab.run(need("python3"), "-c", "import sys; print(sys.executable)").stdout
    return [interpreter.strip(), CASES / "mixed.py", rounds]


def _clang(lab: Lab, rounds: int) -> Command:
    return ["sh", "-ec", f'for _ in $(seq {rounds}); do "$@"; done', "-", *compile_templates()]


def _gcc(lab: Lab, rounds: int) -> Command:
    """Many short processes. A round compiles one of tacho's own files."""
    sources = sorted((ROOT / "src" / "base").glob("*.c"))
    script = 'for source; do gcc -O2 -D_GNU_SOURCE -I"$0" -c "$source" -o /dev/null; done'
    return ["sh", "-ec", script, ROOT / "src", *(sources[i % len(sources)] for i in range(rounds))]


def _node(lab: Lab, rounds: int) -> Command:
    return [need("node"), "--perf-basic-prof", CASES / "objects.js", rounds]


def _callers(lab: Lab, rounds: int) -> Command:
    program = STORE / "callers"
    if not program.exists():
        lab.build(CASES / "callers.c", "-fno-omit-frame-pointer", into=STORE)
    return [program, rounds]


def _wander(depth: int) -> Callable[[Lab, int], Command]:
    def workload(lab: Lab, rounds: int) -> Command:
        program = STORE / "wander"
        if not program.exists():
            lab.build(PROGRAMS / "wander.c", "-fno-omit-frame-pointer", into=STORE)
        return [program, depth, rounds]
    return workload


class Recipe(NamedTuple):
    name: str
    title: str
    workload: Callable[[Lab, int], Command]  # for a number of rounds
    trial_rounds: int  # enough to tell how many samples a round gives
    call_graph: str
    frequency: int
    samples: int  # about


PYTHON = Recipe("python", "CPython, DWARF", _python, 2, "dwarf", 4000, 24_000)
CLANG = Recipe("clang", "clang++, DWARF", _clang, 1, "dwarf", 4000, 34_500)
NODE = Recipe("node", "Node, frame pointers", _node, 8, "fp", 25_000, 370_000)
JUNK = Recipe("junk", "clang++, junk stacks", _clang, 1, "fp", 50_000, 1_000_000)
GCC = Recipe("gcc", "a build with gcc", _gcc, 8, "fp", 20_000, 150_000)
TINY = Recipe("tiny", "one run of gcc", _gcc, 1, "fp", 4000, 1)
CALLERS = Recipe("callers", "callers.c, frame pointers", _callers, 20, "fp", 25_000, 500_000)
DISTINCT = Recipe("distinct", "random stacks of 11 calls", _wander(11), 200, "fp", 50_000,
                  1_300_000)
DISTINCT_DEEP = Recipe("distinct-deep", "random stacks of 24 calls", _wander(24), 200, "fp", 50_000,
                       1_300_000)


class Recording(NamedTuple):
    path: Path
    title: str
    samples: int


def _record(lab: Lab, recipe: Recipe, samples: int, folder: Path) -> None:
    print(f"recording {recipe.title} into {folder}", file=sys.stderr)
    perf = need("perf")
    folder.mkdir(parents=True, exist_ok=True)
    part = folder / "unfinished.data"
    record: Command = [perf, "record", "--no-buildid-cache", "--no-bpf-event", "-e", "cpu-clock",
                       "-F", recipe.frequency, "--call-graph", recipe.call_graph, "-o", part, "--"]
    # Sampling slows the workload, so only a recording tells how many samples a round gives.
    lab.run(*record, *recipe.workload(lab, recipe.trial_rounds))
    rounds = max(1, round(samples * recipe.trial_rounds / lab.sample_count(perf, part)))
    if rounds != recipe.trial_rounds:
        part.unlink()
        lab.run(*record, *recipe.workload(lab, rounds))
    tasks = lab.run(perf, "script", "-G", "-F", "pid", "-i", part).stdout
    for pid in set(re.findall(r"\d+", tasks)) if recipe.workload is _node else ():
        if (jit_map := JIT_MAPS / f"perf-{pid}.map").exists():
            shutil.copy(jit_map, folder)
    part.rename(folder / "perf.data")


def get(lab: Lab, recipe: Recipe, share: float = 1) -> Recording:
    """The recording, or one with that share of its samples."""
    samples = round(recipe.samples * share * lab.scale)
    path = STORE / f"{recipe.name}-{samples}" / "perf.data"
    if not path.exists():
        _record(lab, recipe, samples, path.parent)
    for jit_map in path.parent.glob("perf-*.map"):
        if not (JIT_MAPS / jit_map.name).exists():
            shutil.copy(jit_map, JIT_MAPS)
    count = lab.sample_count(need("perf"), path)
    title = f"{recipe.title} ({count:,} samples, {path.stat().st_size / 1e6:.0f} MB)"
    return Recording(path, title, count)
