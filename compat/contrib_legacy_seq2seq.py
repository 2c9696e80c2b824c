"""The unrolled models of `tf.contrib.legacy_seq2seq`. A sequence is a list of steps."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import tensorflow as tf

from .contrib_rnn import EmbeddingWrapper, OutputProjectionWrapper, linear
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
    decoder_inputs: Iterable[Any],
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


def tied_rnn_seq2seq(
    encoder_inputs: _Steps,
    decoder_inputs: _Steps,
    cell: Any,
    loop_function: Any = None,
    dtype: Any = tf.float32,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """The encoder and the decoder share their variables."""
    shared = scope or "tied_rnn_seq2seq"
    with _v1.variable_scope("combined_tied_rnn_seq2seq") as own:
        _, state = _v1.nn.static_rnn(cell, encoder_inputs, dtype=dtype, scope=shared)
        own.reuse_variables()
        return rnn_decoder(decoder_inputs, state, cell, loop_function, shared)


def _extract_argmax_and_embed(
    embedding: Any, output_projection: Any = None, update_embedding: bool = True
) -> Callable[[Any, int], Any]:
    """A `loop_function` that feeds back the likeliest symbol."""

    def embed_best(previous: Any, _: int) -> Any:
        if output_projection is not None:
            previous = _v1.nn.xw_plus_b(previous, *output_projection)
        embedded = tf.nn.embedding_lookup(embedding, tf.argmax(previous, 1))
        return embedded if update_embedding else tf.stop_gradient(embedded)

    return embed_best


def _fed_either_way(feed_previous: Any, decode: Callable[..., Any]) -> tuple[list[Any], Any]:
    """A tensor chooses between two decoders at run time, which share their variables."""
    if isinstance(feed_previous, bool):
        outputs, state = decode(feed_previous=feed_previous)
        return outputs, state

    def branch(feeds_back: bool) -> Any:
        with _v1.variable_scope(_v1.get_variable_scope(), reuse=None if feeds_back else True):
            return decode(feed_previous=feeds_back)

    outputs, state = tf.cond(feed_previous, partial(branch, True), partial(branch, False))
    return outputs, state


def _encoded(cell: Any, inputs: _Steps, symbols: int, depth: int) -> Any:
    encoder = EmbeddingWrapper(cell, symbols, depth)
    return _v1.nn.static_rnn(encoder, inputs, dtype=_v1.get_variable_scope().dtype)


def _onto_symbols(cell: Any, output_projection: Any, symbols: int) -> Any:
    """With a projection of its own, the program makes the logits itself."""
    return OutputProjectionWrapper(cell, symbols) if output_projection is None else cell


def embedding_rnn_decoder(
    decoder_inputs: _Steps,
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    with _v1.variable_scope(scope or "embedding_rnn_decoder"):
        table = _v1.get_variable("embedding", [num_symbols, embedding_size])
        best = _extract_argmax_and_embed(table, output_projection, update_embedding_for_previous)
        steps = (tf.nn.embedding_lookup(table, ids) for ids in decoder_inputs)
        return rnn_decoder(steps, initial_state, cell, best if feed_previous else None)


def embedding_rnn_seq2seq(
    encoder_inputs: _Steps,
    decoder_inputs: _Steps,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    with _v1.variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        _, state = _encoded(_twin(cell), encoder_inputs, num_encoder_symbols, embedding_size)
        cell = _onto_symbols(cell, output_projection, num_decoder_symbols)
        decode = partial(
            embedding_rnn_decoder,
            *(decoder_inputs, state, cell, num_decoder_symbols, embedding_size, output_projection),
            update_embedding_for_previous=isinstance(feed_previous, bool),
        )
        return _fed_either_way(feed_previous, decode)


def embedding_tied_rnn_seq2seq(
    encoder_inputs: _Steps,
    decoder_inputs: _Steps,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    def decode(feed_previous: bool) -> tuple[list[Any], Any]:
        return tied_rnn_seq2seq(source, target, cell, best if feed_previous else None, own.dtype)

    with _v1.variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as own:
        table = _v1.get_variable("embedding", [num_symbols, embedding_size])
        source, target = (
            [tf.nn.embedding_lookup(table, ids) for ids in steps]
            for steps in (encoder_inputs, decoder_inputs)
        )
        cell = _onto_symbols(cell, output_projection, num_decoder_symbols or num_symbols)
        best = _extract_argmax_and_embed(table, output_projection, isinstance(feed_previous, bool))
        return _fed_either_way(feed_previous, decode)


def one2many_rnn_seq2seq(
    encoder_inputs: _Steps,
    decoder_inputs_dict: Mapping[Any, _Steps],
    enc_cell: Any,
    dec_cells_dict: Mapping[Any, Any],
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Mapping[Any, int],
    embedding_size: int,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """One encoder, and a decoder for each key."""
    outputs, states = {}, {}
    with _v1.variable_scope(scope or "one2many_rnn_seq2seq", dtype=dtype):
        _, state = _encoded(enc_cell, encoder_inputs, num_encoder_symbols, embedding_size)
        for key, inputs in decoder_inputs_dict.items():
            symbols = num_decoder_symbols_dict[key]
            cell = OutputProjectionWrapper(dec_cells_dict[key], symbols)
            decode = partial(embedding_rnn_decoder, inputs, state, cell, symbols, embedding_size)
            with _v1.variable_scope(f"one2many_decoder_{key}"):
                outputs[key], states[key] = _fed_either_way(feed_previous, decode)
    return outputs, states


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
                query = linear(state, depth, True)[:, None]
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
            mixed = linear([given, *contexts], int(given.shape[1]), True)
            output, state = cell(mixed, state)
            with _v1.variable_scope(own, reuse=initial_state_attention or None):
                contexts = read(state)
            with _v1.variable_scope("AttnOutputProjection"):
                size = output_size or cell.output_size
                outputs.append(linear([output, *contexts], size, True))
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
    with _v1.variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        table = _v1.get_variable("embedding", [num_symbols, embedding_size])
        best = _extract_argmax_and_embed(table, output_projection, update_embedding_for_previous)
        return attention_decoder(
            [tf.nn.embedding_lookup(table, ids) for ids in decoder_inputs],
            initial_state,
            attention_states,
            cell,
            output_size,
            num_heads,
            best if feed_previous else None,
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
    with _v1.variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        memory, state = _encoded(_twin(cell), encoder_inputs, num_encoder_symbols, embedding_size)
        cell = _onto_symbols(cell, output_projection, num_decoder_symbols)
        decode = partial(
            embedding_attention_decoder,
            *(decoder_inputs, state, tf.stack(memory, 1), cell),
            *(num_decoder_symbols, embedding_size, num_heads),
            output_projection=output_projection,
            update_embedding_for_previous=isinstance(feed_previous, bool),
            initial_state_attention=initial_state_attention,
        )
        return _fed_either_way(feed_previous, decode)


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
