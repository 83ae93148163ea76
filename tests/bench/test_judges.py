"""The judges on small histories whose answers are known: `python3 -m unittest discover tests/bench`."""

import tempfile
import unittest
from pathlib import Path

from anchor_judge import Judge, functions_of
from anchor_survival import Anchor, fates, grade
from common import Repo
from functions import functions_in
from inexact import VARIANTS, applied, edits_between
from runs import line_run
from why_judge import judge

TOTAL = """def total(items, rate):
    subtotal = sum(item.price * item.count for item in items)
    return round(subtotal * rate, 2) + lookup('shipping', default=0)
"""
OTHER = "def greet(name):\n    print('Hello', name)\n"


class Histories(unittest.TestCase):
    def setUp(self) -> None:
        self.repo = Repo(Path(self.enterContext(tempfile.TemporaryDirectory())))
        self.repo.git("init", "--quiet")
        self.first = self.commit(a=TOTAL + OTHER)

    def commit(self, **modules: str) -> str:
        for name, text in modules.items():
            (self.repo.root / f"{name}.py").write_text(text)
        self.repo.git("add", ".")
        self.repo.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Change")
        return self.repo.git("rev-parse", "HEAD").strip()

    def verdicts(self, path: str, line: int, *shas: str) -> list[str]:
        file = self.repo.file("HEAD", path)
        run = file and line_run(self.repo, file, line)
        assert run
        return [judge(self.repo, run, sha).kind for sha in shas]

    def fate_of_total(self) -> tuple[str, str] | None:
        was = functions_of(self.repo, self.repo.file(self.first, "a.py"))[0]
        now = Judge(self.repo, self.first, "HEAD").follow(was)
        return (now.path, now.name) if now else None

    def test_reformatting_is_cosmetic(self) -> None:
        sha = self.commit(
            a=TOTAL.replace("'shipping', default=0", '\n  "shipping",\n  default=(0),\n') + OTHER
        )
        self.assertEqual(self.verdicts("a.py", 4, sha, self.first), ["cosmetic", "wrote"])

    def test_an_edit_replaces_the_first_writer(self) -> None:
        sha = self.commit(a=TOTAL.replace("2)", "3)") + OTHER)
        self.assertEqual(self.verdicts("a.py", 3, sha, self.first), ["wrote", "wrong"])
        self.assertEqual(self.verdicts("a.py", 2, sha, self.first), ["cosmetic", "wrote"])

    def test_shortening_a_line_writes_it(self) -> None:
        sha = self.commit(a=TOTAL.replace(" + lookup('shipping', default=0)", "") + OTHER)
        self.assertEqual(self.verdicts("a.py", 3, sha), ["wrote"])

    def test_a_move_is_followed(self) -> None:
        sha = self.commit(a=OTHER, b=TOTAL)
        self.assertEqual(self.verdicts("b.py", 2, sha, self.first), ["cosmetic", "wrote"])
        self.assertEqual(self.fate_of_total(), ("b.py", "total"))

    def test_a_copy_is_a_new_line(self) -> None:
        sha = self.commit(a=TOTAL + OTHER + TOTAL.replace("def total", "def gross"))
        self.assertEqual(self.verdicts("a.py", 7, sha, self.first), ["wrote", "wrong"])

    def test_a_new_line_is_not_the_one_that_stood_before_the_same_code(self) -> None:
        self.commit(a=OTHER + TOTAL)
        sha = self.commit(a=OTHER + "def wave(hand):\n    lift(hand)\n    print('Hello', name)\n" + TOTAL)
        self.assertEqual(self.verdicts("a.py", 5, sha), ["wrote"])

    def test_a_rename_is_followed(self) -> None:
        self.commit(a=TOTAL.replace("def total", "def gross") + OTHER)
        self.assertEqual(self.fate_of_total(), ("a.py", "gross"))

    def test_a_namesake_elsewhere_is_not_the_function(self) -> None:
        self.commit(a=OTHER, b="def total():\n    raise NotImplementedError\n")
        self.assertIsNone(self.fate_of_total())


