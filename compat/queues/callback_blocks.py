"""Enters Python once for a block of examples, since entering takes longer than a small callback."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import script_ops

from ..tf1 import callbacks
from ..tf1.promotion import plain
from .streams import map_until_end
from .subgraph import Subgraph

_BLOCK = 16


class CallbackBlocks:
    """A subgraph in three parts: the ops before its one `py_func`, that, and the ops after it."""

    def __init__(self, subgraph: Subgraph, call: Any) -> None:
        self._subgraph, self._call = subgraph, call
        later = {call}
        for op in subgraph.ops:
            later |= {op} if any(tensor.op in later for tensor in op.inputs) else set()
        self._results = [tensor for tensor in subgraph.tensors if tensor.op in later]
        self._others = [tensor for tensor in subgraph.tensors if tensor.op not in later]
        self._before = subgraph.part([*call.inputs, *self._others], subgraph.pulls)
        self._after = subgraph.part(self._results, [call])

    @property
    def are_possible(self) -> bool:
        """Whether the later ops need nothing else of the example."""
        ops = self._subgraph.ops
        is_straight = not any(op.control_inputs or op.type.endswith("Switch") for op in ops)
        pulled = (t.op in self._subgraph.pulls for op in self._after.ops for t in op.inputs)
        is_apart = all(op.type == "Const" for op in set(self._before.ops) & set(self._after.ops))
        return is_straight and is_apart and not any(pulled) and bool(self._results)

    def dataset(self, source: Any, threads: int) -> Any:
        blocks = map_until_end(source.batch(_BLOCK), self._block, threads)
        examples = blocks.unbatch().take_while(lambda is_given, *_: is_given)
        return examples.map(lambda _, *example: example)

    def _block(self, *block: Any) -> Any:
        """The examples, each after a flag that is false if its callback ended the data."""
        call, size = self._call, tf.shape(block[0])[0]
        filled = tf.minimum(tf.range(_BLOCK), size - 1)
        rows = list(zip(*(tf.unstack(tf.gather(column, filled)) for column in block), strict=True))
        before = list(map(self._before.function(rows[0]), *zip(*rows, strict=True)))
        inputs, outputs = len(call.inputs), len(call.outputs)
        callback = script_ops._py_funcs.get(call.get_attr("token").decode())
        count, *returned = tf.compat.v1.py_func(
            partial(_call_for_each, callback, inputs),
            [size, *(tensor for row in before for tensor in row[:inputs])],
            [tf.int32, *[tensor.dtype for tensor in call.outputs] * _BLOCK],
        )
        results = [returned[row * outputs : (row + 1) * outputs] for row in range(_BLOCK)]
        after = map(self._after.function(results[0]), *zip(*results, strict=True))
        examples = [[*row[inputs:], *rest] for row, rest in zip(before, after, strict=True)]
        names = [tensor.name for tensor in (*self._others, *self._results)]
        columns = dict(zip(names, map(tf.stack, zip(*examples, strict=True)), strict=True))
        count = tf.reshape(count, [])
        stacked = [tf.range(_BLOCK) < count, *(columns[t.name] for t in self._subgraph.tensors)]
        return tuple(column[: tf.minimum(count + 1, size)] for column in stacked)


def _call_for_each(callback: Callable[..., Any], inputs: int, size: Any, *arrays: Any) -> Any:
    """The number of examples, and their results. Copies of the last fill the block up."""
    rows: list[Any] = []
    for row in range(int(size)):
        try:
            given = map(plain, arrays[row * inputs : (row + 1) * inputs])
            rows.append(callbacks.row_results(callback, given))
        except StopIteration:
            if not rows:
                raise
            break
    filled = rows + rows[-1:] * (_BLOCK - len(rows))
    return [np.int32(len(rows)), *(result for results in filled for result in results)]
