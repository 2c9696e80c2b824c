"""The unrolled models of `tf.contrib.legacy_seq2seq`. A sequence is a list of steps."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import tensorflow as tf

from . import contrib_rnn
from .own_losses import call_loss

_v1 = tf.compat.v1
_Steps = Sequence[Any]
_twins: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def _twin(cell: Any) -> Any:
    """The encoder's own cell. It is kept, since a cell cannot be copied once it has been used."""
    if cell not in _twins:
        _twins[cell] = copy.deepcopy(cell)
    return _twins[cell]


def sequence_loss_by_example(
    logits: _Steps,
    targets: _Steps,
    weights: _Steps,
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    if not len(logits) == len(targets) == len(weights):
        raise ValueError("Lengths of logits, weights, and targets must be the same.")

    def entropy(step: int) -> Any:
        if softmax_loss_function is not None:
            return call_loss(softmax_loss_function, targets[step], logits[step])
        labels = tf.reshape(targets[step], [-1])
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits[step])

    with tf.name_scope(name or "sequence_loss_by_example"):
        losses = tf.add_n([entropy(step) * weight for step, weight in enumerate(weights)])
        return losses / (tf.add_n(weights) + 1e-12) if average_across_timesteps else losses


def sequence_loss(
    logits: _Steps,
    targets: _Steps,
    weights: _Steps,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    with tf.name_scope(name or "sequence_loss"):
        losses = sequence_loss_by_example(
            logits, targets, weights, average_across_timesteps, softmax_loss_function
        )
        total = tf.reduce_sum(losses)
        return (
            total / tf.cast(tf.shape(targets[0])[0], total.dtype) if average_across_batch else total
        )


def rnn_decoder(
    decoder_inputs: _Steps,
    initial_state: Any,
    cell: Any,
    loop_function: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    outputs: list[Any] = []
    state = initial_state
    with _v1.variable_scope(scope or "rnn_decoder"):
        for step, given in enumerate(decoder_inputs):
            if outputs:
                given = _fed_back(loop_function, outputs[-1], step, given)
                _v1.get_variable_scope().reuse_variables()
            output, state = cell(given, state)
            outputs.append(output)
    return outputs, state


def _fed_back(loop_function: Any, previous: Any, step: int, given: Any) -> Any:
    if loop_function is None:
        return given
    with _v1.variable_scope("loop_function", reuse=True):
        return loop_function(previous, step)


def basic_rnn_seq2seq(
    encoder_inputs: _Steps,
    decoder_inputs: _Steps,
    cell: Any,
    dtype: Any = tf.float32,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    with _v1.variable_scope(scope or "basic_rnn_seq2seq"):
        _, state = _v1.nn.static_rnn(_twin(cell), encoder_inputs, dtype=dtype)
        return rnn_decoder(decoder_inputs, state, cell)


def attention_decoder(
    decoder_inputs: _Steps,
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: Any = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> tuple[list[Any], Any]:
    depth = int(attention_states.shape[2])

    def read(state: Any) -> list[Any]:
        contexts = []
        for head, (keys, weights) in enumerate(heads):
            with _v1.variable_scope(f"Attention_{head}"):
                query = contrib_rnn.linear(state, depth, True)[:, None]
            alignments = tf.nn.softmax(tf.reduce_sum(weights * tf.tanh(keys + query), 2))
            contexts.append(tf.reduce_sum(alignments[..., None] * attention_states, 1))
        return contexts

    with _v1.variable_scope(scope or "attention_decoder", dtype=dtype) as own:
        heads = [
            (
                attention_states @ _v1.get_variable(f"AttnW_{head}", [1, 1, depth, depth])[0],
                _v1.get_variable(f"AttnV_{head}", [depth]),
            )
            for head in range(num_heads)
        ]
        outputs: list[Any] = []
        state, blank = initial_state, tf.zeros([tf.shape(decoder_inputs[0])[0], depth], own.dtype)
        contexts = read(state) if initial_state_attention else [blank] * num_heads
        for step, given in enumerate(decoder_inputs):
            if outputs:
                own.reuse_variables()
                given = _fed_back(loop_function, outputs[-1], step, given)
            mixed = contrib_rnn.linear([given, *contexts], int(given.shape[1]), True)
            output, state = cell(mixed, state)
            with _v1.variable_scope(own, reuse=initial_state_attention or None):
                contexts = read(state)
            with _v1.variable_scope("AttnOutputProjection"):
                size = output_size or cell.output_size
                outputs.append(contrib_rnn.linear([output, *contexts], size, True))
    return outputs, state


def embedding_attention_decoder(
    decoder_inputs: _Steps,
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> tuple[list[Any], Any]:
    def embed_best(previous: Any, _: int) -> Any:
        logits = _v1.nn.xw_plus_b(previous, *output_projection) if output_projection else previous
        embedded = tf.nn.embedding_lookup(table, tf.argmax(logits, 1))
        return embedded if update_embedding_for_previous else tf.stop_gradient(embedded)

    with _v1.variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        table = _v1.get_variable("embedding", [num_symbols, embedding_size])
        return attention_decoder(
            [tf.nn.embedding_lookup(table, ids) for ids in decoder_inputs],
            initial_state,
            attention_states,
            cell,
            output_size,
            num_heads,
            embed_best if feed_previous else None,
            initial_state_attention=initial_state_attention,
        )


def embedding_attention_seq2seq(
    encoder_inputs: _Steps,
    decoder_inputs: _Steps,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> tuple[list[Any], Any]:
    def decode(feeds_back: bool, reuse: bool | None = None) -> tuple[list[Any], Any]:
        with _v1.variable_scope(own, reuse=reuse):
            return embedding_attention_decoder(
                decoder_inputs,
                state,
                tf.stack(memory, 1),
                cell,
                num_decoder_symbols,
                embedding_size,
                num_heads,
                output_projection=output_projection,
                feed_previous=feeds_back,
                update_embedding_for_previous=isinstance(feed_previous, bool),
                initial_state_attention=initial_state_attention,
            )

    with _v1.variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype) as own:
        encoder = contrib_rnn.EmbeddingWrapper(_twin(cell), num_encoder_symbols, embedding_size)
        memory, state = _v1.nn.static_rnn(encoder, encoder_inputs, dtype=own.dtype)
        if output_projection is None:
            cell = contrib_rnn.OutputProjectionWrapper(cell, num_decoder_symbols)
        if isinstance(feed_previous, bool):
            return decode(feed_previous)
        outputs, state = tf.cond(feed_previous, lambda: decode(True), lambda: decode(False, True))
        return outputs, state


def model_with_buckets(
    encoder_inputs: _Steps,
    decoder_inputs: _Steps,
    targets: _Steps,
    weights: _Steps,
    buckets: Sequence[tuple[int, int]],
    seq2seq: Any,
    softmax_loss_function: Any = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Any], list[Any]]:
    if len(encoder_inputs) < buckets[-1][0] or min(len(targets), len(weights)) < buckets[-1][1]:
        raise ValueError("Inputs, targets and weights must be as long as the last bucket.")
    loss = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs: list[Any] = []
    losses = []
    with tf.name_scope(name or "model_with_buckets"):
        for source, target in buckets:
            with _v1.variable_scope(_v1.get_variable_scope(), reuse=True if outputs else None):
                outputs.append(seq2seq(encoder_inputs[:source], decoder_inputs[:target])[0])
                given = outputs[-1], targets[:target], weights[:target]
                losses.append(loss(*given, softmax_loss_function=softmax_loss_function))
    return outputs, losses
