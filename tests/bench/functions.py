"""Lists a file's functions and methods: with `ast` for Python, by matching braces for the rest.

Functions inside other functions are left out.
"""

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from canonical import OPENERS, canonical, is_word, partners
from lexing import Token, language_of, lex

# Patterns read a declaration's outline: its tokens joined by spaces, with `()`, `[]` and `{}` for groups
# and without generics. `name` is the declared name.
NAME = r"(?P<name>[\w$]+)"
MODIFIERS = (
    r"(?:(?:export|default|public|private|protected|static|override|readonly|async|get|set|\*) )*(?:# )?"
)
FUNCTIONS = {
    "go": rf"^func (?P<receiver>\(\) )?{NAME} (?:\[\] )?\(\)",
    "rust": rf"\bfn {NAME} \(\)",
    "c": rf"^[^=]* {NAME} \(\)$",
    "java": rf"^(?:@ [\w$]+ (?:\. [\w$]+ )*(?:\(\) )?|[^=@, ]+ )*?{NAME} \(\)(?: throws .*)?$",
    "typescript": rf"^(?:@ \w+ (?:\(\) )?)*{MODIFIERS}(?:function (?:\* )?|const |let )?{NAME} "
    r"(?:\(\)(?: : .*)?|(?:: .* )?= (?:async )?(?:(?:\(\)|\w+) (?:: .* )?=>.*|function .*))$",
}
CONTAINERS = {
    "rust": rf"\b(?:mod|trait|impl(?: .* for)?) (?:& |' \w+ |mut |dyn |\w+ :: )*{NAME}(?: where .*| : .*)?$",
    "java": rf"(?<!\. )\b(?:class|interface|enum|record) {NAME}",
    "typescript": rf"^(?:@ \w+ (?:\(\) )?|export |default |abstract )*(?:class|namespace) {NAME}",
}
STATEMENTS = {"if", "for", "while", "switch", "catch", "function"}
# A line of TypeScript goes on when it ends, or the next begins, with one of these.
JOINERS = {"=", "=>", ":", "|", "&", "||", "&&", "===", "!==", "+", "?", ",", ".", "extends", "implements"}


@dataclass(frozen=True)
class Function:
    path: str
    name: str  # Qualified with dots.
    line: int  # Of the name.
    end_line: int
    meaning: str  # Differs exactly when the function's tokens do.
    body: tuple[str, ...]  # The tokens after the name; empty for a signature without a body.


def can_parse(path: str) -> bool:
    return language_of(path) in ("python", *FUNCTIONS)


def functions_in(path: str, source: str) -> list[Function]:
    if language_of(path) != "python":
        return _Braces(path, source).functions()
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        print(f"warning: the judge cannot parse {path}: {error}", file=sys.stderr)
        return []
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None  # The `u` prefix.
        elif isinstance(node, ast.Expr) and isinstance(text := getattr(node.value, "value", None), str):
            node.value = ast.Constant(" ".join(text.split()))
    return list(_python_functions(path, tree, "", canonical("python", lex("python", source))))


def _python_functions(path: str, scope: ast.AST, prefix: str, tokens: list[Token]) -> Iterator[Function]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            end = node.end_lineno or node.lineno
            texts = [token.text for token in tokens if node.lineno <= token.line <= end]
            body = tuple(texts[texts.index("def") + 2 :])
            yield Function(path, prefix + node.name, node.lineno, end, ast.dump(node), body)
        else:
            inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
            yield from _python_functions(path, node, inner, tokens)


