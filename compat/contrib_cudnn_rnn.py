"""The layers of `tf.contrib.cudnn_rnn` for any device, on the variables of their checkpoints.

In TF 1.15 a layer had one `opaque_kernel`, which a `Saver` also wrote in the canonical form.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import tensorflow as tf

from . import cudnn_weights
from .cell_parts import depth_of
from .cudnn_steps import run_stack
from .cudnn_weights import CellWeights, Stack
from .sequence_sizes import field

_v1 = tf.compat.v1


class _CudnnRNN(_v1.layers.Layer):  # type: ignore[misc, name-defined]
    _rnn_mode: str
    built: bool
    num_layers, num_units = field("_num_layers"), field("_num_units")
    input_mode, direction, rnn_mode = field("_input_mode"), field("_direction"), field("_rnn_mode")
    input_size = field("_stack.depth")

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_mode: str = cudnn_weights.CUDNN_INPUT_LINEAR_MODE,
        direction: str = cudnn_weights.CUDNN_RNN_UNIDIRECTION,
        dropout: float = 0.0,
        seed: int | None = None,
        dtype: Any = tf.float32,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype, name=name)
        self._num_layers, self._num_units = num_layers, num_units
        self._input_mode, self._direction = input_mode, direction
        self._dropout, self._seed = dropout, seed
        self._kernel_initializer = kernel_initializer or _v1.glorot_uniform_initializer(seed)
        self._bias_initializer = bias_initializer or _v1.constant_initializer(0)

    @property
    def num_dirs(self) -> int:
        return 1 + (self._direction == cudnn_weights.CUDNN_RNN_BIDIRECTION)

    @property
    def canonical_weight_shapes(self) -> list[tuple[int, int]]:
        stack = self._stack
        return [shape for cell in range(stack.cells) for shape in stack.matrix_shapes(cell)]

    @property
    def canonical_bias_shapes(self) -> list[list[int]]:
        return self._stack.bias_shapes() * self._stack.cells

    def state_shape(self, batch_size: Any) -> tuple[list[Any], ...]:
        shape = [self.num_layers * self.num_dirs, batch_size, self.num_units]
        return (shape, shape) if self._rnn_mode == cudnn_weights.CUDNN_LSTM else (shape,)

    def _add_cell(self, cell: int) -> CellWeights:
        """The initializers draw each of cuDNN's matrices and biases by itself, as they did."""
        stack, dtype = self._stack, tf.as_dtype(self.dtype)

        @cache
        def first() -> CellWeights:
            shapes = stack.matrix_shapes(cell)
            matrices = [self._kernel_initializer(shape, dtype=dtype) for shape in shapes]
            biases = [self._bias_initializer(shape, dtype=dtype) for shape in stack.bias_shapes()]
            return stack.canonical(matrices, biases)

        def variable(kind: int, part: int) -> Any:
            name = f"{stack.scope(cell)}/{stack.parts[part]}{('kernel', 'bias')[kind]}"
            shape = stack.kernel_shapes(cell)[part][kind:]
            made = _v1.get_variable(name, shape, dtype, lambda *_, **__: first()[kind][part])
            self._trainable_weights.append(made)
            return made

        parts = range(len(stack.parts))
        return CellWeights(*([variable(kind, part) for part in parts] for kind in (0, 1)))

    def build(self, input_shape: Any) -> None:
        if self.built:
            return
        sizes = self._num_layers, self._num_units, depth_of(input_shape)
        self._stack = Stack(self._rnn_mode, *sizes, self._input_mode, self._direction)
        # If the program calls `build` itself, the checkpoint's names lack the layer's own.
        scope = _v1.get_variable_scope()
        self._set_scope(None)
        prefix = f"{scope.name}/{self._stack.scope(0)}/".lstrip("/")
        is_taken = not scope.reuse and any(
            v.name.startswith(prefix) for v in _v1.global_variables()
        )
        with _v1.variable_scope(self._scope if is_taken else scope) as own:
            own.set_partitioner(None)
            self._cells = [self._add_cell(cell) for cell in range(self._stack.cells)]
        self.built = True

    def call(
        self,
        inputs: Any,
        initial_state: Any = None,
        sequence_lengths: Any = None,
        time_major: bool = True,
        training: bool = True,
    ) -> tuple[Any, tuple[Any, ...]]:
        """The outputs, and the final state: `(h, c)` for an LSTM, and else `(h,)`."""
        inputs = tf.convert_to_tensor(inputs, self.dtype)
        if initial_state is not None:
            initial_state = [tf.convert_to_tensor(part, self.dtype) for part in initial_state]
        if tf.is_tensor(training):
            dropout = self._dropout * tf.cast(training, self.dtype)
        else:
            dropout = self._dropout if training else 0
        given = inputs, initial_state, sequence_lengths, time_major
        return run_stack(self._stack, self._cells, *given, dropout, self._seed)


class CudnnLSTM(_CudnnRNN):
    _rnn_mode = cudnn_weights.CUDNN_LSTM


class CudnnGRU(_CudnnRNN):
    _rnn_mode = cudnn_weights.CUDNN_GRU


class CudnnRNNTanh(_CudnnRNN):
    _rnn_mode = cudnn_weights.CUDNN_RNN_TANH


class CudnnRNNRelu(_CudnnRNN):
    _rnn_mode = cudnn_weights.CUDNN_RNN_RELU
