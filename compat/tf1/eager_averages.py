"""A function runs all its assignments, so a batch norm's updates wait to be asked for."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import op_selector

from .eager_variables import KEPT, outer_graph
from .patching import wrap_in_graphs

v1 = tf.compat.v1
_UPDATES, _IN_PLACE = "pending_updates", "updates_in_place"
_CHANGING = re.compile(r"Assign|Resource(Sparse)?(Apply|Scatter)")


@cache
def install() -> None:
    if find_spec("tf_keras"):
        from tf_keras.src.layers.normalization import batch_normalization
        from tf_keras.src.legacy_tf_layers import normalization

        # Or the op itself computes the new average, and a second tower's overwrites the first's.
        batch_normalization.get_enclosing_xla_context = object
        normalization.BatchNormalization.add_update = _put_off
    if find_spec("tf_slim"):
        from tf_slim.layers import layers as slim_layers

        wrap_in_graphs(slim_layers, "batch_norm", _slim_batch_norm)


def _put_off(_layer: Any, update: Any) -> None:
    update.name = f"{v1.get_default_graph().get_name_scope()}/"
    v1.add_to_collection(_UPDATES, update)


def update_moving_averages(scope: str | None = None) -> list[Any]:
    """Updates the batch norms that this step has passed. In other steps they stay as they are."""
    pending = v1.get_default_graph().get_collection_ref(_UPDATES)
    updates = [update for update in pending if re.match(scope or "", update.name)]
    pending[:] = [update for update in pending if update not in updates]
    return [update() for update in updates]


def with_updates(function: Callable[..., Any], *inputs: Any) -> Any:
    """A batch norm that updates in place does so if its output is needed, as in a graph."""
    results = function(*inputs)
    graph = v1.get_default_graph()
    if waiting := graph.get_collection(_IN_PLACE):
        ends = [t.op for t in tf.nest.flatten(results, True) if tf.is_symbolic_tensor(t)]
        ends += [op for op in graph.get_operations() if _CHANGING.match(op.type)]
        needed = set(op_selector.get_backward_walk_ops(ends, control_inputs=True))
        for output, updates in waiting:
            for update in updates if output.op in needed else ():
                update()
    return results


def _slim_batch_norm(call: Any, inputs: Any, **given: Any) -> Any:
    """Rows and updates in place go through the layer too, whose updates can wait."""
    inputs, pending = tf.convert_to_tensor(inputs), v1.get_collection_ref(_UPDATES)
    count, call = len(pending), partial(call, updates_collections=v1.GraphKeys.UPDATE_OPS)
    is_rows = inputs.shape.rank == 2 and given["fused"] is not False
    in_place, known = given["updates_collections"] is None, len(v1.global_variables())
    if is_rows:
        outputs = call(inputs=inputs[:, None, None, :], data_format="NHWC")[:, 0, 0, :]
    else:
        outputs = call()
    if (is_rows or in_place) and given["center"] and given["scale"]:
        _swap(v1.global_variables()[known : known + 2])  # slim made beta first.
    if in_place:
        updates, pending[count:] = pending[count:], []
        if getattr(v1.get_default_graph(), "is_control_flow_graph", False):
            for update in updates:
                update()
        else:
            v1.add_to_collection(_IN_PLACE, (outputs, updates))
    return outputs


def _swap(pair: list[Any]) -> None:
    for listed in map(outer_graph().get_collection_ref, KEPT):
        places = [index for index, v in enumerate(listed) if any(v is each for each in pair)]
        for index, variable in zip(places, [listed[index] for index in reversed(places)]):
            listed[index] = variable
