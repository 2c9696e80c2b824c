"""Private helpers that programs took from TensorFlow 1 for their own cells and optimizers."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.framework import ops

SymbolicTensor = ops.SymbolicTensor  # What `type` gives for a graph's tensor.


def in_graph_mode() -> bool:
    return not tf.executing_eagerly()


def like_rnncell(cell: Any) -> bool:
    members = "output_size", "state_size", "zero_state"
    return callable(cell) and all(hasattr(cell, member) for member in members)


def state_size_with_prefix(state_size: Any, prefix: list[Any] | None = None) -> list[Any]:
    return [*(prefix or ()), *tf.TensorShape(state_size).as_list()]
