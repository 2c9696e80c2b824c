"""Linear-chain conditional random fields of `tf.contrib.crf`: likelihoods and best paths.

Potentials are `[batch, time, tags]`, and `transition_params[a, b]` scores tag `b` after tag `a`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

_v1 = tf.compat.v1


def _by_width(potentials: Any, one_step: Callable[[], Any], several: Callable[[], Any]) -> Any:
    """A batch of single steps has no transition, and a loop over none cannot be stacked."""
    steps = tf.compat.dimension_value(potentials.shape[1])
    if steps is None:
        return tf.cond(tf.equal(tf.shape(potentials)[1], 1), one_step, several)
    return one_step() if steps == 1 else several()


def _tags_within(tag_indices: Any, lengths: Any) -> tuple[Any, Any]:
    """The tags, with 0 for whatever pads them, and which of them count."""
    tags = tf.convert_to_tensor(tag_indices)
    counts = tf.sequence_mask(lengths, tf.shape(tags)[1])
    return tf.where(counts, tags, tf.zeros_like(tags)), counts


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Any:
    tags, counts = _tags_within(tag_indices, sequence_lengths)
    # The flat gather keeps the gradient dense, also where the potentials are a variable.
    places = tf.range(tf.size(tags)) * tf.shape(inputs)[2]
    places = tf.reshape(places, tf.shape(tags)) + tf.cast(tags, tf.int32)
    scores = tf.gather(tf.reshape(inputs, [-1]), places)
    return tf.reduce_sum(scores * tf.cast(counts, scores.dtype), 1)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    tags, counts = _tags_within(tag_indices, sequence_lengths)
    scores = tf.gather_nd(transition_params, tf.stack([tags[:, :-1], tags[:, 1:]], 2))
    return tf.reduce_sum(scores * tf.cast(counts[:, 1:], scores.dtype), 1)


def crf_sequence_score(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> Any:
    """The score of the given path, before normalization."""
    emitted = crf_unary_score(tag_indices, sequence_lengths, inputs)
    if tf.compat.dimension_value(inputs.shape[1]) == 1:
        return emitted
    return emitted + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def crf_multitag_sequence_score(
    inputs: Any, tag_bitmap: Any, sequence_lengths: Any, transition_params: Any
) -> Any:
    """The log of the summed scores of all paths that stay within the allowed tags."""
    inputs = tf.convert_to_tensor(inputs)
    allowed = tf.where(tag_bitmap, inputs, tf.cast(-math.inf, inputs.dtype))
    return _by_width(
        inputs,
        lambda: tf.reduce_logsumexp(allowed, [1, 2]),
        lambda: crf_log_norm(allowed, sequence_lengths, transition_params),
    )


class _TagCell:
    """As much of an RNN cell as `dynamic_rnn` asks for, so that a CRF needs no Keras."""

    state_size: Any

    @property
    def output_size(self) -> Any:
        return self.state_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return tf.zeros([batch_size, self.state_size], dtype)


class _TransitionCell(_TagCell):
    def __init__(self, transition_params: Any) -> None:
        self._transition_params = tf.expand_dims(transition_params, 0)
        self._num_tags = tf.compat.dimension_value(self._transition_params.shape[1])
        self.state_size = self._num_tags

    def _extended(self, state: Any) -> Any:
        """The scores so far plus one transition, as `[batch, previous tag, next tag]`."""
        return tf.expand_dims(state, 2) + self._transition_params


class CrfForwardRnnCell(_TransitionCell):
    """One step of the forward algorithm."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        totals = inputs + tf.reduce_logsumexp(self._extended(state), [1])
        return totals, totals


class CrfDecodeForwardRnnCell(_TransitionCell):
    """One step of Viterbi's algorithm: each tag's best predecessor, and its best score."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        extended = self._extended(state)
        return tf.argmax(extended, 1, tf.int32), inputs + tf.reduce_max(extended, [1])


class CrfDecodeBackwardRnnCell(_TagCell):
    """Goes from a tag to its best predecessor."""

    state_size = 1

    def __init__(self, num_tags: Any) -> None:
        self._num_tags = num_tags

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        earlier = tf.gather(inputs, state, batch_dims=1)
        return earlier, earlier


def _transition_counts(lengths: Any) -> Any:
    return tf.nn.relu(tf.cast(lengths, tf.int32) - 1)


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    """The log of the summed scores of all paths; 0 for an empty sequence."""
    inputs = tf.convert_to_tensor(inputs)
    first = inputs[:, 0]

    def forward() -> Any:
        cell, counts = CrfForwardRnnCell(transition_params), _transition_counts(sequence_lengths)
        return _v1.nn.dynamic_rnn(cell, inputs[:, 1:], counts, first)[1]

    total = tf.reduce_logsumexp(_by_width(inputs, lambda: first, forward), [1])
    return tf.where(tf.greater(sequence_lengths, 0), total, tf.zeros_like(total))


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> tuple[Any, Any]:
    """Each sequence's log-likelihood, and the transitions: a new variable if none are given."""
    if transition_params is None:
        tags = tf.compat.dimension_value(inputs.shape[2])
        transition_params = _v1.get_variable("transitions", [tags, tags])
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> tuple[Any, Any]:
    """The best tags as `[batch, time]`, with zeros after each sequence's end, and their score."""
    potentials = tf.convert_to_tensor(potentials)

    def one_step() -> tuple[Any, Any]:
        return tf.argmax(potentials, 2, tf.int32), tf.reduce_max(potentials, [1, 2])

    def several() -> tuple[Any, Any]:
        counts, ahead = _transition_counts(sequence_length), CrfDecodeForwardRnnCell
        predecessors, scores = _v1.nn.dynamic_rnn(
            ahead(transition_params), potentials[:, 1:], counts, potentials[:, 0], tf.int32
        )
        last = tf.argmax(scores, 1, tf.int32)[:, None]
        back = CrfDecodeBackwardRnnCell(potentials.shape[2])
        earlier, _ = _v1.nn.dynamic_rnn(
            back, tf.reverse_sequence(predecessors, counts, 1), counts, last
        )
        backwards = tf.concat([last, earlier[..., 0]], 1)
        # Exported graphs fetch the tags by this op's name.
        return tf.reverse_sequence(backwards, sequence_length, 1), tf.reduce_max(scores, 1)

    tags, best = _by_width(potentials, one_step, several)
    return tags, best


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[int], Any]:
    """The best tags of one `[time, tags]` array, and their score. It runs in NumPy."""
    score = np.asarray(score)
    best, predecessors = score[0], []
    for row in score[1:]:
        extended = best[:, None] + np.asarray(transition_params)
        predecessors.append(extended.argmax(0))
        best = (row + extended.max(0)).astype(score.dtype)
    path = [int(best.argmax())]
    while predecessors:
        path.append(int(predecessors.pop()[path[-1]]))
    return path[::-1], best.max()
