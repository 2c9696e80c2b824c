"""Cells and stacks of `tf.contrib.rnn`, with the variable names that old checkpoints hold."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from .tf1 import keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.

_v1 = tf.compat.v1
_cells = _v1.nn.rnn_cell

LayerRNNCell = _cells.BasicRNNCell.__base__


def linear(
    args: Any,
    output_size: int,
    bias: bool,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
) -> Any:
    """One matrix product of the joined arguments, with variables in the current scope."""
    joined = tf.concat(tf.nest.flatten(args), 1)
    shape = [tf.compat.dimension_value(joined.shape[1]), output_size]
    result = joined @ _v1.get_variable("kernel", shape, joined.dtype, kernel_initializer)
    if not bias:
        return result
    start = bias_initializer or _v1.zeros_initializer()
    return tf.nn.bias_add(result, _v1.get_variable("bias", [output_size], joined.dtype, start))


class _Wrapper(_cells.RNNCell):  # type: ignore[misc, name-defined]
    def __init__(self, cell: Any, reuse: Any) -> None:
        super().__init__(_reuse=reuse)
        self._cell = cell

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return self._cell.zero_state(batch_size, dtype)


class OutputProjectionWrapper(_Wrapper):
    def __init__(
        self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, reuse)
        self._size, self._activation = output_size, activation or tf.identity

    @property
    def output_size(self) -> int:
        return self._size

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        output, state = self._cell(inputs, state)
        return self._activation(linear(output, self._size, True)), state


class InputProjectionWrapper(_Wrapper):
    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Any = None,
        input_size: None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, reuse)
        self._size, self._activation = num_proj, activation or tf.identity

    def call(self, inputs: Any, state: Any) -> Any:
        return self._cell(self._activation(linear(inputs, self._size, True)), state)


class EmbeddingWrapper(_Wrapper):
    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, reuse)
        self._shape, self._initializer = (embedding_classes, embedding_size), initializer

    def call(self, inputs: Any, state: Any) -> Any:
        unit_variance = _v1.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        start = self._initializer or _v1.get_variable_scope().initializer or unit_variance
        with tf.device("/cpu:0"):
            table = _v1.get_variable(
                "embedding", self._shape, tf.nest.flatten(state)[0].dtype, start
            )
            embedded = tf.nn.embedding_lookup(table, tf.reshape(inputs, [-1]))
        return self._cell(embedded, state)


class LayerNormBasicLSTMCell(_cells.RNNCell):  # type: ignore[misc, name-defined]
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
        super().__init__(_reuse=reuse)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    @property
    def state_size(self) -> Any:
        return _cells.LSTMStateTuple(self._num_units, self._num_units)

    @property
    def output_size(self) -> int:
        return self._num_units

    def _normalized(self, x: Any, scope: str) -> Any:
        if not self._layer_norm:
            return x
        with _v1.variable_scope(scope):
            gain, shift = (
                _v1.get_variable(name, [self._num_units], x.dtype, _v1.constant_initializer(start))
                for name, start in (("gamma", self._norm_gain), ("beta", self._norm_shift))
            )
        mean, variance = tf.nn.moments(x, [1], keepdims=True)
        return tf.nn.batch_normalization(x, mean, variance, shift, gain, 1e-12)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        memory, output = state
        # Without an initializer of its own, the bias starts like a kernel.
        start = _v1.get_variable_scope().initializer or _v1.glorot_uniform_initializer()
        gates = linear([inputs, output], 4 * self._num_units, not self._layer_norm, start)
        names = ("input", "transform", "forget", "output")
        write, candidate, forget, read = map(self._normalized, tf.split(gates, 4, axis=1), names)
        candidate = self._activation(candidate)
        if not isinstance(self._keep_prob, float) or self._keep_prob < 1:
            candidate = _v1.nn.dropout(candidate, self._keep_prob, seed=self._seed)
        memory = memory * tf.sigmoid(forget + self._forget_bias) + tf.sigmoid(write) * candidate
        memory = self._normalized(memory, "state")
        output = self._activation(memory) * tf.sigmoid(read)
        return output, _cells.LSTMStateTuple(memory, output)


class LSTMBlockCell(_cells.LSTMCell):  # type: ignore[misc, name-defined]
    """The fused kernel computed what `LSTMCell` does, from the same variables."""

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
        clip = cell_clip if cell_clip is not None and cell_clip > 0 else None
        super().__init__(
            num_units,
            use_peephole,
            clip,
            forget_bias=forget_bias,
            dtype=dtype,
            reuse=reuse,
            name=name,
        )


class GRUBlockCellV2(_cells.GRUCell):  # type: ignore[misc, name-defined]
    def __init__(
        self,
        num_units: int | None = None,
        cell_size: int | None = None,
        reuse: Any = None,
        name: str = "gru_cell",
    ) -> None:
        super().__init__(num_units or cell_size, reuse=reuse, name=name)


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
