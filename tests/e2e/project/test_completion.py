"""Types into real shells on a terminal, and looks at the words that Tab leaves on the line."""
import os
import pty
import select

import pytest

import support
from support import BUILD

pytestmark = [pytest.mark.unsanitized, pytest.mark.perf_events]

# Once the line is complete, Ctrl-A puts `show` before it, which prints its words.
SHOW = "show() { printf '<%s>' \"$@\"; echo \"END\"$?; }"
SHELLS = {
    "bash": (["--norc", "-i"], f"source {BUILD}/manual/tacho"),
    "zsh": (["-f", "-i"], f"bindkey -e; fpath+=({BUILD}/manual); autoload compinit; compinit -uD"),
}
COMPLETED = {
    "anno": "annotate",
    "--no-pager help evl": "--no-pager help evlist",
    "stat --all-c": "stat --all-cpus",
    "stat recor": "stat record",
    "stat record --interval-p": "stat record --interval-print",
    "stat report -i my": "stat report -i my recording",
    "report --no-chi": "report --no-children",
    "report --sample": "report --sample",  # --samples is refused, so it is not offered
    "export --format pp": "export --format pprof",
    "export --format=fo": "export --format=folded",
    "report -i my": "report -i my recording",
    "report --input=my": "report --input=my recording",
    "report -fi my": "report -fi my recording",
    "report --symfs m": "report --symfs mount",
    "diff one my": "diff one my recording",
    "stat -e task-cl": "stat -e task-clock",
    "stat -M IPC,insn_per_c": "stat -M IPC,insn_per_cycle",
    "record --event=faults:u,task-cl": "record --event=faults:u,task-clock",
    "stat -r 3 unique-pro": "stat -r 3 unique-program",
    "record -g -- unique-pro": "record -g -- unique-program",
    "stat unique-program --all-c": "stat unique-program --all-c",
    "stat -- unique-program my": "stat -- unique-program my recording",
}


def converse(terminal, keys):
    os.write(terminal, keys.encode())
    seen = b""
    while b"END0" not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    line = seen[seen.rindex(b"<tacho>"):seen.index(b"END0")].decode()
    return [word.rstrip("/,") for word in line[1:-1].split("><")[1:]]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(shell, scratch):
    (scratch / "my recording").touch()
    (scratch / "mount").mkdir()
    (scratch / "mount/unique-program").touch(0o755)
    options, setup = SHELLS[shell]
    path = f"{BUILD}:{scratch}/mount:/usr/bin:/bin"
    ours, theirs = pty.openpty()
    with support.start("setsid", "--ctty", "--wait", support.peer(shell), *options, stdin=theirs,
                       stdout=theirs, stderr=theirs, env={"PATH": path, "TERM": "vt100"}):
        converse(ours, f"{setup}; {SHOW}; stty -icanon; show tacho\n")
        lines = {typed: converse(ours, f"tacho {typed}\t\x01show \n") for typed in COMPLETED}
    os.close(ours)
    os.close(theirs)
    assert {typed: " ".join(words) for typed, words in lines.items()} == COMPLETED
    assert lines["report -i my"][-1] == "my recording"
