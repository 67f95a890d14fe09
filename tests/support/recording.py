"""Steers `tacho record` and tests/cases/puppet.c step by step, and reads what was recorded."""
import collections
import contextlib
import os
import re
import signal
import subprocess
import time

import support

EVERY_FAULT = ("-e", "page-faults:u", "-c", "1")


def record(*words, **options):
    """Into perf.data, which is not the default while stdout is a pipe."""
    return support.tacho("record", "-o", "perf.data", *words, **options)


def functions(path="perf.data", tool=support.TACHO):
    """How many samples fell in each function."""
    text = support.run(tool, "script", "-i", path, "-G", "-F", "ip,sym").stdout
    return collections.Counter(line.split(None, 1)[1].strip() for line in text.splitlines())


def stacks(path="perf.data", tool=support.TACHO):
    """Each sample's event, its period, and its functions from the innermost."""
    text = support.run(tool, "script", "-i", path, "-F", "period,event,ip,sym").stdout
    for sample in text.split("\n\n"):
        if head := re.match(r"\s*(\d+) +(\S+):", sample):
            yield head[2], int(head[1]), re.findall(r"(?m)^\t\s*[0-9a-f]+ (.*\S)", sample)


def record_counts(path="perf.data", tool=support.TACHO):
    """How many records there are of each type, such as "SAMPLE"."""
    text = support.run(tool, "report", "--stats", "-i", path).stdout
    counts = collections.Counter()
    for kind, count in reversed(re.findall(r"(\w+) events: +(\d+)", text)):
        counts[kind] = int(count)
    return counts


def quality(path="perf.data"):
    """All that `report` says of a recording."""
    result = support.tacho("report", "--stdio", "-i", path)
    return result.stdout + result.stderr


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Puppet:
    """The stdin and stdout of a puppet, which may be those of a recorder that launched it."""

    def __init__(self, process):
        self.process = process
        self.pid = int(process.stdout.readline())

    def __call__(self, deed, count=0):
        print(deed, count, file=self.process.stdin, flush=True)
        self.pid = int(self.process.stdout.readline())


@contextlib.contextmanager
def puppet(program):
    with support.start(program, stdin=subprocess.PIPE) as process:
        yield Puppet(process)


class Recorder:
    def __init__(self, process, commands, acks):
        self.process = process
        self.commands = commands
        self.acks = acks
        self.command("ping")

    def command(self, text):
        self.commands.write(f"{text}\n".encode())
        assert self.acks.read(5) == b"ack\n\0", self.process.stderr.read()

    @contextlib.contextmanager
    def frozen(self):
        """Nothing drains the rings in the meantime."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        yield
        self.process.send_signal(signal.SIGCONT)

    def end(self, status=0):
        """Ends a launched puppet's input, waits for the recorder, and gives its messages."""
        messages = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == status, messages
        return messages

    def stop(self):
        self.command("stop")
        return self.end()


@contextlib.contextmanager
def recorder(*words, start=support.start, **options):
    """A Recorder that has begun to record into perf.data."""
    (their_commands, commands), (acks, their_acks) = os.pipe(), os.pipe()
    with (open(commands, "wb", 0) as commands, open(acks, "rb", 0) as acks,
          start(support.TACHO, "record", "-o", "perf.data", "--control",
                f"fd:{their_commands},{their_acks}", *words, stdin=subprocess.PIPE,
                pass_fds=(their_commands, their_acks), **options) as process):
        os.close(their_commands)
        os.close(their_acks)
        yield Recorder(process, commands, acks)


@contextlib.contextmanager
def recorded_puppet(program, *words, **options):
    """A Recorder, and the Puppet that it has launched."""
    with recorder(*words, "--", program, **options) as running:
        yield running, Puppet(running.process)
