"""Monotonic attention of `tf.contrib.seq2seq`, after Raffel and others (2017).

At each step it goes on from where it last stopped, and stops at an entry with some probability.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from .contrib_attention import (
    _additive_score,
    _BaseAttentionMechanism,
    _luong_score,
    _projection,
)

_v1 = tf.compat.v1


def safe_cumprod(x: Any, *args: Any, **kwargs: Any) -> Any:
    """A running product of probabilities, taken as a sum of logarithms against underflow."""
    with _v1.name_scope(None, "SafeCumprod"):
        x = tf.convert_to_tensor(x, name="x")
        positive = tf.clip_by_value(x, np.finfo(x.dtype.as_numpy_dtype).tiny, 1)
        return tf.exp(tf.cumsum(tf.math.log(positive), *args, **kwargs))


def _recursively(stops: Any, previous: Any) -> Any:
    """An entry is reached from the last stop, or by passing the entry before it."""
    passes = tf.concat([tf.ones_like(stops[:, :1]), 1 - stops[:, :-1]], 1)
    none = tf.zeros_like(stops[:, 0])
    reached = tf.scan(
        lambda earlier, entry: tf.ensure_shape(entry[0] * earlier + entry[1], none.shape),
        (tf.transpose(passes), tf.transpose(previous)),
        none,
    )
    return stops * tf.transpose(reached)


def _in_parallel(stops: Any, previous: Any) -> Any:
    """The closed form of the recursion."""
    passed = safe_cumprod(1 - stops, axis=1, exclusive=True)
    return stops * passed * tf.cumsum(previous / tf.clip_by_value(passed, 1e-10, 1.0), 1)


def _at_first_stop(stops: Any, previous: Any) -> Any:
    """For probabilities that are all 0 or 1."""
    ahead = stops * tf.cumsum(previous, 1)
    return ahead * tf.math.cumprod(1 - ahead, 1, exclusive=True)


_MODES = {"recursive": _recursively, "parallel": _in_parallel, "hard": _at_first_stop}


def monotonic_attention(p_choose_i: Any, previous_attention: Any, mode: str) -> Any:
    """The next alignments, from each entry's probability of a stop and the last alignments."""
    if mode not in _MODES:
        raise ValueError(f"The mode is one of {', '.join(_MODES)}, not {mode!r}.")
    return _MODES[mode](tf.convert_to_tensor(p_choose_i), tf.convert_to_tensor(previous_attention))


def _monotonic_probability_fn(
    score: Any, previous_alignments: Any, sigmoid_noise: float, mode: str, seed: int | None = None
) -> Any:
    if sigmoid_noise > 0:
        score += sigmoid_noise * tf.random.normal(tf.shape(score), dtype=score.dtype, seed=seed)
    stops = tf.cast(score > 0, score.dtype) if mode == "hard" else tf.sigmoid(score)
    return monotonic_attention(stops, previous_alignments, mode)


def _with_noise(noise: float, seed: int | None, mode: str) -> Any:
    return partial(_monotonic_probability_fn, sigmoid_noise=noise, mode=mode, seed=seed)


class _StartsAtFirstEntry:
    _alignments_size: Any

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        return tf.one_hot(tf.zeros([batch_size], tf.int32), self._alignments_size, dtype=dtype)


class _BaseMonotonicAttentionMechanism(_StartsAtFirstEntry, _BaseAttentionMechanism):
    _score_bias_init: Any

    def _biased(self, score: Any) -> Any:
        start = self._score_bias_init
        if isinstance(start, (int, float)):
            start = score.dtype.as_numpy_dtype(start)
        return score + _v1.get_variable("attention_score_bias", None, score.dtype, start)


class BahdanauMonotonicAttention(_BaseMonotonicAttentionMechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "BahdanauMonotonicAttention",
    ) -> None:
        super().__init__(
            _projection(num_units, "query_layer", dtype),
            memory,
            _with_noise(sigmoid_noise, sigmoid_noise_seed, mode),
            memory_sequence_length,
            _projection(num_units, "memory_layer", dtype),
            score_mask_value=score_mask_value,
            name=name,
        )
        self._num_units, self._normalize, self._name = num_units, normalize, name
        self._score_bias_init = score_bias_init

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with _v1.variable_scope(None, "bahdanau_monotonic_attention", [query]):
            score = self._biased(_additive_score(self, query))
        return self._aligned(score, state)


class LuongMonotonicAttention(_BaseMonotonicAttentionMechanism):
    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:
        super().__init__(
            None,
            memory,
            _with_noise(sigmoid_noise, sigmoid_noise_seed, mode),
            memory_sequence_length,
            _projection(num_units, "memory_layer", dtype),
            score_mask_value=score_mask_value,
            name=name,
        )
        self._num_units, self._scale, self._name = num_units, scale, name
        self._score_bias_init = score_bias_init

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with _v1.variable_scope(None, "luong_monotonic_attention", [query]):
            score = self._biased(_luong_score(query, self._keys, bool(self._scale)))
        return self._aligned(score, state)
