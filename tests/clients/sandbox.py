"""A throwaway home and git repository, sealed off from the settings of whoever runs the tests."""

from __future__ import annotations

import copy
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
POSTIL = CHECKOUT / (os.environ.get("CARGO_TARGET_DIR") or "target") / "debug" / "postil"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("POSTIL_TEST_TOOLS") or CACHE / "postil-test-tools").absolute()

# Only there to end a hang: no test depends on how fast the machine is.
PATIENCE = 120

BILLING = """\
import math


def total(items, rate):
    subtotal = sum(item['price'] for item in items)
    return round(subtotal * rate, 2)


def shipping(weight):
    return 4 + weight * 2
"""
REASON = "The tax office rejects invoices that round down"
FIX = "Fix totals that were a cent too high"

GUARD = "math.floor($AMOUNT)"
LESSON_TITLE, WRONG_FIX, RESOLUTION = "Flooring loses cents", "Adding a cent afterwards", "Take the ceiling"
LESSON = f"# {LESSON_TITLE}\n\n## Wrong fixes\n{WRONG_FIX}\n\n## Resolution\n{RESOLUTION}\n"


def require(case: unittest.TestCase, met: bool, problem: str) -> None:
    """Skips for want of a tool, except in CI, where a skip would hide that nothing was tested."""
    if not met:
        (case.fail if os.environ.get("CI") == "true" else case.skipTest)(problem)


def installed(case: unittest.TestCase, name: str, path: str) -> Path:
    """A pinned client. One on PATH is never used: it has its owner's version and settings."""
    program = TOOLS / path
    require(case, program.exists(), f"{name} is not in {TOOLS}; tests/clients/install-tools installs it")
    return program


class Sandbox:
    """`billing.py` always changes with `rates.toml`. Its `taxed_line` was written by `real_commit`
    for REASON, and `git blame` gives it to the later `reformat_commit`."""

    def __init__(self, case: unittest.TestCase) -> None:
        if not POSTIL.exists():
            case.fail(f"{POSTIL} is missing; tests/run builds it")
        # A hook's background job may still be writing there when the test ends.
        folder = tempfile.TemporaryDirectory(prefix="postil-", ignore_cleanup_errors=True)
        case.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        self.home, self.repo = self.root / "home", self.root / "shop"
        self.home.mkdir()
        self.repo.mkdir()
        self.billing = self.repo / "billing.py"
        self.env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "POSTIL_HOME": str(self.root / "data"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self._write_history()

    def run(self, *argv: str | Path, status: int = 0) -> str:
        done = subprocess.run(
            argv,
            cwd=self.repo,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            check=False,
        )
        if done.returncode != status:
            raise AssertionError(f"{argv} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def postil(self, *args: str) -> str:
        return self.run(POSTIL, *args)

    def git(self, *args: str | Path) -> str:
        return self.run("git", *args).strip()

    def clone(self, origin: Path, name: str) -> Sandbox:
        """Someone else's clone, with a data folder of its own."""
        other = copy.copy(self)
        other.repo = self.root / name
        other.billing = other.repo / "billing.py"
        other.env = {**self.env, "POSTIL_HOME": str(self.root / f"{name}-data")}
        identity = ("-c", f"user.name={name}", "-c", f"user.email={name}@example.com")
        self.git("clone", *identity, origin.as_uri(), other.repo)
        return other

    def add_note(self, text: str, symbol: str) -> None:
        self.postil("note", "add", text, "--at", f"billing.py#{symbol}")

    def add_guard(self) -> None:
        self.postil("note", "add", LESSON, "--kind=lesson", "--at=billing.py", f"--guard={GUARD}")

    def commit_fix(self) -> None:
        """Puts FIX on the taxed line, and makes `rates.toml` a partner that is likely enough for a card."""
        code = self.billing.read_text()
        self._commit("Raise the rate by weight", code := code.replace("weight * 2", "weight * 3"), rate=22)
        self._commit(FIX, code.replace("(subtotal * rate", "(round(subtotal, 2) * rate"), rate=23)

    def notes(self) -> list[dict[str, Any]]:
        return json.loads(self.postil("note", "list", "--json"))["notes"]

    def line_of(self, text: str) -> int:
        """The line of `billing.py`, as saved, that holds `text`."""
        (line,) = (n for n, line in enumerate(self.billing.read_text().splitlines(), 1) if text in line)
        return line

    def _commit(self, message: str, billing: str, rate: int | None = None) -> str:
        self.billing.write_text(billing)
        if rate is not None:
            (self.repo / "rates.toml").write_text(f"percent = {rate}\n")
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", message)
        return self.run("git", "rev-parse", "HEAD")[:8]

    def _write_history(self) -> None:
        self.run("git", "init", "--initial-branch=main")
        self.run("git", "config", "user.name", "Ada Example")
        self.run("git", "config", "user.email", "ada@example.com")
        code = BILLING
        self._commit("Add billing", code, rate=19)
        code = code.replace("round(subtotal * rate, 2)", "math.ceil(subtotal*rate*100)/100")
        self.real_commit = self._commit(f"Round totals up\n\n{REASON}.", code, rate=20)
        code = code.replace("4 + weight", "5 + weight")
        self._commit("Raise the base fee", code, rate=21)
        code = code.replace("subtotal*rate*100)/100", "subtotal * rate * 100) / 100").replace("'", '"')
        self.reformat_commit = self._commit("Tidy billing", code)
        self.taxed_line = self.line_of("math.ceil")
