"""Applies nested edits to a text, and keeps track of where each line came from."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tfmigrate.codemods.syntax.module import Module, Span
from tfmigrate.codemods.syntax.source import Source


class Edit(NamedTuple):
    start: int
    end: int
    # A function receives the text of each piece, with the edits inside it already made.
    # It gives the new text, or its parts, each with the line at which it starts in the module.
    change: str | Callable[..., str | list[tuple[str, int]]]
    rule: str = ""
    pieces: Sequence[Span] | None = None  # None for the whole span.


class OverlapError(Exception):
    """Two edits want the same code, and neither takes the other's result."""

    def __init__(self, lineno: int, first: str, second: str) -> None:
        rules = f"the rules {first} and {second}" if first != second else f"the rule {first}"
        self.msg = f"two edits overlap, from {rules}"
        self.lineno = lineno
        super().__init__(f"{self.msg}, on line {lineno}")


class Traced(NamedTuple):
    text: str
    lines: Sequence[int]  # For each line of the text, the module's line that it came from.


class Splicer:
    """A module's text under a set of edits. On one span, each function wraps the earlier edits."""

    def __init__(
        self, module: Module, edits: Iterable[Edit], moved: Mapping[str, int] | None = None
    ) -> None:
        """`moved` gives the old place of lines that edits bring from elsewhere, by their text."""
        self._module, self._moved = module, moved or {}

        def order(numbered: tuple[int, Edit]) -> tuple[int, bool, int, int]:
            """Insertions first, then outer before inner."""
            number, (start, end, change, _, _) = numbered
            return start, end > start, -end, number if isinstance(change, str) else -1 - number

        self._edits = [edit for _, edit in sorted(enumerate(edits), key=order)]

    def source(self) -> Source:
        text, lines = self._render((0, len(self._module.text)), self._edits)
        source = self._module.source
        if lines == list(range(1, len(self._module.lines) + 1)):
            return Source(source.path, text, source.origins)
        return Source(source.path, text, tuple(map(source.original_line, lines)))

    def excerpt(self, span: Span) -> Traced:
        """A part of the text, with those edits made that lie inside it."""
        return self._render(span, _within(span, self._edits))

    def _render(self, span: Span, edits: list[Edit]) -> Traced:
        parts, position = [], span[0]
        for edit, inner in self._outermost(edits):
            parts += [self._unchanged(position, edit.start), self._changed(edit, inner)]
            position = edit.end
        return _joined([*parts, self._unchanged(position, span[1])])

    def _unchanged(self, start: int, end: int) -> Traced:
        module = self._module
        return Traced(module.text[start:end], range(module.line_at(start), module.line_at(end) + 1))

    def _outermost(self, edits: list[Edit]) -> Iterator[tuple[Edit, list[Edit]]]:
        index = 0
        while index < len(edits):
            edit = edits[index]
            first_inner = index = index + 1
            while index < len(edits) and edits[index].start < edit.end:
                if edits[index].end > edit.end:
                    raise self._overlap(edit, edits[index])
                index += 1
            yield edit, edits[first_inner:index]

    def _changed(self, edit: Edit, inner: list[Edit]) -> Traced:
        span, change = (edit.start, edit.end), edit.change
        if isinstance(change, str):
            for other in inner if change else ():
                if other[:3] != edit[:3]:
                    raise self._overlap(edit, other)
            return self._traced(change, self._unchanged(*span))
        pieces = [(piece, _within(piece, inner)) for piece in edit.pieces or [span]]
        taken = {id(other) for _, inside in pieces for other in inside}
        for other in inner:
            if id(other) not in taken:
                raise self._overlap(edit, other)
        given = [self._render(piece, inside) for piece, inside in pieces]
        new, old = change(*(piece.text for piece in given)), _joined(given)
        if isinstance(new, str):
            return self._traced(new, old)
        return _joined([self._traced(text, _from_line(old, line)) for text, line in new])

    def _overlap(self, outer: Edit, inner: Edit) -> OverlapError:
        return OverlapError(self._module.line_at(inner.start), outer.rule, inner.rule)

    def _traced(self, text: str, old: Traced) -> Traced:
        """Knows a line by its text. A new one belongs to the line of code before it."""
        if "\n" not in text and len(old.lines) == 1:
            return Traced(text, old.lines)
        rows = [row.strip() for row in text.split("\n")]
        old_rows = [row.strip() for row in old.text.split("\n")]
        known: dict[str, deque[int]] = defaultdict(deque)
        for row, line in zip(old_rows, old.lines, strict=True):
            for part in {row, *map(str.strip, row.split(";"))}:  # An edit may split the line.
                known[part].append(line)
        code = [line for row, line in zip(old_rows, old.lines, strict=True) if _is_code(row)]
        # Where each line of code has one successor, that need not have the same text.
        in_step = sum(map(_is_code, rows)) == len(code)
        current, lines, successors = (code or old.lines)[0], [], iter(code)
        for row in rows:
            current = next(successors) if in_step and _is_code(row) else current
            if row and known[row]:
                lines.append(known[row].popleft())
                current = lines[-1] if _is_code(row) else current
            else:
                lines.append(self._moved.get(row, current))
        return Traced(text, lines)


def _from_line(old: Traced, line: int) -> Traced:
    """The rest of the text from that line of the module, unless an edit joined it to another."""
    if line not in old.lines:
        return Traced("", [line])
    first = old.lines.index(line)
    return Traced("\n".join(old.text.split("\n")[first:]), old.lines[first:])


def _is_code(row: str) -> bool:
    return row[:1] not in ("", "#")


def _within(span: Span, edits: list[Edit]) -> list[Edit]:
    first, last = (bisect_left(edits, offset, key=lambda edit: edit.start) for offset in span)
    return [edit for edit in edits[first:last] if edit.end <= span[1]]


def _joined(parts: Sequence[Traced]) -> Traced:
    """A line that several parts share comes from the first that puts something on it."""
    lines, is_blank = [parts[0].lines[0]], True
    for text, origins in parts:
        if is_blank and text:
            lines[-1] = origins[0]
        lines += origins[1:]
        is_blank = (is_blank or len(origins) > 1) and not text[text.rfind("\n") + 1 :].strip()
    return Traced("".join(part.text for part in parts), lines)
