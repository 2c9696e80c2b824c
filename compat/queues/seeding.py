"""Under a graph seed, ops after a stage of the shim keep the seeds they had after the queue."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.util import deprecation

from ..op_count import count_more, counted_as, op_count

v1 = tf.compat.v1


def counted_like_the_queue(function: Callable[..., Any]) -> Callable[..., Any]:
    """Counts the ops that the function of this name in `tf.train` builds, and takes its seed."""
    real, signature = getattr(v1.train, function.__name__), inspect.signature(function)

    @wraps(function)
    def counted(*args: Any, **kwargs: Any) -> Any:
        arguments = signature.bind(*args, **kwargs).arguments
        start, is_seeded = op_count(), v1.get_default_graph().seed is not None
        # Bad arguments are for the call below to report.
        with (
            tf.Graph().as_default() as trial,
            deprecation.silence(),
            suppress(TypeError, ValueError),
        ):
            real(**{name: _stand_in(value) for name, value in arguments.items()})
        ops = trial.get_operations()
        shuffles = [index for index, op in enumerate(ops) if op.type == "RandomShuffle"]
        stand_ins = len(ops) - op_count(trial)
        if is_seeded and shuffles and arguments.get("seed") is None:
            arguments["seed"] = start + shuffles[0] - stand_ins
        with counted_as(op_count(trial)):
            return function(**arguments)

    return counted


def _stand_in(value: Any) -> Any:
    """The like of a value in the default graph."""
    if isinstance(value, dict):
        return {key: _stand_in(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_stand_in, value))
    if isinstance(value, np.ndarray) and value.ndim:
        return v1.placeholder(tf.string if value.dtype.kind in "OSU" else value.dtype, value.shape)
    if isinstance(value, tf.SparseTensor):
        return tf.SparseTensor(*_stand_in([value.indices, value.values, value.dense_shape]))
    if not tf.is_tensor(value):
        return value
    # Only a resource variable takes an op to read.
    count_more(-(not hasattr(value, "handle")))
    known = tf.get_static_value(value) if value.shape.rank == 0 else None
    dtype = value.dtype.base_dtype
    return v1.placeholder(dtype, value.shape) if known is None else tf.constant(known, dtype)
