"""Installing the build under test. What needs a build of its own is in tests/release."""
import os
import re

import pytest

import installed
from support import BUILD, ROOT, run, tacho

pytestmark = pytest.mark.unsanitized


def install(prefix, destination=""):
    run(ROOT / "tools/install", prefix, umask=0o077,
        env={**os.environ, "DESTDIR": str(destination), "TACHO_BUILD": str(BUILD)})


def uninstall(prefix, destination="", **options):
    return run("make", "-C", ROOT, "uninstall", f"PREFIX={prefix}", f"DESTDIR={destination}",
               **options)


def contents(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


@pytest.mark.perf_events
def test_an_installation_works_and_leaves_nothing(scratch, build, tmp_path_factory):
    prefix = scratch / "new place" / "tacho"
    install(prefix)
    installed.run_workflow(prefix, build("callers.c"), tmp_path_factory.mktemp("work"))
    assert {"include/tacho/tacho.h", "share/man/man1/tacho-stat.1", "share/man/man3/libtacho.3",
            "share/bash-completion/completions/tacho", "share/zsh/site-functions/_tacho",
            "share/doc/tacho/docs/reference/licences.md"} <= contents(prefix)
    assert all(path.stat().st_mode & 0o004 for path in scratch.rglob("*"))
    flags = run("pkg-config", "--cflags", "--with-path", next(prefix.rglob("pkgconfig")), "tacho")
    assert f"-I{scratch}/new\\ place/tacho/include" in flags.stdout
    uninstall(prefix)
    assert contents(scratch) == set()


def test_a_staged_installation_is_replaced_and_removed_alone(scratch):
    (scratch / "opt/bin").mkdir(parents=True)
    (scratch / "opt/bin/other").touch()
    (scratch / "opt/include").mkdir()
    before = contents(scratch)
    install("/opt", scratch)
    install("/opt", scratch)
    assert "prefix=/opt\n" in next(scratch.rglob("tacho.pc")).read_text()
    (scratch / "opt/share/later").touch()
    uninstall("/opt", scratch)
    assert contents(scratch) == before | {"opt/share", "opt/share/later"}
    assert "is not installed" in uninstall("/opt", scratch, status=2).stderr


def test_the_package_has_the_programs_version():
    version = tacho("version").stdout.split()[-1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"tacho ({version})")


def test_the_licence_of_all_that_is_linked_is_listed():
    listed = set(re.findall(r"`([^`]+)`", (ROOT / "docs/reference/licences.md").read_text()))
    sonames = re.findall(rb"(lib[a-z]+)\.so\.\d", (BUILD / "tacho").read_bytes())
    assert {name.decode() for name in sonames} <= listed
    link_map = run("gcc", "-r", "-nostdlib", "-o", "all.o", "-Wl,--print-map,--whole-archive",
                   BUILD / "libcore.a", BUILD / "libcommands.a", "-Wl,--no-whole-archive",
                   "-liberty").stdout
    members = set(re.findall(r"libiberty\.a\((.*?)\)", link_map))
    assert members == {name for name in listed if name.endswith(".o")}
