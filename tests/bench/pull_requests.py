#!/usr/bin/env python3
"""Print `postil why` for random lines of secp256k1, before and after fetching its pull requests.

They are served on loopback from bitcoin-data/github-metadata-backup-bitcoin-core-secp256k1, a dump of
GitHub's replies. Whether what a line gained is relevant is left to the reader.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from common import Repo, print_table, read, scratch_clone, share
from why_accuracy import code_lines

PROJECT = "bitcoin-core/secp256k1"
GAINS = ["a description", "an issue", "review comments"]

Lists = dict[str, list[dict[str, Any]]]  # By their paths in the API, with the latest change first.


def read_dump(dump: Repo) -> Lists:
    pulls, issues, comments = [], [], []
    for file in dump.files("HEAD", "pulls", "issues"):
        try:
            saved = json.loads(dump.git("cat-file", "blob", file.blob))
        except subprocess.CalledProcessError:
            print(f"left out {file.path}, which this clone of the dump lacks", file=sys.stderr)
            continue
        if pull := saved.get("pull"):
            pulls.append(pull)
            comments += saved["comments"]
            # GitHub lists pull requests among the issues too.
            issues.append(pull | {"pull_request": {"url": pull["url"]}})
        else:
            issues.append(saved["issue"])
    return {
        f"/api/v3/repos/{PROJECT}/{name}": sorted(items, key=lambda item: item["updated_at"], reverse=True)
        for name, items in {"pulls": pulls, "issues": issues, "pulls/comments": comments}.items()
    }


@contextmanager
def serving(lists: Lists) -> Iterator[str]:
    """Yields the address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            if url.path not in lists:
                self.send_error(404)
                return
            query = dict(parse_qsl(url.query))
            items = [item for item in lists[url.path] if query.get("state") in (None, item.get("state"))]
            page, size = int(query.get("page", 1)), int(query.get("per_page", 30))
            self.send_response(200)
            if page * size < len(items):
                following = urlencode(query | {"page": str(page + 1)})
                self.send_header("Link", f'<{address}{url.path}?{following}>; rel="next"')
            self.end_headers()
            self.wfile.write(json.dumps(items[(page - 1) * size : page * size]).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()


@contextmanager
def working_clone(source: Path, keep: Path | None) -> Iterator[Repo]:
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        Repo(keep).git("clone", "--quiet", "--shared", str(source.resolve()), "repo")
        yield Repo(keep.resolve() / "repo")
    else:
        with scratch_clone(source) as repo:
            yield repo


def as_text(repo: Repo, binary: Path, *args: str) -> str:
    """What a person sees, from the data folder that `Repo.postil` uses."""
    env = os.environ | {"POSTIL_HOME": str(repo.root.with_name("home"))}
    return subprocess.check_output([binary.resolve(), *args], cwd=repo.root, env=env, encoding="utf-8")


def gains(why: Any) -> list[str]:
    """Only the commit that explains the line counts, and only a description of which a part is shown."""
    pulls = {commit["sha"]: commit.get("pull_request") for commit in why["commits"]}
    pull = pulls.get(why["explained_by"]) or {}
    found = pull.get("reason"), pull.get("issues"), why["discussion"]
    return [gain for gain, value in zip(GAINS, found, strict=True) if value]


def measure(repo: Repo, lists: Lists, args: argparse.Namespace) -> None:
    repo.git("remote", "set-url", "origin", f"https://github.com/{PROJECT}")
    repo.postil(args.postil, "sync", "--json")
    taken = Counter[str]()
    runs = []
    for run in code_lines(repo, args.seed):
        taken[run.code.file.path] += 1
        if taken[run.code.file.path] <= args.per_file:
            runs.append(run)
        if len(runs) == args.lines:
            break
    targets = [f"{run.code.file.path}:{run.line}" for run in runs]
    before = [as_text(repo, args.postil, "why", target) for target in targets]
    with serving(lists) as address:
        print(as_text(repo, args.postil, "forge", "fetch", "--kind", "github", "--url", address))

    tally = Counter[str]()
    for run, target, old in zip(runs, targets, before, strict=True):
        new = as_text(repo, args.postil, "why", target)
        gained = gains(repo.postil(args.postil, "why", "--json", target))
        tally.update([*gained, "any of these"] if gained else [])
        print(f"==== {target} gained {', '.join(gained) or 'nothing'}")
        print(read(repo, run.code.file).split("\n")[run.line - 1].strip())
        print(f"---- before and after\n{old}" if old == new else f"---- before\n{old}---- after\n{new}")
    rows = [[gain, share(tally[gain], len(runs))] for gain in [*GAINS, "any of these"]]
    print_table([["gained", "lines"], *rows])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postil", type=Path, metavar="BIN", required=True)
    parser.add_argument("--lines", type=int, default=40, help="(default: 40)")
    parser.add_argument("--per-file", type=int, default=2, help="since tables make up most of its lines")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the clone and its data folder here")
    parser.add_argument("clone", type=Path, metavar="CLONE", help=f"of {PROJECT}")
    parser.add_argument("dump", type=Path, metavar="DUMP", help="a clone of the dump")
    args = parser.parse_args()
    if not args.postil.is_file():
        parser.error(f"no such file: {args.postil}")
    if args.keep and args.keep.exists() and any(args.keep.iterdir()):
        parser.error(f"{args.keep} is not empty")

    # The user's own token has no business here.
    os.environ.pop("POSTIL_FORGE_TOKEN", None)
    lists = read_dump(Repo(args.dump))
    with working_clone(args.clone, args.keep) as repo:
        measure(repo, lists, args)
    return 0


if __name__ == "__main__":
    sys.exit(main())
