"""The strategies of `tf.contrib.training` that spread variables over parameter servers."""

from __future__ import annotations

import hashlib
from typing import Any

import tensorflow as tf


class RandomStrategy:
    """Picks by a hash of the op's name, so that all workers agree."""

    def __init__(self, num_ps_tasks: int, seed: int = 0) -> None:
        self._tasks, self._seed = num_ps_tasks, seed

    def __call__(self, op: Any) -> int:
        digest = hashlib.md5(f"{op.name}_{self._seed}".encode(), usedforsecurity=False).digest()
        return int.from_bytes(digest, "big") % self._tasks


class GreedyLoadBalancingStrategy:
    """Picks the task with the least load so far."""

    def __init__(self, num_tasks: int, load_fn: Any) -> None:
        self._loads, self._load_fn = [0] * num_tasks, load_fn

    def __call__(self, op: Any) -> int:
        task = self._loads.index(min(self._loads))
        self._loads[task] += self._load_fn(op)
        return task


def byte_size_load_fn(op: Any) -> int:
    [output] = op.outputs
    shape = (
        output.shape if output.shape.is_fully_defined() else tf.TensorShape(op.get_attr("shape"))
    )
    shape.assert_is_fully_defined()
    return int(shape.num_elements() * output.dtype.size)