class _Braces:
    def __init__(self, path: str, source: str) -> None:
        self.path = path
        self.language = language_of(path)
        self.tokens = lex(self.language, source)
        self.texts = [token.text for token in self.tokens]
        self.pairs = partners(self.texts)
        directives = re.finditer(
            r"^[ \t]*#(?:.*\\\n)*.*", source if self.language == "c" else "", re.MULTILINE
        )
        self.directive_lines = {
            source.count("\n", 0, match.start()) + 1 + offset
            for match in directives
            for offset in range(match[0].count("\n") + 1)
        }

    def functions(self) -> list[Function]:
        return list(self._scope(0, len(self.texts), ""))

    def _scope(self, start: int, end: int, prefix: str) -> Iterator[Function]:
        for head, brace in self._declarations(start, end):
            words = [self.texts[i] + (self.texts[self.pairs[i]] if i in self.pairs else "") for i in head]
            outline = " ".join(words)
            container = re.search(CONTAINERS.get(self.language, "(?!)"), outline)
            function = re.search(FUNCTIONS[self.language], outline)
            if brace and container and not (function and self.language == "rust"):
                yield from self._scope(brace + 1, self.pairs[brace], f"{prefix}{container['name']}.")
            elif brace and self.language == "c" and words[:1] == ["extern"] and words[-1][0] == '"':
                yield from self._scope(brace + 1, self.pairs[brace], prefix)
            elif function and function["name"] not in STATEMENTS and (brace or self.language != "c"):
                name = head[outline.count(" ", 0, function.start("name"))]
                owner = self._receiver(head[1]) if function.groupdict().get("receiver") else prefix
                if self.language == "java" and not self._is_java_method(name, prefix):
                    continue
                is_arrow = self.language == "typescript" and "=" in words
                last = brace or (head[-1] if is_arrow else None)
                yield self._function(owner, head[0], name, self.pairs.get(last, last) if last else None)

    def _is_java_method(self, name: int, prefix: str) -> bool:
        """An enum's constant can have arguments and a block too, but no return type."""
        before = self.texts[name - 1]
        return is_word(before) or before in (">", "]") or f".{prefix}".endswith(f".{self.texts[name]}.")

    def _declarations(self, start: int, end: int) -> Iterator[tuple[list[int], int | None]]:
        """The indexes of each declaration's outline, and of the brace that opens its block."""
        head: list[int] = []
        generics = 0
        index = start
        while index < end:
            text = self.texts[index]
            if head and not generics and self._starts_statement(head, index):
                yield head, None
                head = []
            if self.tokens[index].line in self.directive_lines:
                index += 1
                continue
            is_block = text == "{" and index in self.pairs and not generics and not self._is_type(head)
            if text == ";" or is_block:
                yield head, index if is_block else None
                head, generics = [], 0
            elif text == "<" and self._closes_generics(index, end):
                generics += 1
            elif generics:
                generics -= text == ">"
            else:
                head.append(index)
            index = self.pairs.get(index, index) + 1
        yield head, None

    def _closes_generics(self, index: int, end: int) -> bool:
        """Whether the `<` here is closed, unlike a comparison."""
        while index < end and self.texts[index] not in (">", ";", "export", "function"):
            index = self.pairs.get(index, index) + 1
        return index < end and self.texts[index] == ">" and self.language not in ("c", "go")

    def _starts_statement(self, head: list[int], index: int) -> bool:
        """Where semicolons are optional, a new line can end a declaration."""
        if self.tokens[index].line == self.tokens[index - 1].line:
            return False
        if self.language == "go":
            return True
        goes_on = self.texts[index - 1] in JOINERS or self.texts[index] in JOINERS | OPENERS
        is_decorator = "@" in self.texts[head[-1] - 2 : head[-1]]
        return self.language == "typescript" and not goes_on and not is_decorator

    def _is_type(self, head: list[int]) -> bool:
        """Whether a brace after this outline opens a type, as in a return type, rather than a block."""
        last = self.texts[head[-1]] if head else ""
        if self.language == "go":
            return last in ("interface", "struct")
        return self.language == "typescript" and last in (":", "|", "&", "?", "is")

    def _receiver(self, start: int) -> str:
        texts = self.texts[start : self.pairs[start]] + ["["]
        return [text for text in texts[: texts.index("[")] if is_word(text)][-1] + "."

    def _function(self, owner: str, start: int, name: int, end: int | None) -> Function:
        def between(first: int) -> tuple[str, ...]:
            return (
                tuple(t.text for t in canonical(self.language, self.tokens[first : end + 1])) if end else ()
            )

        line, end_line = self.tokens[name].line, self.tokens[end or name].line
        meaning = " ".join(between(start))
        owner += "#" if self.texts[name - 1] == "#" else ""  # Part of a private method's name.
        return Function(self.path, owner + self.texts[name], line, end_line, meaning, between(name)[1:])
