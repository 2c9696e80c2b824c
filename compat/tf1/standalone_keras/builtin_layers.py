"""Where the built-in layers of standalone Keras differ from those of `tf.keras`."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tf_keras.src import backend, layers
from tf_keras.src.layers.convolutional.base_conv import Conv
from tf_keras.src.layers.pooling.base_pooling2d import Pooling2D
from tf_keras.src.layers.rnn import gru_v1, lstm_v1

from . import release
from .overriding import around, override


class _Lambda:
    def call(self: Any, inputs: Any, mask: Any = None) -> Any:
        masks = {"mask": mask} if self._fn_expects_mask_arg else {}
        return self.function(inputs, **{**self.arguments, **masks})

    def compute_output_shape(self: Any, input_shape: Any) -> Any:
        """Without a stated shape the function ran once more, and drew seeds from NumPy again."""
        is_several, stated = isinstance(input_shape, list), self._output_shape
        if callable(stated):
            return stated(input_shape)
        if stated is not None:
            return ((input_shape[0] if is_several else input_shape)[0], *stated)
        shapes = input_shape if is_several else [input_shape]
        blanks = [backend.placeholder(shape) for shape in shapes]
        outputs = self.call(blanks if is_several else blanks[0])
        if isinstance(outputs, list):
            return [backend.int_shape(output) for output in outputs]
        return backend.int_shape(outputs)


def _convolve(original: Any, layer: Any, inputs: Any, kernel: Any) -> Any:
    """Channels could come first on a CPU too."""
    if layer.data_format == "channels_last":
        return original(layer, inputs, kernel)
    padding = "valid" if layer.padding == "causal" else layer.padding
    strides, rate = layer.strides, layer.dilation_rate
    if layer.rank == 1:
        strides, rate = strides[0], rate[0]
    convolve = getattr(backend, f"conv{layer.rank}d")
    return convolve(inputs, kernel, strides, padding, layer.data_format, rate)


def _with_channels_last(original: Any, layer: Any, inputs: Any) -> Any:
    if layer.data_format == "channels_last":
        return original(layer, inputs)
    layer.data_format = "channels_last"
    try:
        outputs = original(layer, backend.permute_dimensions(inputs, (0, 2, 3, 1)))
    finally:
        layer.data_format = "channels_first"
    return backend.permute_dimensions(outputs, (0, 3, 1, 2))


def _recurrent(original: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
    if not release.is_before(2, 3):
        kwargs.setdefault("implementation", 2)
        if len(args) < 3:
            kwargs.setdefault("recurrent_activation", "sigmoid")
    original(layer, *args, **kwargs)
    getattr(layer, "cell", layer)._gates_share_mask = kwargs.get("implementation") == 2


def _with_flat_states(original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
    """The states of stacked cells came in one list."""
    outputs = original(layer, *args, **kwargs)
    return tf.nest.flatten(outputs) if layer.return_state else outputs


def _masks(original: Any, cell: Any, inputs: Any, training: Any, count: int = 1) -> Any:
    masks = original(cell, inputs, training, count)
    return [masks[0]] * count if masks and getattr(cell, "_gates_share_mask", False) else masks


def restore() -> None:
    override(layers.Lambda, _Lambda)
    around(Conv, "convolution_op", _convolve)
    for layer in (Pooling2D, layers.DepthwiseConv2D, layers.SeparableConv2D):
        around(layer, "call", _with_channels_last)
    around(layers.RNN, "call", _with_flat_states)
    for layer in (gru_v1.GRU, lstm_v1.LSTM):
        around(layer, "__init__", _recurrent)
    for cell in (gru_v1.GRUCell, lstm_v1.LSTMCell):
        around(cell, "__init__", _recurrent)
        around(cell, "get_recurrent_dropout_mask_for_cell", _masks)
