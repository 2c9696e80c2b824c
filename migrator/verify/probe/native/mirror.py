"""A step's function as a Session's graph would hold it, so that one analysis serves both.

The mirror has the function's ops, with variables for its captures and an iterator for each batch.
It is only read. A function made of its ops runs, on the program's own variables.
"""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from ..graphs import in_order, is_tap
from ..model import objectives
from ..model.places import inherit_place
from ..model.runs import Run, needed_for
from .variables import Registry

v1 = tf.compat.v1
_COLLECTIONS = ("trainable_variables", "local_variables")

# For each element of an iterator among the arguments: the specs of all its tensors, and for each
# of those the positions of the arguments that it was given as.
Layout = Any


class Mirror:
    def __init__(self, traced: Any, layout: Layout, registry: Registry, is_compiled: bool) -> None:
        source = traced.graph
        self._is_compiled = is_compiled
        self._parameters = source.inputs[: len(source.inputs) - len(source.internal_captures)]
        self._captured: dict[str, Any] = {}
        self.variables: dict[str, Any] = {}
        with tf.Graph().as_default() as self.graph:
            inputs = self._make_captures(source, registry)
            self.taps = [self._make_tap(specs, uses, inputs) for specs, uses in layout]
            self._copy(source, inputs)
        for op in source.get_operations():
            inherit_place(self._op(op.name), op)
        objectives.carry_over(source, self.graph)
        self.fed = {
            index: self._tensor(tensor).name
            for index, tensor in enumerate(self._parameters)
            if tensor.name not in inputs
        }
        # A function returns copies, which wait for all its effects.
        ends = [self._tensor(tensor) for tensor in source.outputs]
        self.results = [t.op.inputs[0] if t.op.type == "Identity" else t for t in ends]
        self._effects = [self._op(op.name) for op in source.control_outputs]
        self.run = Run(self.graph, self.results, self._effects, frozenset(self.fed.values()))
        self._functions: dict[Any, Any] = {}

    def _make_captures(self, source: Any, registry: Registry) -> dict[str, Any]:
        inputs = {}
        for outer, inner in source.captures:
            variable = registry.with_handle(outer)
            if variable is None:
                handle = v1.placeholder(inner.dtype, inner.shape, name="mirror/captured")
            else:
                name = registry.name_of(variable)
                handle = tf.raw_ops.VarHandleOp(
                    dtype=variable.dtype, shape=variable.shape, shared_name=name, name=f"{name}/"
                )
                start = v1.placeholder(variable.dtype, name="mirror/start")
                tf.raw_ops.AssignVariableOp(resource=handle, value=start, name="mirror/initializer")
                for key in registry.collections_of(variable, _COLLECTIONS):
                    self.graph.add_to_collection(key, handle)
                self.variables[name] = variable
            inputs[inner.name], self._captured[handle.name] = handle, outer
        return inputs

    def _make_tap(self, specs: list[Any], uses: list[list[int]], inputs: dict[str, Any]) -> Any:
        types = {
            "output_types": [s.dtype for s in specs],
            "output_shapes": [s.shape for s in specs],
        }
        iterator = tf.raw_ops.IteratorV2(shared_name="", container="", name="mirror/data", **types)
        parts = tf.raw_ops.IteratorGetNext(iterator=iterator, name="batch", **types)
        for index, positions in enumerate(uses):
            inputs.update((self._parameters[position].name, parts[index]) for position in positions)
        return parts[0].op

    def _copy(self, source: Any, inputs: dict[str, Any]) -> None:
        """An op keeps its name, unless a variable has it."""
        graph_def = source.as_graph_def(add_shapes=True)
        taken = set(self.graph._names_in_use) | {
            op.name.lower() for op in self.graph.get_operations()
        }
        self._names = {n.name: f"{n.name}_op" for n in graph_def.node if n.name.lower() in taken}
        for node in graph_def.node:
            node.name = self._renamed(node.name)
            node.input[:] = map(self._renamed, list(node.input))
            node.attr.pop("_class", None)
        mapped = {self._renamed(name): tensor for name, tensor in inputs.items()}
        tf.import_graph_def(graph_def, mapped, name="")

    def _renamed(self, name: str) -> str:
        op, colon, index = name.lstrip("^").partition(":")
        return "^" * name.startswith("^") + self._names.get(op, op) + colon + index

    def _op(self, name: str) -> Any:
        return self.graph.get_operation_by_name(self._renamed(name))

    def _tensor(self, tensor: Any) -> Any:
        return self._op(tensor.op.name).outputs[tensor.value_index]

    def execute(self, wanted: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """Takes the whole step. `given` holds the arguments, and may replace any other tensor."""
        fetched = [name for name, fetch in wanted.items() if isinstance(fetch, tf.Tensor)]
        names = tuple(sorted(given))
        # A new function would start its seeded draws again.
        if names not in self._functions or not set(fetched) <= set(self._functions[names][0]):
            self._functions[names] = fetched, self._function(fetched, names)
        returned, function = self._functions[names]
        dtypes = [self.graph.get_tensor_by_name(name).dtype for name in names]
        results = function(*map(tf.convert_to_tensor, map(given.get, names), dtypes))
        values = dict.fromkeys(wanted)
        values.update((n, results[i].numpy()) for i, n in enumerate(returned) if n in wanted)
        return values

    def _function(self, fetched: list[str], names: tuple[str, ...]) -> Any:
        inputs = [self.graph.get_tensor_by_name(name) for name in (*names, *self._captured)]
        places = {tensor.name: f"given/{index}:0" for index, tensor in enumerate(inputs)}
        graph_def = self._needed_part(fetched, inputs, places)
        ends = [places.get(name, name) for name in fetched]

        def step(*arguments: Any) -> Any:
            captured = map(v1.get_default_graph().capture, self._captured.values())
            values = [*arguments, *captured]
            mapped = {f"given/{index}:0": value for index, value in enumerate(values)}
            return tf.import_graph_def(graph_def, mapped, ends, name="step") or []

        specs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in inputs[: len(names)]]
        function = tf.function(step, autograph=False, jit_compile=self._is_compiled or None)
        return function.get_concrete_function(*specs)

    def _needed_part(self, fetched: list[str], inputs: list[Any], places: dict[str, str]) -> Any:
        whole = self.graph.as_graph_def()
        part = v1.GraphDef(versions=whole.versions, library=whole.library)
        for index, tensor in enumerate(inputs):
            node = part.node.add(name=f"given/{index}", op="Placeholder")
            node.attr["dtype"].type = tensor.dtype.as_datatype_enum
        roots = [*map(self.graph.get_tensor_by_name, fetched), *self._effects]
        ops = {
            op for op in needed_for(roots, places) if not is_tap(op) and op.type != "Placeholder"
        }
        for op in in_order(ops):
            node = part.node.add()
            node.CopyFrom(op.node_def)
            node.input[:] = [places.get(tensor.name, tensor.name) for tensor in op.inputs]
            node.input.extend(f"^{other.name}" for other in op.control_inputs if other in ops)
            if "parallel_iterations" in node.attr:
                node.attr["parallel_iterations"].i = 1  # For the order of the loop's draws.
        return part
