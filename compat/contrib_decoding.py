"""Step-by-step decoding of `tf.contrib.seq2seq`: helpers, `BasicDecoder` and `dynamic_decode`."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow as tf

_map = tf.nest.map_structure


def _swap_batch_and_time(tensor: Any) -> Any:
    rank = tensor.shape.rank
    return (
        tensor if rank is not None and rank < 2 else tf.transpose(tensor, [1, 0, *range(2, rank)])
    )


class Helper:
    """Picks a symbol from each output, and the input that follows it."""


class TrainingHelper(Helper):
    sample_ids_shape = tf.TensorShape([])
    sample_ids_dtype = tf.int32

    def __init__(
        self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None
    ) -> None:
        self.inputs = _map(tf.convert_to_tensor, inputs)
        self.sequence_length = tf.convert_to_tensor(sequence_length)
        self.batch_size = tf.size(self.sequence_length)
        self._steps = self.inputs if time_major else _map(_swap_batch_and_time, self.inputs)

    def _at(self, time: Any) -> tuple[Any, Any]:
        finished = time >= self.sequence_length
        return finished, tf.cond(
            tf.reduce_all(finished),
            lambda: _map(lambda steps: tf.zeros_like(steps[0]), self._steps),
            lambda: _map(lambda steps: tf.gather(steps, time), self._steps),
        )

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return self._at(tf.constant(0, self.sequence_length.dtype))

    def sample(self, time: Any, outputs: Any, name: str | None = None, **unused: Any) -> Any:
        return tf.argmax(outputs, -1, tf.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, name: str | None = None, **unused: Any
    ) -> tuple[Any, Any, Any]:
        return *self._at(time + 1), state


class GreedyEmbeddingHelper(Helper):
    sample_ids_shape = tf.TensorShape([])
    sample_ids_dtype = tf.int32

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        look_up = tf.compat.v1.nn.embedding_lookup
        self._embed = embedding if callable(embedding) else lambda ids: look_up(embedding, ids)
        start_tokens = tf.convert_to_tensor(start_tokens, tf.int32)
        self._end_token = tf.convert_to_tensor(end_token, tf.int32)
        self.batch_size = tf.size(start_tokens)
        self._start_inputs = self._embed(start_tokens)

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return tf.tile([False], [self.batch_size]), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return tf.argmax(outputs, -1, tf.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        finished = tf.equal(sample_ids, self._end_token)
        inputs = tf.cond(
            tf.reduce_all(finished), lambda: self._start_inputs, lambda: self._embed(sample_ids)
        )
        return finished, inputs, state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._temperature, self._seed = softmax_temperature, seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        logits = outputs if self._temperature is None else outputs / self._temperature
        return tf.random.categorical(logits, 1, tf.int32, self._seed)[:, 0]


class Decoder:
    """Has `initialize`, `step`, `batch_size`, `output_size` and `output_dtype`."""

    tracks_own_finished = False

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        return outputs, final_state


class BasicDecoderOutput(NamedTuple):
    rnn_output: Any
    sample_id: Any


class BasicDecoder(Decoder):
    def __init__(
        self, cell: Any, helper: Any, initial_state: Any, output_layer: Any = None
    ) -> None:
        self._cell, self._helper = cell, helper
        self._initial_state, self._output_layer = initial_state, output_layer

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    @property
    def output_size(self) -> BasicDecoderOutput:
        size = self._cell.output_size
        if self._output_layer is not None:
            batched = _map(lambda part: tf.TensorShape([None]).concatenate(part), size)
            size = _map(lambda shape: shape[1:], self._output_layer.compute_output_shape(batched))
        return BasicDecoderOutput(size, self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> BasicDecoderOutput:
        dtype = tf.nest.flatten(self._initial_state)[0].dtype
        outputs = _map(lambda _: dtype, self.output_size.rnn_output)
        return BasicDecoderOutput(outputs, self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Any, ...]:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, ...]:
        outputs, state = self._cell(inputs, state)
        if self._output_layer is not None:
            outputs = self._output_layer(outputs)
        ids = self._helper.sample(time=time, outputs=outputs, state=state)
        finished, inputs, state = self._helper.next_inputs(
            time=time, outputs=outputs, state=state, sample_ids=ids
        )
        return BasicDecoderOutput(outputs, ids), state, inputs, finished


def dynamic_decode(
    decoder: Any,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """The outputs, the last state and each sequence's length."""

    def step(time: Any, arrays: Any, state: Any, inputs: Any, done: Any, lengths: Any) -> Any:
        def unless_done(old: Any, new: Any) -> Any:
            per_sequence = not isinstance(new, tf.TensorArray) and new.shape.rank != 0
            return tf.compat.v1.where(done, old, new) if per_sequence else new

        outputs, following, inputs, now_done = decoder.step(time, inputs, state)
        if impute_finished:
            outputs = _map(lambda part: unless_done(tf.zeros_like(part), part), outputs)
            following = _map(unless_done, state, following)
        arrays = _map(lambda array, part: array.write(time, part), arrays, outputs)
        lengths = tf.where(done, lengths, time + 1)
        now_done = now_done if decoder.tracks_own_finished else now_done | done
        return time + 1, arrays, following, inputs, now_done, lengths

    def array(size: Any, dtype: Any) -> Any:
        batch = tf.TensorShape([tf.get_static_value(tf.convert_to_tensor(decoder.batch_size))])
        return tf.TensorArray(dtype, 0, dynamic_size=True, element_shape=batch.concatenate(size))

    with tf.compat.v1.variable_scope(scope, "decoder"):
        done, inputs, state = decoder.initialize()
        if maximum_iterations is not None:
            done |= tf.convert_to_tensor(maximum_iterations, tf.int32) <= 0
        arrays = _map(array, decoder.output_size, decoder.output_dtype)
        _, arrays, state, _, _, lengths = tf.while_loop(
            lambda *loop: ~tf.reduce_all(loop[4]),
            step,
            (tf.constant(0), arrays, state, inputs, done, tf.zeros_like(done, tf.int32)),
            parallel_iterations=parallel_iterations,
            swap_memory=swap_memory,
            maximum_iterations=maximum_iterations,
        )
        outputs, state = decoder.finalize(_map(lambda a: a.stack(), arrays), state, lengths)
        return outputs if output_time_major else _map(_swap_batch_and_time, outputs), state, lengths
