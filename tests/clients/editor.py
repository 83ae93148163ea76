"""Real Neovim with `billing.py` open and `postil lsp` attached."""

import json
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sandbox import HERE, PATIENCE, POSTIL, Sandbox, installed


class Editor:
    def __init__(self, case: unittest.TestCase, box: Sandbox) -> None:
        self.nvim, self.box = installed(case, "Neovim", "neovim/bin/nvim"), box
        self.socket = Path(tempfile.mkdtemp(dir=box.root), "nvim")
        argv = [self.nvim, "--headless", "-n", "-i", "NONE", "-u", HERE / "neovim.lua"]
        self.process = subprocess.Popen(
            [*argv, "--listen", self.socket, "billing.py"],
            cwd=box.repo,
            env={**box.env, "POSTIL_BINARY": str(POSTIL)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        case.addCleanup(self.close)
        self.eventually(self.socket.exists, bool)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)

    def probe(self, *call: str | int) -> Any:
        """Calls a function of `neovim.lua` in the running editor."""
        expression = "v:lua.Probe('{}')".format(json.dumps(call).replace("'", "''"))
        client = [self.nvim, "--clean", "--headless", "--server", self.socket]
        return json.loads(self.box.run(*client, "--remote-expr", expression))

    def eventually(self, look: Callable[[], Any], wanted: Callable[[Any], object]) -> Any:
        deadline = time.monotonic() + PATIENCE
        while not wanted(seen := look()):
            if time.monotonic() > deadline:
                logs = "".join(log.read_text() for log in self.box.home.rglob("lsp.log"))
                raise AssertionError(f"Neovim still shows {seen!r}\n{logs}")
            time.sleep(0.1)
        return seen

    def wait_for_lens(self, text: str, line: int) -> None:
        self.eventually(
            lambda: self.probe("lenses"),
            lambda lenses: [lens["line"] for lens in lenses if text in lens["text"]] == [line],
        )

    def wait_for_hover(self, line: int, text: str) -> str:
        return self.eventually(lambda: self.probe("hover", line), lambda hover: text in hover)

    def wait_for_diagnostics(self, wanted: Callable[[Any], object]) -> Any:
        return self.eventually(lambda: self.probe("diagnostics"), wanted)
