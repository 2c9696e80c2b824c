"""What the shim's distributions share: their shapes, their parameters and their checks."""

from __future__ import annotations

import inspect
from functools import reduce
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import tensor_util
from tensorflow.python.ops.distributions import distribution, util

positive, non_negative = tf.compat.v1.assert_positive, tf.compat.v1.assert_non_negative
whole = util.assert_integer_form


def checked(value: Any, is_wanted: bool, *checks: Any) -> Any:
    """The value as a tensor. If wanted, each of the checks runs on it first."""
    tensor = tf.convert_to_tensor(value)
    with tf.control_dependencies([check(tensor) for check in checks] if is_wanted else []):
        return tf.identity(tensor)


def nonzero(value: Any) -> Any:
    return tf.compat.v1.assert_none_equal(value, tf.zeros_like(value))


def optional(value: Any, dtype: Any = None) -> Any:
    return None if value is None else tf.convert_to_tensor(value, dtype)


def static_shape(sizes: Any) -> Any:
    return tensor_util.constant_value_as_shape(sizes)


class Parametric(distribution.Distribution):  # type: ignore[misc]
    """A subclass calls `_shaped_by` or `_shaped_like`, or defines the four shape methods."""

    _IS_REPARAMETERIZED = False
    _EVENT_RANK = 0

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        self = super().__new__(cls)
        given = inspect.signature(cls.__init__).bind_partial(self, *args, **kwargs)
        given.apply_defaults()
        self._arguments = dict(list(given.arguments.items())[1:])
        return self

    def __init__(self, dtype: Any, validate_args: bool, allow_nan_stats: bool, name: str) -> None:
        kinds = distribution.NOT_REPARAMETERIZED, distribution.FULLY_REPARAMETERIZED
        settings = kinds[self._IS_REPARAMETERIZED], validate_args, allow_nan_stats, self._arguments
        super().__init__(dtype, *settings, name=name)

    def _shaped_by(self, *tensors: Any) -> None:
        """Their shapes broadcast to that of a sample."""
        static = reduce(tf.broadcast_static_shape, [tensor.shape for tensor in tensors])
        if static.is_fully_defined():
            sizes = tf.constant(static.as_list(), tf.int32)
        else:
            sizes = reduce(tf.broadcast_dynamic_shape, map(tf.shape, tensors))
        static = static.with_rank_at_least(self._EVENT_RANK)
        if cut := self._EVENT_RANK:
            self._shapes = static[:-cut], sizes[:-cut], static[-cut:], sizes[-cut:]
        else:
            self._shapes = static, sizes, tf.TensorShape([]), tf.zeros([0], tf.int32)

    def _shaped_like(self, other: Any) -> None:
        batch = other.batch_shape, other.batch_shape_tensor()
        self._shapes = *batch, other.event_shape, other.event_shape_tensor()

    def _batch_shape(self) -> Any:
        return self._shapes[0]

    def _batch_shape_tensor(self) -> Any:
        return self._shapes[1]

    def _event_shape(self) -> Any:
        return self._shapes[2]

    def _event_shape_tensor(self) -> Any:
        return self._shapes[3]

    def _shape_of(self, *leading: Any) -> Any:
        """That of one sample, or with `n`, of so many."""
        sizes = self.batch_shape_tensor(), self.event_shape_tensor()
        return tf.concat([*([size] for size in leading), *sizes], 0)

    def _spread(self, value: Any) -> Any:
        """Broadcasts a statistic to the shape of a sample."""
        static = self.batch_shape.concatenate(self.event_shape)
        full = tf.broadcast_to(tf.cast(value, self.dtype), self._shape_of())
        full.set_shape(static)
        return full

    def _uniform(self, n: Any, seed: Any) -> Any:
        """Draws that are never 0, so that their logarithm is finite."""
        tiny = np.finfo(self.dtype.as_numpy_dtype).tiny
        return tf.random.uniform(self._shape_of(n), tiny, 1.0, self.dtype, seed)

    def _where_defined(self, is_defined: Any, value: Any) -> Any:
        if self.allow_nan_stats:
            return self._spread(tf.where(is_defined, value, tf.cast(np.nan, self.dtype)))
        problem = f"This statistic of {self.name} is undefined."
        if is_defined is False:
            raise ValueError(problem)
        with tf.control_dependencies([tf.Assert(tf.reduce_all(is_defined), [problem])]):
            return self._spread(value)
