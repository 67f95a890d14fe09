"""What every way of installing tacho is checked with."""
import re
import shutil
from xml.etree import ElementTree

import support

# For a folder that holds tests/cases/callers.c, built; tacho is found in PATH.
WORKFLOW = """set -e
tacho record -g -o perf.data -- ./callers 30
tacho report --stdio -g none >report.txt
tacho flame -o flame.html
tacho flame -o flame.svg
"""


def check_workflow(folder):
    """The program has no frame pointers, and parse has no samples of its own."""
    share = re.search(r"(?m)^ +([\d.]+)% .* parse *$", (folder / "report.txt").read_text())
    assert share and float(share[1]) > 40
    assert "<script" in (folder / "flame.html").read_text()
    assert "parse" in "".join(ElementTree.parse(folder / "flame.svg").getroot().itertext())


def run_workflow(prefix, program, folder):
    shutil.copy(program, folder)
    support.run("sh", "-c", WORKFLOW, cwd=folder, env={"PATH": f"{prefix}/bin"},
                executable="/bin/sh")
    check_workflow(folder)
