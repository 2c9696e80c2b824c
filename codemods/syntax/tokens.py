"""What only the tokens of a piece of code show: comments, and where its lines can change."""

import io
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

OPENING, CLOSING = frozenset("([{"), frozenset(")]}")
_UNSEEN = {tokenize.NL, tokenize.NEWLINE, tokenize.ENDMARKER}


class Token(NamedTuple):
    text: str
    start: int  # Offsets in the code.
    end: int
    row: int  # From 0.
    column: int
    is_comment: bool
    is_operator: bool  # Brackets and commas too.

    @property
    def opens(self) -> bool:
        return self.is_operator and self.text in OPENING

    @property
    def closes(self) -> bool:
        return self.is_operator and self.text in CLOSING


def tokens(code: str) -> Iterator[Token]:
    """The tokens of any code that starts outside a string. Its brackets need not match."""
    starts = [0, *accumulate(len(line) + 1 for line in code.split("\n"))]
    # Inside brackets, indentation means nothing. There are enough for a piece that closes some.
    wrapped = io.StringIO(f"{'(' * 20}\n{code}\n", newline="\n")
    with suppress(tokenize.TokenError, SyntaxError):
        for kind, text, (row, column), (last_row, end), _ in tokenize.generate_tokens(
            wrapped.readline
        ):
            if row > 1 and kind not in _UNSEEN:
                yield Token(
                    text,
                    starts[row - 2] + column,
                    starts[last_row - 2] + end,
                    row - 2,
                    column,
                    kind == tokenize.COMMENT,
                    kind == tokenize.OP,
                )


def comments_in(code: str) -> list[str]:
    return [token.text for token in tokens(code) if token.is_comment] if "#" in code else []


def one_line(code: str) -> str:
    """An expression without its comments and line breaks. A string keeps its own."""
    if "\n" not in code:
        return code
    pieces: list[str] = []
    last = None
    for token in (token for token in tokens(code) if not token.is_comment):
        gap = code[last.end : token.start] if last else ""
        if last and "\n" in gap:
            is_member = token.text == "." and not last.text.isdigit()
            gap = "" if last.opens or token.closes or token.text == "," or is_member else " "
        pieces += [gap, code[token.start : token.end]]
        last = token
    return "".join(pieces)


def rows_in_strings(code: str) -> set[int]:
    """The rows, from 0, that start inside a string."""
    if not ('"""' in code or "'''" in code or "\\\n" in code):
        return set()
    return {t.row + 1 + extra for t in tokens(code) for extra in range(t.text.count("\n"))}


def reindent(code: str, old: str, new: str) -> str:
    """Moves whole statements from one indentation to another. Strings keep their text."""
    inside_strings = rows_in_strings(code)
    return "\n".join(
        new + line.removeprefix(old)
        if line.strip() and line.startswith(old) and row not in inside_strings
        else line
        for row, line in enumerate(code.split("\n"))
    )
