"""`SubGraphView` of `tf.contrib.graph_editor`: some ops, with their inputs and outputs in order."""

from __future__ import annotations

import copy
from typing import Any

import tensorflow as tf

from . import contrib_graph_walks as walks


class SubGraphView:
    """A passthrough is a tensor that is both an input and an output, and touches no op here."""

    def __init__(self, inside_ops: Any = (), passthrough_ts: Any = ()) -> None:
        self.ops = walks.make_list_of_op(inside_ops)
        given = walks.make_list_of_t(passthrough_ts)
        touched = set(map(id, walks.filter_ts(self.ops, True)))
        self.passthroughs = [tensor for tensor in given if id(tensor) not in touched]
        self.graph = next((item.graph for item in self.ops + given), None)
        inputs, outputs, _ = walks.compute_boundary_ts(self.ops)
        self.inputs, self.outputs = inputs + self.passthroughs, outputs + self.passthroughs

    def __bool__(self) -> bool:
        return self.graph is not None

    def __enter__(self) -> SubGraphView:
        return self

    def __exit__(self, *_: object) -> None:
        """A view holds nothing to release."""

    def __str__(self) -> str:
        parts = {"ops": self.ops, "inputs": self.inputs, "outputs": self.outputs}
        names = {key: [item.name for item in items] for key, items in parts.items()}
        return f"SubGraphView({names})"

    def _with(self, **changes: Any) -> SubGraphView:
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def copy(self) -> SubGraphView:
        return self._with()

    def remap_inputs(self, new_input_indices: Any) -> SubGraphView:
        inputs = _picked(self.inputs, new_input_indices)
        if len(set(map(id, inputs))) < len(inputs):
            raise ValueError("An input is given twice.")
        return self._with(inputs=inputs)

    def remap_outputs(self, new_output_indices: Any) -> SubGraphView:
        return self._with(outputs=_picked(self.outputs, new_output_indices))

    def remap(self, new_input_indices: Any = None, new_output_indices: Any = None) -> SubGraphView:
        view = self.copy() if new_input_indices is None else self.remap_inputs(new_input_indices)
        return view if new_output_indices is None else view.remap_outputs(new_output_indices)

    def remap_default(
        self, remove_input_map: bool = True, remove_output_map: bool = True
    ) -> SubGraphView:
        fresh = SubGraphView(self.ops, self.passthroughs)
        return self._with(
            inputs=(fresh if remove_input_map else self).inputs,
            outputs=(fresh if remove_output_map else self).outputs,
        )

    def remap_outputs_make_unique(self) -> SubGraphView:
        return self._with(outputs=walks.select_ts(self.outputs))

    def remap_outputs_to_consumers(self) -> SubGraphView:
        return self._with(outputs=[t for t in walks.select_ts(self.outputs) for _ in t.consumers()])

    def remove_unused_ops(self, control_inputs: bool = True) -> SubGraphView:
        ends = self.connected_inputs, self.connected_outputs
        used = walks.get_walks_union_ops(*ends, within_ops=self.ops, control_inputs=control_inputs)
        return self._with(ops=list(filter(set(used).__contains__, self.ops)))

    @property
    def connected_inputs(self) -> list[Any]:
        return [tensor for tensor in self.inputs if not self.is_passthrough(tensor)]

    @property
    def connected_outputs(self) -> list[Any]:
        return [tensor for tensor in self.outputs if not self.is_passthrough(tensor)]

    def is_passthrough(self, t: Any) -> bool:
        return id(t) in map(id, self.passthroughs)

    def op(self, op_id: int) -> Any:
        return self.ops[op_id]

    def find_op_by_name(self, op_name: str) -> Any:
        return self.ops[[op.name for op in self.ops].index(op_name)]

    def input_index(self, t: Any) -> int:
        return list(map(id, self.inputs)).index(id(t))

    def output_index(self, t: Any) -> int:
        return list(map(id, self.outputs)).index(id(t))

    def consumers(self) -> list[Any]:
        inside = set(self.ops)
        return [op for op in walks.get_consuming_ops(self.outputs) if op not in inside]


def _picked(tensors: list[Any], choices: Any) -> list[Any]:
    """Each choice is one of the tensors, or its place."""
    ids = list(map(id, tensors))
    places = [choice if isinstance(choice, int) else ids.index(id(choice)) for choice in choices]
    if not all(0 <= place < len(tensors) for place in places):
        raise ValueError(f"{places} are not all places among {len(tensors)} tensors.")
    return [tensors[place] for place in places]


def make_view(*args: Any, **kwargs: Any) -> SubGraphView:
    if len(args) == 1 and isinstance(args[0], SubGraphView):
        return args[0]
    return SubGraphView(*walks.select_ops_and_ts(*args, **kwargs))


def make_view_from_scope(scope: str, graph: Any) -> SubGraphView:
    return SubGraphView(walks.get_name_scope_ops(graph, scope))


def placeholder_name(t: Any = None, scope: str | None = None, prefix: str = "geph") -> str:
    folder, _, name = t.op.name.rpartition("/") if t is not None else ("", "", prefix)
    if t is not None and not name.startswith(f"{prefix}__"):
        name = f"{prefix}__{name}_{t.value_index}"
    folder = folder if scope is None else scope.removesuffix("/")
    return f"{folder}/{name}" if folder else name


def make_placeholder_from_tensor(t: Any, scope: str | None = None, prefix: str = "geph") -> Any:
    return tf.compat.v1.placeholder(t.dtype, t.shape, placeholder_name(t, scope, prefix))


def make_placeholder_from_dtype_and_shape(
    dtype: Any, shape: Any = None, scope: str | None = None, prefix: str = "geph"
) -> Any:
    return tf.compat.v1.placeholder(dtype, shape, placeholder_name(None, scope, prefix))


sgv = make_view
sgv_scope = make_view_from_scope
ph = make_placeholder_from_dtype_and_shape
