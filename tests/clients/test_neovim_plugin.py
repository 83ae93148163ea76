"""The Neovim plugin as `postil install neovim` sets it up, in real Neovim."""

import json
import unittest

from installed_neovim import InstalledNeovim
from sandbox import LESSON_TITLE, REASON, Sandbox
from waiting import eventually

TITLE = "Amounts are in euros"
OTHER_TITLE = "Weights are in kilograms"


class NeovimPluginTest(unittest.TestCase):
    def setUp(self) -> None:
        self.box = Sandbox(self)
        self.box.add_note(TITLE, "total")
        self.total, self.shipping = self.box.line_of("def total"), self.box.line_of("def shipping")

    def open_billing(self, init: str | None = None) -> InstalledNeovim:
        editor = InstalledNeovim(self, self.box, "billing.py", init=init)
        editor.wait_for_lens(TITLE, self.total)
        return editor

    def test_note_is_shown_and_hover_says_why(self) -> None:
        editor = self.open_billing()
        self.assertIn(TITLE, editor.wait_for_hover(self.box.taxed_line, REASON))
        editor.keys(f"{self.total}Ggrx")
        eventually(editor.text, lambda text: TITLE in text)

    def test_draft_becomes_one_note_however_often_it_is_saved(self) -> None:
        editor = self.open_billing()
        editor.keys(f"{self.shipping + 1}G:Postil note<CR>")
        eventually(lambda: editor.lua("vim.bo.filetype"), lambda filetype: filetype == "markdown")
        editor.keys("ggOWeights<Esc>:write<CR>")
        eventually(self.box.notes, lambda notes: len(notes) == 2)
        editor.keys("A are in kilograms<Esc>:write<CR>:buffer billing.py<CR>")
        editor.wait_for_lens(OTHER_TITLE, self.shipping)
        anchored = {note["anchors"][0]["symbol"]: note["text"] for note in self.box.notes()}
        self.assertEqual(anchored, {"total": TITLE, "shipping": OTHER_TITLE})
        self.assertEqual(len(self.box.notes()), 2)

    def test_note_goes_on_the_symbol_the_range_or_the_file(self) -> None:
        editor = self.open_billing()
        editor.keys(f':{self.shipping + 1}Postil note 5 is the "base" | fee<CR>')
        editor.keys(f":{self.total + 1},{self.total + 2}Postil note Tax comes last<CR>")
        editor.keys(":%Postil note Audited yearly<CR>")
        notes = eventually(self.box.notes, lambda notes: len(notes) == 4)
        anchors = {note["text"]: note["anchors"][0] for note in notes}
        self.assertEqual(anchors['5 is the "base" | fee']["symbol"], "shipping")
        lines = anchors["Tax comes last"]
        self.assertEqual((lines["line"], lines["end_line"]), (self.total + 1, self.total + 2))
        self.assertIsNone(anchors["Audited yearly"]["line"])

    def test_diagnostic_comes_and_goes_and_lenses_still_refresh_after_the_edit(self) -> None:
        editor = self.open_billing()
        editor.keys(":%s/math.ceil/math.trunc/<CR>")
        (stale,) = eventually(editor.diagnostics)
        self.assertEqual((stale["source"], stale["code"]), ("postil", "stale"))
        editor.keys("u")
        eventually(editor.diagnostics, lambda diagnostics: not diagnostics)
        self.box.add_note(OTHER_TITLE, "shipping")
        editor.wait_for_lens(OTHER_TITLE, self.shipping)

    def test_answers_reach_the_quickfix_list(self) -> None:
        self.box.add_guard()
        editor = self.open_billing()
        for command, place, text in (
            ("notes", ("billing.py", self.total), TITLE),
            ("search euros", ("billing.py", self.total), TITLE),
            ("search shipping", ("billing.py", self.shipping), "shipping"),
            ("search invoices", (self.box.real_commit, 1), "Round totals up"),
            ("impact", ("rates.toml", 1), "changed with it"),
        ):
            with self.subTest(command):
                listed = editor.quickfix(command)
                self.assertTrue(
                    [entry for entry in listed if entry[:2] == place and text in entry[2]], listed
                )
                editor.keys(":cclose<CR>")

        editor.keys("GoFEE = math.floor(4.5)<Esc>:write<CR>")
        guards = [entry[:2] for entry in editor.quickfix("check") if LESSON_TITLE in entry[2]]
        self.assertEqual(guards, [("billing.py", self.box.line_of("FEE"))])

    def test_branch_lists_findings_callers_and_tests_of_committed_and_unsaved_work(self) -> None:
        self.box.add_guard()
        (self.box.repo / "cart.py").write_text("from billing import shipping\n\nFEE = shipping(2)\n")
        (self.box.repo / "test_billing.py").write_text("import billing\n\n\ndef test_it():\n    billing.total\n")
        self.box.git("add", "--all")
        self.box.git("commit", "--message", "Add a cart")
        self.box.git("switch", "--create", "zones")
        self.box.billing.write_text(self.box.billing.read_text().replace("(weight)", "(weight, zone)"))
        self.box.git("commit", "--all", "--message", "Ship by zone")
        editor = self.open_billing()
        editor.keys("GoFEE = math.floor(4.5)<Esc>")
        listed = editor.quickfix("branch")
        for place, text in (
            (("billing.py", self.shipping + 2), LESSON_TITLE),
            (("cart.py", 3), "calls shipping"),
            (("test_billing.py", 1), "test"),
        ):
            self.assertTrue([entry for entry in listed if entry[:2] == place and text in entry[2]], listed)

    def test_lost_note_is_attached_again(self) -> None:
        self.box.add_note(OTHER_TITLE, "shipping")
        code = self.box.billing.read_text()
        self.box.billing.write_text(code[: code.index("def shipping")] + "class Parcel:\n    pass\n")
        self.box.git("commit", "--all", "--message", "Ship parcels")
        editor = self.open_billing()
        eventually(editor.diagnostics, lambda found: "lost" in [one["code"] for one in found])
        editor.choose("(lost)")
        editor.keys("G:Postil attach<CR>")
        editor.wait_for_lens(OTHER_TITLE, self.shipping)
        anchored = {note["title"]: note["anchors"][0]["symbol"] for note in self.box.notes()}
        self.assertEqual(anchored, {TITLE: "total", OTHER_TITLE: "Parcel"})

    def test_pending_note_shows_its_guard_and_is_rejected_restored_and_approved(self) -> None:
        notes = self.box.repo / ".postil/notes"
        notes.mkdir(parents=True)
        front_matter = "status: pending\nanchors:\n  - at: billing.py#shipping\nguard: pounds($X)"
        (notes / "weights.md").write_text(f"---\n{front_matter}\n---\n{OTHER_TITLE}\n")
        editor = self.open_billing()
        ((_, _, text),) = editor.quickfix("review")
        self.assertIn(OTHER_TITLE, text)
        self.assertIn("blocks `pounds($X)` in billing.py", text)
        editor.keys(":Postil reject<CR>")
        eventually(editor.messages, lambda messages: "rejected" in messages)
        self.assertEqual(json.loads(self.box.postil("review", "--json"))["notes"], [])
        editor.keys(":Postil restore<CR>")
        eventually(editor.messages, lambda messages: "restored" in messages)
        self.assertEqual(len(json.loads(self.box.postil("review", "--json"))["notes"]), 1)
        editor.keys(":Postil approve<CR>")
        eventually(editor.messages, lambda messages: "approved" in messages)
        self.assertEqual(json.loads(self.box.postil("review", "--json"))["notes"], [])

    def test_one_server_attends_to_real_files_of_every_repository_and_to_nothing_else(self) -> None:
        other = self.box.clone(self.box.repo, "other")
        other.env = self.box.env
        other.add_note(OTHER_TITLE, "shipping")
        (self.box.repo / "untyped").write_text("words\n")
        editor = self.open_billing()
        server = editor.servers()

        editor.keys(f":edit {other.billing}<CR>")
        editor.wait_for_lens(OTHER_TITLE, self.shipping)
        self.assertEqual(editor.servers(), server)
        for command in (
            "enew",
            "help postil",
            "edit other://billing.py",
            "edit .git/config",
            "edit ../outside.py",
        ):
            editor.keys(f":{command}<CR>")
        editor.keys(":edit untyped<CR>")
        self.assertEqual(eventually(editor.servers), server)
        self.assertEqual(editor.lua("vim.bo.filetype"), "")
        attached = "vim.tbl_keys(require('postil').client().attached_buffers)"
        self.assertEqual(len(editor.lua(attached)), 3)

    def test_setup_in_init_lua_adds_to_the_installed_one_and_settings_apply_at_once(self) -> None:
        editor = self.open_billing(
            "require('postil').setup({ settings = { diagnostics = { notes = 'hint' } } })"
        )
        (note,) = eventually(editor.diagnostics)
        self.assertIn(TITLE, note["message"])
        server = editor.servers()
        editor.lua("require('postil').setup({ settings = { lenses = { notes = false } } })")
        eventually(lambda: editor.lens_lines(TITLE), lambda lines: not lines)
        self.assertEqual(editor.servers(), server)
        self.assertEqual(len(server), 1)

    def test_restart_brings_a_new_server(self) -> None:
        editor = self.open_billing()
        old = editor.servers()
        editor.keys(":Postil restart<CR>")
        eventually(editor.servers, lambda new: len(new) == 1 and new != old)
        editor.wait_for_lens(TITLE, self.total)

    def test_commands_complete_and_have_help(self) -> None:
        editor = InstalledNeovim(self, self.box)
        complete = "vim.fn.getcompletion(_A, 'cmdline')"
        self.assertEqual(editor.lua(complete, "1,2Postil no"), ["note", "notes"])
        self.assertEqual(editor.lua(complete, "Postil notes "), ["all"])
        names = editor.lua(complete, "Postil ")
        self.assertCountEqual(editor.lua(complete, "help :Postil-"), [f":Postil-{name}" for name in names])

    def test_health_is_clean_with_no_file_open_and_names_a_missing_program(self) -> None:
        editor = InstalledNeovim(self, self.box)
        editor.keys(":checkhealth postil<CR>")
        report = eventually(editor.text, lambda text: "Repository" in text or "ERROR" in text)
        self.assertIn(f"Repository: {self.box.repo}", report)
        self.assertNotRegex(report, "ERROR|WARNING")

        editor.lua("require('postil').setup({ cmd = { 'no-such-postil' } })")
        editor.keys(":checkhealth postil<CR>")
        eventually(editor.text, lambda text: "ERROR cannot run no-such-postil" in text)
