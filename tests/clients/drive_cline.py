#!/usr/bin/env python3
"""Run the real Cline CLI against a scripted model; see driver.py. Calls:

    [{"name": "run_commands", "input": {"commands": ["ls"]}},
     {"name": "editor", "input": {"path": "/abs/a.rs", "old_text": "a", "new_text": "b"}},
     {"name": "server__tool", "input": {"q": "x"}}]

The model is saved in HOME/.cline by `cline auth`. A user's sessions run in a daemon, the hub, which
stays in the folder where it first started. Here there is none, unless --hub-in names that folder.
"""

import subprocess
import sys

from chat_model import ChatModel
from driver import Json, arguments, environment, isolate, run


class Model(ChatModel):
    def next_message(self, body: Json) -> Json:
        # Unless it is given --act, Cline goes on until this tool is called.
        if not self.calls and any(t["function"]["name"] == "submit_and_exit" for t in body.get("tools", [])):
            summary = {"summary": "All the calls were made.", "verified": True}
            self.calls.append({"name": "submit_and_exit", "input": summary})
        return super().next_message(body)


def main() -> int:
    isolate()
    parser = arguments(__doc__)
    parser.add_argument("--hub-in", metavar="DIR")
    args = parser.parse_args()
    env = {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_SESSION_BACKEND_MODE": "hub" if args.hub_in else "local"}

    def manage(*words: str) -> None:
        subprocess.run(
            [args.bin, *words],
            cwd=args.hub_in,
            env=environment(args, env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            timeout=args.timeout,
            check=True,
        )

    model = Model(args.calls)
    manage("auth", "openai-compatible", "--apikey=dummy", "--modelid=scripted", f"--baseurl={model.url}/v1")
    try:
        if args.hub_in:
            manage("hub", "start")
        return run(args, model, [args.bin, "--json", *args.extra, args.prompt], env, "")
    finally:
        if args.hub_in:
            manage("hub", "stop")


if __name__ == "__main__":
    sys.exit(main())
