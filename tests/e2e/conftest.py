"""Fixtures shared by the end-to-end tests. The helpers they are made of are in support.py."""
import collections
import contextlib
import functools
import os
import pathlib
import signal
import tempfile

import pytest

import host
import support

USER_SETTINGS = ("DEBUGINFOD_URLS", "TACHO_EVENT_TABLES", "TACHO_THREADS", "SYSFS_PATH",
                 "PERF_CPUID", "NO_COLOR", "XDG_", "PYTEST_ADDOPTS")
# `make check` takes this many tests from the top of each file, where its central ones are.
QUICK_TESTS_A_FILE = 5
# Even the first tests of these files build or install a whole tree, or run a long program.
SLOW_FILES = {"test_demo", "test_install", "test_portability", "test_tutorial"}


@contextlib.contextmanager
def public_folder():
    """A temporary folder that other users can reach, which pytest's own are not."""
    with tempfile.TemporaryDirectory(prefix="tacho-test-", dir="/tmp") as name:
        yield pathlib.Path(name).resolve()


def pytest_runtest_setup(item):
    if item.get_closest_marker("unsanitized") and support.sanitizer():
        pytest.skip("cannot run under a sanitizer")
    if item.get_closest_marker("root"):
        host.need_root()
    if item.get_closest_marker("perf_events"):
        host.need_perf_events()


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true",
                     help="run only the first tests of each file, each with its first parameters")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("quick"):
        return
    chosen = collections.defaultdict(dict)
    for item in items:
        if item.path.stem not in SLOW_FILES and len(chosen[item.path]) < QUICK_TESTS_A_FILE:
            chosen[item.path].setdefault(item.originalname, item)
    items[:] = [item for of_file in chosen.values() for item in of_file.values()]


@pytest.fixture(scope="session", autouse=True)
def environment():
    """Nothing of the user's settings reaches a test, nor a fixture of any scope."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LC_ALL", "C")
        patch.setenv("GOCACHE", os.environ.get("GOCACHE", f"{pathlib.Path.home()}/.cache/go-build"))
        patch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", f"{pathlib.Path.home()}/.rustup"))
        for name in [name for name in os.environ if name.startswith(USER_SETTINGS)]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session", autouse=True)
def signals_as_on_a_terminal():
    """A shell's background job, or nohup, ignores these, and so would all that a test starts."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def sanitizer_folder():
    """Sanitizers write their reports here, where no redirection or exit status hides them."""
    with public_folder() as folder, pytest.MonkeyPatch.context() as patch:
        folder.chmod(0o1777)
        log = f"log_path={folder}/report"
        # gcc's UBSan ignores log_path beside ASan: it aborts instead, and ASan logs the abort.
        patch.setenv("UBSAN_OPTIONS", f"{log}:halt_on_error=1:abort_on_error=1")
        patch.setenv("ASAN_OPTIONS", f"{log}:handle_abort=1:verify_asan_link_order=0")
        patch.setenv("TSAN_OPTIONS", f"{log}:halt_on_error=1")
        yield folder


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_folder):
    yield
    text = ""
    for report in sanitizer_folder.iterdir():
        text += report.read_text(errors="replace")
        report.unlink()
    if text:
        pytest.fail(f"a sanitizer reported:\n{text}", pytrace=False)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test runs in an empty folder, which is also its home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("callers.c", "-static") compiles a program of tests/cases once, and gives its path."""
    return support.Builder(tmp_path_factory.mktemp("programs"))


@pytest.fixture(params=["perf", "perf-new"])
def each_perf(request):
    """Repeats the test for the distribution's perf and the newest: each_perf("report", ...)."""
    return functools.partial(support.run, support.peer(request.param))


@pytest.fixture
def user(scratch, monkeypatch):
    """A support.OrdinaryUser. The test moves into that user's folder."""
    with public_folder() as folder:
        monkeypatch.chdir(folder)
        monkeypatch.setenv("HOME", str(folder))
        yield support.OrdinaryUser(folder)
        os.chdir(scratch)


@pytest.fixture
def private_mounts(scratch):
    """The test, and all that it starts, may mount without changing the machine."""
    with host.new_mount_namespace():
        support.run("mount", "--make-rprivate", "/")
        yield


@pytest.fixture
def tracefs(private_mounts):
    """The path of tracefs, mounted in its usual place for this test alone."""
    path = pathlib.Path("/sys/kernel/tracing")
    if not (path / "events").exists():
        result = support.run("mount", "-t", "tracefs", "tracefs", path, status=None)
        if result.returncode != 0:
            pytest.skip(f"cannot mount tracefs: {result.stderr}")
    return path


@pytest.fixture
def undisturbed():
    """The test's processes run ahead of those of other tests, where this user may arrange that.

    An ordinary user's recorder cannot preempt them, so what it catches depends on the load.
    """
    before = os.getpriority(os.PRIO_PROCESS, 0)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, -15)
    yield
    os.setpriority(os.PRIO_PROCESS, 0, before)
