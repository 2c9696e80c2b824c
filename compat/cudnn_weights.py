"""The weights of a cuDNN RNN: as cuDNN lists them, and in the canonical form of checkpoints.

cuDNN has a `[units, depth]` matrix and a bias for each gate, first for the input and then for the
state. The canonical form joins these as TensorFlow's cells do, and adds up biases where it can.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

CUDNN_RNN_UNIDIRECTION, CUDNN_RNN_BIDIRECTION = "unidirectional", "bidirectional"
CUDNN_LSTM, CUDNN_GRU, CUDNN_RNN_RELU, CUDNN_RNN_TANH = "lstm", "gru", "rnn_relu", "rnn_tanh"
CUDNN_INPUT_LINEAR_MODE, CUDNN_INPUT_SKIP_MODE = "linear_input", "skip_input"
CUDNN_INPUT_AUTO_MODE = "auto_select"
CUDNN_LSTM_PARAMS_PER_LAYER, CUDNN_GRU_PARAMS_PER_LAYER = 8, 6
CUDNN_RNN_RELU_PARAMS_PER_LAYER = CUDNN_RNN_TANH_PARAMS_PER_LAYER = 2

# For each mode: the canonical cell's name, and the place that each of its gates has in cuDNN.
_CELLS = {
    CUDNN_LSTM: ("cudnn_compatible_lstm_cell", (0, 2, 1, 3)),
    CUDNN_GRU: ("cudnn_compatible_gru_cell", (0, 1, 2)),
    CUDNN_RNN_RELU: ("basic_rnn_cell", (0,)),
    CUDNN_RNN_TANH: ("basic_rnn_cell", (0,)),
}
GRU_PARTS = ("gates/", "candidate/input_projection/", "candidate/hidden_projection/")


class CellWeights(NamedTuple):
    """The canonical weights of one layer in one direction."""

    kernels: Sequence[Any]
    biases: Sequence[Any]
    projection: Any = None


def in_groups(items: Sequence[Any], count: int) -> list[Sequence[Any]]:
    size = len(items) // count
    return [items[start : start + size] for start in range(0, len(items), size)]


class Stack:
    """The sizes of a cuDNN RNN. Its cells are listed by layer, the forward one first."""

    def __init__(
        self,
        mode: str,
        layers: int,
        units: int,
        depth: int,
        input_mode: str = CUDNN_INPUT_LINEAR_MODE,
        direction: str = CUDNN_RNN_UNIDIRECTION,
        projected: int | None = None,
    ) -> None:
        if direction not in (CUDNN_RNN_UNIDIRECTION, CUDNN_RNN_BIDIRECTION):
            raise ValueError(f"{direction!r} is neither 'unidirectional' nor 'bidirectional'.")
        is_auto = input_mode == CUDNN_INPUT_AUTO_MODE and depth != units
        if input_mode != CUDNN_INPUT_LINEAR_MODE and not is_auto:
            raise ValueError(f"{input_mode!r} has no canonical weights. Use 'linear_input'.")
        self.mode, self.layers, self.units, self.depth = mode, layers, units, depth
        self.directions, self.projected = 1 + (direction == CUDNN_RNN_BIDIRECTION), projected
        self.cells, self.output = layers * self.directions, projected or units
        self._cell_name, self._order = _CELLS[mode]
        self.gates = len(self._order)
        self.parts = GRU_PARTS if mode == CUDNN_GRU else ("",)

    def scope(self, cell: int) -> str:
        """Where a stack of the canonical cells would have made this one's variables."""
        if self.directions == 1:
            return f"rnn/multi_rnn_cell/cell_{cell}/{self._cell_name}"
        side = f"bidirectional_rnn/{'bw' if cell % 2 else 'fw'}"
        return f"stack_bidirectional_rnn/cell_{cell // 2}/{side}/{self._cell_name}"

    def _input_depth(self, cell: int) -> int:
        return self.depth if cell < self.directions else self.directions * self.output

    def matrix_shapes(self, cell: int) -> list[tuple[int, int]]:
        shapes = [(self.units, self._input_depth(cell))] * self.gates
        shapes += [(self.units, self.output)] * self.gates
        return [*shapes, (self.output, self.units)] if self.projected else shapes

    def bias_shapes(self) -> list[list[int]]:
        return [[self.units]] * (2 * self.gates)

    def _joined_gates(self) -> Sequence[int]:
        """A GRU resets the state's share of its candidate, which therefore stays apart."""
        return self._order[:2] if self.mode == CUDNN_GRU else self._order

    def kernel_shapes(self, cell: int) -> list[tuple[int, int]]:
        """Of the canonical kernels, in the order of `parts`."""
        depth, units = self._input_depth(cell), self.units
        joined = depth + self.output, len(self._joined_gates()) * units
        return [joined, (depth, units), (units, units)][: len(self.parts)]

    def canonical(self, matrices: Sequence[Any], biases: Sequence[Any]) -> CellWeights:
        gates, joined = self.gates, self._joined_gates()
        kernel = tf.concat([tf.concat([matrices[n], matrices[n + gates]], 1) for n in joined], 0)
        bias = tf.concat([biases[n] + biases[n + gates] for n in joined], 0)
        apart = (2, 5) if self.mode == CUDNN_GRU else ()
        return CellWeights(
            [tf.transpose(matrix) for matrix in (kernel, *(matrices[n] for n in apart))],
            [bias, *(biases[n] for n in apart)],
            tf.transpose(matrices[-1]) if self.projected else None,
        )

    def for_cudnn(self, cell: int, weights: CellWeights) -> tuple[list[Any], list[Any]]:
        """The matrices and biases again. Each of two biases that were added gets half the sum."""
        joined, depths = self._joined_gates(), [self._input_depth(cell), self.output]
        halves = tf.split(weights.biases[0] * 0.5, len(joined))
        matrices, biases = [], []
        for side, rows in enumerate(tf.split(weights.kernels[0], depths), 1):
            columns = tf.split(rows, len(joined), 1)
            matrices += [*(columns[n] for n in joined), *weights.kernels[side : side + 1]]
            biases += [*(halves[n] for n in joined), *weights.biases[side : side + 1]]
        matrices += [weights.projection] if self.projected else []
        return [tf.transpose(matrix) for matrix in matrices], biases
