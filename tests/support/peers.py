"""Finds the programs that tests borrow from the machine, and only those that really run.

A name on PATH proves little: a version manager leaves shims for versions that are not chosen or
that it looks for under HOME, and Ubuntu's perf is a wrapper that fails without the package for the
running kernel.
"""
import functools
import os
import re
import shutil
import subprocess
import tempfile

# Taken at import, before a test changes it.
PATH = os.environ["PATH"]

# What makes a program succeed at once, where that is not --version.
_TRIALS = {"go": ["version"], "java": ["-version"], "javac": ["-version"], "pprof": ["-help"],
           "openssl": ["version"], "tmux": ["-V"]}
# What makes an interpreter print its own path. A test then measures it, and no shim before it.
_OWN_PATHS = {r"python[\d.]*": ["-c", "import sys; print(sys.executable)"],
              "node": ["-p", "process.execPath"]}


def _output(words):
    """What the command prints in an empty folder that is also its home, or None if it fails."""
    with tempfile.TemporaryDirectory() as home:
        try:
            return subprocess.run(words, cwd=home, env={**os.environ, "HOME": home}, timeout=60,
                                  stdin=subprocess.DEVNULL, capture_output=True, check=True,
                                  errors="surrogateescape").stdout
        except (OSError, subprocess.SubprocessError):
            return None


def _try(name, path):
    for pattern, words in _OWN_PATHS.items():
        if re.fullmatch(pattern, name):
            return shutil.which((_output([path, *words]) or "").strip())
    return None if _output([path, *_TRIALS.get(name, ["--version"])]) is None else path


@functools.cache
def find(name, peers, search=PATH):
    """The first program of that name that runs, in the peers' folder or the search path."""
    for folder in [f"{peers}/bin", f"{peers}/conda/bin", *search.split(os.pathsep)]:
        path = shutil.which(name, path=os.path.abspath(folder))
        if path and (found := _try(name, path)):
            return found
    return None
