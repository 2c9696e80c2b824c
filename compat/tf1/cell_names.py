"""Builds a recurrent Keras layer with the old names of its variables."""

from typing import Any

import tensorflow as tf


def build_without_cell_name(build: Any, layer: Any, input_shape: Any) -> None:
    """Keras now adds the cell's name: `lstm/kernel` became `lstm/lstm_cell/kernel`."""
    if "build" in vars(layer.cell) or not hasattr(layer.cell, "build"):  # As in a subclass's call.
        build(layer, input_shape)
        return
    scope, build_cell = tf.get_current_name_scope(), layer.cell.build

    def build_in_layer_scope(shape: Any) -> None:
        with tf.compat.v1.name_scope(scope and f"{scope}/"):
            build_cell(shape)

    layer.cell.build = build_in_layer_scope
    try:
        build(layer, input_shape)
    finally:
        del layer.cell.build
