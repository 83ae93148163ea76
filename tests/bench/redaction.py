#!/usr/bin/env python3
"""Measure redaction both ways: made-up secrets caught, and lines of real repositories altered.

A secret is caught if no run of 8 of its secret characters is left. Every altered line counts, even a
credential in a test. A hash of its name puts each form in the fit set or the held-out set. Whoever
tunes the rules should read neither secret_forms.py nor the held-out misses.
"""

import argparse
import base64
import hashlib
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from common import PostilError, Repo, print_table, read, share
from secret_forms import ALPHABETS, FORMS, SHAPES, WORDS

RUN = 8
NOTE_BYTES = 90_000
NOTES_PER_HOME = 40
EDGE = "."  # A line at each end of a note, since Postil trims the text.
SLOT = re.compile(r"«(~?)([\w-]+)(?: (\d+))?»")
NOT_WRITTEN = re.compile(
    r"(\.lock|\.lockfile|-lock\.(json|yaml)|\bgo\.sum|[.-]min\.\w+|\.(map|svg|csv|tsv|jsonl|ndjson|snap))$"
)
MINIFIED_LINE = 2_000
DATA_FILES = (".json", ".xml", ".sql")
DATA_DUMP = 50_000

Piece = tuple[str, bool]  # Text, and whether it is secret.


@dataclass(frozen=True)
class Sample:
    form: str
    text: str
    runs: frozenset[str]  # None of these may be left.


def note_text(binary: Path, repo: Repo, text: str) -> str:
    done = subprocess.run(
        [binary.resolve(), "--json", "note", "add", "-", "--no-anchor"],
        cwd=repo.root,
        env=os.environ | {"POSTIL_HOME": str(repo.root.with_name("home")), "POSTIL_AUTO_ADD": "1"},
        input=f"{EDGE}\n{text}\n{EDGE}".encode(),
        capture_output=True,
        check=False,
        timeout=600,
    )
    if done.returncode:
        raise PostilError(f"exit {done.returncode}: {(done.stderr or done.stdout).decode().strip()}")
    kept: str = json.loads(done.stdout)["text"]
    if not kept.endswith(f"\n{EDGE}"):  # A match ran to the end, and the lines it emptied were trimmed.
        kept += "\n" * (text.count("\n") + 1 - kept.count("\n"))
    return kept.removeprefix(f"{EDGE}\n").removesuffix(f"\n{EDGE}")


def redacted(binary: Path, texts: Iterable[str]) -> Iterator[str]:
    """Each text is a note of its own, so that a match in one cannot swallow another."""
    pending = iter(texts)
    while batch := list(islice(pending, NOTES_PER_HOME)):
        with tempfile.TemporaryDirectory(prefix="postil-bench-") as folder:
            Repo(Path(folder)).git("init", "--quiet", "repo")
            answers = [note_text(binary, Repo(Path(folder, "repo")), text) for text in batch]
        yield from answers


def password(rng: random.Random, symbols: str) -> str:
    """Mostly what a person makes up, and sometimes what a password manager does."""
    first, second, third = rng.sample(WORDS, 3)
    symbol, year, number = rng.choice(symbols), rng.randint(1985, 2026), rng.randint(10, 999)
    return rng.choice(
        [
            f"{first.title()}{year}{symbol}",
            f"{first.title()}{symbol}{number}",
            f"{first.title()}{second.title()}{number}",
            f"{first}{year}",
            f"{first.title().translate(str.maketrans('aeio', '4310'))}{symbol}{number}",
            rng.choice([f"{first}{second}", f"{first}-{second}-{third}", f"{first}_{second}{number}"]),
            "".join(rng.choices(ALPHABETS["alnum"], k=rng.randint(12, 24))),
            "".join(rng.choices(ALPHABETS["alnum"] + symbols * 2, k=rng.randint(12, 24))),
        ]
    )


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def value(rng: random.Random, kind: str, size: int) -> str:
    match kind:
        case "password":
            return password(rng, "!!!@@#$%&*")
        case "plain-password":  # Needs no quoting in a shell, a URL or XML.
            return password(rng, "_-")
        case "escaped-password":
            return quote(password(rng, "!@#$"), safe="")
        case "encoded-password":
            return base64.b64encode(password(rng, "!@#$").encode()).decode()
        case "encoded-login":
            return base64.b64encode(f"{rng.choice(WORDS)}:{password(rng, '!@#$')}".encode()).decode()
        case "passphrase":
            return " ".join(rng.sample(WORDS, 4))
        case "uuid":
            return str(uuid.UUID(bytes=rng.randbytes(16), version=4))
        case "bytes":
            return base64.b64encode(rng.randbytes(size)).decode()
        case "wrapped":
            return "\n".join(re.findall(".{1,64}", value(rng, "bytes", size)))
        case "json-header":
            return base64url(b'{"alg":"HS256","typ":"JWT"}')
        case "json-claims":
            claims = {"sub": str(rng.getrandbits(32)), "name": rng.choice(WORDS), "iat": rng.getrandbits(31)}
            return base64url(json.dumps(claims, separators=(",", ":")).encode())
        case _:
            return "".join(rng.choices(ALPHABETS[kind], k=size))


