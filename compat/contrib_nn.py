"""The dropout, activation and sampled losses of `tf.contrib.nn`."""

from __future__ import annotations

import numbers
from typing import Any

import tensorflow as tf

_nn = tf.compat.v1.nn
_SELU_FLOOR = -1.7580993408473766


def alpha_dropout(
    x: Any, keep_prob: Any, noise_shape: Any = None, seed: Any = None, name: str | None = None
) -> Any:
    """Dropout that keeps the mean and variance of SELU units (Klambauer et al., 2017)."""
    if isinstance(keep_prob, numbers.Real) and not 0 < float(keep_prob) <= 1:
        raise ValueError(f"keep_prob must be in (0, 1], but is {keep_prob}.")
    with tf.compat.v1.name_scope(name, "alpha_dropout", [x]):
        x = tf.convert_to_tensor(x)
        keep = tf.convert_to_tensor(keep_prob, x.dtype)
        keep.shape.assert_has_rank(0)
        if tf.get_static_value(keep) == 1:
            return x
        shape = tf.shape(x) if noise_shape is None else noise_shape
        kept = tf.cast(tf.random.uniform(shape, dtype=x.dtype, seed=seed) >= 1 - keep, x.dtype)
        scale = tf.math.rsqrt(keep + keep * (1 - keep) * _SELU_FLOOR**2)
        return scale * (x * kept + _SELU_FLOOR * (keep - kept))


def scaled_softplus(x: Any, alpha: Any, clip: Any = None, name: str | None = None) -> Any:
    with tf.compat.v1.name_scope(name, "scaled_softplus", [x, alpha]):
        x = tf.convert_to_tensor(x)
        alpha = tf.convert_to_tensor(alpha, x.dtype)
        soft = alpha * tf.nn.softplus(x / alpha)
        return soft if clip is None else tf.minimum(tf.convert_to_tensor(clip, x.dtype), soft)


def deprecated_flipped_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, dim: int = -1, name: str | None = None
) -> Any:
    return _nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, dim=dim, name=name)


def deprecated_flipped_sparse_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, name: str | None = None
) -> Any:
    return _nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name=name)


def deprecated_flipped_sigmoid_cross_entropy_with_logits(
    logits: Any, targets: Any, name: str | None = None
) -> Any:
    return _nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name=name)


def sampled_sparse_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_sparse_softmax_loss",
) -> Any:
    """`sampled_softmax_loss` with one true class."""
    return _nn.sampled_softmax_loss(
        *(weights, biases, labels, inputs, num_sampled, num_classes, 1, sampled_values),
        *(remove_accidental_hits, partition_strategy, name),
    )


def rank_sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_resampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    resampling_temperature: Any,
    remove_accidental_hits: bool,
    partition_strategy: str,
    name: str | None = None,
) -> Any:
    """A sampled softmax over those candidates that score highest on this batch."""
    if not num_resampled < num_sampled <= num_classes:
        raise ValueError("It must hold that num_resampled < num_sampled <= num_classes.")
    if partition_strategy not in ("div", "mod"):
        raise ValueError(f"unsupported partition_strategy ({partition_strategy})")
    with tf.compat.v1.name_scope(name, "rank_sampled_softmax_loss") as scope:
        candidates, true_counts, counts = map(
            tf.stop_gradient,
            sampled_values
            or _nn.learned_unigram_candidate_sampler(
                labels, num_true, num_sampled, True, num_classes
            ),
        )
        candidates = tf.cast(candidates, tf.int64)
        rows = _nn.embedding_lookup(weights, candidates, partition_strategy)
        offsets = tf.reshape(_nn.embedding_lookup(biases, candidates, partition_strategy), [-1, 1])
        logits = (tf.matmul(rows, inputs, transpose_b=True) + offsets) / resampling_temperature
        best = tf.math.top_k(tf.reduce_logsumexp(logits, 1), num_resampled, sorted=False).indices
        chosen = tf.gather(candidates, best), true_counts, tf.gather(counts, best)
        return _nn.sampled_softmax_loss(
            *(weights, biases, labels, inputs, num_resampled, num_classes, num_true, chosen),
            *(remove_accidental_hits, partition_strategy, scope),
        )
