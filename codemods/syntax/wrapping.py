"""Breaks the long lines of new and of edited code."""

import re
from itertools import pairwise

from tfmigrate.codemods.syntax.layout import WIDTH, indent_unit
from tfmigrate.codemods.syntax.module import parsed
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tokens import rows_in_strings, tokens

_SHORTEST = 20  # Characters between brackets that are worth a line of their own.
_LEAST_WIDTH, _FAR = 80, 20  # A file's own width, and how far an edit may take a line over it.
_FORMATTED = re.compile(r"""(?i)\b(r?[ft]|[ft]r)["']""")  # Older Pythons allow no break in one.


def within_width(old: Source, new: Source) -> Source:
    """Breaks the lines that edits have taken far over the file's own width."""
    lines = new.text.split("\n")
    long = [row for row, line in enumerate(lines) if len(line) > _LEAST_WIDTH + _FAR]
    if not long:
        return new
    lengths = list(map(len, old.text.split("\n")))
    width = max(_LEAST_WIDTH, sorted(lengths)[len(lengths) * 99 // 100])
    were_long = {old.original_line(n) for n, size in enumerate(lengths, 1) if size > width + _FAR}
    broken = {
        row: wrapped(lines[row], "", indent_unit(parsed.for_layout(new)), width=width)
        for row in long
        if len(lines[row]) > width + _FAR
        and new.original_line(row + 1) not in were_long
        and not _FORMATTED.search(lines[row])
    }
    if all(len(parts) == 1 for parts in broken.values()):
        return new
    for row in rows_in_strings(new.text):
        broken.pop(row - 1, None)
        broken.pop(row, None)
    parts = [(part, row) for row, line in enumerate(lines) for part in broken.get(row, [line])]
    origins = tuple(new.original_line(row + 1) for _, row in parts)
    return Source(new.path, "\n".join(part for part, _ in parts), origins)


def wrapped(line: str, indent: str, unit: str, ahead: int = 0, width: int = WIDTH) -> list[str]:
    """A long line, broken inside the bracket that ends it.

    The line will stand at `indent`, after `ahead` more characters. `unit` is one level.
    """
    is_long = len(indent + line) + ahead > width and "\n" not in line
    opening, breaks = _last_bracket(line) if is_long else (0, [])
    head = line[: opening + 1]
    is_bare = len(head.strip()) == 1
    if not opening or (is_bare and not breaks):
        return [line]
    margin = line[: len(line) - len(line.lstrip())] + (" " if is_bare else unit)
    rows: list[str] = []
    for start, end in pairwise([opening + 1, *breaks, len(line)]):
        if rows and len(indent + rows[-1]) + end - start <= width:
            rows[-1] += line[start:end]
        else:
            rows.append(margin + line[start:end].lstrip())
    if is_bare:
        return [head + rows[0].lstrip(), *rows[1:]]
    return [head, *(part for row in rows for part in wrapped(row, indent, unit, 0, width))]


def _last_bracket(line: str) -> tuple[int, list[int]]:
    """Where the outermost bracket that ends the line opens, and where its contents can break."""
    opened: list[tuple[int, list[int]]] = []
    found: tuple[int, list[int]] = 0, []
    until = ""  # The commas of a lambda's parameters or a loop's targets are no place to break.
    for token in tokens(line):
        if until:
            until = "" if token.text == until else until
        elif token.opens:
            opened.append((token.start, []))
        elif token.text in (",", "for") and opened:
            opened[-1][1].append(token.end if token.text == "," else token.start - 1)
        elif token.closes and opened:
            bracket = opened.pop()
            if token.end > bracket[0] + _SHORTEST and not line[token.end :].strip(")]},"):
                found = bracket
        until = {"lambda": ":", "for": "in"}.get(token.text, until)
    is_index = line[found[0]] == "[" and line[: found[0]][-1:] not in " (,=["
    return (0, []) if is_index else found


def plain_length(code: str) -> int:
    """About how long the code is on one line. Its spaces, comments and brackets do not count."""
    parts = [token for token in tokens(code) if not token.is_comment]
    commas = sum(token.text == "," and not after.closes for token, after in pairwise(parts))
    return commas + sum(len(token.text) + 1 for token in parts if not token.is_operator)
