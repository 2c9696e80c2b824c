"""A frozen graph held the end of a queue, and nothing of what filled it.

An iterator of `inputs.get_next` depends on its whole dataset. That would bring the training data
into the frozen graph, and variables that cannot become constants there.
"""

import re
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import convert_to_constants

_WAIT_FOR_START = re.compile(r"\^(.*/)?input_start(_\d+)?/ready")
_ITERATOR = re.compile(r"(.*/)?input_start(_\d+)?/IteratorV2")
_freeze = convert_to_constants.convert_variables_to_constants_from_session_graph


def _freeze_without_datasets(session: Any, graph_def: Any, *args: Any, **kwargs: Any) -> Any:
    cut = tf.compat.v1.GraphDef()
    cut.CopyFrom(graph_def)
    for node in cut.node:
        inputs = [name for name in node.input if not _WAIT_FOR_START.fullmatch(name)]
        if len(inputs) < len(node.input) or _ITERATOR.fullmatch(node.name):
            node.input[:] = inputs
            node.attr.pop("_class", None)  # It was placed beside the dataset.
    return _freeze(session, cut, *args, **kwargs)


def restore() -> None:
    convert_to_constants.convert_variables_to_constants_from_session_graph = (
        _freeze_without_datasets
    )
