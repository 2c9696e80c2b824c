"""Run a dataset's function as a Session would: only the ops that its results need."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def only_needed(function: Callable[..., Any]) -> Any:
    """For `Dataset.map`, which would also run each unused assert, crop and `py_func`."""

    def pruned(*element: Any) -> Any:
        whole = tf.compat.v1.wrap_function(lambda: _own(function(*element)), [])
        wanted = whole.graph.structured_outputs
        results = whole.prune([], wanted)()
        for result, tensor in zip(tf.nest.flatten(results), tf.nest.flatten(wanted), strict=True):
            if isinstance(tensor, tf.Tensor):
                result.set_shape(tensor.shape)
        return results

    return tf.autograph.experimental.do_not_convert(pruned)


def _own(results: Any) -> Any:
    """A tensor that is only passed through must still be one of the function's."""
    return tf.nest.map_structure(
        lambda part: tf.identity(part) if tf.is_tensor(part) else part,
        results,
        expand_composites=True,
    )
