"""Copy one pipeline out of the program's graph, with all that it needs to run alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from .graphs import VARIABLES, TappedPipeline, inputs_of, is_dataset, is_variable, reach, users_of

SETTERS = ("Assign", "InitializeTable", "LookupTableImport", "LookupTableInsert")


class NotDrainable(Exception):
    """The pipeline cannot run without the rest of the program."""


@dataclass
class Setup:
    """A `Session.run` of the program that a pipeline may depend on."""

    ops: set[Any]
    feeds: dict[str, Any]


@dataclass
class Extract:
    graph_def: Any
    setup: list[tuple[list[str], dict[str, Any]]]  # Ops to run first, with their feeds.
    runners: list[Any]
    feeds: dict[str, Any]


def extract(pipeline: TappedPipeline, history: list[Setup], feeds: dict[str, Any]) -> Extract:
    graph = pipeline.tap.graph
    runners: dict[Any, list[Any]] = {}
    for runner in graph.get_collection("queue_runners"):
        # The queues that a runner fills are those that it closes: `runner.queue` may be another.
        for op in reach([runner.close_op], inputs_of):
            if op.type.startswith("QueueClose"):
                runners.setdefault(op.inputs[0].op, []).append(runner)
    done = set().union(*(run.ops for run in history))
    setters: set[Any] = set()

    def needs(op: Any) -> list[Any]:
        steps = [
            s for runner in runners.get(op, []) for s in (*runner.enqueue_ops, runner.close_op)
        ]
        more = [getattr(step, "op", step) for step in steps]
        if is_variable(op) or "Table" in op.type:
            own = [user for user in users_of(op) if user.type.startswith(SETTERS) and user in done]
            setters.update(own)
            more += own
        return [*inputs_of(op), *more]

    roots = [tensor.op for tensor in pipeline.tensors]
    roots += [pipeline.start] if pipeline.start else []
    roots += [pipeline.handle.op] if pipeline.handle is not None else []
    ops = reach(roots, needs)
    ops |= reach(_variables_in_functions(graph, ops), needs)
    for op in ops:
        if op.type.startswith("QueueDequeue") or is_dataset(op):
            queues = [tensor.op for tensor in op.inputs if tensor.op.type.endswith("QueueV2")]
            if any(queue not in runners for queue in queues):
                raise NotDrainable("the program's own code fills its queue")
        elif op.type.startswith("ReaderRead") and op.inputs[1].op not in runners:
            raise NotDrainable("the program's own code fills its queue of files")

    def relevant(given: dict[str, Any]) -> dict[str, Any]:
        return {name: v for name, v in given.items() if graph.get_tensor_by_name(name).op in ops}

    setup = [([op.name for op in run.ops & setters], relevant(run.feeds)) for run in history]
    if pipeline.start:
        starts = [run.feeds for run in history if pipeline.start in run.ops]
        setup.append(([pipeline.start.name], relevant(starts[-1] if starts else {})))
    # A fed batch stands in for the pipeline in one step, and is no input of it.
    feeds = {k: v for k, v in relevant(feeds).items() if "Placeholder" in _op_of(graph, k).type}
    used = list({runner for op in ops for runner in runners.get(op, [])})
    return Extract(_graph_def(graph, ops), [step for step in setup if step[0]], used, feeds)


def _variables_in_functions(graph: Any, ops: set[Any]) -> list[Any]:
    """The shim cannot capture a reference variable, so its functions share one by name."""
    nodes = [node for f in _graph_def(graph, ops).library.function for node in f.node_def]
    shared = {node.attr["shared_name"].s.decode() for node in nodes if node.op in VARIABLES}
    return [op for op in graph.get_operations() if is_variable(op) and op.name in shared]


def _op_of(graph: Any, name: str) -> Any:
    return graph.get_tensor_by_name(name).op


def _graph_def(graph: Any, ops: set[Any]) -> Any:
    whole, names = graph.as_graph_def(), {op.name for op in ops}
    result = tf.compat.v1.GraphDef(versions=whole.versions)
    result.node.extend(node for node in whole.node if node.name in names)
    for node in result.node:
        node.device = ""
        node.attr.pop("_class", None)
    functions = {function.signature.name: function for function in whole.library.function}

    def called(nodes: Any) -> Iterator[str]:
        for node in nodes:
            attrs = node.attr.values()
            named = [node.op, *(f.name for attr in attrs for f in (attr.func, *attr.list.func))]
            yield from (name for name in named if name in functions)

    used = reach(called(result.node), lambda name: called(functions[name].node_def))
    result.library.function.extend(functions[name] for name in sorted(used))
    return result
