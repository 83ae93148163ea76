"""One pull request's story, and someone who fetches it from a forge and asks about it."""

import json
import subprocess
import unittest
from pathlib import Path
from typing import Any

from sandbox import PATIENCE, POSTIL, Sandbox

FILE = "src/client.py"
BEFORE = """\
import socket


def connect(host):
    link = socket.create_connection((host, 443))
    link.settimeout(5)
    return link


def send(link, payload):
    for attempt in range(1):
        if link.send(payload):
            return attempt
    raise ConnectionError(payload)
"""
AFTER = BEFORE.replace("settimeout(5)", "settimeout(47)").replace("range(1)", "range(3)")
UNTOUCHED_LINE, TIMEOUT_LINE, RETRY_LINE = 1, 6, 11

TITLE = "Adjust the client"
DESCRIPTION = "The payment gateway answers slowly at the end of a month."
ISSUE = "Checkout fails on payday"
QUESTION = "Why such an odd number?"
ANSWER = "Their balancer hangs up at 48 seconds."
RETRY_COMMENT = "A fourth attempt gets the merchant blocked."
LATER_COMMENT = "Support confirmed this limit in writing."
GIVEN_UP = "Cache gateway replies in Redis"


class ForgeUser(unittest.TestCase):
    box: Sandbox
    kind: str
    url: str

    def commit(self, message: str, files: dict[str, str], *flags: str) -> str:
        for name, text in files.items():
            (self.box.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.box.repo / name).write_text(text)
        self.box.git("add", "--all")
        self.box.git("commit", "--message", message, *flags)
        return self.box.git("rev-parse", "HEAD")

    def postil(self, *args: str, status: int = 0, given: str = "", **env: str) -> str:
        """Both streams, with the lines that were wrapped joined again."""
        done = subprocess.run(
            [POSTIL, *args],
            cwd=self.box.repo,
            env=self.box.env | env,
            input=given,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return " ".join((done.stdout + done.stderr).split())

    def json(self, *args: str) -> Any:
        return json.loads(self.box.postil(*args, "--json"))

    def fetch(self, status: int = 0, **env: str) -> str:
        return self.postil("forge", "fetch", "--kind", self.kind, "--url", self.url, status=status, **env)

    def refusal(self, **env: str) -> str:
        return self.fetch(status=2, **env)

    def pull_request_at(self, line: int, file: str = FILE) -> dict[str, Any]:
        why = self.json("why", f"{file}:{line}")
        (commit,) = (commit for commit in why["commits"] if commit["sha"] == why["explained_by"])
        return commit.get("pull_request") or {}

    def comments_at(self, line: int) -> list[str]:
        return [comment["text"] for comment in self.json("why", f"{FILE}:{line}")["discussion"]]

    def assert_has(self, text: str, *parts: str) -> None:
        for part in parts:
            self.assertIn(part, text)

    def assert_lacks(self, text: str, *parts: str) -> None:
        for part in parts:
            self.assertNotIn(part, text)

    def assert_story_is_told(self) -> None:
        pull = self.pull_request_at(TIMEOUT_LINE)
        self.assertIn(DESCRIPTION, pull["body"])
        self.assertEqual([(issue["number"], issue["title"]) for issue in pull["issues"]], [(1, ISSUE)])
        self.assertEqual(
            [self.comments_at(line) for line in (UNTOUCHED_LINE, TIMEOUT_LINE, RETRY_LINE)],
            [[], [QUESTION, ANSWER], [RETRY_COMMENT]],
        )
        told = self.postil("why", f"{FILE}:{TIMEOUT_LINE}")
        self.assert_has(told, DESCRIPTION, ISSUE, QUESTION, ANSWER)
        self.assert_lacks(told, RETRY_COMMENT, "LGTM")

    def assert_given_up(self, number: int) -> None:
        for told in self.postil("search", "redis"), self.postil("show", f"#{number}"):
            self.assert_has(told, f"#{number}", GIVEN_UP, "closed unmerged")

    def files_holding(self, text: str) -> list[Path]:
        """In the data folder, the home or the repository."""
        return [
            file for file in self.box.root.rglob("*") if file.is_file() and text.encode() in file.read_bytes()
        ]

    def assert_not_stored(self, secret: str) -> None:
        self.assertTrue(self.files_holding(DESCRIPTION), "what is stored cannot be read this way")
        self.assertEqual(self.files_holding(secret), [])
