"""The smaller cells of `tf.contrib.rnn`: NAS, SRU, UGRNN, minimal, and the independent ones."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .cell_parts import (
    BuiltCell,
    LSTMStateTuple,
    ScopedCell,
    blend,
    depth_of,
    initialized_by,
    lstm_update,
)

_v1 = tf.compat.v1


class NASCell(BuiltCell):
    """The tree of gates that the search of Zoph and Le (2017) found."""

    def __init__(
        self,
        num_units: int,
        num_proj: int | None = None,
        use_bias: bool = False,
        reuse: Any = None,
        **kwargs: Any,
    ) -> None:
        use_bias = kwargs.pop("use_biases", use_bias)  # Its name before TF 1.13.
        super().__init__(_reuse=reuse, **kwargs)
        self._set_lstm_sizes(num_units, num_proj)
        self._use_bias = use_bias

    def _add_weights(self, depth: int) -> None:
        units, size = self._num_units, self._output_size
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [size, 8 * units])
        self.kernel = self.add_weight("kernel", [depth, 8 * units])
        if self._use_bias:
            self.bias = self.add_weight("bias", [8 * units], initializer=_v1.zeros_initializer())
        if self._num_proj:
            self.projection_weights = self.add_weight("projection_weights", [units, size])

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        (memory, output), sigmoid, tanh, relu = state, tf.sigmoid, tf.tanh, tf.nn.relu
        recurrent = tf.matmul(output, self.recurrent_kernel)
        old = tf.split(tf.nn.bias_add(recurrent, self.bias) if self._use_bias else recurrent, 8, 1)
        new = tf.split(tf.matmul(inputs, self.kernel), 8, 1)
        activations = sigmoid, relu, sigmoid, relu, tanh, sigmoid, tanh, sigmoid
        a, b, c, d, e, f, g, h = (
            activation(new[n] * old[n] if n == 3 else new[n] + old[n])
            for n, activation in enumerate(activations)
        )
        memory = tanh(tanh(a * b) + memory) * tanh(c + d)
        output = tanh(memory * tanh(tanh(e * f) + sigmoid(g + h)))
        if self._num_proj:
            output = tf.matmul(output, self.projection_weights)
        return output, LSTMStateTuple(memory, output)


class UGRNNCell(ScopedCell):
    """One gate decides how much of the state is kept (Collins and others, 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        forget_bias: float = 1.0,
        activation: Any = tf.tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        self._set_sizes(num_units)
        self._initializer, self._forget_bias = initializer, forget_bias
        self._activation = activation

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        with initialized_by(self._initializer):
            sums = self._project("", tf.concat([inputs, state], 1), 2 * self._num_units)
        keep, candidate = tf.split(sums, 2, 1)
        state = blend(tf.sigmoid(keep + self._forget_bias), state, self._activation(candidate))
        return state, state


class IntersectionRNNCell(ScopedCell):
    """Gates the way through depth as it does that through time (Collins and others, 2017)."""

    def __init__(
        self,
        num_units: int,
        num_in_proj: int | None = None,
        initializer: Any = None,
        forget_bias: float = 1.0,
        y_activation: Any = tf.nn.relu,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        self._set_sizes(num_units)
        self._initializer, self._forget_bias = initializer, forget_bias
        self._num_input_proj, self._y_activation = num_in_proj, y_activation

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        units, depth = self._num_units, depth_of(inputs.shape)
        if depth != units and not self._num_input_proj:
            raise ValueError(f"An input of depth {depth} needs num_in_proj={units}.")
        with initialized_by(self._initializer):
            inputs = inputs if depth == units else self._project("in_projection", inputs, units)
            sums = tf.split(self._project("", [inputs, state], 4 * units), 4, 1)
        keep, carry = (tf.sigmoid(gate + self._forget_bias) for gate in sums[::2])
        output = blend(carry, inputs, self._y_activation(sums[3]))
        return output, blend(keep, state, tf.tanh(sums[1]))


class SRUCell(BuiltCell):
    """The simple recurrent unit of Lei and others (2018), whose gates see only the input."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, **kwargs)
        self._set_sizes(num_units)
        self._activation = activation or tf.tanh

    def _add_weights(self, depth: int) -> None:
        self._kernel = self.add_weight("kernel", [depth, 4 * self._num_units])
        self._bias = self.add_weight("bias", [2 * self._num_units], None, _v1.zeros_initializer())

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        candidate, *gates, skipped = tf.split(tf.matmul(inputs, self._kernel), 4, 1)
        keep, read = tf.split(tf.sigmoid(tf.nn.bias_add(tf.concat(gates, 1), self._bias)), 2, 1)
        state = blend(keep, state, candidate)
        return blend(read, self._activation(state), skipped), state


class _IndependentCell(BuiltCell):
    """Each unit sees only its own past, through one weight (Li and others, 2018)."""

    _kernel_initializer = _bias_initializer = None

    def _weights_for(
        self, prefix: str, depth: int, gates: int, bias_start: Any, kernel: str = "kernel_w"
    ) -> tuple[Any, Any, Any]:
        width, bounded = gates * self._num_units, _v1.random_uniform_initializer(-1, 1)
        return (
            self.add_weight(prefix + kernel, [depth, width], None, self._kernel_initializer),
            self.add_weight(f"{prefix}kernel_u", [1, width], None, bounded),
            self.add_weight(f"{prefix}bias", [width], None, self._bias_initializer or bias_start),
        )


def _independent_sums(inputs: Any, past: Any, kernel: Any, diagonal: Any, bias: Any) -> Any:
    return tf.nn.bias_add(tf.matmul(inputs, kernel) + past * diagonal, bias)


class IndRNNCell(_IndependentCell):
    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._set_sizes(num_units)
        self._activation = activation or tf.tanh

    def _add_weights(self, depth: int) -> None:
        weights = self._weights_for("", depth, 1, _v1.zeros_initializer())
        self._kernel_w, self._kernel_u, self._bias = weights

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        sums = _independent_sums(inputs, state, self._kernel_w, self._kernel_u, self._bias)
        state = self._activation(sums)
        return state, state


class IndyGRUCell(_IndependentCell):
    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._set_sizes(num_units)
        self._activation = activation or tf.tanh
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _add_weights(self, depth: int) -> None:
        self._gates = self._weights_for("gates/", depth, 2, _v1.constant_initializer(1))
        self._candidate = self._weights_for(
            "candidate/", depth, 1, _v1.zeros_initializer(), "kernel"
        )

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        gates = tf.sigmoid(_independent_sums(inputs, tf.tile(state, [1, 2]), *self._gates))
        reset, keep = tf.split(gates, 2, 1)
        candidate = self._activation(_independent_sums(inputs, reset * state, *self._candidate))
        state = blend(keep, state, candidate)
        return state, state


class IndyLSTMCell(_IndependentCell):
    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._set_lstm_sizes(num_units)
        self._forget_bias, self._activation = forget_bias, activation or tf.tanh
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _add_weights(self, depth: int) -> None:
        weights = self._weights_for("", depth, 4, _v1.zeros_initializer())
        self._kernel_w, self._kernel_u, self._bias = weights

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        memory, output = state
        weights = self._kernel_w, self._kernel_u, self._bias
        gates = tf.split(_independent_sums(inputs, tf.tile(output, [1, 4]), *weights), 4, 1)
        gates[1] = self._activation(gates[1])
        state = lstm_update(gates, memory, self._forget_bias, self._activation)
        return state.h, state


class _KerasStyleCell(BuiltCell):
    """Takes its activation and initializers as Keras does, by name."""

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "ones",
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, dtype=dtype, **kwargs)
        self._set_sizes(units)
        self.units, self.activation = units, tf.keras.activations.get(activation)
        self.kernel_initializer = tf.keras.initializers.get(kernel_initializer)
        self.bias_initializer = tf.keras.initializers.get(bias_initializer)


class MinimalRNNCell(_KerasStyleCell):
    """Blends its state with an encoding of the input (Chen, 2018)."""

    def _add_weights(self, depth: int) -> None:
        shape = [depth + 2 * self.units, self.units]
        self.kernel = self.add_weight("kernel", shape, None, self.kernel_initializer)
        self.bias = self.add_weight("bias", shape[1:], None, self.bias_initializer)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        encoder, gate = tf.split(self.kernel, [depth_of(inputs.shape), 2 * self.units])
        encoded = self.activation(tf.matmul(inputs, encoder))
        keep = tf.nn.bias_add(tf.matmul(tf.concat([encoded, state], 1), gate), self.bias)
        state = blend(tf.sigmoid(keep), state, encoded)
        return state, state


class CFNCell(_KerasStyleCell):
    """The chaos-free network of Laurent and von Brecht (2017)."""

    def _add_weights(self, depth: int) -> None:
        units, start = self.units, self.kernel_initializer
        self.kernel = self.add_weight("kernel", [depth, 3 * units], None, start)
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [units, 2 * units], None, start)
        self.bias = self.add_weight("bias", [2 * units], None, self.bias_initializer)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        gating, encoder = tf.split(self.kernel, [2 * self.units, self.units], 1)
        sums = tf.matmul(state, self.recurrent_kernel) + tf.matmul(inputs, gating)
        keep, block = tf.split(tf.sigmoid(tf.nn.bias_add(sums, self.bias)), 2, 1)
        encoded = self.activation(tf.matmul(inputs, encoder))
        state = keep * self.activation(state) + (1 - block) * encoded
        return state, state
