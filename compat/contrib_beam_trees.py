"""`gather_tree` of `tf.contrib.seq2seq` in stock ops: whole beams from each step's parents."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .sequence_sizes import of_rank

_v1 = tf.compat.v1


def _steps_within(lengths: Any, parent_ids: Any) -> Any:
    """Which of the `[time, batch, beam]` steps count, for lengths that broadcast to the beams."""
    return tf.range(tf.shape(parent_ids)[0])[:, None, None] < tf.cast(lengths, tf.int32)


def _ancestors(parent_ids: Any, counts: Any) -> tuple[Any, Any]:
    """The place that each final beam had at each step, and the places `[1, batch, beam]` in order.

    A parent that is no beam raises an `InvalidArgumentError` on a CPU.
    """
    steps, rows, width = tf.unstack(tf.shape(parent_ids))
    places = tf.broadcast_to(tf.range(width), [1, rows, width])
    links = tf.concat([tf.where(counts, parent_ids, places)[1:], places], 0)

    def back(later: Any, parents: Any) -> Any:
        return tf.ensure_shape(tf.gather(parents, later, batch_dims=1), later.shape)

    return tf.scan(back, links, places[0], reverse=True)[:steps], places


def gather_tree(
    step_ids: Any, parent_ids: Any, max_sequence_lengths: Any, end_token: Any, name: Any = None
) -> Any:
    """The `[time, batch, beam]` symbols of each final beam, padded with the end token."""
    with _v1.name_scope(name, "GatherTree") as scope:
        step_ids, parent_ids = (tf.cast(ids, tf.int32) for ids in (step_ids, parent_ids))
        shape = step_ids.shape.merge_with(parent_ids.shape).with_rank(3)
        end = tf.cast(end_token, tf.int32)
        counts = _steps_within(tf.expand_dims(max_sequence_lengths, 1), parent_ids)
        symbols = tf.gather(step_ids, _ancestors(parent_ids, counts)[0], batch_dims=2)
        ends_before = tf.cumsum(tf.cast(tf.equal(symbols, end), tf.int32), exclusive=True)
        beams = tf.where(counts & tf.equal(ends_before, 0), symbols, end)
        return tf.ensure_shape(beams, shape, scope)


def gather_tree_from_array(t: Any, parent_ids: Any, sequence_length: Any) -> Any:
    """Sorts values of each step by final beam. Batch and beam may be one axis of `t`, or two."""
    t, parent_ids = tf.convert_to_tensor(t), tf.cast(parent_ids, tf.int32)
    lengths = of_rank(sequence_length, (2,), "sequence_length")
    longest = tf.reduce_max(lengths, 1, keepdims=True)
    ancestors, places = _ancestors(parent_ids, _steps_within(longest, parent_ids))
    sources = tf.where(_steps_within(lengths, parent_ids), ancestors, places)
    by_beam = tf.reshape(t, tf.concat([tf.shape(parent_ids), [-1]], 0))
    return tf.reshape(tf.gather(by_beam, sources, batch_dims=2), tf.shape(t))
