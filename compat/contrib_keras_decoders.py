"""The decoders of `tf.contrib.seq2seq` that are Keras layers. A call decodes whole sequences."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .contrib_beam_search import BeamSearchDecoder
from .contrib_decoding import BasicDecoder, Decoder, dynamic_decode
from .sequence_sizes import field
from .tf1 import keras_2

keras_2.restore()  # This module is imported ahead of the start-up call.


class BaseDecoder(Decoder, tf.keras.layers.Layer):  # type: ignore[misc]
    """Takes the options of `dynamic_decode`. Its `initialize` gets the arguments of the call."""

    def __init__(
        self,
        output_time_major: bool = False,
        impute_finished: bool = False,
        maximum_iterations: Any = None,
        parallel_iterations: int = 32,
        swap_memory: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.output_time_major, self.impute_finished = output_time_major, impute_finished
        self.maximum_iterations, self.parallel_iterations = maximum_iterations, parallel_iterations
        self.swap_memory = swap_memory

    def call(self, inputs: Any, initial_state: Any = None, **kwargs: Any) -> Any:
        kwargs.pop("training", None)  # Keras now passes it to any `call` that could take it.
        return dynamic_decode(
            self,
            self.output_time_major,
            self.impute_finished,
            self.maximum_iterations,
            self.parallel_iterations,
            self.swap_memory,
            decoder_init_input=inputs,
            decoder_init_kwargs={**kwargs, "initial_state": initial_state},
        )


class _LayerOverDecoder(BaseDecoder):
    """Makes a plain decoder in `initialize`, and leaves the work to that."""

    batch_size, output_size = field("_decoder.batch_size"), field("_decoder.output_size")
    output_dtype = field("_decoder.output_dtype")

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> Any:
        return self._decoder.finalize(outputs, final_state, sequence_lengths)


class BasicDecoderV2(_LayerOverDecoder):
    def __init__(self, cell: Any, sampler: Any, output_layer: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cell, self.sampler, self.output_layer = cell, sampler, output_layer

    @property
    def output_size(self) -> Any:
        sizes = self._decoder.output_size
        return sizes._replace(rnn_output=tf.TensorShape(sizes.rnn_output))

    def initialize(self, inputs: Any, initial_state: Any = None, **kwargs: Any) -> Any:
        self._decoder = BasicDecoder(self.cell, self.sampler, initial_state, self.output_layer)
        return *self.sampler.initialize(inputs, **kwargs), initial_state

    def step(self, time: Any, inputs: Any, state: Any) -> Any:
        return self._decoder._basic_step(time, inputs, state)  # A scope would name Keras's weights.


class BeamSearchDecoderV2(_LayerOverDecoder):
    tracks_own_finished = True

    def __init__(
        self,
        cell: Any,
        beam_width: int,
        embedding_fn: Any = None,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._cell, self._embedding_fn, self._output_layer = cell, embedding_fn, output_layer
        self._beam_width = beam_width
        self._options = length_penalty_weight, coverage_penalty_weight, reorder_tensor_arrays

    def initialize(
        self, embedding: Any, start_tokens: Any, end_token: Any, initial_state: Any
    ) -> Any:
        given = self._embedding_fn or embedding, start_tokens, end_token, initial_state
        self._decoder = BeamSearchDecoder(
            self._cell, *given, self._beam_width, self._output_layer, *self._options
        )
        return self._decoder.initialize()

    def step(self, time: Any, inputs: Any, state: Any) -> Any:
        return self._decoder.step(time, inputs, state)

    def call(  # type: ignore[override]
        self, embedding: Any, start_tokens: Any, end_token: Any, initial_state: Any
    ) -> Any:
        tokens = {"start_tokens": start_tokens, "end_token": end_token}
        return super().call(embedding, initial_state, **tokens)
