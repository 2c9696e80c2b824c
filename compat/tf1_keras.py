"""Recurrent Keras layers whose variables keep their TF 1.15 names, which a `Saver` restores by."""

from typing import Any

import tensorflow as tf

from .tf1 import cell_names, keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.

_layers = tf.compat.v1.keras.layers


def _with_old_names(layer_class: Any) -> Any:
    def build(layer: Any, input_shape: Any) -> None:
        cell_names.build_without_cell_name(layer_class.build, layer, input_shape)

    return type(layer_class.__name__, (layer_class,), {"build": build})


GRU = _with_old_names(_layers.GRU)
LSTM = _with_old_names(_layers.LSTM)
RNN = _with_old_names(_layers.RNN)
SimpleRNN = _with_old_names(_layers.SimpleRNN)
