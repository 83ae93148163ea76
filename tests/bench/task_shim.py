"""Stands in for `postil` on an agent's PATH, and records what passes between the two.

    task_shim.py RECORD DATA_FOLDER BINARY ARGUMENT...

With an empty BINARY it acts as a missing program. All is given as arguments, because some clients
scrub the environment of their hooks and servers.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

# Every session is told this line, so it says nothing about the task.
GREETING = "Postil remembers why this repository's code is as it is"
# Where the clients' replies hold advice, or the reason for a denial. Other fields are for the user.
FOR_THE_MODEL = {
    "additionalContext", "additional_context", "context", "contextModification", "ephemeralMessage",
    "agent_message", "deny", "errorMessage", "permissionDecisionReason", "reason",
}  # fmt: skip
DENIED = 2  # Windsurf's way: this exit code, with the reason on stderr.


def note(record: str, kind: str, text: str) -> None:
    with open(record, "a") as file:
        file.write(json.dumps({"kind": kind, "text": text}) + "\n")


def told(node: object) -> list[str]:
    if isinstance(node, list):
        return [text for item in node for text in told(item)]
    if isinstance(node, dict):
        own = [value for key, value in node.items() if key in FOR_THE_MODEL and isinstance(value, str)]
        return own + told(list(node.values()))
    return []


def hook(record: str, argv: list[str]) -> int:
    done = subprocess.run(argv, capture_output=True, check=False)
    texts = [done.stderr.decode(errors="replace")] if done.returncode == DENIED else []
    with suppress(ValueError):
        texts += told(json.loads(done.stdout))
    note(record, "started", "hook")
    for text in texts:
        note(record, "greeting" if text.startswith(GREETING) and "\n" not in text else "hook", text)
    sys.stdout.buffer.write(done.stdout)
    sys.stderr.buffer.write(done.stderr)
    return done.returncode


def forward(record: str, server: IO[bytes]) -> None:
    # Not sys.stdin, whose lock a waiting thread would hold while Python exits.
    with suppress(BrokenPipeError), server, open(0, "rb", closefd=False) as client:
        for line in client:
            with suppress(ValueError, LookupError, TypeError):
                if (request := json.loads(line))["method"] == "tools/call":
                    note(record, "tool", request["params"]["name"])
            server.write(line)
            server.flush()


def main() -> int:
    record, data, *argv = sys.argv[1:]
    if not argv[0]:
        print("postil: command not found", file=sys.stderr)
        return 127
    os.environ.update(
        POSTIL_HOME=data, POSTIL_HOOKS_ENABLED="true", POSTIL_HOOKS_REFRESH="false", POSTIL_LOG=""
    )
    if argv[1:2] == ["hook"]:
        return hook(record, argv)
    if argv[1:2] == ["mcp"]:
        note(record, "started", "mcp")
        server = subprocess.Popen(argv, stdin=subprocess.PIPE)
        threading.Thread(target=forward, args=(record, server.stdin), daemon=True).start()
        return server.wait()
    note(record, "command", " ".join(argv[1:]))
    os.execv(argv[0], argv)


if __name__ == "__main__":
    sys.exit(main())
