"""Always on: what `tacho serve` costs, and whether it stays flat"""
import contextlib
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import Iterator

from harness.lab import CASES, PROGRAMS, TACHO, Failed, Lab, Word, tools
from harness.table import Row, Target, megabytes, number, ratio_at_most

MAX_SHARES = {20: 0.0025, 99: 0.0075}
SCRAPE_SECONDS = 10
SOAK_SECONDS = 20 * 60
# At this rate the interrupts stand out from what the machine takes anyway.
CLEAR_RATE = 2000
# The kernel's names are read once, at its first sample, which is no part of the steady cost.
IN_KERNEL = "timeout 0.5 cat /dev/zero >/dev/null"


def fine_percent(value: float) -> str:
    return f"{value:.2%}"


class Server:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.proc = Path(f"/proc/{process.pid}")
        said = process.stderr.readline() if process.stderr else ""
        if not (found := re.search(r"serving at (\S+)\?(\S+)", said)):
            raise Failed(said)
        self.root, self.token = found.groups()

    def get(self, path: str, arguments: str = "") -> None:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.root}{path}?{self.token}&{arguments}") as answer:
            answer.read()

    def scrape(self, seconds: int) -> None:
        self.get("debug/pprof/profile", f"seconds={seconds}")

    def cpu_time(self) -> float:
        return sum(int(path.read_text().split()[0])
                   for path in self.proc.glob("task/*/schedstat")) / 1e9

    def memory(self, field: str) -> float:
        return int(re.findall(rf"{field}:\s+(\d+)", (self.proc / "status").read_text())[0]) * 1024

    def fds(self) -> int:
        return len(os.listdir(self.proc / "fd"))


@contextlib.contextmanager
def serve(lab: Lab, *words: Word) -> Iterator[Server]:
    command = [str(word) for word in (tools()[TACHO], "serve", "--listen", ":0", *words)]
    with subprocess.Popen(command, cwd=lab.folder, env=lab.environment, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          start_new_session=True) as process:
        try:
            yield Server(process)
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def interrupt_cost(lab: Lab, program: Path) -> float:
    """The seconds that one sample takes from a program with 40 KiB of stack."""
    workload: list[Word] = [program, str(lab.scale)]
    sampler: list[Word] = [tools()[TACHO], "serve", "--listen", ":0", "-F", CLEAR_RATE]
    sampled, alone = [], []
    for _ in range(5):
        sampled.append(float(lab.run(*sampler, *workload).stdout))
        alone.append(float(lab.run(*workload).stdout))
    return (min(sampled) - min(alone)) / CLEAR_RATE


def cost(lab: Lab) -> Iterator[Row]:
    """A share of the CPUs, all of which are busy, while a store scrapes without pause."""
    program, cpus = lab.build(PROGRAMS / "stolen.c"), len(os.sched_getaffinity(0))
    seconds = max(1, round(SCRAPE_SECONDS * lab.scale))
    each = interrupt_cost(lab, program)
    for rate, max_share in MAX_SHARES.items():
        with serve(lab, "-F", rate, "sh", "-c",
                   f"{IN_KERNEL}; " + f"{program} 60 & " * cpus + "wait") as server:
            server.scrape(2)
            before = server.cpu_time()
            for _ in range(2):
                server.scrape(seconds)
            own = (server.cpu_time() - before) / (2 * seconds * cpus)
            peak = server.memory("VmHWM")
        name = f"`serve` at {rate} Hz on {cpus} busy CPUs"
        yield Row(f"{name}: their time", fine_percent,
                  {TACHO: own + each * rate, "its threads": own, "interrupts": each * rate},
                  Target(high=max_share), compared=False)
        yield Row(f"{name}: peak RSS", megabytes, {TACHO: peak}, Target(high=100e6))


def soak(lab: Lab) -> Iterator[Row]:
    """The history is small, so that it is full, and memory flat, from the first minutes on."""
    library = lab.build(CASES / "plugins.c", "-shared", "-fPIC", "-DPLUGIN=plugin")
    jits = (f"while :; do {lab.build(CASES / 'jit_churn.c')} 5000 & wait $!; "
            "rm -f /tmp/perf-$!.map; sleep 1; done")
    memory: list[float] = []
    fds: list[float] = []
    with serve(lab, "--history-size", "512K", "sh", "-c", f'{jits} & exec "$@"', "sh",
               sys.executable, CASES / "turnover.py", lab.build(CASES / "puppet.c"),
               library) as server:
        end = time.monotonic() + SOAK_SECONDS * lab.scale
        while time.monotonic() < end:
            print("\n" * 20, file=server.process.stdin, flush=True)
            server.scrape(2)
            server.get("")
            server.get("flame", "time=1s&base=before")
            memory.append(server.memory("VmRSS"))
            fds.append(server.fds())
        peak = server.memory("VmHWM")
    name, half = "`serve` through twenty minutes of execs, JITs and scrapes", len(memory) // 2
    for what, unit, figures in ("RSS", megabytes, memory), ("fds", number, fds):
        yield Row(f"{name}: most {what}", unit,
                  {"second half": max(figures[half:]),
                   "first half": max(figures[:half])}, ratio_at_most(1.1))
    yield Row(f"{name}: peak RSS", megabytes, {TACHO: peak}, Target(high=100e6))


BENCHMARKS = [cost, soak]
