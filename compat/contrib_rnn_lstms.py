"""LSTM variants of `tf.contrib.rnn`: coupled gates, normalized, grouped and phased."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from . import cell_parts
from .cell_parts import (
    Linear,
    LSTMStateTuple,
    ScopedCell,
    blend,
    clipped,
    depth_of,
    initialized_by,
    lstm_update,
    peepholes,
    sharded_kernel,
    unpartitioned_bias,
)

_v1 = tf.compat.v1


class _Normalizing(ScopedCell):
    def _normalized(self, x: Any, scope: str) -> Any:
        if not self._layer_norm:
            return x
        return cell_parts.layer_norm(self._norm_gain, self._norm_shift, x, scope)


class CoupledInputForgetGateLSTMCell(_Normalizing):
    """Writes as much as it forgets (Greff and others, 2015). `initializer` was never used."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int = 1,
        num_proj_shards: int = 1,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = tf.tanh,
        reuse: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
    ) -> None:
        super().__init__(reuse)
        self._set_lstm_sizes(num_units, num_proj)
        if not state_is_tuple:
            self._state_size = num_units + self._output_size
        self._use_peepholes, self._state_is_tuple = use_peepholes, state_is_tuple
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._forget_bias, self._activation, self._proj_clip = forget_bias, activation, proj_clip
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        units, size, dtype = self._num_units, self._output_size, inputs.dtype
        memory, output = state if self._state_is_tuple else tf.split(state, [units, size], 1)
        shape = [depth_of(inputs.shape) + size, 3 * units]
        kernel = sharded_kernel("W", shape, dtype, self._num_unit_shards)
        bias = _v1.get_variable("B", shape[1:], dtype, _v1.zeros_initializer())
        sums = tf.matmul(tf.concat([inputs, output], 1), kernel)
        gates = tf.split(sums if self._layer_norm else tf.nn.bias_add(sums, bias), 3, 1)
        candidate, forget, read = map(self._normalized, gates, ("transform", "forget", "output"))
        forget += self._forget_bias
        diagonals = peepholes("W_{}_diag", "FO", units, dtype) if self._use_peepholes else ()
        keep = tf.sigmoid(forget + diagonals[0] * memory if diagonals else forget)
        memory = self._normalized(blend(keep, memory, self._activation(candidate)), "state")
        output = tf.sigmoid(read + diagonals[1] * memory if diagonals else read)
        output *= self._activation(memory)
        if self._num_proj:
            projection = sharded_kernel("W_P", [units, size], dtype, self._num_proj_shards)
            output = clipped(tf.matmul(output, projection), self._proj_clip)
        state = LSTMStateTuple(memory, output)
        return output, state if self._state_is_tuple else tf.concat(state, 1)


