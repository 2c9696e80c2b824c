"""The cells of `tf.contrib.rnn` that recur along frequency as well as time (Sainath and Li, 2016).

Each step's input is cut into overlapping windows, and each window has a state of its own.
Their `initializer` was never used.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from .cell_parts import ScopedCell, clipped, depth_of, lstm_update, peepholes, sharded_kernel
from .sequence_sizes import field, size_along

_v1 = tf.compat.v1


class _WindowCell(ScopedCell):
    def _windows(self, inputs: Any, start: int, end: int, offset: int = 0) -> list[Any]:
        size = self._feature_size
        firsts = range(start + offset, end + offset - size + 1, self._frequency_skip)
        return [inputs[:, first : first + size] for first in firsts]

    def _affine(self, suffix: str, gates: int, dtype: Any) -> Callable[[list[Any]], Any]:
        """Makes the gates of a window from it, and the outputs before it in time and frequency."""
        shape = [self._feature_size + 2 * self._num_units, gates * self._num_units]
        kernel = sharded_kernel(f"W{suffix}", shape, dtype, self._num_unit_shards)
        bias = _v1.get_variable(f"B{suffix}", shape[1:], dtype, _v1.zeros_initializer())
        return lambda parts: tf.split(
            tf.nn.bias_add(tf.matmul(tf.concat(parts, 1), kernel), bias), gates, 1
        )

    def _blank(self, window: Any) -> Any:
        return tf.zeros([size_along(window, 0), self._num_units], window.dtype)

    def _state_of_window(self, state: Any, index: int) -> Any:
        """The memory and the output, from a state that is one tensor."""
        width = 2 * self._num_units
        return tf.split(tf.slice(state, [0, index * width], [-1, width]), 2, 1)


class TimeFreqLSTMCell(_WindowCell):
    """Its sizes are those of one window, though it takes and gives all."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: int | None = None,
        frequency_skip: int = 1,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        self._set_sizes(num_units)
        self._state_size = 2 * num_units
        self._use_peepholes, self._cell_clip = use_peepholes, cell_clip
        self._num_unit_shards, self._forget_bias = num_unit_shards, forget_bias
        self._feature_size, self._frequency_skip = feature_size, frequency_skip

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        def bounded(memory: Any) -> Any:
            return clipped(memory, self._cell_clip)

        affine, units, dtype = self._affine("", 4, inputs.dtype), self._num_units, inputs.dtype
        diagonals = peepholes("W_{}_diag", "FIO", units, dtype) if self._use_peepholes else ()
        below, states = self._blank(inputs), []
        for index, window in enumerate(self._windows(inputs, 0, depth_of(inputs.shape))):
            memory, output = self._state_of_window(state, index)
            gates = affine([window, output, below])
            gates[1] = tf.tanh(gates[1])
            memory, below = lstm_update(
                gates, memory, self._forget_bias, tf.tanh, diagonals, bounded
            )
            states += [memory, below]
        return tf.concat(states[1::2], 1), tf.concat(states, 1)


def _window_name(prefix: str, window: int, block: int) -> str:
    return f"{prefix}_f{window:02}_b{block:02}"


