"""The numbers of fused batch norm, and the static shape of a transposed convolution."""

from typing import Any

import tensorflow as tf
from tensorflow.python.framework import tensor_util
from tensorflow.python.ops import gen_nn_ops

_SMALLEST_EPSILON = 1.001e-5
_fused_batch_norm = gen_nn_ops.fused_batch_norm_v3
_transposed_convolution = gen_nn_ops.conv2d_backprop_input


def _batch_norm(x: Any, *args: Any, **kwargs: Any) -> Any:
    """TF 1.15 raised a smaller epsilon to cuDNN's limit. It never fused 5-D input."""
    if x.shape.rank == 5:
        return _with_plain_variance(x, _fused_batch_norm(x, *args, **kwargs), args, kwargs)
    if "epsilon" in kwargs:
        kwargs["epsilon"] = max(kwargs["epsilon"], _SMALLEST_EPSILON)
    return _fused_batch_norm(x, *args, **kwargs)


def _with_plain_variance(x: Any, result: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The fused op reports the variance times n / (n - 1), which would reach the moving average."""
    if not kwargs.get("is_training", True):
        return result
    variance, factor = result.batch_variance, kwargs.get("exponential_avg_factor")
    count = tf.cast(tf.size(x, tf.int64) // tf.size(variance, tf.int64), variance.dtype)
    # With a factor, the op has already mixed in the old average.
    old = 0.0 if factor in (None, 1) else (1 - factor) * args[-1]
    return result._replace(batch_variance=old + (variance - old) * (count - 1) / count)


def _with_given_shape(input_sizes: Any, *args: Any, **kwargs: Any) -> Any:
    """TensorFlow now takes the static batch size from the input, even where that has none."""
    result = _transposed_convolution(input_sizes, *args, **kwargs)
    if not tf.executing_eagerly():
        given = tensor_util.constant_value_as_shape(result.op.inputs[0])
        if result.shape.is_compatible_with(given):
            result.set_shape(given)
    return result


def restore() -> None:
    gen_nn_ops.fused_batch_norm_v3 = _batch_norm
    gen_nn_ops.conv2d_backprop_input = _with_given_shape
