"""Recordings in perf's pipe form of chosen records, about real programs or the kernel."""
import pathlib
import re
import struct

import support
from made_up import record

KERNEL_MODE, USER_MODE = 1, 2
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
_IP_TID_TIME_CHAIN, _REGISTERS_AND_STACK = 0x27, 0x3000
_SAMPLE_ID_ALL, _PRECISE, _SP_AND_IP = 1 << 18, 2 << 15, 0x180


class Program:
    """The addresses in a program that was linked with -no-pie."""

    def __init__(self, path):
        self.path = path
        self.code = support.run("objdump", "-d", "--no-show-raw-insn", path).stdout

    def start(self, function):
        return int(re.search(rf"(?m)^([0-9a-f]+) <{function}>:", self.code)[1], 16)

    def after_call(self, callee, caller):
        body = self.code.split(f"<{caller}>:")[1]
        return int(re.search(rf"<{callee}>\n\s*([0-9a-f]+):", body)[1], 16)


class Recording:
    def __init__(self, precise=False, copies=False):
        self.copies, self.time = copies, 0
        fields = _IP_TID_TIME_CHAIN | (_REGISTERS_AND_STACK if copies else 0)
        attr = struct.pack("<IIQQQQQ32xQI", 0, 128, 0, 1000, fields, 0,
                           _SAMPLE_ID_ALL | (_PRECISE if precise else 0),
                           _SP_AND_IP if copies else 0, 64 if copies else 0)
        self.data = b"PERFILE2" + struct.pack("<Q", 16) + record(64, attr.ljust(128, b"\0"))

    def add(self, kind, body, misc=0, pid=10):
        self.time += 1000
        body += bytes(-len(body) % 8) + struct.pack("<IIQ", pid, pid, self.time)
        self.data += record(kind, body, misc)

    def map(self, path, start=0x400000, size=0x10000, pid=10, misc=USER_MODE):
        self.add(1, struct.pack("<iiQQQ", pid, pid, start, size, 0) + f"{path}\0".encode(), misc)

    def fork(self, child, parent=10):
        self.add(7, struct.pack("<IIIIQ", child, parent, child, parent, self.time))

    def exec(self, pid):
        self.add(3, struct.pack("<II", pid, pid) + b"other\0", 1 << 13)

    def lose(self):
        self.add(2, struct.pack("<QQ", 0, 100))

    def sample(self, ip, chain=(), stack=(), pid=10, misc=USER_MODE):
        self.time += 1000
        body = struct.pack(f"<QIIQQ{len(chain)}Q", ip, pid, pid, self.time, len(chain), *chain)
        if self.copies:
            body += struct.pack(f"<QQQQ{len(stack)}QQ", 2, 0x7ff000000000, ip, 8 * len(stack),
                                *stack, 8 * len(stack))
        self.data += record(9, body, misc)

    def script(self, *options):
        pathlib.Path("made.data").write_bytes(self.data)
        return support.tacho("script", "-i", "made.data", "--no-inline", "-F", "ip,sym",
                             *options).stdout

    def names(self, *options):
        return [line.split(None, 1)[1] for line in self.script("-G", *options).splitlines()]
