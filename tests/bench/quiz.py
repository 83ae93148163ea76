"""Seeded questions of every kind about a scratch clone, which is put in the state that each is about."""

import json
import random
import re
from collections.abc import Callable
from pathlib import Path

from builds import Answer
from common import Repo
from functions import Function, can_parse, functions_in
from past import has_all_files

PAYLOADS = Path(__file__).resolve().parents[2] / "fixtures/claude-code"
FIXED_QUESTIONS = 127
ROUND_QUESTIONS = 42
NOTES = 20
NOTES_AGE = 150  # Commits, enough for some anchors to move or go stale.
KINDS = ["note", "decision", "constraint", "invariant", "lesson", "dead-end", "goal", "summary"]
BODIES = [
    "",
    "It broke a release once. Ask before changing it.",
    "## Root cause\n\nThe *order* of calls.\n\n## Wrong fixes\n\n- A retry\n- A lock\n\n## Resolution\n\nFlush.",
    "Steps:\n\n1. Read `it`\n   - twice\n2. Write\n\n```sh\nmake check\n```\n\n> So.",
]
GUARDS = [["--guard", "risky($A)"], ["--guard-regex", r"risky\(\d"], ["--guard", "risky($$$A)", "--warn"]]
RULES = """# Rules

- Run the tests before a commit.
- Never raise a timeout
  to make a test pass.

| Folder | Rule |
|---|---|
| docs | Wrap lines at 80 columns |

```sh
- not a rule
```

Keep error messages short.

<!-- A comment about a timeout. -->

Releases
--------

1. Tag **only** from `main`, after the [tests](docs/tests.md).
   - Sign the tag.
2. Raise the version.

Quote a timeout in seconds.
"""
SCOPED_RULES = "---\nglobs: docs/**\n---\n# Docs\n\n* Build the docs with the tests.\n"
# Each has the word that finds it, unless an attribute or a setting leaves it out.
PROBES = ["a.py", "a.gen.py", "made/b.py", "made/kept.py", "vendor/c.py", "deep/er/d.py", "deep/er/e.py"]
ATTRIBUTES = "*.gen.py linguist-generated\nmade/** linguist-generated\nkept.py -linguist-generated\n"
PATTERNS = ["er/", "/probes/a.py,*.gen.py", "probes/**/d.py", "probes/*/[bc].py,deep"]
RULE = "Never raise a timeout"
RISKY = "risky(1)"
SECRET = f'token = "ghp_{"a1B2c3" * 6}"'
TRIED = "cached_totals = remember_totals(basket, keyed_by_identity)\nreuse_totals(cached_totals, basket)"


