"""The functions and models of `cudnn_rnn_ops` for any device, on the program's own flat parameters.

As in cuDNN 7, these hold all cells' matrices, and then all their biases.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from . import cudnn_weights
from .cell_parts import depth_of
from .cudnn_steps import run_stack
from .cudnn_weights import CUDNN_INPUT_LINEAR_MODE as _LINEAR
from .cudnn_weights import CUDNN_RNN_UNIDIRECTION as _ONE_WAY
from .cudnn_weights import CellWeights, Stack, in_groups
from .sequence_sizes import field


def _shapes(stack: Stack) -> list[Any]:
    matrices = [shape for cell in range(stack.cells) for shape in stack.matrix_shapes(cell)]
    return [*matrices, *stack.bias_shapes() * stack.cells]


def _unpacked(stack: Stack, params: Any) -> tuple[list[Any], list[Any]]:
    shapes = _shapes(stack)
    runs = tf.split(tf.reshape(params, [-1]), [math.prod(shape) for shape in shapes])
    parts = list(map(tf.reshape, runs, shapes))
    first_bias = sum(len(shape) == 2 for shape in shapes)
    return parts[:first_bias], parts[first_bias:]


def _packed(weights: Sequence[Any], biases: Sequence[Any]) -> Any:
    return tf.concat([tf.reshape(part, [-1]) for part in (*weights, *biases)], 0)


def _canonical(stack: Stack, params: Any) -> list[CellWeights]:
    by_cell = (in_groups(parts, stack.cells) for parts in _unpacked(stack, params))
    return list(map(stack.canonical, *by_cell))


def _cudnn_rnn(
    inputs: Any,
    input_h: Any,
    input_c: Any,
    params: Any,
    is_training: bool,
    rnn_mode: str,
    sequence_lengths: Any = None,
    time_major: bool = True,
    input_mode: str = _LINEAR,
    direction: str = _ONE_WAY,
    dropout: float = 0.0,
    seed: int | None = 0,
    num_proj: int | None = None,
    name: str | None = None,
) -> tuple[Any, Any, Any]:
    """The sizes come from the static shapes of the inputs and states."""
    given = (input_h, input_c) if rnn_mode == cudnn_weights.CUDNN_LSTM else (input_h,)
    inputs, *states = map(tf.convert_to_tensor, (inputs, *given))
    cells = depth_of(states[0].shape[: 1 if time_major else 2])
    layers = cells if direction == _ONE_WAY else cells // 2
    sizes = layers, depth_of(states[-1].shape), depth_of(inputs.shape)
    model = _CudnnRNN(rnn_mode, *sizes, input_mode, direction, None, dropout, seed, num_proj)
    with tf.compat.v1.name_scope(name, "CudnnRNN"):
        return model(inputs, input_h, input_c, params, is_training, sequence_lengths, time_major)


def cudnn_lstm(
    inputs: Any,
    input_h: Any,
    input_c: Any,
    params: Any,
    is_training: bool,
    *more: Any,
    **named: Any,
) -> tuple[Any, Any, Any]:
    mode = cudnn_weights.CUDNN_LSTM
    return _cudnn_rnn(inputs, input_h, input_c, params, is_training, mode, *more, **named)


def _without_memory(mode: str, *positions: str) -> Any:
    """A function for this mode, whose optional parameters stand in this order."""

    def run(
        inputs: Any, input_h: Any, params: Any, is_training: bool, *more: Any, **named: Any
    ) -> tuple[Any, Any]:
        named.update(zip((*positions, "name"), more))  # noqa: B905
        return _cudnn_rnn(inputs, input_h, None, params, is_training, mode, **named)[:2]

    return run


_OF_INPUTS, _OF_MODEL = ("sequence_lengths", "time_major"), ("input_mode", "direction")
cudnn_gru = _without_memory("gru", *_OF_INPUTS, *_OF_MODEL, "dropout", "seed")
cudnn_rnn_tanh = _without_memory("rnn_tanh", *_OF_INPUTS, *_OF_MODEL, "dropout", "seed")
cudnn_rnn_relu = _without_memory("rnn_relu", *_OF_MODEL, "dropout", "seed", *_OF_INPUTS)


def cudnn_rnn_opaque_params_to_canonical(
    rnn_mode: str,
    num_layers: int,
    num_units: int,
    input_size: int,
    params: Any,
    input_mode: str = _LINEAR,
    direction: str = _ONE_WAY,
    dropout: float = 0,
    seed: int = 0,
    num_proj: int | None = None,
    name: str | None = None,
) -> tuple[list[Any], list[Any]]:
    """cuDNN's matrices and biases."""
    stack = Stack(rnn_mode, num_layers, num_units, input_size, input_mode, direction, num_proj)
    return _unpacked(stack, params)


