"""Has a binary store some of everything. A note's title says what becomes of it."""

import shlex

from machine import Machine, new_machine
from protocols import Agent, mcp, remember
from shop import FILES, PORTS

FORGOTTEN_SESSION = "forgotten"

USER_SETTINGS = {
    "history.bulk_commit_files": "50",
    "identity.emails": "dev@example.org,dev@example.net",
    "llm.model": "example-model",
    "locks.paths": "*.toml",
    "notes.half_life_days": "120",
    "review.agent_notes": "rules",
    "session.persona": "true",
    "session.profile": "true",
    "session.prompt_tokens": "200",
    "session.tasks": "true",
    "wrapup.test_command": "echo passed",
}
PROJECT_SETTINGS = {
    "code.exclude": "generated/,*.pb.go",
    "code.max_file_kb": "256",
    "code.max_line_length": "400",
    "history.bulk_commit_files": "25",
    "locks.paths": "migrations/",
}
USER_TEXTS = {
    "dictionary.txt": "porto = shipping\n",
    "persona.md": "Answer briefly.\n",
    "profile.md": "I maintain the shop.\n",
    "tasks.md": "Finish the receipts.\n",
    "prompts/audit.md": "---\ndescription: Audit the prices\n---\nCheck every total, in cents.\n",
}
LESSON = """\
# Structural guard

## Root cause
A chunk may end inside a value, as in `{"naïve": "€`.

## Resolution
Buffer, then parse.
"""


