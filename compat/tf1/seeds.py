"""A graph seed gives TF 1.15's random numbers.

There, an op's seed was the number of ops built before it. TensorFlow now counts only random ops.
"""

import importlib.util
import numbers
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import random_seed
from tensorflow.python.ops import nn_ops, random_ops

from ..op_count import count_more, next_op_seed
from . import gradient_counts, layer_counts, op_counts
from .patching import wrap_in_graphs


def _get_seed(call: Any, op_seed: Any) -> Any:
    is_derived = op_seed is None and tf.compat.v1.get_default_graph().seed is not None
    return call(op_seed=next_op_seed() if is_derived else op_seed)


def _uniform(call: Any, minval: Any, maxval: Any, dtype: Any, **_: Any) -> Any:
    """Whole bounds now spare the ops that scale the draw."""
    if not tf.as_dtype(dtype).is_floating:
        return call()
    bounds = {"minval": minval, "maxval": 1 if maxval is None else maxval}
    return call(**{name: float(bound) for name, bound in bounds.items() if type(bound) is int})


def _gamma(call: Any, **_: Any) -> Any:
    count_more(-2)
    return call()


def _dropout(call: Any, x: Any, rate: Any, noise_shape: Any, seed: Any, name: Any) -> Any:
    """The mask is a factor. TensorFlow now selects with it, which takes other ops."""
    if isinstance(rate, numbers.Real) and not 0 < float(rate) < 1:
        return call()
    with tf.compat.v1.name_scope(name, "dropout", [x]):
        x = tf.convert_to_tensor(x, name="x")
        if not x.dtype.is_floating:
            return call(x=x)
        rate = tf.convert_to_tensor(rate, x.dtype, name="rate")
        rate.shape.assert_has_rank(0)
        if tf.get_static_value(rate) == 0:
            return x
        draws = tf.random.uniform(nn_ops._get_noise_shape(x, noise_shape), dtype=x.dtype, seed=seed)
        scale, is_kept = 1 / (1 - rate), draws >= rate
        dropped = x * scale * tf.cast(is_kept, x.dtype)
        dropped.set_shape(x.shape)
        return dropped


def restore() -> None:
    wrap_in_graphs(random_seed, "get_seed", _get_seed)
    wrap_in_graphs(random_ops, "random_uniform", _uniform)
    wrap_in_graphs(random_ops, "random_gamma", _gamma)
    wrap_in_graphs(nn_ops, "dropout_v2", _dropout)
    op_counts.restore()
    gradient_counts.restore()
    if importlib.util.find_spec("tf_keras"):
        layer_counts.restore()
