"""TF1's private shape constructors, and its decorator for shape functions."""

from typing import Any

import tensorflow as tf


def scalar() -> Any:
    return tf.TensorShape([])


def vector(length: Any) -> Any:
    return tf.TensorShape([length])


def matrix(rows: Any, cols: Any) -> Any:
    return tf.TensorShape([rows, cols])


class RegisterShape:
    """Shape functions written in Python were already ignored by TF 1.15."""

    def __init__(self, op_type: str) -> None:
        self.op_type = op_type

    def __call__(self, function: Any) -> Any:
        return function
