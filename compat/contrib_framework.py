"""The helpers of `tf.contrib.framework` that neither TensorFlow nor tf-slim took over."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def get_name_scope() -> str:
    return str(tf.compat.v1.get_default_graph().get_name_scope())


def reduce_sum_n(tensors: Any, name: str | None = None) -> Any:
    """The sum of all elements of all the tensors, whatever their shapes."""
    if not tensors:
        raise ValueError("No tensors provided.")
    with tf.compat.v1.name_scope(name, "reduce_sum_n", tensors) as scope:
        sums = [tf.reduce_sum(tensor) for tensor in tensors]
        return sums[0] if len(sums) == 1 else tf.add_n(sums, scope)


def with_shape(expected_shape: Any, tensor: Any) -> Any:
    if not tf.is_tensor(expected_shape):
        if not len(expected_shape) and tensor.shape.is_compatible_with([1]):
            return tf.reshape(tensor, [])
        return tf.ensure_shape(tensor, expected_shape)
    same = tf.debugging.assert_equal(tf.shape(tensor), tf.cast(expected_shape, tf.int32))
    with tf.control_dependencies([same]):
        return tf.identity(tensor)


def with_same_shape(expected_tensor: Any, tensor: Any) -> Any:
    known = expected_tensor.shape.is_fully_defined()
    return with_shape(expected_tensor.shape if known else tf.shape(expected_tensor), tensor)
