"""Drives a headless Firefox through Marionette, on loopback."""
import contextlib
import json
import os
import shutil
import socket
import subprocess
import time

import host
import support

PATIENCE = 120
# Firefox is to fetch and report nothing.
PREFERENCES = {
    "marionette.port": 0,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "ui.prefersReducedMotion": 1,
}


class Page:
    """The part of browser.Page that the tests of the history need."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession", capabilities={})

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self._stream.read(int(length)))

    def call(self, command, **parameters):
        request = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(request), request))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def settle(self):
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def visit(self, address):
        self.call("Navigate", url=address)
        self.settle()

    def back(self):
        self.call("Back")
        self.settle()

    def reload(self):
        self.call("Refresh")
        self.settle()

    def choose(self, selector, *keys):
        """Presses keys in an element."""
        codes = {"ArrowDown": "\ue015", "ArrowRight": "\ue014", "Enter": "\ue006", " ": "\ue00d"}
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        presses = [{"type": kind, "value": codes.get(key, key)}
                   for key in keys for kind in ("keyDown", "keyUp")]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": presses}])
        self.settle()


def _find_program():
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if not path:
        host.unavailable("Firefox is not installed (see tools/install-packages)")
    return path


def _await_port(process, file):
    deadline = time.monotonic() + PATIENCE
    while not (file.exists() and file.read_text().strip()):
        assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.05)
    return int(file.read_text())


@contextlib.contextmanager
def launch(folder):
    """Gives a Page."""
    (folder / "user.js").write_text("".join(
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
        for name, value in PREFERENCES.items()))
    environment = {**os.environ, "HOME": str(folder), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
                   "MOZ_CRASHREPORTER_DISABLE": "1"}
    with support.start(_find_program(), "--headless", "--marionette", "--no-remote", "--profile",
                       folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                       env=environment) as process:
        port = _await_port(process, folder / "MarionetteActivePort")
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection, \
                connection.makefile("rwb") as stream:
            yield Page(stream)
