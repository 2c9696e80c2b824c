"""The sample statistics, conjugate priors and seed stream of `tf.contrib.distributions`."""

from __future__ import annotations

import hashlib
from typing import Any

import numpy as np
import tensorflow as tf

from .distribution_base import checked, non_negative

# The place counts from the largest value.
_ROUNDINGS = {"lower": tf.math.ceil, "higher": tf.floor, "nearest": tf.round}


def percentile(
    x: Any,
    q: Any,
    axis: Any = None,
    interpolation: str | None = None,
    keep_dims: bool = False,
    validate_args: bool = False,
    name: str | None = None,
) -> Any:
    """Always one of the values: there is no averaging between two."""
    if (rounded := _ROUNDINGS.get(interpolation or "nearest")) is None:
        raise ValueError(f"interpolation must be one of {', '.join(_ROUNDINGS)}.")
    with tf.name_scope(name or "percentile"):
        x, q = tf.convert_to_tensor(x), tf.cast(q, tf.float64)
        q.shape.assert_has_rank(0)
        q = checked(q, validate_args, non_negative, lambda q: non_negative(100 - q))
        if axis is None:
            rows, kept = tf.reshape(x, [-1]), tf.ones([tf.rank(x)], tf.int32)
        else:
            axes = [int(one) % x.shape.rank for one in np.ravel(tf.get_static_value(axis))]
            others = [one for one in range(x.shape.rank) if one not in axes]
            sizes = [size or tf.shape(x)[one] for one, size in enumerate(x.shape.as_list())]
            rows = tf.reshape(tf.transpose(x, others + axes), [*(sizes[one] for one in others), -1])
            kept = [1 if one in axes else size for one, size in enumerate(sizes)]
        count = tf.shape(rows)[-1]
        place = tf.cast(rounded(tf.cast(count - 1, tf.float64) * (1 - q / 100)), tf.int32)
        value = tf.math.top_k(rows, count).values[..., tf.clip_by_value(place, 0, count - 1)]
        return tf.reshape(value, kept) if keep_dims else value


def auto_correlation(
    x: Any,
    axis: int = -1,
    max_lags: Any = None,
    center: bool = True,
    normalize: bool = True,
    name: str = "auto_correlation",
) -> Any:
    """For each lag, the mean product of the values that lie so far apart."""
    with tf.name_scope(name):
        x = tf.convert_to_tensor(x)
        order = list(range(x.shape.rank))
        order[axis], order[-1] = order[-1], order[axis]
        series = tf.transpose(x, order)
        series -= tf.reduce_mean(series, -1, keepdims=True) if center else 0
        length = series.shape.as_list()[-1] or tf.shape(series)[-1]
        padded = tf.concat([series, tf.zeros_like(series)], -1)  # So that nothing wraps around.
        spectrum = tf.signal.fft(tf.cast(padded, tf.complex128))
        sums = tf.cast(tf.signal.ifft(spectrum * tf.math.conj(spectrum)), x.dtype)[..., :length]
        means = sums / tf.cast(tf.range(length, 0, -1), x.dtype)
        means = means if max_lags is None else means[..., : max_lags + 1]
        return tf.transpose(means / means[..., :1] if normalize else means, order)


def normal_conjugates_known_scale_posterior(prior: Any, scale: Any, s: Any, n: Any) -> Any:
    """What is known of a mean after `n` observations whose sum is `s`."""
    own, observed = 1 / tf.square(prior.scale), 1 / tf.square(scale)
    precision = own + tf.cast(n, prior.dtype) * observed
    mean = (prior.loc * own + s * observed) / precision
    return tf.compat.v1.distributions.Normal(mean, tf.math.rsqrt(precision))


def normal_conjugates_known_scale_predictive(prior: Any, scale: Any, s: Any, n: Any) -> Any:
    mean = normal_conjugates_known_scale_posterior(prior, scale, s, n)
    return tf.compat.v1.distributions.Normal(mean.loc, tf.sqrt(mean.variance() + tf.square(scale)))


class SeedStream:
    """Each call gives another seed, or None if there was none to begin with."""

    def __init__(self, seed: Any, salt: str) -> None:
        self.original_seed: Any = getattr(seed, "original_seed", seed)
        self.salt, self._calls = salt, 0

    def __call__(self) -> int | None:
        self._calls += 1
        digest = hashlib.sha512(str((self.original_seed, self._calls, self.salt)).encode()).digest()
        return None if self.original_seed is None else int.from_bytes(digest, "big")