class Functions(unittest.TestCase):
    def test_names_and_lines(self) -> None:
        for path, source in {
            "a.py": "class A:\n  @x\n  def f(self):\n    pass\n",
            "a.go": "package a\n\nfunc (a *A[T]) f() interface{} {\n}\n",
            "a.rs": "impl<T> Trait for A<T> {\n  #[x]\n  fn f(&self) -> [u8; 2] {\n  }\n}\n",
            "a.ts": "export class A<T> {\n  x = 1\n  async f(): Promise<{ a: T }> {\n  }\n}\n",
            "a.java": "enum A { B(1) { };\n  @X(1)\n  <T> List<T> f() throws E {\n  }\n}\n",
        }.items():
            with self.subTest(path):
                self.assertEqual(
                    [(f.name, f.line, f.end_line) for f in functions_in(path, source)], [("A.f", 3, 4)]
                )

    def test_only_tokens_change_the_meaning(self) -> None:
        for path, source, restyled, edited in [
            ("a.py", "def f():\n  'a b'", 'def f():\n  """a\n  b"""', "def f():\n  'a c'"),
            ("a.ts", "let f = a => g('a b');", 'let f = (a) =>\n g("a b",)', "let f = a => g('ab')"),
            ("a.c", "int f() { g((a+b)*c); }", "int f() { g(((a + b) * c)); }", "int f() { g(a+b*c); }"),
            ("a.rs", "fn f() { g() }", "/// Doc\nfn f() {\n  g() // Why\n}", "#[test] fn f() { g() }"),
        ]:
            with self.subTest(path):
                was, same, other = (
                    functions_in(path, text)[0].meaning for text in (source, restyled, edited)
                )
                self.assertEqual(was, same)
                self.assertNotEqual(was, other)

    def test_fates(self) -> None:
        was = functions_in("a.py", TOTAL)[0]
        self.assertEqual(fates(was, was), ["survived", "untouched"])
        self.assertEqual(fates(was, functions_in("b.py", TOTAL)[0]), ["survived", "moved"])
        self.assertEqual(fates(was, None), ["gone"])

    def test_grading(self) -> None:
        want = Anchor("fresh", "a.py", "f", 1, 2)
        self.assertEqual(grade(want, want), {"found", "judged"})
        self.assertEqual(grade(want._replace(state="stale"), want), {"found"})
        for miss in (want._replace(path="b.py"), want._replace(state="lost"), Anchor("note add failed")):
            self.assertEqual(grade(miss, want), set())


class InexactChanges(unittest.TestCase):
    def vary(self, variant: str, old: str, new: str) -> str:
        return applied(old, VARIANTS[variant](edits_between("a.py", old, new), {"a.py": old}))

    def test_only_new_code_is_wrapped(self) -> None:
        self.assertEqual(
            self.vary("reformatted", "f(a, b)\n", "f(a, b)\ng('(a, b)', h())  # (c, d)\n"),
            "f(a, b)\ng(\n    '(a, b)',\n    h())  # (c, d)\n",
        )

    def test_only_a_new_variable_is_renamed(self) -> None:
        self.assertEqual(
            self.vary("renamed", "a = 1\n", "a = 1\na = a + a\nb = a\nf(b, 'b')\n"),
            "a = 1\na = a + a\noutcome = a\nf(outcome, 'b')\n",
        )

    def test_a_part_is_half_of_the_hunks(self) -> None:
        old = "".join(f"line{number}\n" for number in range(10))
        self.assertIn(self.vary("in part", old, f"a\n{old}b\n"), (f"a\n{old}", f"{old}b\n"))
        self.assertEqual(self.vary("in part", old, f"a\nb\n{old}"), f"a\nb\n{old}")
