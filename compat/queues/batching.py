"""The eight batching functions of `tf.train`."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .dataset_queue import static_int
from .examples import Examples, as_list
from .handover import NeedsQueue, log_handover, require_private_graph_queue
from .seeding import counted_like_the_queue
from .streams import merge, start, summarise

v1 = tf.compat.v1


@counted_like_the_queue
def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    return _batch_or_hand_over(v1.train.batch, **locals())


@counted_like_the_queue
def maybe_batch(
    tensors: Any,
    keep_input: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    return _batch_or_hand_over(v1.train.maybe_batch, **locals())


@counted_like_the_queue
def batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    return _batch_or_hand_over(v1.train.batch_join, **locals())


@counted_like_the_queue
def maybe_batch_join(
    tensors_list: Any,
    keep_input: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    return _batch_or_hand_over(v1.train.maybe_batch_join, **locals())


@counted_like_the_queue
def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    return _batch_or_hand_over(v1.train.shuffle_batch, **locals())


@counted_like_the_queue
def maybe_shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    return _batch_or_hand_over(v1.train.maybe_shuffle_batch, **locals())


@counted_like_the_queue
def shuffle_batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    return _batch_or_hand_over(v1.train.shuffle_batch_join, **locals())


@counted_like_the_queue
def maybe_shuffle_batch_join(
    tensors_list: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    return _batch_or_hand_over(v1.train.maybe_shuffle_batch_join, **locals())


def _batch_or_hand_over(real: Callable[..., Any], name: str | None, **arguments: Any) -> Any:
    inputs = arguments["tensors_list"] if "tensors_list" in arguments else [arguments["tensors"]]
    keys = {frozenset(tensors) if isinstance(tensors, dict) else None for tensors in inputs}
    if len(keys) > 1:
        raise ValueError("The inputs of a join must all be lists, or must have the same keys")
    values = [tensor for tensors in inputs for tensor in as_list(tensors)]
    # The queue's own scope: a variable called "batch" must still become "batch_1".
    with v1.name_scope(name, real.__name__.removeprefix("maybe_"), values) as scope:
        try:
            return _batch(inputs, scope, **arguments)
        except NeedsQueue as reason:
            log_handover(scope.rstrip("/"), reason)
            return real(name=scope, **arguments)


def _batch(
    inputs: list[Any],
    scope: str,
    *,
    batch_size: Any,
    capacity: int,
    enqueue_many: bool,
    shapes: Any,
    allow_smaller_final_batch: bool,
    shared_name: str | None,
    keep_input: Any = True,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    min_after_dequeue: int | None = None,
    seed: int | None = None,
    **_: Any,
) -> Any:
    require_private_graph_queue(shared_name)
    size = static_int(batch_size)
    if size is None:
        raise NeedsQueue("its batch size is known only at run time")
    if not inputs:
        raise ValueError("A joined batch needs at least one input")
    if min_after_dequeue is not None and capacity <= min_after_dequeue:
        raise ValueError(f"capacity {capacity} must exceed min_after_dequeue {min_after_dequeue}")
    first = Examples(inputs[0], keep_input, enqueue_many, shapes)
    if not dynamic_pad:
        first.require_known_shapes()
    joined = [
        first,
        *(Examples(other, keep_input, enqueue_many, first.shapes) for other in inputs[1:]),
    ]
    evaluations = [examples.evaluation() for examples in joined]

    def build() -> Any:
        pairs = zip(joined, evaluations, strict=True)
        dataset = merge([examples.dataset(each, num_threads) for examples, each in pairs])
        if min_after_dequeue is None:
            ahead = max(int(capacity) // size, 1)
        else:
            # A queue that kept up with its consumer was full, and chose among all that it held.
            dataset, ahead = dataset.shuffle(int(capacity), seed), 2
        return first.batched(dataset, size, allow_smaller_final_batch).prefetch(ahead)

    batches = start(build, not enqueue_many and all(each.light for each in evaluations))
    summarise(capacity)
    # Named as the dequeue op was, for programs that feed or fetch "batch:0".
    return first.restored(tf.identity_n(batches, scope))
