"""The continuous scalar distributions of `tf.contrib.distributions` that TensorFlow dropped."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.ops.distributions.gamma import Gamma

from .distribution_base import Parametric, checked, non_negative, positive

_log, _log1p, _lgamma = tf.math.log, tf.math.log1p, tf.math.lgamma


class _LocationScale(Parametric):
    """A subclass describes the standard distribution; `_draw` is its quantile function."""

    _IS_REPARAMETERIZED = True
    _ENTROPY: float
    _MEAN: float | None = 0.0
    _STDDEV: float | None

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        self.loc, self.scale = tf.identity(loc), checked(scale, validate_args, positive)
        dtype = tf.debugging.assert_same_float_dtype([self.loc, self.scale])
        self._shaped_by(self.loc, self.scale)
        super().__init__(
            dtype, validate_args, allow_nan_stats, name or type(self).__name__.strip("_")
        )

    @staticmethod
    def _param_shapes(sample_shape: Any) -> dict[str, Any]:
        return dict.fromkeys(("loc", "scale"), tf.convert_to_tensor(sample_shape, tf.int32))

    def _z(self, x: Any) -> Any:
        return (x - self.loc) / self.scale

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return self._quantile(self._uniform(n, seed))

    def _quantile(self, p: Any) -> Any:
        return self._draw(p) * self.scale + self.loc

    def _entropy(self) -> Any:
        return self._spread(self._ENTROPY + _log(self.scale))

    def _mode(self) -> Any:
        return self._spread(self.loc)

    def _mean(self) -> Any:
        return self._where_defined(
            self._MEAN is not None, self.loc + self.scale * (self._MEAN or 0)
        )

    def _stddev(self) -> Any:
        return self._where_defined(self._STDDEV is not None, self.scale * (self._STDDEV or 0))


class Logistic(_LocationScale):
    _ENTROPY, _STDDEV = 2.0, math.pi / math.sqrt(3)

    def _draw(self, p: Any) -> Any:
        return _log(p) - _log1p(-p)

    def _log_prob(self, x: Any) -> Any:
        return -self._z(x) - 2 * tf.nn.softplus(-self._z(x)) - _log(self.scale)

    def _cdf(self, x: Any) -> Any:
        return tf.sigmoid(self._z(x))

    def _log_cdf(self, x: Any) -> Any:
        return tf.math.log_sigmoid(self._z(x))

    def _survival_function(self, x: Any) -> Any:
        return tf.sigmoid(-self._z(x))

    def _log_survival_function(self, x: Any) -> Any:
        return tf.math.log_sigmoid(-self._z(x))


class Cauchy(_LocationScale):
    _ENTROPY, _MEAN, _STDDEV = math.log(4 * math.pi), None, None

    def _draw(self, p: Any) -> Any:
        return tf.tan(math.pi * (p - 0.5))

    def _log_prob(self, x: Any) -> Any:
        return -_log1p(tf.square(self._z(x))) - _log(math.pi * self.scale)

    def _cdf(self, x: Any) -> Any:
        return tf.atan(self._z(x)) / math.pi + 0.5


class _Gumbel(_LocationScale):
    _ENTROPY, _MEAN, _STDDEV = 1 + np.euler_gamma, np.euler_gamma, math.pi / math.sqrt(6)

    def _draw(self, p: Any) -> Any:
        return -_log(-_log(p))

    def _log_prob(self, x: Any) -> Any:
        return self._log_cdf(x) - self._z(x) - _log(self.scale)

    def _log_cdf(self, x: Any) -> Any:
        return -tf.exp(-self._z(x))


class HalfNormal(Parametric):
    _IS_REPARAMETERIZED = True

    def __init__(
        self,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "HalfNormal",
    ) -> None:
        self.scale = checked(scale, validate_args, positive)
        self._shaped_by(self.scale)
        super().__init__(self.scale.dtype, validate_args, allow_nan_stats, name)

    @staticmethod
    def _param_shapes(sample_shape: Any) -> dict[str, Any]:
        return {"scale": tf.convert_to_tensor(sample_shape, tf.int32)}

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return abs(tf.random.normal(self._shape_of(n), dtype=self.dtype, seed=seed) * self.scale)

    def _prob(self, x: Any) -> Any:
        height = math.sqrt(2 / math.pi) / self.scale * tf.cast(x >= 0, self.dtype)
        return height * tf.exp(-0.5 * tf.square(x / self.scale))

    def _cdf(self, x: Any) -> Any:
        return tf.math.erf(tf.nn.relu(x) / self.scale / math.sqrt(2))

    def _quantile(self, p: Any) -> Any:
        return math.sqrt(2) * self.scale * tf.math.erfinv(p)

    def _entropy(self) -> Any:
        return 0.5 * _log(math.pi / 2 * tf.square(self.scale)) + 0.5

    def _mean(self) -> Any:
        return self.scale * math.sqrt(2 / math.pi)

    def _mode(self) -> Any:
        return self._spread(0)

    def _variance(self) -> Any:
        return tf.square(self.scale) * (1 - 2 / math.pi)


class Chi2(Gamma):  # type: ignore[misc]
    def __init__(
        self, df: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Chi2"
    ) -> None:
        self.df = checked(df, validate_args, positive)
        settings = {
            "validate_args": validate_args,
            "allow_nan_stats": allow_nan_stats,
            "name": name,
        }
        super().__init__(self.df / 2, tf.constant(0.5, self.df.dtype), **settings)
        self._parameters = {"df": df, **settings}


class Chi2WithAbsDf(Chi2):
    def __init__(self, df: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(tf.floor(tf.abs(df)), *args, **kwargs)


class InverseGamma(Parametric):
    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "InverseGamma",
    ) -> None:
        both = [checked(given, validate_args, positive) for given in (concentration, rate)]
        self.concentration, self.rate = both
        self._shaped_by(*both)
        super().__init__(
            tf.debugging.assert_same_float_dtype(both), validate_args, allow_nan_stats, name
        )

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return 1 / tf.random.gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Any) -> Any:
        shape, x = self.concentration, checked(x, self.validate_args, positive)
        return shape * _log(self.rate) - _lgamma(shape) - (1 + shape) * _log(x) - self.rate / x

    def _cdf(self, x: Any) -> Any:
        return tf.math.igammac(
            self.concentration, self.rate / checked(x, self.validate_args, positive)
        )

    def _entropy(self) -> Any:
        shape = self.concentration
        return shape + _log(self.rate) + _lgamma(shape) - (1 + shape) * tf.math.digamma(shape)

    def _mean(self) -> Any:
        return self._where_defined(self.concentration > 1, self.rate / (self.concentration - 1))

    def _variance(self) -> Any:
        shape = self.concentration
        return self._where_defined(shape > 2, tf.square(self.rate / (shape - 1)) / (shape - 2))

    def _mode(self) -> Any:
        return self.rate / (1 + self.concentration)


class InverseGammaWithSoftplusConcentrationRate(InverseGamma):
    def __init__(self, concentration: Any, rate: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(tf.nn.softplus(concentration), tf.nn.softplus(rate), *args, **kwargs)


class Kumaraswamy(Parametric):
    _IS_REPARAMETERIZED = True

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Kumaraswamy",
    ) -> None:
        self._ab = [
            checked(given, validate_args, positive) for given in (concentration1, concentration0)
        ]
        self.concentration1, self.concentration0 = self._ab
        self._shaped_by(*self._ab)
        super().__init__(self.concentration1.dtype, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return self._quantile(self._uniform(n, seed))

    def _quantile(self, p: Any) -> Any:
        a, b = self._ab
        return tf.exp(_log1p(-tf.exp(_log1p(-p) / b)) / a)

    def _log_prob(self, x: Any) -> Any:
        (a, b), x = (
            self._ab,
            checked(x, self.validate_args, non_negative, lambda x: non_negative(1 - x)),
        )
        return _log(a) + _log(b) + (a - 1) * _log(x) + (b - 1) * _log1p(-(x**a))

    def _cdf(self, x: Any) -> Any:
        return 1 - (1 - x**self.concentration1) ** self.concentration0

    def _entropy(self) -> Any:
        """TF 1.15's formula, which is not the textbook's."""
        a, b = self._ab
        return 1 - 1 / a + (1 - 1 / b) * (tf.math.digamma(b + 1) + np.euler_gamma) + _log(a * b)

    def _moment(self, order: int) -> Any:
        a, b = self._ab
        return tf.exp(_lgamma(1 + order / a) + _lgamma(1 + b) - _lgamma(1 + order / a + b))

    def _mean(self) -> Any:
        return self._moment(1)

    def _variance(self) -> Any:
        return self._moment(2) - tf.square(self._moment(1))

    def _mode(self) -> Any:
        a, b = self._ab
        return self._where_defined((a > 1) & (b > 1), ((a - 1) / (a * b - 1)) ** (1 / a))
