"""Examples as short fingerprints, so that thousands of images take little room."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from typing import Any

import numpy as np

from .model.recording import storable

_WHOLE = 8  # Parts up to this size keep their values.
_TEXT = 80


def split(values: list[Any], shapes: list[Any], batched: bool) -> list[list[Any]]:
    """The element's examples, each with its parts together. A list is a sparse tensor."""
    sizes = {_length(value) for value in values}
    if not batched or len(sizes) != 1 or None in sizes:
        parts = [part for v in values for part in (v if isinstance(v, list) else [v])]
        return [[storable(part) for part in parts]]
    rows: list[list[Any]] = [[] for _ in range(sizes.pop() or 0)]
    for value, shape in zip(values, shapes):  # noqa: B905 - Python 3.7 lacks `strict`.
        for index, row in enumerate(rows):
            if isinstance(value, list):
                own = value[0][:, 0] == index
                row += [value[0][own, 1:], storable(value[1][own])]
            else:
                row.append(_unpadded(storable(value[index]), shape))
    return rows


def _length(value: Any) -> int | None:
    if isinstance(value, list):
        return int(value[2][0])
    return len(value) if np.ndim(value) else None


def _unpadded(array: Any, shape: list[int | None] | None) -> Any:
    """Padding depends on the other examples of the batch."""
    for axis in range(array.ndim):
        if shape is None or shape[axis + 1] is None:
            used = np.nonzero(array.astype(bool))[axis]
            array = array.take(range(used.max() + 1 if used.size else 0), axis)
    return array


def digest(row: list[Any]) -> bytes:
    result = hashlib.sha1()
    for array in row:
        result.update(repr(array.tolist()).encode() if array.dtype == object else array.tobytes())
        result.update(repr(array.shape).encode())
    return result.digest()


def fingerprint(array: Any) -> dict[str, Any]:
    """`exact` must be equal, and `numbers` close."""
    result: dict[str, Any] = {"shape": list(array.shape), "exact": "", "numbers": []}
    if array.dtype.kind in "Oiub":
        text = repr(array.tolist()) if array.size <= _WHOLE else ""
        result["exact"] = text if 0 < len(text) <= _TEXT else f"digest {digest([array]).hex()[:16]}"
    if array.dtype != object:
        if array.dtype.kind == "c":
            array = np.stack([array.real, array.imag])
        flat = array.astype(np.float64).ravel()
        result["is_summary"] = flat.size > _WHOLE
        result["numbers"] = _summary(flat) if flat.size > _WHOLE else flat.tolist()
    return result


def _summary(flat: Any) -> list[float]:
    """The mean, the deviation, and sums that change if any value does, or moves."""
    if not np.isfinite(flat).all():
        flat = np.nan_to_num(flat, nan=0.123, posinf=4.56, neginf=-7.89)
    sums = np.einsum("ij,j", _weights(flat.size), flat)
    return [float(flat.mean()), float(flat.std()), *sums.tolist()]


@lru_cache(maxsize=8)
def _weights(size: int) -> Any:
    return np.random.RandomState(0).uniform(-1, 1, (3, size)) / np.sqrt(size)
