#!/usr/bin/env python3
"""Run the real OpenCode (`opencode run`) against a scripted model; see driver.py. Calls:

    [{"name": "bash", "input": {"command": "ls", "description": "List"}},
     {"name": "edit", "input": {"filePath": "/abs/a.rs", "oldString": "a", "newString": "b"}},
     {"name": "server_tool", "input": {"q": "x"}}]

OpenCode approves tools unless it is told otherwise. The model is named in the environment, so
no settings file changes.
"""

import json
import sys

from chat_model import ChatModel
from driver import arguments, isolate, run


def main() -> int:
    isolate()
    args = arguments(__doc__).parse_args()

    model = ChatModel(args.calls)
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"},
        "models": {"scripted": {}},
    }
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}, "model": "mock/scripted"}),
        "OPENCODE_DISABLE_AUTOUPDATE": "true",
        "OPENCODE_DISABLE_MODELS_FETCH": "true",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "true",
        # It fetches its plugin library before it loads any plugin, and would keep trying for a minute.
        "npm_config_offline": "true",
    }
    return run(args, model, [args.bin, "run", "--format=json", *args.extra, args.prompt], env, "")


if __name__ == "__main__":
    sys.exit(main())
