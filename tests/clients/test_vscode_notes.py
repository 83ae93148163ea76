"""Writing, editing and reviewing notes in real VS Code."""

from code_server import PICKS
from sandbox import BILLING, GUARD
from test_vscode_window import CODE, LENS, SIDE, TAB, THREAD, TOAST, WindowCase, row

BOX = f"{THREAD} .view-lines"


class NotesTest(WindowCase):
    views = ("Notes in This File", "To Review")

    def write(self, text: str, button: str | None = None) -> None:
        """Replaces what is in the open thread's input box."""
        self.code.click(f"{THREAD} .monaco-editor .view-line")
        self.code.do("press", "Control+a")
        self.code.do("type", text)
        self.code.wait_for(BOX, text)
        if button:
            self.code.click(self.button(button))

    def button(self, title: str) -> str:
        return f'{THREAD} .monaco-button:not(.disabled):has-text("{title}")'

    def draft(self, text: str, button: str | None = None) -> None:
        """Of a note on `shipping`."""
        self.code.click(f'{CODE} span span:has-text("4")')
        self.code.wait_for(".comment-range-glyph")
        self.code.command("Postil: Add Note")
        self.code.wait_for(f"{THREAD} .monaco-editor:focus-within")
        self.write(text, button)

    def reload_and_show_draft(self) -> None:
        self.code.reload()
        self.code.click(f'{TOAST}:has-text("{self.file.name}") .monaco-button:has-text("Show It")')

    def texts(self) -> list[str]:
        return sorted(note["text"] for note in self.notes())

    def test_note_from_the_terminal_is_shown_and_can_be_edited_in_place(self) -> None:
        self.begin("shown.py")
        self.code.wait_for(SIDE, "No notes yet")
        self.box.postil(
            "note", "add", "Amounts are in euros\n\nThe ledger converts them", "--at=shown.py#total"
        )
        self.code.wait_for(row("Notes in This File"), "Amounts are in euros")
        self.code.wait_for('.statusbar-item:has([aria-label^="Postil: 1 note in this file"])')
        self.open_thread(f'{LENS}:has-text("Amounts are in euros")', "The ledger converts them")

        self.code.repeat(lambda: self.code.do("point", f"{THREAD} .comment-body"), f"{THREAD} .comment-title")
        self.code.click(f'{THREAD} a[aria-label="Edit Note"]')
        self.write("Amounts are in cents", "Save Note")
        self.code.wait_for(row("Notes in This File"), "Amounts are in cents")
        self.code.wait_for(f"{THREAD} .comment-body", "Amounts are in cents")
        self.assertEqual([note["text"] for note in self.notes()], ["Amounts are in cents"])

    def test_note_binds_to_the_function_around_the_cursor_and_is_saved_once_with_undo(self) -> None:
        self.begin("written.py")
        self.draft("Weights are in kilograms")
        self.code.do("doubleClick", self.button("Save Note"))
        self.code.wait_for(LENS, "Weights are in kilograms")
        (note,) = self.notes()
        self.assertEqual(
            (note["anchors"][0]["symbol"], note["by"], note["place"]), ("shipping", "person", "private")
        )
        self.code.click(f'{TOAST} .monaco-button:has-text("Undo")')
        self.code.wait_for(SIDE, "No notes yet")

    def test_sharing_and_redaction_are_told(self) -> None:
        self.begin("told.py")
        self.draft("The carrier is at postgres://shop:hunter2hunter2@db/rates", "Save and Share")
        self.addCleanup(self.box.git, "clean", "--force", "-d", ".postil")
        self.code.wait_for(TOAST, "edact")
        self.code.wait_for(TOAST, "ommit")
        self.assertNotIn("hunter2", self.texts()[0])

    def test_sharing_an_existing_note_is_told(self) -> None:
        self.begin("lent.py", "Totals include tax")
        self.addCleanup(self.box.git, "clean", "--force", "-d", ".postil")
        note, share = (
            row("Notes in This File", "Totals include"),
            '.monaco-menu .action-item:has-text("Share")',
        )
        self.code.repeat(lambda: self.code.do("rightClick", note), share)
        self.code.choose(share)
        self.assertRegex(self.code.wait_for(TOAST, ".postil"), "[Cc]ommit")
        self.assertEqual([note["place"] for note in self.notes()], ["shared"])

    def test_edit_of_a_note_that_changed_meanwhile_keeps_both_texts(self) -> None:
        self.begin("raced.py", "Totals are net")
        self.code.click(self.action("Notes in This File", "Totals are net", "Edit Note"))
        self.write("Totals are net of discounts")
        self.box.postil("note", "edit", self.notes()[0]["id"], "--text=Totals are gross")
        self.code.wait_for(row("Notes in This File"), "Totals are gross")
        self.code.click(self.button("Save Note"))
        self.code.wait_for(TOAST, "changed elsewhere")
        self.code.wait_for(f"{THREAD} .comment-body", "Totals are gross")
        self.code.wait_for(f'{THREAD}:has-text("Your edit, not saved") .view-lines', "net of discounts")
        self.assertEqual(self.texts(), ["Totals are gross"])

        self.write("Totals are gross, after discounts", "Save Note")
        self.code.eventually(lambda: self.texts() == ["Totals are gross, after discounts"])
        self.code.click(f'{TOAST} .monaco-button:has-text("Undo")')
        self.code.eventually(lambda: self.texts() == ["Totals are gross"])

    def test_edit_is_saved_once_with_undo(self) -> None:
        self.begin("undone.py", "Rates are fractions")
        self.code.click(self.action("Notes in This File", "Rates are fractions", "Edit Note"))
        self.write("Rates are percentages")
        self.code.do("doubleClick", self.button("Save Note"))
        self.code.wait_for(row("Notes in This File"), "Rates are percentages")
        self.assertNotIn("changed elsewhere", self.code.wait_for(TOAST, "Saved"))
        self.code.click(f'{TOAST} .monaco-button:has-text("Undo")')
        self.code.wait_for(row("Notes in This File"), "Rates are fractions")

    def test_draft_outlasts_a_reload_unless_it_was_cancelled(self) -> None:
        self.begin("reloaded.py")
        self.draft("Never mind", "Cancel")
        self.code.wait_until_gone(THREAD)
        self.draft("Pallets are weighed empty")
        self.reload_and_show_draft()
        self.code.wait_for(f'{THREAD}:has-text("Unsaved note") .view-lines', "Pallets are weighed empty")
        self.assertNotIn("Never mind", self.code.text(THREAD))
        self.code.wait_for(SIDE, "No notes yet")
        self.code.click(self.button("Save Note"))
        self.code.wait_for(LENS, "Pallets are weighed empty")
        self.assertEqual([note["anchors"][0]["symbol"] for note in self.notes()], ["shipping"])

    def test_edit_outlasts_a_reload(self) -> None:
        self.begin("resumed.py", "Items have a price")
        self.code.click(self.action("Notes in This File", "Items have a price", "Edit Note"))
        self.write("Items have a price in cents")
        self.reload_and_show_draft()
        self.code.wait_for(f'{THREAD}:has-text("Your edit, not saved") .view-lines', "a price in cents")
        self.code.wait_for(row("Notes in This File"), "Items have a price")
        self.code.click(self.button("Save Note"))
        self.code.eventually(lambda: self.texts() == ["Items have a price in cents"])

    def test_note_hit_opens_its_code(self) -> None:
        self.commit("Add a module", {"found.py": BILLING})
        self.box.postil("note", "add", "Couriers round up to a kilo", "--at=found.py#shipping")
        self.search("couriers kilo", f"{PICKS}:has(.codicon-note)")
        self.code.wait_for(f"{THREAD} .comment-body", "Couriers round up")
        self.assertEqual(self.code.text(TAB), "found.py")
        self.wait_for_line(9)

    def test_lost_note_is_attached_again(self) -> None:
        self.file = self.box.repo / "lost.py"
        self.commit("Add refunds", {"lost.py": "def refund(order):\n    ledger.reverse(order.id)\n"})
        self.box.postil("note", "add", "Refunds take a week", "--at=lost.py#refund")
        self.commit("Drop refunds", {"lost.py": "import bank\n\n\nclass Payout:\n    days = 7\n"})
        self.code.show(self.file)
        self.code.wait_for(row("Notes in This File", "Refunds take a week"), "lost")
        self.code.repeat(lambda: self.code.do("click", row("Notes in This File")), TOAST, "is gone")
        self.code.click(f'{CODE} span span:has-text("Payout")')
        self.code.click(f'{TOAST} .monaco-button:has-text("Attach at the Cursor")')
        self.code.wait_for(LENS, "Refunds take a week")
        (anchor,) = self.notes()[0]["anchors"]
        self.assertEqual((anchor["symbol"], anchor["state"]), ("Payout", "fresh"))

    def test_pending_guard_is_spelled_out_and_a_double_click_rejects_one_lesson_with_undo(self) -> None:
        self.begin("pending.py")
        self.remember(text="Carriers bill by volume", kind="lesson", at=["pending.py#shipping"])
        self.remember(text="Postcodes may hold letters", kind="lesson", at=["pending.py#shipping"])
        self.remember(text="Flooring drops cents", kind="lesson", at=["pending.py#total"], guard=GUARD)
        ids = [note["id"] for note in self.notes()]
        self.addCleanup(self.box.postil, "review", "--reject", *ids)
        self.code.wait_for(row("To Review"), GUARD)
        self.code.wait_for(row("To Review", "Blocks"), "pending.py#total")

        self.code.do("doubleClick", self.action("To Review", "Carriers", "Reject"))
        self.code.wait_until_gone(row("To Review", "Carriers"))
        self.assertEqual(len(self.code.do("texts", TOAST)), 1)
        self.code.click(f'{TOAST}:has-text("Carriers") .monaco-button:has-text("Undo")')
        self.code.wait_for(row("To Review"), "Carriers")
        self.assertEqual([note["status"] for note in self.notes()], ["pending"] * 3)

    def test_proposed_merge_is_approved_from_the_queue(self) -> None:
        self.begin("merged.py", "Prices exclude tax")
        self.box.postil("note", "add", "Tax is added last", "--at=merged.py#total")
        ids = [note["id"] for note in self.notes()]
        self.remember(text="Add tax once", action="merge", ids=ids, rationale="They say the same")
        for text in ["Add tax once", "They say the same", "Prices exclude tax", "Tax is added last"]:
            self.code.wait_for(row("To Review"), text)
        proposal = row("To Review", "Add tax once")

        def approve() -> None:
            if self.code.text(proposal):
                self.code.do("point", proposal)
                self.code.do("click", f'{proposal} a[aria-label="Approve"]')

        self.code.repeat(approve, SIDE, "Nothing to review")
        self.code.wait_for(row("Notes in This File"), "Add tax once")
        self.assertEqual([sorted(note["sources"]) for note in self.notes()], [sorted(ids)])
