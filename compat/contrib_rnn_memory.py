"""The neural Turing machine of `tf.contrib.rnn`, after Graves and others (2014)."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import tensorflow as tf

from .cell_parts import BuiltCell, clipped
from .op_count import count_more
from .sequence_sizes import field

_v1 = tf.compat.v1


class NTMControllerState(NamedTuple):
    controller_state: Any
    read_vector_list: Any
    w_list: Any
    M: Any
    time: Any


class NTMCell(BuiltCell):
    """A controller with heads that read and write a memory. The first step's state is learned."""

    output_size = field("output_dim")

    def __init__(
        self,
        controller: Any,
        memory_size: int,
        memory_vector_dim: int,
        read_head_num: int,
        write_head_num: int,
        shift_range: int = 1,
        output_dim: int | None = None,
        clip_value: float = 20,
        dtype: Any = tf.float32,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype, name=name)
        self.controller, self.output_dim = controller, output_dim
        self.memory_size, self.memory_vector_dim = memory_size, memory_vector_dim
        self.read_head_num, self.write_head_num = read_head_num, write_head_num
        self.shift_range, self.clip_value = shift_range, clip_value
        self.num_heads = read_head_num + write_head_num
        self.num_parameters_per_head = sum(self._head_sizes())
        self.total_parameter_num = sum(self._parameter_sizes())

    def _head_sizes(self) -> list[int]:
        """Of the key, its strength, the gate, the shifts and the sharpening."""
        return [self.memory_vector_dim, 1, 1, 2 * self.shift_range + 1, 1]

    def _parameter_sizes(self) -> list[int]:
        """Of each head's address, and then of what each writing head erases and adds."""
        writes = [self.memory_vector_dim] * (2 * self.write_head_num)
        return [self.num_parameters_per_head] * self.num_heads + writes

    @property
    def state_size(self) -> NTMControllerState:
        return NTMControllerState(
            self.controller.state_size,
            [self.memory_vector_dim] * self.read_head_num,
            [self.memory_size] * self.num_heads,
            tf.TensorShape([self.memory_size * self.memory_vector_dim]),
            tf.TensorShape([]),
        )

    def zero_state(self, batch_size: Any, dtype: Any) -> NTMControllerState:
        rows, depth = self.memory_size, self.memory_vector_dim
        return NTMControllerState(
            self.controller.zero_state(batch_size, dtype),
            [tf.zeros([batch_size, depth]) for _ in range(self.read_head_num)],
            [tf.zeros([batch_size, rows]) for _ in range(self.num_heads)],
            tf.zeros([batch_size, rows, depth]),
            0,
        )

    def _add_weights(self, depth: int) -> None:
        def affine(name: str, inputs: int, outputs: Any) -> tuple[Any, Any]:
            start = _v1.truncated_normal_initializer(stddev=inputs**-0.5)
            return (
                self.add_weight(f"{name}_kernel", [inputs, outputs], None, start),
                self.add_weight(f"{name}_bias", [outputs], None, _v1.constant_initializer(0)),
            )

        def rows(name: str, count: int, size: int) -> list[Any]:
            start = _v1.glorot_uniform_initializer()
            return [self.add_weight(f"{name}_{n}", [1, size], None, start) for n in range(count)]

        self.output_dim = self.output_dim or depth
        hidden, width = self.controller.output_size, self.memory_vector_dim
        self._to_parameters = affine("parameters", hidden, self.total_parameter_num)
        self._to_output = affine("output", hidden + width * self.read_head_num, self.output_dim)
        self._first_reads = rows("initial_read_vector", self.read_head_num, width)
        self._first_addresses = rows("initial_address_weights", self.num_heads, self.memory_size)
        faint = _v1.constant_initializer(1e-6)
        self._M = self.add_weight("memory", [self.memory_size, width], None, faint)

    def _address(self, parameters: Any, memory: Any, previous: Any) -> Any:
        """By content, then mixed with the last address, shifted and sharpened."""
        key, strength, gate, shifts, sharpening = tf.split(parameters, self._head_sizes(), 1)
        key, gate, shifts = tf.tanh(key)[:, None], tf.sigmoid(gate), tf.nn.softmax(shifts)
        lengths = tf.norm(memory, axis=2) * tf.norm(key, axis=2)
        similarity = tf.reduce_sum(memory * key, 2) / (lengths + 1e-8)
        address = gate * tf.nn.softmax(tf.nn.softplus(strength) * similarity)
        address += (1 - gate) * previous
        offsets = [*range(self.shift_range + 1), *range(-self.shift_range, 0)]
        shifted = tf.stack([tf.roll(address, offset, 1) for offset in offsets], 1)
        sharp = tf.reduce_sum(shifts[..., None] * shifted, 1) ** (tf.nn.softplus(sharpening) + 1)
        return sharp / tf.reduce_sum(sharp, 1, keepdims=True)

    def _bounded(self, inputs: Any, affine: tuple[Any, Any]) -> Any:
        return clipped(_v1.nn.xw_plus_b(inputs, *affine), self.clip_value)

    def call(self, x: Any, prev_state: Any) -> tuple[Any, NTMControllerState]:
        at_first = partial(tf.where, tf.equal(prev_state.time, 0))
        reads = map(at_first, map(tf.tanh, self._first_reads), prev_state.read_vector_list)
        # TF 1.15 repeated these for each example in a `cond`, ahead of the controller's seeds.
        count_more(4 + self.read_head_num * (7 + 2 * (tf.compat.dimension_value(x.shape[0]) or 0)))
        hidden, inner = self.controller(tf.concat([x, *reads], 1), prev_state.controller_state)
        previous = map(at_first, map(tf.nn.softmax, self._first_addresses), prev_state.w_list)
        memory, heads = at_first(self._M, prev_state.M), self.num_heads
        parts = tf.split(self._bounded(hidden, self._to_parameters), self._parameter_sizes(), 1)
        addresses = [self._address(parts[n], memory, last) for n, last in enumerate(previous)]
        read = [tf.reduce_sum(at[..., None] * memory, 1) for at in addresses[: self.read_head_num]]
        for n, address in enumerate(addresses[self.read_head_num :]):
            erased, added = (part[:, None] for part in parts[heads + 2 * n :][:2])
            memory *= 1 - address[..., None] * tf.sigmoid(erased)
            memory += address[..., None] * tf.tanh(added)
        output = self._bounded(tf.concat([hidden, *read], 1), self._to_output)
        return output, NTMControllerState(inner, read, addresses, memory, prev_state.time + 1)