class GridLSTMCell(_WindowCell):
    """Each window runs two LSTMs, one along each axis. A block of windows shares weights."""

    state_tuple_type = field("_state_tuple_type")

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: int | None = None,
        frequency_skip: int | None = None,
        num_frequency_blocks: Sequence[int] | None = None,
        start_freqindex_list: Sequence[int] | None = None,
        end_freqindex_list: Sequence[int] | None = None,
        couple_input_forget_gates: bool = False,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        if num_frequency_blocks is None:
            raise ValueError("num_frequency_blocks must list how many windows each block has.")
        self._num_frequency_blocks = [int(count) for count in num_frequency_blocks]
        self._set_sizes(2 * num_units * sum(self._num_frequency_blocks))
        self._num_units, self._state_is_tuple = num_units, state_is_tuple
        self._use_peepholes, self._cell_clip = use_peepholes, cell_clip
        self._share_time_frequency_weights = share_time_frequency_weights
        self._couple_input_forget_gates = couple_input_forget_gates
        self._num_unit_shards, self._forget_bias = num_unit_shards, forget_bias
        self._feature_size, self._frequency_skip = feature_size, frequency_skip
        self._start_freqindex_list = start_freqindex_list
        self._end_freqindex_list = end_freqindex_list
        self._state_tuple_type: Any = None
        if state_is_tuple:
            self._name_states("GridLSTMStateTuple", ["state"])

    def _name_states(self, name: str, prefixes: list[str]) -> None:
        fields = [
            f"{_window_name(prefix, window, block)}_{part}"
            for prefix in prefixes
            for block, count in enumerate(self._num_frequency_blocks)
            for window in range(count)
            for part in "cm"
        ]
        self._state_tuple_type = namedtuple(name, fields)  # type: ignore[misc]
        self._state_size = self._state_tuple_type(*[self._num_units] * len(fields))
        self._output_size = self._num_units * len(fields)

    def _make_tf_features(self, input_feat: Any, slice_offset: int = 0) -> list[list[Any]]:
        """Each block's windows. An offset shifts them, and zeros move in."""
        starts = self._start_freqindex_list or [0]
        ends: Any = self._end_freqindex_list or [depth_of(input_feat.shape)]
        left, right = max(-slice_offset, 0), max(slice_offset, 0)
        inputs = tf.pad(input_feat, [[0, 0], [left, right]]) if slice_offset else input_feat
        blocks = [self._windows(inputs, start, ends[n], right) for n, start in enumerate(starts)]
        if (counts := list(map(len, blocks))) != self._num_frequency_blocks:
            raise ValueError(f"These sizes need num_frequency_blocks={counts}.")
        return blocks

    def _diagonals(self, axis: str, block: int, dtype: Any) -> dict[str, Any]:
        """For each gate of this axis's LSTM, what weighs the memories of frequency and time."""
        gates = "IO" if self._couple_input_forget_gates else "FIO"
        return {
            gate: peepholes(f"W_{gate}_diag_{axis}{{}}_{block}", "ft", self._num_units, dtype)
            for gate in (gates if self._use_peepholes else "")
        }

    def _grid_step(self, sums: list[Any], diagonals: list[Any], memories: list[Any]) -> Any:
        """The new memories and outputs. Each list has one entry for frequency and one for time."""

        def gate(axis: int, letter: str, total: Any, seen: list[Any]) -> Any:
            for n, diagonal in enumerate(diagonals[axis].get(letter, ())):
                total += diagonal * seen[n]
            return tf.sigmoid(total)

        new = []
        for axis, (write, candidate, *forget, _) in enumerate(sums):
            write = gate(axis, "I", write, memories)
            keep = gate(axis, "F", forget[0] + self._forget_bias, memories) if forget else 1 - write
            new.append(clipped(keep * memories[axis] + write * tf.tanh(candidate), self._cell_clip))
        return new, [gate(axis, "O", sums[axis][-1], new) * tf.tanh(new[axis]) for axis in (0, 1)]

    def _run_block(self, windows: list[Any], block: int, state: Any, prefix: str) -> Any:
        """Yields each window's two outputs, and its next state."""
        dtype, gates = windows[0].dtype, 3 if self._couple_input_forget_gates else 4
        axes = ["freq"] if self._share_time_frequency_weights else ["freq", "time"]
        affines = [self._affine(f"_{axis[0]}_{block}", gates, dtype) for axis in axes]
        diagonals = [self._diagonals(axis, block, dtype) for axis in axes]
        memory_below = output_below = self._blank(windows[0])
        for index, window in enumerate(windows):
            if self._state_is_tuple:
                name = _window_name(prefix, index, block)
                memory, output = getattr(state, f"{name}_c"), getattr(state, f"{name}_m")
            else:
                memory, output = self._state_of_window(state, index)
            sums = [affine([window, output, output_below]) for affine in affines]
            (memory_below, memory), (output_below, output) = self._grid_step(
                [sums[0], sums[-1]], [diagonals[0], diagonals[-1]], [memory_below, memory]
            )
            yield (output, output_below), (memory, output)

    def _run_blocks(self, blocks: list[list[Any]], state: Any, prefix: str) -> list[Any]:
        return [
            step
            for block, windows in enumerate(blocks)
            for step in self._run_block(windows, block, state, prefix)
        ]

    def _results(self, steps: list[Any]) -> tuple[Any, Any]:
        outputs, states = ([part for step in steps for part in step[n]] for n in (0, 1))
        state = self._state_tuple_type(*states) if self._state_is_tuple else tf.concat(states, 1)
        return tf.concat(outputs, 1), state

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        return self._results(self._run_blocks(self._make_tf_features(inputs), state, "state"))


class BidirectionalGridLSTMCell(GridLSTMCell):
    """A second grid goes through the windows from the highest down."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: int | None = None,
        frequency_skip: int | None = None,
        num_frequency_blocks: Sequence[int] | None = None,
        start_freqindex_list: Sequence[int] | None = None,
        end_freqindex_list: Sequence[int] | None = None,
        couple_input_forget_gates: bool = False,
        backward_slice_offset: int = 0,
        reuse: Any = None,
    ) -> None:
        super().__init__(
            *(num_units, use_peepholes, share_time_frequency_weights, cell_clip, initializer),
            *(num_unit_shards, forget_bias, feature_size, frequency_skip, num_frequency_blocks),
            *(start_freqindex_list, end_freqindex_list, couple_input_forget_gates, True, reuse),
        )
        self._backward_slice_offset = int(backward_slice_offset)
        self._name_states("BidirectionalGridLSTMStateTuple", ["fwd_state", "bwd_state"])

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        shifted = self._make_tf_features(inputs, self._backward_slice_offset)
        with _v1.variable_scope("fwd"):
            steps = self._run_blocks(self._make_tf_features(inputs), state, "fwd_state")
        with _v1.variable_scope("bwd"):
            steps += self._run_blocks([block[::-1] for block in shifted], state, "bwd_state")
        return self._results(steps)
