"""Headless Chromium, driven with real mouse and key events over its DevTools pipe."""

from __future__ import annotations

import json
import os
import select
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

from sandbox import PATIENCE, require

PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40}


class Chromium:
    """One tab. `requests` holds every address it asked for, and `complaints` all that reached its
    console: messages, uncaught exceptions and breaches of the content security policy."""

    def __init__(self, case: unittest.TestCase, home: Path) -> None:
        program = next(filter(None, map(shutil.which, PROGRAMS)), None)
        require(case, program is not None, "Chromium is not on PATH; see tests/clients/install-tools")
        # Chromium refuses to start as root with its sandbox on.
        flags = [*FLAGS, f"--user-data-dir={home / 'chromium'}", *["--no-sandbox"] * (os.geteuid() == 0)]
        self.requests: list[str] = []
        self.complaints: list[Any] = []
        self._log = home / "chromium.log"
        self._unread, self._calls, self._session, self._loaded = b"", 0, {}, False
        with self._log.open("wb") as log:
            # It reads commands from descriptor 3 and answers on 4.
            self._process = subprocess.Popen(
                ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags],
                env={"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        case.addCleanup(self._close)
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.resize(1400, 900)

    def call(self, method: str, **params: Any) -> Any:
        self._calls += 1
        command = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._calls:
            pass
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def open(self, url: str) -> None:
        self._loaded = False
        self.call("Page.navigate", url=url)
        while not self._loaded:
            self._receive()
        self._settle()

    def back(self) -> None:
        self.evaluate("new Promise(done => { addEventListener('popstate', () => done()); history.back() })")

    def resize(self, width: int, height: int) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self._settle()

    def each(self, selector: str, value: str = "e.textContent") -> list[Any]:
        """`value` for each element `e` that matches."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {value})")

    def click(self, selector: str) -> None:
        """Clicks near the top left corner, where a folder's tile has its heading."""
        boxes = self.each(
            selector, "(e.scrollIntoView({block: 'nearest'}), e.getBoundingClientRect().toJSON())"
        )
        if len(boxes) != 1:
            raise AssertionError(f"{selector} matches {len(boxes)} elements")
        (box,) = boxes
        x, y = box["x"] + min(8, box["width"] / 2), box["y"] + min(8, box["height"] / 2)
        for event in ["mousePressed", "mouseReleased"]:
            self.call("Input.dispatchMouseEvent", type=event, x=x, y=y, button="left", clickCount=1)
        self._settle()

    def press(self, *keys: str) -> None:
        """Each key is a character or a name in KEY_CODES."""
        for key in keys:
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            code = KEY_CODES.get(key, 0)
            self.call(
                "Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=code
            )
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)
        self._settle()

    def _settle(self) -> None:
        """Waits until a whole frame has been laid out and drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._unread:
            ready, _, _ = select.select([self._process.stdout], [], [], PATIENCE)
            if not ready or not (chunk := os.read(self._process.stdout.fileno(), 1 << 16)):
                raise AssertionError(f"Chromium stopped answering:\n{self._log.read_text()}")
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        match message.get("method"):
            case "Page.loadEventFired":
                self._loaded = True
            case "Network.requestWillBeSent":
                self.requests.append(message["params"]["request"]["url"])
            case "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded":
                self.complaints.append(message["params"])
        return message

    def _close(self) -> None:
        try:
            # Chromium exits when its pipe is closed.
            self._process.communicate(timeout=PATIENCE)
        finally:
            self._process.kill()
