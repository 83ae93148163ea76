"""Saves what is stored on a machine as text, and puts it back on another."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from machine import Machine

RELEASES = Path(__file__).resolve().parents[2] / "fixtures" / "releases"
ROOT = "@ROOT@"
NOTES_REF = "refs/notes/postil"
# A note without a date takes its file's, which git does not keep.
FILE_TIME = 1_700_000_000

# Records expire, so the journal is made as young as when it was saved. Stories are ordered against them.
REJUVENATE = """
    CREATE TEMP TABLE age AS SELECT {now} - max(time) AS milliseconds FROM records;
    UPDATE records SET time = time + (SELECT * FROM age);
    UPDATE offers SET time = time + (SELECT * FROM age);
    UPDATE stories SET story = json_set(story, '$.time', json_extract(story, '$.time') + (SELECT * FROM age));
"""


def folders(machine: Machine) -> dict[str, Path]:
    git = machine.repo / ".git"
    return {
        "data": machine.data,
        "home": machine.home,
        "git/hooks": git / "hooks",
        "git/postil": git / "postil",
    }


def save(machine: Machine, fixture: Path) -> None:
    def write(path: str, text: str, mode: int = 0o644) -> None:
        machine.write(fixture / path, text.replace(str(machine.root), ROOT))
        (fixture / path).chmod(mode)

    for name, folder in folders(machine).items():
        for file in folder.rglob("*"):
            path = f"{name}/{file.relative_to(folder)}"
            if (
                file.is_file()
                and not path.startswith(("data/index/", "data/journal.db"))
                and file.suffix != ".lock"
            ):
                # Under their own names, agents that work on Postil would load these skills and settings.
                write(
                    path.replace("/.", "/dot-"),
                    machine.read(file),
                    0o755 if os.access(file, os.X_OK) else 0o644,
                )
    with closing(sqlite3.connect(machine.data / "journal.db")) as journal:
        pragmas = [
            f"PRAGMA {name} = {journal.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("journal_mode", "user_version")
        ]
        write("journal.sql", "\n".join([*pragmas, *journal.iterdump(), ""]))
    write("repository.fast-import", machine.git("fast-export", "main"))
    write("notes-ref.fast-import", machine.git("-C", machine.origin, "fast-export", NOTES_REF))
    machine.git("add", "--intent-to-add", ".")
    write("uncommitted.patch", machine.git("diff"))


def restore(fixture: Path, machine: Machine) -> None:
    def read(file: Path) -> str:
        return machine.read(file).replace(ROOT, str(machine.root))

    machine.init_repository(machine.origin)
    machine.git("fast-import", stdin=read(fixture / "repository.fast-import"))
    machine.git("-C", machine.origin, "fast-import", stdin=read(fixture / "notes-ref.fast-import"))
    machine.git("reset", "--hard")
    machine.git("apply", fixture / "uncommitted.patch")
    for name, folder in folders(machine).items():
        for saved in filter(Path.is_file, (fixture / name).rglob("*")):
            file = folder / str(saved.relative_to(fixture / name)).replace("dot-", ".")
            machine.write(file, read(saved))
            file.chmod(saved.stat().st_mode)
            os.utime(file, (FILE_TIME, FILE_TIME))
    with closing(sqlite3.connect(machine.data / "journal.db")) as journal:
        journal.execute("PRAGMA synchronous = OFF")
        journal.executescript(read(fixture / "journal.sql"))
        journal.executescript(REJUVENATE.format(now=int(time.time() * 1000)))
