"""Gives C files to gcc with -Werror and to clang-tidy, in parallel, and remembers the clean ones.

A clean result is an empty file in the cache, named for a hash of everything that could change it.
"""
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build-lint")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tacho-lint"
# Files that are silently left out unless a meson.build lists them.
BUILT_BY_MESON = re.compile(r"(src|cli|tests/unit|tests/fuzz)/")
# The default of 225,000 nodes makes the analyzer ten times slower.
ANALYZER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=12000"]
ANALYZER_HEADER = Path(__file__).with_name("analyzer.h")
CASE_FLAGS = ["-D_GNU_SOURCE", "-Wall", "-Wextra", "-O2"]


def run(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def flags_from_root(command: str) -> list[str]:
    """The flags that bear on warnings, with include paths that start at the root of the tree."""
    flags = []
    for word in shlex.split(command):
        if word.startswith("-I") and not word.endswith(".p"):
            flags.append("-I" + os.path.normpath(BUILD / word[2:]))
        elif word.startswith(("-D", "-U", "-W", "-O", "-std=")):
            flags.append(word)
    return flags


def analyzer_flags(path: str) -> list[str]:
    if path.startswith(("src/", "cli/")) and path != "src/base/error.c":
        return [*ANALYZER_BUDGET, "-include", str(ANALYZER_HEADER)]
    return ANALYZER_BUDGET


def jni_flags() -> list[str]:
    headers = Path(shutil.which("javac") or "javac").resolve().parents[1] / "include"
    return [f"-isystem{headers}", f"-isystem{headers}/linux"]


class Checker:
    def __init__(self) -> None:
        subprocess.run(["tools/build", "--configure", "lint"], check=True)
        entries = json.loads((BUILD / "compile_commands.json").read_text())
        self.flags = {os.path.normpath(BUILD / entry["file"]): flags_from_root(entry["command"])
                      for entry in entries}
        self.versions = run("gcc", "--version").stdout + run("clang-tidy", "--version").stdout

    def flags_for(self, path: str) -> list[str]:
        if path.startswith("tests/cases/java/"):
            return [*CASE_FLAGS, *jni_flags()]
        if path.startswith("tests/cases/"):
            return CASE_FLAGS
        return self.flags.get(path) or [*self.flags["cli/main.c"], "-Iinclude"]

    def cache_entry(self, path: str, flags: list[str]) -> Path | None:
        rule = run("gcc", "-MM", *flags, path)
        if rule.returncode != 0:
            return None
        settings = [folder / ".clang-tidy" for folder in Path(path).parents]
        inputs = [Path(word) for word in rule.stdout.split()[1:] if word != "\\"]
        digest = hashlib.sha256(repr((self.versions, path, flags)).encode())
        for file in [Path(__file__), ANALYZER_HEADER, *filter(Path.exists, settings), *inputs]:
            digest.update(hashlib.sha256(file.read_bytes()).digest())
        return CACHE / digest.hexdigest()

    def findings(self, path: str) -> str:
        if BUILT_BY_MESON.match(path) and path not in self.flags:
            return f"{path}:1: no meson.build lists this file\n"
        flags = self.flags_for(path)
        entry = self.cache_entry(path, flags)
        if entry and entry.exists():
            return ""
        results = [run("gcc", *flags, "-Werror", "-S", "-o", os.devnull, path),
                   run("clang-tidy", "--quiet", path, "--", *flags, *analyzer_flags(path))]
        text = "".join(result.stdout or f"{path}: {result.args[0]} failed\n"
                       for result in results if result.returncode != 0)
        if entry and not text:
            entry.touch()
        return re.sub(r"(?m)^\d+ warnings? generated\.\n", "", text)


def check(files: list[str]) -> bool:
    CACHE.mkdir(parents=True, exist_ok=True)
    clean = True
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(Checker().findings, files):
            print(findings, end="", flush=True)
            clean = clean and not findings
    return clean
