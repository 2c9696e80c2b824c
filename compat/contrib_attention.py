"""Attention of `tf.contrib.seq2seq`, with the variable names that old checkpoints hold.

Programs subclass these and import their private parts, so those keep their old names too.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import tensorflow as tf

from .contrib_framework import with_same_shape
from .op_count import counted_as
from .sequence_sizes import field, size_along, zero_states
from .tf1 import keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.

_v1 = tf.compat.v1
_map = tf.nest.map_structure


def _check_one_mask(lengths: Any, mask: Any) -> None:
    if lengths is not None and mask is not None:
        raise ValueError("Give the memory either lengths or a mask, not both.")


def _prepare_memory(
    memory: Any,
    memory_sequence_length: Any = None,
    memory_mask: Any = None,
    check_inner_dims_defined: bool = True,
) -> Any:
    """The memory with zeros in the steps that do not count."""
    if isinstance(memory_mask, bool):  # Before TF 1.14, there was no mask among the arguments.
        memory_mask, check_inner_dims_defined = None, memory_mask
    _check_one_mask(memory_sequence_length, memory_mask)
    memory = _map(lambda part: tf.convert_to_tensor(part, name="memory"), memory)
    first, *_ = parts = tf.nest.flatten(memory)
    if check_inner_dims_defined and not all(part.shape[2:].is_fully_defined() for part in parts):
        raise ValueError(f"Only a memory's batch size and length may be unknown: {memory}.")
    if memory_sequence_length is not None:
        mask = tf.sequence_mask(memory_sequence_length, tf.shape(first)[1], first.dtype)
    elif memory_mask is not None:
        mask = tf.cast(memory_mask, first.dtype)
    else:
        return memory

    def masked(part: Any) -> Any:
        depths = tf.ones((part.shape.rank or tf.rank(part)) - 2, tf.int32)
        return part * tf.reshape(mask, tf.concat([tf.shape(mask), depths], 0))

    return _map(masked, memory)


def _maybe_mask_score(
    score: Any,
    memory_sequence_length: Any = None,
    memory_mask: Any = None,
    score_mask_value: Any = None,
) -> Any:
    if score_mask_value is None:  # Before TF 1.14, there was no mask among the arguments.
        memory_mask, score_mask_value = None, memory_mask
    _check_one_mask(memory_sequence_length, memory_mask)
    if memory_sequence_length is not None:
        message = "Attention needs at least one step of each memory."
        with tf.control_dependencies(
            [_v1.assert_positive(memory_sequence_length, message=message)]
        ):
            memory_mask = tf.sequence_mask(memory_sequence_length, tf.shape(score)[1])
    if memory_mask is None:
        return score
    return _v1.where(memory_mask, score, score_mask_value * _v1.ones_like(score))


def _luong_gain(is_scaled: bool, dtype: Any) -> Any:
    return _v1.get_variable("attention_g", (), dtype, _v1.ones_initializer()) if is_scaled else None


def _luong_score(query: Any, keys: Any, scale: Any) -> Any:
    """Each key times the query. Before TF 1.14, `scale` was a flag that asked for a variable."""
    if not query.shape[-1:].is_compatible_with(keys.shape[-1:]):
        raise ValueError(
            f"The query has {query.shape[-1]} units and the keys have {keys.shape[-1]}. "
            "Give the attention as many units as the cell."
        )
    gain = _luong_gain(scale, query.dtype) if isinstance(scale, bool) else scale
    products = tf.squeeze(tf.matmul(tf.expand_dims(query, 1), keys, transpose_b=True), [1])
    return products if gain is None else gain * products


def _bahdanau_weights(units: int, is_normalized: bool, dtype: Any) -> tuple[Any, Any, Any]:
    direction = _v1.get_variable("attention_v", [units], dtype)
    if not is_normalized:
        return direction, None, None
    gain = _v1.get_variable("attention_g", (), dtype, _v1.constant_initializer(units**-0.5))
    return direction, gain, _v1.get_variable("attention_b", [units], dtype, _v1.zeros_initializer())


def _bahdanau_score(
    processed_query: Any,
    keys: Any,
    attention_v: Any,
    attention_g: Any = None,
    attention_b: Any = None,
) -> Any:
    """Additive scores. Before TF 1.14, the third argument was a flag that asked for variables."""
    if isinstance(attention_v, bool):
        weights = _bahdanau_weights(size_along(keys, 2), attention_v, processed_query.dtype)
        return _bahdanau_score(processed_query, keys, *weights)
    hidden = keys + tf.expand_dims(processed_query, 1)
    if attention_g is not None and attention_b is not None:
        inverse_length = tf.math.rsqrt(tf.reduce_sum(tf.square(attention_v)))
        attention_v, hidden = attention_g * attention_v * inverse_length, hidden + attention_b
    return tf.reduce_sum(attention_v * tf.tanh(hidden), [2])


def _projection(units: int, name: str, dtype: Any) -> Any:
    return _v1.layers.Dense(units, name=name, use_bias=False, dtype=dtype or tf.float32)


def _of_score_alone(probability_fn: Any) -> Any:
    return lambda score, _: (probability_fn or tf.nn.softmax)(score)


class AttentionMechanism:
    """Scores each step of a `[batch, time, depth]` memory against a query."""


class _StartsAtZero(AttentionMechanism):
    _alignments_size: Any
    alignments_size = state_size = field("_alignments_size")

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        return zero_states(self._alignments_size, batch_size, dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Any:
        return self.initial_alignments(batch_size, dtype)


class _BaseAttentionMechanism(_StartsAtZero):
    """Holds the masked memory as values, and its projection as keys."""

    keys, values, batch_size = field("_keys"), field("_values"), field("_batch_size")
    query_layer, memory_layer = field("_query_layer"), field("_memory_layer")

    def __init__(
        self,
        query_layer: Any,
        memory: Any,
        probability_fn: Any,
        memory_sequence_length: Any = None,
        memory_layer: Any = None,
        check_inner_dims_defined: bool = True,
        score_mask_value: Any = None,
        custom_key_value_fn: Any = None,
        name: str | None = None,
    ) -> None:
        lengths, masked = memory_sequence_length, score_mask_value
        self._query_layer, self._memory_layer = query_layer, memory_layer
        self._probability_fn: Any = lambda score, previous: probability_fn(
            _maybe_mask_score(score, lengths, None, -math.inf if masked is None else masked),
            previous,
        )
        with _v1.name_scope(name, "BaseAttentionMechanismInit"):
            self._keys = self._values = _prepare_memory(
                memory, lengths, None, check_inner_dims_defined
            )
            if self.memory_layer:
                self._keys = self.memory_layer(self._values)
            self.dtype = (memory_layer or self._keys).dtype
            if custom_key_value_fn is not None:
                self._keys, self._values = custom_key_value_fn(self._keys, self._values)
            self._batch_size = size_along(self._keys, 0)
            self._alignments_size = size_along(self._keys, 1)

    def _aligned(self, score: Any, state: Any) -> tuple[Any, Any]:
        """The alignments, which are also the next state."""
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class LuongAttention(_BaseAttentionMechanism):
    """Multiplicative attention, after Luong, Pham and Manning (2015)."""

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
        super().__init__(
            None,
            memory,
            _of_score_alone(probability_fn),
            memory_sequence_length,
            _projection(num_units, "memory_layer", dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units, self._scale, self._name = num_units, scale, name

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with _v1.variable_scope(None, "luong_attention", [query]):
            score = _luong_score(query, self._keys, bool(self._scale))
        return self._aligned(score, state)


def _additive_score(mechanism: Any, query: Any) -> Any:
    projected = mechanism.query_layer(query) if mechanism.query_layer else query
    weights = _bahdanau_weights(int(mechanism._num_units), mechanism._normalize, query.dtype)
    return _bahdanau_score(projected, mechanism._keys, *weights)


class BahdanauAttention(_BaseAttentionMechanism):
    """Additive attention, after Bahdanau, Cho and Bengio (2015)."""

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
        super().__init__(
            _projection(num_units, "query_layer", dtype),
            memory,
            _of_score_alone(probability_fn),
            memory_sequence_length,
            _projection(num_units, "memory_layer", dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units, self._normalize, self._name = num_units, normalize, name

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with _v1.variable_scope(None, "bahdanau_attention", [query]):
            score = _additive_score(self, query)
        return self._aligned(score, state)


def _shaped_like(old: Any, new: Any) -> Any:
    if not (isinstance(old, tf.Tensor) and isinstance(new, tf.Tensor)):
        return new
    is_known = old.shape.is_fully_defined()
    checks = 0 if is_known and new.shape.is_fully_defined() else 20 if is_known else 16
    with counted_as(checks):  # So many ops made TF 1.15's check at run time.
        return with_same_shape(old, new)


class AttentionWrapperState(NamedTuple):
    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **kwargs: Any) -> Any:
        """With other fields, whose tensors must have the shapes of those that they replace."""
        return _map(_shaped_like, self, self._replace(**kwargs))


def _compute_attention(
    attention_mechanism: Any, cell_output: Any, attention_state: Any, attention_layer: Any
) -> tuple[Any, Any, Any]:
    """The attention, the alignments and the mechanism's next state."""
    alignments, state = attention_mechanism(cell_output, state=attention_state)
    read = tf.squeeze(tf.matmul(tf.expand_dims(alignments, 1), attention_mechanism.values), [1])
    if attention_layer is not None:
        read = attention_layer(tf.concat([cell_output, read], 1))
    return read, alignments, state


