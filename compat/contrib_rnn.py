"""The common cells, wrappers and stacks of `tf.contrib.rnn`, with their old variable names."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from . import cell_parts
from .block_kernels import lstm_block_cell
from .cell_parts import BuiltCell, CellWrapper, Linear, LSTMStateTuple, ScopedCell
from .sequence_sizes import field

_v1 = tf.compat.v1

LayerRNNCell = cell_parts.LayerRNNCell


def linear(
    args: Any,
    output_size: int,
    bias: bool,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
    bias_start: float | None = None,
    scope: Any = None,
) -> Any:
    """One matrix product of the joined arguments, with variables in the current scope.

    Before TF 1.2, it took a number for the bias to start at, and then a scope.
    """
    if isinstance(bias_initializer, (int, float)):
        bias_start = bias_initializer
    if isinstance(kernel_initializer, (str, _v1.VariableScope)):
        scope, kernel_initializer = kernel_initializer, None
    if bias_start is not None:
        bias_initializer = _v1.constant_initializer(bias_start)
    with _v1.variable_scope(scope or _v1.get_variable_scope()):
        return Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)


class OutputProjectionWrapper(CellWrapper):
    output_size = field("_output_size")

    def __init__(
        self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, reuse)
        self._output_size, self._activation = output_size, activation

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        output, state = self._cell(inputs, state)
        output = self._project("", output, self._output_size)
        return self._activation(output) if self._activation else output, state


class InputProjectionWrapper(CellWrapper):
    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Any = None,
        input_size: None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, reuse)
        self._num_proj: int = num_proj
        self._activation = activation

    def call(self, inputs: Any, state: Any) -> Any:
        inputs = self._project("", inputs, self._num_proj)
        return self._cell(self._activation(inputs) if self._activation else inputs, state)


class EmbeddingWrapper(CellWrapper):
    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, reuse)
        self._embedding_classes, self._embedding_size = embedding_classes, embedding_size
        self._initializer = initializer

    def call(self, inputs: Any, state: Any) -> Any:
        unit_variance = _v1.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        start = self._initializer or _v1.get_variable_scope().initializer or unit_variance
        shape = self._embedding_classes, self._embedding_size
        with tf.device("/cpu:0"):
            table = _v1.get_variable("embedding", shape, tf.nest.flatten(state)[0].dtype, start)
            embedded = tf.nn.embedding_lookup(table, tf.reshape(inputs, [-1]))
        return self._cell(embedded, state)


class LayerNormBasicLSTMCell(ScopedCell):
    """Normalizes each gate and the memory (Ba and others, 2016), and drops out candidates."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: None = None,
        activation: Any = tf.tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        self._set_lstm_sizes(num_units)
        self._forget_bias, self._activation = forget_bias, activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def _norm(self, inp: Any, scope: str, dtype: Any = None) -> Any:
        return cell_parts.layer_norm(self._norm_gain, self._norm_shift, inp, scope)

    def _linear(self, args: Any) -> Any:
        width = 4 * self._num_units
        gates = Linear(args, width, False)(args)
        if self._layer_norm:
            return gates
        # Without an initializer of its own, the bias starts like a kernel.
        return tf.nn.bias_add(gates, _v1.get_variable("bias", [width], args.dtype))

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        def normalized(x: Any, scope: str = "state") -> Any:
            return self._norm(x, scope) if self._layer_norm else x

        memory, output = state
        gates = tf.split(self._linear(tf.concat([inputs, output], 1)), 4, axis=1)
        gates = list(map(normalized, gates, ("input", "transform", "forget", "output")))
        gates[1] = self._activation(gates[1])
        if not isinstance(self._keep_prob, float) or self._keep_prob < 1:
            gates[1] = _v1.nn.dropout(gates[1], self._keep_prob, seed=self._seed)
        state = cell_parts.lstm_update(
            gates, memory, self._forget_bias, self._activation, adjust=normalized
        )
        return state.h, state


class _BlockWeights:
    """The variables of the fused LSTM kernels, which are those of an `LSTMCell`."""

    _num_units: int
    add_weight: Any

    def _set_options(self, forget_bias: float, cell_clip: Any, use_peephole: bool) -> None:
        self._forget_bias, self._use_peephole = forget_bias, use_peephole
        self._cell_clip = -1 if cell_clip is None else cell_clip

    def _add_weights(self, depth: int) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [depth + units, 4 * units])
        self._bias = self.add_weight("bias", [4 * units], initializer=_v1.constant_initializer(0))
        self._w_i_diag, self._w_f_diag, self._w_o_diag = (
            self.add_weight(f"w_{gate}_diag", [units]) if self._use_peephole else None
            for gate in "ifo"
        )

    def _kernel_arguments(self) -> dict[str, Any]:
        return {
            "w": self._kernel,
            "b": self._bias,
            "wci": self._w_i_diag,
            "wcf": self._w_f_diag,
            "wco": self._w_o_diag,
            "forget_bias": self._forget_bias,
            "cell_clip": self._cell_clip,
            "use_peephole": self._use_peephole,
        }


