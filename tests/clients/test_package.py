"""The release archive, made from the debug build."""

import hashlib
import json
import tomllib
import unittest
from pathlib import Path

from sandbox import CHECKOUT, POSTIL, REASON, Sandbox

PACKAGE = CHECKOUT / "scripts/package"
VERSION = tomllib.loads((CHECKOUT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
TARGET = "x86_64-unknown-linux-gnu"


class PackageTest(unittest.TestCase):
    def test_archive_unpacks_and_its_binary_answers_outside_the_checkout(self) -> None:
        box = Sandbox(self)
        (box.root / "built.vsix").write_text("extension")
        options = ("--target", TARGET, "--vsix", "../built.vsix", "--out", "../my dist")
        archive = (box.repo / box.run(PACKAGE, "--binary", POSTIL, *options).strip()).resolve()
        name = f"postil-{VERSION}-{TARGET}"
        self.assertEqual(archive, box.root / "my dist" / f"{name}.tar.gz")
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        self.assertEqual(Path(f"{archive}.sha256").read_text(), f"{digest}  {archive.name}\n")

        box.run("tar", "-xzf", archive, "-C", box.root)
        folder = box.root / name
        for file in ("README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs/agents.md"):
            self.assertEqual((folder / file).read_bytes(), (CHECKOUT / file).read_bytes())
        self.assertEqual((folder / "postil.vsix").read_text(), "extension")
        for file in ("postil.bash", "_postil", "postil.fish", "_postil.ps1"):
            self.assertIn("uninstall", (folder / "completions" / file).read_text())
        self.assertIn(REASON, box.run(folder / "postil", "why", f"billing.py:{box.taxed_line}"))

    def test_bad_arguments_write_nothing(self) -> None:
        box = Sandbox(self)
        for arguments in (["--binary", "absent"], ["--vsix", "absent"], ["--vsix"], ["--unknown"]):
            box.run(PACKAGE, "--binary", POSTIL, "--target", TARGET, "--out", "dist", *arguments, status=1)
        self.assertFalse((box.repo / "dist").exists())

    def test_extensions_have_the_binarys_version(self) -> None:
        for file in ("vscode/package.json", "extensions/claude-code/.claude-plugin/plugin.json"):
            self.assertEqual(json.loads((CHECKOUT / file).read_text())["version"], VERSION, file)
