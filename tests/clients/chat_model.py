"""A scripted model that speaks OpenAI's Chat Completions API, which several clients accept; see driver.py."""

import json
import os

from driver import Json, Reply, ScriptedModel, as_json, text_of


class ChatModel(ScriptedModel):
    def __init__(self, calls: list[Json]) -> None:
        super().__init__(calls)
        self.issued: dict[str, str] = {}

    def answer(self, path: str, body: Json) -> Reply:
        message = self.next_message(body)
        reason = "tool_calls" if "tool_calls" in message else "stop"
        head = {"id": f"chat_{os.urandom(12).hex()}", "created": 0, "model": body["model"]}
        usage = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
        if not body.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": reason}
            return as_json({**head, "object": "chat.completion", "choices": [choice], "usage": usage})
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
        ]
        lines = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
        return "text/event-stream", "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"])

    def next_message(self, body: Json) -> Json:
        if not self.calls or not body.get("tools"):  # Side requests, such as titles, offer no tools.
            return {"role": "assistant", "content": "done"}
        call, call_id = self.calls.pop(0), f"call_{os.urandom(12).hex()}"
        self.issued[call_id] = call["name"]
        function = {"name": call["name"], "arguments": json.dumps(call["input"])}
        tool_call = {"index": 0, "id": call_id, "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [tool_call]}

    def report(self) -> Json:
        messages = [m for r in self.requests for m in r["body"].get("messages", [])]
        results = {m["tool_call_id"]: text_of(m) for m in messages if m["role"] == "tool"}
        return {
            "tool_results": [{"name": n, "text": results[i]} for i, n in self.issued.items() if i in results],
            "model_saw": "\n".join(dict.fromkeys(map(text_of, messages))),
        }
