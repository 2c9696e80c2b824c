"""What chance decides in a pipeline, and copies of the pipeline with chance taken out."""

from __future__ import annotations

import copy
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import script_ops

from . import generators
from .extract import Extract

_STATELESS = {
    "RandomUniform": "StatelessRandomUniform",
    "RandomUniformInt": "StatelessRandomUniformInt",
    "RandomStandardNormal": "StatelessRandomNormal",
    "TruncatedNormal": "StatelessTruncatedNormal",
}
_SHUFFLE_BUFFERS = ("ShuffleDataset", "ShuffleAndRepeatDataset")
_BATCHES = ("DequeueMany", "DequeueUpTo", "BatchDataset")
_SPLITS = ("TakeDataset", "SkipDataset", "ShardDataset")
_MIXERS = ("Interleave", "GroupByWindow")


def traits(extract: Extract) -> dict[str, Any]:
    nodes = [node for body in _bodies(extract.graph_def) for node in body]
    kinds = {node.op for node in nodes}

    def has(*words: str) -> bool:
        return any(word in kind for kind in kinds for word in words)

    drawing = [n for n in nodes if "seed2" in n.attr and not n.op.startswith("RandomShuffleQ")]
    draws = [node for node in drawing if node.op != "RandomShuffle"]
    seeds = {(node.attr["seed"].i, node.attr["seed2"].i) for node in drawing}
    fillers = {op.name for runner in extract.runners for op in runner.enqueue_ops}
    threads = sum(len(runner.enqueue_ops) for runner in extract.runners)
    mixed = len(fillers) > len(extract.runners) or has(*_MIXERS)
    epochs, bodies = _epochs(extract.graph_def), _bodies(extract.graph_def)
    pads_by_chance = has("Shuffle") and any(map(_pads_visibly, bodies))
    racy = mixed or threads > len(fillers) or bool(draws and has("ParallelMap", "MapAndBatch"))
    return {
        "batched": has(*_BATCHES),
        "random": bool(draws) or has("RandomDataset"),
        "pinnable": all(node.op in _STATELESS for node in draws) and not has("RandomDataset"),
        "shuffled": has("Shuffle"),
        "split": pads_by_chance or any(map(_splits_by_chance, bodies)),
        "mixed": mixed,
        "filtered": has("FilterDataset"),
        "ordered": not (racy or (0, 0) in seeds or has("ShuffleQueue", *_SHUFFLE_BUFFERS)),
        "queues": sum(node.op.endswith("QueueV2") for node in nodes),
        "seeds": sorted(seeds),
        "epochs": None if epochs is None else sorted(count for count in epochs if count > 1),
        "endless": epochs is not None and (-1 in epochs or bool(extract.runners and not epochs)),
        "files": _files(nodes),
    }


def _bodies(graph_def: Any) -> list[Any]:
    return [graph_def.node, *(function.node_def for function in graph_def.library.function)]


def _epochs(graph_def: Any) -> set[int] | None:
    """The numbers that the graph states, with -1 for endless. None if it computes one."""
    found = set()
    for body in _bodies(graph_def):
        nodes = {node.name: node for node in body}
        for node in body:
            if node.op.endswith("CountUpTo"):
                found.add(node.attr["limit"].i)
            elif node.op.endswith("RepeatDataset") or _takes_epochs(node, nodes):
                count = _input(node, 4 if node.op.startswith("Shuffle") else 1, nodes)
                if count is None or count.op != "Const":
                    return None
                found.add(int(tf.make_ndarray(count.attr["value"].tensor)))
    return found


def _input(node: Any, index: int, nodes: dict[str, Any]) -> Any:
    return nodes.get(node.input[index].split(":")[0])


def _takes_epochs(node: Any, nodes: dict[str, Any]) -> bool:
    """The shim makes one epoch again and again, and takes as many as were asked for."""
    if node.op != "TakeDataset":
        return False
    source = _input(node, 0, nodes)
    while source is not None and "MapDataset" in source.op:
        source = _input(source, 0, nodes)
    return source is not None and source.op == "RepeatDataset"


def _splits_by_chance(body: Any) -> bool:
    """Whether it takes or skips a part of what an unseeded shuffle gives."""
    nodes = {node.name: node for node in body}
    for node in body:
        source = node if node.op in _SPLITS and not _takes_epochs(node, nodes) else None
        while source is not None and "Dataset" in source.op and source.input:
            if source.op.startswith(_SHUFFLE_BUFFERS):
                seed = _input(source, 2, nodes)
                is_stated = seed is not None and seed.op == "Const"
                if not (is_stated and tf.make_ndarray(seed.attr["value"].tensor)):
                    return True
            source = _input(source, 0, nodes)
    return False


