"""A call of a layer: the shapes that it sees, and the updates and losses that belong to it.

A model trains with those of its own calls only, however else its layers are used.
"""

# ruff: noqa: B905 - Python 3.9 lacks `strict`.
from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf
from tf_keras.src import backend
from tf_keras.src.engine import base_layer_utils
from tf_keras.src.engine.base_layer_v1 import Layer
from tf_keras.src.engine.functional import Functional
from tf_keras.src.layers import InputLayer, Lambda
from tf_keras.src.utils.generic_utils import to_list

from ..patching import wrap
from .layers import children
from .overriding import around, is_built_in, is_standalone, override


@dataclass
class _Call:
    layer: Any
    output: Any = None  # The first.
    updates: list[Any] = field(default_factory=list)
    losses: list[Any] = field(default_factory=list)
    metrics: list[Any] = field(default_factory=list)  # Each a name and a value.


class _Running(threading.local):
    call: _Call | None = None


_running = _Running()


@contextmanager
def _inside(call: _Call | None) -> Iterator[None]:
    outer, _running.call = _running.call, call
    try:
        yield
    finally:
        _running.call = outer


def is_in_standalone_layer() -> bool:
    return _running.call is not None and is_standalone(_running.call.layer)


def _call_of(layer: Any) -> _Call | None:
    """The running call, if what this layer adds belongs to it."""
    call = _running.call
    is_owner = call and (call.layer is layer or any(c is layer for c in children(call.layer)))
    return call if is_owner else None


def _is_updated(layer: Any) -> bool:
    return bool(layer.trainable or layer.stateful)


