"""Feeds the arrays or iterators that learn took as `x` and `y`, in the batches that it made."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain, count, islice
from typing import Any

import numpy as np
import tensorflow as tf

_SHUFFLE_SEED = 42


def _each(function: Callable[[Any], Any], data: Any) -> Any:
    if isinstance(data, dict):
        return {key: function(value) for key, value in data.items()}
    return None if data is None else function(data)


def _features(values: Any) -> Any:
    """A table counts as floats, and a vector as one column."""
    values = np.asarray(values, float if hasattr(values, "columns") else None)
    return values[:, None] if values.ndim == 1 else values


def _labels(values: Any) -> Any:
    values = np.asarray(values)
    return values[:, 0] if values.shape[1:2] == (1,) else values


def _in_epochs(x: Any, y: Any, size: int | None, shuffle: bool, epochs: Any) -> Iterator[Any]:
    x, y = _each(_features, x), _each(_labels, y)
    rows, chance = len(tf.nest.flatten(x)[0]), np.random.RandomState(_SHUFFLE_SEED)
    for _ in count() if epochs is None else range(epochs):
        order = chance.permutation(rows) if shuffle else np.arange(rows)
        for chosen in np.split(order, range(size or rows, rows, size or rows)):
            yield tuple(_each(lambda column, at=chosen: column[at], part) for part in (x, y))  # type: ignore[misc]


def _streamed(x: Any, y: Any, size: int) -> Iterator[Any]:
    def stacked(rows: list[Any]) -> Any:
        return (
            {key: [row[key] for row in rows] for key in rows[0]}
            if isinstance(rows[0], dict)
            else rows
        )

    while rows := list(islice(x, size)):
        labels = None if y is None else stacked(list(islice(y, len(rows))))
        yield _each(_features, stacked(rows)), _each(_labels, labels)


class ArrayFeeder:
    """`input_fn` makes the placeholders, and each call of `feed_fn` gives their next batch."""

    def __init__(self, x: Any, y: Any, batch_size: int | None, *, is_training: bool) -> None:
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be positive, not {batch_size}.")
        if not isinstance(x, Iterator):
            batches = _in_epochs(x, y, batch_size, is_training, None if is_training else 1)
        elif y is None or isinstance(y, Iterator):
            batches = _streamed(x, y, batch_size or 1)
        else:
            raise ValueError("If x is an iterator, y must be one too.")
        self._first = next(batches)
        self._batches = chain([self._first], batches)

    def input_fn(self) -> tuple[Any, Any]:
        self._placeholders = tuple(map(_placeholders, self._first, ("input", "output")))
        return self._placeholders[0], self._placeholders[1]

    def feed_fn(self) -> dict[str, Any]:
        """Raises `StopIteration` at the end of the data, which ends a monitored session."""
        pairs = zip(tf.nest.flatten(self._placeholders), tf.nest.flatten(next(self._batches)))  # noqa: B905
        return {tensor.name: values for tensor, values in pairs if tensor is not None}


def _placeholders(batch: Any, name: str) -> Any:
    if isinstance(batch, dict):
        return {key: _placeholders(value, f"{name}_{key}") for key, value in batch.items()}
    if batch is None:
        return None
    return tf.compat.v1.placeholder(tf.as_dtype(batch.dtype), [None, *batch.shape[1:]], name)
