"""Whom `tacho serve` answers, and what it refuses."""
import contextlib
import re
import socket
import ssl
import time

import pytest

from serving import Profile, answer_of, serve
from support import peer, run, tacho

PROFILE = "/debug/pprof/profile"
MAX_CONNECTIONS = 128


@pytest.fixture
def server():
    with serve("cat") as started:
        yield started
        started.finish()


def refused(*words, status=129):
    """The command must not have run."""
    return tacho("serve", *words, "--", "sh", "-c", "echo ran >&2", status=status).stderr


@pytest.mark.threads
def test_every_path_needs_the_token(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", server.link)
    paths = re.search(r"the paths are (.*)", server.ask("/nothing").body.decode())[1].split(", ")
    assert PROFILE in paths
    wrong = [server.token[:-1], server.token + "0", "0" * 32, ""]
    for path in [*paths, "/nothing"]:
        answers = [server.ask(path, headers={}),
                   *(server.ask(f"{path}?token={token}", headers={}) for token in wrong),
                   *(server.ask(path, headers={"Authorization": f"Bearer {token}"})
                     for token in wrong)]
        assert {(answer.status, answer.headers["WWW-Authenticate"]) for answer in answers} == {
            (401, "Bearer")}
    assert server.ask(f"/nothing?token={server.token}", headers={}).status == 404


def test_each_server_makes_its_own_token(server):
    with serve("cat") as other:
        assert other.token != server.token


@pytest.mark.parametrize("text", ["a+b/c=", "a+b/c=\n", "\ufeffa+b/c= \r\n\r\n"])
def test_a_token_file_is_read_as_it_was_saved_and_never_printed(scratch, text):
    (scratch / "token").write_bytes(text.encode())
    (scratch / "token").chmod(0o600)
    with serve("--token-file", "token", "cat") as server:
        assert server.ask("/nothing").status == 401
        assert server.ask("/nothing?token=a%2Bb/c%3D", headers={}).status == 404
        server.token = "a+b/c="
        assert server.ask("/nothing").status == 404
        assert not re.search(r"a\+b|chmod", server.said + server.finish())


@pytest.mark.parametrize("text, cause", [("\n", "holds no token"), ("a\nb\n", "not one word"),
                                         (None, "No such file")])
def test_a_bad_token_file_is_refused(scratch, text, cause):
    if text:
        (scratch / "token").write_text(text)
    said = refused("--listen", ":0", "--token-file", "token", status=1)
    assert cause in said and "ran\n" not in said


@pytest.mark.parametrize("seconds", ["0", "301", "-1", "1.5", "", "99999999999999999999", "%1b"])
def test_seconds_has_limits(server, seconds):
    answer = server.ask(f"{PROFILE}?seconds={seconds}")
    assert answer.status == 400 and b"from 1 to 300" in answer.body and b"\x1b" not in answer.body


def test_a_request_has_a_limit_and_no_body(server):
    token = {"Authorization": f"Bearer {server.token}"}
    assert server.ask(PROFILE, method="POST").status == 405
    assert server.ask(PROFILE, headers={**token, "Content-Length": str(1 << 30)}).status == 413
    assert server.ask(PROFILE, headers={**token, "Transfer-Encoding": "chunked"}).status == 413
    assert server.ask(PROFILE, headers={**token, "Cookie": "x" * 20000}).status == 431
    assert server.ask(f"{PROFILE}?{'x' * 20000}").status == 414


@pytest.mark.threads
def test_connections_have_a_limit_and_clients_that_leave_free_theirs(server):
    with contextlib.ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS):
            stack.callback(server.send(f"{PROFILE}?seconds=300").close)
        answer = server.ask("/nothing")
        assert answer.status == 429 and b"128 connections" in answer.body
    deadline = time.monotonic() + 100
    while server.ask("/nothing").status == 429:
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.threads
def test_connections_without_the_token_keep_nobody_out():
    with serve("cat") as server, contextlib.ExitStack() as stack:
        watcher = server.watch()
        for _ in range(3 * MAX_CONNECTIONS):
            stack.enter_context(socket.create_connection(server.address)).sendall(b"GET /met")
        assert server.ask("/metrics").status == 200
        server.finish()
        assert answer_of(watcher).status == 200


def test_a_stalled_client_holds_up_no_other(build):
    with serve("-F", 1000, build("callers.c"), 10**6) as server:
        with socket.create_connection(server.address) as stalled:
            stalled.sendall(b"GET /debug/pprof/pro")
            assert Profile(server.get(f"{PROFILE}?seconds=1")).count("leaf") > 0


@pytest.fixture
def certificate(scratch):
    run(peer("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
        "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key",
        "-out", "cert")


def test_tls(certificate):
    with serve("--tls-cert", "cert", "--tls-key", "key", "cat") as server:
        assert server.link.startswith("https://")
        server.tls = ssl.create_default_context(cafile="cert")
        assert server.ask(PROFILE, headers={}).status == 401
        watcher = server.watch()
        server.finish()
        assert Profile(answer_of(watcher).body).duration > 0


def test_tls_needs_a_certificate_and_its_key(certificate):
    assert "need each other" in refused("--listen", ":0", "--tls-cert", "cert")
    said = refused("--listen", ":0", "--tls-cert", "cert", "--tls-key", "cert", status=1)
    assert "the key must be the certificate's" in said and "ran\n" not in said


@pytest.mark.parametrize("address", ["", "127.0.0.1", ":65536", "::1:80", "127.0.0.1:0x10"])
def test_a_bad_address_is_refused(address):
    assert "--listen cannot be" in refused("--listen", address)


def test_a_port_that_is_taken(server):
    said = refused("--listen", server.address[1], status=1)
    assert "Address already in use" in said and "--listen" in said and "ran\n" not in said


def test_the_command_keeps_its_status_and_gets_no_socket():
    result = tacho("serve", "--listen", ":0", "sh", "-c", "ls -l /proc/$$/fd; exit 7", status=7)
    assert "pipe:" in result.stdout and "socket:" not in result.stdout
    tacho("serve", "--listen", ":0", "./missing", status=127)
