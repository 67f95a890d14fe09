"""The tools under comparison, and the folder in which one benchmark runs them."""
import contextlib
import functools
import os
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
PROGRAMS = ROOT / "bench" / "programs"
BUILD = Path(os.environ.get("TACHO_BUILD", ROOT / "build")).resolve()
PEERS = Path(os.environ.get("PEERS_DIR", Path.home() / ".cache" / "tacho-peers"))
TACHO = "tacho"
# A command that has had this many seconds in a race sits out the remaining rounds.
RACE_BUDGET = 8
# One that runs for this long is stopped; its costs so far are a floor on the true ones.
TIME_LIMIT = 60
# What makes a program succeed at once, where that is not --version.
TRIALS = {"go": "version", "java": "-version", "javac": "-version", "pprof": "-help", "tmux": "-V"}

Word = str | int | Path
Command = Sequence[Word]


class Failed(Exception):
    """A command that a benchmark needs did not work."""


class Missing(Exception):
    """A program that a benchmark needs is not installed."""


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, children included
    memory: float  # peak RSS in bytes


@functools.cache
def find(name: str) -> str | None:
    """The first program of that name that runs with an empty home, as a dead shim does not."""
    trial = TRIALS.get(name, "--version")
    for folder in [f"{PEERS}/bin", f"{PEERS}/conda/bin", *os.get_exec_path()]:
        if not (path := shutil.which(name, path=folder)):
            continue
        with (tempfile.TemporaryDirectory() as home,
              contextlib.suppress(OSError, subprocess.SubprocessError)):
            subprocess.run([path, trial], cwd=home, env={**os.environ, "HOME": home}, check=True,
                           stdin=subprocess.DEVNULL, capture_output=True, timeout=TIME_LIMIT)
            return path
    return None


def need(name: str) -> str:
    if path := find(name):
        return path
    raise Missing(f"{name} is not installed")


def version(program: str) -> str:
    """The first line of its --version; empty if it does not run."""
    result = subprocess.run([program, "--version"], capture_output=True, text=True)
    return result.stdout.partition("\n")[0] if result.returncode == 0 else ""


@functools.cache
def perfs() -> dict[str, str]:
    """The path of each perf that works here, by a label such as "perf 6.1"."""
    paths = filter(None, map(find, ["perf", "perf-new"]))
    versions = {path: re.search(r"\d+\.\d+", version(path)) for path in paths}
    return {f"perf {found[0]}": path for path, found in versions.items() if found}


def tools() -> dict[str, str]:
    return {TACHO: str(BUILD / "tacho"), **perfs()}


def each_tool(*arguments: Word) -> dict[str, Command]:
    """The same command line for tacho and for each perf."""
    return {label: [path, *arguments] for label, path in tools().items()}


class Lab:
    """Commands run in `folder`, which is also their home, so no cache outlives a benchmark."""

    def __init__(self, folder: Path, scale: float) -> None:
        self.folder = folder
        self.scale = scale  # of the length of workloads: 1 for figures that are published
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("DEBUGINFOD_", "XDG_", "TACHO_THREADS"))}
        self.environment.update(HOME=str(folder), LC_ALL="C")
        self._measure = self.build(PROGRAMS / "measure.c")

    def run(self, *words: Word, keep_output: bool = True) -> subprocess.CompletedProcess[str]:
        command = [str(word) for word in words]
        result = subprocess.run(command, cwd=self.folder, env=self.environment, errors="replace",
                                stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL)
        if result.returncode != 0:
            raise Failed(f"{shlex.join(command)} exited {result.returncode}:\n{result.stderr}")
        return result

    def build(self, source: Path, *flags: Word, into: Path | None = None) -> Path:
        program = (into or self.folder) / source.stem
        self.run("gcc", "-O2", "-pthread", "-D_GNU_SOURCE", "-o", program, source, *flags)
        return program

    def cost(self, *words: Word) -> Cost:
        """Of one run, with its output thrown away."""
        report = self.folder / "cost"
        self.run(self._measure, report, TIME_LIMIT, *words, keep_output=False)
        return Cost(*map(float, report.read_text().split()))

    def race(self, commands: Mapping[str, Command], rounds: int = 5) -> dict[str, Cost]:
        """Median costs. The commands take turns, so that a change of load meets them all."""
        costs: dict[str, list[Cost]] = {label: [] for label in commands}
        for _ in range(rounds):
            for label, command in commands.items():
                if sum(cost.wall for cost in costs[label]) < RACE_BUDGET:
                    costs[label].append(self.cost(*command))
        return {label: Cost._make(statistics.median(column) for column in zip(*runs))
                for label, runs in costs.items()}

    def sample_count(self, tool: str, recording: Word) -> int:
        text = self.run(tool, "report", "--stats", "-i", recording).stdout
        if found := re.search(r"SAMPLE events: +(\d+)", text):
            return int(found[1])
        raise Failed(f"{recording} has no samples")
