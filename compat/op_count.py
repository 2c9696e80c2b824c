"""How many ops TF 1.15 would have built so far. Under a graph seed, that is the next op's seed."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import tensorflow as tf

_SEED_LISTS: list[tuple[Sequence[int], list[int]]] = []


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


def next_op_seed() -> int:
    """The seed of a random op that has none of its own."""
    given, taken = _SEED_LISTS[-1] if _SEED_LISTS else ([], [])
    taken.append(given[len(taken)] if len(taken) < len(given) else op_count())
    return taken[-1]


@contextmanager
def op_seeds(given: Sequence[int] = ()) -> Iterator[list[int]]:
    """Lists the seeds that the ops built inside take. The first take those that are given."""
    _SEED_LISTS.append((given, []))
    try:
        yield _SEED_LISTS[-1][1]
    finally:
        _SEED_LISTS.pop()
