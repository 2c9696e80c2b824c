"""Gradients that have changed. Some old ones were wrong, but programs were trained with them."""

from typing import Any

import tensorflow as tf
from tensorflow.python.ops import data_flow_grad, linalg_grad, math_grad

from .patching import wrap


def _stitch(original: Any, op: Any, grad: Any) -> Any:
    """A row that a later one overwrote still got its gradient."""
    places = op.inputs[: len(op.inputs) // 2]
    if isinstance(grad, tf.IndexedSlices):
        grad = tf.math.unsorted_segment_sum(grad.values, grad.indices, tf.shape(op.outputs[0])[0])
    return [None] * len(places) + [tf.gather(grad, indices) for indices in places]


def _inverse(original: Any, op: Any, grad: Any) -> Any:
    """It took no notice of `adjoint`."""
    inverse = op.outputs[0]
    return -tf.matmul(inverse, tf.matmul(grad, inverse, adjoint_b=True), adjoint_a=True)


def _x_log_y(original: Any, op: Any, grad: Any) -> Any:
    """Where `x` is 0, so was the gradient."""
    x, y = op.inputs
    parts = tf.math.xlogy(tf.cast(tf.not_equal(x, 0), x.dtype), y), tf.math.xdivy(x, y)
    shapes = tf.shape(x), tf.shape(y)
    axes = tf.raw_ops.BroadcastGradientArgs(s0=shapes[0], s1=shapes[1])
    return [tf.reshape(tf.reduce_sum(parts[n] * grad, axes[n]), shapes[n]) for n in range(2)]


def restore() -> None:
    wrap(data_flow_grad, "_DynamicStitchGrads", _stitch)
    wrap(linalg_grad, "_MatrixInverseGrad", _inverse)
    wrap(math_grad, "_XLogyGrad", _x_log_y)
    wrap(math_grad, "_EuclideanNormGrad", lambda *_: (None, None))
