"""The loss and small helpers of `tf.contrib.seq2seq`."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .own_losses import call_loss


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    """Weighted cross entropy of `[batch, time, classes]` logits."""
    averaged = [
        axis for axis, on in enumerate((average_across_batch, average_across_timesteps)) if on
    ]
    summed = [axis for axis, on in enumerate((sum_over_batch, sum_over_timesteps)) if on]
    if set(averaged) & set(summed):  # Of one axis averaged and one summed, the average counts.
        raise ValueError(
            "A loss is either averaged or summed; turn the average_across_* flags off."
        )
    with tf.name_scope(name or "sequence_loss"):
        logits, targets, weights = map(tf.convert_to_tensor, (logits, targets, weights))
        for tensor, rank in ((logits, 3), (targets, 2), (weights, 2)):
            tensor.shape.assert_has_rank(rank)
        entropy = softmax_loss_function or tf.nn.sparse_softmax_cross_entropy_with_logits
        flat_logits = tf.reshape(logits, [-1, tf.shape(logits)[2]])
        losses = call_loss(entropy, tf.reshape(targets, [-1]), flat_logits)
        losses *= tf.reshape(weights, [-1])
        # Over both axes the losses stay flat, which takes as many ops as it did.
        axes = None if len(averaged or summed) == 2 else averaged or summed
        if axes is not None:
            losses = tf.reshape(losses, tf.shape(logits)[:2])
        if averaged:
            total = tf.reduce_sum(weights, axes)
        elif summed:
            total = tf.cast(tf.math.count_nonzero(weights, axes), losses.dtype)
        else:
            return losses
        return tf.math.divide_no_nan(tf.reduce_sum(losses, axes), total)


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    with tf.name_scope(name or "tile_batch"):
        return tf.nest.map_structure(lambda tensor: tf.repeat(tensor, multiplier, axis=0), t)


def hardmax(logits: Any, name: str | None = None) -> Any:
    with tf.name_scope(name or "Hardmax"):
        logits = tf.convert_to_tensor(logits)
        depth = tf.compat.dimension_value(logits.shape[-1]) or tf.shape(logits)[-1]
        return tf.one_hot(tf.argmax(logits, -1), depth, dtype=logits.dtype)
