"""The numbers of fused batch norm."""

from typing import Any

import tensorflow as tf
from tensorflow.python.ops import gen_nn_ops

_SMALLEST_EPSILON = 1.001e-5
_fused_batch_norm = gen_nn_ops.fused_batch_norm_v3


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


def restore() -> None:
    gen_nn_ops.fused_batch_norm_v3 = _batch_norm
