"""What a release is checked with, at the cost of three builds and a Debian system's download.

It all starts from a clone, so it tests what is committed.
"""
import platform
import re
import shutil

import pytest

import host
import installed
from support import ROOT, Builder, run

PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
# Within a mount namespace of its own, so that no mount outlasts the command.
ENTER = """mount -t proc proc "$0/proc" && mount --rbind /sys "$0/sys" &&
    mount --rbind /dev "$0/dev" && exec chroot "$0" "$@" """


def clone(folder):
    run("git", "clone", "--quiet", f"file://{ROOT}", folder)
    return folder


def within(root, script, user="root", **options):
    return run("unshare", "--mount", "sh", "-c", ENTER, root, "runuser", "--login", user, "-c",
               f"set -e; {script}", env={"PATH": PATH}, timeout=3600, **options)


def debian_mirror():
    sources = run("apt-get", "indextargets", "--format", "$(REPO_URI)").stdout.split()
    return next(source for source in sources if source.endswith("/debian/"))


@pytest.fixture(scope="module")
def callers(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("programs"))("callers.c")


@pytest.fixture(scope="module")
def bare_root(tmp_path_factory):
    """bare_root() gives a new copy of the least Debian of this machine's release."""
    host.need_root()
    system = platform.freedesktop_os_release()
    if system["ID"] != "debian":
        pytest.skip("this system is not Debian")
    folder = tmp_path_factory.mktemp("roots")
    run("unshare", "--mount", "debootstrap", "--variant=minbase", system["VERSION_CODENAME"],
        folder / "bare", debian_mirror(), timeout=3600)

    def copy(name):
        run("cp", "-a", folder / "bare", folder / name, timeout=600)
        return folder / name

    yield copy
    run("rm", "-rf", "--one-file-system", folder, timeout=600)


@pytest.fixture(scope="module")
def fresh_machine(bare_root):
    """A root in which an ordinary user, who may use sudo, has a clone."""
    root = bare_root("fresh")
    within(root, "apt-get update; apt-get install -y sudo; useradd --create-home user;"
                 "echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user")
    clone(root / "home/user/tacho")
    within(root, "chown -R user: /home/user")
    return root


@pytest.fixture(scope="module")
def packages(fresh_machine):
    within(fresh_machine, "sudo apt-get install -y make; cd tacho; make deb", user="user")
    return fresh_machine / "home/user/tacho/build-deb"


def test_an_installation_outlives_its_clone(tmp_path, callers):
    prefix = tmp_path / "prefix"
    run("make", "-C", clone(tmp_path / "clone"), "install", f"PREFIX={prefix}", timeout=3600)
    shutil.rmtree(tmp_path / "clone")
    installed.run_workflow(prefix, callers, tmp_path)
    run("make", "-C", clone(tmp_path / "clone"), "uninstall", f"PREFIX={prefix}")
    assert not prefix.exists()


def test_the_readmes_first_commands_work_on_a_bare_system(fresh_machine):
    readme = (fresh_machine / "home/user/tacho/README.md").read_text()
    commands = re.search(r"(?m)(^    .*\n)*^    make demo\n", readme)[0]
    assert "parse_log" in within(fresh_machine, f"cd tacho\n{commands}", user="user").stdout


def test_lintian_finds_no_error(packages):
    names = {path.name.split("_")[0] for path in packages.glob("*.deb")}
    assert names >= {"tacho", "libtacho0", "libtacho-dev"}
    print(run("lintian", "--fail-on", "error", *packages.glob("*.changes"), timeout=900).stdout)


def test_the_packages_bring_all_that_they_need(packages, bare_root, callers):
    root = bare_root("installed")
    for path in [*packages.glob("*.deb"), callers]:
        shutil.copy(path, root / "root")
    install = "apt-get install -y --no-install-recommends"
    within(root, f"apt-get update; {install} ./tacho_*.deb; {installed.WORKFLOW}")
    installed.check_workflow(root / "root")

    advice = within(root, "tacho annotate leaf", status=1).stderr
    within(root, f"{install} {re.search(r'install the package (lib.*)', advice)[1]}")
    assert "leaf in callers" in within(root, "tacho annotate leaf").stdout

    within(root, f"{install} ./libtacho0_*.deb ./libtacho-dev_*.deb gcc libc6-dev pkg-config")
    for flag in ("", "--static"):
        assert "page-faults" in within(
            root, f"gcc {flag} -o count /usr/share/doc/tacho/examples/count.c "
                  f"$(pkg-config --cflags --libs {flag} tacho); ./count").stdout

    within(root, "apt-get purge -y tacho libtacho0 libtacho-dev")
    assert not list((root / "usr").rglob("*tacho*"))
