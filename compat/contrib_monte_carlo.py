"""`tf.contrib.bayesflow.monte_carlo`: expectations that are estimated from samples."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def expectation(
    f: Any,
    samples: Any,
    log_prob: Any = None,
    use_reparametrization: bool = True,
    axis: Any = 0,
    keep_dims: bool = False,
    name: str | None = None,
) -> Any:
    """The mean of `f`. Without reparametrization, its gradient is the score-function estimate."""
    if not callable(f) or not (use_reparametrization or callable(log_prob)):
        raise ValueError("`f` must be callable, and without reparametrization so must `log_prob`.")
    with tf.compat.v1.name_scope(name, "expectation"):
        if use_reparametrization:
            return tf.reduce_mean(f(samples), axis, keep_dims)
        fixed = tf.stop_gradient(samples)
        score, values = log_prob(fixed), f(fixed)
        zero_with_gradient = tf.stop_gradient(values) * (score - tf.stop_gradient(score))
        return tf.reduce_mean(values + zero_with_gradient, axis, keep_dims)


def _draws(distribution: Any, z: Any, n: Any, seed: Any) -> Any:
    if (n is None) == (z is None):
        raise ValueError('Give exactly one of "n" and "z".')
    return tf.convert_to_tensor(z) if n is None else distribution.sample(n, seed=seed)


def _log_mean_exp(logs: Any) -> Any:
    return tf.reduce_logsumexp(logs, 0) - tf.math.log(tf.cast(tf.shape(logs)[0], logs.dtype))


def expectation_importance_sampler_logspace(
    log_f: Any,
    log_p: Any,
    sampling_dist_q: Any,
    z: Any = None,
    n: Any = None,
    seed: Any = None,
    name: str = "expectation_importance_sampler_logspace",
) -> Any:
    with tf.name_scope(name):
        z = _draws(sampling_dist_q, z, n, seed)
        return _log_mean_exp(log_f(z) + log_p(z) - sampling_dist_q.log_prob(z))


def expectation_importance_sampler(
    f: Any,
    log_p: Any,
    sampling_dist_q: Any,
    z: Any = None,
    n: Any = None,
    seed: Any = None,
    name: str = "expectation_importance_sampler",
) -> Any:
    """Averages the two signs of `f` apart, each in log space."""
    with tf.name_scope(name):
        z = _draws(sampling_dist_q, z, n, seed)
        log_weights, values = log_p(z) - sampling_dist_q.log_prob(z), f(z)
        above, below = (tf.math.log1p(tf.nn.relu(side)) + log_weights for side in (values, -values))
        return tf.exp(_log_mean_exp(above)) - tf.exp(_log_mean_exp(below))
