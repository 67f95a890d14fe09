"""A model of recording 256 busy CPUs"""
# Each of 256 threads gets a ring of the size that a CPU of such a machine would get. They fill
# their rings by half while the recorder is stopped, and rest while it works them off, as it would
# at each wake on that machine. A second tacho samples the recorder, which shows each stage's CPU
# time.
import contextlib
import os
import signal
import subprocess
from typing import IO, Iterator, NamedTuple

from harness.lab import PROGRAMS, TACHO, Failed, Lab, Missing, Word, tools
from harness.table import Row, Target, number, percent

CPUS = 256
DEFAULT_RATE = 1000
# The threads are sampled ten times as fast, so that the rings fill sooner.
PERIOD_US = 100
SAMPLES_A_WAKE = 8
WARMING_WAKES = 3
# On such a machine, as many threads copy stacks, and as many unwind them.
THREADS = 8
MERGE, COPY, OWNER, UNWIND = "merge", "copy", "order and write", "unwind"


class Recorder(NamedTuple):
    process: subprocess.Popen[bytes]
    commands: IO[bytes]
    acks: IO[bytes]

    def command(self, text: str) -> None:
        self.commands.write(f"{text}\n".encode())
        if self.acks.read(5) != b"ack\n\0":
            raise Failed(f"the recorder did not answer '{text}'")


@contextlib.contextmanager
def recorder(lab: Lab, *words: Word) -> Iterator[Recorder]:
    (their_commands, our_commands), (our_acks, their_acks) = os.pipe(), os.pipe()
    command = [tools()[TACHO], "record", "-q", "--control", f"fd:{their_commands},{their_acks}",
               *map(str, words)]
    with (subprocess.Popen(command, cwd=lab.folder, env=lab.environment,
                           pass_fds=(their_commands, their_acks)) as process,
          open(our_commands, "wb", 0) as commands, open(our_acks, "rb", 0) as acks):
        os.close(their_commands)
        os.close(their_acks)
        running = Recorder(process, commands, acks)
        try:
            running.command("ping")
            yield running
        finally:
            process.send_signal(signal.SIGCONT)
            process.terminate()


def wakes_replay(program: subprocess.Popen[bytes], running: Recorder, count: int) -> None:
    assert program.stdin and program.stdout
    for _ in range(count):
        running.process.send_signal(signal.SIGSTOP)
        program.stdin.write(b"%d\n" % (SAMPLES_A_WAKE * PERIOD_US))
        program.stdout.readline()
        running.process.send_signal(signal.SIGCONT)
        running.command("snapshot")


def stage_of(stack: list[str]) -> str | None:
    """By the work and not by the thread, since one that waits for others takes a share of theirs.

    Looks at /proc are no cost of a sample: they are paced to take 0.5% of the time.
    """
    marks = [("copies_make", COPY), ("batch_run", UNWIND), ("pool_work", UNWIND),
             ("drain_run", MERGE), ("drain_snapshot", MERGE), ("live_describe_mapping", None)]
    return next((stage for function, stage in marks if function in stack), OWNER)


def sample_costs(lab: Lab, frames: int, frame_size: int) -> dict[str, float]:
    """Nanoseconds of CPU time, by stage."""
    tacho, wakes = tools()[TACHO], max(2, round(25 * lab.scale))
    bursts = lab.build(PROGRAMS / "bursts.c", f"-DFRAME_SIZE={frame_size}")
    with subprocess.Popen([bursts, str(CPUS), str(frames)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0) as program:
        if not program.stdout or not program.stdout.readline():
            raise Failed(f"cannot start {CPUS} threads")
        with recorder(lab, "-o", "perf.data", "-g", "-e", "cpu-clock", "-c", PERIOD_US * 1000,
                      "--sample-cpu", "--threads=2", "--per-thread", "-p", program.pid) as running:
            wakes_replay(program, running, WARMING_WAKES)
            with recorder(lab, "-o", "own.data", "-g", "-e", "cpu-clock", "-F", 3000, "-p",
                          running.process.pid):
                wakes_replay(program, running, wakes)
    samples = lab.sample_count(tacho, "perf.data") * wakes / (wakes + WARMING_WAKES)
    costs = dict.fromkeys([MERGE, COPY, OWNER, UNWIND], 0.0)
    text = lab.run(tacho, "script", "-i", "own.data", "-F", "period,ip,sym").stdout
    for period, *stack in map(str.split, filter(str.strip, text.split("\n\n"))):
        if stage := stage_of(stack):
            costs[stage] += int(period) / samples
    return costs


def replay(lab: Lab) -> Iterator[Row]:
    if os.geteuid() != 0:
        raise Missing(f"{CPUS} rings need root's locked memory")
    for frames, frame_size in (30, 256), (60, 512):
        costs = sample_costs(lab, frames, frame_size)
        name = f"{frames} frames of {frame_size} bytes"
        yield Row(f"{name}: nanoseconds a sample", number, costs, compared=False)
        for thread, cost in (("drain", costs[MERGE] + costs[COPY] / THREADS),
                             ("owner", costs[OWNER] + costs[UNWIND] / THREADS)):
            yield Row(f"{name}: the {thread} thread's load, by the model", percent,
                      {"model": cost * CPUS * DEFAULT_RATE / 1e9}, Target(high=1))


BENCHMARKS = [replay]
