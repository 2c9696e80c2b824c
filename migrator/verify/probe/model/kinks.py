"""Whether rounding has tipped a ReLU, or its like, to its other side.

The value then hardly moves, but the gradient jumps. Among a million units that is common, and it
can move a small layer's update by several percent.
"""

from __future__ import annotations

import zlib
from collections import Counter
from typing import Any

import numpy as np
import tensorflow as tf

from ..graphs import called_nodes, in_order, is_enclosed
from . import closeness
from .landmarks import size_of

_KINDS = (
    "Relu", "Relu6", "LeakyRelu", "Sign", "MaxPoolGrad", "MaxPool3DGrad",
    "Greater", "GreaterEqual", "Less", "LessEqual", "Equal",
)  # fmt: skip
_MOST_NUMBERS = 128 * 10**6


def _is_kink(node: Any) -> bool:
    is_named = node.op in _KINDS and "dropout" not in node.name.lower()
    return bool(is_named and tf.as_dtype(node.attr["T"].type or tf.float32).is_floating)


class Kinks:
    def __init__(self, ops: set[Any]) -> None:
        found = [op for op in in_order(ops) if op.type in _KINDS and op.inputs[0].dtype.is_floating]
        found = [op for op in found if "dropout" not in op.name.lower()]
        self.tensors = [op.outputs[0] for op in found if not is_enclosed(op)]
        if sum(map(size_of, self.tensors)) > _MOST_NUMBERS:
            self.tensors = []
        is_hidden = any(map(_is_kink, (node for op in ops for node in called_nodes(op))))
        self._are_all_seen = len(self.tensors) == len(found) and not is_hidden

    def sides(self, values: dict[str, Any]) -> list[list[int]]:
        """For each tensor, its size and a checksum of the side that each unit is on."""
        found = []
        for tensor in self.tensors:
            array = np.asarray(values[tensor.name])
            side = array != 0 if "Pool" in tensor.op.type else array > 0
            found.append([array.size, zlib.crc32(np.packbits(side).tobytes()) & 0xFFFFFFFF])
        return found

    def tolerance(self, expected: list[list[int]], actual: list[list[int]]) -> float:
        """For gradients. Versions can differ in their ops, so only those of one size are rivals."""
        old, new = (Counter(map(tuple, side)) for side in (expected, actual))
        if {size for size, _ in old - new} & {size for size, _ in new - old}:
            return closeness.AFTER_A_KINK
        return 0.0 if self._are_all_seen else closeness.WITH_UNSEEN_KINKS
