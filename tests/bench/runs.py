"""A line as a run of tokens, so that wrapping does not hide it, and how alike two places are."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from canonical import CLOSERS, OPENERS, canonical, is_word
from common import File, Repo, read
from lexing import language_of, lex

WINDOW = 40  # Tokens on each side that count as a line's surroundings.
LONGEST_RUN = 400
MOVE_SIZE = 40  # Letters and digits; below this `git blame -C` too takes equal code for chance.


@dataclass(frozen=True, eq=False)
class Code:
    file: File
    texts: tuple[str, ...]
    lines: tuple[int, ...]


@dataclass(frozen=True)
class Run:
    code: Code
    start: int
    end: int

    @property
    def texts(self) -> tuple[str, ...]:
        return self.code.texts[self.start : self.end]

    @property
    def line(self) -> int:
        return self.code.lines[self.start]

    def __str__(self) -> str:
        return f"{self.code.file.path}:{self.line}"

    def sides(self, count: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The tokens before and after, nearest first."""
        texts = self.code.texts
        return texts[max(self.start - count, 0) : self.start][::-1], texts[self.end : self.end + count]


@lru_cache(maxsize=1024)
def load(repo: Repo, file: File) -> Code:
    language = language_of(file.path)
    tokens = canonical(language, lex(language, read(repo, file)))
    return Code(file, tuple(token.text for token in tokens), tuple(token.line for token in tokens))


def line_run(repo: Repo, file: File, line: int) -> Run | None:
    code = load(repo, file)
    indexes = [index for index, number in enumerate(code.lines) if number == line]
    while indexes and code.texts[indexes[-1]] == ",":  # It comes and goes with the next item.
        indexes.pop()
    return Run(code, indexes[0], indexes[-1] + 1) if indexes else None


def find(repo: Repo, run: Run, files: Iterable[File | None]) -> list[Run]:
    texts, language = run.texts, language_of(run.code.file.path)
    words = [text for text in texts if is_word(text)]
    found = []
    for file in dict.fromkeys(files):
        if file and language_of(file.path) == language and all(word in read(repo, file) for word in words):
            code = load(repo, file)
            starts = (index for index, text in enumerate(code.texts) if text == texts[0])
            runs = (Run(code, start, start + len(texts)) for start in starts)
            found += [other for other in runs if other.texts == texts]
    return found


def was_cut(old: Run, new: Run) -> bool:
    """Whether the old line held more code that is now gone, rather than wrapped onto other lines."""
    rest = _rest_of_line(old)
    return not set(rest) - OPENERS - CLOSERS - {","} <= _nearby(new, len(rest) + WINDOW)


def is_in_place(old: Run, new: Run) -> bool:
    """Whether the surroundings are much the same, if only in another order, as after sorting imports."""
    if _shared_surroundings(old, new) >= WINDOW // 2:
        return True
    before, after = ({*filter(is_word, _nearby(run, WINDOW))} for run in (old, new))
    kept_company = len(after & {*_rest_of_line(old)}) >= 2
    return kept_company or len(before & after) >= 2 / 3 * max(len(before), len(after))


def _rest_of_line(run: Run) -> tuple[str, ...]:
    lines = run.code.lines
    before, after = lines[: run.start].count(run.line), lines[run.end :].count(lines[run.end - 1])
    return run.sides(before)[0] + run.sides(after)[1]


def is_whole_line(run: Run) -> bool:
    return run.code.lines.count(run.line) <= len(run.texts) + (run.sides(1)[1] == (",",))


def is_recognisable(a: Run, b: Run) -> bool:
    return shared_size(a, b) >= MOVE_SIZE // 2 or _shared_surroundings(a, b) >= WINDOW // 4


def is_closest(run: Run, other: Run, rivals: list[Run]) -> bool:
    best = closeness(run, other)
    return all(closeness(rival, other) <= best for rival in rivals)


def closeness(a: Run, b: Run) -> int:
    return len(_shared_run(a, b)) + _shared_surroundings(a, b)


def _shared_run(a: Run, b: Run) -> list[str]:
    """The line, extended both ways for as long as the two places agree."""
    shared = list(a.texts)
    for ours, theirs in zip(a.sides(LONGEST_RUN), b.sides(LONGEST_RUN)):
        for our, their in zip(ours, theirs):
            if our != their:
                break
            shared.append(our)
    return shared


def _shared_surroundings(a: Run, b: Run) -> int:
    """Counts triples of tokens, which survive an edit next to the line but seldom match by chance."""
    return sum(
        (_triples(ours) & _triples(theirs)).total() for ours, theirs in zip(a.sides(WINDOW), b.sides(WINDOW))
    )


def _nearby(run: Run, count: int) -> set[str]:
    before, after = run.sides(count)
    return {*before, *after}


def _triples(texts: tuple[str, ...]) -> Counter[tuple[str, str, str]]:
    return Counter(zip(texts, texts[1:], texts[2:]))


def shared_size(a: Run, b: Run) -> int:
    return sum(char.isalnum() for text in _shared_run(a, b) for char in text)
