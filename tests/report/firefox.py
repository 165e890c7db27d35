"""Headless Firefox, driven over its Marionette protocol, with the calls of a Playwright page that
the tests of teams use. Playwright itself drives only its own build of Firefox."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

_PATIENCE = 120
_KEYS = {"Enter": "\ue006", "Escape": "\ue00c", "Home": "\ue011", "PageDown": "\ue00f"}


def _awaited(look):
    deadline = time.monotonic() + _PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "Firefox did not get there in time"
        time.sleep(0.05)
    return found


@contextmanager
def firefox_page(program, folder):
    profile, downloads = folder / "profile", folder / "downloads"
    profile.mkdir()
    downloads.mkdir()
    preferences = {
        "marionette.port": 0,  # any free one, which Firefox then writes into the profile
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,  # the page needs no network, and Firefox should ask none
    }
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = int(_awaited(lambda: port_file.exists() and port_file.read_text()))
            with socket.create_connection(("127.0.0.1", port), _PATIENCE) as connection:
                yield _Page(connection, downloads)
        finally:
            process.kill()


class _Page:
    def __init__(self, connection, downloads):
        self._connection, self._replies = connection, connection.makefile("rb")
        self._downloads, self.keyboard = downloads, self
        self._receive()
        self._call("NewSession")

    def _receive(self):
        size = b"".join(iter(lambda: self._replies.read(1) or b":", b":"))
        return json.loads(self._replies.read(int(size)))

    def _call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._connection.sendall(b"%d:%b" % (len(message), message))
        *_, error, result = self._receive()
        assert not error, error["message"]
        return result.get("value") if isinstance(result, dict) else result

    def wait_for_selector(self, selector):
        found = _awaited(lambda: self._call("FindElements", using="css selector", value=selector))
        return next(iter(found[0].values()))

    def goto(self, url):
        self._call("Navigate", url=url)

    def reload(self):
        self._call("Refresh")

    def evaluate(self, expression):
        return self._call("ExecuteScript", script=f"return {expression}", args=[])

    def inner_text(self, selector):
        return self._call("GetElementText", id=self.wait_for_selector(selector))

    def click(self, selector):
        self._call("ElementClick", id=self.wait_for_selector(selector))

    def set_input_files(self, selector, path):
        self._call("ElementSendKeys", id=self.wait_for_selector(selector), text=str(path))

    def press(self, key):
        strokes = [{"type": kind, "value": _KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
        self._call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    @contextmanager
    def expect_download(self):
        download = SimpleNamespace()
        yield download
        # The file is there, empty, while it is still being written under another name.
        (path,) = _awaited(
            lambda: [each for each in self._downloads.glob("*.conllu") if each.stat().st_size]
        )
        download.value = SimpleNamespace(suggested_filename=path.name, save_as=path.replace)
