#!/usr/bin/env python3
"""Run the real Codex (`codex exec`) against a scripted model; see driver.py. Calls:

    [{"name": "exec_command", "input": {"cmd": "ls"}},
     {"name": "apply_patch", "input": "*** Begin Patch\\n...\\n*** End Patch\\n"},
     {"name": "mcp__server__tool", "input": {"q": "x"}}]

Codex's default models have one JavaScript tool, `exec`, and reach the rest through it, so each
call is wrapped that way. Codex's own sandbox is off unless --sandbox names one.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from driver import Json, Reply, ScriptedModel, arguments, as_events, isolate, run, text_of


class Model(ScriptedModel):
    """The Responses API."""

    def __init__(self, calls: list[Json]) -> None:
        super().__init__(calls)
        self.issued: dict[str, str] = {}

    def answer(self, path: str, body: Json) -> Reply:
        usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
        return as_events(
            [
                {"type": "response.created", "response": {"id": "resp"}},
                {"type": "response.output_item.done", "item": self.next_item()},
                {"type": "response.completed", "response": {"id": "resp", "usage": usage}},
            ]
        )

    def next_item(self) -> Json:
        if not self.calls:
            done = {"type": "output_text", "text": "done"}
            return {"type": "message", "role": "assistant", "content": [done]}
        call, call_id = self.calls.pop(0), f"call_{os.urandom(12).hex()}"
        self.issued[call_id] = call["name"]
        script = f"text(await tools.{call['name']}({json.dumps(call['input'])}));"
        return {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": script}

    def report(self) -> Json:
        items = [item for r in self.requests for item in r["body"].get("input", [])]
        results = {item["call_id"]: text_of(item["output"]) for item in items if "output" in item}
        return {
            "tool_results": [{"name": n, "text": results[i]} for i, n in self.issued.items() if i in results],
            "model_saw": "\n".join(dict.fromkeys(text_of(item.get("output", item)) for item in items)),
        }


def trust_hooks(program: str, repo: str, home: str) -> None:
    """Does what `/hooks` does: records each hook's hash in the settings, through Codex's own server."""
    env = {"HOME": home, "PATH": os.environ["PATH"]}
    pipe, argv = subprocess.PIPE, [program, "app-server"]
    with subprocess.Popen(
        argv, cwd=repo, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as server:

        def ask(method: str, **params: object) -> Any:
            assert server.stdin and server.stdout
            server.stdin.write(
                json.dumps({"id": method, "method": method, "params": params}).encode() + b"\n"
            )
            server.stdin.flush()
            answer = next(line for line in map(json.loads, server.stdout) if line.get("id") == method)
            return answer["result"] if "result" in answer else sys.exit(f"{method}: {answer}")

        ask("initialize", clientInfo={"name": "postil-tests", "version": "0"})
        (folder,) = ask("hooks/list", cwds=[repo])["data"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in folder["hooks"]}
        ask("config/value/write", keyPath="hooks.state", value=state, mergeStrategy="upsert")


def main() -> int:
    isolate()
    parser = arguments(__doc__)
    parser.add_argument("--sandbox", default="danger-full-access")
    parser.add_argument("--trust-hooks", action="store_true", help="first trust the hooks, as a user must")
    args = parser.parse_args()
    Path(args.home, ".codex").mkdir(parents=True, exist_ok=True)
    if args.trust_hooks:
        trust_hooks(args.bin, args.repo, args.home)

    model = Model(args.calls)
    provider = f'{{name="mock",base_url="{model.url}/v1",env_key="MOCK_KEY"}}'
    command = [args.bin, "exec", "--json", "--sandbox", args.sandbox]
    command += ["-c", "model_provider=mock", "-c", f"model_providers.mock={provider}", *args.extra, "-"]
    return run(args, model, command, {"MOCK_KEY": "dummy"}, args.prompt)


if __name__ == "__main__":
    sys.exit(main())
