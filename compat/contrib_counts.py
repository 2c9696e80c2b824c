"""The distributions of `tf.contrib.distributions` over counts, and over a single point."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops.distributions.util import gen_new_seed, get_logits_and_probs

from .distribution_base import Parametric, checked, non_negative, positive, whole

_log, _log1p, _lgamma = tf.math.log, tf.math.log1p, tf.math.lgamma


class _Counts(Parametric):
    def _count(self, x: Any) -> Any:
        return checked(x, self.validate_args, non_negative, whole)


class Poisson(_Counts):
    def __init__(
        self,
        rate: Any = None,
        log_rate: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Poisson",
    ) -> None:
        if (rate is None) == (log_rate is None):
            raise ValueError("Must specify exactly one of `rate` and `log_rate`.")
        self.rate = tf.exp(log_rate) if rate is None else checked(rate, validate_args, positive)
        self.log_rate = _log(self.rate) if log_rate is None else tf.convert_to_tensor(log_rate)
        self._shaped_by(self.rate)
        super().__init__(self.rate.dtype, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return tf.random.poisson([n], self.rate, self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        return self._count(x) * self.log_rate - _lgamma(1 + x) - self.rate

    def _cdf(self, x: Any) -> Any:
        return tf.math.igammac(1 + self._count(x), self.rate)

    def _mean(self) -> Any:
        return tf.identity(self.rate)

    def _variance(self) -> Any:
        return self._mean()

    def _mode(self) -> Any:
        return tf.floor(self.rate)


class _Trials(_Counts):
    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        self.logits, self.probs = get_logits_and_probs(logits, probs, validate_args=validate_args)
        self.total_count = checked(total_count, validate_args, *self._COUNT_CHECKS)
        self._shaped_by(self.total_count, self.probs)
        super().__init__(
            self.probs.dtype, validate_args, allow_nan_stats, name or type(self).__name__
        )


def _incomplete_beta(*given: Any) -> Any:
    """The op does not broadcast."""
    zeros = sum(map(tf.zeros_like, given))
    return tf.math.betainc(*(tensor + zeros for tensor in given))


class Binomial(_Trials):
    _COUNT_CHECKS = non_negative, whole

    def _rest(self, x: Any) -> Any:
        return checked(self.total_count - self._count(x), self.validate_args, non_negative)

    def _log_prob(self, x: Any) -> Any:
        rest = self._rest(x)
        ways = _lgamma(1 + self.total_count) - _lgamma(1 + x) - _lgamma(1 + rest)
        return ways + x * _log(self.probs) + rest * _log1p(-self.probs)

    def _cdf(self, x: Any) -> Any:
        rest, one = self._rest(x), tf.ones([], self.dtype)
        is_all = tf.equal(rest, 0)
        return tf.where(
            is_all, one, _incomplete_beta(tf.where(is_all, one, rest), x + 1, 1 - self.probs)
        )

    def _mean(self) -> Any:
        return self.total_count * self.probs

    def _variance(self) -> Any:
        return self._mean() * (1 - self.probs)

    def _mode(self) -> Any:
        return tf.floor((1 + self.total_count) * self.probs)


class NegativeBinomial(_Trials):
    """The successes before `total_count` failures."""

    _COUNT_CHECKS = (positive,)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        rates = tf.random.gamma([n], self.total_count, tf.exp(-self.logits), self.dtype, seed)
        return tf.random.poisson([], rates, self.dtype, gen_new_seed(seed, "negative_binom"))

    def _log_prob(self, x: Any) -> Any:
        x, failures = self._count(x), self.total_count
        ways = _lgamma(failures + x) - _lgamma(1 + x) - _lgamma(failures)
        return ways - failures * tf.nn.softplus(self.logits) - x * tf.nn.softplus(-self.logits)

    def _cdf(self, x: Any) -> Any:
        return _incomplete_beta(self.total_count, 1 + self._count(x), tf.sigmoid(-self.logits))

    def _mean(self) -> Any:
        return self.total_count * tf.exp(self.logits)

    def _variance(self) -> Any:
        return self._mean() / tf.sigmoid(-self.logits)

    def _mode(self) -> Any:
        return tf.floor(tf.nn.relu(self.total_count - 1) * tf.exp(self.logits))


class Geometric(_Counts):
    """The failures before the first success."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Geometric",
    ) -> None:
        self.logits, probs = get_logits_and_probs(logits, probs, validate_args=validate_args)
        self.probs = checked(probs, validate_args, positive)
        self._shaped_by(self.probs)
        super().__init__(self.probs.dtype, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return tf.floor(_log(self._uniform(n, seed)) / _log1p(-self.probs))

    def _log_prob(self, x: Any) -> Any:
        return tf.math.xlog1py(tf.floor(self._count(x)), -self.probs) + _log(self.probs)

    def _cdf(self, x: Any) -> Any:
        tries = tf.nn.relu(1 + tf.floor(self._count(x)))
        return -tf.math.expm1(tf.math.xlog1py(tries, -self.probs))

    def _entropy(self) -> Any:
        probs = checked(self.probs, self.validate_args, lambda probs: positive(1 - probs))
        return tf.nn.softplus(self.logits) / probs - self.logits

    def _mean(self) -> Any:
        return tf.exp(-self.logits)

    def _variance(self) -> Any:
        return self._mean() / self.probs

    def _mode(self) -> Any:
        return self._spread(0)


class Deterministic(Parametric):
    """All mass is at `loc`, give or take the tolerances."""

    def __init__(
        self,
        loc: Any,
        atol: Any = None,
        rtol: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        self.loc = tf.convert_to_tensor(loc)
        self.atol, self.rtol = (
            checked(
                tf.cast(0 if given is None else given, self.loc.dtype), validate_args, non_negative
            )
            for given in (atol, rtol)
        )
        self._slack = self.atol if rtol is None else self.atol + self.rtol * abs(self.loc)
        self._shaped_by(self.loc)
        super().__init__(
            self.loc.dtype, validate_args, allow_nan_stats, name or type(self).__name__
        )

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return tf.broadcast_to(self.loc, self._shape_of(n))

    def _prob(self, x: Any) -> Any:
        is_near = abs(x - self.loc) <= self._slack
        return tf.cast(tf.reduce_all(is_near, -1) if self._EVENT_RANK else is_near, self.dtype)

    def _cdf(self, x: Any) -> Any:
        return tf.cast(x >= self.loc - self._slack, self.dtype)

    def _entropy(self) -> Any:
        return tf.zeros(self.batch_shape_tensor(), self.dtype)

    def _mean(self) -> Any:
        return tf.identity(self.loc)

    def _mode(self) -> Any:
        return self._mean()

    def _variance(self) -> Any:
        return tf.zeros_like(self.loc)


class VectorDeterministic(Deterministic):
    _EVENT_RANK = 1
