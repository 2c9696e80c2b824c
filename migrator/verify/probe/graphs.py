"""Find the pipelines in a graph, and the tensors that each delivers."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ...comparison import describe

LAYERS = ("Conv2D", "Conv3D", "MatMul")  # A frozen model has no variables, but has these.
_TAPS = ("QueueDequeue", "ReaderRead", "IteratorGetNext")
VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_SPARSE = ("TakeManySparseFromTensorsMap", "DeserializeSparse", "DeserializeManySparse")
_INPUT_START = re.compile(r"(^|/)input_start(_\d+)?/")
_ENCLOSED = re.compile(r"(^|/)(cond|while)(_\d+)?/")
FLOW = ("Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond")


@dataclass
class TappedPipeline:
    tap: Any  # The op that takes the next element.
    parts: list[Any]  # Each a tensor, or the three of a sparse tensor.
    start: Any = None  # The initializer, where the program runs one.
    handle: Any = None  # The string handle to feed, where the program picks an iterator by one.
    is_loose: bool = False  # It has no batch, so its parts are those that the program goes on with.

    @property
    def tensors(self) -> list[Any]:
        return [t for part in self.parts for t in (part if isinstance(part, list) else [part])]


def is_tap(op: Any) -> bool:
    return bool(op.type.startswith(_TAPS))


def is_dataset(op: Any) -> bool:
    return "Dataset" in op.type


def is_variable(op: Any) -> bool:
    return op.type in VARIABLES


def starts_input(op: Any) -> bool:
    """Whether it belongs to the shim's code by which an iterator starts itself."""
    return bool(_INPUT_START.search(op.name))


def is_enclosed(op: Any) -> bool:
    """Whether it lies in a loop or branch. An imported graph tells only by the name."""
    if op._get_control_flow_context() or not op.graph.is_fetchable(op):
        return True
    return bool(_ENCLOSED.search(op.name)) and op.type not in ("Merge", "Exit")


def reach(start: Iterable[Any], neighbours: Callable[[Any], Iterable[Any]]) -> set[Any]:
    found = set(start)
    pending = list(found)
    while pending:
        for op in neighbours(pending.pop()):
            if op not in found:
                found.add(op)
                pending.append(op)
    return found


def inputs_of(op: Any, fed: Container[str] = ()) -> list[Any]:
    return [*(tensor.op for tensor in op.inputs if tensor.name not in fed), *op.control_inputs]


def users_of(op: Any) -> list[Any]:
    return [user for tensor in op.outputs for user in tensor.consumers()]


def called_nodes(op: Any) -> list[Any]:
    """Those of the functions that a call, loop or branch runs, at any depth."""

    def callees(node: Any) -> list[str]:
        named = (f.name for attr in node.attr.values() for f in (attr.func, *attr.list.func))
        return [name for name in named if name in op.graph._functions]

    if not op.type.endswith(("PartitionedCall", "While", "If", "Case")):
        return []
    nodes = _function_nodes(op.graph, len(op.graph._functions))
    called = reach(callees(op.node_def), lambda name: [c for n in nodes[name] for c in callees(n)])
    return [node for name in called for node in nodes[name]]


@lru_cache(maxsize=8)
def _function_nodes(graph: Any, count: int) -> dict[str, Any]:
    """By the function's name. `count` tells when the graph has gained one."""
    return {f.signature.name: f.node_def for f in graph.as_graph_def().library.function}


def in_order(ops: Iterable[Any]) -> list[Any]:
    return sorted(ops, key=lambda op: op._id)


def source_of(tap: Any) -> Any:
    """The queue, reader or iterator that it takes from."""
    return tap.inputs[0].op


def final_taps(graph: Any, fetched: set[Any], needed: set[Any]) -> list[Any]:
    """One tap for each source that serves more than a later stage or summaries."""
    ops = graph.get_operations()
    enqueues = [op for op in ops if op.type.startswith("QueueEnqueue")]
    inner = reach(enqueues, inputs_of)
    taps: dict[Any, Any] = {}
    for op in ops:
        is_final = is_tap(op) and op not in inner and not _is_left_over(op, needed)
        if is_final and not _serves_only_summaries(op, fetched):
            taps.setdefault(source_of(op), op)
    return list(taps.values())


def _is_left_over(tap: Any, needed: set[Any]) -> bool:
    """Whether a later stage reads its source instead, through a copy of this op.

    The shim copies ops into a dataset's functions, or on to an alias of their source, and a graph
    cannot lose the originals. Of several taps, those that the program runs are its own.
    """
    users = users_of(source_of(tap))
    is_passed_on = any(op.type == "Identity" or is_dataset(op) for op in users)
    return is_passed_on and (tap not in needed or sum(map(is_tap, users)) == 1)


def _serves_only_summaries(tap: Any, fetched: set[Any]) -> bool:
    def is_summary(op: Any) -> bool:
        return "Summary" in op.type

    after = reach([tap], lambda op: [] if is_summary(op) else users_of(op))
    work = {op for op in after if not is_summary(op)}
    if work == after or work & fetched:
        return False
    return not any(map(is_variable, reach(work, lambda op: [] if is_tap(op) else inputs_of(op))))


def is_batch_or_iterator(tap: Any) -> bool:
    if tap.type.startswith("ReaderRead"):
        return False
    if tap.type.startswith(("IteratorGetNext", "QueueDequeueMany", "QueueDequeueUpTo")):
        return True
    # A queue of whole batches, such as slim's prefetch_queue.
    enqueues = [op for op in users_of(source_of(tap)) if op.type.startswith("QueueEnqueue")]
    return any(
        op.type.startswith(("QueueDequeueMany", "QueueDequeueUpTo"))
        for op in reach(enqueues, inputs_of)
    )


