"""The sources compile with other distributions' headers."""
import concurrent.futures
import json
import os
import pathlib
import shlex

import pytest

from support import BUILD, PEERS, ROOT, run

pytestmark = pytest.mark.unsanitized
SYSTEM = pathlib.Path("/usr/include")
# What RHEL has in packages of their own.
LIBRARY_HEADERS = ("capstone", "curses.h", "dwarf.h", "elfutils", "jansson*.h", "libdeflate.h",
                   "lzma*", "microhttpd.h", "ncurses*", "perfmon", "term.h", "traceevent",
                   "unctrl.h", "zconf.h", "zlib.h", "zstd*.h")


def compile_commands():
    """The words that check each of the product's sources, by its path."""
    found = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = (BUILD / entry["file"]).resolve()
        if source.is_relative_to(ROOT / "src") or source.is_relative_to(ROOT / "cli"):
            flags = [word for word in shlex.split(entry["command"])
                     if word.startswith(("-I", "-D", "-std="))]
            found[source] = ["gcc", "-fsyntax-only", "-Werror", "-Wall", *flags, source]
    return found


def test_rhel_8(scratch):
    sysroot = next(PEERS.glob("rhel8/*/sysroot"), None)
    if not sysroot:
        pytest.skip("RHEL 8's headers are not installed (see tools/get-peers)")
    # Red Hat puts libiberty's headers in no folder.
    for pattern in (*LIBRARY_HEADERS, "libiberty/*.h"):
        for header in SYSTEM.glob(pattern):
            (scratch / header.name).symlink_to(header)

    def complaints(words):
        return run(*words, f"--sysroot={sysroot}", "-idirafter", scratch, cwd=BUILD,
                   status=None).stderr

    commands = compile_commands()
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        assert "".join(pool.map(complaints, commands.values())) == ""
    assert len(commands) > 100
