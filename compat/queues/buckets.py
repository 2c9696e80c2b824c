"""`bucket` and `bucket_by_sequence_length` of `tf.contrib.training`."""

from typing import Any

import tensorflow as tf

from ..op_count import counted_as
from .evaluation import Evaluation
from .examples import Examples, as_list
from .handover import NeedsQueue, log_handover, require_private_graph_queue
from .streams import start, summarise

v1 = tf.compat.v1

_CHOOSING_OPS = 9  # With which TF 1.15 found the bucket for a length.


def _queue_ops(tensors: list[Any], batch_size: Any, buckets: int, keep_input: Any) -> int:
    """How many ops TF 1.15 built for the buckets' queues. The seeds of later ops depend on it."""
    sparse = sum(isinstance(tensor, tf.SparseTensor) for tensor in tensors)
    converted = sum(not tf.is_tensor(tensor) for tensor in tensors)
    parts = len(tensors) if sparse else converted + len({id(t) for t in tensors if tf.is_tensor(t)})
    ops = 14 + converted + buckets * (24 + parts - tf.is_tensor(batch_size))
    if sparse:
        ops += 7 * sparse + parts
    if tf.is_tensor(keep_input):  # One more branch holds all that fills the queues.
        ops += 8 + buckets + parts + 9 * sparse
    return int(ops)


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
    size_per_bucket = isinstance(batch_size, list | tuple)
    if size_per_bucket and len(batch_size) != num_buckets:
        raise ValueError(f"batch_size must be one number, or a list of {num_buckets}")
    if isinstance(bucket_capacities, (list, tuple)) and len(bucket_capacities) != num_buckets:
        raise ValueError("A list of bucket_capacities must have exactly num_buckets elements")
    ops = _queue_ops(as_list(tensors), batch_size, num_buckets, keep_input)
    with counted_as(ops), v1.name_scope(name, "bucket", as_list(tensors)) as scope:
        examples = Examples(tensors, keep_input, False, shapes)
        if not dynamic_pad:
            examples.require_known_shapes()
        which = tf.reshape(tf.convert_to_tensor(which_bucket, tf.int32), [])
        keep = tf.convert_to_tensor(keep_input) & (which >= 0) & (which < num_buckets)
        row = [keep, tf.cast(which, tf.int64), *examples.dense]
        try:
            require_private_graph_queue(shared_name)
            rows = Evaluation(row)
        except NeedsQueue as reason:
            # Current TensorFlow has no bucketing queue, so a real queue only brings the examples.
            log_handover(f"the input of {scope.rstrip('/')}", reason)
            alone = v1.train.batch(
                row, 1, num_threads, capacity, dynamic_pad=True, shared_name=shared_name
            )
            rows = Evaluation([tensor[0] for tensor in alone], with_queues=True)

        def size_of(key: Any) -> Any:
            sizes = tf.cast(batch_size, tf.int64)
            return sizes[key] if size_per_bucket else sizes

        def batch_window(key: Any, window: Any) -> Any:
            return examples.batched(window, size_of(key), allow_smaller_final_batch)

        def with_bucket(_: Any, keys: Any, *batch: Any) -> Any:
            return tf.cast(keys[0], tf.int32), *batch

        def build() -> Any:
            kept = rows.running_ahead(num_threads).filter(lambda keep, *_: keep)
            # A function that only picks an argument costs tf.data no call.
            batches = kept.group_by_window(lambda _, key, *__: key, batch_window, None, size_of)
            return batches.map(with_bucket).prefetch(capacity)

        which, *batches = start(build, rows.light)
        if not size_per_bucket and not allow_smaller_final_batch:
            for batch, shape in zip(batches, examples.shapes, strict=True):
                batch.set_shape([tf.get_static_value(batch_size), *shape.as_list()])
        summarise(capacity)
        return which, examples.restored(batches)


def bucket_by_sequence_length(
    input_length: Any,
    tensors: Any,
    batch_size: Any,
    bucket_boundaries: Any,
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
    boundaries = list(bucket_boundaries)
    if not boundaries or boundaries != sorted(set(boundaries)):
        raise ValueError(f"bucket_boundaries must be increasing lengths, not {boundaries}")
    with v1.name_scope(name, "bucket_by_sequence_length", as_list(tensors)):
        with counted_as(_CHOOSING_OPS + (not tf.is_tensor(input_length))):
            length = tf.convert_to_tensor(input_length, tf.int32)
            which = tf.reduce_sum(tf.cast(length >= boundaries, tf.int32))
        _, (lengths, *batches) = bucket(
            [length, *as_list(tensors)],
            which,
            batch_size,
            len(boundaries) + 1,
            num_threads,
            capacity,
            bucket_capacities,
            None if shapes is None else [tf.TensorShape([]), *shapes],
            dynamic_pad,
            allow_smaller_final_batch,
            keep_input,
            shared_name,
        )
    if not isinstance(tensors, dict):
        return lengths, batches
    # As in TensorFlow 1, the value of a lone key comes in a list.
    values = [batches] if len(tensors) == 1 else batches
    return lengths, dict(zip(sorted(tensors, key=str), values, strict=True))
