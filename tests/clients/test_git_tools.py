"""Real hook managers, which rewrite git's hooks, and real jj, which commits without git."""

import json
import os
import subprocess
import unittest

from sandbox import POSTIL, TOOLS, Sandbox, installed


class GitToolsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.box = Sandbox(self)

    def use(self, name: str, path: str) -> None:
        folders = [installed(self, name, path).parent, TOOLS / "node/bin", self.box.env["PATH"]]
        self.box.env["PATH"] = os.pathsep.join(map(str, folders))

    def assert_check_outlives(self, *reinstall: str) -> None:
        box = self.box
        box.add_guard()
        box.run(*reinstall)
        box.postil("install", "git")
        box.run(*reinstall)
        self.assertNotIn("is gone", box.postil("doctor"))
        code = box.billing.read_text()
        box.billing.write_text(code + "FEE = math.floor(4.5)\n")
        box.run("git", "commit", "--all", "--message=Forbidden", status=1)
        box.billing.write_text(code + "FEE = 4\n")
        box.git("commit", "--all", "--message=Harmless")
        self.assertTrue((box.repo / "theirs-ran").exists())
        box.postil("uninstall", "git")
        box.billing.write_text(code + "FEE = math.floor(4.5)\n")
        box.git("commit", "--all", "--message=Unchecked")

    def test_husky(self) -> None:
        self.use("husky", "hook-managers/node_modules/.bin/husky")
        (self.box.repo / ".husky").mkdir()
        (self.box.repo / ".husky/pre-commit").write_text("touch theirs-ran\n")
        self.assert_check_outlives("husky")
        self.assertEqual((self.box.repo / ".husky/pre-commit").read_text(), "touch theirs-ran\n")

    def test_lefthook(self) -> None:
        self.use("lefthook", "hook-managers/node_modules/.bin/lefthook")
        settings = "pre-commit:\n  commands:\n    theirs:\n      run: touch theirs-ran\n"
        (self.box.repo / "lefthook.yml").write_text(settings)
        self.assert_check_outlives("lefthook", "install", "--force")

    def test_pre_commit(self) -> None:
        self.use("pre-commit", "pre-commit/bin/pre-commit")
        hook = {"id": "theirs", "name": "theirs", "language": "system", "entry": "touch theirs-ran"}
        settings = {"repos": [{"repo": "local", "hooks": [hook]}]}
        (self.box.repo / ".pre-commit-config.yaml").write_text(json.dumps(settings))
        self.box.git("add", ".")
        self.assert_check_outlives("pre-commit", "install")

    def test_jj_commit_takes_the_prompt(self) -> None:
        self.use("jj", "jj/bin/jj")
        box = self.box
        box.env |= {"JJ_USER": "Tester", "JJ_EMAIL": box.git("config", "user.email")}
        box.run("jj", "git", "init", "--colocate")

        def hook(event: str, **fields: object) -> None:
            payload = json.dumps({"session_id": "s", "cwd": str(box.repo), "hook_event_name": event} | fields)
            subprocess.run([POSTIL, "hook", "claude-code"], input=payload.encode(), env=box.env, check=True)

        hook("UserPromptSubmit", prompt="Charge more by weight")
        old, new = "weight * 2", "weight * 7"
        box.billing.write_text(box.billing.read_text().replace(old, new))
        edit = {"file_path": str(box.billing), "old_string": old, "new_string": new}
        hook("PostToolUse", tool_name="Edit", tool_input=edit)
        box.run("jj", "commit", "--message=Raise the fee")
        hook("Stop")
        line = f"billing.py:{box.line_of(new)}"
        self.assertIn("Asked: Charge more by weight", box.postil("why", line))
        box.run("jj", "describe", "@-", "--message=Raise the fee for parcels")
        self.assertRegex(box.postil("why", line), "(?s)for parcels.*Asked: Charge more by weight")
