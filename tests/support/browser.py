"""Drives a headless Chromium through its DevTools pipe, with real pointer and key events."""
import base64
import contextlib
import json
import os
import select
import subprocess

import support

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--remote-debugging-pipe"]
PATIENCE = 120
CONTROL, SHIFT = 2, 8
ROW = 18  # the height of a frame on the page, in pixels


class Page:
    def __init__(self, commands, answers):
        self._commands, self._answers = commands, answers
        self._received = b""
        self._last_id = 0
        self._session = {}
        self._events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def _receive(self):
        while b"\0" not in self._received:
            assert select.select([self._answers], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(self._answers.fileno(), 1 << 20)
            assert more, "Chromium has gone"
            self._received += more
        text, _, self._received = self._received.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def call(self, method, **parameters):
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        self._commands.write(json.dumps(request).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._last_id:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, path, width=1200, height=700, theme="light", motion="reduce"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": theme},
            {"name": "prefers-reduced-motion", "value": motion}])
        self.visit("about:blank")
        self.visit(f"file://{os.path.abspath(path)}")

    def _navigate(self, method, **parameters):
        """A page comes by loading, from the back/forward cache, or by a change after the "#"."""
        def has_come(event):
            return event["method"] in ("Page.loadEventFired", "Page.navigatedWithinDocument") or \
                event["params"].get("type") == "BackForwardCacheRestore"

        self._events.clear()
        self.call(method, **parameters)
        while not any(map(has_come, self._events)):
            self._receive()
        self.settle()

    def visit(self, address):
        self._navigate("Page.navigate", url=address)

    def reload(self):
        self._navigate("Page.reload")

    def back(self):
        history = self.call("Page.getNavigationHistory")
        self._navigate("Page.navigateToHistoryEntry",
                       entryId=history["entries"][history["currentIndex"] - 1]["id"])

    def clipboard(self):
        self.call("Browser.grantPermissions", permissions=["clipboardReadWrite"])
        return self.evaluate("navigator.clipboard.readText()")

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True,
                           returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self):
        """Waits until the page is drawn. It must not have thrown, or tried to fetch anything."""
        self.evaluate("""new Promise(function look(done) {
            document.querySelector("body[aria-busy]") ? setTimeout(() => look(done), 5) :
                requestAnimationFrame(() => setTimeout(done));
        })""")
        faults = [event for event in self._events if event["method"] == "Runtime.exceptionThrown"
                  or event["params"].get("entry", {}).get("level") == "error"]
        assert not faults, faults

    def texts(self, selector):
        """Of the elements that are shown."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".filter(each => each.getClientRects().length)"
                             ".map(each => each.innerText)")

    def text(self, selector):
        return "".join(self.texts(selector))

    def place(self, selector, across=0.5, down=None):
        """A share of the way across an element, and some pixels down it or else half way."""
        box = self.evaluate(f"document.querySelector({json.dumps(selector)})"
                            ".getBoundingClientRect().toJSON()")
        return {"x": box["x"] + across * box["width"],
                "y": box["y"] + (box["height"] / 2 if down is None else down)}

    def _mouse(self, kind, place, **details):
        self.call("Input.dispatchMouseEvent", type=kind, **place, **details)

    def hover(self, place):
        self._mouse("mouseMoved", place)
        self.settle()

    def drag(self, start, end):
        self._mouse("mousePressed", start, button="left", clickCount=1)
        if start != end:
            self._mouse("mouseMoved", end, button="left", buttons=1)
        self._mouse("mouseReleased", end, button="left", clickCount=1)
        self.settle()

    def click(self, place):
        self.drag(place, place)

    def wheel(self, place, distance, modifiers=0):
        self._mouse("mouseWheel", place, deltaX=0, deltaY=distance, modifiers=modifiers)
        self.settle()

    def press(self, *keys, modifiers=0):
        """Each is a character, or a name such as "Escape"."""
        codes = {"ArrowDown": 40, "End": 35, "Escape": 27, "Enter": 13, "Tab": 9}
        for key in keys:
            details = {"text": key} if len(key) == 1 else {
                "windowsVirtualKeyCode": codes.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, modifiers=modifiers,
                      **details)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)
        self.settle()

    def choose(self, selector, *keys):
        """Presses keys in an element."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        self.press(*keys)

    def colour(self, place):
        """The red, green and blue of the canvas that is there."""
        return self.evaluate("""(({x, y}) => {
            const canvas = document.elementFromPoint(x, y), box = canvas.getBoundingClientRect();
            return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data];
        })""" + f"({json.dumps(place)})")[:3]

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextlib.contextmanager
def launch(folder, reaches_loopback=False):
    """Gives a Page. Chromium takes its commands on descriptor 3, and answers on 4."""
    flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={folder}"]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND" + ", EXCLUDE 127.0.0.1" * reaches_loopback)
    with support.start("sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh",
                       support.peer("chromium"), *flags, stdin=subprocess.PIPE, errors=None,
                       bufsize=0, env={**os.environ, "HOME": str(folder)}) as process:
        yield Page(process.stdin, process.stdout)
