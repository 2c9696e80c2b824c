"""What a cuDNN RNN computes, from its canonical weights, in ops that run on any device."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import tensorflow as tf

from .cell_parts import blend, lstm_update
from .cudnn_weights import CUDNN_GRU, CUDNN_LSTM, CUDNN_RNN_RELU, CellWeights, Stack
from .sequence_sizes import size_along

_v1 = tf.compat.v1


def _sums(inputs: Any, weights: CellWeights, part: int = 0) -> Any:
    return tf.nn.bias_add(tf.matmul(inputs, weights.kernels[part]), weights.biases[part])


def gru_step(weights: CellWeights, inputs: Any, state: Any) -> Any:
    """Unlike a `GRUCell`, it resets the state after projecting it."""
    reset, keep = tf.split(tf.sigmoid(_sums(tf.concat([inputs, state], 1), weights)), 2, 1)
    candidate = tf.tanh(_sums(inputs, weights, 1) + reset * _sums(state, weights, 2))
    return blend(keep, state, candidate)


class _Cell:
    """As much of an RNN cell as `dynamic_rnn` asks for. The state is `(h,)` or `(h, c)`."""

    def __init__(self, stack: Stack, weights: CellWeights) -> None:
        self._mode, self._weights, self.output_size = stack.mode, weights, stack.output
        is_lstm = stack.mode == CUDNN_LSTM
        self.state_size = (stack.output, stack.units) if is_lstm else (stack.output,)

    def zero_state(self, batch_size: Any, dtype: Any) -> tuple[Any, ...]:
        return tuple(tf.zeros([batch_size, size], dtype) for size in self.state_size)

    def __call__(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        weights = self._weights
        if self._mode == CUDNN_GRU:
            output = gru_step(weights, inputs, state[0])
            return output, (output,)
        sums = _sums(tf.concat([inputs, state[0]], 1), weights)
        if self._mode != CUDNN_LSTM:
            output = tf.nn.relu(sums) if self._mode == CUDNN_RNN_RELU else tf.tanh(sums)
            return output, (output,)
        write, candidate, forget, read = tf.split(sums, 4, 1)
        memory, output = lstm_update((write, tf.tanh(candidate), forget, read), state[1], 0)
        output = output if weights.projection is None else tf.matmul(output, weights.projection)
        return output, (output, memory)


def _backwards(steps: Any, lengths: Any) -> Any:
    return tf.reverse(steps, [0]) if lengths is None else tf.reverse_sequence(steps, lengths, 0, 1)


def run_stack(
    stack: Stack,
    weights: Sequence[CellWeights],
    inputs: Any,
    states: Sequence[Any] | None,
    lengths: Any,
    time_major: bool,
    dropout: Any,
    seed: int | None,
) -> tuple[Any, tuple[Any, ...]]:
    """The last layer's outputs, and all final states. Dropout comes between the layers.

    Each state is `[cell, batch, units]`. Unless `time_major`, the batch comes first in all tensors.
    """
    turned: Any = tf.convert_to_tensor if time_major else partial(tf.transpose, perm=[1, 0, 2])
    steps, finals = turned(inputs), []
    states = None if states is None else [turned(state) for state in states]

    def run(index: int, steps: Any) -> Any:
        cell = _Cell(stack, weights[index])
        start = cell.zero_state(size_along(steps, 1), steps.dtype)
        if states is not None:
            start = tuple(tf.ensure_shape(states[n][index], z.shape) for n, z in enumerate(start))
        outputs, final = _v1.nn.dynamic_rnn(cell, steps, lengths, start, time_major=True)
        finals.append(final)
        return outputs

    for first in range(0, stack.cells, stack.directions):
        if first and (tf.is_tensor(dropout) or dropout):
            steps = tf.nn.dropout(steps, dropout, seed=seed + first if seed else None)
        sides = [run(first, steps)]
        if stack.directions == 2:
            sides.append(_backwards(run(first + 1, _backwards(steps, lengths)), lengths))
        steps = tf.concat(sides, 2)
    return turned(steps), tuple(turned(tf.stack(part)) for part in zip(*finals))  # noqa: B905