def expand(rng: random.Random, template: str) -> Iterator[Piece]:
    end = 0
    for slot in SLOT.finditer(template):
        yield template[end : slot.start()], False
        public, kind, size = slot.groups()
        if kind in SHAPES:
            pieces = list(expand(rng, rng.choice(SHAPES[kind])))
        else:
            pieces = [(value(rng, kind, int(size or 0)), True)]
        yield from ((text, secret and not public) for text, secret in pieces)
        end = slot.end()
    yield template[end:], False


def sample_of(form: str, seed: str) -> Sample:
    pieces = list(expand(random.Random(f"{seed} {form}"), FORMS[form]))
    public = "\0".join(text for text, secret in pieces if not secret)
    runs = (text[at : at + RUN] for text, secret in pieces if secret for at in range(len(text) - RUN + 1))
    sample = Sample(form, "".join(text for text, _ in pieces), frozenset(r for r in runs if r not in public))
    assert sample.runs, f"{form} holds no secret"
    return sample


def set_of(form: str) -> str:
    return "held-out" if hashlib.sha256(form.encode()).digest()[0] % 2 else "fit"


def measure_secrets(args: argparse.Namespace) -> None:
    forms = [form for form in FORMS if set_of(form) == args.set]
    samples = [sample_of(form, f"{args.seed} {turn}") for form in forms for turn in range(args.values)]
    misses: dict[str, list[str]] = {}
    for sample, kept in zip(samples, redacted(args.postil, (s.text for s in samples)), strict=True):
        if any(run in kept for run in sample.runs):
            misses.setdefault(sample.form, []).append(kept)
    if args.set == "fit" or args.show:
        for form, texts in misses.items():
            print(f"{form}: missed {len(texts)} of {args.values}")
            for text in texts:
                print("    " + text.replace("\n", "\n      "))
    print_table(
        [
            ["set", "secrets caught", "forms always caught"],
            [
                args.set,
                share(len(samples) - sum(map(len, misses.values())), len(samples)),
                share(len(forms) - len(misses), len(forms)),
            ],
        ]
    )


def is_written(path: str, text: str) -> bool:
    """False for binary files, minified files and data dumps."""
    return not (
        re.search("[\0\udc80-\udcff]", text)
        or max(map(len, text.split("\n"))) > MINIFIED_LINE
        or (path.endswith(DATA_FILES) and len(text) > DATA_DUMP)
    )


def filled_lines(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))


@dataclass(frozen=True)
class Passage:
    path: str
    line: int
    text: str


def passages_in(path: str, text: str) -> Iterator[Passage]:
    """The whole file, unless it is too long for one note."""
    lines = text.split("\n")
    start = size = 0
    for at, line in enumerate(lines):
        length = len(line.encode()) + 1
        if size + length > NOTE_BYTES - 2 * len(f"{EDGE}\n"):
            yield Passage(path, start + 1, "\n".join(lines[start:at]))
            start, size = at, 0
        size += length
    yield Passage(path, start + 1, "\n".join(lines[start:]))


def passages_of(repo: Repo, limit: int, seed: int) -> list[Passage]:
    """Whole files are sampled, so that each line is judged among its neighbours."""
    files = [file for file in repo.files("HEAD") if not NOT_WRITTEN.search(file.path)]
    random.Random(seed).shuffle(files)
    passages: list[Passage] = []
    for file in files:
        text = read(repo, file).replace("\r", "\n")
        if text.strip() and is_written(file.path, text):
            passages += passages_in(file.path, text)
            limit -= filled_lines(text)
            if limit <= 0:
                break
    return sorted(passages, key=lambda passage: passage.path)


def altered_lines(binary: Path, passages: list[Passage]) -> Iterator[tuple[str, str, str]]:
    """The place of each, and its text before and after."""
    for passage, kept in zip(passages, redacted(binary, (p.text for p in passages)), strict=True):
        before, after = passage.text.split("\n"), kept.split("\n")
        if len(before) != len(after):
            raise PostilError(f"{len(before)} lines of {passage.path} became {len(after)}")
        for number, (old, new) in enumerate(zip(before, after, strict=True), passage.line):
            if old != new and old.strip():
                yield f"{passage.path}:{number}", old, new


def measure_lines(args: argparse.Namespace) -> None:
    counts = []
    for clone in args.clones:
        name = clone.resolve().name
        passages = passages_of(Repo(clone), args.lines, args.seed)
        altered = list(altered_lines(args.postil, passages))
        if args.show:
            for place, old, new in altered:
                print(f"{name} {place}\n    - {old.strip()}\n    + {new.strip()}")
        counts.append((name, len(altered), sum(filled_lines(passage.text) for passage in passages)))
    counts.append(("overall", sum(row[1] for row in counts), sum(row[2] for row in counts)))
    rows = [[name, f"{n}/{total} {n / total:.3%}" if total else "-"] for name, n, total in counts]
    print_table([["repository", "lines altered"], *rows])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postil", type=Path, metavar="BIN", required=True)
    parser.add_argument("--set", choices=("fit", "held-out"), default="fit", help="of forms (default: fit)")
    parser.add_argument("--values", type=int, default=8, help="per form (default: 8)")
    parser.add_argument("--lines", type=int, default=150_000, help="per clone (default: 150000)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="list altered lines, and held-out misses")
    parser.add_argument("clones", type=Path, nargs="*", metavar="CLONE")
    args = parser.parse_args()
    if not args.postil.is_file():
        parser.error(f"no such file: {args.postil}")

    try:
        measure_secrets(args)
        if args.clones:
            print()
            measure_lines(args)
    except PostilError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
