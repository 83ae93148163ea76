"""The packaged extension in real VS Code, judged by what it displays: hovers, diagnostics and search."""

import re

from code_server import PICKS
from sandbox import BILLING, GUARD, LESSON, LESSON_TITLE, REASON
from test_vscode_window import CODE, HIDE_PANEL, HOVER, TAB, THREAD, WindowCase, row

PROBLEMS = ".markers-panel"


class VSCodeTest(WindowCase):
    views = ("Why", "Notes in This File")

    def test_hover_gives_the_commit_behind_a_reformatted_line(self) -> None:
        self.code.show(self.box.billing)
        hover = self.hover("ceil", self.box.real_commit)
        self.assertIn(REASON, hover)
        self.assertNotIn(self.box.reformat_commit, hover)

    def test_diagnostic_comes_with_an_unsaved_change_and_goes_when_that_is_reverted(self) -> None:
        self.begin("guarded.py")
        self.box.postil("note", "add", LESSON, "--kind=lesson", "--at=guarded.py", f"--guard={GUARD}")
        self.code.command("View: Focus Problems")
        self.addCleanup(self.code.click, HIDE_PANEL)
        self.code.wait_for(PROBLEMS)
        problem = f'{PROBLEMS} .monaco-list-row:has(.codicon-error):has-text("{LESSON_TITLE}")'
        self.assertEqual(self.code.text(problem), "")
        self.code.click(f'{CODE}:has-text("import")')
        self.code.do("press", "Control+End")
        self.code.do("type", "FEE = math.floor(4.5)")
        self.code.wait_for(problem)
        self.assertEqual(self.file.read_text(), BILLING, "the buffer was saved")
        self.code.command("File: Revert File")
        self.code.wait_until_gone(problem)

    def test_mcp_server_is_listed_and_accepts_the_editor(self) -> None:
        server = f'{PICKS}:has(.label-name:has-text("postil"))'
        self.code.repeat(lambda: self.code.command("MCP: List Servers"), server)
        self.code.click(server)
        self.code.click(f'{PICKS}:has-text("Start Server")')
        self.addCleanup(self.code.click, HIDE_PANEL)
        self.code.wait_for(".output-view .view-lines", "Discovered 9 tools")

    def test_search_opens_a_commit_by_its_words_or_its_sha(self) -> None:
        self.search("tax office invoices", f'{PICKS}:has(.codicon-git-commit):has-text("Round totals up")')
        self.code.wait_for(TAB, f"billing.py ({self.box.real_commit}")
        self.code.wait_for("webview main", REASON)
        self.search(self.box.reformat_commit, f'{PICKS}:has(.codicon-git-commit):has-text("Tidy billing")')
        self.code.wait_for(TAB, f"billing.py ({self.box.reformat_commit}")

    def test_search_opens_a_long_function_at_the_line_that_matched(self) -> None:
        steps = "".join(f"    step({number})\n" for number in range(400))
        self.commit("Add a long job", {"long.py": f"def job():\n{steps}    feed(walrus, herring)\n"})
        self.search("walrus herring", f'{PICKS}:has(.codicon-code):has-text("long.py")')
        self.code.wait_for(CODE, "feed(walrus, herring)")
        self.wait_for_line(402)

    def test_hostile_note_and_commit_are_shown_as_text(self) -> None:
        # The images are on the editor's own origin, which its content security policy allows.
        image = f"{self.code.origin}/beacon.png"
        link, picture, tag = (
            "[run](command:workbench.action.closeFolder)",
            f"![x]({image})",
            f'<img src="{image}">',
        )
        tricks = f"`` ` {picture} ` ``\n\n- ```\n{picture}\n```\n\n![y][z]\n\n[z]: {image}\n\n\\{picture}"
        hostile = f"Hostile {link}\n\n{picture} {tag}\n\n{tricks}"
        # A copy of another file would be explained by that file's commit.
        code = "def total(basket):\n    subtotal = basket.weigh()\n    return subtotal\n"
        self.begin("hostile.py", hostile, hostile.replace("Hostile", "Crafted"), code)

        # The bare address swallows the backtick that would have opened a code span.
        spill = "www.localhost/` ![x](http:/beacon.png) [why](command:postil.showHistory) `"
        self.box.postil("note", "add", spill, "--at=hostile.py:2")

        def check(selector: str, text: str) -> None:
            self.assertIn(link, text.replace("\u200b", ""))
            markup = "".join(self.code.do("markup", selector))
            self.assertEqual(
                re.findall(r"<img[^>]*beacon|href=\"command:(?!postil\.show(?:History|Commit)\?)", markup), []
            )

        self.hover("subtotal", "Crafted")
        check(HOVER, self.hover("subtotal", "www.localhost"))
        self.code.click(f'{CODE} span span:has-text("subtotal")')
        check("webview main", self.code.wait_for("webview main", "Crafted"))
        self.assertIn(tag, self.code.text("webview article"))
        body = self.open_thread(row("Notes in This File", "Hostile"), "Hostile")
        check(THREAD, body)
        self.assertIn(tag, body)
        self.assertEqual([url for url in self.code.do("requests") if "beacon" in url], [])
