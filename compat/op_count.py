"""How many ops TF 1.15 would have built so far. Under a graph seed, that is the next op's seed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import tensorflow as tf


def op_count(graph: Any = None) -> int:
    graph = graph or tf.compat.v1.get_default_graph()
    return int(graph.num_operations() + getattr(graph, "tf1_more_ops", 0))


def count_more(ops: int, graph: Any = None) -> None:
    """Counts ops that TF 1.15 built at this point, and that are not built now."""
    graph = graph or tf.compat.v1.get_default_graph()
    graph.tf1_more_ops = getattr(graph, "tf1_more_ops", 0) + ops


@contextmanager
def counted_as(ops: int) -> Iterator[None]:
    """Whatever is built inside counts as so many ops."""
    graph = tf.compat.v1.get_default_graph()
    after = op_count(graph) + ops
    try:
        yield
    finally:
        count_more(after - op_count(graph), graph)


def uncounted() -> AbstractContextManager[None]:
    """For ops that TF 1.15 did not build."""
    return counted_as(0)
