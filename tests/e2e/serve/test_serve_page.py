"""The page of `tacho serve`, for a person."""
import html
import re
import time
import urllib.parse

import pytest

import browser
from serving import serve


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser.launch(tmp_path_factory.mktemp("chromium"), reaches_loopback=True) as launched:
        yield launched


def during(server, line):
    """The stretch in which the puppet does that."""
    start = time.monotonic_ns()
    server.tell(line)
    return ",".join(f"{each // 10**9}.{each % 10**9:09}" for each in (start, time.monotonic_ns()))


def summary(server, arguments=""):
    return html.unescape(re.search(r'(?s)<pre id="why">(.*?)</pre>',
                                   server.get(f"/?{arguments}").decode())[1])


def graph_text(page, selector):
    return page.evaluate(f"frames[0].document.querySelector('{selector}').innerText")


def await_graph(page, argument=""):
    """The frame changes its own address, which the page's helpers would take for the load."""
    deadline = time.monotonic() + 60
    while not page.evaluate(f"location.search.includes('{argument}') && document.readyState === "
                            "'complete' && !!frames[0]?.document.querySelector('#hottest td')"):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    page.settle()


def submit(page, name, text):
    page.choose(f"#{name}")
    page.call("Input.insertText", text=text)
    page._navigate("Runtime.evaluate", expression="document.querySelector('#show').click()")
    await_graph(page, f"{name}={text[:3]}")


@pytest.fixture
def puppet(build):
    with serve("-F", 1000, "--off-cpu", build("puppet.c")) as server:
        server.process.stdout.readline()
        yield server
        server.finish()


def test_a_person_chooses_and_compares_stretches(page, puppet):
    spun, slept = during(puppet, "spin 200"), during(puppet, "sleep 200")
    page.call("Emulation.setDeviceMetricsOverride", width=1300, height=1100, deviceScaleFactor=1,
              mobile=False)
    page.visit(puppet.link)
    await_graph(page)
    assert "spinning" in page.text("#why") and "sleeping" in page.text("#why")
    assert "spinning" in graph_text(page, "#hottest")
    page.evaluate("""(menu => {
        menu.selectedIndex = 1;
        menu.dispatchEvent(new Event("change", { bubbles: true }));
    })(frames[0].document.querySelector("#thread"))""")
    page.settle()
    assert "thread" in page.evaluate("frames[0].location.hash")
    assert page.evaluate("frames[0].document.querySelector('#offer').hidden")

    submit(page, "time", slept)
    assert "sleeping" in page.text("#why") and "spinning" not in page.text("#why")
    assert "spinning" not in graph_text(page, "#hottest") and not page.texts("#why-base")

    submit(page, "base", spun)
    assert "spinning" in page.text("#why-base") and "spinning" not in page.text("#why")
    assert re.search(r"−[\d.]+%\tspinning", graph_text(page, "#hottest"))


def test_names_and_arguments_stay_text(page, build):
    script = f"{build('names.c')}; echo; cat"
    with serve("-F", 1000, "sh", "-c", script, "secret-word") as server:
        server.process.stdout.readline()
        page.visit(server.link)
        await_graph(page)
        assert "</script>\\x1b[2J" in page.text("#why")
        assert "</script>\\x1b[2J" in graph_text(page, "#thread")
        assert b"secret" not in server.get("/") + server.get("/flame")
        odd = server.get("/?token=" + urllib.parse.quote('"><script>'))
        assert b"<script" not in odd
        assert server.token.encode() not in server.get("/")


@pytest.mark.threads
def test_the_summary_has_only_its_stretch(puppet):
    spun, slept = during(puppet, "spin 200"), during(puppet, "sleep 200")
    assert "spinning" in summary(puppet, f"time={spun}")
    assert "sleeping" not in summary(puppet, f"time={spun}")
    assert "spinning" not in summary(puppet, f"time={slept}")
    assert "perf.data" not in summary(puppet)
    for path in ("/", "/flame"):
        assert puppet.ask(f"{path}?time={slept}&base={spun}").status == 200


def test_stretches_by_age_and_by_the_clock(puppet):
    puppet.tell("spin 200")
    start, stop = (time.strftime("%H:%M:%S", time.localtime(time.time() + shift))
                   for shift in (-3600, 3600))
    for stretch in ("1h", "2h,0s", f"{start},{stop}"):
        assert "spinning" in summary(puppet, f"time={stretch}")


@pytest.mark.parametrize("path", ["/", "/flame"])
def test_a_stretch_that_is_wrong_or_gone_is_refused(puppet, path):
    for arguments in ("time=soon", "time=1m,2m", "base=<b>"):
        answer = puppet.ask(f"{path}?{arguments}")
        assert answer.status == 400 and b"is not a stretch" in answer.body
        assert answer.headers["Content-Type"].startswith("text/plain")
    for arguments in ("time=2h,1h", "base=before"):
        answer = puppet.ask(f"{path}?{arguments}")
        assert answer.status == 404 and b"the history has nothing of" in answer.body


def test_a_deadlock_is_named_with_its_locks(build):
    with serve("--off-cpu", build("stuck.c")) as server:
        deadline = time.monotonic() + 100
        while "It is in a deadlock" not in (text := summary(server)):
            assert time.monotonic() < deadline, text
            time.sleep(0.2)
    assert re.search(r"\ba\b", text) and re.search(r"\bb\b", text) and "0x" not in text
