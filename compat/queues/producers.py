"""The input producers of `tf.train`."""

from typing import Any

import tensorflow as tf

from .dataset_queue import DatasetQueue
from .evaluation import Evaluation
from .handover import NeedsQueue, log_handover, require_private_graph_queue
from .seeding import counted_like_the_queue
from .streams import CHUNK, Stream, summarise

v1 = tf.compat.v1


@counted_like_the_queue
def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> Any:
    with v1.name_scope(name, "input_producer", [input_tensor]) as scope:
        rows = tf.convert_to_tensor(input_tensor, name="input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError(f"The rows of input_tensor need a fully defined shape, not {shape}")
        if num_epochs is not None and num_epochs <= 0:
            raise ValueError(f"num_epochs must be positive or None, not {num_epochs}")
        try:
            require_private_graph_queue(shared_name)
            if cancel_op is not None:
                raise NeedsQueue("only a queue runner runs its cancel_op")
            # The op that the queue used, so that a seed gives the order that it gave.
            epoch = tf.random.shuffle(rows, seed=seed) if shuffle else rows
            epochs = Evaluation([tf.ensure_shape(epoch, [None, *shape.as_list()])])
        except NeedsQueue as reason:
            log_handover(scope.rstrip("/"), reason)
            return v1.train.input_producer(
                rows, shape, num_epochs, shuffle, seed, capacity, shared_name, summary_name,
                scope, cancel_op,
            )  # fmt: skip
        count = -1 if num_epochs is None else int(num_epochs)
        stream = Stream(lambda: epochs.on_demand().take(count).unbatch().batch(CHUNK), epochs.light)
        if summary_name is not None:
            summarise(capacity)
        return DatasetQueue(stream, [tf.TensorSpec(shape, rows.dtype.base_dtype)], scope, capacity)


@counted_like_the_queue
def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> Any:
    with v1.name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = tf.convert_to_tensor(string_tensor, tf.string)
        empty = "string_input_producer requires a non-null input tensor"
        if strings.shape.num_elements() is None:
            with tf.control_dependencies([tf.debugging.Assert(tf.size(strings) > 0, [empty])]):
                strings = tf.identity(strings)
        elif strings.shape.num_elements() == 0:
            raise ValueError(empty)
        summary = f"fraction_of_{capacity}_full"
        queue = input_producer(
            strings, [], num_epochs, shuffle, seed, capacity, shared_name, summary, scope, cancel_op
        )
        queue.strings = strings
        return queue


@counted_like_the_queue
def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    with v1.name_scope(name, "input_producer", [limit]) as scope:
        summary = f"fraction_of_{capacity}_full"
        return input_producer(
            tf.range(limit), [], num_epochs, shuffle, seed, capacity, shared_name, summary, scope
        )


@counted_like_the_queue
def slice_input_producer(
    tensor_list: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Any]:
    with v1.name_scope(name, "input_producer", tensor_list):
        tensors = [tf.convert_to_tensor(tensor) for tensor in tensor_list]
        if not tensors:
            raise ValueError("slice_input_producer needs at least one tensor")
        length = tf.shape(tensors[0])[0]
        indices = range_input_producer(length, num_epochs, shuffle, seed, capacity, shared_name)
        index = indices.dequeue()
        return [tf.gather(tensor, index) for tensor in tensors]
