"""What real Claude Code was asked stays with its commit, in search and in real Neovim's hover."""

import json
from pathlib import Path

from agent import AgentCase, call
from editor import Editor
from sandbox import Sandbox

PROMPT = "Couriers now bill a fuel surcharge on heavy parcels"
PROMPT_WORDS = "couriers fuel surcharge"
NEW_CODE = "max(weight - 20, 0) * 3"
CHECK = "python3 -m unittest"
TEST = """\
import os
import unittest

import billing


class ShippingTest(unittest.TestCase):
    def test_heavy(self):
        self.assertEqual(billing.shipping(30), 95, f"API_TOKEN={os.environ.get('API_TOKEN')}")
"""

# Joined here so that no scanner takes this file for a leak.
SECRETS = {
    "<private>{}</private>": "the-merger-closes-in-june",
    "my token is {}": "ghp_" + "Zq81" * 9,
    "postgres://shop:{}@localhost/shop": "tr0ub4dor-horse",
    "STRIPE_KEY={}": "kq7vw2plm9",
    "the cookie is {}": "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiJzaG9wIn0" + ".c2lnbmF0dXJl",
}
IN_COMMAND, IN_DROPPED_EDIT = "w8xk3nd5rt", "AKIA" + "Q7ZP4MXW2KD9TB6R"


class CaptureTest(AgentCase):
    def setUp(self) -> None:
        super().setUp()
        self.commit_file("test_billing.py", TEST)
        self.server = self.box.root / "server.git"
        self.box.git("clone", "--bare", ".", self.server)
        self.box.git("remote", "add", "origin", self.server.as_uri())
        self.box.git("switch", "--create", "work")

    def commit_file(self, name: str, text: str, *options: str) -> None:
        (self.box.repo / name).write_text(text)
        self.box.git("add", name)
        self.box.git("commit", *(options or ("--message", f"Add {name}")))

    def let_agent_work(self, prompt: str = PROMPT) -> None:
        """It edits `rates.toml`, sees the test fail, drops that edit, makes a better one and commits."""
        billing, rates = str(self.box.billing), str(self.box.repo / "rates.toml")
        report = self.drive(
            call("Read", file_path=rates),
            call("Edit", file_path=rates, old_string="21", new_string=f'25\nkey = "{IN_DROPPED_EDIT}"'),
            call("Bash", command=f"API_TOKEN={IN_COMMAND} {CHECK}"),
            call("Bash", command="git checkout rates.toml"),
            call("Read", file_path=billing),
            call("Edit", file_path=billing, old_string="weight * 2", new_string=f"weight * 2 + {NEW_CODE}"),
            call("Bash", command=CHECK),
            call("Bash", command="git commit --quiet --all --message 'Update shipping'"),
            allow=("Read", "Edit", "Bash"),
            prompt=prompt,
        )
        failed = [at for at, result in enumerate(report["tool_results"]) if result["is_error"]]
        self.assertEqual(failed, [2], report["tool_results"])
        self.assertIn(IN_COMMAND, report["tool_results"][2]["text"])

    def advance_main(self) -> None:
        self.box.git("switch", "main")
        self.commit_file("README.md", "A shop\n")
        self.box.git("switch", "work")

    def assert_head_has_the_prompt(self, box: Sandbox) -> None:
        head, line = box.git("rev-parse", "HEAD"), box.line_of(NEW_CODE)
        hits = json.loads(box.postil("search", "--json", "--kind=commit", PROMPT_WORDS))["hits"]
        self.assertEqual([hit["sha"] for hit in hits[:1]], [head], hits)
        editor = Editor(self, box)
        self.assertIn(PROMPT, editor.wait_for_hover(line, head[:8]))
        editor.close()

        commit = json.loads(box.postil("why", "--json", f"billing.py:{line}"))["commits"][0]
        self.assertEqual([check["passed"] for check in commit["checks"]], [False, True])
        self.assertEqual(commit["dropped"], ["rates.toml"])

    def test_commit_keeps_its_prompt_through_amend_rebase_and_cherry_pick(self) -> None:
        self.let_agent_work()
        self.assert_head_has_the_prompt(self.box)

        self.commit_file("CHANGES.md", "Dearer shipping\n", "--amend", "--message", "Raise shipping")
        self.assert_head_has_the_prompt(self.box)

        self.advance_main()
        self.box.git("rebase", "main")
        self.assert_head_has_the_prompt(self.box)

        self.box.git("switch", "--create", "release", "main~1")
        self.box.git("cherry-pick", "work")
        self.assert_head_has_the_prompt(self.box)

    def test_commit_keeps_its_prompt_through_fixup_and_squash(self) -> None:
        self.let_agent_work()
        self.commit_file("billing.py", self.box.billing.read_text() + "\n\nLIMIT = 70\n", "--fixup=HEAD")
        self.box.git("-c", "sequence.editor=true", "rebase", "--interactive", "--autosquash", "main")
        self.assertEqual(self.box.git("rev-list", "--count", "main.."), "1")
        self.assert_head_has_the_prompt(self.box)

        self.commit_file("CHANGES.md", "Dearer shipping\n")
        self.advance_main()
        self.box.git("switch", "main")
        self.box.git("merge", "--squash", "work")
        self.box.git("commit", "--message", "Raise shipping")
        self.assert_head_has_the_prompt(self.box)

    def test_prompt_survives_a_squash_on_the_server_and_reaches_a_second_clone(self) -> None:
        self.let_agent_work()
        self.commit_file("CHANGES.md", "Dearer shipping\n")
        self.advance_main()
        self.box.git("push", "origin", "main", "work")
        forge = self.box.clone(self.server, "forge")
        forge.git("merge", "--squash", "origin/work")
        forge.git("commit", "--message", "Raise shipping (#12)\n\n* Update shipping\n\n* Add CHANGES.md")
        forge.git("push", "origin", "main", ":work")

        self.box.git("switch", "main")
        self.box.git("branch", "--delete", "--force", "work")
        self.box.git("pull", "--prune", "--ff-only", "origin", "main")
        self.box.git("reflog", "expire", "--expire=now", "--all")
        self.box.git("gc", "--prune=now")
        self.assert_head_has_the_prompt(self.box)

        second = self.box.clone(self.server, "second")
        second.postil("share", "pull")
        self.assertNotIn(PROMPT, second.postil("show", "HEAD"))
        self.assertIn(PROMPT, self.box.postil("share", "push"))
        second.postil("share", "pull")
        self.assert_head_has_the_prompt(second)

    def test_no_planted_secret_is_stored_or_shared(self) -> None:
        self.let_agent_work("\n".join([PROMPT, *(form.format(secret) for form, secret in SECRETS.items())]))
        self.box.postil("share", "push")
        self.assert_head_has_the_prompt(self.box)

        folders = [Path(self.box.env["POSTIL_HOME"]), self.box.repo]
        files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
        stored = {str(file): file.read_bytes() for file in files}
        for name, repo in (("local objects", self.box.repo), ("shared objects", self.server)):
            stored[name] = self.box.git("-C", repo, "log", "--all", "--patch", "--text").encode()

        def holders(text: str) -> list[str]:
            """In any case, as the index keeps words in lower case."""
            return [name for name, content in stored.items() if text.lower().encode() in content.lower()]

        self.assertIn("shared objects", holders(PROMPT))
        self.assertTrue(any("journal" in name for name in holders(PROMPT)))
        for secret in (*SECRETS.values(), IN_COMMAND, IN_DROPPED_EDIT):
            self.assertEqual(holders(secret), [], secret)
