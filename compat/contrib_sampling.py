"""Resampling, rejection sampling and stratified batches of `tf.contrib.training`."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.training.moving_averages import assign_moving_average

from .queues.batching import batch, maybe_batch

_SMOOTHING = 10  # Each class starts as if it had been seen so often.


def resample_at_rate(
    inputs: Any, rates: Any, scope: Any = None, seed: Any = None, back_prop: bool = False
) -> list[Any]:
    """Repeats each row a Poisson-distributed number of times."""
    with tf.compat.v1.name_scope(scope, "resample_at_rate"):
        rates = tf.convert_to_tensor(rates)
        counts = tf.cast(tf.random.poisson([], rates, rates.dtype, seed), tf.int32)
        rows = tf.repeat(tf.range(tf.size(counts)), counts)
        return [tf.gather(tensor, rows) for tensor in inputs]


def weighted_resample(
    inputs: Any,
    weights: Any,
    overall_rate: Any,
    scope: Any = None,
    mean_decay: float = 0.999,
    seed: Any = None,
) -> tuple[list[Any], Any]:
    """The resampled inputs and their rates, which follow the weights over their running mean."""
    with tf.compat.v1.name_scope(scope, "weighted_resample"):
        with tf.compat.v1.variable_scope(scope, "estimate_mean", inputs):
            zero = tf.zeros([], weights.dtype)
            kept = tf.compat.v1.get_local_variable("estimated_mean", None, weights.dtype, zero)
            mean = assign_moving_average(kept, tf.reduce_mean(weights), mean_decay)
        rates = weights * overall_rate / mean
        rates, *resampled = resample_at_rate([rates, *inputs], rates, seed=seed)
        return resampled, rates


def _as_list(batched: Any) -> list[Any]:
    return batched if isinstance(batched, list) else [batched]


def _one_by_one(tensors: list[Any], threads: int, capacity: int) -> list[Any]:
    return [rows[0] for rows in _as_list(batch(tensors, 1, threads, capacity, enqueue_many=True))]


def _accepted(example: list[Any], chance: Any, size: Any, threads: int) -> list[Any]:
    return _as_list(maybe_batch(example, tf.random.uniform([]) < chance, size, threads))


def rejection_sample(
    tensors: Any,
    accept_prob_fn: Any,
    batch_size: Any,
    queue_threads: int = 1,
    enqueue_many: bool = False,
    prebatch_capacity: int = 16,
    prebatch_threads: int = 1,
    runtime_checks: bool = False,
    name: str | None = None,
) -> list[Any]:
    with tf.compat.v1.variable_scope(name, "rejection_sample", tensors):
        example = list(map(tf.convert_to_tensor, tensors))
        if enqueue_many:
            example = _one_by_one(example, prebatch_threads, prebatch_capacity)
        chance = tf.convert_to_tensor(accept_prob_fn(example))
        if runtime_checks:
            with tf.control_dependencies([tf.Assert((chance >= 0) & (chance <= 1), [chance])]):
                chance = tf.identity(chance, "prob_with_checks")
        return _accepted(example, chance, batch_size, queue_threads)


def _shares_so_far(labels: Any, classes: int) -> Any:
    seen = tf.compat.v1.Variable([_SMOOTHING] * classes, False, name="class_count", dtype=tf.int64)
    seen = seen.assign_add(tf.reduce_sum(tf.one_hot(labels, classes, dtype=tf.int64), 0)) + 0
    return tf.cast(seen / tf.reduce_sum(seen), tf.float32)


def stratified_sample(
    tensors: Any,
    labels: Any,
    target_probs: Any,
    batch_size: Any,
    init_probs: Any = None,
    enqueue_many: bool = False,
    queue_capacity: int = 16,
    threads_per_queue: int = 1,
    name: str | None = None,
) -> tuple[list[Any], Any]:
    """Drops examples so that the classes come in the shares of `target_probs`."""
    with tf.compat.v1.name_scope(name, "stratified_sample"):
        rows = [tf.convert_to_tensor(tensor) for tensor in (*tensors, labels)]
        rows = rows if enqueue_many else [tensor[None] for tensor in rows]
        wanted = tf.convert_to_tensor(target_probs, tf.float32)
        wanted.shape.with_rank(1).assert_is_fully_defined()
        rows[-1].shape.assert_has_rank(1)
        if init_probs is None:
            init_probs = _shares_so_far(rows[-1], wanted.shape.num_elements())
        given = tf.ensure_shape(tf.convert_to_tensor(init_probs, tf.float32), wanted.shape)
        both = tf.stack([given, wanted])
        are_shares = tf.reduce_all(both >= 0) & tf.reduce_all(
            abs(tf.reduce_sum(both, 1) - 1) < 1e-6
        )
        can_be_met = are_shares & tf.reduce_all((given > 0) | tf.equal(wanted, 0))
        with tf.control_dependencies(
            [tf.Assert(can_be_met, ["Cannot turn", given, "into", wanted])]
        ):
            ratios = tf.math.divide_no_nan(wanted, given)
        example = _one_by_one(rows, threads_per_queue, queue_capacity)
        chance = tf.gather(ratios / tf.reduce_max(ratios), example[-1])
        *data, classes = _accepted(example, chance, batch_size, threads_per_queue)
        return data, classes
