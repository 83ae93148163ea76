#!/usr/bin/env python3
"""Pin a release: have its binary write fixtures/releases/COMMIT, to which every later build is held."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from answers import READERS, answer
from fixture import RELEASES, save
from machine import new_machine
from names import LISTS, essential, names
from scenario import Scenario


def pin(binary: Path, fixture: Path) -> None:
    with new_machine(binary) as machine:
        Scenario(machine).play()
        save(machine, fixture)
    shutil.copy(Path(__file__).with_name("calls.txt"), fixture)
    for folder in ("answers", "names"):
        (fixture / folder).mkdir()
    for reader in READERS:
        text = json.dumps(answer(reader, fixture, binary), indent=1, sort_keys=True, ensure_ascii=False)
        (fixture / "answers" / f"{reader.__name__}.json").write_text(text + "\n", encoding="utf-8")
    for kind in LISTS:
        lines = essential(names(kind, fixture, binary))
        (fixture / "names" / f"{kind}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def refuse_local_paths(binary: Path, fixture: Path) -> None:
    paths = [f"{tempfile.gettempdir()}/", str(binary), str(RELEASES.parent.parent)]
    for file in filter(Path.is_file, fixture.rglob("*")):
        for path in paths:
            if path in file.read_text(encoding="utf-8"):
                raise SystemExit(f"{file.relative_to(fixture)} holds {path}, a path of this machine")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="postil, as built from the release's commit")
    parser.add_argument("commit", help="that commit's short hash")
    args = parser.parse_args()
    binary, destination = args.binary.resolve(), RELEASES / args.commit
    if not binary.is_file():
        parser.error(f"there is no file {binary}")
    if destination.exists():
        parser.error(f"{destination} exists, and a pinned release is never written again")
    with tempfile.TemporaryDirectory() as folder:
        fixture = Path(folder) / "fixture"
        pin(binary, fixture)
        refuse_local_paths(binary, fixture)
        shutil.move(fixture, destination)
    print(f"Wrote {destination}")


if __name__ == "__main__":
    main()
