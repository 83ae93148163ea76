#!/usr/bin/env python3
"""The Linux half of git.c: runs git as its files say, with Wine's paths turned back."""

import os
import re
import subprocess
import sys
from pathlib import Path


def on_linux(text: str) -> str:
    path = re.fullmatch(r"(?:\\\\\?\\)?Z:(.*)", text)
    return path[1].replace("\\", "/") if path else text


def part(name: str) -> Path:
    return Path(f"{sys.argv[1]}.{name}")


words = [on_linux(word) for word in part("words").read_text().split("\0")[:-1]]
env = {key: on_linux(value) for key, value in os.environ.items()} | {"PATH": os.defpath}
done = subprocess.run(
    ["git", *words], input=part("in").read_bytes(), capture_output=True, env=env, check=False
)
part("out").write_bytes(done.stdout)
part("err").write_bytes(done.stderr)
part("ending").write_bytes(bytes([done.returncode]))
part("ending").rename(part("status"))
