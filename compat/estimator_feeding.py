"""`numpy_input_fn` and `pandas_input_fn` read through tf.data, and not through a queue.

Estimator's own functions still cut the batches that its threads fed, so the order is the same.
"""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf

from . import estimator_repairs  # noqa: F401
from .inputs import get_next
from .op_count import counted_as, op_count

from tensorflow_estimator.python.estimator.inputs.queues import feeding_functions  # isort: skip

v1 = tf.compat.v1
_make_queue = feeding_functions._enqueue_data


class FedDataset:
    """Stands for the queue. That is built too, in a graph of its own, to learn what it would do."""

    def __init__(self, data: Any, *args: Any, **kwargs: Any) -> None:
        with tf.Graph().as_default() as trial:
            self._queue = _make_queue(_with_numpy_types(data), *args, **kwargs)
            (self._runner,) = v1.get_collection(v1.GraphKeys.QUEUE_RUNNERS)
        with counted_as(op_count(trial)):
            # Programs count on `merge_all()` not being None.
            v1.summary.scalar("capacity", self._queue.queue_ref.op.get_attr("capacity"))

    def dequeue_many(self, n: int) -> Any:
        return self._batch(n, is_whole=True)

    def dequeue_up_to(self, n: int) -> Any:
        return self._batch(n, is_whole=False)

    def _batch(self, size: int, is_whole: bool) -> Any:
        queue, op = self._queue, self._queue.queue_ref.op
        shapes = tuple(tf.TensorShape([None]) + shape for shape in queue.shapes)

        def build() -> Any:
            rows = v1.data.Dataset.from_generator(self._fed, tuple(queue.dtypes), shapes).unbatch()
            if op.type.startswith("RandomShuffle"):
                rows = rows.shuffle(op.get_attr("capacity"))
            batch = rows.padded_batch if op.type.startswith("Padding") else rows.batch
            return batch(size, drop_remainder=is_whole).prefetch(2)

        with counted_as(2), tf.device("/cpu:0"):
            parts = list(get_next(build))
        return parts if len(parts) > 1 else parts[0]

    def _fed(self) -> Iterator[tuple[Any, ...]]:
        """What the threads would enqueue, from each in turn."""
        threads = deque(zip(map(_fresh, self._runner._feed_fns), self._runner.enqueue_ops))  # noqa: B905
        while threads:
            feed_fn, enqueue = threads.popleft()
            try:
                feed = feed_fn()
            except tf.errors.OutOfRangeError:
                continue
            threads.append((feed_fn, enqueue))
            yield tuple(np.asarray(feed[t], t.dtype.as_numpy_dtype) for t in enqueue.inputs[1:])


def _fresh(feed_fn: Any) -> Any:
    """Each session reads from the start."""
    feed_fn = copy.copy(feed_fn)
    if hasattr(feed_fn, "_generator_function"):
        feed_fn._iterator = feed_fn._generator_function()
    return feed_fn


def _with_numpy_types(data: Any) -> Any:
    """pandas 3 keeps text in a type of its own."""
    if not hasattr(data, "columns"):
        return data
    own = {name: object for name, kind in data.dtypes.items() if not isinstance(kind, np.dtype)}
    index = data.index if isinstance(data.index.dtype, np.dtype) else data.index.astype(object)
    return data.astype(own).set_axis(index)


@cache
def restore() -> None:
    feeding_functions._enqueue_data = FedDataset
