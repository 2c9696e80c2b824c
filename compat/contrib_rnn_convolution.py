"""The convolutional LSTM cells of `tf.contrib.rnn`, after Shi and others (2015)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from .cell_parts import LSTMStateTuple, ScopedCell, depth_of, lstm_update

_v1 = tf.compat.v1


def _conv(
    args: Sequence[Any], filter_size: Any, num_features: int, bias: bool, bias_start: float = 0.0
) -> Any:
    """One convolution over the joined channels, with variables in the current scope."""
    axes, dtype = args[0].shape.rank, args[0].dtype
    shape = [*filter_size, sum(depth_of(part.shape) for part in args), num_features]
    kernel = _v1.get_variable("kernel", shape, dtype)
    convolve = {3: tf.nn.conv1d, 4: tf.nn.conv2d, 5: tf.nn.conv3d}[axes]
    sums = convolve(tf.concat(args, axes - 1), kernel, [1] * axes, "SAME")
    if not bias:
        return sums
    start = _v1.constant_initializer(bias_start)
    return sums + _v1.get_variable("biases", [num_features], dtype, start)


class ConvLSTMCell(ScopedCell):
    """`input_shape` lacks the batch, and ends with the channels. `initializers` was never used."""

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Sequence[int],
        output_channels: int,
        kernel_shape: Sequence[int],
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: float = 1.0,
        initializers: Any = None,
        name: str = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        *space, channels = input_shape
        if len(space) != conv_ndims:
            raise ValueError(f"{input_shape} is not {conv_ndims} sizes and the channels.")
        self._conv_ndims, self._input_shape = conv_ndims, input_shape
        self._output_channels, self._kernel_shape = output_channels, list(kernel_shape)
        self._use_bias, self._forget_bias = use_bias, forget_bias
        self._skip_connection = skip_connection
        self._total_output_channels = output_channels + (channels if skip_connection else 0)
        self._state_size = LSTMStateTuple(*[tf.TensorShape([*space, output_channels])] * 2)
        self._output_size = tf.TensorShape([*space, self._total_output_channels])

    def call(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        memory, output = state
        sums = _conv(
            [inputs, output], self._kernel_shape, 4 * self._output_channels, self._use_bias
        )
        gates = tf.split(sums, 4, self._conv_ndims + 1)
        gates[1] = tf.tanh(gates[1])
        memory, output = lstm_update(gates, memory, self._forget_bias)
        if self._skip_connection:
            output = tf.concat([output, inputs], -1)
        return output, LSTMStateTuple(memory, output)


class Conv1DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(3, name=name, **kwargs)
