"""The shape constructors of TF1's private `tensor_shape` module."""

from typing import Any

import tensorflow as tf


def scalar() -> Any:
    return tf.TensorShape([])


def vector(length: Any) -> Any:
    return tf.TensorShape([length])


def matrix(rows: Any, cols: Any) -> Any:
    return tf.TensorShape([rows, cols])
