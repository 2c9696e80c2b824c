"""`tf.contrib.sparsemax`: the projection on the simplex (Martins and Astudillo, 2016)."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def sparsemax(logits: Any, name: str | None = None) -> Any:
    """A row with NaN or +inf, or with nothing but -inf, comes out as NaN."""
    with tf.compat.v1.name_scope(name, "sparsemax", [logits]):
        logits = tf.convert_to_tensor(logits)
        size = tf.shape(logits)[1]
        ranked = tf.math.top_k(logits, size).values
        totals, ranks = tf.cumsum(ranked, 1), tf.cast(tf.range(1, size + 1), logits.dtype)
        kept = tf.math.count_nonzero(1 + ranks * ranked > totals, 1, True, tf.int32)
        total = tf.gather(totals, tf.maximum(kept, 1) - 1, batch_dims=1)
        shares = tf.nn.relu(logits - (total - 1) / tf.cast(kept, logits.dtype))
        is_undefined = tf.equal(kept, 0) | tf.math.is_nan(totals[:, -1:])
        return tf.where(is_undefined, tf.cast(float("nan"), logits.dtype), shares)


def sparsemax_loss(logits: Any, sparsemax: Any, labels: Any, name: str | None = None) -> Any:
    with tf.compat.v1.name_scope(name, "sparsemax_loss", [logits, sparsemax, labels]):
        logits, shares, labels = map(tf.convert_to_tensor, (logits, sparsemax, labels))
        zero = tf.zeros_like(logits)
        support = tf.where(shares <= 0, zero, shares * (logits - 0.5 * shares))
        is_ruled_out = tf.equal(labels, 0) & tf.math.is_inf(logits)
        wanted = tf.where(is_ruled_out, zero, labels * (0.5 * labels - logits))
        return tf.reduce_sum(support + wanted, 1)
