"""Makes a change again as someone would who did not copy it: wrapped otherwise, renamed, or in part."""

import random
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

# A line's strings and its comment are single pieces, so that only code is altered.
PIECE = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|(?://|/\*|#|^\s*\* ).*|\w+|, |.|\n""")
ASSIGNED = re.compile(r"\s*(?:(?:[\w<>\[\]]+ )+\*?)?([a-z]\w*)(?:, \w+)*(?:: [^=]+)? :?= .*[^,\s]\s*")
NEW_NAME = "outcome"
HUNK_GAP = 6  # Unchanged lines; git's usual three of context join edits that are no further apart.


@dataclass(frozen=True)
class Edit:
    """Puts `lines` in the place of the old file's lines from `start` up to `end`."""

    path: str
    start: int
    end: int
    lines: tuple[str, ...]


def edits_between(path: str, old: str, new: str) -> list[Edit]:
    lines = new.splitlines(keepends=True)
    steps = SequenceMatcher(None, old.splitlines(keepends=True), lines, autojunk=False).get_opcodes()
    return [Edit(path, start, end, tuple(lines[a:b])) for tag, start, end, a, b in steps if tag != "equal"]


def applied(old: str, edits: list[Edit]) -> str:
    lines = old.splitlines(keepends=True)
    for edit in reversed(edits):
        lines[edit.start : edit.end] = edit.lines
    return "".join(lines)


def reformatted(edits: list[Edit], olds: dict[str, str]) -> list[Edit]:
    """Every argument in parentheses goes on a line of its own."""
    return [replace(edit, lines=tuple(map(_wrapped, edit.lines))) for edit in edits]


def _wrapped(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    pieces, depth = PIECE.findall(line), 0
    for at, piece in enumerate(pieces[:-1]):
        depth = max(0, depth + (piece == "(") - (piece == ")"))
        if depth and piece in ("(", ", ") and pieces[at + 1] not in (")", "\n"):
            pieces[at] = f"{piece.strip()}\n{indent}{'    ' * depth}"
    return "".join(pieces)


def renamed(edits: list[Edit], olds: dict[str, str]) -> list[Edit]:
    """In each file, the most used of the variables that the change brings in gets another name."""
    result = []
    for path, old in olds.items():
        own = [edit for edit in edits if edit.path == path]
        lines = [line for edit in own for line in edit.lines]
        names = {match[1] for match in map(ASSIGNED.fullmatch, lines) if match} - set(re.findall(r"\w+", old))
        uses = Counter(piece for line in lines for piece in PIECE.findall(line) if piece in names)
        swaps = {name: NEW_NAME for name, _ in uses.most_common(1)}
        for edit in own:
            rows = ("".join(swaps.get(piece, piece) for piece in PIECE.findall(line)) for line in edit.lines)
            result.append(replace(edit, lines=tuple(rows)))
    return result


def in_part(edits: list[Edit], olds: dict[str, str]) -> list[Edit]:
    """A random half of the hunks, rounded up."""
    hunks: list[list[Edit]] = []
    for edit in edits:
        if hunks and hunks[-1][-1].path == edit.path and edit.start - hunks[-1][-1].end <= HUNK_GAP:
            hunks[-1].append(edit)
        else:
            hunks.append([edit])
    kept = random.Random(repr(edits)).sample(range(len(hunks)), (len(hunks) + 1) // 2)
    return [edit for at in sorted(kept) for edit in hunks[at]]


# Each takes the edits and the old text of their files, and returns equal edits if it has nothing to alter.
VARIANTS: dict[str, Callable[[list[Edit], dict[str, str]], list[Edit]]] = {
    "reformatted": reformatted,
    "renamed": renamed,
    "in part": in_part,
}
