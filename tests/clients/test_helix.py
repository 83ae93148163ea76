"""Real Helix in tmux, whose only configuration is what `postil install helix` wrote."""

import os
import re
import shlex
import tomllib
import unittest
from pathlib import Path

from sandbox import CHECKOUT, POSTIL, REASON, RESOLUTION, Sandbox, installed
from waiting import eventually

TITLE = "Amounts are in euros"
OTHER_TITLE = "Weights are in kilograms"
LANGUAGES = tomllib.loads((CHECKOUT / "extensions/helix/languages.toml").read_text())["language"]


class HelixTest(unittest.TestCase):
    def setUp(self) -> None:
        self.hx = installed(self, "Helix", "helix/bin/hx")
        self.box = Sandbox(self)
        self.box.env["PATH"] = f"{self.hx.parent}{os.pathsep}{self.box.env['PATH']}"
        self.box.add_note(TITLE, "total")

    def servers(self, language: str) -> list[str]:
        health = re.sub(r"\x1b\[[\d;]*m", "", self.box.run(self.hx, "--health", language))
        return re.findall(r"[✓✘] (\S+):", health.partition("debug adapter")[0])

    def tmux(self, *args: str) -> str:
        program = installed(self, "tmux", "tmux/bin/tmux")
        return self.box.run(program, "-u", "-f", os.devnull, "-S", self.box.root / "tmux", *args)

    def start(self) -> None:
        # Without PATH's programs, so that no language server of this machine's joins in.
        only_git = self.box.root / "bin"
        only_git.mkdir()
        (only_git / "git").symlink_to(self.box.run("sh", "-c", "command -v git").strip())
        self.box.run("env", f"PATH={only_git}", POSTIL, "install", "helix")
        command = shlex.join(["env", f"PATH={only_git}", str(self.hx), "billing.py"])
        self.tmux("new-session", "-d", "-x", "160", "-y", "40", f"exec {command}")
        self.addCleanup(self.stop)
        self.wait_for("NOR")

    def stop(self) -> None:
        helix = Path("/proc", self.tmux("display-message", "-p", "#{pane_pid}").strip())
        self.tmux("kill-server")
        eventually(lambda: not (helix / "cwd").exists())

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text: str) -> str:
        return eventually(self.screen, lambda screen: text in screen)

    def type(self, keys: str) -> None:
        self.tmux("send-keys", "-l", keys)

    def insert(self, keys: str) -> None:
        """Types keys that enter insert mode, and leaves it. A key right after Escape would read as Alt."""
        self.type(keys)
        self.wait_for("INS")
        self.tmux("send-keys", "Escape")
        self.wait_for("NOR")

    def test_every_language_keeps_its_default_servers(self) -> None:
        table = re.sub(r"\x1b\[[\d;]*m", "", self.box.run(self.hx, "--health", "languages"))
        rare = ["ada", "git-attributes", "godot-resource", "yuck"]
        defaults = {name: self.servers(name) for name in [*(own["name"] for own in LANGUAGES), *rare]}
        self.assertIn("ruff", defaults["python"])
        self.box.postil("install", "helix")
        for name, servers in defaults.items():
            with self.subTest(name):
                self.assertEqual(self.servers(name), [*servers, "postil"])
        file = self.box.home / ".config/helix/languages.toml"
        written = tomllib.loads(file.read_text())["language"]
        self.assertEqual(len(written), len(re.findall(r"^\w", table, re.MULTILINE)) - 1)
        self.assertEqual([own for own in LANGUAGES if own not in written], [])
        self.assertIn("Already installed", self.box.postil("install", "helix"))
        self.box.postil("uninstall", "helix")
        self.assertFalse(file.exists())

    def test_commit_opens_at_the_change_and_history_at_its_reason(self) -> None:
        self.start()
        self.wait_for("●")
        command = ':lsp-workspace-command postil.{} "billing.py" ' + f"{self.box.taxed_line}\r"
        self.type(command.format("showCommit"))
        screen = self.wait_for(f"commit-{self.box.real_commit}")
        row = re.findall(r"(\d+)\s+\+ +return math.ceil", screen)[-1]
        self.assertIn(f" {row}:1", screen)
        self.type(command.format("showHistory"))
        screen = self.wait_for("History of billing.py")
        self.assertIn(REASON, screen)
        self.assertNotRegex(screen, r"##|\*\*|```|\\")

    def test_note_is_shown_and_hover_says_why(self) -> None:
        self.start()
        self.type(f"{self.box.line_of('def total')}Ggs")
        self.wait_for(TITLE)

        def hover() -> str:
            # An early answer may be partial, so one without the reason is asked for again.
            if REASON not in (screen := self.screen()):
                self.type(f"{self.box.taxed_line}Ggs k")
            return screen

        self.assertIn(self.box.real_commit, eventually(hover, lambda screen: REASON in screen))

    def test_note_is_added_through_a_code_action_and_its_draft(self) -> None:
        self.start()
        self.wait_for("●")
        self.type(f"{self.box.line_of('def shipping')}Ggs a")
        self.wait_for("Add a note")
        self.type("\r")
        self.wait_for(".md")
        self.insert(f"ggO{OTHER_TITLE}")
        self.type(":write\r")
        notes = eventually(self.box.notes, lambda notes: len(notes) == 2)
        self.assertIn((OTHER_TITLE, "shipping"), [(n["text"], n["anchors"][0]["symbol"]) for n in notes])
        self.type(":buffer-close\r")
        eventually(self.screen, lambda screen: OTHER_TITLE in screen and "def shipping" in screen)

    def test_guard_shows_while_typing_and_goes_once_the_code_is_a_comment(self) -> None:
        self.box.add_guard()
        self.start()
        self.insert("geOFEE = math.floor(4.5)")
        self.type("hhh")
        self.wait_for(RESOLUTION)
        self.insert("I# ")
        # The gutter has lost its mark.
        eventually(self.screen, lambda screen: re.search(r"^ +\d+\W+# FEE", screen, re.MULTILINE))
        self.assertNotIn(RESOLUTION, self.screen())
