"""Find the ops that compute some tensors, and repeat them inside a dataset's function."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from typing import Any

import tensorflow as tf

from .handover import NeedsQueue

# A larger constant is passed in, so that the graph does not hold it twice.
_LARGEST_COPIED_CONSTANT = 256
_REF_VARIABLES = {"Variable", "VariableV2"}
# Not marked stateful, yet their value depends on more than their inputs.
_UNSTEADY = {"Enter", "Merge", "Switch", "Placeholder", "PlaceholderV2", "PlaceholderWithDefault"}


class Subgraph:
    """What a queue runner would run for `tensors`.

    `pulls` are the `IteratorGetNext` ops that run every time, and `ops` the work done on their
    results. Tables, variables, iterators and large constants stay outside and are captured.
    """

    def __init__(
        self, tensors: Sequence[Any], handles: Collection[Any], with_queues: bool = False
    ) -> None:
        self.tensors = list(tensors)
        self._graph = self.tensors[0].graph
        ancestors = self._ancestors(lambda op: _is_pull(op, handles) or _is_handle(op, handles))
        outside = _large_constants(ancestors) | {
            op for op in ancestors if _is_pull(op, handles) or _is_handle(op, handles)
        }
        ancestors = self._ancestors(outside.__contains__)
        self.pulls = [op for op in ancestors if _is_pull(op, handles)]
        self.ops = [op for op in ancestors if op not in outside]
        for op in ancestors:
            _check(op, with_queues)
        # Runners that shared a seeded op took turns at its numbers. Copies must not repeat them.
        copies = self._graph.tf1_copies = getattr(self._graph, "tf1_copies", Counter())
        self._earlier_copies = {op: copies[op.name] for op in self.ops if is_seeded(op)}
        copies.update(op.name for op in self._earlier_copies)

    def _ancestors(self, is_boundary: Any) -> list[Any]:
        """In order of creation, which puts each op after its inputs, loops apart."""
        pending = [tensor.op for tensor in self.tensors]
        seen = set()
        while pending:
            op = pending.pop()
            if op not in seen:
                seen.add(op)
                if not is_boundary(op):
                    pending += _parents(op)
        return [op for op in self._graph.get_operations() if op in seen]

    def part(self, tensors: Sequence[Any], pulls: Sequence[Any]) -> "Subgraph":
        """The ops among these that lead from the outputs of `pulls` to the tensors."""
        part, own = copy(self), set(self.ops) - set(pulls)
        part.tensors, part.pulls = list(tensors), list(pulls)
        part.ops = [op for op in part._ancestors(lambda op: op not in own) if op in own]
        return part

    def function(self, like: Sequence[Any]) -> Any:
        """From the outputs of `pulls`, which are like these, to the tensors.

        Unlike tf.function, it adds no control edges, which TF1's cond and while reject.
        """
        originals = [tensor for op in self.pulls for tensor in op.outputs]
        function = tf.compat.v1.wrap_function(
            lambda *values: self._copy(originals, values),
            [tf.TensorSpec(value.shape, value.dtype) for value in like],
        )
        return lambda *values: self._shaped(function(*values))

    def replay(self, pulled: Sequence[Any]) -> tuple[Any, ...]:
        """Compute the tensors in the current function, given all the outputs of `pulls`."""
        if self.ops or any(tensor.op not in self.pulls for tensor in self.tensors):
            return tuple(self.function(pulled)(*pulled))
        names = (tensor.name for op in self.pulls for tensor in op.outputs)
        by_name = dict(zip(names, pulled, strict=True))
        return self._shaped([by_name[tensor.name] for tensor in self.tensors])

    def _shaped(self, results: Sequence[Any]) -> tuple[Any, ...]:
        for result, tensor in zip(results, self.tensors, strict=True):
            result.set_shape(tensor.shape)
        return tuple(results)

    def _copy(self, originals: Sequence[Any], values: Sequence[Any]) -> list[Any]:
        given = {tensor.name: value for tensor, value in zip(originals, values, strict=True)}
        copied = set(self.ops)
        inputs = {
            tensor.name: given[tensor.name] if tensor.name in given else tf.identity(tensor)
            for tensor in (*self.tensors, *(tensor for op in self.ops for tensor in op.inputs))
            if tensor.op not in copied
        }
        definition = tf.compat.v1.GraphDef(versions=self._graph.graph_def_versions)
        definition.node.extend(_portable(op, copied) for op in self.ops)
        for op, node in zip(self.ops, definition.node, strict=True):
            if earlier := self._earlier_copies.get(op):
                node.attr["seed2"].i ^= earlier << 32
        definition.library.function.extend(_functions_called(definition.node, self._graph))
        used = {tensor.name for op in self.ops for tensor in op.inputs}
        wanted = [tensor.name for tensor in self.tensors if tensor.op in copied]
        if wanted:
            input_map = {name: value for name, value in inputs.items() if name in used}
            results = tf.graph_util.import_graph_def(definition, input_map, wanted, name="copy")
            inputs.update(zip(wanted, results, strict=True))
        return [tf.identity(inputs[tensor.name]) for tensor in self.tensors]


def is_seeded(op: Any) -> bool:
    return "seed2" in op.node_def.attr and bool(op.get_attr("seed") or op.get_attr("seed2"))


def _parents(op: Any) -> list[Any]:
    return [*(tensor.op for tensor in op.inputs), *op.control_inputs]


def _is_handle(op: Any, handles: Collection[Any]) -> bool:
    return op in handles or (not op.inputs and [t.dtype for t in op.outputs] == [tf.resource])


def _is_pull(op: Any, handles: Collection[Any]) -> bool:
    # Inside a cond or a loop the handle comes through a Switch or an Enter.
    return bool(op.type == "IteratorGetNext" and _is_handle(op.inputs[0].op, handles))


def _large_constants(ops: Sequence[Any]) -> set[Any]:
    """Large constants, and whatever is computed from them and other constants alone."""
    steady: set[Any] = set()
    large: set[Any] = set()
    for op in ops:
        parents = _parents(op)
        if op.op_def.is_stateful or op.type in _UNSTEADY or not steady.issuperset(parents):
            continue
        steady.add(op)
        if large.intersection(parents) or (
            op.type == "Const" and op.outputs[0].shape.num_elements() > _LARGEST_COPIED_CONSTANT
        ):
            large.add(op)
    return large


def _check(op: Any, with_queues: bool) -> None:
    if op.type in ("Placeholder", "PlaceholderV2"):
        raise NeedsQueue(f"it depends on the placeholder {op.name!r}")
    if not with_queues and ("Queue" in op.type or "Reader" in op.type):
        raise NeedsQueue(f"its input comes from {op.name!r}, a real queue or reader")
    if not _is_within_reach(op):
        raise NeedsQueue(f"it reads the variable {op.name!r}, which may be on another device")
    if op.type == "IteratorGetNext" and op.inputs[0].op.type == "IteratorV2":
        waits_for = [other.name for other in op.control_inputs if "input_start" not in other.name]
        if waits_for:
            raise NeedsQueue(f"{waits_for[0]!r} must run before each element of {op.name!r}")


def _is_within_reach(op: Any) -> bool:
    """A dataset reaches resource variables in its own process, and reference ones on its CPU."""
    if op.type not in (*_REF_VARIABLES, "VarHandleOp"):
        return True
    device = tf.DeviceSpec.from_string(op.device)
    if device.job or op.type == "VarHandleOp":
        return not device.job
    if device.device_type:
        return bool(device.device_type == "CPU" and not device.device_index)
    is_text = op.outputs[0].dtype.base_dtype == tf.string
    return is_text or not tf.config.get_visible_devices("GPU")


def _portable(op: Any, copied: Collection[Any]) -> Any:
    node = tf.compat.v1.NodeDef()
    node.CopyFrom(op.node_def)
    node.ClearField("device")
    node.attr.pop("_class", None)
    node.input[:] = [
        *(tensor.name for tensor in op.inputs),
        *(f"^{other.name}" for other in op.control_inputs if other in copied),
    ]
    if op.type in _REF_VARIABLES and not op.get_attr("shared_name"):
        # A reference cannot be passed to a function, but a device finds a variable by its name.
        node.attr["shared_name"].s = op.name.encode()
    return node


def _functions_called(nodes: Sequence[Any], graph: Any) -> list[Any]:
    pending = list(_function_names(nodes))
    if not pending:
        return []
    library = {f.signature.name: f for f in graph.as_graph_def().library.function}
    called = {}
    while pending:
        name = pending.pop()
        if name in library and name not in called:
            called[name] = library[name]
            pending += _function_names(called[name].node_def)
    return list(called.values())


def _function_names(nodes: Sequence[Any]) -> Iterator[str]:
    for node in nodes:
        for value in node.attr.values():
            yield from (f.name for f in (value.func, *value.list.func) if f.name)
