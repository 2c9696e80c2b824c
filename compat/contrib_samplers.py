"""The samplers of `tf.contrib.seq2seq`: helpers that get their inputs when decoding starts."""

from __future__ import annotations

from functools import partial
from typing import Any

from . import contrib_decoding as common
from . import contrib_decoding_helpers as helpers


class Sampler(common.Helper):
    """Like a helper, but its `initialize` takes the inputs."""


class _HelperSampler(Sampler):
    """Makes a helper in `initialize`, and leaves the work to that."""

    _helper: Any = None

    def _start(self, helper: Any) -> Any:
        self._helper = helper
        return helper.initialize()

    @property
    def batch_size(self) -> Any:
        if self._helper is None:
            raise ValueError("The batch size is known only after `initialize`.")
        return self._helper.batch_size

    def sample(self, time: Any, outputs: Any, state: Any) -> Any:
        return self._helper.sample(time=time, outputs=outputs, state=state)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any) -> Any:
        return self._helper.next_inputs(time, outputs, state, sample_ids=sample_ids)


class CustomSampler(_HelperSampler):
    def __init__(
        self,
        initialize_fn: Any,
        sample_fn: Any,
        next_inputs_fn: Any,
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._steps = initialize_fn, (sample_fn, next_inputs_fn)
        self.sample_ids_shape = self.sample_ids_shape.concatenate(sample_ids_shape or [])
        self.sample_ids_dtype = sample_ids_dtype or self.sample_ids_dtype

    def initialize(self, inputs: Any, **kwargs: Any) -> Any:
        first = partial(self._initialize_fn, inputs, **kwargs)
        return self._start(helpers.CustomHelper(first, *self._steps))


class TrainingSampler(_HelperSampler):
    def __init__(self, time_major: bool = False) -> None:
        self.time_major = time_major

    def _start(self, helper: Any) -> Any:
        self.inputs, self.sequence_length = helper.inputs, helper.sequence_length
        return super()._start(helper)

    def initialize(self, inputs: Any, sequence_length: Any = None) -> Any:
        return self._start(common.TrainingHelper(inputs, sequence_length, self.time_major))


class ScheduledEmbeddingTrainingSampler(TrainingSampler):
    def __init__(
        self,
        sampling_probability: Any,
        embedding_fn: Any = None,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
    ) -> None:
        super().__init__(time_major)
        self.sampling_probability, self.embedding_fn = sampling_probability, embedding_fn
        self.seed, self.scheduling_seed = seed, scheduling_seed

    def initialize(self, inputs: Any, sequence_length: Any = None, embedding: Any = None) -> Any:
        given = inputs, sequence_length, self.embedding_fn or embedding
        options = self.sampling_probability, self.time_major, self.seed, self.scheduling_seed
        return self._start(helpers.ScheduledEmbeddingTrainingHelper(*given, *options))


class ScheduledOutputTrainingSampler(TrainingSampler):
    def __init__(
        self,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Any = None,
    ) -> None:
        super().__init__(time_major)
        self.sampling_probability, self.seed = sampling_probability, seed
        self.next_inputs_fn = next_inputs_fn

    def initialize(
        self, inputs: Any, sequence_length: Any = None, auxiliary_inputs: Any = None
    ) -> Any:
        options = self.sampling_probability, self.time_major, self.seed, self.next_inputs_fn
        helper = helpers.ScheduledOutputTrainingHelper
        return self._start(helper(inputs, sequence_length, *options, auxiliary_inputs))


class GreedyEmbeddingSampler(_HelperSampler):
    def __init__(self, embedding_fn: Any = None) -> None:
        self.embedding_fn = embedding_fn

    def _helper_for(self, *given: Any) -> Any:
        return common.GreedyEmbeddingHelper(*given)

    def initialize(self, embedding: Any, start_tokens: Any = None, end_token: Any = None) -> Any:
        helper = self._helper_for(self.embedding_fn or embedding, start_tokens, end_token)
        self.start_tokens, self.end_token = helper._start_tokens, helper._end_token
        return self._start(helper)


class SampleEmbeddingSampler(GreedyEmbeddingSampler):
    def __init__(
        self, embedding_fn: Any = None, softmax_temperature: Any = None, seed: int | None = None
    ) -> None:
        super().__init__(embedding_fn)
        self.softmax_temperature, self.seed = softmax_temperature, seed

    def _helper_for(self, *given: Any) -> Any:
        options = {"softmax_temperature": self.softmax_temperature, "seed": self.seed}
        return common.SampleEmbeddingHelper(*given, **options)


class InferenceSampler(_HelperSampler):
    def __init__(
        self,
        sample_fn: Any,
        sample_shape: Any,
        sample_dtype: Any,
        end_fn: Any,
        next_inputs_fn: Any = None,
    ) -> None:
        self.sample_fn, self.end_fn, self.next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self.sample_ids_shape = self.sample_ids_shape.concatenate(sample_shape)
        self.sample_ids_dtype = sample_dtype

    def initialize(self, start_inputs: Any) -> Any:
        samples = self.sample_fn, self.sample_ids_shape, self.sample_ids_dtype
        helper = helpers.InferenceHelper(*samples, start_inputs, self.end_fn, self.next_inputs_fn)
        return self._start(helper)
