"""Casts, ranges and arithmetic whose numbers have changed."""

import inspect
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_math_ops, math_ops

from .corrections import is_dense, one_op, wrap_op
from .patching import wrap

_NARROW = (tf.uint8, tf.int8, tf.uint16, tf.int16)


def _cast(original: Any, x: Any, DstT: Any, Truncate: Any = False, name: Any = None) -> Any:
    """A float outside a narrow integer's range wrapped around. Now it may stop at the limit."""
    if not (isinstance(x, tf.Tensor) and x.dtype.is_floating and DstT in _NARROW):
        return original(x, DstT, Truncate, name)
    with one_op(name, "Cast", x) as name:
        return original(original(x, tf.int32), DstT, Truncate, name)


def _range(original: Any, start: Any, limit: Any, delta: Any, name: Any = None) -> Any:
    """Floats were summed step by step, so that rounding errors added up."""
    if not (isinstance(start, tf.Tensor) and start.dtype.is_floating) or _are_whole(start, delta):
        return original(start, limit, delta, name)
    with one_op(name, "Range", start, limit, delta) as name:
        exact = original(start, limit, delta)
        steps = tf.concat([exact[:1], tf.zeros_like(exact[1:]) + delta], 0)
        return tf.stop_gradient(tf.cumsum(steps), name)


def _are_whole(*tensors: Any) -> bool:
    return all(value is not None and value % 1 == 0 for value in map(tf.get_static_value, tensors))


def _mean(original: Any, input: Any, axis: Any, keep_dims: Any = False, name: Any = None) -> Any:
    """Narrow integers were summed in their own type, which overflows."""
    if not (isinstance(input, tf.Tensor) and input.dtype in _NARROW):
        return original(input, axis, keep_dims, name)
    with one_op(name, "Mean", input, axis) as name:
        total = tf.reduce_sum(input, axis, keep_dims)
        count = tf.maximum(tf.size(input) // tf.maximum(tf.size(total), 1), 1)
        return tf.cast(tf.truncatediv(tf.cast(total, tf.int32), count), input.dtype, name)


def _angle(original: Any, input: Any, name: Any = None) -> Any:
    """It was 0 for every real number, negative ones too."""
    if not is_dense(input) or (input := tf.convert_to_tensor(input)).dtype.is_complex:
        return original(input, name)
    return tf.zeros_like(input, name=name or "Angle")


def _evenly_spaced(
    original: Any, start: Any, stop: Any, num: Any, name: Any = None, axis: Any = 0
) -> Any:
    """Between two numbers it was one op, which has no gradient."""
    if all(isinstance(end, float) or getattr(end, "shape", None) == () for end in (start, stop)):
        return gen_math_ops.lin_space(start, stop, num, name)
    return original(start, stop, num, name, axis)


def _truncated(original: Any, x: Any, y: Any, name: Any = None) -> Any:
    """Only integers were truncated."""
    typed = next(filter(tf.is_tensor, tf.nest.flatten([x, y])), None)
    if tf.as_dtype((np.asarray(x) if typed is None else typed).dtype).is_integer:
        return original(x, y, name)
    with one_op(name, "TruncateDiv", x, y) as name:
        return tf.stop_gradient(gen_math_ops.real_div(x, y), name)


def _variance(
    original: Any, input_tensor: Any, axis: Any = None, keepdims: Any = False, name: Any = None
) -> Any:
    """Integers and complex numbers were squared and averaged in their own type."""
    if not is_dense(input_tensor):
        return original(input_tensor, axis, keepdims, name)
    with tf.compat.v1.name_scope(name or "reduce_variance"):
        deviations = input_tensor - tf.reduce_mean(input_tensor, axis, keepdims=True)
        return tf.reduce_mean(tf.square(deviations), axis, keepdims)


def restore() -> None:
    if inspect.unwrap(math_ops.tanh) is not inspect.unwrap(gen_math_ops.tanh):
        # On float64 it now hides behind an op of another name, with a gradient of its own.
        wrap(math_ops, "tanh", lambda _, x, name=None: gen_math_ops.tanh(x, name))
    wrap(math_ops, "linspace_nd", _evenly_spaced)
    wrap(math_ops, "reduce_variance", _variance)
    wrap_op(gen_math_ops, "truncate_div", _truncated)
    wrap_op(gen_math_ops, "cast", _cast)
    wrap_op(gen_math_ops, "_range", _range)
    wrap_op(gen_math_ops, "mean", _mean)
    wrap(math_ops, "angle", _angle)
