"""Just enough of an editor to time the language server. Heap and CPU come from Linux's /proc."""

import json
import os
import time
from pathlib import Path
from typing import Any, Self

from timing import Bench

QUICK_SECONDS = 0.03
IDLE_SECONDS = 30


class LanguageServer:
    def __init__(self, bench: Bench, file: str) -> None:
        self.process = bench.start(bench.binary, "lsp")
        self.document = {"uri": (bench.repo.root / file).as_uri()}
        self.request("initialize", {"capabilities": {}, "rootUri": bench.repo.root.as_uri()})
        self.send({"method": "initialized", "params": {}})
        text = (bench.repo.root / file).read_text(errors="replace")
        opened = self.document | {"languageId": "", "version": 1, "text": text}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": opened}})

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
            time.sleep(0.5)
        return time.perf_counter() - started

    def cpu_seconds(self) -> float:
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def when_left_alone(self) -> tuple[float, float]:
        """Its heap in MB, and the share of a core that it uses."""
        time.sleep(15)
        before = self.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        share = (self.cpu_seconds() - before) / IDLE_SECONDS
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) / 1024, share
