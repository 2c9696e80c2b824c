"""Do two programs deliver the same data? If not, where do they first differ?

`describe` runs inside the observed program, so this module must import on Python 3.7, the last
for TensorFlow 1.15, and it imports neither NumPy nor TensorFlow.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

TOLERANCE = 1e-5
# JSON: "kind", and whichever apply of "dtype", "shape", "values" (flat), "keys" and "items".
Description = Any


class Order(Enum):
    SEQUENCE = "sequence"
    MULTISET = "multiset"  # The same elements in any order.
    ROWS = "rows"  # Batches of the same sizes, which hold the same rows in any order.


@dataclass(frozen=True)
class Difference:
    aspect: str  # "structure", "dtype", "static shape", "shape", "count" or "value"
    where: str
    expected: Any
    actual: Any

    def __str__(self) -> str:
        return f"{self.aspect} of {self.where}: expected {self.expected!r}, got {self.actual!r}"


def describe(value: Any) -> Description:
    """A nest of arrays, Python values and graph tensors, as JSON."""
    if isinstance(value, dict):
        keys = sorted(value, key=str)
        items = [describe(value[key]) for key in keys]
        return {"kind": "dict", "keys": [str(key) for key in keys], "items": items}
    if isinstance(value, (list, tuple)):
        kind = "list" if isinstance(value, list) else "tuple"
        kind = "sparse" if hasattr(value, "dense_shape") else kind
        return {"kind": kind, "items": [describe(item) for item in value]}
    if hasattr(value, "get_shape"):
        kind = "sparse tensor" if hasattr(value, "dense_shape") else "tensor"
        shape = value.get_shape()
        sizes = None if shape.ndims is None else shape.as_list()
        if kind == "sparse tensor" and sizes:
            # A queue forgot these sizes and tf.data knows them. Only the rank can matter.
            sizes = [None] * len(sizes)
        return {"kind": kind, "dtype": value.dtype.name, "shape": sizes}
    if hasattr(value, "ravel"):
        values = [_plain(item) for item in value.ravel().tolist()]
        shape = list(value.shape)
        return {"kind": "array", "dtype": value.dtype.name, "shape": shape, "values": values}
    return {"kind": type(value).__name__, "values": [_plain(value)]}


def first_difference(
    expected: Sequence[Description], actual: Sequence[Description], order: Order = Order.SEQUENCE
) -> Difference | None:
    """Compare all that two pipelines delivered. Two empty ones do not count as the same."""
    if not expected and not actual:
        return Difference("count", "elements", "at least one", 0)
    if order is Order.SEQUENCE:
        return _in_sequence(expected, actual, "element")
    if len(expected) != len(actual):
        return Difference("count", "elements", len(expected), len(actual))
    if order is Order.ROWS:
        batches = [[_rows(batch) for batch in side] for side in (expected, actual)]
        sizes = [sorted(map(len, side)) for side in batches]
        if sizes[0] != sizes[1]:
            return Difference("count", "rows in each batch", *sizes)
        expected, actual = ([row for rows in side for row in rows] for side in batches)
    noun = "sorted row" if order is Order.ROWS else "sorted element"
    return _in_sequence(sorted(expected, key=_sort_key), sorted(actual, key=_sort_key), noun)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return value if value is None or isinstance(value, (int, float, str)) else repr(value)


def _in_sequence(
    expected: Sequence[Description], actual: Sequence[Description], noun: str
) -> Difference | None:
    for index in range(min(len(expected), len(actual))):
        for difference in _differences(expected[index], actual[index], f"{noun} {index}"):
            return difference
    if len(expected) != len(actual):
        return Difference("count", f"{noun}s", len(expected), len(actual))
    return None


def _differences(expected: Description, actual: Description, where: str) -> Iterator[Difference]:
    """Only the first is meaningful."""
    shape = "shape" if "values" in expected else "static shape"
    aspects = {"kind": "structure", "keys": "structure", "dtype": "dtype", "shape": shape}
    for field, aspect in aspects.items():
        if expected.get(field) != actual.get(field):
            yield Difference(aspect, where, expected.get(field), actual.get(field))
    items, others = expected.get("items", []), actual.get("items", [])
    if len(items) != len(others):
        yield Difference("structure", where, f"{len(items)} items", f"{len(others)} items")
    for index, key in enumerate(expected.get("keys", range(len(items)))):
        yield from _differences(items[index], others[index], f"{where}[{key!r}]")
    for index, value in enumerate(expected.get("values", [])):
        if not is_same(value, actual["values"][index]):
            position = f" at flat index {index}" if expected.get("shape") else ""
            yield Difference("value", where + position, value, actual["values"][index])


def is_same(expected: Any, actual: Any, magnitude: float = 0.0) -> bool:
    """A sum is only as exact as the `magnitude` of its terms."""
    if not (isinstance(expected, float) and isinstance(actual, float)):
        return bool(expected == actual)
    both_nan = math.isnan(expected) and math.isnan(actual)
    margin = TOLERANCE * (magnitude or 0.1)
    return both_nan or math.isclose(expected, actual, rel_tol=TOLERANCE, abs_tol=margin)


def _leaves(description: Description) -> Iterator[Description]:
    if "items" not in description:
        yield description
    for item in description.get("items", []):
        yield from _leaves(item)


def _sort_key(description: Description) -> tuple[str, list[tuple[bool, float]]]:
    """Exact values first, so that rounding cannot pair an element with the wrong partner."""
    values = [value for leaf in _leaves(description) for value in leaf.get("values", [])]
    exact = [value for value in values if not isinstance(value, float)]
    floats = [value for value in values if isinstance(value, float)]
    return repr(exact), [(True, 0.0) if math.isnan(x) else (False, x) for x in floats]


def _rows(batch: Description) -> list[Description]:
    """Each row keeps its parts together, so a label beside the wrong example is a difference."""
    if batch["kind"] == "sparse":
        return _sparse_rows(*batch["items"])
    if batch.get("items"):
        columns = [_rows(item) for item in batch["items"]]
        return [
            {**batch, "items": [rows[index] for rows in columns if index < len(rows)]}
            for index in range(max(map(len, columns)))
        ]
    if not batch.get("shape") or "values" not in batch:
        return [batch]
    count, *shape = batch["shape"]
    size, values = math.prod(shape), batch["values"]
    return [
        {**batch, "shape": shape, "values": values[row * size : (row + 1) * size]}
        for row in range(count)
    ]


def _sparse_rows(indices: Description, values: Description, shape: Description) -> list[Any]:
    rows: list[Any] = [[] for _ in range(shape["values"][0])]
    for index, value in zip(_rows(indices), _rows(values), strict=True):
        row, *position = index["values"]
        rows[row] += [{**index, "shape": [len(position)], "values": position}, value]
    return [{"kind": "sparse row", "dtype": values["dtype"], "items": items} for items in rows]
