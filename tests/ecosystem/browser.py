"""Headless Chromium, driven over the DevTools protocol on a pair of pipes, with no network."""

import base64
import fcntl
import json
import os
import select
import shutil
import signal
import tempfile
from pathlib import Path
from typing import Any, Optional

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
LIMIT_S = 120
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}


class BrowserError(Exception):
    """The browser, or a script in it, failed."""


def high_pipe() -> tuple[int, int]:
    """Its ends are not 3 or 4, to which the browser's are about to be moved."""
    low = os.pipe()
    reading, writing = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in low)
    for end in low:
        os.close(end)
    return reading, writing


class Browser:
    """One tab. `faults` gathers its exceptions and console errors, and `requests` its URLs."""

    def __init__(self) -> None:
        program = shutil.which("chromium")
        if not program:
            raise BrowserError("chromium is not installed")
        self.home = tempfile.TemporaryDirectory(prefix="perfd-browser-", ignore_cleanup_errors=True)
        its_input, self.output = high_pipe()
        self.input, its_output = high_pipe()
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.pid = os.posix_spawn(
            program, [program, *FLAGS, *as_root, f"--user-data-dir={self.home.name}"],
            {**os.environ, "HOME": self.home.name, "TMPDIR": self.home.name}, setsid=True,
            file_actions=[(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
                          (os.POSIX_SPAWN_DUP2, its_input, 3),
                          (os.POSIX_SPAWN_DUP2, its_output, 4)])
        os.close(its_input)
        os.close(its_output)
        self.unread = b""
        self.last_id = 0
        self.has_loaded = False
        self.faults: list[str] = []
        self.requests: list[str] = []
        self.session: Optional[str] = None
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        attached = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.session = attached["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 800)

    def close(self) -> None:
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.input)
        os.close(self.output)
        self.home.cleanup()

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            ready = select.select([self.input], [], [], LIMIT_S)[0]
            more = os.read(self.input, 1 << 20) if ready else b""
            if not more:
                raise BrowserError("chromium does not answer")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        if event == "Page.loadEventFired":
            self.has_loaded = True
        elif event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif event in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.faults.append(json.dumps(details))
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        session = {"sessionId": self.session} if self.session else {}
        command = {"id": self.last_id, "method": method, "params": params, **session}
        os.write(self.output, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            continue
        if "error" in message:
            raise BrowserError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, script: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise BrowserError(f"{script}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def open(self, page: Path, fragment: str = "") -> None:
        """Loads it afresh, and returns once it is drawn."""
        for url in ("about:blank", page.resolve().as_uri() + fragment):
            self.has_loaded = False
            self.call("Page.navigate", url=url)
            while not self.has_loaded:
                self.receive()
        self.evaluate(DRAWN)

    def go(self, fragment: str) -> None:
        self.evaluate(f"location.hash = {json.dumps(fragment)}; {DRAWN}")

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
            self.evaluate(DRAWN)

    def click(self, selector: str, text: str = "") -> None:
        """The first match that holds the text."""
        self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                      f".find(e => e.textContent.includes({json.dumps(text)})).click(); {DRAWN}")

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"))

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme: str) -> None:
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
