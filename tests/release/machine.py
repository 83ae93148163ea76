"""A user's home, data folder and repository, sealed off from those of whoever runs this."""

import json
import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Only there to end a hang: nothing depends on how fast the machine is.
PATIENCE = 120

Variables = dict[str, str] | None


@contextmanager
def lifeline() -> Iterator[int]:
    """Waits until no process holds this pipe, so that a hook's background job cannot race the next step."""
    ours, theirs = os.pipe()
    try:
        yield theirs
    finally:
        os.close(theirs)
        select.select([ours], [], [], PATIENCE)
        os.close(ours)


class Machine:
    def __init__(self, root: Path, binary: Path) -> None:
        self.root, self.binary = root, binary
        self.home, self.data, self.repo = root / "home", root / "data", root / "shop"
        self.origin, self.programs = root / "origin.git", root / "bin"
        # Installs record PATH, and look for clients on it, so it holds nothing but these.
        self.env = {
            "PATH": str(self.programs),
            "HOME": str(self.home),
            "POSTIL_HOME": str(self.data),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "file",
        }
        for folder in (self.home, self.repo, self.programs):
            folder.mkdir()
        self.data.mkdir(mode=0o700)
        (self.programs / "postil").symlink_to(binary.resolve(strict=True))
        for name in ("git", "sh"):
            (self.programs / name).symlink_to(shutil.which(name) or name)

    def init_repository(self, origin: Path, user: str = "Dev") -> None:
        self.git("init", "--template=", "--initial-branch=main")
        self.git("config", "user.name", user)
        self.git("config", "user.email", f"{user.lower()}@example.com")
        self.git("remote", "add", "origin", origin)
        # It is never contacted, and only gives commits their links.
        self.git("remote", "add", "upstream", "https://github.com/example/shop.git")
        if not origin.exists():
            self.git("init", "--template=", "--bare", origin)

    def run(
        self, *argv: str | Path, stdin: str = "", allowed: tuple[int, ...] = (0,), env: Variables = None
    ) -> subprocess.CompletedProcess[str]:
        with lifeline() as inherited:
            done = subprocess.run(
                argv,
                cwd=self.repo,
                env=self.env | (env or {}),
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                timeout=PATIENCE,
                pass_fds=[inherited],
                check=False,
            )
        if done.returncode not in allowed:
            raise AssertionError(f"{argv} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        return subprocess.Popen(["postil", *args], cwd=self.repo, env=self.env, stdin=pipe, stdout=pipe)

    def git(self, *args: str | Path, stdin: str = "", env: Variables = None) -> str:
        # The installed hooks would judge and index every commit, which only takes time.
        return self.run("git", "-c", "core.hooksPath=/dev/null", *args, stdin=stdin, env=env).stdout

    def postil(self, *args: str, env: Variables = None) -> Any:
        """The command's JSON. Status 1 is an answer too: a finding, or a failed check."""
        return json.loads(self.run("postil", "--json", *args, allowed=(0, 1), env=env).stdout)

    def write(self, path: str | Path, text: str) -> None:
        """A relative path is in the repository."""
        file = self.repo / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())

    def read(self, path: str | Path) -> str:
        return (self.repo / path).read_bytes().decode()

    def replace(self, path: str, old: str, new: str) -> None:
        text = self.read(path)
        if old not in text:
            raise AssertionError(f"{path} lacks {old!r}")
        self.write(path, text.replace(old, new, 1))


@contextmanager
def new_machine(binary: Path) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory(prefix="postil-") as folder:
        yield Machine(Path(folder).resolve(), binary)
