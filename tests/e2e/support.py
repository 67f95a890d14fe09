"""Runs tacho, its peers and the programs that they measure."""
import os
import pathlib
import subprocess

ROOT = pathlib.Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
BUILD = pathlib.Path(os.environ.get("TACHO_BUILD", ROOT / "build")).resolve()
TACHO = BUILD / "tacho"


def run(*words, status=0, timeout=120, **options):
    """Runs a command, and checks its exit status unless `status` is None. Output is text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "errors": "surrogateescape",
               **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(word) for word in words], timeout=timeout, **options)
    assert status is None or result.returncode == status, (
        f"{words} exited {result.returncode}, not {status}:\n{result.stderr}")
    return result


def tacho(*words, **options):
    return run(TACHO, *words, **options)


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
