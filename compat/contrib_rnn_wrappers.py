"""The wrappers of `tf.contrib.rnn` for attention over past outputs, highways and XLA."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from tensorflow.python.ops.rnn_cell_impl import assert_like_rnncell

from .cell_parts import CellWrapper, ScopedCell, depth_of, joined
from .sequence_sizes import field

_v1 = tf.compat.v1


class AttentionCellWrapper(ScopedCell):
    """Attends to its own last outputs. Its state: the cell's, the attention, and those outputs."""

    output_size = field("_attn_size")

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(reuse)
        assert_like_rnncell("cell", cell)
        if attn_length <= 0:
            raise ValueError(f"Attention needs at least one past output, not {attn_length}.")
        if tf.nest.is_nested(cell.state_size) and not state_is_tuple:
            raise ValueError(f"The state {cell.state_size} needs state_is_tuple=True.")
        self._cell, self._state_is_tuple, self._input_size = cell, state_is_tuple, input_size
        self._attn_length, self._attn_size = attn_length, attn_size or cell.output_size
        self._attn_vec_size = attn_vec_size or self._attn_size

    def _part_sizes(self) -> tuple[Any, ...]:
        return self._cell.state_size, self._attn_size, self._attn_length * self._attn_size

    @property
    def state_size(self) -> Any:
        return self._part_sizes() if self._state_is_tuple else sum(self._part_sizes())

    def _attention(self, query: Any, attn_states: Any) -> tuple[Any, Any]:
        """What is read from the past outputs, and those without the oldest."""
        width = self._attn_vec_size
        with _v1.variable_scope("attention"):
            keys = attn_states @ _v1.get_variable("attn_w", [1, 1, self._attn_size, width])[0]
            weights = _v1.get_variable("attn_v", [width])
        hidden = tf.tanh(keys + self._project("attention", query, width)[:, None])
        alignments = tf.nn.softmax(tf.reduce_sum(weights * hidden, 2))
        return tf.reduce_sum(alignments[..., None] * attn_states, 1), attn_states[:, 1:]

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        size, length = self._attn_size, self._attn_length
        inner, read, past = (
            state if self._state_is_tuple else tf.split(state, self._part_sizes(), 1)
        )
        inputs = self._project("", [inputs, read], self._input_size or depth_of(inputs.shape))
        output, inner = self._cell(inputs, inner)
        read, past = self._attention(joined(inner), tf.reshape(past, [-1, length, size]))
        output = self._project("attn_output_projection", [output, read], size)
        state = inner, read, tf.reshape(tf.concat([past, output[:, None]], 1), [-1, length * size])
        return output, state if self._state_is_tuple else tf.concat(state, 1)


class HighwayWrapper(CellWrapper):
    """Gates between the cell's input and output (Srivastava, 2015), in the caller's scope."""

    def __init__(
        self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0
    ) -> None:
        super().__init__(cell)
        self._couple_carry_transform_gates = couple_carry_transform_gates
        self._carry_bias_init = carry_bias_init

    def _highway(self, inp: Any, out: Any) -> Any:
        def gate(name: str, start: float) -> Any:
            kernel = _v1.get_variable(f"{name}_w", [depth, depth])
            bias = _v1.get_variable(f"{name}_b", [depth], None, _v1.constant_initializer(start))
            return tf.sigmoid(_v1.nn.xw_plus_b(inp, kernel, bias))

        inp.shape.assert_is_compatible_with(out.shape)
        depth, start = depth_of(inp.shape), self._carry_bias_init
        carry = gate("carry", start)
        transform = 1 - carry if self._couple_carry_transform_gates else gate("transform", -start)
        return inp * carry + out * transform

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        outputs, state = self._cell(inputs, state, scope=scope)
        return tf.nest.map_structure(self._highway, inputs, outputs), state


class CompiledWrapper(CellWrapper):
    """Marks the cell's ops for XLA."""

    def __init__(self, cell: Any, compile_stateful: bool = False) -> None:
        super().__init__(cell)
        self._compile_stateful = compile_stateful

    def _is_compiled(self, node: Any) -> bool:
        return self._compile_stateful or not op_def_registry.get(node.op).is_stateful

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        with tf.xla.experimental.jit_scope(self._is_compiled):
            return self._cell(inputs, state, scope=scope)
