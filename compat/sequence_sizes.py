"""Sizes and states of batched sequences, for the cells and decoders of contrib."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import rnn, rnn_cell_impl

swap_batch_and_time: Any = rnn._transpose_batch_time
zero_states: Any = rnn_cell_impl._zero_state_tensors  # Takes sizes, a batch size and a dtype.


def size_along(tensor: Any, axis: int) -> Any:
    """A number if the graph knows it, and else a tensor."""
    return tf.compat.dimension_value(tensor.shape[axis]) or tf.shape(tensor)[axis]


def of_rank(value: Any, ranks: tuple[int, ...], name: str, dtype: Any = None) -> Any:
    """The argument as a tensor, which must have one of these ranks."""
    tensor = tf.convert_to_tensor(value, dtype, name=name)
    if tensor.shape.rank not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise ValueError(f"{name} needs rank {wanted}, and has the shape {tensor.shape}.")
    return tensor


def field(private: str) -> Any:
    """A property that reads this field. Subclasses in old programs use and set the field itself."""
    return property(attrgetter(private))
