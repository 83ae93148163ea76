"""Real VS Code, as code-server in Chromium, with the packaged extension installed."""

from __future__ import annotations

import json
import os
import re
import select
import shutil
import signal
import subprocess
import time
import unittest
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from chromium import PROGRAMS
from sandbox import CHECKOUT, HERE, PATIENCE, Sandbox, installed, require

VSIX = CHECKOUT / "vscode" / "postil.vsix"

# Nothing may move, pop up or complete a word on its own.
CALM = {
    "diffEditor.useInlineViewWhenSpaceIsLimited": False,
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "editor.stickyScroll.enabled": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.startupPrompt": "never",
    "terminal.integrated.gpuAcceleration": "off",
    "workbench.hover.delay": 3_600_000,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
}
PICKS = ".quick-input-list .monaco-list-row"


class Missed(AssertionError):
    """The page was not ready for an action."""


class CodeServer:
    def __init__(self, case: unittest.TestCase, box: Sandbox, settings: dict[str, Any]) -> None:
        program = installed(case, "code-server", "code-server/bin/code-server")
        node = installed(case, "Node.js", "node/bin/node")
        packages = installed(case, "Playwright", "playwright/node_modules")
        chromium = next(filter(None, map(shutil.which, PROGRAMS)), None)
        require(case, chromium is not None, "Chromium is not on PATH; see tests/clients/install-tools")
        require(case, VSIX.exists(), f"{VSIX} is missing; vscode/check builds it")

        self.box, self._case, self._data = box, case, box.root / "code"
        self._log = box.root / "code-server.log"
        self._configure(settings)
        box.env["PATH"] = os.pathsep.join([str(program.parent), box.env["PATH"]])
        box.env["EXTENSIONS_GALLERY"] = "{}"
        argv = [program, "--user-data-dir", self._data, "--extensions-dir", self._data / "extensions"]
        box.run(*argv, "--install-extension", VSIX)
        argv += ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-proxy"]
        argv += ["--disable-telemetry", "--disable-update-check"]
        with self._log.open("ab") as log:
            self._start(argv, box.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            (self.origin,) = self.eventually(
                lambda: re.findall(r"listening on (http://127\.0\.0\.1:\d+)", self._log.read_text())
            )
            self._driver = self._start(
                [node, HERE / "vscode.cjs", chromium, self.origin],
                {**box.env, "NODE_PATH": str(packages), "TMPDIR": str(box.root)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        # At the end of its input, the driver closes Chromium.
        case.addCleanup(self._driver.communicate, timeout=PATIENCE)

    def open(self, file: Path | None, workspace: Path | None = None) -> None:
        """Loads the window anew, on the sandbox's repository or on a workspace file.
        With a file, the editor forgets its other tabs, at each reload too."""
        place = {"workspace": workspace} if workspace else {"folder": self.box.repo}
        payload = [["openFile", f"{self.origin.replace('http', 'vscode-remote')}{file}"]] if file else []
        self.do("open", "/?" + urlencode({**place, "payload": json.dumps(payload)}))

    def reload(self) -> None:
        self.do("mark")
        self.command("Developer: Reload Window")
        self.wait_for("html:not([data-marked]) .monaco-workbench")

    def do(self, action: str, *args: str) -> Any:
        """Runs an action of `vscode.cjs`."""
        self._driver.stdin.write(json.dumps([action, *args]).encode() + b"\n")
        self._driver.stdin.flush()
        ready, _, _ = select.select([self._driver.stdout], [], [], PATIENCE)
        if not ready or not (line := self._driver.stdout.readline()):
            raise AssertionError(f"Playwright stopped answering:\n{self._log.read_text()}")
        answer = json.loads(line)
        if "error" in answer:
            raise Missed(answer["error"])
        return answer["value"]

    def eventually(self, look: Callable[[], Any], wanted: Callable[[Any], object] = bool) -> Any:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                if wanted(seen := look()):
                    return seen
            except Missed as missed:
                seen = missed
            if time.monotonic() > deadline:
                raise AssertionError(f"VS Code still shows {seen!r}\n{self._evidence()}")
            time.sleep(0.2)

    def text(self, selector: str) -> str:
        """Of all that is visible and matches."""
        return "\n".join(self.do("texts", selector))

    def wait_for(self, selector: str, text: str = "") -> str:
        found = self.eventually(lambda: self.do("texts", selector), lambda all: any(text in t for t in all))
        return "\n".join(found)

    def wait_until_gone(self, selector: str) -> None:
        self.eventually(lambda: self.do("texts", selector), lambda all: not all)

    def click(self, selector: str) -> None:
        self.eventually(lambda: self.do("click", selector), lambda _: True)

    def repeat(self, gesture: Callable[[], object], selector: str, text: str = "") -> str:
        """For gestures that are safe to repeat, and whose result does not update by itself."""

        def attempt() -> str:
            gesture()
            for _ in range(25):
                if (seen := self.text(selector)) and text in seen:
                    break
                time.sleep(0.2)
            return seen

        return self.eventually(attempt, lambda seen: seen and text in seen)

    def ask(self, text: str) -> None:
        """Types into the quick input, in place of what is there."""
        self.do("click", ".quick-input-box input")
        self.do("press", "Control+a")
        self.do("type", text)

    def pick(self, query: str, label: str) -> None:
        """The palette lists only what was available when it opened, so it may take several tries."""

        def ask() -> None:
            self.do("press", "Escape")
            self.do("press", "F1")
            self.ask(query)

        # Until the query is highlighted, the rows are about to move.
        row = f'{PICKS} .label-name:has(.highlight):has-text("{label}")'
        self.eventually(lambda: (ask(), self.do("click", row)))

    def command(self, title: str) -> None:
        self.pick(f">{title}", title)

    def choose(self, item: str) -> None:
        """Clicks in a menu, which ignores the pointer until that has moved."""

        def attempt() -> bool:
            if self.text(item):
                self.do("nudge", item)
                self.do("click", item)
            return not self.text(item)

        self.eventually(attempt)

    def show(self, file: Path, line: int | None = None) -> None:
        self.pick(f"{file}:{line}" if line else str(file), file.name)
        self.wait_for(f'.editor-instance .monaco-editor[data-uri$="/{file.name}"] .view-line')

    def _configure(self, settings: dict[str, Any]) -> None:
        """To the browser, code-server is a remote machine with its own."""
        for owner, content in [("User", CALM), ("Machine", settings)]:
            (self._data / owner).mkdir(parents=True, exist_ok=True)
            (self._data / owner / "settings.json").write_text(json.dumps(content))

    def _start(self, argv: list[Any], env: dict[str, str], **streams: Any) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(argv, cwd=self.box.home, env=env, start_new_session=True, **streams)
        self._case.addCleanup(self._end, process)
        return process

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        """Ends its whole group, so that nothing writes to the sandbox while that is being removed."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait(PATIENCE)

    def _evidence(self) -> str:
        logs = [self._log, *self._data.rglob("Postil*.log")]
        page = self.text(".monaco-workbench") if hasattr(self, "_driver") else ""
        return "\n".join([page, *(log.read_text()[-3000:] for log in logs)])