def _pads_visibly(body: Any) -> bool:
    """Whether it may pad with anything but zeros, which then pass for part of an example."""
    nodes = {node.name: node for node in body}
    for node in body:
        count = node.attr["N"].i if node.op.startswith("PaddedBatchDataset") else 0
        for value in (_input(node, 2 + count + index, nodes) for index in range(count)):
            if value is None or value.op != "Const":
                return True
            if tf.make_ndarray(value.attr["value"].tensor).item():
                return True
    return False


def _files(nodes: list[Any]) -> list[str]:
    texts = {text for n in nodes if n.op == "Const" for text in n.attr["value"].tensor.string_val}
    return sorted(os.fsdecode(text) for text in texts if b"\0" not in text and os.path.isfile(text))


def without_chance(graph_def: Any, draws: bool, shuffles: bool) -> Any:
    """A copy in which each random op always draws the same, or nothing is shuffled, or both."""
    graph_def = copy.deepcopy(graph_def)
    for index, body in enumerate(_bodies(graph_def)):
        output = ":output:0" if index else ""
        for node in list(body):
            if draws and node.op in _STATELESS:
                node.op = _STATELESS[node.op]
                node.input.insert(1, _constant(body, node, [7, 11]) + output)
                node.attr["Tseed"].type = tf.int64.as_datatype_enum
                if "Tout" in node.attr:
                    node.attr["dtype"].type = node.attr["Tout"].type
                _drop(node, "Tout", "seed", "seed2")
                if "row_for_each_example" in node.name:
                    _repeat_first_row(body, node, output)
            elif shuffles and node.op == "RandomShuffle":
                node.op = "Identity"
                _drop(node, "seed", "seed2")
            elif shuffles and node.op == "RandomShuffleQueueV2":
                node.op = "FIFOQueueV2"
                _drop(node, "seed", "seed2", "min_after_dequeue")
            elif shuffles and node.op.startswith(_SHUFFLE_BUFFERS):
                node.input[1] = _constant(body, node, 1) + output
    return graph_def


def _repeat_first_row(body: Any, node: Any, output: str) -> None:
    """The shim draws for a whole batch. Its first row is what each example drew by itself."""
    draw = body.add()
    draw.CopyFrom(node)
    draw.name += "/all"
    first = body.add(name=f"{node.name}/first", op="GatherV2")
    first.input.append(draw.name + output)
    first.input.extend([_constant(body, first, 0) + output] * 2)
    first.attr["Tparams"].type = draw.attr["dtype"].type
    first.attr["Tindices"].type = first.attr["Taxis"].type = tf.int64.as_datatype_enum
    node.op, node.input[:] = "BroadcastTo", [first.name + output, draw.input[0]]
    node.ClearField("attr")
    node.attr["T"].type, node.attr["Tidx"].type = draw.attr["dtype"].type, draw.attr["T"].type


def _drop(node: Any, *names: str) -> None:
    for name in names:
        node.attr.pop(name, None)


def _constant(body: Any, user: Any, value: Any) -> str:
    node = body.add(name=f"{user.name}/fixed", op="Const")
    node.attr["dtype"].type = tf.int64.as_datatype_enum
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, tf.int64))
    # The control edge puts it in its user's loop or branch.
    node.input.append("^" + user.input[0].split(":")[0])
    return str(node.name)


class PythonChance:
    """Watches the pipeline's `py_func`s, whose randomness the graph does not show."""

    def __init__(self) -> None:
        self.draws = self.is_unsteady = False
        self._tried: set[str] = set()
        self._lock = threading.RLock()

    @contextmanager
    def watching(self, pinned: bool) -> Iterator[None]:
        registry = script_ops.FuncRegistry
        real = registry.__call__

        pinned_call = partial(self._pinned, False, real)
        # The shim may call back for a block of examples at once.
        shim: Any = sys.modules.get("tfmigrate_compat.tf1.callbacks")
        for_row = getattr(shim, "row_results", None)

        def call(functions: Any, token: str, *args: Any) -> Any:
            with self._lock:
                result = pinned_call(functions, token, *args)
                name = getattr(functions._funcs.get(token), "__module__", None) or ""
                if token not in self._tried and not name.startswith("tensorflow"):
                    self._tried.add(token)
                    self.is_unsteady |= repr(pinned_call(functions, token, *args)) != repr(result)
                return result

        if pinned:
            registry.__call__ = call
        if pinned and for_row:
            shim.row_results = partial(self._pinned, True, for_row)
        try:
            yield
        finally:
            registry.__call__ = real
            if for_row:
                shim.row_results = for_row

    def _pinned(self, overrules: bool, function: Any, *args: Any) -> Any:
        stream = generators.Stream("pinned")
        with generators.drawing_from(stream, overrules):
            result = function(*args)
        self.draws |= bool(stream.generators)
        return result
