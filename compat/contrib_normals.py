"""The multivariate normal distributions of `tf.contrib.distributions`."""

from __future__ import annotations

import math
from typing import Any

import tensorflow as tf

from .distribution_base import Parametric, checked, optional
from .scale_operators import applied, is_diagonal, perturbed, scale_operator, solved

_HALF_LOG_TAU = 0.5 * math.log(math.tau)


class MultivariateNormalLinearOperator(Parametric):
    """`loc + scale @ noise`. Spreads have the batch shape of the scale alone."""

    _IS_REPARAMETERIZED, _EVENT_RANK = True, 1

    def __init__(
        self,
        loc: Any = None,
        scale: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalLinearOperator",
    ) -> None:
        self.loc, self.scale = optional(loc), scale
        self._shaped_by(scale.diag_part(), *([] if loc is None else [self.loc]))
        super().__init__(scale.dtype, validate_args, allow_nan_stats, name)

    def _guarded(self, value: Any) -> Any:
        return checked(value, self.validate_args, lambda _: self.scale.assert_non_singular())

    def _log_normalizer(self) -> Any:
        size = tf.cast(self.event_shape_tensor()[0], self.dtype)
        return self.scale.log_abs_determinant() + size * _HALF_LOG_TAU

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        noise = tf.random.normal(self._shape_of(n), dtype=self.dtype, seed=seed)
        return applied(self.scale, self._guarded(noise)) + (0 if self.loc is None else self.loc)

    def _log_prob(self, value: Any) -> Any:
        noise = solved(self.scale, self._guarded(value) - (0 if self.loc is None else self.loc))
        return -0.5 * tf.reduce_sum(tf.square(noise), -1) - self._log_normalizer()

    def _entropy(self) -> Any:
        halves = tf.reduce_sum(self._spread(0.5), -1)
        return self._log_normalizer() + halves

    def _mean(self) -> Any:
        return self._spread(0 if self.loc is None else self.loc)

    def _mode(self) -> Any:
        return self._mean()

    def _covariance(self) -> Any:
        if is_diagonal(self.scale):
            return tf.linalg.diag(tf.square(self.scale.diag_part()))
        return self.scale.matmul(self.scale.to_dense(), adjoint_arg=True)

    def _variance(self) -> Any:
        if is_diagonal(self.scale):
            return tf.square(self.scale.diag_part())
        return tf.reduce_sum(tf.square(self.scale.to_dense()), -1)

    def _stddev(self) -> Any:
        return abs(self.scale.diag_part()) if is_diagonal(self.scale) else tf.sqrt(self._variance())


class MultivariateNormalDiag(MultivariateNormalLinearOperator):
    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        scale = scale_operator(optional(loc), scale_identity_multiplier, scale_diag)
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)


class MultivariateNormalDiagWithSoftplusScale(MultivariateNormalDiag):
    def __init__(self, loc: Any, scale_diag: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(loc, tf.nn.softplus(scale_diag), None, *args, **kwargs)


class MultivariateNormalDiagPlusLowRank(MultivariateNormalLinearOperator):
    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        scale_perturb_factor: Any = None,
        scale_perturb_diag: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiagPlusLowRank",
    ) -> None:
        is_positive = scale_perturb_factor is not None
        base = scale_operator(
            optional(loc), scale_identity_multiplier, scale_diag, None, is_positive
        )
        scale = perturbed(base, scale_perturb_factor, scale_perturb_diag)
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)


class MultivariateNormalTriL(MultivariateNormalLinearOperator):
    def __init__(
        self,
        loc: Any = None,
        scale_tril: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalTriL",
    ) -> None:
        scale = scale_operator(optional(loc), tril=scale_tril)
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)


class MultivariateNormalFullCovariance(MultivariateNormalTriL):
    def __init__(
        self,
        loc: Any = None,
        covariance_matrix: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalFullCovariance",
    ) -> None:
        root = None
        if covariance_matrix is not None:
            root = tf.linalg.cholesky(checked(covariance_matrix, validate_args, _symmetric))
        super().__init__(loc, root, validate_args, allow_nan_stats, name)


def _symmetric(matrix: Any) -> Any:
    mirrored = tf.linalg.matrix_transpose(matrix)
    return tf.compat.v1.assert_near(matrix, mirrored, message="The matrix is not symmetric.")


def _divergence(a: Any, b: Any, name: str | None = None) -> Any:
    if is_diagonal(a.scale) and is_diagonal(b.scale):
        spreads = tf.square(a.stddev() / b.stddev())
    else:
        spreads = tf.reduce_sum(tf.square(b.scale.solve(a.scale.to_dense())), -1)
    offsets = tf.square(solved(b.scale, b.mean() - a.mean()))
    log_ratio = b.scale.log_abs_determinant() - a.scale.log_abs_determinant()
    return log_ratio + 0.5 * tf.reduce_sum(spreads + offsets - 1, -1)


tf.compat.v1.distributions.RegisterKL(*[MultivariateNormalLinearOperator] * 2)(_divergence)
