"""Builds the ops that correct another op's result, so that names, seeds and gradients stay."""

import inspect
import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import ops
from tensorflow.python.ops.resource_variable_ops import is_resource_variable

from ..op_count import counted_as
from .patching import wrap

_MARK = "differs_in_tf1"
_RAW_NAMES = {name.lower(): name for name in dir(tf.raw_ops)}
_DENSE = (tf.Tensor, tf.Variable, np.ndarray, np.generic, numbers.Number, list, tuple)


def wrap_op(module: Any, name: str, wrapper: Any) -> None:
    """Like `wrap`. A generated function has a copy in `tf.raw_ops`, which is wrapped too."""
    wrap(module, name, wrapper)
    if hasattr(module, f"{name}_eager_fallback"):
        wrap(tf.raw_ops, _RAW_NAMES[name.replace("_", "")], wrapper)


def wrap_by_name(module: Any, name: str, wrapper: Any) -> None:
    """Like `wrap_op`, but the wrapper gets every argument by name, in the signature's order."""
    signature = inspect.signature(getattr(module, name))

    def by_name(original: Any, /, *args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return wrapper(original, **bound.arguments)

    wrap_op(module, name, by_name)


def is_dense(*values: Any) -> bool:
    """Ragged tensors and Keras's own are left to TensorFlow, which comes back with their values."""
    return all(isinstance(value, _DENSE) for value in values)


def may_hold_nan(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(may_hold_nan, value))
    if tf.is_tensor(value):
        is_constant = tf.is_symbolic_tensor(value) and value.op.type == "Const"
        if not (is_constant and value.dtype.is_floating):
            return bool(value.dtype.is_floating)
        value = tf.get_static_value(value)
    return bool(np.any(value != value))


@contextmanager
def one_op(name: str | None, default: str, *inputs: Any) -> Iterator[str | None]:
    """What is built inside stands for one op of TF 1.15. Yields that name, for the last op."""
    conversions = sum(not tf.is_tensor(value) or is_resource_variable(value) for value in inputs)
    with tf.compat.v1.name_scope(name, default, inputs) as scope, counted_as(1 + conversions):
        yield scope or None


def corrected(tensor: Any, where: Any, value: Any, name: str | None = None) -> Any:
    """`tensor`, with `value` in some places. In a graph, all of the gradient goes to `tensor`."""
    result = tf.raw_ops.SelectV2(condition=tf.identity(where, _MARK), t=value, e=tensor, name=name)
    result.set_shape(tensor.shape)
    return result


def checked(tensor: Any, holds: Any, message: str, name: str | None) -> Any:
    """`tensor`, or an InvalidArgumentError when it is computed and `holds` is false."""
    check = tf.raw_ops.Assert(condition=holds, data=[message])
    with tf.control_dependencies([check]):
        return tf.identity(tensor, name)


def _gradient_function(original: Any, op: Any) -> Any:
    if op.type == "SelectV2" and _MARK in op.inputs[0].op.name:
        return lambda op, gradient: (None, None, gradient)
    return original(op)


def restore() -> None:
    wrap(ops, "get_gradient_function", _gradient_function)
