"""Apply nested edits to a text, and keep track of where each line came from."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source


class Edit(NamedTuple):
    start: int
    end: int
    # A function receives the span's text with the edits inside it already made.
    change: str | Callable[[str], str]


class OverlapError(Exception):
    def __init__(self, line: int) -> None:
        super().__init__(f"two edits overlap on line {line}")
        self.line = line


def _ordered(edits: Iterable[Edit]) -> list[Edit]:
    """Insertions first, then outer before inner. On one span, each function wraps earlier edits."""

    def order(numbered: tuple[int, Edit]) -> tuple[int, bool, int, int]:
        number, (start, end, change) = numbered
        return start, end > start, -end, number if isinstance(change, str) else -1 - number

    return [edit for _, edit in sorted(enumerate(edits), key=order)]


def _outermost(module: Module, edits: list[Edit]) -> Iterator[tuple[int, int, str]]:
    index = 0
    while index < len(edits):
        start, end, change = edits[index]
        first_inner = index = index + 1
        while index < len(edits) and edits[index].start < end:
            if edits[index].end > end:
                raise OverlapError(module.line_at(start))
            index += 1
        inner = edits[first_inner:index]
        if not isinstance(change, str):
            change = change(_render(module, start, end, _outermost(module, inner)))
        elif change and any(edit != (start, end, change) for edit in inner):
            raise OverlapError(module.line_at(start))
        yield start, end, change


def _render(module: Module, start: int, end: int, changes: Iterable[tuple[int, int, str]]) -> str:
    pieces = []
    for change_start, change_end, text in changes:
        pieces += [module.text[start:change_start], text]
        start = change_end
    return "".join([*pieces, module.text[start:end]])


def render(module: Module, start: int, end: int, edits: Iterable[Edit]) -> str:
    """A part of the text, with those edits made that lie inside it."""
    inside = _ordered(e for e in edits if start <= e.start and e.end <= end)
    return _render(module, start, end, _outermost(module, inside))


def splice(module: Module, edits: Iterable[Edit]) -> Source:
    changes = list(_outermost(module, _ordered(edits)))
    text = _render(module, 0, len(module.text), changes)
    reflowed = [
        (start, end, new)
        for start, end, new in changes
        if "\n" in new or module.text.find("\n", start, end) >= 0
    ]
    if not reflowed:
        return Source(module.path, text, module.source.origins)
    lines = _line_origins(module, reflowed)
    return Source(module.path, text, tuple(map(module.source.original_line, lines)))


def _line_origins(module: Module, changes: list[tuple[int, int, str]]) -> list[int]:
    """For each new line, the old line that it continues; a moved line is known by its text."""
    origins: list[int] = []
    next_line = 1
    for start, end, text in changes:
        first, last = module.line_at(start), module.line_at(end)
        origins += range(next_line, first)
        old: dict[str, list[int]] = {}
        for line in range(last, first - 1, -1):
            old.setdefault(module.lines[line - 1].strip(), []).append(line)
        current = first
        for piece in text.split("\n")[:-1]:
            if piece.strip() and (same := old.get(piece.strip())):
                current = same.pop()
            origins.append(current)
        next_line = last
    return [*origins, *range(next_line, len(module.lines) + 1)]
