"""The distributions of `tf.contrib.distributions` that map, round or regroup another one."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.ops.distributions.identity_bijector import Identity
from tensorflow.python.ops.distributions.util import rotate_transpose

from .distribution_base import Parametric, checked, optional, positive, static_shape, whole

_distributions = tf.compat.v1.distributions


class _Derived(Parametric):
    def __init__(
        self, distribution: Any, validate_args: bool, name: str, is_smooth: bool = True
    ) -> None:
        self.distribution = self._distribution = distribution  # Subclasses read the private names.
        kind = distribution.reparameterization_type
        self._IS_REPARAMETERIZED = is_smooth and kind == _distributions.FULLY_REPARAMETERIZED
        super().__init__(distribution.dtype, validate_args, distribution.allow_nan_stats, name)


def _length(vector: Any) -> Any:
    size = tf.compat.dimension_value(vector.shape.with_rank(1)[0])
    return tf.size(vector) if size is None else size


def _override(sizes: Any, own: Any) -> Any:
    """The shape to use in place of a scalar one, or None."""
    sizes = tf.convert_to_tensor([] if sizes is None else sizes, tf.int32)
    if sizes.shape == [0]:
        return None
    if own.rank and tf.get_static_value(sizes) is not None:
        raise ValueError("The base distribution must be scalar where its shape is overridden.")
    return sizes


class TransformedDistribution(_Derived):
    """`bijector.forward` of a sample. A given batch or event shape is filled with more samples."""

    def __init__(
        self,
        distribution: Any,
        bijector: Any = None,
        batch_shape: Any = None,
        event_shape: Any = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        self.bijector = self._bijector = bijector or Identity(validate_args)
        self._batch = _override(batch_shape, distribution.batch_shape)
        self._event = _override(event_shape, distribution.event_shape)
        # The base samples and scores with its own batch last, and so with the new event axes first.
        self._turns = (
            self._event is not None and self._batch is None and distribution.batch_shape.rank != 0
        )
        self._shaped_like(distribution)
        batch, event = self._shapes[:2], self._shapes[2:]
        batch = batch if self._batch is None else (static_shape(self._batch), self._batch)
        event = event if self._event is None else (static_shape(self._event), self._event)
        mapped = self.bijector.forward_event_shape(event[0])
        self._shapes = *batch, mapped, self.bijector.forward_event_shape_tensor(event[1])
        name = name or (bijector.name if bijector else "") + distribution.name
        super().__init__(distribution, validate_args, name)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        more = [sizes for sizes in (self._batch, self._event) if sizes is not None]
        if not self._turns:
            return self.distribution.sample(tf.concat([[n], *more], 0), seed)
        drawn = self.distribution.sample(tf.concat([*more, [n]], 0), seed)
        return rotate_transpose(drawn, -_length(self._event))

    def _call_sample_n(self, sample_shape: Any, seed: Any, name: str, **kwargs: Any) -> Any:
        """Maps last, so that the bijector remembers where the very sample came from."""
        with self._name_scope(name, [sample_shape]):
            sample_shape = tf.convert_to_tensor(sample_shape, tf.int32)
            sizes, n = self._expand_sample_shape_to_vector(sample_shape, "sample_shape")
            drawn = self._sample_n(n, seed)
            shaped = tf.reshape(drawn, tf.concat([sizes, tf.shape(drawn)[1:]], 0))
            shaped.set_shape(static_shape(sizes).concatenate(drawn.shape[1:]))
            return self._set_sample_static_shape(self.bijector.forward(shaped), sizes)

    def _log_volume(self, y: Any) -> Any:
        rank = self.event_shape.rank
        rank = tf.size(self.event_shape_tensor()) if rank is None else rank
        return self.bijector.inverse_log_det_jacobian(y, rank)

    def _base_log_prob(self, x: Any) -> Any:
        if self._event is None:
            return self.distribution.log_prob(x)
        rank = _length(self._event)
        scores = self.distribution.log_prob(rotate_transpose(x, rank) if self._turns else x)
        axes = tf.range(rank) if tf.is_tensor(rank) else np.arange(rank)
        return tf.reduce_sum(scores, axes if self._turns else axes - rank)

    def _log_prob(self, y: Any) -> Any:
        x, volume = self.bijector.inverse(y), self._log_volume(y)
        sources = [(x, volume)] if self.bijector._is_injective else zip(x, volume)
        pairs = ((self._base_log_prob(source), change) for source, change in sources)
        scores = [score + tf.cast(change, score.dtype) for score, change in pairs]
        return scores[0] if len(scores) == 1 else tf.reduce_logsumexp(scores, 0)

    def _scalar_base(self) -> Any:
        if self._event is not None or not self.bijector._is_injective:
            raise NotImplementedError("This needs an injective bijector and no event_shape.")
        return self.distribution

    def _cdf(self, y: Any) -> Any:
        return self._scalar_base().cdf(self.bijector.inverse(y))

    def _log_cdf(self, y: Any) -> Any:
        return self._scalar_base().log_cdf(self.bijector.inverse(y))

    def _survival_function(self, y: Any) -> Any:
        return self._scalar_base().survival_function(self.bijector.inverse(y))

    def _log_survival_function(self, y: Any) -> Any:
        return self._scalar_base().log_survival_function(self.bijector.inverse(y))

    def _quantile(self, p: Any) -> Any:
        return self.bijector.forward(self._scalar_base().quantile(p))

    def _entropy(self) -> Any:
        if not (self.bijector.is_constant_jacobian and self.bijector._is_injective):
            raise NotImplementedError("The entropy needs a bijector with a constant Jacobian.")
        copies = 1 if self._event is None else tf.cast(tf.reduce_prod(self._event), self.dtype)
        entropy = self.distribution.entropy() * copies - self._log_volume(self._spread(0))
        return tf.ensure_shape(
            tf.broadcast_to(entropy, self.batch_shape_tensor()), self.batch_shape
        )


class Independent(_Derived):
    """Takes the last batch axes for event axes; by default, all but the first."""

    def __init__(
        self,
        distribution: Any,
        reinterpreted_batch_ndims: Any = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        self._shaped_like(distribution)
        static, sizes, event, event_sizes = self._shapes
        rank = tf.size(sizes) if static.rank is None else static.rank
        if (taken := reinterpreted_batch_ndims) is None:
            taken = (tf.maximum if tf.is_tensor(rank) else max)(rank - 1, 0)
        known = tf.get_static_value(taken)
        self.reinterpreted_batch_ndims = taken = taken if known is None else int(known)
        kept = rank - taken
        if tf.is_tensor(kept):
            batch = event = tf.TensorShape(None)
        elif kept < 0:
            raise ValueError(f"Cannot reinterpret {taken} of {rank} batch axes.")
        else:
            batch, event = static[:kept], static[kept:].concatenate(event)
        self._shapes = batch, sizes[:kept], event, tf.concat([sizes[kept:], event_sizes], 0)
        super().__init__(distribution, validate_args, name or f"Independent{distribution.name}")

    def _total(self, parts: Any) -> Any:
        taken = self.reinterpreted_batch_ndims
        return tf.reduce_sum(
            parts, tf.range(-taken, 0) if tf.is_tensor(taken) else np.arange(-taken, 0)
        )

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        return self.distribution.sample(n, seed)

    def _log_prob(self, x: Any) -> Any:
        return self._total(self.distribution.log_prob(x))

    def _entropy(self) -> Any:
        return self._total(self.distribution.entropy())

    def _mean(self) -> Any:
        return self.distribution.mean()

    def _mode(self) -> Any:
        return self.distribution.mode()

    def _variance(self) -> Any:
        return self.distribution.variance()

    def _stddev(self) -> Any:
        return self.distribution.stddev()


def _divergence(a: Independent, b: Independent, name: str | None = None) -> Any:
    a.event_shape.assert_is_compatible_with(b.event_shape)
    if not a.distribution.event_shape.is_compatible_with(b.distribution.event_shape):
        raise NotImplementedError("The two base distributions have different event shapes.")
    return a._total(_distributions.kl_divergence(a.distribution, b.distribution))


_distributions.RegisterKL(Independent, Independent)(_divergence)


class QuantizedDistribution(_Derived):
    """A sample, rounded up and then clipped to `low` and `high`."""

    def __init__(
        self,
        distribution: Any,
        low: Any = None,
        high: Any = None,
        validate_args: bool = False,
        name: str = "QuantizedDistribution",
    ) -> None:
        self.low, self.high = optional(low), optional(high)
        self._low, self._high = (
            tf.cast(infinite, distribution.dtype)
            if end is None
            else checked(end, validate_args, whole)
            for end, infinite in ((low, -np.inf), (high, np.inf))
        )
        self._low = checked(self._low, validate_args, lambda low: positive(self._high - low))
        self._shaped_like(distribution)
        super().__init__(distribution, validate_args, name, is_smooth=False)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        rounded = tf.math.ceil(self.distribution.sample(n, seed))
        return tf.minimum(tf.maximum(rounded, self._low), self._high)

    def _within_ends(self, function: Any, y: Any, below: float, above: float) -> Any:
        below, above = (tf.cast(value, self.dtype) for value in (below, above))
        return tf.where(y >= self._high, above, tf.where(y < self._low, below, function(y)))

    def _cdf(self, y: Any) -> Any:
        return self._within_ends(self.distribution.cdf, tf.floor(y), 0, 1)

    def _log_cdf(self, y: Any) -> Any:
        return self._within_ends(self.distribution.log_cdf, tf.floor(y), -np.inf, 0)

    def _survival_function(self, y: Any) -> Any:
        return self._within_ends(self.distribution.survival_function, tf.math.ceil(y), 1, 0)

    def _log_survival_function(self, y: Any) -> Any:
        return self._within_ends(
            self.distribution.log_survival_function, tf.math.ceil(y), 0, -np.inf
        )

    def _around(self, y: Any, below: Any, above: Any) -> tuple[Any, Any]:
        """Two masses that differ by that of `y`, from the nearer tail, where they are precise."""
        y = checked(y, self.validate_args, whole)
        left, right = below(y), above(y)
        is_upper = right < left
        return tf.where(is_upper, above(y - 1), left), tf.where(is_upper, right, below(y - 1))

    def _prob(self, y: Any) -> Any:
        return tf.subtract(*self._around(y, self._cdf, self._survival_function))

    def _log_prob(self, y: Any) -> Any:
        larger, smaller = self._around(y, self._log_cdf, self._log_survival_function)
        return larger + tf.math.log1p(-tf.exp(smaller - larger))
