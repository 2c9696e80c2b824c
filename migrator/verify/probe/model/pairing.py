"""Which of a run's feeds and fetches a native step's parameters and results stand for.

Each function gives, for each of the step's values, a position among the original's arrays.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from . import closeness

Partners = Any  # A list of positions. None is for a value that is not compared.


def _distance(old: Any, value: Any) -> int:
    """0 if they agree, 1 if only their types do, and else 2."""
    gap = closeness.of_values(old, np.asarray(value.array), value.nature)
    return 0 if not gap or gap.share <= 1 else 1 if gap.aspect == "value" else 2


def _of_feeds(expected: list[Any], values: list[Any]) -> Partners:
    """In any order. One more than the original fed is a placeholder's default."""
    partners: Partners = [None] * len(values)
    for most in range(3):
        for index, value in enumerate(values):
            free = (p for p in range(len(expected)) if p not in partners)
            if partners[index] is None:
                partners[index] = next(
                    (p for p in free if _distance(expected[p], value) <= most), None
                )
    return partners


def _of_fetches(expected: list[Any], values: list[Any]) -> Partners:
    """In their order. The step leaves out variables, and ops whose results nothing reads."""
    spare = len(expected) - len(values)
    if spare <= 0:
        return list(range(len(expected)))
    # For each number of fetches left out so far: the least total distance, and how it came about.
    best: list[Any] = [(0, [])] * (spare + 1)
    for index, value in enumerate(values):
        ways = [min(best[: skipped + 1]) for skipped in range(spare + 1)]
        best = [
            (total + _distance(expected[index + skipped], value), [*way, index + skipped])
            for skipped, (total, way) in enumerate(ways)
        ]
    return min(best)[1]


ROLES = {"feed": _of_feeds, "fetch": _of_fetches}
