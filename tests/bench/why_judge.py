"""Decides whether a commit wrote a given line, from the tokens before and after the commit.

Equal lines are told apart by the code around them: two are the same when each is the other's closest.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from common import EMPTY_TREE, Change, File, Repo
from runs import (
    MOVE_SIZE,
    Run,
    closeness,
    find,
    is_closest,
    is_in_place,
    is_recognisable,
    is_whole_line,
    shared_size,
    was_cut,
)


class Verdict(NamedTuple):
    kind: Literal["wrote", "cosmetic", "wrong"]
    reason: str


def judge(repo: Repo, line: Run, sha: str) -> Verdict:
    trail = _trail(repo, line)
    run = trail.get(sha) or _locate(repo, list(trail.values()), sha)
    if run is None:
        return Verdict("wrong", f"the line is not there after it; it goes back to {[*trail][-1][:8]}")
    if earlier := _earlier(repo, run, sha):
        return Verdict("cosmetic", f"the tokens at {run} were already at {earlier[1]}")
    return Verdict("wrote", f"the tokens at {run} are new")


@lru_cache(maxsize=1)
def _trail(repo: Repo, line: Run) -> dict[str, Run]:
    """Places where the line stood on its way to HEAD, by commit.

    Over years its surroundings change beyond recognition, so blame carries it past the commits that left
    it alone. Blame gives positions only: a commit off the trail is judged in the same way as one on it.
    """
    trail = {}
    step: tuple[str, Run] | None = ("HEAD", line)
    while step:
        rev, run = step
        trail[rev] = run
        sha, path, number = repo.blame(rev, run.code.file.path, run.line, "-w")
        places = [place for place in find(repo, run, [repo.file(sha, path)]) if place.line == number]
        if not places:
            break
        trail[sha] = max(places, key=lambda place: closeness(run, place))
        step = _earlier(repo, trail[sha], sha)
    return trail


@lru_cache(maxsize=256)
def _diffs(repo: Repo, sha: str) -> list[tuple[str, list[Change]]]:
    parents = repo.git("rev-parse", f"{sha}^@").split() or [EMPTY_TREE]
    return [(parent, repo.changes(parent, sha)) for parent in parents]


def _locate(repo: Repo, trail: list[Run], sha: str) -> Run | None:
    """Where the line stands just after the commit."""
    files = [repo.file(sha, path) for path in dict.fromkeys(known.code.file.path for known in trail)]
    files += [change.new for change in _diffs(repo, sha)[0][1]]
    rivals = {known: find(repo, known, [known.code.file]) for known in trail}
    pairs = [(known, run) for run in find(repo, trail[0], files) for known in trail]
    for known, run in sorted(pairs, key=lambda pair: -closeness(*pair)):
        if is_closest(known, run, rivals[known]) and (is_whole_line(run) or is_recognisable(known, run)):
            return run
    return None


def _earlier(repo: Repo, run: Run, sha: str) -> tuple[str, Run] | None:
    """A parent that already had the line, and where."""
    for parent, changes in _diffs(repo, sha):
        if origin := _origin(repo, run, changes):
            return parent, origin
    return None


def _origin(repo: Repo, run: Run, changes: list[Change]) -> Run | None:
    own = next((change for change in changes if change.new == run.code.file), None)
    if own is None:
        return run
    for scope in ([own], changes):  # Its own file first, which spares reading all of a wide reformat.
        olds = [old for old in find(repo, run, (change.old for change in scope)) if not was_cut(old, run)]
        for old in sorted(olds, key=lambda old: -closeness(run, old)):
            # Code that also stayed where it was has been copied, and a copy is a new line.
            home = next(change.new for change in scope if change.old == old.code.file)
            rivals = find(repo, run, [run.code.file, home])
            stays_at = home and _kept_at(repo, old, home)
            has_stayed = stays_at and (home, stays_at) != (run.code.file, run.line) and is_whole_line(old)
            if has_stayed or not is_closest(run, old, rivals):
                continue
            in_place = old.code.file == own.old and is_in_place(old, run)
            if in_place or shared_size(run, old) >= MOVE_SIZE:
                return old
    return None


def _kept_at(repo: Repo, old: Run, new: File) -> int | None:
    """The number that an old line has in the new file, if git's diff keeps it."""
    number = old.line
    for start, went, came in _hunks(repo, old.code.file, new):
        if start <= old.line < start + went:
            return None
        if start + max(went, 1) <= old.line:
            number += came - went
    return number


@lru_cache(maxsize=256)
def _hunks(repo: Repo, old: File, new: File) -> list[tuple[int, int, int]]:
    """Where each starts in the old file, and how many lines went and came."""
    diff = repo.git("diff", "-U0", "-w", "--no-ext-diff", old.blob, new.blob)
    headers = re.findall(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", diff, re.MULTILINE)
    return [(int(start), int(went or 1), int(came or 1)) for start, went, came in headers]
