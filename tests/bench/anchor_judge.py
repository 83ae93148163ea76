"""Decides what became of a function between two revisions."""

from difflib import SequenceMatcher
from functools import cache

from common import File, Repo, read
from functions import Function, can_parse, functions_in

MOVED_LIKENESS = 0.5  # Keeps one file's `main` or `setUp` from passing for another's.
RENAMED_LIKENESS = 0.9
RENAMED_TOKENS = 20  # Shorter bodies are equal by chance.
MARGIN = 0.03  # By which a match must beat the next best.


@cache
def functions_of(repo: Repo, file: File | None) -> list[Function]:
    return functions_in(file.path, read(repo, file)) if file and can_parse(file.path) else []


def likeness(a: Function, b: Function, floor: float = 0.0) -> float:
    """From 0 to 1. Comparing is slow, so a pair that cannot reach the floor is just 0."""
    matcher = SequenceMatcher(None, a.body, b.body, autojunk=False)
    return matcher.ratio() if matcher.real_quick_ratio() >= floor and matcher.quick_ratio() >= floor else 0.0


class Judge:
    def __init__(self, repo: Repo, old: str, new: str) -> None:
        self._successors: dict[str, list[Function]] = {}  # By old path, for files that changed.
        self._appeared: list[Function] = []
        self._vanished: list[Function] = []
        for change in repo.changes(old, new):
            before = [function for function in functions_of(repo, change.old) if function.body]
            after = [function for function in functions_of(repo, change.new) if function.body]
            if change.old:
                self._successors[change.old.path] = after
            kept = {function.name for function in before} & {function.name for function in after}
            self._appeared += [function for function in after if function.name not in kept]
            self._vanished += [function for function in before if function.name not in kept]

    def follow(self, old: Function) -> Function | None:
        """The function as it stands in the new revision, or None when it is gone."""
        successors = self._successors.get(old.path, [old])
        if namesakes := [new for new in successors if new.name == old.name]:
            return max(namesakes, key=lambda new: likeness(old, new))  # It may have gained overloads.
        moved = [new for new in self._appeared if new.name == old.name]
        # The same method in a renamed class, or a function that became a method.
        rehoused = [new for new in self._appeared if _last_name(new) == _last_name(old)]
        renamed = self._appeared if len(old.body) >= RENAMED_TOKENS else []
        for candidates, floor in (
            (moved, MOVED_LIKENESS),
            (rehoused, RENAMED_LIKENESS),
            (renamed, RENAMED_LIKENESS),
        ):
            new = _clear_best(old, candidates, floor)
            if new and self._best_source(new, old, floor) == old:
                return new
        return None

    def _best_source(self, new: Function, old: Function, floor: float) -> Function | None:
        """Of the functions that vanished, the one that the new function most plainly continues."""
        rivals = [other for other in self._vanished if other.name == new.name]
        if old not in rivals:
            same_last = _last_name(old) == _last_name(new)
            rivals = [f for f in self._vanished if not same_last or _last_name(f) == _last_name(new)]
        return _clear_best(new, rivals, floor)


def _last_name(function: Function) -> str:
    return function.name.rpartition(".")[2]


def _clear_best(target: Function, candidates: list[Function], floor: float) -> Function | None:
    scores = sorted(((likeness(target, other, floor - MARGIN), i) for i, other in enumerate(candidates)))
    if not scores or scores[-1][0] < floor:
        return None
    best, index = scores[-1]
    runner_up = scores[-2][0] if len(scores) > 1 else 0.0
    return candidates[index] if best - runner_up >= MARGIN or runner_up < best == 1.0 else None
