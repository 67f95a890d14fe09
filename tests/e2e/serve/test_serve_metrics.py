"""/metrics, as Prometheus reads it, and the service that the package ships."""
import contextlib
import json
import pathlib
import re
import shlex
import urllib.parse
import urllib.request

import pytest

import support
from recording import puppet, wait_until
from scraping import series_of
from serving import serve

UNIT = support.ROOT / "debian/tacho.service"
FAULTS = 'tacho_page_faults_total{event="page-faults:u"}'


def scrape(server):
    return series_of(server.get("/metrics").decode())


def test_a_counter_grows_by_the_known_count(build):
    with puppet(build("puppet.c")) as target:
        target("first", 1)
        with serve("-e", "page-faults:u,page-faults:u,task-clock", "-p", target.pid) as server:
            assert scrape(server)[FAULTS] < 10
            for total in (1000, 2000):
                target("first", 1000)
                assert total <= scrape(server)[FAULTS] <= scrape(server)[FAULTS] < total + 10
            target("spin", 100)
            ran = int(pathlib.Path(f"/proc/{target.pid}/schedstat").read_text().split()[0]) / 1e9
            found = scrape(server)
    (seconds,) = (value for name, value in found.items()
                  if name.startswith("tacho_task_clock_seconds_total{"))
    assert ran / 5 < seconds < ran * 5
    assert found["tacho_serve_samples_total"] > 0
    assert found["process_cpu_seconds_total"] > 0 and found["process_resident_memory_bytes"] > 1e6
    assert {'tacho_serve_lost_samples_total{in="ring"}',
            'tacho_serve_cut_stacks_total{reason="no unwind rule"}'} <= found.keys()


def test_promtool_takes_metrics_and_odd_names(build):
    promtool = support.peer("promtool")
    name = 'half "of"\\\nthem'
    pathlib.Path("own.json").write_text(json.dumps([
        {"MetricName": name, "MetricExpr": "minor\\-faults / 2", "ScaleUnit": "1faults"}]))
    with puppet(build("puppet.c")) as target:
        target("first", 1)
        with serve("-e", "page-faults:u,cpu-clock,duration_time", "--metrics-file", "own.json",
                   "--dir", "series", "-p", target.pid) as server:
            target("first", 50)
            answer = server.ask("/metrics")
            assert server.ask("/metrics", headers={}).status == 401
    assert answer.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    support.run(promtool, "check", "metrics", input=answer.body.decode())
    assert series_of(answer.body.decode())[
        r'tacho_metric{metric="half \"of\"\\\\nthem",unit="faults"}'] == pytest.approx(27, abs=2)


@pytest.mark.parametrize("words, said", [
    (["-e", "no-such-event"], "no-such-event"), (["-M", "nothing"], "unknown metric"),
    (["--for-each-cgroup", "/"], "needs -e or -M"),
    (["--for-each-cgroup", "/", "-e", "cs"], "only with -a"),
    (["-e", ",".join(["cs"] * 10_001)], "limit is")])
def test_what_cannot_be_counted_is_refused(words, said):
    result = support.tacho("serve", "--listen", ":0", *words, "--", "touch", "ran", status=129)
    assert said in result.stderr and not pathlib.Path("ran").exists()


@contextlib.contextmanager
def prometheus(program, server):
    """With the guide's configuration, but for this server's port and token. Gives a query."""
    guide = (support.ROOT / "docs/guide/fleet.md").read_text()
    config = re.search(r"### Prometheus\s+```yaml\n(.*?)```", guide, re.S)[1]
    pathlib.Path("token").write_text(server.token + "\n")
    for theirs, ours in [(":8226", f":{server.address[1]}"), ("15s", "200ms"),
                         ("/etc/prometheus/tacho.token", "token")]:
        assert config.count(theirs) == 1
        config = config.replace(theirs, ours)
    pathlib.Path("prometheus.yml").write_text(config)
    with support.start(program, "--config.file=prometheus.yml", "--storage.tsdb.path=store",
                       "--web.listen-address=127.0.0.1:0") as process:
        said = ""
        while "ready to receive" not in said or not (
                port := re.search(r'"Listening on" address=127.0.0.1:(\d+)', said)):
            line = process.stderr.readline()
            assert line, said
            said += line

        def query(text):
            url = f"http://127.0.0.1:{port[1]}/api/v1/query?query={urllib.parse.quote(text)}"
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
                return [float(row["value"][1]) for row in json.load(answer)["data"]["result"]]

        yield query


def test_prometheus_returns_the_known_count(build):
    program = support.peer("prometheus")
    script = '"$0" 50000; echo done; read line'
    with serve("-e", "page-faults", "--", "sh", "-c", script, build("faults.c")) as server:
        assert server.process.stdout.readline() == "done\n"
        with prometheus(program, server) as query:
            wait_until(lambda: query("up"))
            assert query("up") == [1]
            (count,) = query("sum(tacho_page_faults_total)")
    start_up = 10_000 if support.sanitizer() else 1000
    assert 50_000 <= count < 50_000 + start_up


def test_the_unit_is_sound_and_hardened():
    analyze = support.peer("systemd-analyze")
    text = UNIT.read_text()
    pathlib.Path("tacho.service").write_text(text.replace("/usr/bin/tacho", str(support.TACHO)))
    said = support.run(analyze, "verify", "--man=no", "./tacho.service").stderr
    assert "tacho.service" not in said
    if "--offline" in support.run(analyze, "--help").stdout:
        support.run(analyze, "security", "--offline=true", "--threshold=45", "./tacho.service")
    assert "dh_installsystemd --no-enable --no-start" in (support.ROOT / "debian/rules").read_text()


def test_the_units_commands_run():
    """For one command, in place of the whole machine."""
    settings = dict(re.findall(r"(?m)^(\w+)=(.*)", UNIT.read_text()))
    options = shlex.split(settings["Environment"])[0].removeprefix("OPTIONS=")
    words = shlex.split(settings["ExecStart"].replace("$OPTIONS", options))
    words.remove("-a")
    tokens = set()
    for _ in range(2):
        support.run(*shlex.split(settings["ExecStartPre"]))
        tokens.add(pathlib.Path("token").read_text().strip())
    (token,) = tokens
    with serve(*words[2:], "--", "cat") as server:
        assert len(token) == 32 and token not in server.said
        server.token = token
        assert any(name.startswith("tacho_page_faults_total") for name in scrape(server))
        server.finish()
    support.tacho("report", "-i", "series")
