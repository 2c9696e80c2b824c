"""All of `tf.contrib.seq2seq` in one module, for a program that looks its names up."""

# ruff: noqa: F401
from .contrib_attention import (
    AttentionMechanism,
    AttentionWrapper,
    AttentionWrapperState,
    BahdanauAttention,
    LuongAttention,
)
from .contrib_beam_search import (
    BeamSearchDecoder,
    BeamSearchDecoderOutput,
    BeamSearchDecoderState,
    FinalBeamSearchDecoderOutput,
)
from .contrib_beam_trees import gather_tree
from .contrib_decoding import (
    BasicDecoder,
    BasicDecoderOutput,
    Decoder,
    GreedyEmbeddingHelper,
    Helper,
    SampleEmbeddingHelper,
    TrainingHelper,
    dynamic_decode,
)
from .contrib_decoding_helpers import (
    CustomHelper,
    InferenceHelper,
    ScheduledEmbeddingTrainingHelper,
    ScheduledOutputTrainingHelper,
)
from .contrib_monotonic_attention import (
    BahdanauMonotonicAttention,
    LuongMonotonicAttention,
    monotonic_attention,
    safe_cumprod,
)
from .contrib_seq2seq import hardmax, sequence_loss, tile_batch
