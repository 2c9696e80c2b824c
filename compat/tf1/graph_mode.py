"""Graphs and sessions, with TF1's variables, shapes and control flow."""

import tensorflow as tf
from tensorflow.python.framework import ops


def restore() -> None:
    tf.compat.v1.disable_v2_behavior()
    # Programs tell a tensor from an array by the name of its class.
    ops.SymbolicTensor.__name__ = ops.SymbolicTensor.__qualname__ = "Tensor"