class _Projecting(_Normalizing):
    """An LSTM with peepholes, clipping and a projection. Subclasses weigh the inputs."""

    _layer_norm = False

    def _weighed(self, parts: list[Any], size: int, has_bias: bool) -> Any:
        raise NotImplementedError

    def _step(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        def adjusted(memory: Any) -> Any:
            return clipped(self._normalized(memory, "state"), self._cell_clip)

        (memory, output), units = state, self._num_units
        gates = tf.split(self._weighed([inputs, output], 4 * units, True), 4, 1)
        gates = list(map(self._normalized, gates, ("input", "transform", "forget", "output")))
        gates[1] = self._activation(gates[1])
        diagonals = (
            peepholes("w_{}_diag", "fio", units, inputs.dtype) if self._use_peepholes else ()
        )
        memory, output = lstm_update(
            gates, memory, self._forget_bias, self._activation, diagonals, adjusted
        )
        if self._num_proj:
            with _v1.variable_scope("projection"):
                output = clipped(self._weighed([output], self._num_proj, False), self._proj_clip)
        return output, LSTMStateTuple(memory, output)


class LayerNormLSTMCell(_Projecting):
    """An `LSTMCell` that can normalize its gates. Its bias is then made, but not added."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        forget_bias: float = 1.0,
        activation: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        self._set_lstm_sizes(num_units, num_proj)
        self._use_peepholes, self._cell_clip, self._proj_clip = use_peepholes, cell_clip, proj_clip
        self._initializer, self._forget_bias = initializer, forget_bias
        self._activation = activation or tf.tanh
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def _weighed(self, parts: list[Any], size: int, has_bias: bool) -> Any:
        sums = Linear(parts, size, has_bias and not self._layer_norm)(parts)
        if has_bias and self._layer_norm:
            unpartitioned_bias(size, sums.dtype)
        return sums

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        with initialized_by(self._initializer):
            return self._step(inputs, state)


class WeightNormLSTMCell(_Projecting):
    """Learns the length of each kernel's columns apart from their direction (Salimans, 2016)."""

    def __init__(
        self,
        num_units: int,
        norm: bool = True,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        forget_bias: float = 1,
        activation: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        self._set_lstm_sizes(num_units, num_proj)
        self._use_peepholes, self._cell_clip, self._proj_clip = use_peepholes, cell_clip, proj_clip
        self._initializer, self._forget_bias = initializer, forget_bias
        self._activation, self._norm = activation or tf.tanh, norm
        self._scope = "wn_lstm_cell"  # Old checkpoints hold this name twice in each path.

    def _weighed(self, parts: list[Any], size: int, has_bias: bool) -> Any:
        depths, dtype = [depth_of(part.shape) for part in parts], parts[0].dtype
        kernel = _v1.get_variable("kernel", [sum(depths), size], dtype)
        if self._norm:
            with tf.control_dependencies(None):  # Once for all steps of a loop.
                blocks = [
                    tf.math.l2_normalize(block, 0) * _v1.get_variable(f"norm_{n}", [size], dtype)
                    for n, block in enumerate(tf.split(kernel, depths))
                ]
                kernel = tf.concat(blocks, 0)
        sums = tf.matmul(cell_parts.joined(parts), kernel)
        return tf.nn.bias_add(sums, unpartitioned_bias(size, dtype)) if has_bias else sums

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        with _v1.variable_scope(self._scope, initializer=self._initializer):
            return self._step(inputs, state)


class GLSTMCell(ScopedCell):
    """Groups of units, each of which sees its own share of the input (Kuchaiev, 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        num_proj: int | None = None,
        number_of_groups: int = 1,
        forget_bias: float = 1.0,
        activation: Any = tf.tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        self._set_lstm_sizes(num_units, num_proj)
        self._initializer, self._number_of_groups = initializer, number_of_groups
        self._forget_bias, self._activation = forget_bias, activation
        self._check_shares(num_units=num_units, num_proj=num_proj or 0)

    def _check_shares(self, **sizes: int) -> None:
        for name, size in sizes.items():
            if size % self._number_of_groups:
                raise ValueError(f"{self._number_of_groups} groups cannot share {name}={size}.")

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        (memory, output), units, count = state, self._num_units, self._number_of_groups
        self._check_shares(depth=depth_of(inputs.shape))
        shares = zip(tf.split(inputs, count, 1), tf.split(output, count, 1))  # noqa: B905
        with initialized_by(self._initializer):
            groups = [
                tf.split(self._project(f"group{n}", share, 4 * units // count, False), 4, 1)
                for n, share in enumerate(shares)
            ]
            zeros = _v1.constant_initializer(0)
            biases = [_v1.get_variable(f"bias_{g}", [units], inputs.dtype, zeros) for g in "ijfo"]
        gates = [
            tf.nn.bias_add(tf.concat([group[n] for group in groups], 1), bias)
            for n, bias in enumerate(biases)
        ]
        gates[1] = tf.tanh(gates[1])
        memory, output = lstm_update(gates, memory, self._forget_bias, self._activation)
        if self._num_proj:
            output = self._project("projection", output, self._num_proj, False)
        return output, LSTMStateTuple(memory, output)


class PhasedLSTMCell(ScopedCell):
    """Takes `(times, inputs)`. A unit changes only in its own phase of time (Neil, 2016)."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        leak: float = 0.001,
        ratio_on: float = 0.1,
        trainable_ratio_on: bool = True,
        period_init_min: float = 1.0,
        period_init_max: float = 1000.0,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        self._set_lstm_sizes(num_units)
        self._use_peepholes, self._leak = use_peepholes, leak
        self._ratio_on, self._trainable_ratio_on = ratio_on, trainable_ratio_on
        self._period_init_min, self._period_init_max = period_init_min, period_init_max

    def _first_periods(
        self, shape: Any, dtype: Any = tf.float32, partition_info: Any = None
    ) -> Any:
        low, high = tf.math.log(self._period_init_min), tf.math.log(self._period_init_max)
        return tf.exp(tf.random.uniform(shape, low, high, dtype))

    def _get_cycle_ratio(self, time: Any, phase: Any, period: Any) -> Any:
        """How far each unit is through its period. The wrapping around has no gradient."""
        elapsed, period = time - tf.cast(phase, time.dtype), tf.cast(period, time.dtype)
        within = elapsed + tf.stop_gradient(elapsed % period - elapsed)
        return tf.cast(within / period, tf.float32)

    def _openness(self, time: Any) -> Any:
        shape = [self._num_units]
        period = _v1.get_variable("period", shape, None, self._first_periods)
        anywhere = _v1.random_uniform_initializer(0.0, period.initial_value)
        phase = _v1.get_variable("phase", shape, None, anywhere)
        start = _v1.constant_initializer(self._ratio_on)
        share = _v1.get_variable("ratio_on", shape, None, start, trainable=self._trainable_ratio_on)
        progress = self._get_cycle_ratio(time, phase, period)
        rising = 2 * progress / share
        opened = tf.where(progress < 0.5 * share, rising, 2 - rising)
        return tf.where(progress < share, opened, self._leak * progress)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        def seen(memory: Any) -> list[Any]:
            return [x, old_output, memory] if self._use_peepholes else [x, old_output]

        (time, x), (old_memory, old_output), units = inputs, state, self._num_units
        gates = tf.sigmoid(self._project("mask_gates", seen(old_memory), 2 * units))
        write, keep = tf.split(gates, 2, 1)
        candidate = tf.tanh(self._project("new_input", [x, old_output], units))
        memory = old_memory * keep + write * candidate
        output = tf.tanh(memory) * tf.sigmoid(self._project("output_gate", seen(memory), units))
        openness = self._openness(time)
        output = blend(openness, output, old_output)
        return output, LSTMStateTuple(blend(openness, memory, old_memory), output)
