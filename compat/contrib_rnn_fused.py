"""The fused cells of `tf.contrib.rnn`, which take a whole `[time, batch, depth]` sequence."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .block_kernels import block_lstm
from .cell_parts import LSTMStateTuple, depth_of
from .contrib_rnn import _BlockWeights
from .sequence_sizes import field, size_along

_v1 = tf.compat.v1


class FusedRNNCell:
    """Called with a time-major tensor or a list of steps; gives such outputs, and a state."""


class FusedRNNCellAdaptor(FusedRNNCell):
    """Runs an ordinary cell over the sequence."""

    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell, self._use_dynamic_rnn = cell, use_dynamic_rnn

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        options = {"initial_state": initial_state, "sequence_length": sequence_length}
        options.update(dtype=dtype, scope=scope)
        is_list = isinstance(inputs, list)
        if self._use_dynamic_rnn:
            steps = tf.stack(inputs) if is_list else inputs
            outputs, state = _v1.nn.dynamic_rnn(self._cell, steps, time_major=True, **options)
            return tf.unstack(outputs) if is_list else outputs, state
        steps = inputs if is_list else tf.unstack(inputs)
        outputs, state = _v1.nn.static_rnn(self._cell, steps, **options)
        return outputs if is_list else tf.stack(outputs), state


class TimeReversedFusedRNN(FusedRNNCell):
    """Runs a fused cell from each sequence's end. A list is reversed whole, padding and all."""

    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def _reverse(self, t: Any, lengths: Any) -> Any:
        if isinstance(t, list):
            return t[::-1]
        return tf.reverse(t, [0]) if lengths is None else tf.reverse_sequence(t, lengths, 0, 1)

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        options = {"initial_state": initial_state, "sequence_length": sequence_length}
        backwards = self._reverse(inputs, sequence_length)
        outputs, state = self._cell(backwards, dtype=dtype, scope=scope, **options)
        return self._reverse(outputs, sequence_length), state


def _last(start: Any, steps: Any, lengths: Any, batch_size: Any) -> Any:
    """Each sequence's value after its last step; for an empty one, its start."""
    places = tf.stack([tf.cast(lengths, tf.int32), tf.range(batch_size)], 1)
    return tf.gather_nd(tf.concat([tf.expand_dims(start, 0), steps], 0), places)


class LSTMBlockWrapper(_v1.layers.Layer):  # type: ignore[misc, name-defined]
    """Handles lengths and states. A subclass has `num_units`, and `_call_cell` for the steps."""

    def call(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None
    ) -> tuple[Any, Any]:
        steps = tf.stack(inputs) if isinstance(inputs, list) else inputs
        width, rows = size_along(steps, 0), size_along(steps, 1)
        if initial_state is None:
            shape = tf.stack([rows, self.num_units])
            initial_state = [tf.zeros(shape, dtype or steps.dtype)] * 2
        memory, output = initial_state
        lengths = None if sequence_length is None else tf.convert_to_tensor(sequence_length)
        memories, outputs = self._call_cell(steps, memory, output, dtype or memory.dtype, lengths)
        if lengths is None:
            state = memories[-1], outputs[-1]
        else:
            counts = tf.transpose(tf.sequence_mask(lengths, width, outputs.dtype))
            outputs *= tf.tile(tf.expand_dims(counts, -1), [1, 1, self.num_units])
            state = _last(memory, memories, lengths, rows), _last(output, outputs, lengths, rows)
        return outputs if steps is inputs else tf.unstack(outputs), LSTMStateTuple(*state)


class LSTMBlockFusedCell(_BlockWeights, LSTMBlockWrapper):
    """All steps of an LSTM in one kernel."""

    num_units = field("_num_units")

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        reuse: Any = None,
        dtype: Any = None,
        name: str = "lstm_fused_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units = num_units
        self._set_options(forget_bias, cell_clip, use_peephole)

    def build(self, input_shape: Any) -> None:
        is_list = isinstance(input_shape, list) and isinstance(input_shape[0], tf.TensorShape)
        self._add_weights(depth_of(input_shape[0] if is_list else input_shape))
        self.built = True

    def _call_cell(
        self,
        inputs: Any,
        initial_cell_state: Any = None,
        initial_output: Any = None,
        dtype: Any = None,
        sequence_length: Any = None,
    ) -> tuple[Any, Any]:
        width = size_along(inputs, 0)
        longest = width if sequence_length is None else tf.reduce_max(sequence_length)
        start = {"cs_prev": initial_cell_state, "h_prev": initial_output}
        steps = block_lstm(tf.cast(longest, tf.int64), inputs, **start, **self._kernel_arguments())
        return steps.cs, steps.h
