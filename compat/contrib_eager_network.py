"""`Network` and `Sequential` of `tf.contrib.eager`: layers that own other layers."""

from __future__ import annotations

import inspect
from typing import Any

import tensorflow as tf


class Network(tf.compat.v1.layers.Layer):  # type: ignore[misc]
    """The variables of a tracked layer are the network's too, and lie in its scope."""

    def __init__(self, name: Any = None) -> None:
        super().__init__(name=name)
        self.layers: list[Any] = []

    def track_layer(self, layer: Any) -> Any:
        if not any(layer is known for known in self.layers):
            self.layers.append(layer)
            self._self_tracked_trackables.append(layer)  # Keras gathers weights from these.
        return layer

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        if (name is None) == (index is None):
            raise ValueError("Give exactly one of `name` and `index`.")
        return self.layers[
            [layer.name for layer in self.layers].index(name) if index is None else index
        ]


class Sequential(Network):
    """Calls layers and functions in turn. Those with a `training` parameter get it."""

    def __init__(self, layers_funcs: Any = None, name: Any = None) -> None:
        super().__init__(name)
        self._steps: list[Any] = []
        for step in layers_funcs or ():
            self.add(step)

    def add(self, layer_func: Any) -> None:
        if not callable(layer_func):
            raise TypeError(f"{layer_func} is neither a layer nor a function.")
        is_layer = isinstance(layer_func, tf.keras.layers.Layer)
        self._steps.append(self.track_layer(layer_func) if is_layer else layer_func)

    def call(self, inputs: Any, training: Any = None) -> Any:
        for step in self._steps:
            takes_mode = "training" in inspect.signature(getattr(step, "call", step)).parameters
            inputs = (
                step(inputs, training=training)
                if takes_mode and training is not None
                else step(inputs)
            )
        return inputs
