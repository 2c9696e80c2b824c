"""Which tensor each set of gradients was taken of. A tape's op names do not tell."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import gradients_util

from ..patching import replace

# For each graph, in order: the name of a tensor, and those of the ops of its gradients.
_TAKEN: Any = weakref.WeakKeyDictionary()


def install() -> None:
    def gradients(real: Any, ys: Any, *args: Any, **keywords: Any) -> Any:
        return noted(lambda: real(ys, *args, **keywords), ys)

    replace(gradients_util, "_GradientsHelper", gradients)


def noted(differentiate: Callable[[], Any], target: Any) -> Any:
    targets = tf.nest.flatten(target)
    if len(targets) != 1 or tf.executing_eagerly() or not isinstance(targets[0], tf.Tensor):
        return differentiate()
    graph = tf.compat.v1.get_default_graph()
    known = graph.version
    gradients = differentiate()
    made = {op.name for op in graph.get_operations() if op._id > known}
    if getattr(targets[0], "graph", None) is graph:
        _TAKEN.setdefault(graph, []).append((targets[0].name, made))
    return gradients


def carry_over(graph: Any, copy: Any) -> None:
    _TAKEN[copy] = _TAKEN.get(graph, [])


def of(graph: Any, ops: set[Any]) -> str | None:
    """The last that these ops serve, since a loss can itself hold a gradient."""
    names = {op.name for op in ops}
    found = [name for name, made in _TAKEN.get(graph, []) if not names.isdisjoint(made)]
    return found[-1] if found else None
