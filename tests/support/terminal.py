"""A terminal that a test types into and reads: a tmux server of its own, with a shell in it."""
import contextlib
import os
import pathlib
import re
import shlex
import tempfile
import time

import support

# It says how the command ended, and whether the terminal's modes are as they were.
_WRAPPER = """
trap : INT
before=$(stty -g)
sh -c 'echo $$ >pid; exec "$@"' - "$@"
echo "status $?, modes $([ "$before" = "$(stty -g)" ] && echo kept || echo changed)"
read _
"""


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words, **options):
        return support.run(support.peer("tmux"), "-u", "-f", os.devnull, "-S", self.socket,
                           *words, **options).stdout

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait(self, pattern, without=None):
        """The screen, once it matches `pattern` and not `without`."""
        deadline = time.monotonic() + 30
        while True:
            text = self.text()
            if re.search(pattern, text, re.M) and not (without and re.search(without, text, re.M)):
                return text
            assert time.monotonic() < deadline, f"wanted {pattern} without {without}:\n{text}"
            time.sleep(0.01)

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)
        return self

    def selected(self):
        """The line in reverse video between the title and the footer."""
        lines = self.text("-e", "-N").splitlines()[1:-1]
        return re.sub(r"\x1b\[[\d;]*m", "", next(line for line in lines if "[7m" in line))

    def wait_selected(self, pattern):
        deadline = time.monotonic() + 30
        while not re.search(pattern, self.selected()):
            assert time.monotonic() < deadline, f"{pattern} is not selected:\n{self.text()}"
            time.sleep(0.01)

    @property
    def pid(self):
        return int(pathlib.Path("pid").read_text())

    def is_restored(self):
        state = self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}")
        return state.split() == ["0", "1", "0"]

    def assert_ends(self, status=0):
        text = self.wait(r"status \d+, modes \w+")
        assert f"status {status}, modes kept" in text and self.is_restored()
        return text


@contextlib.contextmanager
def running(*words, **environment):
    """A Terminal of 100 by 24 in which the command runs."""
    environment = {"TERM": "screen", "LC_ALL": "C.UTF-8", **environment}
    command = ["sh", "-c", _WRAPPER, "-", "env", "-u", "NO_COLOR",
               *(f"{name}={value}" for name, value in environment.items()), *map(str, words)]
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/socket")
        terminal.tmux("start-server", ";", "set", "-g", "status", "off", ";",
                      "new-session", "-d", "-x", 100, "-y", 24, "exec " + shlex.join(command),
                      env={**os.environ, "SHELL": "/bin/sh"})
        try:
            yield terminal
        finally:
            terminal.tmux("kill-server", status=None)


def tacho(*words, **environment):
    return running(support.TACHO, *words, **environment)
