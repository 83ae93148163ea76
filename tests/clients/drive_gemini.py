#!/usr/bin/env python3
"""Run the real Gemini CLI against a scripted model; see driver.py. Calls:

    [{"name": "run_shell_command", "input": {"command": "ls"}},
     {"name": "write_file", "input": {"file_path": "a.txt", "content": "x"}},
     {"name": "mcp_server_tool", "input": {"q": "x"}}]

Tools are approved unless --approval-mode says otherwise, and the folder is trusted. API-key sign-in
is selected in HOME/.gemini/settings.json; the rest of that file is kept.
"""

import json
import os
import sys
from pathlib import Path

from driver import Json, Reply, ScriptedModel, arguments, as_json, isolate, run


def text_of(part: Json) -> str:
    """The text of a message part or a tool result."""
    response = part.get("functionResponse", {}).get("response", {})
    return "\n".join(map(str, response.values())) or part.get("text", "")


class Model(ScriptedModel):
    """The generateContent API."""

    def answer(self, path: str, body: Json) -> Reply:
        if ":countTokens" in path:
            return as_json({"totalTokens": 10})
        content = {"role": "model", "parts": [self.next_part(body)]}
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20}
        answer = {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
        if ":streamGenerateContent" in path:
            return "text/event-stream", f"data: {json.dumps(answer)}\n\n"
        return as_json(answer)

    def next_part(self, body: Json) -> Json:
        if not self.calls or not body.get("tools"):
            return {"text": "done"}
        call = self.calls.pop(0)
        return {"functionCall": {"id": os.urandom(8).hex(), "name": call["name"], "args": call["input"]}}

    def report(self) -> Json:
        parts = [p for r in self.requests for c in r["body"].get("contents", []) for p in c["parts"]]
        results = {p["functionResponse"]["id"]: p for p in parts if "functionResponse" in p}.values()
        return {
            "tool_results": [{"name": p["functionResponse"]["name"], "text": text_of(p)} for p in results],
            "model_saw": "\n".join(dict.fromkeys(map(text_of, parts))),
        }


def sign_in(home: str) -> None:
    path = Path(home, ".gemini", "settings.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    settings = json.loads(path.read_text()) if path.exists() else {}
    settings.setdefault("security", {})["auth"] = {"selectedType": "gemini-api-key"}
    settings.setdefault("privacy", {})["usageStatisticsEnabled"] = False
    path.write_text(json.dumps(settings, indent=2))


def main() -> int:
    isolate()
    parser = arguments(__doc__)
    parser.add_argument("--approval-mode", default="yolo")
    args = parser.parse_args()
    sign_in(args.home)

    model = Model(args.calls)
    env = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    # Naming a model skips the router, which would ask the model to classify the prompt.
    command = [args.bin, "--model=flash", "--output-format=stream-json"]
    command += [f"--approval-mode={args.approval_mode}", *args.extra, "-p", args.prompt]
    return run(args, model, command, env, "")


if __name__ == "__main__":
    sys.exit(main())