class LSTMBlockCell(_BlockWeights, BuiltCell):
    """An LSTM step in one kernel. Its gradient passes through `cell_clip`."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: str = "lstm_cell",
    ) -> None:
        super().__init__(_reuse=reuse, dtype=dtype, name=name)
        self._set_lstm_sizes(num_units)
        self._set_options(forget_bias, cell_clip, use_peephole)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        memory, output = state
        step = lstm_block_cell(inputs, memory, output, **self._kernel_arguments())
        return step.h, LSTMStateTuple(step.cs, step.h)


class GRUBlockCell(BuiltCell):
    """A GRU step in one kernel."""

    _NAMES = ("w_ru", "b_ru"), ("w_c", "b_c")

    def __init__(
        self,
        num_units: int | None = None,
        cell_size: int | None = None,
        reuse: Any = None,
        name: str = "gru_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name)
        if (num_units is None) == (cell_size is None):
            raise ValueError("Give either num_units or its old name, cell_size.")
        self._cell_size = cell_size or num_units or 0
        self._set_sizes(self._cell_size)

    def _add_weights(self, depth: int) -> None:
        def affine(kernel: str, bias: str, width: int, start: float) -> tuple[Any, Any]:
            matrix = self.add_weight(kernel, [depth + self._cell_size, width])
            return matrix, self.add_weight(bias, [width], None, _v1.constant_initializer(start))

        self._gate_kernel, self._gate_bias = affine(*self._NAMES[0], 2 * self._cell_size, 1)
        self._candidate_kernel, self._candidate_bias = affine(*self._NAMES[1], self._cell_size, 0)

    def call(self, inputs: Any, h_prev: Any) -> tuple[Any, Any]:
        gates = {"w_ru": self._gate_kernel, "b_ru": self._gate_bias}
        candidate = {"w_c": self._candidate_kernel, "b_c": self._candidate_bias}
        state = tf.raw_ops.GRUBlockCell(x=inputs, h_prev=h_prev, **gates, **candidate).h
        return state, state


class GRUBlockCellV2(GRUBlockCell):
    """With the variable names of a `GRUCell`."""

    _NAMES = ("gates/kernel", "gates/bias"), ("candidate/kernel", "candidate/bias")


def _layers(
    cells_fw: Sequence[Any], cells_bw: Sequence[Any], states_fw: Any, states_bw: Any
) -> list[tuple[Any, ...]]:
    unset = [None] * len(cells_fw)
    columns = cells_fw, cells_bw, states_fw or unset, states_bw or unset
    if not cells_fw or len(set(map(len, columns))) > 1:
        raise ValueError("Cells and initial states must have the same, non-zero depth.")
    return list(zip(*columns))  # noqa: B905


def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    finals = []
    with _v1.variable_scope(scope or "stack_bidirectional_rnn"):
        layers = _layers(cells_fw, cells_bw, initial_states_fw, initial_states_bw)
        for depth, (forward, backward, *states) in enumerate(layers):
            with _v1.variable_scope(f"cell_{depth}"):
                outputs, final = _v1.nn.bidirectional_dynamic_rnn(
                    forward,
                    backward,
                    inputs,
                    sequence_length,
                    *states,
                    dtype=dtype,
                    parallel_iterations=parallel_iterations,
                    swap_memory=swap_memory,
                    time_major=time_major,
                )
                inputs = tf.concat(outputs, 2)
            finals.append(final)
    return inputs, tuple(final[0] for final in finals), tuple(final[1] for final in finals)


def stack_bidirectional_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    finals = []
    with _v1.variable_scope(scope or "stack_bidirectional_rnn"):
        layers = _layers(cells_fw, cells_bw, initial_states_fw, initial_states_bw)
        for depth, (forward, backward, *states) in enumerate(layers):
            with _v1.variable_scope(f"cell_{depth}") as own:
                inputs, *final = _v1.nn.static_bidirectional_rnn(
                    forward,
                    backward,
                    inputs,
                    *states,
                    dtype=dtype,
                    sequence_length=sequence_length,
                    scope=own,
                )
            finals.append(final)
    return inputs, tuple(final[0] for final in finals), tuple(final[1] for final in finals)
