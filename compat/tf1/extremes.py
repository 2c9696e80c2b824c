"""Maxima, minima and signs, which now pass on a NaN that TF 1.15 passed over."""

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_math_ops, gen_sparse_ops

from .corrections import corrected, is_dense, may_hold_nan, one_op, wrap_by_name, wrap_op


def _is_multiple(y: Any, x: Any) -> bool:
    """As in a leaky ReLU. Then `y` is NaN only where `x` is, and nothing needs correcting."""
    if tf.executing_eagerly() or not isinstance(y, tf.Tensor) or y.op.type != "Mul":
        return False
    factors = [factor for factor in y.op.inputs if factor is not x]
    return len(factors) == 1 and not may_hold_nan(factors[0])


def _of_two(op: str, original: Any, x: Any, y: Any, name: Any = None) -> Any:
    """It gave `x` unless `y` compared as better, which a NaN never does."""
    if not is_dense(x, y) or not may_hold_nan(y) or _is_multiple(y, x):
        return original(x, y, name)
    with one_op(name, op, x, y) as name:
        y = tf.convert_to_tensor(y, x.dtype.base_dtype if tf.is_tensor(x) else None, name="y")
        x = tf.convert_to_tensor(x, y.dtype.base_dtype, name="x")
        return corrected(original(x, y), tf.math.is_nan(y), x, name)


def _without_nan(op: str, key: str, stand_in: float, original: Any, /, **arguments: Any) -> Any:
    """In the input called `key`, each NaN becomes a value that gives the old result."""
    if not is_dense(arguments[key]) or not may_hold_nan(arguments[key]):
        return original(**arguments)
    name = arguments.pop("name")
    with one_op(name, op, *(arguments[k] for k in arguments if k != "keep_dims")) as name:
        values = tf.convert_to_tensor(arguments[key], name=key)
        is_nan = tf.math.is_nan(values)
        if op.startswith("Segment"):  # A segment of one row was copied.
            _, segments, sizes = tf.unique_with_counts(arguments["segment_ids"])
            is_nan = tf.transpose(tf.transpose(is_nan) & (tf.gather(sizes, segments) > 1))
        arguments[key] = corrected(values, is_nan, tf.constant(stand_in, values.dtype.base_dtype))
        return original(**arguments, name=name)


def restore() -> None:
    for op in ("Maximum", "Minimum"):
        wrap_op(gen_math_ops, op.lower(), partial(_of_two, op))
    for module, function, key, stand_in in (
        (gen_math_ops, "_max", "input", -np.inf),
        (gen_math_ops, "_min", "input", np.inf),
        (gen_math_ops, "segment_max", "data", -np.inf),
        (gen_math_ops, "segment_min", "data", np.inf),
        (gen_math_ops, "sign", "x", 0),
        (gen_sparse_ops, "sparse_reduce_max", "input_values", -np.inf),
        (gen_sparse_ops, "sparse_reduce_max_sparse", "input_values", -np.inf),
        (gen_sparse_ops, "sparse_sparse_maximum", "b_values", -np.inf),
        (gen_sparse_ops, "sparse_sparse_minimum", "b_values", np.inf),
    ):
        op = function.title().replace("_", "")
        wrap_by_name(module, function, partial(_without_nan, op, key, stand_in))
