"""Drops the punctuation that formatters add and remove: commas, parentheses and semicolons."""

from lexing import Token

OPENERS = {"(", "[", "{"}
CLOSERS = {")", "]", "}"}
OPTIONAL_SEMICOLONS = {"python", "go", "typescript", "javascript"}
KEYWORDS = frozenset(
    """and as assert async await break case catch const continue def default defer del do elif else except
    false False finally fn for from func function if import in is lambda let loop match mut new nil None not
    null or pass pub raise return static struct switch throw true True try var while with yield""".split()  # noqa: SIM905
)
# Loosest first. Languages order the bitwise operators differently, so those count as one level.
LEVELS = ["= => lambda yield", "? if else", "|| or", "&& and", "not", "== != === !== < > <= >= in is as"]
LEVELS += ["| ^ &", "+ -", "* / %", "! ~ await new"]
BINDING = {operator: level for level, row in enumerate(LEVELS) for operator in row.split()}


def is_word(text: str) -> bool:
    return text[0].isalpha() or text[0] in "_$"


def is_identifier(text: str) -> bool:
    return is_word(text) and text not in KEYWORDS


def partners(texts: list[str]) -> dict[int, int]:
    """The index of each opening bracket's closing one."""
    pairs = {}
    stack: list[int] = []
    at_if: list[list[int]] = []
    for index, text in enumerate(texts):
        if index and texts[index - 1] == "#":  # Both branches of an #if may open the same block.
            if text in ("if", "ifdef", "ifndef"):
                at_if.append(stack.copy())
            elif text in ("else", "elif") and at_if:
                stack = at_if[-1].copy()
            elif text == "endif" and at_if:
                at_if.pop()
        if text in OPENERS:
            stack.append(index)
        elif text in CLOSERS and stack:
            pairs[stack.pop()] = index
    return pairs


def canonical(language: str, tokens: list[Token]) -> list[Token]:
    texts = [token.text for token in tokens] + [";"]  # The neighbour of both the first and last token.
    pairs = partners(texts)
    dropped: set[int] = set()
    for index, text in enumerate(texts):
        if text == "(" and index in pairs and _is_redundant(language, texts, pairs, index):
            dropped |= {index, pairs[index]}
        elif text == ";" and language in OPTIONAL_SEMICOLONS:
            dropped.add(index)
        elif text == ",":
            # rustfmt also adds one at the end of a `where` clause, and removes one after a match arm's block.
            by_rustfmt = language == "rust" and (texts[index + 1] == "{" or texts[index - 1] == "}")
            if texts[index + 1] in (*CLOSERS, ">") or by_rustfmt:
                dropped.add(index)
    return [token for index, token in enumerate(tokens) if index not in dropped]


def _is_redundant(language: str, texts: list[str], pairs: dict[int, int], start: int) -> bool:
    end = pairs[start]
    before, after = texts[start - 1], texts[end + 1]
    if end == start + 1:
        return language == "python" and start >= 2 and texts[start - 2] == "class"
    is_method = before in KEYWORDS and start >= 2 and texts[start - 2] in (".", "::")
    if is_identifier(before) or before in (")", "]") or is_method:
        return False  # A call.
    inside = []
    index = start + 1
    while index < end:
        inside.append(texts[index])
        index = pairs.get(index, index) + 1
    if "," in inside or "for" in inside:  # A tuple needs them only within another expression.
        return (
            language == "python"
            and before in ("import", "return", "for", "with", ";", "=")
            and (after in (";", "in", ":", "="))
        )
    loosest = min((BINDING[text] for text in inside if text in BINDING), default=len(LEVELS))
    if after in (".", "(", "[") and before not in ("if", "while"):
        return loosest == len(LEVELS)
    left = -1 if before in ("=", "=>", "if", "else") else BINDING.get(before, -1)
    return loosest > left and loosest >= BINDING.get(after, -1)
