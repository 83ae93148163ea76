"""Digging through history with the Neovim plugin, in real Neovim, judged by its screen and cursor."""

import unittest

from installed_neovim import InstalledNeovim
from sandbox import REASON, Sandbox
from waiting import eventually

ROUNDED, CEILED, TIDIED = "return round(", "math.ceil(subtotal*rate", "math.ceil(subtotal * rate"
WIDE_SCREEN = "vim.o.columns, vim.o.lines = 160, 40"


class NeovimDiggingTest(unittest.TestCase):
    def setUp(self) -> None:
        self.box = Sandbox(self)
        self.first, self.real = self.box.git("rev-parse", "HEAD~3")[:8], self.box.real_commit

    def open(self, file: str = "billing.py", init: str = "") -> InstalledNeovim:
        editor = InstalledNeovim(self, self.box, file, init=f"{WIDE_SCREEN}\n{init}")
        eventually(editor.servers)
        editor.keys(f"{self.box.taxed_line}G")
        self.addCleanup(lambda: self.assertEqual(editor.lua("vim.v.errmsg"), ""))
        return editor

    def commit(self, message: str, path: str, text: str) -> str:
        (self.box.repo / path).write_text(text)
        self.box.git("add", "--all")
        self.box.git("commit", "--message", message)
        return self.box.git("rev-parse", "HEAD")[:8]

    def assert_back_in_billing(self, editor: InstalledNeovim) -> None:
        editor.wait_for_cursor("billing.py", TIDIED)
        self.assertEqual(editor.cursor()[0], "billing.py")
        self.assertEqual(editor.lua("vim.fn.tabpagenr('$')"), 1)
        modes = "{ vim.wo.wrap, vim.wo.foldenable, vim.wo.scrollbind, vim.wo.diff }"
        self.assertEqual(editor.lua(modes), [True, True, False, False])

    def test_blame_stays_beside_its_lines_through_scrolling_edits_and_commits(self) -> None:
        fees = "".join(f"FEE_{n} = {n}\n" for n in range(100))
        self.commit("List the fees", "billing.py", self.box.billing.read_text() + fees)
        last = self.commit("Cap the fees", "billing.py", self.box.billing.read_text() + "CAP = max(9, 1)\n")
        editor = self.open()
        editor.keys(":Postil blame<CR>")
        editor.wait_for_row(self.real, "Round totals", TIDIED)
        editor.keys("G")
        editor.wait_for_row(last, "CAP = ")
        editor.keys("<C-w>p:botright 9split<CR>")
        self.assertFalse(editor.lua("vim.wo.scrollbind"))
        editor.wait_for_row(last, "CAP = ")
        editor.keys(":close<CR><C-w>t")
        editor.keys("<C-w>pggoimport os<CR>import re<Esc>")
        editor.wait_for_row("Not committed yet", "import re")
        editor.wait_for_row(self.real, TIDIED)
        editor.keys(":write<CR>")
        newest = self.commit("Import more", "rates.toml", "percent = 30\n")
        editor.wait_for_row(newest, "import re")
        editor.keys(":edit rates.toml<CR>")
        editor.wait_for_row(newest, "percent = 30")
        editor.keys(":Postil blame<CR>:buffer billing.py<CR>/ceil<CR>")
        self.assert_back_in_billing(editor)
        self.assertEqual(editor.lua("vim.fn.winnr('$')"), 1)

    def test_blame_goes_to_the_file_before_a_commit_and_to_its_diff_and_back(self) -> None:
        editor = self.open()
        editor.keys(":Postil blame<CR>")
        editor.wait_for_row(self.real, TIDIED)
        editor.keys("K")
        editor.wait_for_row(REASON)
        editor.keys("~")
        editor.wait_for_row(self.first, "Add billing", ROUNDED)
        editor.keys("~")
        editor.wait_for_row("nothing before it")
        editor.keys("<C-o>")
        editor.wait_for_row(self.real, TIDIED)
        editor.keys("<CR>")
        editor.wait_for_cursor(f"postil://{self.real}", CEILED)
        editor.keys("q")
        editor.wait_for_cursor("postil-blame", self.real)
        editor.keys("q")
        self.assert_back_in_billing(editor)

    def test_annotation_follows_the_cursor_and_unsaved_text_until_turned_off(self) -> None:
        editor = self.open(init="require('postil').setup({ annotate = true })")
        editor.wait_for_row(TIDIED, "Round totals up")
        editor.keys("G")
        editor.wait_for_row("5 + weight", "Raise the base fee")
        self.assertNotIn("Round totals up", editor.screen())
        editor.keys("ggOimport os<Esc>")
        editor.wait_for_row("import os", "Not committed yet")
        editor.keys(":Postil annotate<CR>")
        self.assertNotIn("Not committed yet", editor.screen())

    def test_history_previews_each_commit_folds_upkeep_and_opens_diffs(self) -> None:
        editor = self.open()
        editor.keys(":Postil history<CR>")
        editor.wait_for_cursor("postil-history", "Round totals up")
        editor.wait_for_row(REASON)
        editor.wait_for_row(f"{self.box.taxed_line} +", CEILED)
        self.assertNotIn("Tidy billing", editor.screen())
        editor.keys("j")
        editor.wait_for_row(f"{self.box.taxed_line} +", ROUNDED)
        editor.keys("za/Tidy<CR><CR>")
        editor.wait_for_cursor(f"postil://{self.box.reformat_commit}", TIDIED)
        editor.keys("q")
        editor.wait_for_cursor("postil-history", "Tidy billing")
        editor.keys("q")
        self.assert_back_in_billing(editor)
        self.assertEqual(editor.lua("vim.fn.winnr('$')"), 1)

    def test_diff_opens_at_the_line_and_its_old_side_can_be_dug_into(self) -> None:
        editor = self.open()
        editor.keys(":Postil diff<CR>")
        editor.wait_for_cursor(f"postil://{self.real}", CEILED)
        editor.wait_for_row(ROUNDED, CEILED)
        editor.wait_for_row(REASON)
        self.assertEqual(editor.lua("{ vim.bo.modifiable, vim.bo.filetype }"), [False, "python"])
        editor.keys("]f")
        editor.wait_for_row("percent = 19", "percent = 20")
        editor.keys("[f<C-w>h")
        editor.wait_for_cursor(f"postil://{self.first}", ROUNDED)
        self.assertNotIn(REASON, editor.wait_for_hover(self.box.taxed_line, "Add billing"))
        editor.keys("gb")
        editor.wait_for_row(self.first, "Add billing", ROUNDED)
        editor.keys("qgh")
        editor.wait_for_cursor("postil-history", "Add billing")
        editor.keys("<CR>")
        editor.wait_for_row(f"Added by {self.first}")
        editor.keys("qqq")
        self.assert_back_in_billing(editor)

    def test_code_actions_and_listed_commits_lead_to_the_same_views(self) -> None:
        editor = self.open()
        editor.wait_for_hover(self.box.taxed_line, REASON)
        editor.choose("history")
        editor.keys("gra")
        editor.wait_for_cursor("postil-history", "Round totals up")
        editor.choose("commit behind")
        editor.keys("qgra")
        editor.wait_for_cursor(f"postil://{self.real}", CEILED)
        editor.keys("q")

        self.assertEqual([place for place, _, _ in editor.quickfix("why")], [self.real, self.first])
        editor.keys("<CR>")
        editor.wait_for_cursor(f"postil://{self.real}", CEILED)
        editor.keys(":cnext<CR>")
        editor.wait_for_cursor(f"postil://{self.first}", ROUNDED)
        editor.keys("q")
        self.assert_back_in_billing(editor)

        self.assertEqual(editor.quickfix(f"search {self.real}")[0][0], self.real)
        editor.keys("<CR>")
        editor.wait_for_row(ROUNDED, CEILED)
        editor.keys("q")
        self.assert_back_in_billing(editor)

    def test_odd_names_and_messages_stay_text_and_hovers_hide_nothing(self) -> None:
        name, subject = "a %{1+1} #é|.py", "Keep *all* of my_var [x] <b> %{1+1} (#7)"
        self.box.git("remote", "add", "origin", "https://github.com/example/shop.git")
        self.commit("Start", name, "limit = compute(1)\n")
        (self.box.repo / "logo.png").write_bytes(b"\x89PNG\0\0")
        sha = self.commit(f"{subject}\n\nvim: set tabstop=3 :", name, "limit = compute(2)\n")
        editor = self.open(name)
        hover = editor.wait_for_hover(1, subject)
        self.assertNotRegex(hover, r"\\|https:")
        editor.keys(":Postil diff<CR>")
        editor.wait_for_row(f"After {sha}: {name}")
        editor.wait_for_row(subject)
        editor.wait_for_hover(1, subject)
        editor.keys("]f")
        editor.wait_for_cursor("logo.png", "binary")
