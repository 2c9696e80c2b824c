"""How the shim hands its own functions to tf.data."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.data.ops import map_op

# AutoGraph would take most of a second to convert these functions, and change nothing.
as_written: Callable[[Callable[..., Any]], Callable[..., Any]]
as_written = tf.autograph.experimental.do_not_convert


def map_inline(dataset: Any, function: Callable[..., Any]) -> Any:
    """A map that hands no op to another thread. It takes no control flow."""
    return map_op._MapDataset(
        dataset, as_written(function), use_inter_op_parallelism=False, preserve_cardinality=False
    )
