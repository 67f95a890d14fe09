"""Runs tacho, its peers and the programs that they measure."""
import contextlib
import functools
import json
import os
import pathlib
import shutil
import signal
import subprocess

import pytest

import host
import peers

ROOT = pathlib.Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
BUILD = pathlib.Path(os.environ.get("TACHO_BUILD", ROOT / "build")).resolve()
TACHO = BUILD / "tacho"
DATA = pathlib.Path(os.environ.get("TACHO_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
# Found at import, before a test changes HOME.
PEERS = pathlib.Path(os.environ.get("PEERS_DIR", pathlib.Path.home() / ".cache" / "tacho-peers"))

_MEASURING_TOOLS = {"tacho", "perf", "perf-new"}
_MEASURING_COMMANDS = {"stat", "record", "top", "compare", "why", "serve"}


@functools.cache
def sanitizer():
    """The sanitizers of the build under test, such as "address,undefined", or None."""
    options = json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
    value = next(option["value"] for option in options if option["name"] == "b_sanitize")
    value = ",".join(value) if isinstance(value, list) else value
    return None if value in ("", "none") else value


def _prepare(words, options):
    words = [str(word) for word in words]
    if any(os.path.basename(tool) in _MEASURING_TOOLS and command in _MEASURING_COMMANDS
           for tool, command in zip(words, words[1:])):
        host.need_perf_events(options.get("user"))
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "errors": "surrogateescape"}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    return words, {**defaults, **options}


def run(*words, status=0, timeout=120, **options):
    """Runs a command, and checks its exit status unless `status` is None.

    Output is text; errors=None makes it bytes. A command that measures skips the test where the
    kernel refuses perf events.
    """
    words, options = _prepare(words, options)
    result = subprocess.run(words, timeout=timeout, **options)
    assert status is None or result.returncode == status, (
        f"{words} exited {result.returncode}, not {status}:\n{result.stderr}")
    return result


@contextlib.contextmanager
def start(*words, **options):
    """Gives a running Popen. Whatever is left of its process group is killed afterwards."""
    words, options = _prepare(words, options)
    with subprocess.Popen(words, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def tacho(*words, **options):
    return run(TACHO, *words, **options)


def peer(name):
    """The path of perf, perf-new, samply, pprof, go or any other program; without it, a skip."""
    if path := peers.find(name, PEERS):
        return path
    pytest.skip(f"{name} is missing or does not run (see tools/get-peers, tools/install-packages)")


def need_public(path):
    """Skips if the path is in a folder that only this user may enter, such as root's home."""
    folders = pathlib.Path(path).resolve().parents
    if host.IS_ROOT and not all(folder.stat().st_mode & 0o001 for folder in folders):
        pytest.skip(f"an ordinary user cannot reach {path}")


def public_data(*parts):
    """A path under TACHO_TEST_DATA; without it, a skip."""
    path = DATA.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"no public test data at {DATA}: set TACHO_TEST_DATA", allow_module_level=True)
    return path


class Builder:
    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def __call__(self, source, *flags, compiler="gcc"):
        key = (source, flags, compiler)
        if key not in self.built:
            program = self.folder / str(len(self.built)) / pathlib.Path(source).stem
            program.parent.mkdir(exist_ok=True)
            run(compiler, "-O2", "-pthread", "-o", program, CASES / source, *flags,
                cwd=program.parent)
            self.built[key] = program
        return self.built[key]


class OrdinaryUser:
    """Runs commands without privileges, in `folder`: as nobody if we are root, else as ourselves.

    The checkout may be closed to nobody, so a word that is the Path of a file outside the folder
    is replaced by a copy.
    """

    def __init__(self, folder):
        self.folder = folder
        self.uid = host.NOBODY if host.IS_ROOT else os.geteuid()
        self._options = {"cwd": folder}
        self._copies = {}
        if host.IS_ROOT:
            os.chown(folder, self.uid, self.uid)
            self._options.update(user=self.uid, group=self.uid, extra_groups=[])

    def copy(self, path):
        """The path of a copy of the file, under the same name, that this user can read and run."""
        if path not in self._copies:
            holder = self.folder / f".copy-{len(self._copies)}"
            holder.mkdir()
            self._copies[path] = pathlib.Path(shutil.copy(path, holder))
            for made in (holder, self._copies[path]):
                os.chown(made, self.uid, -1)
        return self._copies[path]

    def _reachable(self, word):
        outside = (isinstance(word, pathlib.Path) and word.is_file()
                   and not word.resolve().is_relative_to(self.folder))
        return self.copy(word) if outside else word

    def run(self, *words, **options):
        return run(*map(self._reachable, words), **{**self._options, **options})

    def start(self, *words, **options):
        return start(*map(self._reachable, words), **{**self._options, **options})

    def tacho(self, *words, **options):
        return self.run(TACHO, *words, **options)
