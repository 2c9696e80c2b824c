"""One-hot categories of `tf.contrib.distributions`, and their Gumbel-softmax relaxations."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops.distributions.util import get_logits_and_probs

from .contrib_bijectors import Exp, Sigmoid
from .contrib_continuous import Logistic
from .contrib_transformed import TransformedDistribution
from .distribution_base import Parametric, checked, positive


class _Categories(Parametric):
    _EVENT_RANK = 1

    def _chances(self, logits: Any, probs: Any, validate_args: bool) -> None:
        self.logits, self.probs = get_logits_and_probs(logits, probs, True, validate_args)
        self.event_size = tf.shape(self.logits)[-1]
        self._shaped_by(self.logits)


class OneHotCategorical(_Categories):
    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = tf.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "OneHotCategorical",
    ) -> None:
        self._chances(logits, probs, validate_args)
        super().__init__(dtype, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        rows = tf.reshape(self.logits, [-1, self.event_size])
        chosen = tf.transpose(tf.random.categorical(rows, n, seed=seed))
        return tf.reshape(tf.one_hot(chosen, self.event_size, dtype=self.dtype), self._shape_of(n))

    def _log_prob(self, x: Any) -> Any:
        x = tf.stop_gradient(tf.cast(x, self.logits.dtype))
        return tf.reduce_sum(x * tf.nn.log_softmax(self.logits), -1)

    def _entropy(self) -> Any:
        return -tf.reduce_sum(self.probs * tf.nn.log_softmax(self.logits), -1)

    def _mode(self) -> Any:
        return self._spread(tf.one_hot(tf.argmax(self.logits, -1), self.event_size))

    def _variance(self) -> Any:
        return self.probs * (1 - self.probs)

    def _covariance(self) -> Any:
        return tf.linalg.diag(self.probs) - self.probs[..., None] * self.probs[..., None, :]


def _divergence(a: Any, b: Any, name: str | None = None) -> Any:
    gaps = tf.nn.log_softmax(a.logits) - tf.nn.log_softmax(b.logits)
    return tf.reduce_sum(tf.nn.softmax(a.logits) * gaps, -1)


tf.compat.v1.distributions.RegisterKL(OneHotCategorical, OneHotCategorical)(_divergence)


class ExpRelaxedOneHotCategorical(_Categories):
    """The logarithm of a Gumbel-softmax sample."""

    _IS_REPARAMETERIZED = True

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "ExpRelaxedOneHotCategorical",
    ) -> None:
        self._chances(logits, probs, validate_args)
        dtype = dtype or self.logits.dtype
        self.temperature = checked(tf.cast(temperature, dtype), validate_args, positive)
        super().__init__(dtype, validate_args, allow_nan_stats, name)

    def _by_row(self, x: Any, combine: Any) -> Any:
        """The temperatures are one, or one for each row."""
        rows = combine(tf.reshape(x, [-1, self.event_size]), tf.reshape(self.temperature, [-1, 1]))
        return tf.reshape(rows, tf.shape(x))

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        noisy = self.logits - tf.math.log(-tf.math.log(self._uniform(n, seed)))
        return tf.nn.log_softmax(self._by_row(noisy, tf.divide))

    def _log_prob(self, x: Any) -> Any:
        size, logits = tf.cast(self.event_size, self.dtype), self.logits
        shares = tf.nn.log_softmax(logits - self._by_row(x + tf.zeros_like(logits), tf.multiply))
        constant = tf.math.lgamma(size) + (size - 1) * tf.math.log(self.temperature)
        totals = tf.reduce_sum(shares, -1)
        return tf.reshape(tf.reshape(totals, [-1]) + tf.reshape(constant, [-1]), tf.shape(totals))


class RelaxedOneHotCategorical(TransformedDistribution):
    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedOneHotCategorical",
    ) -> None:
        given = temperature, logits, probs, dtype, validate_args, allow_nan_stats
        super().__init__(ExpRelaxedOneHotCategorical(*given), Exp(), name=name)


class RelaxedBernoulli(TransformedDistribution):
    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedBernoulli",
    ) -> None:
        self.temperature = heat = checked(temperature, validate_args, positive)
        self.logits, self.probs = get_logits_and_probs(logits, probs, validate_args=validate_args)
        logistic = Logistic(self.logits / heat, 1 / heat, validate_args, allow_nan_stats)
        super().__init__(logistic, Sigmoid(), validate_args=validate_args, name=name)
