#!/usr/bin/env python3
"""Run the real Copilot CLI against a scripted model; see driver.py. Calls:

    [{"name": "bash", "input": {"command": "ls", "description": "List"}},
     {"name": "edit", "input": {"path": "/abs/a.rs", "old_str": "a", "new_str": "b"}},
     {"name": "server-tool", "input": {"q": "x"}}]

Every tool is approved.
"""

import sys

from chat_model import ChatModel
from driver import arguments, isolate, run


def main() -> int:
    isolate()
    args = arguments(__doc__).parse_args()

    model = ChatModel(args.calls)
    env = {
        "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
        "COPILOT_MODEL": "scripted",
        "COPILOT_OFFLINE": "true",
    }
    command = [args.bin, "--allow-all-tools", "--output-format=json", *args.extra, "--prompt", args.prompt]
    return run(args, model, command, env, "")


if __name__ == "__main__":
    sys.exit(main())