def _several(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, (list, tuple)) else (given,)


def _depth(shape: Any) -> Any:
    return tf.compat.dimension_value(shape[-1])


class AttentionWrapper(_v1.nn.rnn_cell.RNNCell):  # type: ignore[misc, name-defined]
    """A cell that attends with its output, and gets that attention with its next input."""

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
        self._cell, self._attention_mechanisms = cell, _several(attention_mechanism)
        self._is_multi = isinstance(attention_mechanism, (list, tuple))
        self._attention_layers, depths = self._layers_for(attention_layer_size, attention_layer)
        self._attention_layer_size, self._alignment_history = sum(depths), alignment_history
        self._cell_input_fn = cell_input_fn or (
            lambda inputs, attention: tf.concat([inputs, attention], -1)
        )
        self._attention_fn = attention_fn or _compute_attention
        self._output_attention, self._initial_cell_state = output_attention, None
        if initial_cell_state is not None:
            with _v1.name_scope(name, "AttentionWrapperInit"):
                rows = size_along(tf.nest.flatten(initial_cell_state)[-1], 0)
                self._initial_cell_state = self._checked(initial_cell_state, rows, "initial state")

    def _layers_for(self, sizes: Any, layers: Any) -> tuple[Any, Any]:
        """The layer after each mechanism, if there are any, and the depth of each attention."""
        mechanisms = self._attention_mechanisms
        if sizes is None and layers is None:
            return None, [_depth(mechanism.values.shape) for mechanism in mechanisms]
        if sizes is not None and layers is not None:
            raise ValueError("Give either attention_layer_size or attention_layer, not both.")
        given = _several(layers if sizes is None else sizes)
        if len(given) != len(mechanisms):
            raise ValueError("Each attention mechanism needs exactly one attention layer.")
        pairs = list(zip(given, mechanisms))  # noqa: B905
        if layers is None:
            return tuple(_projection(size, "attention_layer", m.dtype) for size, m in pairs), given
        own = self._cell.output_size
        shapes = [f.compute_output_shape([None, own + _depth(m.values.shape)]) for f, m in pairs]
        return given, map(_depth, shapes)

    def _batch_size_checks(self, batch_size: Any, error_message: str) -> list[Any]:
        sizes = [mechanism.batch_size for mechanism in self._attention_mechanisms]
        return [_v1.assert_equal(batch_size, size, message=error_message) for size in sizes]

    def _checked(self, tensors: Any, batch_size: Any, what: str) -> Any:
        message = (
            f"The attention's memory and the {what} differ in batch size. For a beam search, pass "
            "the memory, its lengths and the state through tile_batch."
        )
        with tf.control_dependencies(self._batch_size_checks(batch_size, message)):
            return _map(tf.identity, tensors)

    def _item_or_tuple(self, seq: Any) -> Any:
        items = tuple(seq)
        return items if self._is_multi else items[0]

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        packed, mechanisms = self._item_or_tuple, self._attention_mechanisms
        sizes = [mechanism.alignments_size for mechanism in mechanisms]
        return AttentionWrapperState(
            cell_state=self._cell.state_size,
            attention=self._attention_layer_size,
            time=tf.TensorShape([]),
            alignments=packed(sizes),
            alignment_history=packed(size if self._alignment_history else () for size in sizes),
            attention_state=packed(mechanism.state_size for mechanism in mechanisms),
        )

    def _first_cell_state(self, batch_size: Any, dtype: Any) -> Any:
        if self._initial_cell_state is not None:
            return self._initial_cell_state
        if hasattr(self._cell, "get_initial_state"):  # Keras's cells have no `zero_state`.
            return self._cell.get_initial_state(batch_size=batch_size, dtype=dtype)
        return self._cell.zero_state(batch_size, dtype)

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        packed, mechanisms = self._item_or_tuple, self._attention_mechanisms
        with _v1.name_scope(f"{type(self).__name__}ZeroState"):
            first = self._checked(self._first_cell_state(batch_size, dtype), batch_size, "state")
            alignments = [each.initial_alignments(batch_size, dtype) for each in mechanisms]
            histories = (
                tf.TensorArray(dtype, 0, dynamic_size=True, element_shape=start.shape)
                if self._alignment_history
                else ()
                for start in alignments
            )
            return AttentionWrapperState(
                cell_state=first,
                attention=zero_states(self._attention_layer_size, batch_size, dtype),
                time=tf.zeros([], tf.int32),
                alignments=packed(alignments),
                alignment_history=packed(histories),
                attention_state=packed(m.initial_state(batch_size, dtype) for m in mechanisms),
            )

    def call(self, inputs: Any, state: Any) -> tuple[Any, AttentionWrapperState]:
        if not hasattr(state, "attention"):
            raise TypeError(
                f"An AttentionWrapper got a {type(state).__name__} as its state. "
                "Start from its zero_state(...).clone(cell_state=...)."
            )
        packed, layers = self._item_or_tuple, self._attention_layers
        cell_inputs = self._cell_input_fn(inputs, state.attention)
        output, cell_state = self._cell(cell_inputs, state.cell_state)
        output = self._checked(output, size_along(output, 0), "cell's output")
        states, histories = state.attention_state, state.alignment_history
        if not self._is_multi:
            states, histories = [states], [histories]
        steps = [
            self._attention_fn(mechanism, output, states[index], layers[index] if layers else None)
            for index, mechanism in enumerate(self._attention_mechanisms)
        ]
        attention = tf.concat([step[0] for step in steps], 1)
        following = AttentionWrapperState(
            cell_state=cell_state,
            attention=attention,
            time=state.time + 1,
            alignments=packed(step[1] for step in steps),
            alignment_history=packed(
                histories[index].write(state.time, step[1]) if self._alignment_history else ()
                for index, step in enumerate(steps)
            ),
            attention_state=packed(step[2] for step in steps),
        )
        return attention if self._output_attention else output, following
