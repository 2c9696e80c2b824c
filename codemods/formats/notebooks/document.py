"""Finds the code cells in a notebook's JSON text, and replaces one without touching the rest."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class CellSource:
    number: int  # Among all cells, from 1.
    start: int  # Of the JSON value that holds the code.
    end: int
    code: str


def _items(text: str, start: int) -> Iterator[tuple[Any, int, int]]:
    """Each element of the array, or each key and value of the object, that opens at `start`."""
    end = start + 1
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield value, gap.end(), end


def _members(text: str, start: int) -> dict[str, tuple[Any, int, int]]:
    items = _items(text, start)
    return {key: value for (key, _, _), value in zip(items, items, strict=False)}


def code_cells(text: str) -> list[CellSource]:
    """`text` is valid JSON, in format 3 or 4."""
    top = _members(text, text.index("{"))
    sheets = [top]
    if "worksheets" in top:
        sheets = [_members(text, start) for _, start, _ in _items(text, top["worksheets"][1])]
    cells = (cell for sheet in sheets for cell in _items(text, sheet["cells"][1]))
    found = []
    for number, (cell, start, _) in enumerate(cells, 1):
        key = "input" if "input" in cell else "source"
        if cell.get("cell_type") == "code" and key in cell:
            lines, first, last = _members(text, start)[key]
            found.append(CellSource(number, first, last, "".join(lines)))
    return found


def encode(text: str, cell: CellSource, code: str) -> str:
    """The JSON for a cell's new code, laid out as the old was. Unchanged lines keep their bytes."""
    old = text[cell.start : cell.end]
    only_ascii = text.isascii() and "\\u" in old
    if old.startswith('"'):
        return json.dumps(code, ensure_ascii=only_ascii)
    items = list(_items(old, 0))
    spelled = {value: old[start:end] for value, start, end in items}
    opening, closing = (old[: items[0][1]], old[items[-1][2] :]) if items else ("[", "]")
    separator = old[items[0][2] : items[1][1]] if len(items) > 1 else "," + opening[1:]
    lines = re.findall(r"[^\n]*\n|[^\n]+", code)
    encoded = (spelled.get(line) or json.dumps(line, ensure_ascii=only_ascii) for line in lines)
    return opening + separator.join(encoded) + closing if lines else "[]"


def position(text: str, cell: CellSource, row: int) -> tuple[int, str]:
    """The line of the JSON text for a row of the cell, and the place as the owner sees it."""
    rows = text.count("\n", cell.start, cell.end)
    line = text.count("\n", 0, cell.start) + 1 + min(row + 1, rows)
    return line, f"cell {cell.number}, line {row + 1}"
