"""The bucketing queues of `tf.contrib.training`, for pipelines that keep their queues."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import tensorflow as tf

_train = tf.compat.v1.train


def bucket(
    tensors: Any,
    which_bucket: Any,
    batch_size: Any,
    num_buckets: int,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """A bucket's number, and a batch from that bucket."""

    def for_each(given: Any) -> list[Any]:
        return list(given) if isinstance(given, (list, tuple)) else [given] * num_buckets

    keys = sorted(tensors, key=str) if isinstance(tensors, dict) else None
    with tf.name_scope(name or "bucket"):
        flat = [tf.convert_to_tensor(t) for t in (map(tensors.get, keys) if keys else tensors)]
        dtypes = [tensor.dtype for tensor in flat]
        shapes = [tf.TensorShape(shape) for shape in shapes or [tensor.shape for tensor in flat]]
        kind = tf.queue.PaddingFIFOQueue if dynamic_pad else tf.queue.FIFOQueue
        queues = [kind(size or capacity, dtypes, shapes) for size in for_each(bucket_capacities)]
        sizes = for_each(batch_size)
        one_size = not allow_smaller_final_batch and not isinstance(batch_size, (list, tuple))
        rows = tf.get_static_value(tf.convert_to_tensor(batch_size)) if one_size else None
        batched = [tf.TensorShape([rows]).concatenate(shape) for shape in shapes]
        batches = tf.queue.PaddingFIFOQueue(capacity, [tf.int32, *dtypes], [[], *batched])

        chosen = tf.where(keep_input, tf.cast(which_bucket, tf.int32), -1)
        # One op for all buckets, so that an example is computed once and lands in one of them.
        distribute = tf.group(
            [
                tf.compat.v1.cond(tf.equal(chosen, index), partial(queue.enqueue, flat), tf.no_op)
                for index, queue in enumerate(queues)
            ]
        )
        take = "dequeue_up_to" if allow_smaller_final_batch else "dequeue_many"
        gather = [
            batches.enqueue([index, *tf.nest.flatten(getattr(queue, take)(sizes[index]))])
            for index, queue in enumerate(queues)
        ]
        ends = tf.errors.OutOfRangeError, tf.errors.CancelledError
        _train.add_queue_runner(
            _train.QueueRunner(
                queues[0],
                [distribute] * num_threads,
                close_op=tf.group([queue.close() for queue in queues]),
                cancel_op=tf.group([queue.close(True) for queue in queues]),
                queue_closed_exception_types=ends,
            )
        )
        _train.add_queue_runner(
            _train.QueueRunner(batches, gather, queue_closed_exception_types=ends)
        )
        number, *batch = batches.dequeue()
        return number, {key: batch[index] for index, key in enumerate(keys)} if keys else batch


def bucket_by_sequence_length(
    input_length: Any,
    tensors: Any,
    batch_size: Any,
    bucket_boundaries: Sequence[int],
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The lengths of a batch, and the batch."""
    keys = sorted(tensors, key=str) if isinstance(tensors, dict) else None
    length = tf.convert_to_tensor(input_length, tf.int32)
    _, (lengths, *batch) = bucket(
        [length, *(map(tensors.get, keys) if keys else tensors)],
        tf.reduce_sum(tf.cast(length >= tf.constant(bucket_boundaries, tf.int32), tf.int32)),
        batch_size,
        len(bucket_boundaries) + 1,
        num_threads,
        capacity,
        bucket_capacities,
        shapes and [[], *shapes],
        dynamic_pad,
        allow_smaller_final_batch,
        keep_input,
        name=name or "bucket_by_sequence_length",
    )
    return lengths, {key: batch[index] for index, key in enumerate(keys)} if keys else batch
