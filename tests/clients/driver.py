"""What the drivers share. Each runs a real agent, headless and offline, against a scripted model.

    drive_CLIENT.py --bin PROGRAM --repo DIR --home DIR --prompt TEXT \\
        [--calls JSON|@FILE] [--env K=V]... [-- CLIENT_ARGS...]

--calls lists the tool calls the model makes, one per turn, before it says "done".

A driver prints one JSON object: exit_code (null on timeout), stdout, stderr, unused_calls, events (the
client's JSON output), requests (every request the model received), and, read from those requests,
tool_results (in script order) and model_saw (all message text).
Linux only: it re-runs itself in a network namespace holding only loopback.
"""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# A content type and a body.
Reply = tuple[str, str]


def isolate() -> None:
    """Re-execute in a new network namespace with an empty environment, then raise loopback."""
    if sys.argv[1:2] != ["--isolated"]:
        flags = "-n" if os.geteuid() == 0 else "-rn"
        argv = ["unshare", flags, sys.executable, sys.argv[0], "--isolated", *sys.argv[1:]]
        os.execvpe("unshare", argv, {"PATH": os.environ["PATH"]})
    del sys.argv[1]
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run: the network namespace is not loopback-only")
    with socket.socket() as sock:
        siocsifflags, iff_up = 0x8914, 1
        fcntl.ioctl(sock, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))


def text_of(node: Any) -> str:
    """The text inside messages, content blocks and tool results."""
    if isinstance(node, list):
        return "\n".join(filter(None, map(text_of, node)))
    if isinstance(node, dict):
        return text_of(node.get("text") or node.get("content"))
    return node or ""


def as_json(answer: Json) -> Reply:
    return "application/json", json.dumps(answer)


def as_events(events: Iterable[Json]) -> Reply:
    return "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


class ScriptedModel(ThreadingHTTPServer, ABC):
    """An endpoint that plays a script and records what it is sent."""

    def __init__(self, calls: list[Json]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = list(calls)
        self.requests: list[Json] = []

    @abstractmethod
    def answer(self, path: str, body: Json) -> Reply: ...

    @abstractmethod
    def report(self) -> Json:
        """`tool_results` and `model_saw`."""


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "body": body})
        content_type, text = self.server.answer(self.path, body)
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def read_calls(text: str) -> list[Json]:
    calls: list[Json] = json.loads(Path(text[1:]).read_text() if text.startswith("@") else text)
    return calls


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    for flag in ("--bin", "--repo", "--home"):
        parser.add_argument(flag, required=True, type=os.path.abspath)
    parser.add_argument("--prompt", default="")
    parser.add_argument("--calls", default="[]", type=read_calls)
    parser.add_argument("--env", action="append", default=[], metavar="K=V")
    parser.add_argument("--timeout", type=float, default=120, help="seconds")
    parser.add_argument("extra", nargs="*", help="passed on to the client")
    return parser


def environment(args: argparse.Namespace, env: dict[str, str]) -> dict[str, str]:
    """All that the client sees: its home, the driver's `env` and the caller's --env."""
    scratch = Path(args.home, "tmp")  # Keeps the client out of the shared temporary directory.
    scratch.mkdir(parents=True, exist_ok=True)
    return {
        "HOME": args.home,
        "PATH": os.environ["PATH"],
        "TMPDIR": str(scratch),
        "CLAUDE_CODE_TMPDIR": str(scratch),
        **env,
        **dict(pair.split("=", 1) for pair in args.env),
    }


def run(
    args: argparse.Namespace, model: ScriptedModel, argv: list[str], env: dict[str, str], stdin: str
) -> int:
    """Run the client and print the result. Returns 0 if it exited cleanly and used the whole script."""
    threading.Thread(target=model.serve_forever, daemon=True).start()
    code: int | None
    try:
        done = subprocess.run(
            argv,
            cwd=args.repo,
            env=environment(args, env),
            input=stdin.encode(),
            capture_output=True,
            timeout=args.timeout,
            check=False,
        )
        code, out, err = done.returncode, done.stdout, done.stderr
    except subprocess.TimeoutExpired as late:
        code, out, err = None, late.stdout or b"", late.stderr or b""
    events = [json.loads(line) for line in out.splitlines() if line.startswith(b"{") and line.endswith(b"}")]
    result: Json = {"exit_code": code, "events": events}
    result |= {"stdout": out.decode(errors="replace"), "stderr": err.decode(errors="replace")}
    result |= {"unused_calls": model.calls, "requests": model.requests, **model.report()}
    print(json.dumps(result, indent=1))
    return 0 if code == 0 and not result["unused_calls"] else 1
