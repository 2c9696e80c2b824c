"""TensorFlow 1's input queues, with the same signatures, running on tf.data.

A queue runner evaluated some tensors again and again. Each function here finds the part of the
graph that computes those tensors and evaluates it in a dataset instead. Where that could not give
the same data, it uses the real queue and logs why.
"""

from typing import Any

from .batching import (
    batch,
    batch_join,
    maybe_batch,
    maybe_batch_join,
    maybe_shuffle_batch,
    maybe_shuffle_batch_join,
    shuffle_batch,
    shuffle_batch_join,
)
from .buckets import bucket, bucket_by_sequence_length
from .producers import (
    input_producer,
    range_input_producer,
    slice_input_producer,
    string_input_producer,
)
from .readers import FixedLengthRecordReader, TextLineReader, TFRecordReader, WholeFileReader

__all__ = [
    "DatasetDataProvider",
    "FixedLengthRecordReader",
    "TFRecordReader",
    "TextLineReader",
    "WholeFileReader",
    "batch",
    "batch_join",
    "bucket",
    "bucket_by_sequence_length",
    "input_producer",
    "maybe_batch",
    "maybe_batch_join",
    "maybe_shuffle_batch",
    "maybe_shuffle_batch_join",
    "parallel_read",
    "prefetch_queue",
    "range_input_producer",
    "shuffle_batch",
    "shuffle_batch_join",
    "single_pass_read",
    "slice_input_producer",
    "string_input_producer",
]


def __getattr__(name: str) -> Any:
    # The remaining names need tf_slim, which most programs have no reason to install.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import providers

    return getattr(providers, name)
