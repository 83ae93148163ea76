#!/usr/bin/env python3
"""Time the pre-edit hook under many guards that were anchored long ago.

The guards go on files, functions and lines in turn, and all forbid the same call, so that each must be considered.
Every row starts with an index that has never followed their anchors.

    guards.py --postil target/release/postil CLONE
"""

import argparse
import json
import random
import shutil
from pathlib import Path
from statistics import median

from common import print_table, read, scratch_clone
from functions import functions_in
from timing import Bench

FORBIDDEN = "forbidden_call(1);\n"
LARGE_WRITE_BYTES = 500_000


def add_guards(bench: Bench, count: int, guarded: str) -> None:
    """One of them is on the file `guarded`."""
    files = [file for file in bench.repo.files("HEAD") if file.path.endswith(Path(guarded).suffix)]
    rng, added = random.Random(0), 0
    while added < count - 1:
        file = rng.choice(files)
        found = functions_in(file.path, read(bench.repo, file))
        if found and file.path != guarded:
            function = rng.choice(found)
            at = ["", f"#{function.name}", f":{function.line}"][added % 3]
            words = ["note", "add", f"Guard {added}", "--at", file.path + at, "--guard", "forbidden_call($X)"]
            with bench.start(bench.binary, *words) as adding:
                adding.communicate()
            added += adding.returncode == 0
    bench.postil("note", "add", "The last guard", "--at", guarded, "--guard", "forbidden_call($X)")


def large_write(bench: Bench, file: str) -> bytes:
    text = (bench.repo.root / file).read_text(errors="replace")
    content = text * (LARGE_WRITE_BYTES // len(text)) + "void f(void) {\n" + FORBIDDEN + "}\n"
    call = {"tool_name": "Write", "tool_input": {"file_path": file, "content": content}}
    event = {"hook_event_name": "PreToolUse", "session_id": "large", "cwd": str(bench.repo.root)}
    return json.dumps(event | call).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postil", type=Path, required=True, action="append", help="may be repeated")
    parser.add_argument("--guards", type=int, default=500)
    parser.add_argument("--age", type=int, default=2500, help="in commits")
    parser.add_argument("clone", type=Path)
    args = parser.parse_args()
    rows = [["binary", "edit", "denied", "first ms", "median ms", "of git rev-parse"]]
    with scratch_clone(args.clone) as repo:
        bench = Bench(args.postil[0].resolve(), repo, repo.root.with_name("home"))
        head, file = repo.git("rev-parse", "HEAD").strip(), bench.busiest_files(1)[0]
        bench.git("reset", "-q", "--hard", f"HEAD~{args.age}")
        add_guards(bench, args.guards, file)
        bench.git("reset", "-q", "--hard", head)
        (repo.root / f"free{Path(file).suffix}").write_text((repo.root / file).read_text(errors="replace"))
        lines = [line for _, line in bench.sampled_lines(file, 200) if line.endswith(";") and "  " in line]
        for binary in args.postil:
            bench = Bench(binary.resolve(), repo, bench.home)
            for name, path, added in [
                ("forbidden, in the guarded file", file, FORBIDDEN),
                ("the same, in a file without guards", f"free{Path(file).suffix}", FORBIDDEN),
                ("harmless", file, ""),
                ("forbidden, in a write of 500 KB", file, None),
            ]:
                shutil.rmtree(bench.home / "index", ignore_errors=True)
                bench.postil("sync")
                bench.postil("prepare", path)
                runs = [
                    bench.hook(path, line, name, added)
                    if added is not None
                    else bench.run(bench.binary, "hook", "claude-code", given=large_write(bench, file))
                    for line in lines[:11]
                ]
                denied, usual = sum(b'"deny"' in run.output for run in runs), median(r.seconds for r in runs)
                times = [f"{seconds * 1000:.0f}" for seconds in (runs[0].seconds, usual)]
                ratio = f"{usual / bench.rev_parse():.0f}"
                rows.append([binary.name, name, f"{denied} of {len(runs)}", *times, ratio])
    print_table(rows)


if __name__ == "__main__":
    main()
