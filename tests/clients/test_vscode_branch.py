"""The This Branch view in real VS Code, and a workspace of several folders."""

import json

from sandbox import BILLING
from test_vscode_window import CODE, HIDE_PANEL, SIDE, TAB, WindowCase, pane, row, show_postil, trust

BRANCH = "This Branch"


class BranchTest(WindowCase):
    views = (BRANCH,)

    def test_partner_follows_the_terminal_and_unsaved_typing(self) -> None:
        self.code.show(self.box.billing)
        self.code.wait_for(pane(BRANCH), "No uncommitted changes")
        self.box.billing.write_text(self.box.billing.read_text() + "FEE = 3\n")
        self.code.wait_for(row(BRANCH), "rates.toml")
        self.box.git("restore", "billing.py")
        self.code.wait_for(pane(BRANCH), "No uncommitted changes")
        self.code.wait_until_gone(f'{CODE}:has-text("FEE")')
        self.append("FEE = 4")
        self.code.wait_for(row(BRANCH), "rates.toml")

    def test_files_of_one_name_show_their_folders(self) -> None:
        for number in range(4):
            names = ["menu.py", "locale/da/menu.po", "locale/sv/menu.po"]
            self.commit(f"Add dish {number}", dict.fromkeys(names, f"dishes = {number}\n"))
        (self.box.repo / "menu.py").write_text("dishes = 9\n")
        self.addCleanup(self.box.git, "restore", "menu.py")
        for folder in ["locale/da", "locale/sv"]:
            self.code.wait_for(row(BRANCH, "menu.po"), folder)

    def test_committed_work_has_its_findings_callers_and_tests(self) -> None:
        stock = "def reserve_stock(item):\n    return item.count - 1\n"
        order = "import stock\n\n\ndef place(item):\n    return stock.reserve_stock(item)\n"
        test = "import stock\n\n\ndef test_loads():\n    assert stock\n"
        self.commit("Add stock", {"stock.py": stock, "order.py": order, "test_stock.py": test})
        self.box.git("switch", "--create", "holding")
        self.addCleanup(self.box.git, "switch", "main")
        self.commit("Say hold", {"stock.py": stock.replace("reserve_stock", "hold_stock")})

        self.code.wait_for(pane(BRANCH), "since main")
        shown = self.code.wait_for(pane(BRANCH), "Findings")
        self.assertRegex(shown, r"(?s)Findings.*reserve_stock.*Callers.*order\.py:5.*Tests.*test_stock\.py")
        self.code.click(row(BRANCH, "return stock.reserve_stock"))
        self.code.wait_for(TAB, "order.py")
        self.wait_for_line(5)
        self.code.click(self.action(BRANCH, "test_stock.py", "Run Test"))
        self.addCleanup(self.code.click, HIDE_PANEL)
        self.code.wait_for(".terminal-wrapper", "test_stock")


class WorkspaceTest(WindowCase):
    views = ("Notes in This File", "To Review", BRANCH)

    def test_workspace_shows_every_folder_and_one_that_becomes_a_repository(self) -> None:
        depot, plain = self.box.clone(self.box.repo, "depot").repo, self.box.root / "plain"
        plain.mkdir()
        (plain / "fresh.py").write_text(BILLING)
        (depot / "billing.py").write_text(BILLING)
        self.remember(depot, text="Depots close at noon", kind="lesson", at=["billing.py"])
        workspace = self.box.root / "all.code-workspace"
        workspace.write_text(
            json.dumps({"folders": [{"path": str(path)} for path in (self.box.repo, depot, plain)]})
        )
        self.addCleanup(self.return_to_the_folder)
        self.code.open(self.box.billing, workspace)
        self.code.wait_for(CODE, "math.ceil")
        # Trusted while it is still starting, the editor forgets the workspace's folders.
        self.code.wait_for(".part.banner", "Restricted Mode")
        self.code.wait_for(".explorer-folders-view", "depot")
        show_postil(self.code)
        trust(self.code)
        self.expand_views()
        self.assertRegex(
            self.code.wait_for(pane("To Review"), "Depots close"), r"(?s)shop.*depot.*Depots close"
        )
        self.assertRegex(self.code.wait_for(pane(BRANCH), "rates.toml"), r"(?s)shop.*depot.*rates\.toml")

        self.code.show(plain / "fresh.py")
        self.code.wait_for(SIDE, "Open a file of a git repository")
        self.box.git("init", plain)
        self.code.wait_for(SIDE, "No notes yet")
        self.code.wait_for(row("To Review"), "plain")

    def return_to_the_folder(self) -> None:
        self.code.open(self.box.billing)
        self.code.wait_for(CODE, "math.ceil")
        show_postil(self.code)
