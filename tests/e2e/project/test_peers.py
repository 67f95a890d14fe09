"""The tests use a program of the machine only if it runs."""
import os
import sys

import pytest

import peers


def script(path, text):
    path.parent.mkdir()
    path.write_text(text)
    path.chmod(0o755)
    return str(path.parent)


@pytest.mark.parametrize("name", ["python3.12", "node", "java", "go", "rustc", "perf", "anything"])
@pytest.mark.parametrize("text", ["#!/bin/sh\nexit 127\n", "#!/no/such/shell\n",
                                  '#!/bin/sh\nexec "$HOME/versions/tool"\n'])
def test_a_dead_shim_is_passed_over(scratch, name, text):
    real = scratch / "real" / name
    works = f"#!/bin/sh\necho '{real}'\n"
    script(scratch / "versions" / "tool", works)
    shims = script(scratch / "shims" / name, text)
    both = os.pathsep.join([shims, script(real, works)])
    assert peers.find(name, scratch, shims) is None
    assert peers.find(name, scratch, both) == str(real)


def test_an_interpreter_is_found_behind_its_shim(scratch):
    shims = script(scratch / "shims" / "python3.12", f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    assert peers.find("python3.12", scratch, shims) == sys.executable
