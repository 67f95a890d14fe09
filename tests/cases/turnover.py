"""turnover.py PUPPET LIBRARY: for each line of input, an exec, a dlopen and a new JIT function.

It prints its process id at the start and after each line, as a puppet does.
"""
import _ctypes
import ctypes
import mmap
import os
import platform
import shutil
import subprocess
import sys

STORE = {"x86_64": "8807c3", "aarch64": "1f000039c0035fd6"}[platform.machine()]


def address_of(memory):
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


code = mmap.mmap(-1, 1 << 20, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write(bytes.fromhex(STORE).ljust(16, b"\0") * 65536)
with open(f"/tmp/perf-{os.getpid()}.map", "w", buffering=1, encoding="ascii") as names:
    print(os.getpid(), flush=True)
    for number, _ in enumerate(sys.stdin):
        subprocess.run([shutil.copy(sys.argv[1], f"./program{number}"), "first", "5"], check=True)
        library = ctypes.CDLL(shutil.copy(sys.argv[2], f"./library{number}.so"))
        _ctypes.dlclose(library._handle)
        start = address_of(code) + 16 * number
        print(f"{start:x} 10 jitted{number}", file=names)
        page = mmap.mmap(-1, 4096)
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(start)(address_of(page))
        os.unlink(f"library{number}.so")
        if number:
            os.unlink(f"program{number - 1}")
        print(os.getpid(), flush=True)
    os.unlink(names.name)
