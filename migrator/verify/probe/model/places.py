"""Which line of the user's code made something."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from ..raising import is_own

_START = os.getcwd()
_PLACES: dict[Any, str | None] = {}


def frames() -> Iterator[Any]:
    """The callers, innermost first, without the probe's own."""
    frame: Any = sys._getframe()
    while frame:
        if ".verify.probe." not in str(frame.f_globals.get("__name__")):
            yield frame
        frame = frame.f_back


def here() -> str | None:
    return _first_own((frame.f_code.co_filename, frame.f_lineno) for frame in frames())


def place_of(op: Any) -> str | None:
    if op not in _PLACES:
        _PLACES[op] = _first_own((frame[0], frame[1]) for frame in list(op.traceback or ())[::-1])
    return _PLACES[op]


def inherit_place(copy: Any, op: Any) -> None:
    _PLACES[copy] = place_of(op)


def _first_own(lines: Iterable[tuple[str, int]]) -> str | None:
    for filename, line in lines:
        if is_own(filename):
            return f"{os.path.relpath(os.path.join(_START, filename), _START)}:{line}"
    return None
