"""Compare examples by their fingerprints."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from tfmigrate.comparison import TOLERANCE, Difference, is_same
from tfmigrate.verify.capture import Row

_SUMMARY = ("mean", "deviation", "checksum 1", "checksum 2", "checksum 3")
_DISTINCTIVE = 16  # Two parts with this many equal values are taken to be one example's.
# Standard errors. Chance exceeds this about twice in a billion tests.
_SIGNIFICANT = 6.0


def named_numbers(part: dict[str, Any]) -> dict[str, float]:
    numbers = part["numbers"]
    names = _SUMMARY if part.get("is_summary") else [f"value {i}" for i in range(len(numbers))]
    return dict(zip(names, numbers, strict=True))


def _magnitude(part: dict[str, Any]) -> float:
    """What rounding is measured against: a sum near zero is no more exact than its terms."""
    return 4 * math.hypot(*part["numbers"][:2]) if part.get("is_summary") else 0.0


def difference(expected: Row, actual: Row, where: str) -> Difference | None:
    for index, (old, new) in enumerate(zip(expected, actual, strict=False)):
        if old == new:
            continue
        place = f"{where}, part {index}"
        if old["shape"] != new["shape"]:
            return Difference("shape", place, old["shape"], new["shape"])
        if old["exact"] != new["exact"] and not old.get("is_summary"):
            return Difference("value", place, old["exact"], new["exact"])
        magnitude = _magnitude(old)
        for (name, a), b in zip(named_numbers(old).items(), new["numbers"], strict=True):
            if not is_same(a, b, magnitude):
                return Difference("value", f"{place} ({name})", a, b)
        if old["exact"] != new["exact"]:
            return Difference("value", place, old["exact"], new["exact"])
    return None


class Index:
    """Finds the rows that equal a given one, up to rounding."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._groups: dict[str, list[tuple[float, int]]] = defaultdict(list)
        for index, row in enumerate(rows):
            self._groups[_exact(row)].append((_position(row)[0], index))
        for group in self._groups.values():
            group.sort()

    def find(self, row: Row) -> Iterator[int]:
        group = self._groups.get(_exact(row), [])
        position, margin = _position(row)
        for place in range(bisect_left(group, (position - margin, 0)), len(group)):
            other, index = group[place]
            if other > position + margin:
                return
            if not difference(row, self._rows[index], ""):
                yield index

    def __contains__(self, row: Row) -> bool:
        return next(self.find(row), None) is not None


def _exact(row: Row) -> str:
    return repr([(part["shape"], part["exact"]) for part in row])


def _position(row: Row) -> tuple[float, float]:
    """A number that equal rows share, and how far rounding can move it."""
    numbers = [x for part in row for x in part["numbers"] if math.isfinite(x)]
    terms = [x / math.sqrt(index + 2) for index, x in enumerate(numbers)]
    return sum(terms), 8 * TOLERANCE * len(numbers) * (max(map(abs, numbers), default=0) + 0.1)


def without_partner(
    rows: Sequence[Row], counts: Sequence[int], others: Index, left: list[int]
) -> list[Row]:
    """Pair each row, as often as it came, with one of the others. `left` counts those down."""
    lonely: list[Row] = []
    for row, count in zip(rows, counts, strict=True):
        for index in others.find(row):
            taken = min(count, left[index])
            left[index] -= taken
            count -= taken
            if not count:
                break
        lonely += [row] * count
    return lonely


def mispaired(expected: Sequence[Row], actual: Sequence[Row]) -> Difference | None:
    """Examples whose largest part both sides have, each time beside something else."""
    if not (expected and len(expected[0]) > 1):
        return None
    key = max(range(len(expected[0])), key=lambda index: math.prod(expected[0][index]["shape"]))
    keys = Index([row[key : key + 1] for row in expected])
    shared = 0
    wrong: list[Difference] = []
    for row in actual:
        if key < len(row) and math.prod(row[key]["shape"]) >= _DISTINCTIVE:
            found = [expected[index] for index in keys.find(row[key : key + 1])]
            if len(found) == 1:
                shared += 1
                where = f"the example with the same part {key}"
                wrong += filter(None, [difference(found[0], row, where)])
    # Data can hold one image twice, with two labels.
    return wrong[0] if len(wrong) >= max(3, shared / 4) else None


def nearest_difference(row: Row, others: Sequence[Row], where: str) -> Difference | None:
    """How the row differs from the one most like it."""

    def distance(other: Row) -> tuple[int, float]:
        pairs = list(zip(row, other, strict=False))
        same = sum(math.prod(a["shape"]) for a, b in pairs if not difference([a], [b], ""))
        return -same, abs(_position(row)[0] - _position(other)[0])

    return difference(row, min(others, key=distance), where) if others else None


def statistical_difference(expected: Sequence[Row], actual: Sequence[Row]) -> Difference | None:
    old, new = _columns(expected), _columns(actual)
    for name, values in old.items():
        others = new.get(name, [])
        count = min(len(values), len(others))
        if count < 2:
            continue
        (mean, variance), (other_mean, other_variance) = _moments(values), _moments(others)
        error = math.sqrt(variance / len(values) + other_variance / len(others))
        rounding = 10 * TOLERANCE * max(abs(mean), math.sqrt(variance), 1)
        # Few examples give a poor estimate of the error itself.
        if abs(mean - other_mean) > (_SIGNIFICANT + 2000 / count**2) * error + rounding:
            return Difference("statistics", name, mean, other_mean)
    return None


def _moments(values: list[float]) -> tuple[float, float]:
    mean = fmean(values)
    return mean, math.fsum((x - mean) * (x - mean) for x in values) / (len(values) - 1)


def _columns(rows: Sequence[Row]) -> dict[str, list[float]]:
    columns = defaultdict(list)
    for row in rows:
        numbers = [(i, named_numbers(part)) for i, part in enumerate(row)]
        for index, named in numbers:
            columns[f"part {index} (size)"].append(float(math.prod(row[index]["shape"])))
            for name, value in named.items():
                columns[f"part {index} ({name})"].append(value)
            # Parts that belong together vary together, such as an image and its mask.
            for other, others in numbers[index + 1 : index + 3]:
                for name in named.keys() & others.keys():
                    gap = abs(named[name] - others[name])
                    columns[f"the gap between parts {index} and {other} ({name})"].append(gap)
    return {name: [x for x in values if abs(x) < 1e150] for name, values in columns.items()}
