"""Standalone Keras's models as containers: their names, layers and weights."""

# ruff: noqa: B905 - Python 3.9 lacks `strict`.
from __future__ import annotations

from typing import Any

import tensorflow as tf
from tf_keras.src import backend
from tf_keras.src.engine import input_layer
from tf_keras.src.engine.functional import Functional
from tf_keras.src.engine.sequential import Sequential
from tf_keras.src.engine.training_v1 import Model
from tf_keras.src.utils import tf_utils

from .calls import relevant_calls
from .legacy_layers import Merge
from .overriding import around, override


class _Model:
    @property
    def weights(self: Any) -> list[Any]:
        return [*self.trainable_weights, *self.non_trainable_weights]

    def get_weights(self: Any) -> list[Any]:
        return list(backend.batch_get_value(_by_layer(self)))

    def set_weights(self: Any, weights: Any) -> None:
        backend.batch_set_value(list(zip(_by_layer(self), weights)))

    @property
    def state_updates(self: Any) -> list[Any]:
        calls = (call for call in relevant_calls(self) if call.layer.stateful)
        return [update for call in calls for update in call.updates]

    @property
    def uses_learning_phase(self: Any) -> bool:
        phase = backend.learning_phase()
        reached = tf_utils.get_reachable_from_inputs([phase]) if tf.is_tensor(phase) else ()
        return any(output in reached for output in self.outputs or ())


def _by_layer(model: Any) -> list[Any]:
    return [weight for layer in model.layers for weight in layer.weights]


class _Functional:
    input_spec = None  # A model took inputs of any shape that its layers did.

    def _init_set_name(self: Any, name: str | None, zero_based: bool = True) -> None:
        kind = "model" if type(self) is Functional else type(self).__name__.lower()
        self._name = name or f"{kind}_{backend.get_uid(kind)}"

    def _set_output_names(self: Any) -> None:
        """Outputs of one layer shared its name."""
        self.output_names = [layer.name for layer in self._output_layers]

    @property
    def layers(self: Any) -> Any:
        """The list itself: programs drop the last layer with `model.layers.pop()`."""
        return self._self_tracked_trackables


class _Sequential:
    @property
    def layers(self: Any) -> Any:
        layers = self._self_tracked_trackables
        return layers[1:] if layers and isinstance(layers[0], input_layer.InputLayer) else layers

    @property
    def model(self) -> Any:
        return self

    def build(self: Any, input_shape: Any = None) -> None:
        if not self._is_graph_network:
            shape = tf.TensorShape(input_shape).as_list()
            inputs = outputs = input_layer.Input(batch_shape=shape, name=f"{self.name}_input")
            for layer in self.layers:
                outputs = layer(outputs)
            _connect(self, inputs, outputs)
        self.built = True


def _connect(model: Any, inputs: Any, outputs: Any) -> None:
    model._init_graph_network(inputs, outputs)
    model._graph_initialized = model._has_explicit_input_shape = True


def _add(original: Any, model: Any, layer: Any) -> None:
    """A `Merge` of other models could come first."""
    if not (isinstance(layer, Merge) and layer.sources):
        original(model, layer)
        return
    inputs = [tensor for source in layer.sources for tensor in source.inputs]
    _connect(model, inputs, layer([source.outputs[0] for source in layer.sources]))


def restore() -> None:
    override(Model, _Model)
    override(Functional, _Functional)
    override(Sequential, _Sequential)
    around(Sequential, "add", _add)
