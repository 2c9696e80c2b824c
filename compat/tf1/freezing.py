"""A frozen graph held the end of a queue, and nothing of what filled it.

An iterator of `inputs.get_next` depends on its whole dataset. That would bring the training data
into the frozen graph, and variables that cannot become constants there.
"""

import re
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import convert_to_constants

_WAIT_FOR_START = re.compile(r"\^(.*/)?input_start(_\d+)?/ready")
_freeze = convert_to_constants.convert_variables_to_constants_from_session_graph


def _freeze_without_datasets(session: Any, graph_def: Any, *args: Any, **kwargs: Any) -> Any:
    cut = tf.compat.v1.GraphDef()
    cut.CopyFrom(graph_def)
    for node in cut.node:
        node.input[:] = [name for name in node.input if not _WAIT_FOR_START.fullmatch(name)]
    return _freeze(session, cut, *args, **kwargs)


def restore() -> None:
    convert_to_constants.convert_variables_to_constants_from_session_graph = (
        _freeze_without_datasets
    )
