"""What the cells of `tf.contrib.rnn` share: base classes, projections and the LSTM's update."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from .sequence_sizes import field
from .tf1 import keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.

_v1 = tf.compat.v1
RNNCell: Any = _v1.nn.rnn_cell.RNNCell
LayerRNNCell: Any = _v1.nn.rnn_cell.BasicRNNCell.__base__
LSTMStateTuple: Any = _v1.nn.rnn_cell.LSTMStateTuple


def depth_of(shape: Any) -> int:
    """The size of the last axis, from which a cell makes its variables."""
    depth = tf.compat.dimension_value(tf.TensorShape(shape)[-1])
    if depth is None:
        raise ValueError(f"A cell must know the depth of its input, whose shape is {shape}.")
    return int(depth)


def joined(args: Any) -> Any:
    parts = tf.nest.flatten(args)
    return parts[0] if len(parts) == 1 else tf.concat(parts, 1)


def unpartitioned_bias(size: int, dtype: Any, initializer: Any = None) -> Any:
    with _v1.variable_scope(_v1.get_variable_scope()) as scope:
        scope.set_partitioner(None)
        return _v1.get_variable("bias", [size], dtype, initializer or _v1.constant_initializer(0))


class Linear:
    """One matrix product of the joined arguments, with variables made in the current scope."""

    def __init__(
        self,
        args: Any,
        output_size: int,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        parts = tf.nest.flatten(args)
        shape = [sum(depth_of(part.shape.with_rank(2)) for part in parts), output_size]
        self._weights = _v1.get_variable("kernel", shape, parts[0].dtype, kernel_initializer)
        self._build_bias = build_bias
        if build_bias:
            self._biases = unpartitioned_bias(output_size, parts[0].dtype, bias_initializer)

    def __call__(self, args: Any) -> Any:
        product = tf.matmul(joined(args), self._weights)
        return tf.nn.bias_add(product, self._biases) if self._build_bias else product


class _Sized:
    state_size, output_size = field("_state_size"), field("_output_size")

    def _set_sizes(self, units: int) -> None:
        self._num_units = self._state_size = self._output_size = units

    def _set_lstm_sizes(self, units: int, projected: int | None = None) -> None:
        self._num_units, self._num_proj, self._output_size = units, projected, projected or units
        self._state_size = LSTMStateTuple(units, self._output_size)


class ScopedCell(_Sized, RNNCell):  # type: ignore[misc]
    """A cell that makes its variables in its first call."""

    def __init__(self, reuse: Any = None, **options: Any) -> None:
        super().__init__(_reuse=reuse, **options)
        self._projections: dict[str, Linear] = {}

    def _project(self, scope: str, args: Any, size: int, has_bias: bool = True) -> Any:
        """Each scope's projection is made once, since eager code finds no variable by name."""
        with _v1.variable_scope(scope or _v1.get_variable_scope()):
            if scope not in self._projections:
                self._projections[scope] = Linear(args, size, has_bias)
            return self._projections[scope](args)


class BuiltCell(_Sized, LayerRNNCell):  # type: ignore[misc]
    """A cell that makes its variables in `build`."""

    def build(self, inputs_shape: Any) -> None:
        self._add_weights(depth_of(inputs_shape))
        self.built = True

    def _add_weights(self, depth: int) -> None:
        raise NotImplementedError


class CellWrapper(ScopedCell):
    """A cell with the state of another."""

    state_size, output_size = field("_cell.state_size"), field("_cell.output_size")

    def __init__(self, cell: Any, reuse: Any = None) -> None:
        super().__init__(reuse)
        self._cell = cell

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with _v1.name_scope(f"{type(self).__name__}ZeroState"):
            return self._cell.zero_state(batch_size, dtype)


def initialized_by(initializer: Any) -> Any:
    """The current variable scope, with another default initializer if one is given."""
    return _v1.variable_scope(_v1.get_variable_scope(), initializer=initializer)


def layer_norm(gain: float, shift: float, inp: Any, scope: str) -> Any:
    with _v1.variable_scope(scope):
        gamma, beta = (
            _v1.get_variable(name, inp.shape[-1:], inp.dtype, _v1.constant_initializer(start))
            for name, start in (("gamma", gain), ("beta", shift))
        )
    mean, variance = tf.nn.moments(inp, [1], keepdims=True)
    epsilon = 1e-3 if inp.dtype == tf.float16 else 1e-12
    return tf.nn.batch_normalization(inp, mean, variance, beta, gamma, epsilon)


def clipped(x: Any, bound: Any) -> Any:
    return x if bound is None else tf.clip_by_value(x, -bound, bound)


def blend(gate: Any, kept: Any, new: Any) -> Any:
    return gate * kept + (1 - gate) * new


def peepholes(pattern: str, gates: str, units: int, dtype: Any) -> list[Any]:
    """A diagonal for each gate's letter, which goes into the pattern to make its name."""
    return [_v1.get_variable(pattern.format(gate), [units], dtype) for gate in gates]


def lstm_update(
    gates: Sequence[Any],
    memory: Any,
    forget_bias: Any,
    activation: Any = tf.tanh,
    diagonals: Sequence[Any] = (),
    adjust: Callable[[Any], Any] = lambda memory: memory,
) -> Any:
    """The next state. The gates are write, the activated candidate, forget and read.

    The diagonals let the forget, write and read gates see the memory.
    """
    write, candidate, forget, read = gates
    forget += forget_bias
    if diagonals:
        forget, write = forget + diagonals[0] * memory, write + diagonals[1] * memory
    memory = adjust(memory * tf.sigmoid(forget) + tf.sigmoid(write) * candidate)
    if diagonals:
        read += diagonals[2] * memory
    return LSTMStateTuple(memory, activation(memory) * tf.sigmoid(read))


def sharded_kernel(name: str, shape: Sequence[int], dtype: Any, num_shards: int) -> Any:
    """A matrix whose rows are spread over the variables NAME_0, NAME_1 and so on."""
    rows, *rest = shape
    if num_shards > rows:
        raise ValueError(f"{rows} rows cannot make {num_shards} shards.")
    shards = [
        _v1.get_variable(f"{name}_{index}", [len(range(index, rows, num_shards)), *rest], dtype)
        for index in range(num_shards)
    ]
    return shards[0] if num_shards == 1 else tf.concat(shards, 0)
