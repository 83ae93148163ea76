"""Source text to tokens, without comments or quote style.

Python's tokenize and Pygments only tell code from strings and comments. One pattern then splits the
code, because lexers cut the same operator differently depending on the layout around it.
"""

import io
import re
import tokenize
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from pygments.lexer import include, inherit
from pygments.lexers import get_lexer_by_name
from pygments.lexers.javascript import TypeScriptLexer
from pygments.token import Comment, Punctuation, String, is_token_subtype

LANGUAGES = {
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    ".ts": "typescript",
    ".js": "javascript",
    ".java": "java",
    ".c": "c",
    ".h": "c",
    ".cs": "csharp",
}
FREE_QUOTES = {"python", "typescript", "javascript"}
# `<<` and `>>` stay split, since `> >` closes the same two generics.
CODE = re.compile(r"[\w$]+|===|!==|[=!<>]=|&&|\|\||=>|->|::|\S")
STRING = re.compile(r"""(\w*)("{3}|'{3}|["'`])(.*)\2""", re.DOTALL)
STRING_PIECE = re.compile(r"\w+| +|.", re.DOTALL)

Span = tuple[Literal["code", "string", "comment"], str, int]


class Token(NamedTuple):
    text: str  # Pieces of a string start with `"`, so they never pass for code.
    line: int


class ScriptLexer(TypeScriptLexer):
    """Pygments ends a template's `${` at the first `}`, even one that closes an object inside it."""

    tokens = {  # noqa: RUF012
        "interp-inside": [(r"\{", Punctuation, "braces"), inherit],
        "braces": [(r"\{", Punctuation, "#push"), (r"\}", Punctuation, "#pop"), include("root")],
    }


def language_of(path: str) -> str:
    """The empty string for a file that the judges cannot read."""
    return LANGUAGES.get(PurePosixPath(path).suffix, "")


def lex(language: str, source: str) -> list[Token]:
    tokens = []
    after_string = False
    for kind, text, line in _spans(language, source):
        if kind == "code":
            for offset, row in enumerate(text.split("\n")):
                for word in CODE.findall(row):
                    tokens.append(Token(word.lower() if word[0].isdigit() else word, line + offset))
                    after_string = False
        elif kind == "string":
            opening, content = _unquote(language, text)
            if not (after_string and language in ("python", "c")):  # Adjacent literals are one string.
                tokens.append(Token(f'"<{opening}>', line))
            for piece in STRING_PIECE.findall(content):
                tokens.append(Token(f'"{piece}', line))
                line += piece == "\n"
            after_string = True
    return tokens


def _unquote(language: str, text: str) -> tuple[str, str]:
    match = STRING.fullmatch(text)
    if not match or language not in FREE_QUOTES:
        return "", text[1:-1] if match and text[0] == '"' else text
    return match[1].lower().replace("u", ""), re.sub(r"""\\(["'])""", r"\1", match[3])


def _spans(language: str, source: str) -> list[Span]:
    if language == "python":
        try:
            return list(_python_spans(source))
        except (SyntaxError, tokenize.TokenError):
            pass  # History holds broken files, which Pygments still reads.
    return list(_pygments_spans(language, source))


def _python_spans(source: str) -> Iterator[Span]:
    layout = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)
    tokens = (t for t in tokenize.generate_tokens(io.StringIO(source).readline) if t.type not in layout)
    for _, group in groupby(tokens, lambda token: token.type == tokenize.NEWLINE):
        statement = list(group)
        is_docstring = all(token.type == tokenize.STRING for token in statement)
        for token in [] if is_docstring else statement:
            yield "string" if token.type == tokenize.STRING else "code", token.string, token.start[0]
        yield "code", ";", statement[-1].end[0]  # Keeps a `(` that opens a statement from being a call.


def _pygments_spans(language: str, source: str) -> Iterator[Span]:
    spans: list[Span] = []
    line = 1
    is_script = language in ("typescript", "javascript")
    lexer = ScriptLexer() if is_script else get_lexer_by_name(language)
    for _, kind, text in lexer.get_tokens_unprocessed(source + "\n"):
        if is_token_subtype(kind, Comment.Preproc) or is_token_subtype(
            kind, Comment.PreprocFile
        ):  # Macros and Rust's attributes.
            spans.append(("code", text.replace("\\\n", "\n"), line))
        elif is_token_subtype(kind, Comment) or is_token_subtype(kind, String.Doc):
            spans.append(("comment", text, line))
        else:
            spans.append(("string" if is_token_subtype(kind, String) else "code", text, line))
        line += text.count("\n")
    for span_kind, group in groupby(spans, lambda span: span[0]):
        run = list(group)
        yield span_kind, "".join(span[1] for span in run), run[0][2]