class Scenario:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.commits = machine, 0

    def play(self) -> None:
        self.start()
        self.anchored_notes()
        self.notes_on_uncommitted_code()
        self.notes_on_a_squashed_branch()
        self.typed_notes()
        self.guards()
        self.notebook()
        self.reviewed_notes()
        self.commit("Share the notes")
        self.change_the_code()
        self.history()
        self.sessions()
        self.leave_work_open()

    def commit(self, message: str, machine: Machine | None = None) -> None:
        machine = machine or self.machine
        self.commits += 1
        date = f"2024-03-01T10:{self.commits:02}:00Z"
        machine.git("add", "--all")
        machine.git("commit", "--message", message, env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})

    def note(self, text: str, flags: str) -> str:
        return str(self.machine.postil("note", "add", text, *shlex.split(flags))["id"])

    def start(self) -> None:
        machine = self.machine
        machine.init_repository(machine.origin)
        for path, text in (FILES | PORTS).items():
            machine.write(path, text)
        for path, text in USER_TEXTS.items():
            machine.write(machine.data / path, text)
        for key, value in USER_SETTINGS.items():
            machine.postil("config", "set", key, value)
        for key, value in PROJECT_SETTINGS.items():
            machine.postil("config", "set", key, value, "--project")
        # Only the record of the install tells an empty file that was there from one that Postil made.
        machine.write(machine.home / ".claude.json", "{ }\n")
        machine.write(machine.home / ".claude/settings.json", '{"theme":   "dark"}\n')
        machine.write(machine.home / ".codex/config.toml", '# Mine.\nmodel = "example-model"\n')
        for client in ("claude-code --hooks --skills", "codex --hooks", "cursor --project", "git"):
            machine.postil("install", *client.split())
        self.commit("Open the shop")

    def anchored_notes(self) -> None:
        note = self.note
        note(
            "Fresh symbol\n\nAmounts are in cents: 1 € is 100.",
            "--at shop/cart.py#total --tag money --tag tax",
        )
        note("Fresh shared method", "--at shop/cart.py#Basket.add --kind invariant --shared")
        note("Fresh line with a tuple", "--at shop/cart.py:3 --kind constraint")
        note("Fresh lines", "--at shop/cart.py:9-10 --kind decision --shared")
        note("Fresh trailing commas", "--at src/stock.rs#restock --at src/stock.rs:7-8")
        note("Fresh heading", "--at README.md#Prices --kind summary")
        note("Fresh folder", "--at shop/ --kind goal")
        note("Fresh files in many languages", " ".join(f"--at {path}" for path in PORTS))
        note("No anchor", "--no-anchor --kind dead-end")
        note("Fresh by the path in its text, migrations/001.sql", "")
        note("Fresh though reformatted", "--at shop/cart.py#label --at src/stock.rs#reserve --shared")
        note("Fresh though its line was wrapped", "--at shop/cart.py:19 --at web/checkout.ts:4")
        note("Fresh though its file was reformatted", "--at web/checkout.ts")
        note("Fresh though moved to another file", "--at shop/cart.py#refund --at shop/cart.py:27-28")
        note("Fresh though its file was renamed", "--at shop/mail.py --at shop/mail.py#send --shared")
        note("Stale symbol", "--at shop/cart.py#shipping --kind constraint --shared")
        note("Stale lines", "--at shop/cart.py:14-15")
        note("Stale file", "--at src/stock.rs")
        note("Stale since its tuple lost the comma", "--at shop/cart.py:4")
        note("Stale since its symbol was renamed", "--at shop/cart.py#coupon")
        note("Stale by an uncommitted edit", "--at src/stock.rs#audit")
        note("Lost symbol", "--at shop/cart.py#gift_wrap --shared")
        note("Lost file and line", "--at shop/legacy.py --at shop/legacy.py:2")
        self.confirmed = note("Fresh since it was confirmed", "--at shop/cart.py#shipping")

    def notes_on_uncommitted_code(self) -> None:
        """Only the journal has the text that these were written on."""
        self.machine.write(
            "shop/tax.py",
            "def vat(net, rate):\n    return divmod(net * rate, 100)\n\n\n"
            "def duty(net, origin):\n    return lookup(origin, (net, 150), default=0)\n",
        )
        self.note("Fresh, written on uncommitted code", "--at shop/tax.py#vat --at shop/tax.py:2")
        self.note("Fresh, shared on uncommitted code", "--at shop/tax.py#vat --shared")
        self.note("Stale, written on uncommitted code", "--at shop/tax.py#duty --at shop/tax.py:6")
        self.machine.replace("shop/tax.py", "150", "175")
        self.machine.replace("shop/tax.py", "def vat", "import math\n\n\ndef vat")
        self.commit("Add taxes")

    def notes_on_a_squashed_branch(self) -> None:
        """The fixture lacks their commit, so only their fingerprints can find their code."""
        machine = self.machine
        machine.write(
            "shop/points.py",
            "def earn(member, spent):\n    return credit(member, spent // 10, (1, 2),)\n\n\n"
            "def spend(member, points):\n    return debit(member, points, floor=0)\n",
        )
        self.commit("Draft points")
        self.note(
            "Fresh though its commit is gone", "--at shop/points.py#earn --at shop/points.py:2 --shared"
        )
        self.note("Stale, and its commit is gone", "--at shop/points.py#spend --at shop/points.py:6 --shared")
        machine.git("reset", "--soft", "HEAD~")
        machine.replace("shop/points.py", "def earn", "LEVELS = 1, 2\n\n\ndef earn")
        self.commit("Add points (#12)\n\nRegulars asked for them.\n\nRejected: stamps on paper")

    def typed_notes(self) -> None:
        machine = self.machine
        private = machine.data / "notes" / machine.read(".git/postil/id").strip()
        machine.write(
            private / "typed.md",
            "\ufeff---\r\nKind: Decision\r\ndate: 2024-02-03\r\ntag: money, typed\r\n"
            "at: shop/cart.py#total, shop/cart.py#shipping\r\nticket: mine\r\n---\r\n"
            "Typed by hand, one fresh and one stale\r\n",
        )
        machine.write(
            ".postil/notes/team/typed.markdown",
            "---\ncreated: 2024-02-04\nanchors:\n  - file: shop/cart.py\n    symbol: label\n"
            "  - path: shop/cart.py\n    lines: 14-15\n---\nTyped by hand and shared, one fresh and one stale\n",
        )
        machine.write(machine.data / "notebook/work/plain.md", "Typed without front matter\n")
        machine.write(machine.data / "notebook/old/faded.md", "---\ncreated: 2001-01-01\n---\nFaded\n")
        # The private one gets its baseline when it is first seen.
        machine.postil("note", "list")

    def guards(self) -> None:
        self.note(LESSON, "--kind lesson --at shop/ --shared --guard 'json.loads($CHUNK)'")
        self.note(
            "Structural guard with commas",
            "--no-anchor --language python --guard 'fetch($URL, None, $$$REST)'",
        )
        self.note("Regex guard", r"--at web/ --guard-regex 'setTimeout\(\w+, \d{4,}\)'")
        self.note("Warning guard", "--at shop/feed.py --warn --guard 'eval($TEXT)'")

    def notebook(self) -> None:
        self.note("Overview of billing", "--topic work/billing --tag overview")
        compacted = self.note("Archived in the history", "--topic work/billing")
        superseded = self.note("Superseded", f"--topic work/billing --supersedes {compacted}")
        self.machine.postil("topic", "compact")
        self.note("Invoices go out on the 1st", f"--topic work/billing --supersedes {superseded}")
        self.note("Fresh, with a topic", "--topic work/billing --at shop/cart.py#total")

    def reviewed_notes(self) -> None:
        machine, total = self.machine, "shop/cart.py#total"
        parts = [self.note(f"Archived by a merge, {part}", f"--at {total}") for part in ("first", "second")]
        machine.postil("note", "merge", *parts, "--text", "Merged")
        machine.postil("note", "rm", self.note("Trashed", f"--at {total}"))
        machine.postil("note", "rm", self.note("Trashed from the shared notes", f"--at {total} --shared"))
        revised = self.note("Awaits a revision", f"--at {total}")
        for _ in range(2):
            self.note("Duplicate: parcels over thirty kilos need a pallet", "--no-anchor")
        with mcp(machine) as server:
            remember(server, text="By an agent", at=[total])
            remember(server, text="Pending guard", kind="lesson", at=["shop/"], guard="pickle.loads($DATA)")
            remember(
                server, text="Proposed revision", action="revise", ids=[revised], rationale="It is clearer"
            )

    def change_the_code(self) -> None:
        machine, cart = self.machine, "shop/cart.py"
        wrapped = '(\n        name,\n        street,\n        city,\n        country="NL",\n    )'
        machine.replace(cart, "(name, street, city, country='NL')", wrapped)
        wrapped = "(\n        item,\n        count,\n        Priority::Normal,\n    )"
        machine.replace("src/stock.rs", "(item, count, Priority::Normal)", wrapped)
        wrapped = '"/pay", {\n    order,\n    card,\n    attempts: [1, 2, 4],\n  }'
        machine.replace("web/checkout.ts", "'/pay', { order, card, attempts: [1, 2, 4] }", wrapped)
        self.commit("Reformat")

        text = machine.read(cart)
        refund = text[text.index("def refund") : text.index("def gift_wrap")]
        machine.replace(cart, refund, "")
        machine.write("shop/refunds.py", refund.rstrip() + "\n")
        machine.git("mv", "shop/mail.py", "shop/post.py")
        self.commit("Move refunds and mail")

        machine.replace(cart, text[text.index("def gift_wrap") : text.index("class Basket")], "")
        machine.git("rm", "shop/legacy.py")
        machine.replace(cart, "(9, 3)", "(11, 3)")
        machine.replace(cart, '("eu",)', '("eu")')
        machine.replace(cart, "def coupon", "def voucher")
        machine.replace("shop/points.py", "floor=0", "floor=5")
        self.commit("Fix the fees (#14)\n\nThe carrier charges more abroad.\n\nTested: by the invoices")
        machine.postil("note", "confirm", self.confirmed)

    def history(self) -> None:
        """A revert, and enough files that change together for `impact` and `--evaluate` to answer."""
        machine, cached = (
            self.machine,
            "words = shared_cache.setdefault(text, text.split())\n    return words",
        )
        machine.replace("shop/feed.py", "return text.split()", cached)
        self.commit("Cache the feed")
        tried = machine.git("rev-parse", "HEAD").strip()
        machine.replace("shop/feed.py", cached, "return text.split()")
        self.commit(f'Revert "Cache the feed"\n\nThis reverts commit {tried}.\n\nIt grew without end.')
        for rate in range(10, 18):
            for path in ("shop/rates.py", "tests/test_rates.py"):
                machine.replace(path, str(rate), str(rate + 1))
            self.commit(f"Raise the rate to {rate + 1}")

    def sessions(self) -> None:
        machine = self.machine
        agent = Agent(machine, "shared")
        agent.prompt(
            "Put the customer on the receipt\npostil:decision Written from a prompt, on shop/post.py"
        )
        agent.read("shop/cart.py")
        agent.edit("shop/post.py", "timeout=30", "timeout=60, retries=patience(to, 3)")
        agent.check("pytest -q", failure="Exit code 1\n1 failed")
        agent.edit("shop/post.py", "timeout=60, retries=patience(to, 3)", "timeout=30")
        agent.edit("shop/receipt.py", "order.number", 'join(order.number, order.customer, sep=", ")')
        agent.check("pytest -q")
        self.commit("Name the customer")
        machine.git("push", "origin", "main")
        machine.postil("share", "push")

        with new_machine(machine.binary) as other:
            other.init_repository(machine.origin, "Teammate")
            other.git("pull", "origin", "main")
            other.postil("install", "claude-code", "--hooks")
            agent = Agent(other, "teammate")
            agent.prompt("Give members a bonus level")
            agent.edit("shop/points.py", "LEVELS = 1, 2", "LEVELS = 1, 2, bonus_level(3, 4)")
            self.commit("Add a bonus level", other)
            other.git("push", "origin", "main")
            other.postil("share", "push")
        machine.git("pull", "--ff-only", "origin", "main")
        machine.postil("share", "pull")

        Agent(machine, FORGOTTEN_SESSION).prompt("Words to forget")
        machine.postil("session", "forget", FORGOTTEN_SESSION)

        agent = Agent(machine, "unshared")
        agent.prompt("Put the till on the receipt")
        agent.edit("shop/receipt.py", "order.day", "stamp(order.day, (order.till, order.clerk),)")
        agent.edit("shop/post.py", "smtp(to,", "queue_for_later(to,")
        agent.edit("shop/post.py", "queue_for_later(to,", "smtp(to,")
        agent.check("ruff check")
        self.commit("Name the till")
        machine.postil("sync")

    def leave_work_open(self) -> None:
        agent = Agent(self.machine, "open")
        agent.prompt("Audit a fortnight")
        agent.edit("src/stock.rs", "missing(day, 7)", "missing(day, 14)")
        agent.check("cargo test")
        self.machine.write(
            "docs/design.md", "# Design\n\nThe cart in shop/cart.py adds up prices, then tax.\n"
        )
        self.machine.postil("ingest", "docs/design.md")
        self.note("Fresh on an untracked file", "--at docs/design.md")
