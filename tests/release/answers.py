"""What a binary finds in a fixture. The release's answers are saved, and later builds must give them too.

Each reader gets a newly restored machine, and must work on every fixture.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from fixture import ROOT, restore
from machine import Machine, new_machine
from protocols import Agent, mcp, remember
from scenario import FORGOTTEN_SESSION

# For each edit: the file, a line of it, and the code to put in that line's place.
EDITS = {
    "structural": ("shop/feed.py", "return text.split()", "return json.loads(\n        text,\n    )"),
    "structural, with other arguments": (
        "shop/feed.py",
        "return text.split()",
        "return json.loads(text, cls=A)",
    ),
    "structural, outside its folder": ("tests/test_rates.py", "assert RATE", "assert json.loads(RATE)"),
    "structural with commas": ("tests/test_rates.py", "assert RATE", "assert fetch(RATE, None, 1, 2)"),
    "regex": ("web/checkout.ts", "return retry(", "setTimeout(poll, 5000);\n  return retry("),
    "regex, unmatched": ("web/checkout.ts", "return retry(", "setTimeout(poll, 50);\n  return retry("),
    "warning": ("shop/feed.py", "return text.split()", "return eval(text)"),
    "pending": ("shop/feed.py", "return text.split()", "return pickle.loads(text)"),
    "locked by the project": ("migrations/001.sql", "total", "amount"),
    "locked by the user": ("pyproject.toml", "flask", "django"),
}


def only(record: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: record[key] for key in keys}


def all_notes(machine: Machine) -> list[Any]:
    listed = [machine.postil("note", "list", "--status", status)["notes"] for status in ("all", "trashed")]
    return list({note["id"]: note for notes in listed for note in notes}.values())


def notes(machine: Machine) -> Any:
    found = {}
    for note in all_notes(machine):
        # It fades with time.
        del note["strength"]
        for change in (anchor["change"] for anchor in note["anchors"] if "change" in anchor):
            change["commit"] = change["commit"] and change["commit"]["sha"]
            change["diff"] = [line for line in change["diff"].splitlines() if line.startswith(("+", "-"))]
        found[f"{note['title']} ({note['id']})"] = note
    return {
        "notes": found,
        "count": len(found),
        "topics": machine.postil("topic", "list")["topics"],
        "warnings": machine.run("postil", "note", "list").stderr,
        "work tree": machine.git("status", "--porcelain").splitlines(),
    }


def review(machine: Machine) -> Any:
    """What was left waiting can still be acted on."""
    before = all_notes(machine)
    machine.postil("review", "--approve", *(note["id"] for note in before if note["status"] == "pending"))
    machine.postil(
        "note", "restore", *(note["id"] for note in before if note["status"] in ("trashed", "archived"))
    )
    with mcp(machine) as server:
        # Only the journal tells that no person has edited this note, so that it needs no proposal.
        own = [note["id"] for note in before if note["title"] == "By an agent"]
        remember(server, text="Revised by its agent", action="revise", ids=own)
        material = server.request("tools/call", {"name": "notes", "arguments": {"view": "material"}})
    return {
        "notes": sorted(f"{note['title']}: {note['status']}, {note['place']}" for note in all_notes(machine)),
        "material is queued": "adds up prices" in material["content"][0]["text"],
    }


def guards(machine: Machine) -> Any:
    machine.postil("sync")
    found = {}
    for name, (path, old, new) in EDITS.items():
        reply, text = Agent(machine, name).propose(path, old, new), machine.read(path)
        machine.replace(path, old, new)
        findings = [finding for finding in machine.postil("check")["findings"] if finding["kind"] == "guard"]
        machine.write(path, text)
        found[name] = {
            "hook": reply.get("permissionDecision"),
            "check": [only(finding, "note", "blocking", "path", "line") for finding in findings],
        }
    return found


def settings(machine: Machine) -> Any:
    listed = machine.postil("config", "list")["settings"]
    return {
        # A default is not stored, and may change.
        "stored": {setting["key"]: setting for setting in listed if setting["origin"] != "default"},
        "warnings": machine.run("postil", "config", "list").stderr,
    }


def user_texts(machine: Machine) -> Any:
    machine.postil("sync")
    opening = Agent(machine, "new").send("SessionStart", source="startup")["additionalContext"]
    texts = {
        name: machine.read(machine.data / f"{name}.md").strip() for name in ("persona", "profile", "tasks")
    }
    hits = machine.postil("search", "porto", "--kind", "file")["hits"]
    with mcp(machine) as server:
        return {
            "given at the start": [name for name, text in texts.items() if text in opening],
            "found by the dictionary": any(hit["path"] == "shop/cart.py" for hit in hits),
            "prompt": server.request("prompts/get", {"name": "audit"}),
        }


def installs(machine: Machine) -> Any:
    """`uninstall` leaves what was there before, byte for byte."""
    is_healthy = machine.postil("doctor")["ok"]
    for client in ("claude-code", "codex", "cursor --project", "git"):
        machine.postil("uninstall", *client.split())
    left = [*machine.home.rglob("*"), *machine.repo.glob(".cursor/*"), *machine.repo.glob(".git/hooks/*")]
    return {
        "doctor is content": is_healthy,
        "left": [[str(path), machine.read(path) if path.is_file() else None] for path in sorted(left)],
    }


def repositories(machine: Machine) -> Any:
    return machine.postil("repos")


def story(machine: Machine, revision: str) -> Any:
    (commit,) = machine.postil("show", revision)["commits"]
    return only(commit, "subject", "agent", "prompts", "checks", "dropped", "sessions")


def sessions(machine: Machine) -> Any:
    Agent(machine, FORGOTTEN_SESSION).prompt("This must not bring it back")
    found = {
        "sessions": machine.postil("session", "list")["sessions"],
        "commits": [story(machine, f"HEAD~{back}") for back in range(3)],
        "unsent": machine.postil("share", "push", "--dry-run"),
    }
    # With another author date and subject, only the stored hashes of lines can match these commits.
    machine.git("commit", "--amend", "--reset-author", "--message", "Reworded")
    found["rewritten"] = story(machine, "HEAD")
    machine.git("commit", "--all", "--message", "Commit the open work")
    return found | {"committed later": story(machine, "HEAD")}


def drop_private_data(machine: Machine) -> None:
    for folder in (machine.data, machine.repo / ".git/postil"):
        shutil.rmtree(folder)


def notes_ref(machine: Machine) -> Any:
    """What someone gets who has the repository and none of the data folder."""
    drop_private_data(machine)
    return {
        "pull": machine.postil("share", "pull"),
        "sessions": machine.postil("session", "list")["sessions"],
        "commits": [story(machine, f"HEAD~{back}") for back in range(3)],
    }


def shared_notes(machine: Machine) -> Any:
    """Without the journal, an anchor has only its commit and fingerprint."""
    drop_private_data(machine)
    return {
        note["title"]: [
            only(anchor, "path", "symbol", "line", "end_line", "state") for anchor in note["anchors"]
        ]
        for note in all_notes(machine)
    }


Reader = Callable[[Machine], Any]
READERS: list[Reader] = [
    notes,
    shared_notes,
    review,
    guards,
    settings,
    user_texts,
    installs,
    repositories,
    sessions,
    notes_ref,
]


def answer(reader: Reader, fixture: Path, binary: Path) -> Any:
    with new_machine(binary) as machine:
        restore(fixture, machine)
        return json.loads(json.dumps(reader(machine)).replace(str(machine.root), ROOT))


def differences(saved: Any, found: Any, path: str = "") -> Iterator[str]:
    """An object may gain fields. Everything else must be equal."""
    if isinstance(saved, dict) and isinstance(found, dict):
        for key, value in saved.items():
            if key in found:
                yield from differences(value, found[key], f"{path}/{key}")
            else:
                yield f"{path}/{key} is gone"
    elif isinstance(saved, list) and isinstance(found, list) and len(saved) == len(found):
        for index, (old, new) in enumerate(zip(saved, found, strict=True)):
            yield from differences(old, new, f"{path}/{index}")
    elif (type(saved), saved) != (type(found), found):
        yield f"{path} was {saved!r}, and is {found!r}"
