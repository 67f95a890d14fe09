"""Every line of perf_lines.txt, with tacho under perf's name, on a machine without a PMU."""
import pathlib
import re
import shlex

import pytest

from guest import Guest

MACHINE = Guest("amd64", perf=True, programs={"app": ["hot.c", "-g"]},
                libraries=["libtraceevent.so.1", "libcapstone.so.4"])
TEXT = re.sub(r"(?m)^#.*\n", "", pathlib.Path(__file__).with_name("perf_lines.txt").read_text())
PARAGRAPHS = [[line.split(" => ") for line in part.splitlines()]
              for part in TEXT.strip().split("\n\n")]
# `interrupt` sends SIGINT once the command has opened an event, and so has taken its signals.
PRELUDE = """
mkdir bin && ln -s "$(which tacho)" bin/perf && cp "$(which app)" . || exit
cat >bin/interrupt <<'END'
#!/bin/sh
"$@" &
until ls -l /proc/$!/fd | grep -q perf_event; do kill -0 $! || exit 1; sleep 0.1; done
kill -INT $!
wait $! || [ $? = 130 ]
END
chmod +x bin/interrupt
mkdir /sys/fs/cgroup/lines
sh -c 'while :; do sleep 0.1; done' &
export PATH=$PWD/bin:$PATH HOME=$PWD PID=$!
trap 'kill $PID; rmdir /sys/fs/cgroup/lines' EXIT
"""


def script(lines):
    return PRELUDE + "".join(
        f"sh -c {shlex.quote(line.removeprefix('! '))} >text 2>&1 </dev/null\n"
        f"echo \"@@ $?\"; head -c 20000 text; echo\n" for line, _ in lines)


def paragraph_test(number, lines):
    def test(result, position):
        line, pattern = lines[position]
        status, text = result.stdout.split("@@ ")[position + 1].split("\n", 1)
        assert int(status) in ((1, 129) if line.startswith("! ") else (0,)), text
        assert re.search(pattern, text, re.MULTILINE), text

    test.__name__ = f"test_paragraph_{number}"
    return pytest.mark.parametrize("position", range(len(lines)), ids=[line for line, _ in lines])(
        MACHINE.check(script(lines))(test))


globals().update({f"test_paragraph_{number}": paragraph_test(number, lines)
                  for number, lines in enumerate(PARAGRAPHS)})
