"""A dataset of the values that a queue runner would get by evaluating tensors again and again."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from ..tracing import map_inline
from .callback_blocks import CallbackBlocks
from .streams import CHUNK, Source, forever, map_until_end, streams_by_handle
from .subgraph import Subgraph, is_seeded

# Marked stateful, yet unaffected by the order of the calls.
_ORDER_FREE = ("Assert", "LookupTableFind", "LookupTableSize", "ReadFile", "TensorArray")
_COSTLY = ("Jpeg", "Png", "Gif", "Bmp", "Image", "Wav", "Resize", "FFT", "ReadFile", "PyFunc")
# Below both limits, passing an example to another thread costs more than computing it.
_FEW_OPS = 40
_FEW_VALUES = 16_384
# Each core holds whole blocks, so large examples go one by one.
_COSTLY_BLOCK = 8
_MOST_BLOCK_VALUES = 200_000
_CORES = os.cpu_count() or 1


class Evaluation:
    def __init__(self, tensors: Sequence[Any], with_queues: bool = False) -> None:
        """Raises `NeedsQueue` if the tensors cannot be computed inside a dataset."""
        self._streams = streams_by_handle(tensors[0].graph)
        self._subgraph = Subgraph(tensors, self._streams, with_queues)
        work = [op for op in self._subgraph.ops if op.type != "Const"]
        self._cheap = len(work) <= _FEW_OPS and not any(map(_is_costly, work))
        # The owner's own iterator borrows the threads of whoever pulls from it.
        self.light = self._cheap and all(
            op.inputs[0].op in self._streams for op in self._subgraph.pulls
        )

    def on_demand(self) -> Any:
        """Takes nothing from its sources before it is needed."""
        return self._dataset([Source(op).remaining() for op in self._subgraph.pulls], calls=None)

    def running_ahead(self, threads: int = 1) -> Any:
        """Takes from its sources in chunks, and works in parallel where the data allows."""
        pulls, ops = self._subgraph.pulls, self._subgraph.ops
        # Two reads of one stream must get neighbouring records, not a chunk each.
        reads = Counter(tensor.op for op in (*pulls, *ops) for tensor in op.inputs)
        sources = []
        for op in pulls:
            handle = op.inputs[0].op
            alone = handle in self._streams and reads[handle] == 1
            sources.append((self._streams[handle] if alone else Source(op)).remaining())
        ordered = list(filter(_depends_on_order, ops))
        if not ordered and self._stacks():
            return self._in_blocks(sources[0], CHUNK if self._cheap else _COSTLY_BLOCK)
        if [op.type for op in ordered] == ["PyFunc"] and self._stacks(_FEW_VALUES):
            blocks = CallbackBlocks(self._subgraph, ordered[0])
            if blocks.are_possible:
                return blocks.dataset(sources[0], threads)
        if self._cheap:
            return self._dataset(sources, calls=None)
        return self._dataset(sources, threads if ordered else max(threads, 2 * _CORES))

    def _stacks(self, most_values: int = _MOST_BLOCK_VALUES) -> bool:
        """Whether a block of examples is a tensor, going in and coming out."""
        subgraph = self._subgraph
        tensors = [*subgraph.tensors, *(tensor for op in subgraph.pulls for tensor in op.outputs)]
        is_own = all(op.inputs[0].op in self._streams for op in subgraph.pulls)
        is_fixed = all(tensor.shape.is_fully_defined() for tensor in tensors)
        if not (len(subgraph.pulls) == 1 and subgraph.ops and is_own and is_fixed):
            return False
        return bool(sum(tensor.shape.num_elements() for tensor in tensors) <= most_values)

    def _in_blocks(self, source: Any, size: int) -> Any:
        """The same ops on each example, in a loop: that costs half of a call for each."""
        subgraph = self._subgraph
        specs = tuple(tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in subgraph.tensors)

        def each(*block: Any) -> Any:
            return tf.map_fn(subgraph.replay, block, fn_output_signature=specs)

        return map_until_end(source.batch(size), each, 2 * _CORES).unbatch()

    def _dataset(self, sources: list[Any], calls: int | None) -> Any:
        if not sources:
            return map_until_end(forever(), lambda _: self._subgraph.replay([]), calls)
        pulled = sources[0] if len(sources) == 1 else tf.data.Dataset.zip(tuple(sources))

        def replay(*values: Any) -> Any:
            return self._subgraph.replay(tf.nest.flatten(values))

        if self._cheap and not any(map(_may_wait, self._subgraph.ops)):
            return map_inline(pulled, replay)
        return map_until_end(pulled, replay, calls)


def _is_costly(op: Any) -> bool:
    if any(word in op.type for word in _COSTLY):
        return True
    for shape in (tensor.shape for tensor in op.outputs):
        size = shape.num_elements()
        if (shape.rank or 0) > 2 if size is None else size > _FEW_VALUES:
            return True
    return False


def _may_wait(op: Any) -> bool:
    """Whether it is control flow, calls a function, or works on a queue or an iterator."""
    has_function = any(attribute.type == "func" for attribute in op.op_def.attr)
    has_resource = any(tensor.dtype == tf.resource for tensor in op.inputs)
    return has_function or has_resource or op.type.endswith(("Switch", "Enter"))


def _depends_on_order(op: Any) -> bool:
    if "PyFunc" in op.type:  # The owner's function may not be safe in threads.
        return True
    if not op.op_def.is_stateful or op.type.startswith(_ORDER_FREE):
        return False
    return "seed2" not in op.node_def.attr or is_seeded(op)
