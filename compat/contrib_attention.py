"""Attention of `tf.contrib.seq2seq`, with the variable names that old checkpoints hold."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import tensorflow as tf

from .tf1 import keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.

_v1 = tf.compat.v1


def _size(tensor: Any, axis: int) -> Any:
    return tf.compat.dimension_value(tensor.shape[axis]) or tf.shape(tensor)[axis]


class AttentionMechanism:
    """Scores each step of a `[batch, time, depth]` memory against a query."""


class _Scoring(AttentionMechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        lengths: Any,
        probability_fn: Any,
        score_mask_value: Any,
        dtype: Any,
        custom_key_value_fn: Any,
    ) -> None:
        self.dtype = dtype or tf.float32
        self.values, self._mask = tf.convert_to_tensor(memory), None
        if lengths is not None:
            self._mask = tf.sequence_mask(lengths, tf.shape(self.values)[1])
            self.values *= tf.cast(self._mask, self.values.dtype)[..., None]
        self.memory_layer = self._projection(num_units, "memory_layer")
        self.keys = self.memory_layer(self.values)
        if custom_key_value_fn is not None:
            self.keys, self.values = custom_key_value_fn(self.keys, self.values)
        self.batch_size = _size(self.keys, 0)
        self.alignments_size = self.state_size = _size(self.keys, 1)
        self._probability_fn = probability_fn or tf.nn.softmax
        self._masked_score = -math.inf if score_mask_value is None else score_mask_value

    def _projection(self, units: int, name: str) -> Any:
        return _v1.layers.Dense(units, name=name, use_bias=False, dtype=self.dtype)

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        return tf.zeros([batch_size, self.alignments_size], dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Any:
        return self.initial_alignments(batch_size, dtype)

    def _aligned(self, score: Any) -> tuple[Any, Any]:
        if self._mask is not None:
            score = tf.where(self._mask, score, tf.cast(self._masked_score, score.dtype))
        alignments = self._probability_fn(score)
        return alignments, alignments


class LuongAttention(_Scoring):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "LuongAttention",
    ) -> None:
        options = probability_fn, score_mask_value, dtype, custom_key_value_fn
        super().__init__(num_units, memory, memory_sequence_length, *options)
        self._scale = scale

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with _v1.variable_scope(None, "luong_attention", [query]):
            score = tf.matmul(query[:, None], self.keys, transpose_b=True)[:, 0]
            if self._scale:
                score *= _v1.get_variable("attention_g", (), query.dtype, _v1.ones_initializer())
        return self._aligned(score)


class BahdanauAttention(_Scoring):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "BahdanauAttention",
    ) -> None:
        options = probability_fn, score_mask_value, dtype, custom_key_value_fn
        super().__init__(num_units, memory, memory_sequence_length, *options)
        self.query_layer = self._projection(num_units, "query_layer")
        self._units, self._normalize = num_units, normalize

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with _v1.variable_scope(None, "bahdanau_attention", [query]):
            hidden = self.keys + self.query_layer(query)[:, None]
            weights = _v1.get_variable("attention_v", [self._units], query.dtype)
            if self._normalize:
                start = _v1.constant_initializer(math.sqrt(1.0 / self._units))
                gain = _v1.get_variable("attention_g", (), query.dtype, start)
                zeros = _v1.zeros_initializer()
                hidden += _v1.get_variable("attention_b", [self._units], query.dtype, zeros)
                weights = gain * weights * tf.math.rsqrt(tf.reduce_sum(tf.square(weights)))
            score = tf.reduce_sum(weights * tf.tanh(hidden), 2)
        return self._aligned(score)


class AttentionWrapperState(NamedTuple):
    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **changes: Any) -> AttentionWrapperState:
        return self._replace(**changes)


def _attend(mechanism: Any, query: Any, state: Any, layer: Any) -> tuple[Any, Any, Any]:
    alignments, state = mechanism(query, state=state)
    context = tf.matmul(alignments[:, None], mechanism.values)[:, 0]
    return context if layer is None else layer(tf.concat([query, context], 1)), alignments, state


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, (list, tuple)) else [given]


class AttentionWrapper(_v1.nn.rnn_cell.RNNCell):  # type: ignore[misc, name-defined]
    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Any = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: str | None = None,
        attention_layer: Any = None,
        attention_fn: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        if attention_layer_size is not None and attention_layer is not None:
            raise ValueError("Only one of attention_layer_size and attention_layer should be set")
        mechanisms = _listed(attention_mechanism)
        depths = [_size(mechanism.values, -1) for mechanism in mechanisms]
        layers: list[Any] = [None] * len(mechanisms)
        if attention_layer_size is not None:
            depths = _listed(attention_layer_size)
            layers = [
                _v1.layers.Dense(size, name="attention_layer", use_bias=False, dtype=dtype)
                for size in depths
            ]
        elif attention_layer is not None:
            layers = _listed(attention_layer)
            shapes = ([None, cell.output_size + depth] for depth in depths)
            depths = [int(layer.compute_output_shape(next(shapes))[-1]) for layer in layers]
        if len(layers) != len(mechanisms):
            raise ValueError("Each attention mechanism needs exactly one attention layer.")
        self._cell, self._attention_mechanisms, self._attention_layers = cell, mechanisms, layers
        self._is_multi = isinstance(attention_mechanism, (list, tuple))
        self._depth, self._keeps_history = sum(depths), alignment_history
        self._cell_input_fn = cell_input_fn or (lambda *parts: tf.concat(parts, -1))
        self._attention_fn, self._output_attention = attention_fn or _attend, output_attention
        # Behind a function, since Keras would wrap a nested state in containers of its own.
        self._initial_cell_state: Any = lambda: initial_cell_state

    def _packed(self, items: Any) -> Any:
        items = tuple(items)
        return items if self._is_multi else items[0]

    @property
    def output_size(self) -> Any:
        return self._depth if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        sizes = [mechanism.alignments_size for mechanism in self._attention_mechanisms]
        return AttentionWrapperState(
            cell_state=self._cell.state_size,
            attention=self._depth,
            time=tf.TensorShape([]),
            alignments=self._packed(sizes),
            alignment_history=self._packed(size if self._keeps_history else () for size in sizes),
            attention_state=self._packed(m.state_size for m in self._attention_mechanisms),
        )

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        mechanisms, given = self._attention_mechanisms, self._initial_cell_state()
        alignments = [mechanism.initial_alignments(batch_size, dtype) for mechanism in mechanisms]
        histories = (
            tf.TensorArray(dtype, 0, dynamic_size=True, element_shape=first.shape)
            if self._keeps_history
            else ()
            for first in alignments
        )
        return AttentionWrapperState(
            cell_state=self._cell.zero_state(batch_size, dtype) if given is None else given,
            attention=tf.zeros([batch_size, self._depth], dtype),
            time=tf.zeros([], tf.int32),
            alignments=self._packed(alignments),
            alignment_history=self._packed(histories),
            attention_state=self._packed(m.initial_state(batch_size, dtype) for m in mechanisms),
        )

    def call(self, inputs: Any, state: Any) -> tuple[Any, AttentionWrapperState]:
        cell_inputs = self._cell_input_fn(inputs, state.attention)
        output, cell_state = self._cell(cell_inputs, state.cell_state)
        states, histories = state.attention_state, state.alignment_history
        if not self._is_multi:
            states, histories = [states], [histories]
        steps = [
            self._attention_fn(mechanism, output, states[index], self._attention_layers[index])
            for index, mechanism in enumerate(self._attention_mechanisms)
        ]
        attention = tf.concat([step[0] for step in steps], 1)
        following = AttentionWrapperState(
            cell_state=cell_state,
            attention=attention,
            time=state.time + 1,
            alignments=self._packed(step[1] for step in steps),
            alignment_history=self._packed(
                histories[index].write(state.time, step[1]) if self._keeps_history else ()
                for index, step in enumerate(steps)
            ),
            attention_state=self._packed(step[2] for step in steps),
        )
        return attention if self._output_attention else output, following