def _call(original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
    outer, owner, call = _running.call, _call_of(layer), _Call(layer)
    inputs = args[0] if args else kwargs.get("inputs")
    if is_standalone(layer) and is_built_in(layer.build):
        tf.nest.map_structure(_take_declared_shape, inputs)
    with _inside(call):
        if not is_standalone(layer):
            return original(layer, *args, **kwargs)
        outputs = tf.autograph.experimental.do_not_convert(original)(layer, *args, **kwargs)
    with _inside(_Call(None)):
        is_node = outer is None or isinstance(outer.layer, Functional)
        _note_shapes(outputs, _declared_shapes(layer, inputs) if is_node else None)
    call.output = tf.nest.flatten(outputs)[0]
    if owner:
        owner.updates += call.updates if _is_updated(layer) else []
        owner.losses += call.losses
        owner.metrics += call.metrics
    else:
        vars(layer).setdefault("_calls", []).append(call)
    return outputs


def shape_of(tensor: Any) -> Any:
    """A tuple. It has the sizes that a layer declared, where TensorFlow cannot infer them."""
    if hasattr(tensor, "_keras_shape"):
        return tensor._keras_shape
    shape = tf.TensorShape(getattr(tensor, "shape", None))
    return None if shape.rank is None else tuple(shape.as_list())


def _shapes_of(inputs: Any) -> Any:
    if not isinstance(inputs, (list, tuple)):
        return shape_of(inputs)
    return shape_of(inputs[0]) if len(inputs) == 1 else [shape_of(one) for one in inputs]


def _declared_shapes(layer: Any, inputs: Any) -> Any:
    compute, shapes = layer.compute_output_shape, _shapes_of(inputs)
    is_inferred = is_built_in(compute) or compute.__module__.endswith("standalone_keras.layers")
    if None in to_list(shapes) or (is_inferred and not isinstance(layer, Lambda)):
        return None
    return compute(shapes)


def _note_shapes(outputs: Any, declared: Any) -> None:
    tensors = tf.nest.flatten(outputs)
    is_several = isinstance(declared, list) and all(map(_is_shape, declared))
    for tensor, stated in zip(
        tensors, (declared if is_several else [declared]) + [None] * len(tensors)
    ):
        shape = shape_of(tensor)
        if _is_shape(stated) and (shape is None or len(shape) == len(stated)):
            sizes = [None if tf.is_tensor(s) else tf.compat.dimension_value(s) for s in stated]
            sizes = [int(size) if size is not None and size >= 0 else None for size in sizes]
            shape = tuple(b if a is None else a for a, b in zip(shape or sizes, sizes))
        tensor._keras_shape, tensor._uses_learning_phase = shape, False


def _is_shape(value: Any) -> bool:
    return isinstance(value, (tuple, list)) or getattr(value, "rank", None) is not None


def _take_declared_shape(tensor: Any) -> None:
    """The layers of tf-keras read a tensor's own shape."""
    if tf.is_tensor(tensor) and (shape := getattr(tensor, "_keras_shape", None)):
        known = tf.TensorShape([None, *shape[1:]])
        if known.is_compatible_with(tensor.shape):
            tensor.set_shape(known)


def _build(original: Any, layer: Any, inputs: Any) -> None:
    """A subclass gets plain tuples."""
    with _inside(None):
        if not layer.built and not is_built_in(layer.build):
            layer.build(_shapes_of(inputs))
            layer.built = True
        original(layer, inputs)


def _new_input(original: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
    original(layer, *args, **kwargs)
    _note_shapes(layer._inbound_nodes[0].outputs, None)


def relevant_calls(layer: Any) -> Iterator[_Call]:
    """For a graph of layers, the calls that it consists of. For any other layer, all its own."""
    if not getattr(layer, "_is_graph_network", False):
        yield from vars(layer).get("_calls", ())
        return
    for nodes in layer._nodes_by_depth.values():
        for node in nodes:
            output = tf.nest.flatten(node.outputs)[0]
            yield from (c for c in vars(node.layer).get("_calls", ()) if c.output is output)


def _standing_updates(layer: Any) -> list[Any]:
    """Those that were added outside any call."""
    inner = (update for child in children(layer) for update in _standing_updates(child))
    return [*layer._updates, *inner] if _is_updated(layer) else []


def _once(values: list[Any]) -> list[Any]:
    return list({id(value): value for value in values}.values())


class _Layer:
    def add_update(self: Any, updates: Any, inputs: Any = None) -> None:
        call = _call_of(self)
        (call.updates if call else self._updates).extend(
            [] if updates is None else to_list(updates)
        )

    def add_loss(self: Any, losses: Any, inputs: Any = None) -> None:
        call = _call_of(self)
        (call.losses if call else self._losses).extend([] if losses is None else to_list(losses))

    def add_metric(self: Any, value: Any, name: str | None = None, **_: Any) -> None:
        call = _call_of(self)
        (call.metrics if call else vars(self).setdefault("_measured", [])).append((name, value))

    def _handle_activity_regularization(self: Any, inputs: Any, outputs: Any) -> None:
        """The sum over the batch, and not its mean."""
        if self._activity_regularizer:
            self.add_loss(list(map(self._activity_regularizer, tf.nest.flatten(outputs))))

    @property
    def updates(self: Any) -> list[Any]:
        calls = [call for call in relevant_calls(self) if _is_updated(call.layer)]
        own = [update for call in calls for update in call.updates] if _is_updated(self) else []
        return _once(own + _standing_updates(self))

    @property
    def losses(self: Any) -> list[Any]:
        standing = [loss for layer in self._flatten_layers() for loss in layer._losses]
        return _once([loss for call in relevant_calls(self) for loss in call.losses] + standing)

    def get_updates_for(self: Any, inputs: Any) -> list[Any]:
        return _depending_on(inputs, self.updates, _standing_updates(self))

    def get_losses_for(self: Any, inputs: Any) -> list[Any]:
        standing = [loss for layer in self._flatten_layers() for loss in layer._losses]
        return _depending_on(inputs, self.losses, standing)


def _depending_on(inputs: Any, values: list[Any], standing: list[Any]) -> list[Any]:
    if inputs is None:
        return standing
    reached = base_layer_utils.tf_utils.get_reachable_from_inputs(tf.nest.flatten(inputs))
    return [value for value in values if tf.nest.flatten(value)[-1] in reached]


def restore() -> None:
    override(Layer, _Layer)
    wrap(Layer, "__call__", _call)
    around(Layer, "_maybe_build", _build)
    wrap(InputLayer, "__init__", _new_input)
    # Plain ops never became layers, and layers asked for the learning phase themselves.
    wrap(base_layer_utils, "needs_keras_history", lambda *_, **__: False)
    wrap(backend, "global_learning_phase_is_set", lambda _: False)
