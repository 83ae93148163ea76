"""`postil lsp` in real Neovim, judged by what the editor displays."""

from __future__ import annotations

import json
import subprocess
import time
import unittest
from collections.abc import Callable
from typing import Any

from sandbox import HERE, PATIENCE, POSTIL, REASON, Sandbox, installed

TOTAL_TITLE = "Amounts are in euros"
TOTAL_NOTE = f"{TOTAL_TITLE}\n\nThe ledger converts them later"
SHIPPING_TITLE = "Weights are in kilograms"


class NeovimTest(unittest.TestCase):
    def setUp(self) -> None:
        self.nvim = installed(self, "Neovim", "neovim/bin/nvim")
        self.box = Sandbox(self)
        self.box.add_note(TOTAL_NOTE, "total")
        self.total, self.shipping = self.box.line_of("def total"), self.box.line_of("def shipping")
        self.socket = self.box.root / "nvim"

    def open_billing(self) -> None:
        argv = [self.nvim, "--headless", "-n", "-i", "NONE", "-u", HERE / "neovim.lua"]
        editor = subprocess.Popen(
            [*argv, "--listen", self.socket, "billing.py"],
            cwd=self.box.repo,
            env={**self.box.env, "POSTIL_BINARY": str(POSTIL)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(editor.wait, PATIENCE)
        self.addCleanup(editor.terminate)
        self.eventually(self.socket.exists, bool)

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
                self.fail(f"Neovim still shows {seen!r}\n{logs}")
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

    def test_hover_gives_the_commit_behind_a_reformatted_line_and_its_note(self) -> None:
        self.box.add_note(SHIPPING_TITLE, "shipping")
        self.open_billing()
        hover = self.wait_for_hover(self.box.taxed_line, self.box.real_commit)
        self.assertIn(REASON, hover)
        self.assertIn(TOTAL_TITLE, hover)
        self.assertIn("The ledger converts them later", hover)
        self.assertNotIn(self.box.reformat_commit, hover)
        self.assertNotIn(SHIPPING_TITLE, hover)

    def test_lenses_sit_over_the_noted_function_and_at_the_top_of_the_file(self) -> None:
        self.open_billing()
        self.wait_for_lens(TOTAL_TITLE, self.total)
        self.wait_for_lens("rates.toml", 1)
        self.assertEqual(sorted(lens["line"] for lens in self.probe("lenses")), [1, self.total])

    def test_lens_and_hover_follow_unsaved_lines(self) -> None:
        self.open_billing()
        self.wait_for_lens(TOTAL_TITLE, self.total)
        self.probe("keys", "ggoimport os<CR>import re<CR>import sys<Esc>")
        self.wait_for_hover(self.box.taxed_line + 3, self.box.real_commit)
        self.wait_for_lens(TOTAL_TITLE, self.total + 3)
        self.assertEqual(self.box.line_of("def total"), self.total, "the buffer was saved")

    def test_diagnostic_comes_with_an_unsaved_change_and_goes_on_undo(self) -> None:
        self.box.add_note(SHIPPING_TITLE, "shipping")
        self.open_billing()
        self.wait_for_lens(TOTAL_TITLE, self.total)
        self.assertEqual(self.probe("diagnostics"), [])

        self.probe("keys", ":%s/math.ceil/math.floor/<CR>")
        diagnostics = self.wait_for_diagnostics(bool)
        self.assertEqual([diagnostic["source"] for diagnostic in diagnostics], ["postil"])
        self.assertIn(TOTAL_TITLE, diagnostics[0]["message"])
        self.assertIn(diagnostics[0]["line"], range(self.total, self.box.taxed_line + 1))
        self.assertIn("math.ceil", self.box.billing.read_text(), "the buffer was saved")

        self.probe("keys", "u")
        self.wait_for_diagnostics(lambda diagnostics: diagnostics == [])

    def test_note_added_from_the_terminal_appears_without_a_restart(self) -> None:
        # The buffer stays untouched: after an edit, Neovim 0.12.2 ignores requests to refresh lenses.
        self.open_billing()
        self.wait_for_lens(TOTAL_TITLE, self.total)
        self.box.add_note(SHIPPING_TITLE, "shipping")
        self.wait_for_lens(SHIPPING_TITLE, self.shipping)
        self.wait_for_hover(self.shipping + 1, SHIPPING_TITLE)
