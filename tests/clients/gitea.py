"""A real Gitea on loopback, with one user and nothing that reaches the network."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import unittest
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from sandbox import PATIENCE, installed
from waiting import eventually

USER = "acme"
NOBODY = 65534
SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = warn
"""


class Gitea:
    def __init__(self, case: unittest.TestCase) -> None:
        program = installed(case, "Gitea", "gitea/bin/gitea")
        self.root = Path(case.enterContext(tempfile.TemporaryDirectory(prefix="postil-gitea-")))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        settings = self.root / "app.ini"
        settings.write_text(SETTINGS.format(port=self.port))

        options: dict[str, Any] = {
            "cwd": self.root,
            "env": {"PATH": os.environ["PATH"], "HOME": str(self.root), "USER": "gitea"},
            "stdin": subprocess.DEVNULL,
        }
        # Gitea refuses to run as root, and another user cannot see into root's home.
        if os.geteuid() == 0:
            program = shutil.copy(program, self.root)
            for path in self.root, settings:
                os.chown(path, NOBODY, NOBODY)
            options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        gitea = [program, "--work-path", self.root, "--config", settings]

        def run(*args: str) -> str:
            return subprocess.check_output([*gitea, *args], encoding="utf-8", timeout=PATIENCE, **options)

        run("migrate")
        account = "--username", USER, "--email", "acme@example.com", "--random-password"
        run("admin", "user", "create", *account, "--must-change-password=false")
        new_token = "admin", "user", "generate-access-token", "--username", USER, "--raw", "--token-name"
        self.token = run(*new_token, "all", "--scopes", "all").split()[-1]
        self.reading_token = run(*new_token, "read", "--scopes", "read:repository,read:issue").split()[-1]

        self.log = self.root / "log.txt"
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*gitea, "web"], stdout=log, stderr=log, **options)
        case.addCleanup(self.stop)
        eventually(self._is_up)

    def _is_up(self) -> bool:
        if self.process.poll() is not None:
            raise AssertionError(f"Gitea has ended:\n{self.log.read_text()}")
        try:
            return self.send("GET", "version")[0] == 200
        except ConnectionError:
            return False

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def send(self, method: str, path: str, **body: object) -> tuple[int, Any]:
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, f"/api/v1/{path}", json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null")

    def call(self, method: str, path: str, **body: object) -> Any:
        status, reply = self.send(method, path, **body)
        if status >= 300:
            raise AssertionError(f"{method} {path} gave {status}: {reply}")
        return reply
