"""Puts an order on what standalone Keras left to chance within a training step.

Its variables changed in place while other ops still read them. So a gradient could see a weight
that was stepped already, and Adam the step's count before or after it rose. The shim has the same
order as this.
"""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from ..patching import after_import, replace


def fix() -> None:
    after_import("keras.engine.training", _watch)


def _watch(module: Any) -> None:
    if hasattr(module.Model, "_make_train_function") and tf.__version__.startswith("1."):
        replace(module.Model, "_make_train_function", _make_train_function)


def _make_train_function(real: Any, model: Any) -> None:
    optimizer: Any = getattr(model, "optimizer", None)
    if getattr(model, "train_function", True) is not None or not hasattr(optimizer, "iterations"):
        real(model)
        return
    graph = tf.compat.v1.get_default_graph()
    start = len(graph.get_operations())
    gradients = optimizer.get_gradients

    def complete_gradients(loss: Any, params: Any) -> Any:
        return tf.tuple(gradients(loss, params), control_inputs=[loss.op])

    optimizer.get_gradients = complete_gradients
    try:
        real(model)
    finally:
        del optimizer.get_gradients
    _count_first(optimizer.iterations, graph.get_operations()[start:])


def _count_first(counter: Any, new_ops: list[Any]) -> None:
    copies = [op for op in counter.op.outputs[0].consumers() if op.type == "Identity"]
    users = [op for op in new_ops if any(i.op in [counter.op, *copies] for i in op.inputs)]
    counting = [op for op in users if op.type.startswith("AssignAdd")][:1]
    for op in users if counting and counting[0].inputs[1].op.type == "Const" else ():
        if op.type in ("Cast", "ReadVariableOp"):
            op._add_control_inputs(counting)
