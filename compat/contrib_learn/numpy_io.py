"""learn's input functions for arrays, tables and generators, on tf.data."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .. import estimator_feeding

estimator_feeding.restore()
_inputs = tf.compat.v1.estimator.inputs


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool = True,
    queue_capacity: int = 1000,
    num_threads: int = 1,
) -> Any:
    return _inputs.numpy_input_fn(**locals())


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool = True,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Any:
    return _inputs.pandas_input_fn(**locals())


def generator_input_fn(
    x: Any,
    target_key: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool = True,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    pad_value: Any = None,
) -> Any:
    first = next(x())
    if not isinstance(first, dict):
        raise TypeError(f"x() must yield dicts, not {type(first).__name__}.")
    targets = [target_key] if isinstance(target_key, str) else list(target_key or ())

    def input_fn() -> Any:
        queue = estimator_feeding.FedDataset(
            x, queue_capacity, shuffle, None, num_threads,
            enqueue_size=batch_size, num_epochs=num_epochs, pad_value=pad_value,
        )  # fmt: skip
        batch = (queue.dequeue_many if num_epochs is None else queue.dequeue_up_to)(batch_size)
        features = dict(zip(sorted(first), tf.nest.flatten(batch)))  # noqa: B905
        labels = {key: features.pop(key) for key in targets}
        if not targets:
            return features
        return features, labels if len(targets) > 1 else labels[targets[0]]

    return input_fn
