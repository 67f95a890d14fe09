"""Recordings whose every sample a test chooses, for exact figures and for absent hardware.

All code is in a made-up kernel, so a function can have any name: `words` passes its kallsyms.
"""
import pathlib
import struct

KERNEL = 0xffffffff81000000
FUNCTION_SIZE = 0x100
CPU_CLOCK, PAGE_FAULTS, CYCLES, BPF_OUTPUT = (1, 0), (1, 2), (0, 0), (1, 10)
RAW, BRANCHES, MEMORY = 1 << 10, 1 << 11, 1 << 3 | 1 << 15 | 1 << 24

_USUAL = 1 << 0 | 1 << 1 | 1 << 2 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 16
_CONTEXT_KERNEL = 2**64 - 128


def record(kind, body, misc=0):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class Recording:
    def __init__(self, path="made.data", events=(("cpu-clock", CPU_CLOCK),), fields=0):
        self.path, self.fields = pathlib.Path(path), _USUAL | fields
        self.functions, self.threads, self.time = ["_text"], set(), 0
        self.data = b"PERFILE2" + struct.pack("<Q", 16)
        for number, (_, (kind, config)) in enumerate(events, 1):
            attr = struct.pack("<IIQQQ", kind, 128, config, 1000, self.fields).ljust(128, b"\0")
            self.data += record(64, attr + struct.pack("<Q", number))
        for number, (name, _) in enumerate(events, 1):
            self.data += record(78, struct.pack("<QQ", 2, number) + name.encode() + b"\0")
        self.data += record(1, struct.pack("<iIQQQ", -1, 0, KERNEL, 1 << 24, KERNEL)
                            + b"[kernel.kallsyms]_text\0", misc=1)

    def address(self, function):
        if function not in self.functions:
            self.functions.append(function)
        return KERNEL + FUNCTION_SIZE * self.functions.index(function) + 8

    def add(self, stack, count=1, period=1000, comm="app", pid=10, tid=10, cpu=0, event=0,
            branches=(), address=0, weights=(0, 0, 0), source=0, raw=b""):
        """Adds samples a millisecond apart. `stack` is "main outer inner", or a list."""
        names = stack.split() if isinstance(stack, str) else stack
        chain = [_CONTEXT_KERNEL, *map(self.address, reversed(names))]
        if tid not in self.threads:
            self.threads.add(tid)
            self.data += record(3, struct.pack("<II", pid, tid) + comm.encode() + b"\0")
        for _ in range(count):
            self.time += 1_000_000
            body = struct.pack("<QQIIQ", event + 1, chain[1], pid, tid, self.time)
            if self.fields & MEMORY:
                body += struct.pack("<Q", address)
            body += struct.pack(f"<QQQ{len(chain)}Q", cpu, period, len(chain), *chain)
            if self.fields & RAW:
                padded = raw + bytes(-(len(raw) + 4) % 8)
                body += struct.pack("<I", len(padded)) + padded
            if self.fields & BRANCHES:
                body += struct.pack("<Q", len(branches)) + b"".join(
                    struct.pack("<QQQ", self.address(start), self.address(end), flags)
                    for start, end, flags in branches)
            if self.fields & MEMORY:
                body += struct.pack("<IHHQ", *weights, source)
            self.data += record(9, body, misc=1)
        return self

    def save(self, kallsyms="kallsyms"):
        self.path.write_bytes(self.data)
        pathlib.Path(kallsyms).write_text("".join(
            f"{KERNEL + FUNCTION_SIZE * index:x} T {name}\n"
            for index, name in enumerate([*self.functions, "_etext"])))
        return self.path

    @property
    def words(self):
        return ["-i", self.save(), "--kallsyms", "kallsyms"]
