"""`Mixture` and `MixtureSameFamily` of `tf.contrib.distributions`."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops.distributions.util import gen_new_seed

from .distribution_base import Parametric


class _Weighted(Parametric):
    """A subclass stacks its components' results on an axis between the batch and the event."""

    _choice: Any

    def _each(self, statistic: str) -> Any:
        raise NotImplementedError

    def _each_at(self, method: str, x: Any) -> Any:
        raise NotImplementedError

    def _summed(self, weights: Any, parts: Any, rank: int | None = None) -> Any:
        rank = self.event_shape.rank if rank is None else rank
        return tf.reduce_sum(weights[(..., *[None] * rank)] * parts, -1 - rank)

    def _average(self, parts: Any, rank: int | None = None) -> Any:
        return self._summed(tf.nn.softmax(self._choice.logits), parts, rank)

    def _picked(self, chosen: Any, drawn: Any) -> Any:
        count = tf.shape(self._choice.logits)[-1]
        return self._summed(tf.one_hot(chosen, count, dtype=self.dtype), drawn)

    def _log_average(self, logs: Any) -> Any:
        return tf.reduce_logsumexp(logs + tf.nn.log_softmax(self._choice.logits), -1)

    def _offsets(self) -> Any:
        return self._each("mean") - tf.expand_dims(self._mean(), -1 - self.event_shape.rank)

    def _log_prob(self, x: Any) -> Any:
        return self._log_average(self._each_at("log_prob", x))

    def _log_cdf(self, x: Any) -> Any:
        return self._log_average(self._each_at("log_cdf", x))

    def _mean(self) -> Any:
        return self._average(self._each("mean"))

    def _variance(self) -> Any:
        return self._average(self._each("variance") + tf.square(self._offsets()))


class Mixture(_Weighted):
    def __init__(
        self,
        cat: Any,
        components: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        use_static_graph: bool = False,
        name: str = "Mixture",
    ) -> None:
        kinds = tf.compat.v1.distributions
        if not isinstance(cat, kinds.Categorical):
            raise TypeError(f"cat must be a Categorical distribution, but is {cat}.")
        if not components:
            raise ValueError("components must be a non-empty list or tuple.")
        if not all(isinstance(part, kinds.Distribution) for part in components):
            raise TypeError("All components must be Distribution instances.")
        if len({part.dtype for part in components}) > 1:
            raise TypeError("All components must have the same dtype.")
        if (count := tf.get_static_value(cat.event_size)) != len(components):
            raise ValueError(f"cat has {count} classes, for {len(components)} components.")
        self.cat = self._choice = cat
        self.components, self.num_components = list(components), len(components)
        self._draws_all = use_static_graph
        batch, event = cat.batch_shape, tf.TensorShape(None)
        for part in components:
            batch, event = batch.merge_with(part.batch_shape), event.merge_with(part.event_shape)
        if event.rank is None:
            raise ValueError("The rank of the components' event_shape must be known.")
        self._shapes = batch, cat.batch_shape_tensor(), event, components[0].event_shape_tensor()
        super().__init__(components[0].dtype, validate_args, allow_nan_stats, name)

    def _each(self, statistic: str) -> Any:
        results = [self._spread(getattr(part, statistic)()) for part in self.components]
        return tf.stack(results, -1 - self.event_shape.rank)

    def _each_at(self, method: str, x: Any) -> Any:
        return tf.stack([getattr(part, method)(x) for part in self.components], -1)

    def entropy_lower_bound(self, name: str = "entropy_lower_bound") -> Any:
        with self._name_scope(name):
            return self._average(tf.stack([part.entropy() for part in self.components], -1), 0)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        chosen, seeds = self.cat.sample(n, seed), []
        for _ in self.components:
            seeds.append(seed := gen_new_seed(seed, "mixture"))
        if self._draws_all:
            drawn = [part.sample(n, own) for part, own in zip(self.components, seeds)]
            return self._picked(chosen, tf.stack(drawn, -1 - self.event_shape.rank))
        flat, batch = tf.reshape(chosen, [-1]), tf.reduce_prod(self.batch_shape_tensor())
        places = tf.dynamic_partition(tf.range(tf.size(flat)), flat, self.num_components)
        values = []
        for part, own, taken in zip(self.components, seeds, places):
            # Each use draws a whole batch, and keeps the member at its own place.
            rows = tf.concat([[tf.size(taken) * batch], self.event_shape_tensor()], 0)
            drawn = tf.reshape(part.sample(tf.size(taken), own), rows)
            values.append(tf.gather(drawn, tf.range(tf.size(taken)) * batch + taken % batch))
        return tf.reshape(tf.dynamic_stitch(places, values), self._shape_of(n))


class MixtureSameFamily(_Weighted):
    """The last batch axis of `components_distribution` holds the components."""

    def __init__(
        self,
        mixture_distribution: Any,
        components_distribution: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MixtureSameFamily",
    ) -> None:
        self.mixture_distribution = self._choice = mixture_distribution
        self.components_distribution = components_distribution
        if not self._choice.dtype.is_integer or self._choice.event_shape.rank:
            raise ValueError("mixture_distribution must be over single integers.")
        self._shaped_like(components_distribution)
        batch, sizes, *event = self._shapes
        batch.with_rank_at_least(1)[-1:].assert_is_compatible_with(self._choice.logits.shape[-1:])
        self._shapes = batch[:-1], sizes[:-1], *event
        super().__init__(components_distribution.dtype, validate_args, allow_nan_stats, name)

    def _each(self, statistic: str) -> Any:
        return getattr(self.components_distribution, statistic)()

    def _each_at(self, method: str, x: Any) -> Any:
        for_all = tf.expand_dims(x, -1 - self.event_shape.rank)
        return getattr(self.components_distribution, method)(for_all)

    def _sample_n(self, n: Any, seed: int | None = None) -> Any:
        drawn = self.components_distribution.sample(n, seed)
        chosen = self._choice.sample(n, gen_new_seed(seed, "mixture"))
        shared = self.batch_shape.rank if self._choice.batch_shape.rank == 0 else 0
        return self._picked(chosen[(..., *[None] * shared)], drawn)

    def _covariance(self) -> Any:
        if self.event_shape.rank != 1:
            raise NotImplementedError("The covariance needs events that are vectors.")
        offsets = self._offsets()
        return self._average(
            self._each("covariance") + offsets[..., None] * offsets[..., None, :], 2
        )