class Quiz:
    def __init__(self, repo: Repo, seed: int, send: Callable[[str, list[str], str], Answer]) -> None:
        """`send` takes a question's kind, its words and its stdin."""
        self.repo, self.send = repo, send
        self.random = random.Random(seed)
        self.pick = self.random.choice
        repo.git("checkout", "-qB", "quiz")
        self.commits = repo.git("rev-list", "-n1000", "HEAD").split()
        # A leading dash would be read as a flag.
        subjects = repo.git("log", "-n1000", "--no-merges", "--format=%s").splitlines()
        self.subjects = [subject.lstrip("- ") for subject in subjects]
        self.authors = repo.git("log", "-n1000", "--format=%an").splitlines()
        self.dates = repo.git("log", "-n1000", "--format=%as").split()
        self.line = self.whole_commits("--first-parent", f"-n{NOTES_AGE}")
        self.reverts = self.whole_commits("--no-merges", "--min-parents=1", "--grep=This reverts commit")
        self.notes: list[str] = []
        self.noted: list[str] = []
        self.guarded: list[str] = []

    def run(self, count: int, deep: bool) -> None:
        self.send("first sync", ["sync", "--json"], "")
        if deep:
            self.send("sync deep", ["sync", "--deep", "--json"], "")
        self.add_notes()
        self.add_commits()
        self.ask_once()
        self.ask_wrongly()
        for index in range(max(1, round((count - FIXED_QUESTIONS) / ROUND_QUESTIONS))):
            guarded = self.guarded[index % len(self.guarded)]
            self.ask_about_head()
            self.ask_about_undone_commits(index)
            self.ask_about_edits(guarded)
            self.ask_about_document()
            self.ask_over_mcp(guarded)
        self.ask_about_patterns()
        self.play_session()
        self.change_notes()
        if deep:
            self.ask("search evaluate", "--evaluate")
            self.ask("impact evaluate", "--evaluate")

    def ask(self, kind: str, *words: object) -> Answer:
        """The kind's first word is the command."""
        return self.send(kind, [kind.split()[0], *map(str, words), "--json"], "")

    def hook(self, kind: str, payload: str, session: str = "", **fields: object) -> None:
        event = json.loads((PAYLOADS / f"{payload}.json").read_text())
        # A session is told most things only once, so each question has its own by default.
        session = session or f"{self.random.getrandbits(32):08x}"
        ours = {"session_id": session, "transcript_path": "", "cwd": str(self.repo.root)}
        event = {
            key: event[key] for key in ("hook_event_name", "tool_name", "source", "error") if key in event
        }
        self.send(f"hook {kind}", ["hook", "claude-code"], json.dumps(event | ours | fields))

    def mcp(self, kind: str, method: str, **params: object) -> None:
        client = {"name": "quiz", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        messages: list[dict[str, object]] = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": method, "params": params},
        ]
        self.send(kind, ["mcp"], "\n".join(json.dumps({"jsonrpc": "2.0"} | it) for it in messages))

    def call(self, tool: str, **arguments: object) -> None:
        self.mcp(f"mcp {tool}", "tools/call", name=tool, arguments=arguments)

    def before_edit(self, kind: str, path: str, added: str = "", old: str = "") -> None:
        # Otherwise the card would race its time limit.
        self.ask("prepare", path)
        text = self.text(path)
        old = old or self.pick([line for line in text.split("\n") if text.count(line) == 1] or [text])
        new = f"{old}\n{added}" if added else f"{old} + 1"
        edit = {"file_path": str(self.repo.root / path), "old_string": old, "new_string": new}
        self.hook(kind, "pre_tool_use-edit", tool_input=edit)

    def whole_commits(self, *options: str) -> list[str]:
        commits = self.repo.git("rev-list", *options, "HEAD").split()
        return [commit for commit in commits if has_all_files(self.repo, commit)]

    def read_code(self) -> None:
        self.paths = [file.path for file in self.repo.files("HEAD")]
        sources = [path for path in self.paths if can_parse(path)]
        sample = self.random.sample(sources, min(len(sources), 60))
        # One without a body may be a call, such as a test's `describe`.
        found = ([it for it in functions_in(path, self.text(path)) if it.body] for path in sample)
        self.functions = [functions for functions in found if functions]
        if not self.functions:
            raise SystemExit("the clone has no functions in a language that functions.py reads")

    def text(self, path: str) -> str:
        return (self.repo.root / path).read_text(errors="replace")

    def function(self) -> Function:
        return self.pick(self.pick(self.functions))

    def target(self, shape: str, function: Function | None = None) -> str:
        at = function or self.function()
        return {
            "line": f"{at.path}:{self.random.randint(at.line, at.end_line)}",
            "range": f"{at.path}:{at.line}-{min(at.line + 8, at.end_line)}",
            "symbol": f"{at.path}#{at.name}",
            "file": at.path,
            "folder": f"{Path(at.path).parent}/",
        }[shape]

    def append(self, path: str, text: str) -> None:
        (self.repo.root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.repo.root / path).open("a") as file:
            file.write(f"{text}\n")

    def commit(self, message: str) -> None:
        self.repo.git("add", "--all")
        self.repo.git("commit", "-qm", message)

    def restore(self) -> None:
        self.repo.git("checkout", "-qf", "quiz")
        self.repo.git("clean", "-qfd")

    def add_notes(self) -> None:
        kept = {file.path for file in self.repo.files("HEAD")}
        self.repo.git("checkout", "-q", self.line[-1])
        self.read_code()
        for index in range(NOTES):
            at = self.function()
            # Every fifth title repeats the one before it, so that there are duplicates.
            title = self.subjects[(index - (index % 5 == 4)) % len(self.subjects)]
            flags = ["--kind", KINDS[index % len(KINDS)], "--tag", f"tag{index % 3}"]
            is_guard = index >= 4 * len(self.guarded) + 2 and at.path in kept
            if is_guard:
                flags += ["--at", at.path, *GUARDS[len(self.guarded) % len(GUARDS)]]
            elif index % 10 == 9:
                flags += ["--topic", "work/plans"]
            else:
                shape = self.pick(["symbol", "symbol", "symbol", "line", "range", "file", "folder"])
                flags += ["--at", self.target(shape, at), *["--shared"] * (index % 7 == 1)]
            answer = self.ask("note add", "add", f"{title}\n\n{self.pick(BODIES)}", *flags)
            if not answer.status:  # The two parsers disagree on a few symbols' names.
                self.notes.append(answer.stdout["id"])
                self.noted += [at.path] * (at.path in kept)
                self.guarded += [at.path] * is_guard
        if len(self.notes) < NOTES // 2 or not self.guarded:
            raise SystemExit(f"too few notes or guards could be added; the last answer was {answer}")
        self.repo.git("checkout", "-q", "quiz")
        self.read_code()

    def add_commits(self) -> None:
        self.append("AGENTS.md", RULES)
        self.append(".claude/rules/docs.md", SCOPED_RULES)
        self.append("probes/.gitattributes", ATTRIBUTES)
        for probe in PROBES:
            self.append(f"probes/{probe}", "def quokka():\n    return 1")
        self.commit("Add rules and notes\n\nA raised timeout hid a real outage.")
        self.tried = self.function().path
        self.append(self.tried, TRIED)
        self.commit("Cache totals\n\nRejected: a global table")
        self.repo.git("revert", "--no-edit", "HEAD")
        self.ask("sync")

    def ask_once(self) -> None:
        for flags in (
            [],
            ["--duplicates"],
            ["--status", "stale"],
            ["--tag", "tag1"],
            ["--at", self.noted[0]],
        ):
            self.ask("note list", "list", *flags)
        self.ask("note list", "export")
        self.ask("topic", "list")
        self.ask("gc", "--dry-run")
        for kind in ("file", "commit", "note", "rule"):
            words = "raise timeout tests" if kind == "rule" else self.pick(self.subjects[:3])
            for detail in ("index", "summary", "full"):
                self.ask("search kind", words, "--kind", kind, "--detail", detail)
        for flags in ([], ["--budget", "300"], ["--topic", "work/plans"]):
            self.ask("context brief", *flags)
        self.ask("overview")
        self.ask("graph")
        self.ask("recent")
        self.ask("recent", "-n", 60, "--since", self.pick(self.dates))
        line = self.text("AGENTS.md").partition(RULE)[0].count("\n") + 1
        self.ask("why rule", f"AGENTS.md:{line}")
        self.before_edit("card", "AGENTS.md", old=RULE)
        self.before_edit("card", "AGENTS.md", old="Sign the tag")
        self.ask("why section", "AGENTS.md#Releases")
        self.before_edit("card", self.tried, TRIED)
        self.mcp("mcp list", "tools/list")
        self.call("context")
        self.call("context", recent=True)
        self.call("notes")
        self.call("check", approach="Cache totals in a global table")
        self.call("why", target="missing.py:1")
        self.hook("lock", "pre_tool_use-bash-ok", tool_input={"command": "postil note rm abc"})
        for command in (
            ["why", self.target("symbol")],
            ["context", self.noted[0]],
            ["context"],
            ["search", self.pick(self.subjects)],
            ["impact", self.target("file")],
            ["show", self.pick(self.commits)],
            ["overview"],
            ["graph"],
            ["graph", "--format", "dot"],
            ["note", "list"],
        ):
            self.send("as text", command, "")

    def ask_wrongly(self) -> None:
        path = self.target("file")
        for words in (
            ["why", "missing.py:1"],
            ["why", f"{path}:999999"],
            ["why", f"{path}:9-3"],
            ["why", f"{path}#missing"],
            ["why", "../outside"],
            ["context", "missing/"],
            ["impact", "missing.py"],
            ["show", "missing"],
            ["check", "--base", "missing"],
            ["search", "word", "--since", "never"],
            ["search", "word", "--kind", "missing"],
            ["search", '"(* AND'],
            ["note", "show", "missing"],
            ["note", "add", " "],
            ["note", "add", "Text", "--guard-regex", "("],
        ):
            self.send("bad input", [*words, "--json"], "")
        self.send("bad input", ["hook", "claude-code"], "{")

    def ask_about_head(self) -> None:
        ask, pick, target = self.ask, self.pick, self.target
        for shape in ("line", "line", "range", "symbol", "file", "folder"):
            ask(f"why {shape}", target(shape), *pick([[], [], ["--all"]]))
        ask("why line", f"{pick(self.paths)}:{self.random.randint(1, 9)}")
        for place in (target(pick(["file", "folder"])), target(pick(["symbol", "range"])), pick(self.noted)):
            ask("context", place)
        ask("search", pick(self.subjects))
        ask("search", self.function().name.split(".")[-1])
        period = [pick(["--since", "--until"]), pick(self.dates)]
        ask("search filter", pick(self.subjects), *pick([["--author", pick(self.authors)], period]))
        ask("impact", *(target("file") for _ in range(pick([1, 1, 3]))))
        ask("impact", target("symbol"))
        ask("impact intent", *[target("file")] * pick([0, 1]), "--intent", pick(self.subjects))
        ask("show", pick(self.commits), *pick([[], ["--lines", "20"], ["--path", target("folder")]]))
        ask("graph", target(pick(["file", "folder"])))
        ask("note show", "show", pick(self.notes))
        self.before_edit("card", pick([target("file"), pick(self.noted)]))
        self.hook("prompt", "user_prompt_submit", prompt=pick(self.subjects[:NOTES]))

    def ask_about_undone_commits(self, index: int) -> None:
        git = self.repo.git
        # Moving HEAD back under the work tree turns real commits into uncommitted changes.
        git("checkout", "-q", "--detach")
        git("reset", "-q", self.pick(["--soft", "--mixed"]), self.pick(self.line[:20]))
        self.ask("check undone")
        self.ask("impact uncommitted")
        self.restore()
        if index < len(self.reverts) and has_all_files(self.repo, f"{self.reverts[index]}~"):
            git("checkout", "-q", self.reverts[index])
            git("read-tree", "-u", "--reset", "HEAD~")
            self.ask("check reverted")
            self.restore()

    def ask_about_edits(self, guarded: str) -> None:
        other = self.function()
        moved = str(Path(other.path).with_stem("renamed"))
        self.append(guarded, f"{RISKY}\n{SECRET}")
        self.repo.git("add", guarded)
        self.append(self.tried, TRIED)
        self.repo.git("mv", other.path, moved)
        self.append(moved, "edited = 1")
        self.ask("check edits")
        self.ask("check edits", "--staged")
        base = ["--base", self.pick(self.line[:20])]
        self.send("check base", ["check", *base, *self.pick([["--json"], ["--format", "sarif"], []])], "")
        self.ask("impact uncommitted")
        self.ask("why uncommitted", f"{moved}#{other.name}")
        self.ask("note list", "list", "--at", moved if other.path == guarded else guarded)
        self.hook("commit", "pre_tool_use-bash-ok", tool_input={"command": "git commit -am Edit"})
        self.restore()
        self.before_edit("guard", guarded, RISKY)

    def ask_about_document(self) -> None:
        path = self.pick([path for path in self.paths if path.endswith((".md", ".rst"))] or ["AGENTS.md"])
        headings = re.findall(r"^(?:#+ +(.+)|(\w.*)\n[-=~]{3,})$", self.text(path), re.MULTILINE)
        heading = "".join(self.pick(headings or [("missing",)]))
        self.ask("why section", f"{path}#{heading}")
        self.ask("search section", heading.lstrip("- "), "--kind", "file", "--detail", "full")

    def ask_over_mcp(self, guarded: str) -> None:
        self.call("why", target=self.target(self.pick(["line", "symbol", "file"])))
        self.call("search", query=self.pick(self.subjects), detail=self.pick(["index", "summary", "full"]))
        self.call("show", ids=[self.pick(self.commits), self.pick(self.notes)])
        self.call("context", target=self.pick(self.noted))
        self.call("impact", files=[self.target("file")])
        self.call("check", file=guarded, code=RISKY)

    def ask_about_patterns(self) -> None:
        find_probes = ["quokka", "--kind", "file", "--detail", "index"]
        self.ask("search excluded", *find_probes)
        for patterns in self.random.sample(PATTERNS, 2):
            for key in ("code.exclude", "locks.paths"):
                self.ask("config", "set", key, patterns, "--project")
            self.ask("search excluded", *find_probes)
            for probe in self.random.sample(PROBES, 2):
                self.hook("lock", "pre_tool_use-bash-ok", tool_input={"command": f"rm probes/{probe}"})
        self.restore()

    def play_session(self) -> None:
        """An agent's turn that ends in a commit, to which its prompt is then bound."""
        path, session = self.pick(self.noted), "whole-session"
        file, original = {"file_path": str(self.repo.root / path)}, self.text(path)
        self.ask("sync")
        self.hook("session", "session_start-startup", session)
        self.hook("session", "user_prompt_submit", session, prompt="Count the retries, to find slow hosts")
        self.hook("session", "post_tool_use-read", session, tool_input=file)
        self.append(path, "retries_of_slow_hosts = count_retries(hosts)")
        edit = file | {"old_string": original, "new_string": self.text(path)}
        response = {"originalFile": original}
        self.hook("session", "post_tool_use-edit", session, tool_input=edit, tool_response=response)
        self.hook("session", "post_tool_use_failure-bash-failing", session, tool_input={"command": "pytest"})
        self.hook("session", "post_tool_use-bash-ok", session, tool_input={"command": "pytest"})
        self.commit("Count retries")
        self.hook("session", "session_end-other", session)
        self.ask("why line", f"{path}:{len(self.text(path).splitlines())}")
        self.ask("session", "show", session)
        self.ask("session", "list")
        self.ask("recent")

    def change_notes(self) -> None:
        first, second, third, fourth, fifth = self.random.sample(self.notes, 5)
        self.append(self.target("file"), "edited = 1")
        for words in (
            ["add", f"Bound to what has changed. {SECRET}"],
            ["add", f"Bound to {self.target('file')}, which it names.", "--supersedes", fifth],
            ["edit", first, "--text", "Mind the order.", "--at", self.target("symbol")],
            ["confirm", *self.notes[:8]],
            ["merge", second, third],
            ["share", fourth],
            ["rm", first],
            ["restore", first],
        ):
            self.ask("note change", *words)
        self.call("remember", text=f"Flush first\n\n{BODIES[2]}", kind="lesson", at=self.target("file"))
        self.call("remember", text="Mind the order of calls.", action="revise", ids=[fourth])
        self.ask("context brief", "--write")
        self.ask("context brief", "--remove")
        self.ask("gc")
        self.ask("note list", "list", "--status", "all")
