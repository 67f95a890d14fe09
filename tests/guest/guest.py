"""Runs many checks in one boot of a QEMU guest, and hands each result to its own test.

    COUNTING = Guest(icount=True, programs=["faults.c"])

    @COUNTING.check("tacho stat -x, -e instructions:u faults 100")
    def test_instructions_are_counted(result):
        assert int(result.stderr.split(",")[0]) > 100

A check is a busybox shell script. It runs as root in an empty folder, with tacho and the programs
in PATH; `su user -c '...'` drops the privileges. Files that it puts in $OUT are in `result.out`.
Guests of the same hardware share a boot, even between files, so a check leaves the rest as it was.
After each check the CPUs and kernel.perf_event_paranoid are put back as they were at boot.
"""
import dataclasses
import os
import pathlib
import platform
import shutil

import pytest

import support

HERE = pathlib.Path(__file__).parent
TARGETS = {
    "arm64": ("aarch64-linux-gnu-gcc", support.ROOT / "build-arm64"),
    "amd64": ("gcc", support.ROOT / "build"),
}


@dataclasses.dataclass
class Result:
    returncode: int
    stdout: str
    stderr: str
    out: pathlib.Path


@dataclasses.dataclass
class Check:
    name: str
    script: str
    status: int | None


class Guest:
    _first_of_kind = {}

    def __init__(self, arch="arm64", *, icount=False, cpus=None, append=None, cpu_model=None,
                 programs=(), files=(), libraries=(), perf=False, python=False):
        """
        programs   sources in tests/cases, each named for its stem; or a dict from a name to a
                   source and its flags: {"static": ["callers.c", "-static"]}
        files      more files or folders for /job; a relative path is in the build folder
        libraries  sonames that tacho loads on first use, such as "libtraceevent.so.1"
        perf       whether Debian's perf is in the guest too
        python     the same for Debian's minimal python3
        """
        self.arch = arch
        self.files, self.libraries, self.programs = {"tacho"}, set(), {}
        self.environment = {"GUEST_CPU": cpu_model} if cpu_model else {}
        self.options = ["--arch", arch, *["--icount"] * icount, *["--with-perf"] * perf,
                        *["--with-python"] * python]
        for option, value in [("--cpus", cpus or (1 if icount else 2)), ("--append", append)]:
            if value:
                self.options += [option, value]
        self._group = None
        self._folder = None
        self._failure = None
        self._booter = self._first_of_kind.setdefault((cpu_model, *self.options), self)
        self._booter._add(programs, files, libraries)

    def _add(self, programs, files, libraries):
        if not isinstance(programs, dict):
            programs = {pathlib.Path(source).stem: [source] for source in programs}
        for name, words in programs.items():
            assert self.programs.setdefault(name, words) == words, f"two programs are named {name}"
        self.files.update(files)
        self.libraries.update(libraries)

    def check(self, script, status=0):
        """Decorates a test that takes `result`. The script must exit with `status`, unless None."""
        def decorate(test):
            check = Check(f"{test.__module__}.{test.__name__}", script, status)
            booter = self._booter
            booter._group = booter._group or check.name
            test = pytest.mark.xdist_group(booter._group)(test)
            return pytest.mark.guest_check(booter, check)(test)
        return decorate

    def result(self, check, selected, new_folder):
        """The first call boots the guest and runs all the `selected` checks."""
        if self.arch == "amd64" and platform.machine() != "x86_64":
            pytest.skip("the amd64 guest runs the host's programs, so it needs an x86-64 host")
        if not self._folder:
            self._folder = new_folder()
            self._failure = "the guest could not be prepared: see the first test that failed"
            self._failure = self._boot(selected)
        if self._failure:
            pytest.fail(self._failure, pytrace=False)
        out = self._folder / "out" / check.name
        status, stdout, stderr = ((out / name).read_bytes().decode(errors="surrogateescape")
                                  for name in (".status", ".stdout", ".stderr"))
        assert check.status in (None, int(status)), f"exited {status}{stdout}{stderr}"
        return Result(int(status), stdout, stderr, out)

    def _stage(self, checks):
        """Makes what the guest needs, and returns the paths to copy into it."""
        compiler, build = TARGETS[self.arch]
        assert (build / "tacho").exists(), f"no {build}/tacho: run make and make arm64"
        scripts = self._folder / "checks"
        scripts.mkdir()
        for index, check in enumerate(checks):
            (scripts / f"{index:03}-{check.name}").write_text(check.script)
        builder = support.Builder(self._folder)
        programs = [self._build_go(name, *words) if words[0].endswith(".go") else
                    shutil.copy(builder(*words, compiler=compiler), self._folder / name)
                    for name, words in self.programs.items()]
        return [HERE / "run-checks", scripts, *programs, *(build / file for file in self.files)]

    def _build_go(self, name, source, *flags):
        support.run(support.peer("go"), "build", *flags, "-o", self._folder / name,
                    support.CASES / source,
                    env={**os.environ, "GOARCH": self.arch, "CGO_ENABLED": "0"})
        return self._folder / name

    def _boot(self, checks):
        """Returns what went wrong, or None."""
        added = [word for path in self._stage(checks) for word in ("--add", path)]
        added += [word for soname in self.libraries for word in ("--library", soname)]
        boot = support.run(support.ROOT / "tools" / "guest-run", *self.options, *added,
                           "--out", self._folder / "out", "--timeout", 600, "--", "sh run-checks",
                           status=None, timeout=None, env={**os.environ, **self.environment})
        return f"the guest failed:\n{boot.stdout}{boot.stderr}" if boot.returncode else None
