"""Keeps continuation lines under their bracket when the code before that bracket changes."""

from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate.codemods.syntax.tokens import tokens


@dataclass
class _Bracket:
    row: int
    column: int  # Just after it.
    has_content: bool = False  # On its own line. Otherwise what follows hangs.


def realigned(old: str, column: int, new: str) -> str:
    """Shifts the lines of `new` that were aligned in `old`. Both start at this column."""
    if old == new or "\n" not in new:
        return new
    offsets = {
        indent: indent - bracket.column
        for _, indent, bracket in _continuations(old, column)
        if bracket.has_content and indent >= bracket.column - 1
    }
    rows, shifts = new.split("\n"), dict[int, int]()
    for row, indent, bracket in _continuations(new, column) if offsets else ():
        shift = shifts.get(bracket.row, 0)
        if bracket.has_content and indent in offsets:
            shift += bracket.column + offsets[indent] - indent
        margin = rows[row][:indent]
        if margin.endswith(" " * -shift):
            rows[row] = margin[: indent + shift] + " " * shift + rows[row][indent:]
            shifts[row] = shift
    return "\n".join(rows)


def _continuations(code: str, column: int) -> Iterator[tuple[int, int, _Bracket]]:
    """Each line that starts inside brackets: its row, its indentation, and the innermost one."""
    brackets: list[_Bracket] = []
    row = 0
    for token in tokens(" " * column + code):
        if brackets and token.row > row:
            yield token.row, token.column, brackets[-1]
        elif brackets and token.row == brackets[-1].row and not token.is_comment:
            brackets[-1].has_content = True
        row = token.row + token.text.count("\n")
        if token.opens:
            brackets.append(_Bracket(token.row, token.column + 1))
        elif token.closes and brackets:
            brackets.pop()
