"""Just enough of an agent and an editor to talk to hooks, the MCP server and the language server."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from machine import PATIENCE, Machine


class Agent:
    """One session of Claude Code, which runs the hook command that `install` wrote."""

    def __init__(self, machine: Machine, session: str) -> None:
        self.machine, self.session = machine, session

    def send(self, event: str, **fields: Any) -> dict[str, str]:
        settings = json.loads(self.machine.read(self.machine.home / ".claude/settings.json"))
        command = settings["hooks"][event][-1]["hooks"][0]["command"]
        payload = {"session_id": self.session, "cwd": str(self.machine.repo), "hook_event_name": event}
        reply = self.machine.run("sh", "-c", command, stdin=json.dumps(payload | fields)).stdout
        # A hook tells its faults only to the log.
        if (log := self.machine.data / "errors.log").exists():
            raise AssertionError(log.read_text())
        return dict(json.loads(reply)["hookSpecificOutput"]) if reply else {}

    def prompt(self, text: str) -> None:
        self.send("UserPromptSubmit", prompt=text)

    def read(self, path: str) -> None:
        self.send("PostToolUse", tool_name="Read", tool_input={"file_path": str(self.machine.repo / path)})

    def propose(self, path: str, old: str, new: str) -> dict[str, str]:
        return self.send("PreToolUse", tool_name="Edit", tool_input=self._edit(path, old, new))

    def edit(self, path: str, old: str, new: str) -> None:
        response = {"originalFile": self.machine.read(path)}
        self.machine.replace(path, old, new)
        self.send(
            "PostToolUse", tool_name="Edit", tool_input=self._edit(path, old, new), tool_response=response
        )

    def check(self, command: str, failure: str | None = None) -> None:
        event = "PostToolUseFailure" if failure else "PostToolUse"
        self.send(event, tool_name="Bash", tool_input={"command": command}, error=failure)

    def _edit(self, path: str, old: str, new: str) -> dict[str, str]:
        return {"file_path": str(self.machine.repo / path), "old_string": old, "new_string": new}


class Server:
    """JSON-RPC over stdin and stdout. LSP frames a message with a header, and MCP with a line end."""

    def __init__(self, process: subprocess.Popen[bytes], has_headers: bool) -> None:
        assert process.stdin and process.stdout
        self.input, self.output, self.has_headers = process.stdin, process.stdout, has_headers
        self.greeting: Any = None
        self.notifications: list[Any] = []
        self.requests = 0

    def notify(self, method: str, params: Any) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: Any) -> Any:
        self.requests += 1
        self._send({"id": self.requests, "method": method, "params": params})
        while "method" in (message := self._receive()):
            if "id" in message:
                self._send({"id": message["id"], "result": None})
            else:
                self.notifications.append(message)
        if "error" in message:
            raise AssertionError(f"{method} {params}: {message['error']}")
        return message["result"]

    def _send(self, message: dict[str, Any]) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.input.write(
            b"Content-Length: %d\r\n\r\n%b" % (len(body), body) if self.has_headers else body + b"\n"
        )
        self.input.flush()

    def _receive(self) -> Any:
        line = self.output.readline()
        if not line:
            raise AssertionError("the server ended without an answer")
        return json.loads(self.output.read(int(line.split()[1]) + 2) if self.has_headers else line)


@contextmanager
def running(machine: Machine, *args: str) -> Iterator[subprocess.Popen[bytes]]:
    with machine.start(*args) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@contextmanager
def mcp(machine: Machine) -> Iterator[Server]:
    with running(machine, "mcp") as process:
        server = Server(process, has_headers=False)
        client = {"name": "example-agent", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        server.greeting = server.request("initialize", hello)
        server.notify("notifications/initialized", {})
        yield server


def remember(server: Server, **arguments: Any) -> None:
    result = server.request("tools/call", {"name": "remember", "arguments": arguments})
    if result.get("isError"):
        raise AssertionError(f"remember {arguments}: {result['content']}")


@contextmanager
def lsp(machine: Machine, settings: Any = None) -> Iterator[Server]:
    with running(machine, "lsp") as process:
        server = Server(process, has_headers=True)
        hello = {"capabilities": {}, "rootUri": machine.repo.as_uri(), "initializationOptions": settings}
        server.greeting = server.request("initialize", hello)
        server.notify("initialized", {})
        yield server
        server.request("shutdown", None)
