"""The base class of layers: its names, its weights, and the attributes that a subclass may set."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tf_keras.src import backend, initializers, regularizers
from tf_keras.src.engine import input_spec
from tf_keras.src.engine.base_layer_v1 import Layer
from tf_keras.src.engine.training import Model
from tf_keras.src.layers import RNN, StackedRNNCells, Wrapper
from tf_keras.src.metrics.base_metric import Metric
from tf_keras.src.utils.generic_utils import default, to_snake_case

from . import release
from .overriding import around, override

_INNER_LAYERS = ("cell", "cells", "layer", "forward_layer", "backward_layer")


def children(layer: Any) -> list[Any]:
    """The layers inside it, whose weights, updates and losses count as its own."""
    return list(layer._flatten_layers(include_self=False, recursive=False))


class _Layer:
    _trainable = True
    _trainable_weights: list[Any]
    _non_trainable_weights: list[Any]

    def _init_set_name(self: Any, name: str | None, zero_based: bool = True) -> None:
        kind = type(self).__name__
        self._name = name or f"{to_snake_case(kind)}_{backend.get_uid(kind)}"

    @property
    def name(self: Any) -> Any:
        return self._name

    @name.setter
    def name(self: Any, name: str) -> None:
        self._name = name

    @property
    def dtype(self: Any) -> Any:
        return self._dtype_policy.variable_dtype

    @dtype.setter
    def dtype(self: Any, dtype: Any) -> None:
        self._set_dtype_policy(dtype)

    @property
    def batch_input_shape(self: Any) -> Any:
        return self._batch_input_shape

    @batch_input_shape.setter
    def batch_input_shape(self: Any, shape: Any) -> None:
        self._batch_input_shape = shape

    @property
    def trainable(self) -> bool:
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._trainable = value  # The layers inside keep their own flags.

    @property
    def trainable_weights(self) -> list[Any]:
        inner = [weight for child in children(self) for weight in child.trainable_weights]
        own = self._trainable_weights  # The list itself, since subclasses append to it.
        return [] if not self.trainable else own + inner if inner else own

    @trainable_weights.setter
    def trainable_weights(self, weights: list[Any]) -> None:
        self._trainable_weights = weights

    @property
    def non_trainable_weights(self) -> list[Any]:
        own, inside = self._non_trainable_weights, children(self)
        if not self.trainable:
            return self._trainable_weights + own + [w for child in inside for w in child.weights]
        inner = [weight for child in inside for weight in child.non_trainable_weights]
        return own + inner if inner else own

    @non_trainable_weights.setter
    def non_trainable_weights(self, weights: list[Any]) -> None:
        self._non_trainable_weights = weights

    def add_weight(
        self: Any,
        name: Any = None,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool = True,
        constraint: Any = None,
        **_: Any,
    ) -> Any:
        if isinstance(name, (tuple, list)):
            name, shape = shape, name
        shape = tuple(int(size) for size in (() if shape is None else shape))
        is_typed = not release.is_before(2, 3)
        dtype = dtype or (is_typed and self.dtype) or backend.floatx()
        make = initializers.get("glorot_uniform" if initializer is None else initializer)
        value = make(shape, dtype=dtype) if is_typed else make(shape)
        value = tf.cast(value, dtype) if tf.is_tensor(value) else value
        weight = backend.variable(value, dtype, name, constraint)
        if regularizer is not None:
            self._losses.append(regularizers.get(regularizer)(weight))
        (self._trainable_weights if trainable else self._non_trainable_weights).append(weight)
        return weight

    @default  # type: ignore[untyped-decorator]
    def get_config(self: Any) -> dict[str, Any]:
        config = {"name": self.name, "trainable": self.trainable}
        if hasattr(self, "_batch_input_shape"):
            config.update(batch_input_shape=self._batch_input_shape)
        if "batch_input_shape" in config or not release.is_before(2, 3):
            config.update(dtype=self.dtype)
        return config

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape

    def assert_input_compatibility(self: Any, inputs: Any) -> None:
        input_spec.assert_input_compatibility(self.input_spec, inputs, self.name)


class _Wrapper:
    @property
    def trainable(self: Any) -> bool:
        return bool(self._trainable and all(child.trainable for child in children(self)))

    @trainable.setter
    def trainable(self: Any, value: bool) -> None:
        self._trainable = value
        for child in children(self):
            child.trainable = value


def _init(original: Any, layer: Any, *args: Any, input_dtype: Any = None, **kwargs: Any) -> None:
    """What a subclass has set before it calls this stays."""
    regularizer = vars(layer).get("_activity_regularizer")
    original(layer, *args, **kwargs)
    layer.dtype = layer.dtype or input_dtype or backend.floatx()
    layer._activity_regularizer = layer._activity_regularizer or regularizer
    if isinstance(layer, Wrapper):
        layer.trainable = layer._trainable  # This even thaws a layer that was frozen.


def _set_attribute(original: Any, layer: Any, name: str, value: Any) -> None:
    """Before 2.3, neither a variable nor a layer became part of a layer by being its attribute."""
    if isinstance(layer, (RNN, StackedRNNCells, Wrapper)) and name in _INNER_LAYERS:
        is_part = True
    elif isinstance(layer, Model):
        is_part = isinstance(value, Layer) and not vars(layer).get("_is_graph_network")
    else:
        is_part = isinstance(value, (Layer, tf.Variable)) and not release.is_before(2, 3)
        is_part = is_part and not any(
            value is w for w in vars(layer).get("_non_trainable_weights", ())
        )
    (original if is_part else object.__setattr__)(layer, name, value)


def restore() -> None:
    override(Layer, _Layer)
    override(Wrapper, _Wrapper)
    Metric._init_set_name = _Layer._init_set_name  # `AUC()` was logged as `auc_1`.
    around(Layer, "__init__", _init)
    around(Layer, "__setattr__", _set_attribute)
