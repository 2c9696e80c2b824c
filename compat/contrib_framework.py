"""The helpers of `tf.contrib.framework` that neither TensorFlow nor tf-slim took over."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def get_name_scope() -> str:
    return str(tf.compat.v1.get_default_graph().get_name_scope())


def with_shape(expected_shape: Any, tensor: Any) -> Any:
    if not tf.is_tensor(expected_shape):
        return tf.ensure_shape(tensor, expected_shape)
    same = tf.debugging.assert_equal(tf.shape(tensor), tf.cast(expected_shape, tf.int32))
    with tf.control_dependencies([same]):
        return tf.identity(tensor)


def with_same_shape(expected_tensor: Any, tensor: Any) -> Any:
    known = expected_tensor.shape.is_fully_defined()
    return with_shape(expected_tensor.shape if known else tf.shape(expected_tensor), tensor)
