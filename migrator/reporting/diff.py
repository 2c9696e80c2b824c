"""The unified diff of a plan: exact bytes for `git apply`, or coloured text for a terminal.

There is no `diff --git` line. With one, git takes paths from the top of the repository and skips
the rest in silence; without, it takes them from the current folder.
"""

import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

from tfmigrate.alignment import Lines, matching_lines
from tfmigrate.change import Change
from tfmigrate.reporting.terminal import counted, visible

_CONTEXT = 3
_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f\x7f"\\]|\xc2[\x80-\x9f]')
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

Replacement = tuple[range, range]  # Old lines, and the new lines that replace them.


class Hunk(NamedTuple):
    old: range  # With the context.
    new: range
    gaps: list[Replacement]


def patch(changes: Iterable[Change], base: Path) -> Iterator[bytes]:
    for change in _by_path(changes):
        yield b"".join([*_header(change, base), *_body(change)])


def coloured(changes: Iterable[Change], base: Path) -> Iterator[str]:
    for change in _by_path(changes):
        if change.before and change.encoding.startswith(("utf-16", "utf-32")):
            before, after = (
                d.decode(change.encoding).encode() for d in (change.before, change.after)
            )
            change = Change(change.path, before, after)
        names = (os.fsdecode(line).rstrip("\t\n") for line in _header(change, base))
        lines = [click.style(visible(name), bold=True) for name in names]
        for line in _body(change):
            text = line.decode(change.encoding, "replace").removesuffix("\n").removesuffix("\r")
            lines.append(click.style(visible(text), fg=_COLOURS.get(text[:1])))
        yield "\n".join(lines)


def listed(changes: Iterable[Change], base: Path) -> list[str]:
    """A line for each file, in place of its diff."""
    lines = []
    for change in _by_path(changes):
        length = counted(change.after.count(b"\n"), "line")
        state = "new" if change.before is None else "updated"
        lines.append(visible(f"  {change.path.relative_to(base).as_posix()} ({state}, {length})"))
    return lines


def _by_path(changes: Iterable[Change]) -> list[Change]:
    """The user's own files come first; they are what there is to review."""
    return sorted(changes, key=lambda change: (change.is_shim, change.path))


def _header(change: Change, base: Path) -> tuple[bytes, bytes]:
    name = os.fsencode(change.path.relative_to(base).as_posix())
    old = b"/dev/null" if change.before is None else _quoted(b"a/" + name)
    return b"--- %s\n" % old, b"+++ %s\n" % _quoted(b"b/" + name)


def _quoted(name: bytes) -> bytes:
    if _NEEDS_QUOTES.search(name):
        escaped = _NEEDS_QUOTES.sub(lambda m: b"".join(b"\\%03o" % byte for byte in m[0]), name)
        return b'"%s"' % escaped
    return name + b"\t" if b" " in name else name


def hunks(old: Lines, new: Lines) -> Iterator[Hunk]:
    for gaps in _nearby(_gaps(old, new)):
        (first_old, first_new), (last_old, last_new) = gaps[0], gaps[-1]
        lead, trail = min(_CONTEXT, first_old.start), min(_CONTEXT, len(old) - last_old.stop)
        old_span = range(first_old.start - lead, last_old.stop + trail)
        yield Hunk(old_span, range(first_new.start - lead, last_new.stop + trail), gaps)


def _body(change: Change) -> Iterator[bytes]:
    old, new = (io.BytesIO(data).readlines() for data in (change.before or b"", change.after))
    for hunk in hunks(old, new):
        yield b"@@ -%s +%s @@\n" % (_numbers(hunk.old), _numbers(hunk.new))
        position = hunk.old.start
        for removed, added in hunk.gaps:
            yield from _marked(b" ", old[position : removed.start])
            yield from _marked(b"-", old[removed.start : removed.stop])
            yield from _marked(b"+", new[added.start : added.stop])
            position = removed.stop
        yield from _marked(b" ", old[position : hunk.old.stop])


def _gaps(old: Lines, new: Lines) -> Iterator[Replacement]:
    next_old = next_new = 0
    for i, j in [*matching_lines(old, new), (len(old), len(new))]:
        if (i, j) != (next_old, next_new):
            yield range(next_old, i), range(next_new, j)
        next_old, next_new = i + 1, j + 1


def _nearby(gaps: Iterable[Replacement]) -> list[list[Replacement]]:
    groups: list[list[Replacement]] = []
    for gap in gaps:
        if not groups or gap[0].start - groups[-1][-1][0].stop > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(gap)
    return groups


def _numbers(span: range) -> bytes:
    return b"%d,%d" % (span.start + bool(span), len(span))


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line.removesuffix(b"\n") + b"\n"
        if not line.endswith(b"\n"):
            yield b"\\ No newline at end of file\n"
