"""The lists of tests that tools/test runs a second time."""
import pathlib
import re

# More failures than this in one run are not put down to load.
MAX_DISTURBED = 5


def pytest_addoption(parser):
    parser.addoption("--list-skipped", metavar="FILE", type=pathlib.Path,
                     help="write the tests that skipped to FILE, one argument for pytest a line")
    parser.addoption("--list-disturbed", metavar="FILE", type=pathlib.Path,
                     help="write the failed tests to FILE, if load could explain every failure")


def load_could_explain(stats):
    """A few tests failed, and none on an exit status, a crash or a sanitizer's report."""
    texts = [report.longreprtext for report in stats.get("failed", [])]
    errors = ["\n".join(re.findall(r"(?m)^E .*", text)) for text in texts]
    return 0 < len(errors) <= MAX_DISTURBED and not stats.get("error") and all(
        error and not re.search(r"exited -?\d+|Sanitizer|runtime error|TimeoutExpired", error)
        for error in errors)


def pytest_terminal_summary(terminalreporter, config):
    # A worker of xdist knows only its own tests.
    if hasattr(config, "workerinput"):
        return
    if (path := config.getoption("list_disturbed")) and load_could_explain(terminalreporter.stats):
        path.write_text("".join(re.sub(r"@[\w.]+$", "", report.nodeid) + "\n"
                                for report in terminalreporter.stats["failed"]))
    if path := config.getoption("list_skipped"):
        # A test is named whole: without its parameters, and without the group that xdist appends.
        names = {re.split(r"[\[@]", report.nodeid)[0]
                 for report in terminalreporter.stats.get("skipped", [])}
        path.write_text("".join(f"{name}\n" for name in sorted(names)))
