"""The commonest distribution of `tf.contrib.distributions` that TensorFlow did not keep."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

_distributions = tf.compat.v1.distributions


class MultivariateNormalDiag(_distributions.Distribution):  # type: ignore[misc, name-defined]
    """Independent normal distributions along the last axis."""

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        shaped = tf.convert_to_tensor(scale_diag if loc is None else loc)
        if scale_diag is not None:
            scale = tf.convert_to_tensor(scale_diag, shaped.dtype)
        else:
            size = tf.compat.dimension_value(shaped.shape[-1]) or tf.shape(shaped)[-1]
            scale = tf.fill([size], tf.cast(scale_identity_multiplier is None, shaped.dtype))
        if scale_identity_multiplier is not None:
            scale += tf.convert_to_tensor(scale_identity_multiplier, shaped.dtype)[..., None]
        self.loc = None if loc is None else shaped
        # The scale keeps its own batch shape, and so do the spreads computed from it.
        self.scale = tf.linalg.LinearOperatorDiag(scale)
        centre = tf.zeros_like(scale) + (0 if loc is None else shaped)
        self._parts = _distributions.Normal(centre, tf.abs(scale), validate_args)
        reparameterized = _distributions.FULLY_REPARAMETERIZED
        super().__init__(shaped.dtype, reparameterized, validate_args, allow_nan_stats, name=name)

    def _batch_shape(self) -> Any:
        return self._parts.batch_shape[:-1]

    def _batch_shape_tensor(self) -> Any:
        return self._parts.batch_shape_tensor()[:-1]

    def _event_shape(self) -> Any:
        return self._parts.batch_shape[-1:]

    def _event_shape_tensor(self) -> Any:
        return self._parts.batch_shape_tensor()[-1:]

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        shape = tf.concat([[n], self._parts.batch_shape_tensor()], 0)
        draws = tf.random.normal(shape, dtype=self.dtype, seed=seed)
        return draws * self.scale.diag + self._parts.loc

    def _log_prob(self, value: Any) -> Any:
        return tf.reduce_sum(self._parts.log_prob(value), -1)

    def _entropy(self) -> Any:
        return tf.reduce_sum(self._parts.entropy(), -1)

    def _mean(self) -> Any:
        return self._parts.mean()

    def _mode(self) -> Any:
        return self._parts.mean()

    def _stddev(self) -> Any:
        return tf.abs(self.scale.diag)

    def _covariance(self) -> Any:
        return tf.linalg.diag(tf.square(self.scale.diag))


def _divergence(a: MultivariateNormalDiag, b: MultivariateNormalDiag, name: Any = None) -> Any:
    return tf.reduce_sum(_distributions.kl_divergence(a._parts, b._parts), -1)


_distributions.RegisterKL(MultivariateNormalDiag, MultivariateNormalDiag)(_divergence)
