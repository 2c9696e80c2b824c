"""Step-by-step decoding of `tf.contrib.seq2seq`: `dynamic_decode`, `BasicDecoder`, common helpers.

Programs subclass these, so their private fields keep their old names.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.python.ops import control_flow_util

from .sequence_sizes import field, of_rank, swap_batch_and_time, zero_states

_v1 = tf.compat.v1
_map = tf.nest.map_structure


def _unstack_ta(inp: Any) -> Any:
    """The steps of a time-major tensor. Two decoders may read the same."""
    steps = tf.TensorArray(
        inp.dtype, tf.shape(inp)[0], clear_after_read=False, element_shape=inp.shape[1:]
    )
    return steps.unstack(inp)


def _embedder(embedding: Any) -> Any:
    return embedding if callable(embedding) else lambda ids: _v1.nn.embedding_lookup(embedding, ids)


def categorical_sample(
    logits: Any, dtype: Any = tf.int32, sample_shape: Any = (), seed: int | None = None
) -> Any:
    """Draws from the last axis. The result's shape is `sample_shape`, and then the other axes."""
    logits = tf.convert_to_tensor(logits)
    counts = tf.reshape(tf.cast(sample_shape, tf.int32), [-1])
    rows = tf.reshape(logits, [-1, tf.shape(logits)[-1]])
    draws = tf.transpose(tf.random.categorical(rows, tf.reduce_prod(counts), seed=seed))
    return tf.cast(tf.reshape(draws, tf.concat([counts, tf.shape(logits)[:-1]], 0)), dtype)


class Helper:
    """Picks a symbol from each output, and the input that follows it.

    A helper has `batch_size`, `initialize`, `sample` and `next_inputs`.
    """

    sample_ids_shape = tf.TensorShape([])
    sample_ids_dtype = tf.int32


class TrainingHelper(Helper):
    """Feeds the given inputs, whatever the outputs are."""

    inputs, sequence_length = field("_inputs"), field("_sequence_length")
    batch_size = field("_batch_size")

    def __init__(
        self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None
    ) -> None:
        with _v1.name_scope(name, "TrainingHelper"):
            self._inputs = tf.convert_to_tensor(inputs, name="inputs")
            steps = self._inputs if time_major else swap_batch_and_time(self._inputs)
            self._input_tas = _unstack_ta(steps)
            self._sequence_length = of_rank(sequence_length, (1,), "sequence_length")
            self._zero_inputs = _v1.zeros_like(steps[0, :])
            self._batch_size = tf.size(sequence_length)

    def _inputs_at(self, time: Any, finished: Any) -> Any:
        """Past the longest sequence there may be no step to read."""
        return tf.cond(
            tf.reduce_all(finished),
            lambda: self._zero_inputs,
            lambda: _map(lambda steps: steps.read(time), self._input_tas),
        )

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        with _v1.name_scope(name, "TrainingHelperInitialize"):
            is_empty = tf.equal(self._sequence_length, 0)
            return is_empty, self._inputs_at(0, is_empty)

    def sample(self, time: Any, outputs: Any, name: str | None = None, **unused_kwargs: Any) -> Any:
        with _v1.name_scope(name, "TrainingHelperSample"):
            return tf.cast(tf.argmax(outputs, -1), tf.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, name: str | None = None, **unused_kwargs: Any
    ) -> tuple[Any, Any, Any]:
        with _v1.name_scope(name, "TrainingHelperNextInputs"):
            following = time + 1
            finished = following >= self._sequence_length
            return finished, self._inputs_at(following, finished), state


