"""Static shapes that TensorFlow no longer infers."""

from typing import Any

import tensorflow as tf
from tensorflow.python.framework import tensor_util
from tensorflow.python.ops import array_ops, gen_nn_ops

from .corrections import wrap_op
from .patching import wrap


def _transposed_convolution(original: Any, *args: Any, **kwargs: Any) -> Any:
    """TensorFlow now takes the static batch size from the input, even where that has none."""
    result = original(*args, **kwargs)
    if not tf.executing_eagerly():
        given = tensor_util.constant_value_as_shape(result.op.inputs[0])
        if result.shape.is_compatible_with(given):
            result.set_shape(given)
    return result


def _batch_gather(
    original: Any, params: Any, indices: Any, batch_dims: int, axis: Any = None
) -> Any:
    """The batch's size came from the indices too."""
    result = original(params, indices, batch_dims, axis)
    if result.shape.rank and tf.is_tensor(indices) and batch_dims > 0:
        result.set_shape(indices.shape[:batch_dims].concatenate(result.shape[batch_dims:]))
    return result


def restore() -> None:
    wrap_op(gen_nn_ops, "conv2d_backprop_input", _transposed_convolution)
    wrap(array_ops, "_batch_gather", _batch_gather)
