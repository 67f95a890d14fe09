"""Files that come from elsewhere: copies under --symfs, debuginfod's, and dwz's shared file."""
import http.server
import os
import pathlib
import re
import shutil
import threading

import pytest

from support import BUILD, CASES, ROOT, peer, run, sanitizer, tacho

RECORD = ("record", "-o", "perf.data", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 2000)


def install(build, name, *flags):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    shutil.copy(build("replaced.c", "-fno-toplevel-reorder", *flags), name)


def report(*options):
    result = tacho("report", "--stdio", *options)
    return result.stdout + result.stderr


@pytest.fixture(params=["", "-no-pie", "-Wl,-z,noseparate-code", "-fuse-ld=lld"])
def layout(request, build):
    """Records ./program in perf's pipe form, which has no build ids. Gives the program's flags."""
    flags = request.param.split()
    install(build, "program", *flags)
    with open("perf.data", "wb") as output:
        run(peer("perf"), "record", "-o", "-", *RECORD[3:], "./program", 30, stdout=output)
    return flags


def assert_unused(folder):
    text = report("--symfs", folder)
    assert "never_called" not in text and "really_hot" not in text
    assert "is not the build that ran" in text


def test_a_true_copy_under_symfs_is_used_and_a_replacement_is_not(build, layout):
    for folder in "copy", f"sysroot{os.getcwd()}":
        os.makedirs(folder)
        shutil.copy2("program", folder)
    assert "really_hot" in report("--symfs", "copy")
    install(build, "decoy/program", *layout, "-DDECOY")
    assert_unused("decoy")  # the one that ran is still there to compare with
    os.remove("program")
    install(build, "program", *layout, "-DDECOY")
    install(build, "later/program", *layout, "-DDECOY")
    assert "record again" in report()
    for folder in ".", "/", "later":
        assert_unused(folder)
    for folder in "copy", "sysroot":
        assert re.search(r"may not be the builds that ran.*really_hot|really_hot.*may not be",
                         report("--symfs", folder), re.S)


def test_a_rebuild_under_symfs_is_not_used_once_the_original_is_gone(build, layout):
    os.remove("program")
    install(build, "decoy/program", *layout, "-DDECOY")
    assert_unused("decoy")
    assert "cp -p" in report("--symfs", "decoy")


def test_a_file_under_symfs_whose_code_has_another_size_is_not_used(build, layout):
    os.renames("program", "copy/program")
    os.mkdir("larger")
    run("gcc", "-O2", *layout, "-DDECOY", "-o", "larger/program", CASES / "replaced.c",
        "-xassembler", "-Wa,--noexecstack", "-", input=".text\n.fill 200000\n")
    shutil.copystat("copy/program", "larger/program")
    assert_unused("larger")
    assert "really_hot" in report("--symfs", "copy")


class StandIn(http.server.ThreadingHTTPServer):
    """A debuginfod server for the current folder. `answer` may be a status, or "hang"."""

    def __init__(self):
        self.answer, self.asked, self.over = None, [], threading.Event()
        super().__init__(("127.0.0.1", 0), Handler)


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.answer == "hang":
            self.server.over.wait()
        elif self.server.answer:
            self.send_error(self.server.answer)
        else:
            super().do_GET()


@pytest.fixture
def server(monkeypatch):
    with StandIn() as made:
        threading.Thread(target=made.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{made.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", os.path.abspath("cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield made
        made.over.set()
        made.shutdown()


def publish(build, name, strip, *flags):
    """Strips a program, and offers its debug file. Gives the path that a client asks for."""
    install(build, name, "-g", "-Wl,--build-id", *flags)
    identity = re.search(r"Build ID: (\w+)", run("readelf", "-n", name).stdout)[1]
    os.makedirs(f"buildid/{identity}")
    shutil.copy(name, f"buildid/{identity}/debuginfo")
    shutil.copy(name, f"buildid/{identity}/executable")
    run("strip", strip, name)
    return f"/buildid/{identity}/debuginfo"


@pytest.mark.parametrize("is_gone", [False, True])
def test_debuginfod_is_asked_about_named_code_only_for_lines(build, server, is_gone):
    path = publish(build, "program", "--strip-debug")
    tacho(*RECORD, "-g", "./program", 30)
    if is_gone:
        os.remove("program")
        path = path.replace("debuginfo", "executable")
    assert "really_hot" in report() and "really_hot" in tacho("script").stdout
    assert path not in server.asked
    assert "spin.h:" in report("-s", "srcline", "-g", "none")
    assert server.asked.count(path) == 1


def test_debuginfod_names_stripped_code_unless_it_is_turned_off(build, server):
    path = publish(build, "program", "--strip-all")
    tacho(*RECORD, "./program", 30)
    assert "really_hot" not in report("--no-debuginfod", "-s", "sym,srcline")
    assert server.asked == []
    assert "really_hot" in report() and path in server.asked


def test_the_library_asks_debuginfod_unless_it_is_told_not_to(build, server):
    publish(build, "program", "--strip-all")
    tacho(*RECORD, "./program", 30)
    source = (ROOT / "examples" / "read.c").read_text()
    folder = BUILD / "src" / "api"

    def read(flags):
        run("gcc", "-xc", "-", f"-I{ROOT}/examples", f"-I{ROOT}/include", f"-I{BUILD}/include",
            *[f"-fsanitize={sanitizer()}"] * bool(sanitizer()), f"-L{folder}", "-ltacho",
            f"-Wl,-rpath,{folder}", input=source.replace("TACHO_LINES", flags))
        return run("./a.out").stdout

    assert " spin " not in read("TACHO_LINES | TACHO_NO_DEBUGINFOD") and server.asked == []
    assert " spin " in read("TACHO_LINES")


def test_a_servers_error_is_told(build, server):
    publish(build, "program", "--strip-all")
    tacho(*RECORD, "./program", 30)
    server.answer = 503
    text = report()
    assert "debuginfod failed for program: HTTP status 503" in text
    assert "set DEBUGINFOD_URLS" not in text
    server.answer = 404
    assert "debuginfod failed" not in report()


def test_a_server_that_hangs_is_asked_once_and_again_by_the_next_report(build, server, monkeypatch):
    publish(build, "one", "--strip-all")
    publish(build, "two", "--strip-all", "-O1")
    tacho(*RECORD, "sh", "-c", "./one 30; ./two 30")
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
    server.answer = "hang"
    text = report()
    assert "asking debuginfod for" in text and "debuginfod timed out" in text
    assert len(set(server.asked)) == 1
    server.answer = None
    monkeypatch.delenv("DEBUGINFOD_TIMEOUT")
    assert len(re.findall(r"% .*really_hot", report())) == 2


def test_a_missing_file_of_dwz_is_named(build):
    for name in "program", "twin":
        install(build, name, "-g")
    run(peer("dwz"), "-m", "shared.debug", "-r", "program", "twin")
    tacho(*RECORD, "-g", "./program", 30)
    assert "shared.debug" not in report()
    pathlib.Path("shared.debug").unlink()
    assert re.search(r"inlined calls in \S+/program are missing.* shared\.debug", report())