class GreedyEmbeddingHelper(Helper):
    """Feeds back the embedding of the likeliest symbol."""

    batch_size = field("_batch_size")

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = _embedder(embedding)
        self._start_tokens = of_rank(start_tokens, (1,), "start_tokens", tf.int32)
        self._end_token = of_rank(end_token, (0,), "end_token", tf.int32)
        self._batch_size = tf.size(start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return tf.tile([False], [self._batch_size]), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return tf.argmax(outputs, -1, tf.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> tuple[Any, Any, Any]:
        finished = tf.equal(sample_ids, self._end_token)
        return finished, _embedded_unless_done(self, sample_ids, finished), state


def _embedded_unless_done(owner: Any, ids: Any, finished: Any) -> Any:
    return tf.cond(
        tf.reduce_all(finished), lambda: owner._start_inputs, lambda: owner._embedding_fn(ids)
    )


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Feeds back the embedding of a symbol that it draws from the logits."""

    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        heat = self._softmax_temperature
        return categorical_sample(outputs if heat is None else outputs / heat, seed=self._seed)


class Decoder:
    """Has `initialize`, `step`, `batch_size`, `output_size` and `output_dtype`."""

    tracks_own_finished = False

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        return outputs, final_state


class _CellDecoder(Decoder):
    _cell: Any
    _output_layer: Any

    def _rnn_output_size(self) -> Any:
        if self._output_layer is None:
            return self._cell.output_size
        batched = _map(tf.TensorShape([None]).concatenate, self._cell.output_size)
        return _map(lambda shape: shape[1:], self._output_layer.compute_output_shape(batched))

    def _output_dtypes(self, state: Any) -> Any:
        """Outputs are taken to have the dtype of the first part of the state."""
        return _map(lambda _: tf.nest.flatten(state)[0].dtype, self._rnn_output_size())

    def _projected(self, outputs: Any) -> Any:
        return outputs if self._output_layer is None else self._output_layer(outputs)


class BasicDecoderOutput(NamedTuple):
    rnn_output: Any
    sample_id: Any


class BasicDecoder(_CellDecoder):
    """Runs a cell, and asks a helper for each next input."""

    batch_size = field("_helper.batch_size")

    def __init__(
        self, cell: Any, helper: Any, initial_state: Any, output_layer: Any = None
    ) -> None:
        self._cell, self._helper = cell, helper
        self._initial_state, self._output_layer = initial_state, output_layer

    @property
    def output_size(self) -> BasicDecoderOutput:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> BasicDecoderOutput:
        dtypes = self._output_dtypes(self._initial_state)
        return BasicDecoderOutput(dtypes, self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Any, ...]:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, ...]:
        with _v1.name_scope(name, "BasicDecoderStep"):
            return self._basic_step(time, inputs, state)

    def _basic_step(self, time: Any, inputs: Any, state: Any) -> tuple[Any, ...]:
        outputs, state = self._cell(inputs, state)
        seen = {"time": time, "outputs": self._projected(outputs), "state": state}
        ids = self._helper.sample(**seen)
        finished, inputs, state = self._helper.next_inputs(**seen, sample_ids=ids)
        return BasicDecoderOutput(seen["outputs"], ids), state, inputs, finished


def _create_zero_outputs(size: Any, dtype: Any, batch_size: Any) -> Any:
    return _map(lambda part, kind: zero_states(part, batch_size, kind), size, dtype)


def _output_arrays(decoder: Any, fixed_length: Any) -> Any:
    def array(size: Any, dtype: Any) -> Any:
        shape = None
        if isinstance(size, tf.TensorShape) and size.rank != 0:
            rows = tf.get_static_value(tf.convert_to_tensor(decoder.batch_size))
            shape = tf.TensorShape([rows]).concatenate(size)
        grows = fixed_length is None
        return tf.TensorArray(dtype, 0 if grows else fixed_length, grows, element_shape=shape)

    return _map(array, decoder.output_size, decoder.output_dtype)


def _kept_where(done: Any, old: Any, new: Any) -> Any:
    """Only a part of the state with a row for each sequence can stand still for some of them."""
    if isinstance(old, tf.TensorArray):
        return new
    new.set_shape(old.shape)
    return new if new.shape.rank == 0 else _v1.where(done, old, new)


def dynamic_decode(
    decoder: Any,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
    **kwargs: Any,
) -> tuple[Any, Any, Any]:
    """Steps until all sequences end. Gives the outputs, the last state and each one's length."""

    def step(time: Any, arrays: Any, state: Any, inputs: Any, done: Any, lengths: Any) -> Any:
        outputs, following, inputs, now_done = decoder.step(time, inputs, state)
        if not decoder.tracks_own_finished:
            now_done = tf.logical_or(now_done, done)
        lengths = _v1.where(~done, tf.fill(tf.shape(lengths), time + 1), lengths)
        if impute_finished:
            outputs = _map(lambda blank, part: _v1.where(done, blank, part), blanks, outputs)
            following = _map(lambda old, new: _kept_where(done, old, new), state, following)
        arrays = _map(lambda array, part: array.write(time, part), arrays, outputs)
        return time + 1, arrays, following, inputs, now_done, lengths

    context, limit = _v1.get_default_graph()._get_control_flow_context(), maximum_iterations
    with _v1.variable_scope(scope, "decoder") as own:
        is_nested = control_flow_util.GetContainingWhileContext(context) is not None
        if own.caching_device is None and not (is_nested or tf.executing_eagerly()):
            own.set_caching_device(lambda op: op.device)  # Reads each variable once for all steps.
        if limit is not None:
            limit = of_rank(limit, (0,), "maximum_iterations", tf.int32)
        # A decoder that is a Keras layer gets its inputs only now.
        given = [kwargs["decoder_init_input"]] if "decoder_init_input" in kwargs else []
        done, inputs, state = decoder.initialize(*given, **kwargs.get("decoder_init_kwargs", {}))
        blanks = _create_zero_outputs(decoder.output_size, decoder.output_dtype, decoder.batch_size)
        if limit is not None:
            done = tf.logical_or(done, limit <= 0)
        is_compiled = control_flow_util.GetContainingXLAContext(context) is not None
        arrays = _output_arrays(decoder, limit if is_compiled else None)
        _, arrays, state, _, _, lengths = _v1.while_loop(
            lambda *loop: ~tf.reduce_all(loop[4]),
            step,
            (tf.constant(0), arrays, state, inputs, done, _v1.zeros_like(done, tf.int32)),
            parallel_iterations=parallel_iterations,
            swap_memory=swap_memory,
            maximum_iterations=limit,
        )
        outputs = _map(lambda array: array.stack(), arrays)
        with suppress(NotImplementedError):
            outputs, state = decoder.finalize(outputs, state, lengths)
        return outputs if output_time_major else _map(swap_batch_and_time, outputs), state, lengths
