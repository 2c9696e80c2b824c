"""The bucketing queues of `tf.contrib.training`. TensorFlow has none left; the shim's stand in."""

from .queues.buckets import bucket, bucket_by_sequence_length

__all__ = ["bucket", "bucket_by_sequence_length"]
