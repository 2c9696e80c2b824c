"""The cells of `tf.contrib.cudnn_rnn` that read the checkpoints of its layers."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .cell_parts import depth_of
from .contrib_rnn import LSTMBlockCell
from .cudnn_steps import gru_step
from .cudnn_weights import GRU_PARTS, CellWeights

_v1 = tf.compat.v1


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    """An LSTM without a forget bias."""

    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, 0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(_v1.nn.rnn_cell.GRUCell):  # type: ignore[misc, name-defined]
    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def build(self, inputs_shape: Any) -> None:
        def kernel(part: int, *shape: int) -> Any:
            start = self._kernel_initializer
            return self.add_weight(f"{GRU_PARTS[part]}kernel", shape, None, start)

        def bias(part: int, size: int, start: Any) -> Any:
            start = self._bias_initializer or start
            return self.add_weight(f"{GRU_PARTS[part]}bias", [size], None, start)

        depth, units = depth_of(inputs_shape), self._num_units
        self._gate_kernel = kernel(0, depth + units, 2 * units)
        self._gate_bias = bias(0, 2 * units, _v1.constant_initializer(1))
        self._canonical = CellWeights(
            [self._gate_kernel, kernel(1, depth, units), kernel(2, units, units)],
            [self._gate_bias, *(bias(part, units, _v1.zeros_initializer()) for part in (1, 2))],
        )
        self.built = True

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        state = gru_step(self._canonical, inputs, state)
        return state, state
