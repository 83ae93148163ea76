"""Just enough of an editor to time the language server. Heap and CPU come from Linux's /proc."""

import json
import os
import time
from pathlib import Path
from typing import Any, Self

from timing import Bench

QUICK_SECONDS = 0.03
IDLE_SECONDS = 20


class LanguageServer:
    def __init__(self, bench: Bench, file: str) -> None:
        self.process = bench.start(bench.binary, "lsp")
        self.root = bench.repo.root
        self.request("initialize", {"capabilities": {}, "rootUri": self.root.as_uri()})
        self.send({"method": "initialized", "params": {}})
        self.document = self.open(file)

    def open(self, file: str) -> dict[str, str]:
        document = {"uri": (self.root / file).as_uri()}
        text = (self.root / file).read_text(errors="replace")
        opened = document | {"languageId": "", "version": 1, "text": text}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": opened}})
        return document

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def request(self, method: str, params: dict[str, Any]) -> float:
        """The seconds until its answer."""
        assert self.process.stdout
        started = time.perf_counter()
        self.send({"id": 1, "method": method, "params": params})
        while True:
            length = int(self.process.stdout.readline().split()[1])
            message = json.loads(self.process.stdout.read(length + 2))
            if "error" in message:
                raise SystemExit(f"{method}: {message['error']}")
            if "result" in message:
                return time.perf_counter() - started

    def hover(self, line: int) -> float:
        position = {"line": line - 1, "character": 4}
        return self.request("textDocument/hover", {"textDocument": self.document, "position": position})

    def lenses(self) -> float:
        return self.request("textDocument/codeLens", {"textDocument": self.document})

    def seconds_until_quick(self, lines: list[int]) -> float:
        """The server traces an opened file's history once; until then each hover walks it alone."""
        started = time.perf_counter()
        while (
            any(self.hover(line) > QUICK_SECONDS for line in lines[:20])
            and time.perf_counter() - started < 120
        ):
            time.sleep(0.05)
        return time.perf_counter() - started

    def cpu_seconds(self) -> float:
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def status(self, key: str) -> int:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split(f"{key}:")[1].split()[0])

    def until_idle(self) -> tuple[float, int]:
        """The CPU seconds that it spends until it rests, and the most threads that it has meanwhile."""
        start, threads, before = self.cpu_seconds(), 0, -1.0
        while self.cpu_seconds() - before > 0.05:
            before = self.cpu_seconds()
            for _ in range(30):
                # Reading its answers keeps the pipe from filling.
                self.lenses()
                threads = max(threads, self.status("Threads"))
                time.sleep(0.05)
        return self.cpu_seconds() - start, threads

    def when_left_alone(self) -> tuple[float, float]:
        """Its heap in MB, and the share of a core that it uses."""
        time.sleep(IDLE_SECONDS / 2)
        before = self.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        return self.status("RssAnon") / 1024, (self.cpu_seconds() - before) / IDLE_SECONDS
