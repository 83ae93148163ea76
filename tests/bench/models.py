#!/usr/bin/env python3
"""Score `postil ingest` and `postil search` against real OpenAI-compatible model servers.

extraction: what a chat model draws from the transcripts and documents of a made-up project.
retrieval: whether embeddings find lessons, and Flask's commits, that keywords alone miss.

    models.py --postil target/release/postil --chat http://127.0.0.1:8080/v1
    models.py --postil target/release/postil --embeddings http://127.0.0.1:8081/v1 --flask CLONE

The data is in fixtures/models.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from common import PostilError, Repo, print_table, scratch_clone, share

DATA = Path(__file__).resolve().parents[2] / "fixtures" / "models"


@dataclass(frozen=True)
class Query:
    text: str
    answer: str | None  # A note's id or the start of a sha.


def load(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / name).read_text())


@contextmanager
def settings(**values: str) -> Iterator[None]:
    """Exactly these `llm` settings, and none of the caller's keys."""
    env = {k: v for k, v in os.environ.items() if not re.search("^POSTIL_LLM_|_API_KEY$", k)}
    env |= {f"POSTIL_LLM_{name.upper()}": value for name, value in values.items()}
    with patch.dict(os.environ, env, clear=True):
        yield


@contextmanager
def project(files: dict[str, str]) -> Iterator[Repo]:
    with tempfile.TemporaryDirectory(prefix="postil-bench-") as folder:
        repo = Repo(Path(folder, "repo"))
        for path, text in files.items():
            (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
            (repo.root / path).write_text(text)
        repo.git("init", "--quiet")
        repo.git("add", ".")
        repo.git("-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "-qm", "Start")
        yield repo


def tool_call(root: Path, turn: list[str]) -> tuple[str, dict[str, str], str]:
    """The tool's name, its input and its output."""
    match turn:
        case ["read", path]:
            return "Read", {"file_path": str(root / path)}, (root / path).read_text()
        case ["edit", path, old, new]:
            edit = {"file_path": str(root / path), "old_string": old, "new_string": new}
            return "Edit", edit, f"The file {root / path} has been updated successfully."
        case ["pass", command, output]:
            return "Bash", {"command": command}, output
        case ["fail", command, output]:
            return "Bash", {"command": command}, f"Exit code 1\n{output}"
    raise ValueError(f"unknown turn: {turn}")


def messages(root: Path, turns: list[list[str]]) -> Iterator[tuple[str, object]]:
    for number, turn in enumerate(turns):
        if turn[0] == "user":
            yield "user", turn[1]
        elif turn[0] == "agent":
            yield "assistant", [{"type": "text", "text": turn[1]}]
        else:
            name, given, output = tool_call(root, turn)
            call, failed = f"toolu_{number}", turn[0] == "fail"
            yield "assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}]
            yield (
                "user",
                [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}],
            )


def write_transcript(repo: Repo, name: str, turns: list[list[str]]) -> Path:
    """The turns as Claude Code stores them, beside the repository."""
    path = repo.root.with_name(f"{name}.jsonl")
    with path.open("w") as file:
        for role, content in messages(repo.root, turns):
            message = {"role": role, "content": content}
            row = {"type": role, "message": message, "cwd": str(repo.root), "sessionId": name}
            print(json.dumps(row), file=file)
    return path


def own_words(note: dict[str, Any]) -> str:
    """A note's text before the passage that it cites, which would match a label by itself."""
    return str(note["text"]).partition("\n## Source")[0].strip()


def says(note: dict[str, Any], label: dict[str, Any]) -> bool:
    return all(re.search(pattern, own_words(note), re.IGNORECASE) for pattern in label["says"])


def anchors(note: dict[str, Any]) -> set[str]:
    return {anchor["path"] for anchor in note["anchors"]}


def score_transcript(notes: list[Any], labels: list[Any]) -> dict[str, int]:
    pairs = [(n, i) for n, note in enumerate(notes) for i, label in enumerate(labels) if says(note, label)]
    exact = [(n, i) for n, i in pairs if notes[n]["kind"] == labels[i]["kind"]]
    return {
        "matching": len({n for n, _ in pairs}),
        "and in kind": len({n for n, _ in exact}),
        "labels": len(labels),
        "found": len({i for _, i in exact}),
    }


def score_document(notes: list[Any], path: str, links: list[str]) -> dict[str, int]:
    linked = [anchors(note) - {path} for note in notes]
    return {
        "matching": sum(bool(paths) and paths <= set(links) for paths in linked),
        "labels": len(links),
        "found": sum(any(link in paths for paths in linked) for link in links),
    }


def ingest(binary: Path, repo: Repo, source: Path, verbose: bool) -> tuple[list[Any], Counter[str]]:
    started, failed = time.monotonic(), 0
    try:
        answer = repo.postil(binary, "ingest", "--json", str(source))
    except PostilError as error:
        print(error, file=sys.stderr)
        answer, failed = {"notes": [], "dropped": []}, 1
    notes, dropped = answer["notes"], answer["dropped"]
    if verbose:
        print(source.name)
        for note in notes:
            print(f"  kept {note['kind']} {sorted(anchors(note))} {note['text']!r}", flush=True)
        for item in dropped:
            print(f"  dropped, as {item['reason']}: {item['text']!r} > {item['quote']!r}", flush=True)
    return notes, Counter(
        {
            "failed": failed,
            "proposed": len(notes) + len(dropped),
            "false quote": sum("quote" in item["reason"] for item in dropped),
            "kept": len(notes),
            "seconds": round(time.monotonic() - started),
        }
    )


def extraction(binary: Path, verbose: bool) -> None:
    data = load("extraction.toml")
    totals: dict[str, Counter[str]] = {}
    with project(data["files"] | {each["path"]: each["text"] for each in data["documents"]}) as repo:
        for each in data["transcripts"]:
            notes, counts = ingest(binary, repo, write_transcript(repo, each["name"], each["turns"]), verbose)
            counts.update(score_transcript(notes, each["labels"]))
            totals.setdefault("transcripts" if each["labels"] else "idle transcript", Counter()).update(
                counts
            )
        for each in data["documents"]:
            notes, counts = ingest(binary, repo, repo.root / each["path"], verbose)
            counts.update(score_document(notes, each["path"], each["links"]))
            totals.setdefault("documents", Counter()).update(counts)
    columns = list(totals["transcripts"])
    rows = [[name, *(str(counts.get(column, "-")) for column in columns)] for name, counts in totals.items()]
    print_table([["", *columns], *rows])


def score_queries(binary: Path, repo: Repo, flags: list[str], queries: list[Query]) -> list[str]:
    first = top = answered = listed = 0
    for query in queries:
        hits = repo.postil(binary, "search", "--json", *flags, "--", query.text)["hits"]
        names = [hit.get("id") or hit.get("sha") or "" for hit in hits]
        right = [query.answer is not None and name.startswith(query.answer) for name in names]
        first += any(right[:1])
        top += any(right[:5])
        answered += bool(hits)
        listed += len(hits)
    judged = sum(query.answer is not None for query in queries)
    return [share(first, judged), share(top, judged), share(answered, len(queries)), str(listed)]


def compare(binary: Path, repo: Repo, kind: str, sets: dict[str, list[Query]], llm: dict[str, str]) -> None:
    """The same queries before and after embedding, within one kind of hit and among all kinds."""

    def measure(ranking: str) -> list[list[str]]:
        return [
            [name, scope, ranking, *score_queries(binary, repo, flags, queries)]
            for name, queries in sets.items()
            for scope, flags in [(kind, [f"--kind={kind}"]), ("all", [])]
        ]

    with settings():
        repo.postil(binary, "sync", "--json")
        rows = measure("keywords")
    with settings(**llm):
        started = time.monotonic()
        answer = repo.postil(binary, "ingest", "--embed", "--json")
        print(f"\n{kind}s: embedded {answer['embedded']['count']} in {time.monotonic() - started:.0f} s")
        rows += measure("with embeddings")
    print_table([["queries", "kinds", "ranking", "hit@1", "hit@5", "with any hit", "hits"], *sorted(rows)])


def retrieval(binary: Path, flask: Path | None, llm: dict[str, str]) -> None:
    data = load("retrieval.toml")
    unanswerable = [Query(text, None) for text in data["unanswerable"]]
    with project({"README.md": "# Shop\n"}) as repo:
        sets: dict[str, list[Query]] = {"other words": [], "own words": [], "unanswerable": unanswerable}
        for text, other, own in data["lessons"]:
            with settings():
                note = repo.postil(binary, "note", "add", "--json", "--kind=lesson", "--no-anchor", text)
            sets["other words"].append(Query(other, note["id"]))
            sets["own words"].append(Query(own, note["id"]))
        compare(binary, repo, "note", sets, llm)
    if flask:
        with scratch_clone(flask) as repo:
            repo.git("reset", "--quiet", "--hard", data["head"])
            sets = {
                "other words": [Query(text, sha) for sha, text in data["commits"]],
                "own words": [
                    Query(repo.git("log", "-1", "--format=%s", sha), sha) for sha, _ in data["commits"]
                ],
                "unanswerable": unanswerable,
            }
            compare(binary, repo, "commit", sets, llm)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--postil", type=Path, required=True, help="the binary to score")
    parser.add_argument("--chat", metavar="URL", help="score extraction with this server")
    parser.add_argument("--model", default="local")
    parser.add_argument("--embeddings", metavar="URL", help="score retrieval with this server")
    parser.add_argument("--embedding-model", default="local")
    parser.add_argument("--flask", type=Path, metavar="CLONE", help="also score retrieval of its commits")
    parser.add_argument("--verbose", action="store_true", help="print the notes that were extracted")
    args = parser.parse_args()
    if not (args.chat or args.embeddings):
        parser.error("give --chat, --embeddings or both")

    llm = {"provider": "openai-compatible", "timeout_seconds": "300", "daily_calls": "10000"}
    if args.chat:
        with settings(**llm, base_url=args.chat, model=args.model):
            extraction(args.postil, args.verbose)
    if args.embeddings:
        llm |= {"base_url": args.embeddings, "embedding_model": args.embedding_model}
        retrieval(args.postil, args.flask, llm | {"embedded_commits": "10000"})


if __name__ == "__main__":
    main()
