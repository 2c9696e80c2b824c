"""Read and set a Session's variables through the ops that its graph has.

A new op would renumber those that the program makes later, and so change their names and seeds.
"""

from __future__ import annotations

import re
from typing import Any

import tensorflow as tf

from ..graphs import in_order, inputs_of, is_enclosed, is_variable, reach, users_of
from .places import place_of
from .recording import storable
from .variables import Store, Variable

ASSIGNS = ("Assign", "AssignVariableOp")
_ONLY_READ = "_read_only_resource_inputs"  # Of a call, loop or branch.
_WRITERS = re.compile("Assign|Apply|Scatter|CountUpTo|^StatefulPartitionedCall$|^While$|^If$")


def variable_behind(tensor: Any) -> Any:
    """The variable's op, if the tensor is a handle or reference to one."""
    while tensor.dtype == tf.resource or tensor.dtype._is_ref_dtype:
        if is_variable(tensor.op):
            return tensor.op
        if not tensor.op.inputs:
            break
        tensor = tensor.op.inputs[0]
    return None


def written_by(op: Any) -> list[Any]:
    if not _WRITERS.search(op.type):
        return []
    inputs = list(op.inputs)
    if "Assign" in op.type or "Scatter" in op.type:
        inputs = inputs[:1]
    elif _ONLY_READ in op.node_def.attr:
        inputs = [t for index, t in enumerate(inputs) if index not in op.get_attr(_ONLY_READ)]
    return [variable for variable in map(variable_behind, inputs) if variable is not None]


def initializer_of(variable: Any) -> Any:
    setters = [op for op in users_of(variable) if op.type in ASSIGNS]
    return next((op for op in in_order(setters) if op.inputs[0].op is variable), None)


def collected(graph: Any, key: str) -> set[Any]:
    found = (getattr(item, "op", None) for item in graph.get_collection(key))
    return {op for op in found if op is not None and is_variable(op)}


def moved_by_pipelines(graph: Any) -> set[Any]:
    """Variables, such as a count of examples, that change whenever a queue's thread runs."""
    runners = graph.get_collection("queue_runners")
    steps = {getattr(step, "op", step) for runner in runners for step in runner.enqueue_ops}
    return {variable for op in reach(steps, inputs_of) for variable in written_by(op)}


class GraphVariables(Store):
    def __init__(self, graph: Any, ops: Any, ready: set[Any]) -> None:
        """`ready` holds the variables that a run has set or used, and grows."""
        trainable = collected(graph, "trainable_variables")
        self.ops = {op.name: op for op in ops}
        self._ready, self._moving = ready, moved_by_pipelines(graph)
        self.run: Any = None  # Takes fetches and feeds. Each step gives its own.
        Store.__init__(self, [_describe(op, op in trainable) for op in in_order(ops)])

    def read(self, names: list[str]) -> dict[str, Any]:
        readable = self._ready - self._moving
        readers = {name: _reader(self.ops[name]) for name in names if self.ops[name] in readable}
        readers = {name: tensor for name, tensor in readers.items() if tensor is not None}
        try:
            values = self.run(readers, {}) if readers else {}
        except (tf.errors.FailedPreconditionError, tf.errors.NotFoundError):
            half = len(names) // 2
            return {**self.read(names[:half]), **self.read(names[half:])} if half else {}
        # A fetched array can share the variable's memory, which the next step changes.
        return {name: storable(value).copy() for name, value in values.items()}

    def write(self, values: dict[str, Any]) -> None:
        setters = [initializer_of(self.ops[name]) for name in sorted(values)]
        pending = [op for op in setters if op is not None]
        while pending:
            # Variables that share their initial value need a run each.
            now = {op.inputs[1].name: op for op in pending}
            feeds = {name: values[op.inputs[0].op.name] for name, op in now.items()}
            self.run(in_order(now.values()), feeds)
            pending = [op for op in pending if now[op.inputs[1].name] is not op]


def _describe(op: Any, is_trainable: bool) -> Variable:
    shape = tf.TensorShape(op.get_attr("shape"))
    sizes = [int(size) for size in shape.as_list()] if shape.is_fully_defined() else None
    return Variable(
        op.name, tf.as_dtype(op.get_attr("dtype")).name, sizes, place_of(op), is_trainable
    )


def _reader(variable: Any) -> Any:
    if variable.type != "VarHandleOp":
        return variable.outputs[0]
    for op in in_order(users_of(variable)):
        if op.type == "ReadVariableOp" and not op.control_inputs and not is_enclosed(op):
            return op.outputs[0]
    return None
