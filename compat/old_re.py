"""`re.split` and `re.sub` as they treated empty matches until Python 3.6."""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

import re
from itertools import islice
from typing import Any


def split(pattern: Any, string: Any, maxsplit: int = 0, flags: int = 0) -> list[Any]:
    """An empty match splits nothing."""
    matches = (match for match in re.finditer(pattern, string, flags) if match[0])
    parts, end = [], 0
    for match in islice(matches, maxsplit or None):
        parts += [string[end : match.start()], *match.groups()]
        end = match.end()
    return [*parts, string[end:]]


def sub(pattern: Any, repl: Any, string: Any, count: int = 0, flags: int = 0) -> Any:
    """An empty match right after another match is not replaced."""
    end, done = -1, 0

    def replace(match: Any) -> Any:
        nonlocal end, done
        if match.end() == end or done == count > 0:
            return match[0]
        end, done = match.end(), done + 1
        return repl(match) if callable(repl) else match.expand(repl)

    return re.sub(pattern, replace, string, flags=flags)
