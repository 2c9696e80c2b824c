"""The part of `tf.contrib.graph_editor` that copies ops, as `graph_replace` does."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from . import contrib_graph_walks as walks
from .contrib_graph_views import SubGraphView, make_placeholder_from_tensor, make_view

_STANDARD_KEYS = [key for key in vars(tf.compat.v1.GraphKeys).values() if isinstance(key, str)]


class TransformerInfo:
    """Which op or tensor is the copy of which. Gradient checkpointing reads the two tables."""

    def __init__(self) -> None:
        self._transformed_ops: dict[Any, Any] = {}
        self._transformed_ts: dict[Any, Any] = {}

    def transformed(self, original: Any, missing_fn: Any = None) -> Any:
        return _looked_up(original, {**self._transformed_ops, **self._transformed_ts}, missing_fn)

    def original(self, transformed: Any, missing_fn: Any = None) -> Any:
        pairs = {**self._transformed_ops, **self._transformed_ts}.items()
        return _looked_up(transformed, {new: old for old, new in pairs}, missing_fn)


def _looked_up(structure: Any, table: dict[Any, Any], missing: Any) -> Any:
    return tf.nest.map_structure(
        lambda item: table[item] if item in table else missing and missing(item), structure
    )


class _Copy:
    def __init__(self, view: Any, graph: Any, dst_scope: str, src_scope: str, reuse: bool) -> None:
        self.view, self.graph, self.info = view, graph or view.graph, TransformerInfo()
        dst_scope, src_scope = dst_scope.removesuffix("/"), src_scope.removesuffix("/")
        if dst_scope and not reuse:
            dst_scope = self.graph.unique_name(dst_scope)
        self._new_scope, self._old_scope = (
            dst_scope and f"{dst_scope}/",
            src_scope and f"{src_scope}/",
        )

    def _renamed(self, name: str) -> str:
        if not name.startswith(self._old_scope):
            raise ValueError(f"{name} is not in the scope {self._old_scope}.")
        return self._new_scope + name.removeprefix(self._old_scope)

    def placeholder(self, tensor: Any) -> Any:
        with self.graph.as_default():
            return make_placeholder_from_tensor(tensor, self._new_scope)

    def kept(self, tensor: Any) -> Any:
        return tensor if tensor.graph is self.graph else self.placeholder(tensor)

    def run(self, for_input: Any) -> tuple[Any, TransformerInfo]:
        """`for_input` gives what stands for an input of the view."""
        ops, tensors = self.info._transformed_ops, self.info._transformed_ts
        inside, outside = set(self.view.ops), {t: for_input(t) for t in self.view.inputs}
        pending = []

        def source(op: Any, place: int) -> Any:
            if (tensor := op.inputs[place]) in tensors:
                return tensors[tensor]
            if tensor.op not in inside or tensor in outside:
                return outside[tensor] if tensor in outside else self.kept(tensor)
            pending.append((op, place))  # A loop's back edge: its start stands in for now.
            return source(op, 0) if op.type == "Merge" and place else self.placeholder(tensor)

        for op in sorted(inside, key=lambda op: op._id):
            ops[op] = self._twin(op, [source(op, place) for place in range(len(op.inputs))])
            tensors.update(zip(op.outputs, ops[op].outputs))
        for op, place in pending:
            ops[op]._update_input(place, tensors[op.inputs[place]])
        for op, twin in ops.items():
            twin._original_op = ops.get(op._original_op, op._original_op)
            waits = (ops.get(other, other) for other in op.control_inputs)
            twin._add_control_inputs([other for other in waits if other.graph is self.graph])
        self._join_collections({**ops, **tensors})
        copied = SubGraphView(list(ops.values()))
        ins, outs = set(copied.inputs), set(copied.outputs)
        inputs = [new for new in dict.fromkeys(outside.values()) if new in ins]
        outputs = [tensors[old] for old in self.view.outputs if tensors.get(old) in outs]
        return copied.remap(inputs, outputs), self.info

    def _twin(self, op: Any, inputs: list[Any]) -> Any:
        """Built past `create_op`, so that the enclosing scopes and control flow do not apply."""
        node = tf.compat.v1.NodeDef()
        node.CopyFrom(op.node_def)
        node.name = self.graph.unique_name(self._renamed(op.name))
        return tf.Operation.from_node_def(
            node, self.graph, inputs, op._output_types, [], op._input_types, None, op.op_def
        )

    def _join_collections(self, copies: dict[Any, Any]) -> None:
        by_id = {id(old): new for old, new in copies.items()}
        for key in self.view.graph.get_all_collection_keys():
            for member in self.view.graph.get_collection(key):
                if id(member) in by_id:
                    new_key = key if key in _STANDARD_KEYS else self._renamed(key)
                    self.graph.add_to_collection(new_key, by_id[id(member)])


def copy(
    sgv: Any,
    dst_graph: Any = None,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> tuple[Any, TransformerInfo]:
    """The copy reads placeholders."""
    copier = _Copy(make_view(sgv), dst_graph, dst_scope, src_scope, reuse_dst_scope)
    return copier.run(copier.placeholder)


def copy_with_input_replacements(
    sgv: Any,
    replacement_ts: Any,
    dst_graph: Any = None,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> tuple[Any, TransformerInfo]:
    copier = _Copy(make_view(sgv), dst_graph, dst_scope, src_scope, reuse_dst_scope)
    return copier.run(lambda t: replacement_ts[t] if t in replacement_ts else copier.kept(t))


def graph_replace(
    target_ts: Any,
    replacement_ts: Any,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    """The targets, computed anew with each replacement in the place of its key."""
    targets = walks.make_list_of_t(tf.nest.flatten(target_ts))
    controls = walks.ControlOutputs(targets[0].graph)
    ops = walks.get_walks_intersection_ops(list(replacement_ts), targets, control_ios=controls)
    if not ops:
        raise ValueError("Targets and replacements are not connected!")
    for context in {op._control_flow_context for op in ops} - {None}:
        if context.IsWhileContext():  # A loop can only be copied whole.
            ends = map(walks.get_generating_ops, (context.loop_enters, context.loop_exits))
            ops += walks.get_walks_intersection_ops(*ends, control_ios=controls)
    scopes = dst_scope, src_scope, reuse_dst_scope
    _, info = copy_with_input_replacements(ops, replacement_ts, None, *scopes)
    return info.transformed(target_ts, lambda target: target)
