"""The unrolled models of `tf.contrib.legacy_seq2seq`. A sequence is a list with one tensor a step."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

_v1 = tf.compat.v1
_Steps = Sequence[Any]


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
            return softmax_loss_function(labels=targets[step], logits=logits[step])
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
        _, state = _v1.nn.static_rnn(copy.deepcopy(cell), encoder_inputs, dtype=dtype)
        return rnn_decoder(decoder_inputs, state, cell)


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
