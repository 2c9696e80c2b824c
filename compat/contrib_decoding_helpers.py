"""The helpers of `tf.contrib.seq2seq` for scheduled sampling, and those made of given functions."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .contrib_decoding import Helper, TrainingHelper, _embedder, _unstack_ta, categorical_sample
from .sequence_sizes import field, of_rank, swap_batch_and_time

_v1 = tf.compat.v1


def bernoulli_sample(
    probs: Any = None,
    logits: Any = None,
    dtype: Any = tf.int32,
    sample_shape: Any = (),
    seed: int | None = None,
) -> Any:
    """Coin flips. The result's shape is `sample_shape`, and then that of the probabilities."""
    chances = tf.sigmoid(logits) if probs is None else tf.convert_to_tensor(probs)
    shape = tf.concat([tf.reshape(tf.cast(sample_shape, tf.int32), [-1]), tf.shape(chances)], 0)
    return tf.cast(tf.random.uniform(shape, dtype=chances.dtype, seed=seed) < chances, dtype)


class _ScheduledHelper(TrainingHelper):
    """Feeds some sequences their own last output, after Bengio and others (2015)."""

    _sampling_probability: Any

    def _flips(self, dtype: Any, seed: int | None) -> Any:
        chances = tf.broadcast_to(self._sampling_probability, [self.batch_size])
        return bernoulli_sample(chances, dtype=dtype, seed=seed)

    def _mixed(self, time: Any, outputs: Any, state: Any, chosen: Any, own_inputs: Any) -> Any:
        """The given inputs, with `own_inputs(rows)` in the rows that were chosen."""
        finished, given, state = TrainingHelper.next_inputs(self, time, outputs, state)

        def mix() -> Any:
            rows = tf.cast(tf.where(chosen), tf.int32)
            return tf.tensor_scatter_nd_update(given, rows, own_inputs(rows))

        is_idle = tf.reduce_all(finished) | ~tf.reduce_any(chosen)
        return finished, tf.cond(is_idle, lambda: given, mix), state


class ScheduledEmbeddingTrainingHelper(_ScheduledHelper):
    """A sample is the symbol that was drawn, or -1 where the given input follows."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._sampling_probability = of_rank(sampling_probability, (0, 1), "sampling_probability")
        self._embedding_fn = _embedder(embedding)
        self._seed, self._scheduling_seed = seed, scheduling_seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:  # type: ignore[override]
        with _v1.name_scope(name, "ScheduledEmbeddingTrainingHelperSample"):
            is_drawn = self._flips(tf.bool, self._scheduling_seed)
            return tf.where(is_drawn, categorical_sample(outputs, seed=self._seed), -1)

    def next_inputs(  # type: ignore[override]
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        def embedded(rows: Any) -> Any:
            return self._embedding_fn(tf.gather_nd(sample_ids, rows))

        with _v1.name_scope(name, "ScheduledEmbeddingTrainingHelperNextInputs"):
            return self._mixed(time, outputs, state, sample_ids >= 0, embedded)


class ScheduledOutputTrainingHelper(_ScheduledHelper):
    """A sample is 1 where the output itself is fed back, and 0 where the given input follows."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Any = None,
        auxiliary_inputs: Any = None,
        name: str | None = None,
    ) -> None:
        self._auxiliary_input_tas = None
        if auxiliary_inputs is not None:
            more = tf.convert_to_tensor(auxiliary_inputs)
            inputs = tf.concat([inputs, more], -1)
            self._auxiliary_input_tas = _unstack_ta(
                more if time_major else swap_batch_and_time(more)
            )
        super().__init__(inputs, sequence_length, time_major, name)
        self._sampling_probability = of_rank(sampling_probability, (0, 1), "sampling_probability")
        self._seed, self._next_inputs_fn = seed, next_inputs_fn

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:  # type: ignore[override]
        with _v1.name_scope(name, "ScheduledOutputTrainingHelperSample"):
            return self._flips(tf.int32, self._seed)

    def next_inputs(  # type: ignore[override]
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        def fed_back(rows: Any) -> Any:
            own, more = tf.gather_nd(outputs, rows), self._auxiliary_input_tas
            if self._next_inputs_fn is not None:
                own = self._next_inputs_fn(own)
            if more is None:
                return own
            return tf.concat([own, tf.gather_nd(more.read(time + 1), rows)], -1)

        with _v1.name_scope(name, "ScheduledOutputTrainingHelperNextInputs"):
            return self._mixed(time, outputs, state, tf.cast(sample_ids, tf.bool), fed_back)


class CustomHelper(Helper):
    """Each method is a function of the program's."""

    sample_ids_shape, sample_ids_dtype = field("_sample_ids_shape"), field("_sample_ids_dtype")

    def __init__(
        self,
        initialize_fn: Any,
        sample_fn: Any,
        next_inputs_fn: Any,
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._sample_fn = initialize_fn, sample_fn
        self._next_inputs_fn, self._batch_size = next_inputs_fn, None
        self._sample_ids_shape = tf.TensorShape(sample_ids_shape or [])
        self._sample_ids_dtype = sample_ids_dtype or tf.int32

    @property
    def batch_size(self) -> Any:
        if self._batch_size is None:
            raise ValueError("The batch size is known only after `initialize`.")
        return self._batch_size

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        with _v1.name_scope(name, f"{type(self).__name__}Initialize"):
            finished, inputs = self._initialize_fn()
            if self._batch_size is None:
                self._batch_size = tf.size(finished)
            return finished, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        with _v1.name_scope(name, f"{type(self).__name__}Sample"):
            return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Any:
        seen = {"time": time, "outputs": outputs, "state": state, "sample_ids": sample_ids}
        with _v1.name_scope(name, f"{type(self).__name__}NextInputs"):
            return self._next_inputs_fn(**seen)


class InferenceHelper(Helper):
    """Feeds back whatever the program's function makes of each output."""

    sample_ids_shape, sample_ids_dtype = field("_sample_shape"), field("_sample_dtype")
    batch_size = field("_batch_size")

    def __init__(
        self,
        sample_fn: Any,
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Any,
        next_inputs_fn: Any = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = tf.TensorShape(sample_shape), sample_dtype
        self._batch_size = tf.shape(start_inputs)[0]
        self._start_inputs = tf.convert_to_tensor(start_inputs, name="start_inputs")

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return tf.tile([False], [self._batch_size]), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        inputs = sample_ids if self._next_inputs_fn is None else self._next_inputs_fn(sample_ids)
        return self._end_fn(sample_ids), inputs, state
