"""Edits to a file that declares requirements. All that they do not touch keeps its bytes."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from tfmigrate.codemods.syntax.module import Span
from tfmigrate.codemods.syntax.source import Source

_COMMA = re.compile(r"(?:\s|#[^\n]*)*,")
_REST_OF_LINE = re.compile(r"[ \t]*(?:#[^\n]*)?(?=\n|\Z)")


class Patch:
    def __init__(self, source: Source) -> None:
        self.source, self.text = source, source.text
        self._ends = [found.start() for found in re.finditer("\n", self.text)]
        self._edits: list[tuple[int, int, str]] = []

    @property
    def count(self) -> int:
        """Of the edits so far."""
        return len(self._edits)

    def line(self, offset: int) -> int:
        """The line as it was before the run."""
        return self.source.original_line(bisect_left(self._ends, offset) + 1)

    def line_span(self, offset: int) -> Span:
        """Without the line's end."""
        index = bisect_left(self._ends, offset)
        end = self._ends[index] if index < len(self._ends) else len(self.text)
        return self._ends[index - 1] + 1 if index else 0, end

    def before(self, offset: int) -> str:
        """What precedes the offset on its line."""
        return self.text[self.line_span(offset)[0] : offset]

    def replace(self, span: Span, text: str) -> None:
        self._edits.append((*span, text))

    def insert(self, offset: int, text: str) -> None:
        self.replace((offset, offset), text)

    def add_lines(self, after: int, lines: Sequence[str]) -> None:
        """Below the line that holds this offset."""
        if (end := self.line_span(after)[1]) < len(self.text):  # That line may be removed.
            self.insert(end + 1, "".join(f"{line}\n" for line in lines))
        else:
            self.insert(end, "".join(f"\n{line}" for line in lines))

    def append(self, lines: Sequence[str]) -> None:
        self.add_lines(len(self.text.rstrip()), lines)

    def remove(self, span: Span) -> None:
        """A line that this leaves empty goes too. A comment stays."""
        start, end = span
        first, last = self.line_span(start)[0], self.line_span(end)[1]
        rest = self.text[end:last]
        if self.text[first:start].strip() or rest.strip():
            self.replace((start, last - len(rest.lstrip())), "")
        else:
            self.replace((first, last + 1), "")

    def remove_item(self, span: Span) -> None:
        """Of an array in TOML or a list in Python, both of which allow a last comma."""
        comma = _COMMA.match(self.text, span[1])
        if comma and "#" in comma[0]:
            self.replace((comma.end() - 1, comma.end()), "")
        self.remove((span[0], comma.end()) if comma and "#" not in comma[0] else span)

    def add_items(self, after: Span, items: Sequence[str]) -> None:
        """On lines of their own if that item has one."""
        lead = self.before(after[0])
        comma = _COMMA.match(self.text, after[1])
        ends_line = _REST_OF_LINE.match(self.text, comma.end() if comma else after[1])
        indent = re.sub(r"\S", " ", lead)
        if ends_line and (comma or not lead.strip()) and "," not in lead:
            self.insert(after[1], "" if comma else ",")
            self.add_lines(ends_line.end(), [f"{indent}{item}," for item in items])
        else:
            gap = " " if lead.strip() else f"\n{indent}"
            self.insert(after[1], "".join(f",{gap}{item}" for item in items))

    def result(self) -> Source:
        pieces, origins, position = [], [self.line(0)], 0
        for start, end, text in [
            *sorted(self._edits, key=lambda e: e[:2]),
            (len(self.text), 0, ""),
        ]:
            first, last = bisect_left(self._ends, position), bisect_left(self._ends, start)
            origins += (self.line(offset + 1) for offset in self._ends[first:last])
            origins += [self.line(start)] * text.count("\n")
            if not text and self.text[start:end].endswith("\n"):
                origins[-1] = self.line(end)
            pieces += [self.text[position:start], text]
            position = max(position, end)
        if not self._edits:
            return self.source
        return Source(self.source.path, "".join(pieces), tuple(origins))
