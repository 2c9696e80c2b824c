"""A seeded op had one stream of numbers for all its runs. Each function would start it anew."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial, wraps
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import random_seed
from tensorflow.python.ops import gen_random_ops

from .patching import wrap, wrap_in_graphs

_op_seeds = itertools.count(1)
_STATELESS = {
    "random_uniform": tf.raw_ops.StatelessRandomUniformV2,
    "random_standard_normal": tf.raw_ops.StatelessRandomNormalV2,
    "truncated_normal": tf.raw_ops.StatelessTruncatedNormalV2,
}
_running: list[tuple[dict[int, Any], Iterator[int]]] = []  # Counters, and the next one's place.
_PHILOX = tf.random.Algorithm.PHILOX.value


@cache
def install() -> None:
    wrap(random_seed, "get_seed", _own_seed)
    for name, stateless in _STATELESS.items():
        wrap_in_graphs(gen_random_ops, name, partial(_continued, stateless))


def shared_draws(function: Callable[..., Any]) -> Callable[..., Any]:
    """Each seeded op in the function goes on where it stopped, whichever step calls it."""
    counters: dict[int, Any] = {}

    @wraps(function)
    def call(*inputs: Any) -> Any:
        _running.append((counters, itertools.count()))
        try:
            return function(*inputs)
        finally:
            _running.pop()

    return call


def _own_seed(get_seed: Any, op_seed: Any) -> Any:
    """Under a graph seed, every function would count its ops from 0, and so repeat the others."""
    graph = tf.compat.v1.get_default_graph()
    is_counted = op_seed is None and graph.building_function and graph.seed is not None
    return get_seed(next(_op_seeds) if is_counted else op_seed)


def _continued(
    stateless: Any, call: Any, shape: Any, dtype: Any, seed: Any, seed2: Any, name: Any
) -> Any:
    """Draws what the op's kernel would, with its counter in a variable that the steps share."""
    if not (_running and (seed or seed2)):
        return call()
    counters, places = _running[-1]
    if (place := next(places)) not in counters:
        counters[place] = _new_counter(seed, seed2)
    count = tf.cast(tf.reduce_prod(shape), tf.uint64)
    old = tf.raw_ops.RngReadAndSkip(resource=counters[place], alg=_PHILOX, delta=count)
    old = tf.bitcast(old, tf.uint64)
    return stateless(shape=shape, key=old[2:], counter=old[:2], alg=_PHILOX, dtype=dtype, name=name)


def _new_counter(seed: int, seed2: int) -> Any:
    """A bare handle, since it is none of the model's variables."""
    with tf.init_scope():
        handle = tf.raw_ops.VarHandleOp(
            dtype=tf.int64, shape=[3], shared_name=context.anonymous_name()
        )
        tf.raw_ops.AssignVariableOp(resource=handle, value=tf.constant([0, seed2, seed], tf.int64))
        return handle
