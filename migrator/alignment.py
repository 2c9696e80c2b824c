"""Which lines two versions of a file share, found in about linear time.

`difflib` alone is quadratic on long or repetitive files, so it only gets the short gaps between
anchors that are chosen as in a patience diff.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

Lines = Sequence[Hashable]
Pair = tuple[int, int]

_SHORT_GAP = 100 * 100
_MAX_DEPTH = 8


def matching_lines(old: Lines, new: Lines) -> list[Pair]:
    """Indexes of equal lines, rising on both sides."""
    return list(_match(old, new, range(len(old)), range(len(new)), _MAX_DEPTH))


def _match(old: Lines, new: Lines, left: range, right: range, depth: int) -> Iterator[Pair]:
    shared, head, tail = min(len(left), len(right)), 0, 0
    while head < shared and old[left[head]] == new[right[head]]:
        head += 1
    while head + tail < shared and old[left[-1 - tail]] == new[right[-1 - tail]]:
        tail += 1
    yield from zip(left[:head], right[:head], strict=True)
    left, right = left[head : len(left) - tail], right[head : len(right) - tail]
    if left and right and depth:
        yield from _match_middle(old, new, left, right, depth)
    yield from ((left.stop + offset, right.stop + offset) for offset in range(tail))


def _match_middle(old: Lines, new: Lines, left: range, right: range, depth: int) -> Iterator[Pair]:
    if len(left) * len(right) <= _SHORT_GAP:
        sides = old[left.start : left.stop], new[right.start : right.stop]
        for i, j, size in SequenceMatcher(None, *sides, autojunk=False).get_matching_blocks():
            yield from zip(left[i : i + size], right[j : j + size], strict=True)
        return
    start = left.start, right.start
    for i, j in _anchors(_places(old, left), _places(new, right)):
        if i > start[0] and j > start[1]:
            yield from _match(old, new, range(start[0], i), range(start[1], j), depth - 1)
        yield i, j
        start = i + 1, j + 1
    if start != (left.start, right.start):
        rest = range(start[0], left.stop), range(start[1], right.stop)
        yield from _match(old, new, *rest, depth - 1)


def _places(lines: Lines, span: range) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for index in span:
        places[lines[index]].append(index)
    return places


def _anchors(old: dict[Hashable, list[int]], new: dict[Hashable, list[int]]) -> list[Pair]:
    """Lines that both sides hold equally often pair off in order; failing that, all do."""
    common = [(old[line], new[line]) for line in old if line in new]
    even = [(before, after) for before, after in common if len(before) == len(after)]
    pairs = (pair for before, after in even or common for pair in zip(before, after, strict=False))
    return _longest_rising(sorted(pairs))


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    chosen: list[Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(chosen):
            chosen.append(pair)
    return chosen[::-1]
