"""Finds a program's PLT stubs with objdump, so that a test can sample them with breakpoints.

A timer will not do: on some CPUs its interrupt almost never lands in code so short.
"""
import re

from support import run


def program(build, *flags, compiler="gcc"):
    """plt.c, linked against its library."""
    library = build("plt.c", "-DLIBRARY", "-shared", "-fPIC", compiler=compiler)
    return build("plt.c", library, *flags, compiler=compiler)


def instructions(path, objdump="objdump"):
    """The addresses of each stub's instructions, by the stub's name."""
    text = run(objdump, "-d", path).stdout
    return {name: [int(address, 16) for address in re.findall(r"^ +(\w+):(?!.*nop)", body, re.M)]
            for name, body in re.findall(r"^\w+ <(\w+@plt)>:\n((?:.+\n)+)", text, re.M)}


def breakpoints(addresses):
    """An event list that takes a sample each time that one of these instructions runs."""
    return ",".join(f"mem:{address:#x}:x:u" for address in addresses)
