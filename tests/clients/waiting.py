"""Waiting for an editor, which answers in its own time."""

import time
from collections.abc import Callable
from typing import Any

from sandbox import PATIENCE


def eventually(look: Callable[[], Any], wanted: Callable[[Any], object] = bool) -> Any:
    """What `look` returns, once that is `wanted`."""
    deadline = time.monotonic() + PATIENCE
    while not wanted(seen := look()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting; last saw:\n{seen}")
        time.sleep(0.1)
    return seen
