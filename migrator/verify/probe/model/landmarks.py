"""Find where in the forward pass a difference begins.

A landmark is a tensor that one line of the user's code hands to another. They are paired by value,
as op names vary between versions. They only explain a difference that was found elsewhere.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..graphs import FLOW, in_order, is_enclosed, is_variable, reach
from ..rows import fingerprint
from .closeness import Distance
from .places import place_of

_MOST, _MOST_NUMBERS = 300, 64 * 10**6
_UNKNOWN_SIZE = 32
_TOLERANCE = 1e-3


def choose(forward: set[Any], results: list[Any]) -> list[Any]:
    found: list[Any] = []
    numbers = 0
    for tensor in _handed_on(forward, {result.name for result in results}):
        numbers += size_of(tensor)
        if numbers > _MOST_NUMBERS or len(found) == _MOST:
            break
        found.append(tensor)
    return found


def size_of(tensor: Any) -> int:
    """A guess, where the graph does not say."""
    sizes = tensor.shape.as_list() if tensor.shape.ndims is not None else [None] * 4
    return int(np.prod([_UNKNOWN_SIZE if size is None else size for size in sizes]))


def _handed_on(forward: set[Any], results: set[str]) -> Iterator[Any]:
    for op in in_order(forward):
        is_state = is_variable(op) or any(is_variable(tensor.op) for tensor in op.inputs)
        if is_state or is_enclosed(op) or op.type in FLOW[:3] or "TensorArray" in op.type:
            continue
        for tensor in op.outputs:
            users = [user for user in tensor.consumers() if user in forward]
            is_kept = tensor.dtype.is_floating and not tensor.dtype._is_ref_dtype
            if is_kept and (tensor.name in results or any(_is_apart(op, u) for u in users)):
                yield tensor


def _is_apart(op: Any, user: Any) -> bool:
    return place_of(op) != place_of(user)


def mark(array: Any) -> list[Any]:
    found = fingerprint(array)
    return [found["shape"], found["numbers"]]


def first_stranger(
    expected: list[Any], actual: list[Any], tensors: list[Any]
) -> tuple[int, Distance] | None:
    """The first of `actual` that the original lacks, where that has another in its place."""
    lonely = [old for old in expected if not any(_is_like(old, new) for new in actual)]
    known = [tensors[i] for i, new in enumerate(actual) if any(_is_like(o, new) for o in expected)]
    # What leads to a known value is no cause. Pythons number the lines of a long statement
    # differently, so each side has landmarks there that the other lacks.
    sound = reach((tensor.op for tensor in known), _float_sources)
    for index, new in enumerate(actual):
        if tensors[index].op in sound:
            continue
        for old in lonely:
            if old[0] == new[0]:
                return index, _gap(old, new)
    return None


def _float_sources(op: Any) -> list[Any]:
    inputs = [] if op.type in ("ZerosLike", "OnesLike") else op.inputs
    return [tensor.op for tensor in inputs if tensor.dtype.is_floating]


def _is_like(old: list[Any], new: list[Any]) -> bool:
    return bool(old[0] == new[0]) and _position(old, new) is None


def _position(old: list[Any], new: list[Any]) -> int | None:
    size = max([abs(number) for number in old[1] if not math.isnan(number)] or [0])
    gaps = [abs(number - new[1][index]) for index, number in enumerate(old[1])]
    return next((index for index, gap in enumerate(gaps) if gap > _TOLERANCE * size + 1e-7), None)


def _gap(old: list[Any], new: list[Any]) -> Distance:
    position = _position(old, new) or 0
    is_whole = int(np.prod(old[0])) == len(old[1])
    aspect = "value" if is_whole else ["mean", "deviation", "checksum"][min(position, 2)]
    values = (float(f"{side[1][position]:.6g}") for side in (old, new))
    return Distance(float("inf"), aspect, *values)
