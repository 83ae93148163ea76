"""Real Helix in tmux, whose only configuration is what `postil install helix` wrote."""

import os
import re
import shlex
import tomllib
import unittest
from pathlib import Path

from sandbox import CHECKOUT, REASON, RESOLUTION, Sandbox, installed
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
        self.box.postil("install", "helix")
        # Without PATH's programs, so that no language server of this machine's joins in.
        only_git = self.box.root / "bin"
        only_git.mkdir()
        (only_git / "git").symlink_to(self.box.run("sh", "-c", "command -v git").strip())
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
        defaults = {language["name"]: self.servers(language["name"]) for language in LANGUAGES}
        self.assertIn("ruff", defaults["python"])
        self.box.postil("install", "helix")
        for language in LANGUAGES:
            with self.subTest(language["name"]):
                expected = [*defaults[language["name"]], "postil"]
                self.assertEqual(self.servers(language["name"]), expected)
                self.assertEqual(language["language-servers"], expected)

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
