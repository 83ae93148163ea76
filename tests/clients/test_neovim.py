"""`postil lsp` in real Neovim, judged by what the editor displays."""

import unittest
from typing import Any

from editor import Editor
from sandbox import LESSON_TITLE, REASON, RESOLUTION, Sandbox

TOTAL_TITLE = "Amounts are in euros"
TOTAL_NOTE = f"{TOTAL_TITLE}\n\nThe ledger converts them later"
SHIPPING_TITLE = "Weights are in kilograms"


class NeovimTest(unittest.TestCase):
    def setUp(self) -> None:
        self.box = Sandbox(self)
        self.box.add_note(TOTAL_NOTE, "total")
        self.total, self.shipping = self.box.line_of("def total"), self.box.line_of("def shipping")

    def test_hover_gives_the_commit_behind_a_reformatted_line_and_its_note(self) -> None:
        self.box.add_note(SHIPPING_TITLE, "shipping")
        editor = Editor(self, self.box)
        hover = editor.wait_for_hover(self.box.taxed_line, self.box.real_commit)
        self.assertIn(REASON, hover)
        self.assertIn(TOTAL_TITLE, hover)
        self.assertIn("The ledger converts them later", hover)
        self.assertNotIn(self.box.reformat_commit, hover)
        self.assertNotIn(SHIPPING_TITLE, hover)

    def test_lenses_sit_over_the_noted_function_and_at_the_top_of_the_file(self) -> None:
        editor = Editor(self, self.box)
        editor.wait_for_lens(TOTAL_TITLE, self.total)
        editor.wait_for_lens("rates.toml", 1)
        self.assertEqual(sorted(lens["line"] for lens in editor.probe("lenses")), [1, self.total])

    def test_lens_and_hover_follow_unsaved_lines(self) -> None:
        editor = Editor(self, self.box)
        editor.wait_for_lens(TOTAL_TITLE, self.total)
        editor.probe("keys", "ggoimport os<CR>import re<CR>import sys<Esc>")
        editor.wait_for_hover(self.box.taxed_line + 3, self.box.real_commit)
        editor.wait_for_lens(TOTAL_TITLE, self.total + 3)
        self.assertEqual(self.box.line_of("def total"), self.total, "the buffer was saved")

    def test_diagnostic_comes_with_an_unsaved_change_and_goes_on_undo(self) -> None:
        self.box.add_note(SHIPPING_TITLE, "shipping")
        editor = Editor(self, self.box)
        editor.wait_for_lens(TOTAL_TITLE, self.total)
        self.assertEqual(editor.probe("diagnostics"), [])

        editor.probe("keys", ":%s/math.ceil/math.floor/<CR>")
        diagnostics = editor.wait_for_diagnostics(bool)
        self.assertEqual([diagnostic["source"] for diagnostic in diagnostics], ["postil"])
        self.assertIn(TOTAL_TITLE, diagnostics[0]["message"])
        self.assertIn(diagnostics[0]["line"], range(self.total, self.box.taxed_line + 1))
        self.assertIn("math.ceil", self.box.billing.read_text(), "the buffer was saved")

        editor.probe("keys", "u")
        editor.wait_for_diagnostics(lambda diagnostics: diagnostics == [])

    def test_note_added_from_the_terminal_appears_without_a_restart(self) -> None:
        # The buffer stays untouched: after an edit, Neovim 0.12.2 ignores requests to refresh lenses.
        editor = Editor(self, self.box)
        editor.wait_for_lens(TOTAL_TITLE, self.total)
        self.box.add_note(SHIPPING_TITLE, "shipping")
        editor.wait_for_lens(SHIPPING_TITLE, self.shipping)
        editor.wait_for_hover(self.shipping + 1, SHIPPING_TITLE)

    def test_guard_shows_while_typing_and_goes_once_the_code_is_a_comment(self) -> None:
        self.box.add_guard()
        editor = Editor(self, self.box)
        editor.wait_for_lens(TOTAL_TITLE, self.total)
        self.assertEqual(editor.probe("diagnostics"), [])

        def guards(diagnostics: list[dict[str, Any]]) -> list[dict[str, Any]]:
            return [diagnostic for diagnostic in diagnostics if diagnostic["severity"] == "ERROR"]

        editor.probe("keys", "GoFEE = math.floor(4.5)<Esc>")
        (guard,) = guards(editor.wait_for_diagnostics(guards))
        saved = self.box.billing.read_text()
        self.assertEqual((guard["source"], guard["line"]), ("postil", saved.count("\n") + 1))
        self.assertIn(LESSON_TITLE, guard["message"])
        self.assertIn(RESOLUTION, guard["message"])
        self.assertNotIn("math.floor", saved, "the buffer was saved")

        editor.probe("keys", "I# <Esc>")
        editor.wait_for_diagnostics(lambda diagnostics: not guards(diagnostics))