def is_fed_by_hand(tap: Any) -> bool:
    """Whether the program feeds its queue. No rewrite changes such a queue."""
    enqueues = [op for op in users_of(source_of(tap)) if op.type.startswith("QueueEnqueue")]
    sources = reach(enqueues, lambda op: [] if is_tap(op) else inputs_of(op))
    return tap.type.startswith("QueueDequeue") and any(op.type == "Placeholder" for op in sources)


def is_bucketed(tap: Any) -> bool:
    """Whether its queue takes whole batches, each after the number of its bucket."""
    enqueues = [op for op in users_of(source_of(tap)) if op.type.startswith("QueueEnqueue")]
    sources = [[tensor.op.type for tensor in op.inputs][1:] for op in enqueues]
    return bool(sources) and all(
        kinds[0] == "Const" and kinds[-1].startswith(("QueueDequeueMany", "QueueDequeueUpTo"))
        for kinds in sources
    )


def parts_of(tap: Any, arithmetic: Container[Any]) -> list[Any]:
    """The tap's outputs, after any scaling that the program's own code does straight away."""
    outputs = list(tap.outputs)
    for user in users_of(tap):
        if user.type == "IdentityN" and len(user.inputs) == len(outputs):
            outputs = list(user.outputs)
    return [_as_sparse(tensor) or _scaled(tensor, arithmetic) for tensor in outputs]


def _as_sparse(tensor: Any) -> list[Any] | None:
    for user in tensor.consumers():
        if user.type in _SPARSE:
            return list(user.outputs)
        if user.type in ("Squeeze", "Identity") and _as_sparse(user.outputs[0]):
            return _as_sparse(user.outputs[0])
    return None


def _scaled(tensor: Any, arithmetic: Container[Any]) -> Any:
    found = tensor
    while True:
        users = [op for op in tensor.consumers() if "Summary" not in op.type]
        users = [op for op in users if not is_gradient(op)]
        if len(users) != 1 or not (users[0] in arithmetic or users[0].type == "Cast"):
            return found
        tensor = users[0].outputs[0]
        found = tensor if users[0] in arithmetic else found


def is_gradient(op: Any) -> bool:
    return "_grad/" in op.name or op.name.startswith(("gradients", "gradient_tape"))


def frontier(tap: Any, needed: set[Any], fetches: list[Any]) -> list[Any]:
    """What one run makes of the tap's outputs before they meet the model, or are fetched."""

    def is_foreign(op: Any) -> bool:
        return is_variable(op) or op.type == "Placeholder" or is_gradient(op)

    def users(op: Any) -> list[Any]:
        return [user for user in users_of(op) if user in needed and not is_tap(user)]

    # A training step may need only the gradient of the op where the data meets the model.
    model = reach(
        filter(is_foreign, tap.graph.get_operations()),
        lambda op: [user for user in users_of(op) if not is_tap(user)],
    )
    data = reach([tap], users) - model
    data -= reach([op for op in data if "Summary" in op.type], users)
    sizes = [op for op in data if op.type in ("Shape", "Size", "Rank")]
    values = reach([tap], lambda op: [user for user in users(op) if user not in sizes]) & data
    found = [tensor for tensor in fetches if getattr(tensor, "op", None) in data]
    for op in in_order(values):
        for tensor in op.outputs:
            meets_model = any(u in model and not is_gradient(u) for u in tensor.consumers())
            if meets_model and op.type not in FLOW:
                found += _outside_loops(tensor, values)
    return list({tensor.name: tensor for tensor in found}.values())


def _outside_loops(tensor: Any, values: set[Any]) -> list[Any]:
    """Nothing in a loop or branch can be fetched or fed, so there it is what enters that."""

    def is_inside(op: Any) -> bool:
        return is_enclosed(op) or "TensorArray" in op.type

    if not is_inside(tensor.op):
        return [tensor]
    inside = reach([tensor.op], lambda op: [i for i in inputs_of(op) if is_inside(i)])
    entering = (given for op in in_order(inside & values) for given in op.inputs)
    return [given for given in entering if given.op in values and not is_inside(given.op)]


def by_type(tensors: list[Any]) -> list[Any]:
    """Without a batch call, nothing gives the parts an order."""
    return sorted(tensors, key=lambda tensor: (tensor.dtype.name, str(describe(tensor)["shape"])))


def variants(tap: Any, parts: list[Any], is_loose: bool) -> list[TappedPipeline]:
    """One pipeline for each dataset that the program can put behind this tap."""
    source = source_of(tap)
    choices = [(source, None)]
    if source.type.startswith("IteratorFromStringHandle"):
        handles = [op for op in tap.graph.get_operations() if op.type == "IteratorToStringHandle"]
        by_iterator = {op.inputs[0].op: op.outputs[0] for op in handles}
        by_iterator = {op: h for op, h in by_iterator.items() if op.type != source.type}
        choices = [pair for pair in by_iterator.items() if _is_like(pair[0], source)]
    automatic = reach([tap], inputs_of)
    found = []
    for iterator, handle in choices:
        starts = [op for op in users_of(iterator) if op.type == "MakeIterator"]
        if any(map(starts_input, starts)):
            starts = []  # The shim's iterators start themselves.
        for start in in_order(set(starts) - automatic) or [None]:
            found.append(TappedPipeline(tap, parts, start, handle, is_loose))
    return found


def _is_like(iterator: Any, other: Any) -> bool:
    return bool(iterator.get_attr("output_types") == other.get_attr("output_types"))
