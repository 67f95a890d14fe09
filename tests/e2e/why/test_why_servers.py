"""`tacho why` on Debian's PostgreSQL and Redis, which the tests start on loopback."""
import pathlib
import shutil
import socket

import pytest

import host
import support
from recording import wait_until
from why import part, screen


@pytest.fixture(params=["root", "owner"])
def tacho(request, user):
    if request.param == "owner":
        return user.tacho
    host.need_root()
    return support.tacho


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_postgresql_under_pgbench_waits_for_its_row_lock(tacho, user, port):
    tools = max(pathlib.Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not tools:
        pytest.skip("PostgreSQL is missing (see tools/install-packages)")
    address = ["-h", "127.0.0.1", "-p", port]
    user.run(f"{tools}/initdb", "--no-sync", "-A", "trust", "-D", "data")
    with user.start(f"{tools}/postgres", "-D", "data", *address, "-k", user.folder) as server:
        try:
            wait_until(lambda: user.run(f"{tools}/pg_isready", *address, "-d", "postgres",
                                        status=None).returncode == 0)
            user.run(f"{tools}/pgbench", *address, "-i", "-s", 1, "postgres")
            with user.start(f"{tools}/pgbench", *address, "-c", 8, "-T", 600, "-P", 1,
                            "postgres") as load:
                assert any(line.startswith("progress") for line in load.stderr)
                text = screen("-p", server.pid, "sleep", 2, tacho=tacho)
        finally:
            # Its children are in process groups of their own.
            user.run(f"{tools}/pg_ctl", "stop", "-m", "immediate", "-D", "data", status=None)
    assert "XactLockTableWait" in part(text, "WAITS").split("Idle throughout")[0], text


def test_redis_runs_its_slow_command(tacho, user, port):
    # The package of tools has the server's binary, which acts on the name that it is given.
    binary = shutil.which("redis-check-rdb") or pytest.skip("Redis is missing")
    pathlib.Path("redis-server").symlink_to(binary)
    client = ["redis-cli", "-h", "127.0.0.1", "-p", port]
    with user.start("./redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                    "--enable-debug-command", "local") as server:
        wait_until(lambda: user.run(*client, "ping", status=None).stdout == "PONG\n")
        user.run(*client, "debug", "populate", 300_000)
        with user.start(*client, "-r", -1, "keys", "*absent*"):
            text = screen("-p", server.pid, "sleep", 1, tacho=tacho)
    assert "keysCommand" in part(text, "HOT CODE"), text