def cudnn_rnn_canonical_to_opaque_params(
    rnn_mode: str,
    num_layers: int,
    num_units: int,
    input_size: int,
    weights: Sequence[Any],
    biases: Sequence[Any],
    *needless: Any,
    **named: Any,
) -> Any:
    return _packed(weights, biases)


def cudnn_rnn_opaque_params_size(*model: Any, name: str | None = None, **named: Any) -> Any:
    return _CudnnRNN(*model, **named).params_size()


class _CudnnRNN:
    rnn_mode, num_proj = field("_stack.mode"), field("_stack.projected")
    num_layers, num_units = field("_stack.layers"), field("_stack.units")
    input_size, input_mode = field("_stack.depth"), field("_input_mode")
    direction = field("_direction")

    def __init__(
        self,
        rnn_mode: str,
        num_layers: int,
        num_units: int,
        input_size: int,
        input_mode: str = _LINEAR,
        direction: str = _ONE_WAY,
        dtype: Any = tf.float32,
        dropout: float = 0.0,
        seed: int | None = 0,
        num_proj: int | None = None,
    ) -> None:
        sizes = int(num_layers), int(num_units), int(input_size)
        self._stack = Stack(rnn_mode, *sizes, input_mode, direction, num_proj)
        self._input_mode, self._direction = input_mode, direction
        self._dropout, self._seed = dropout, seed

    def params_size(self) -> Any:
        return tf.constant(sum(map(math.prod, _shapes(self._stack))))

    def params_to_canonical(self, params: Any) -> tuple[list[Any], list[Any]]:
        return _unpacked(self._stack, params)

    def canonical_to_params(self, weights: Sequence[Any], biases: Sequence[Any]) -> Any:
        return _packed(weights, biases)

    def __call__(
        self,
        input_data: Any,
        input_h: Any,
        input_c: Any,
        params: Any,
        is_training: bool = True,
        sequence_lengths: Any = None,
        time_major: bool = True,
    ) -> tuple[Any, Any, Any]:
        stack, dropout = self._stack, self._dropout if is_training else 0
        inputs = tf.ensure_shape(input_data, [None, None, stack.depth])
        states = (input_h, input_c) if stack.mode == cudnn_weights.CUDNN_LSTM else (input_h,)
        given = inputs, states, sequence_lengths, time_major, dropout, self._seed
        outputs, (output, *memory) = run_stack(stack, _canonical(stack, params), *given)
        return outputs, output, memory[0] if memory else tf.zeros([0], output.dtype)


class _OfOneMode(_CudnnRNN):
    _rnn_mode: str

    def __init__(self, *model: Any, **named: Any) -> None:
        super().__init__(self._rnn_mode, *model, **named)


class CudnnLSTM(_OfOneMode):
    _rnn_mode = cudnn_weights.CUDNN_LSTM

    def __call__(  # type: ignore[override]
        self,
        input_data: Any,
        input_h: Any,
        input_c: Any,
        params: Any,
        sequence_lengths: Any = None,
        time_major: bool = True,
        is_training: bool = True,
    ) -> tuple[Any, Any, Any]:
        options = is_training, sequence_lengths, time_major
        return super().__call__(input_data, input_h, input_c, params, *options)


class _CudnnRNNNoInputC(_OfOneMode):
    def __call__(  # type: ignore[override]
        self,
        input_data: Any,
        input_h: Any,
        params: Any,
        sequence_lengths: Any = None,
        time_major: bool = True,
        is_training: bool = True,
    ) -> tuple[Any, Any]:
        options = is_training, sequence_lengths, time_major
        return super().__call__(input_data, input_h, None, params, *options)[:2]


class CudnnGRU(_CudnnRNNNoInputC):
    _rnn_mode = cudnn_weights.CUDNN_GRU


class CudnnRNNTanh(_CudnnRNNNoInputC):
    _rnn_mode = cudnn_weights.CUDNN_RNN_TANH


class CudnnRNNRelu(_CudnnRNNNoInputC):
    _rnn_mode = cudnn_weights.CUDNN_RNN_RELU
