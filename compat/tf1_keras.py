"""Recurrent Keras layers whose variables keep their TF 1.15 names, which a `Saver` restores by.

Keras now adds the cell's name: `lstm/kernel` became `lstm/lstm_cell/kernel`.
"""

from typing import Any

import tensorflow as tf

from .tf1 import keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.

_layers = tf.compat.v1.keras.layers


def _with_old_names(layer_class: Any) -> Any:
    def build(layer: Any, input_shape: Any) -> None:
        scope, build_cell = tf.get_current_name_scope(), layer.cell.build

        def build_in_layer_scope(shape: Any) -> None:
            with tf.compat.v1.name_scope(scope and f"{scope}/"):
                build_cell(shape)

        layer.cell.build = build_in_layer_scope
        try:
            layer_class.build(layer, input_shape)
        finally:
            del layer.cell.build

    return type(layer_class.__name__, (layer_class,), {"build": build})


GRU = _with_old_names(_layers.GRU)
LSTM = _with_old_names(_layers.LSTM)
RNN = _with_old_names(_layers.RNN)
SimpleRNN = _with_old_names(_layers.SimpleRNN)
