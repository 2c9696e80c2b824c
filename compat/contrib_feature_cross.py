"""`sparse_feature_cross` of `tf.contrib.layers`, with the hash that it used without a key."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY = 0xDECAFCAFFE
_MIXER = 0x9E3779B97F4A7800 - 2**64


def sparse_feature_cross(
    inputs: Any,
    hashed_output: bool = False,
    num_buckets: int = 0,
    name: str | None = None,
    hash_key: int | None = None,
) -> Any:
    """For each row, every way to take one value from each input; the sparse inputs come first."""
    if not isinstance(inputs, list) or not all(map(tf.is_tensor, inputs)):
        raise TypeError("inputs must be a list of tensors and sparse tensors.")
    with tf.compat.v1.name_scope(name, "SparseFeatureCross"):
        if not hashed_output:
            return tf.sparse.cross(inputs)
        crossed = tf.sparse.cross_hashed(inputs, num_buckets, hash_key)
        return crossed if hash_key else _with_keyless_hash(crossed, inputs, num_buckets)


def _hashed_rows(column: Any, batch: Any) -> Any:
    if isinstance(column, tf.SparseTensor):
        rows = tf.RaggedTensor.from_value_rowids(column.values, column.indices[:, 0], batch)
    else:
        rows = tf.RaggedTensor.from_tensor(column)
    if rows.dtype != tf.string:
        return tf.cast(rows, tf.int64)
    return rows.with_values(tf.bitcast(tf.fingerprint(rows.values), tf.int64))


def _with_keyless_hash(crossed: Any, inputs: list[Any], num_buckets: int) -> Any:
    row, place = tf.unstack(crossed.indices, 2, 1)
    ordered = sorted(inputs, key=lambda column: not isinstance(column, tf.SparseTensor))
    picked: list[Any] = []
    for column in reversed(ordered):  # The last input varies fastest.
        rows = _hashed_rows(column, crossed.dense_shape[0])
        choices = tf.gather(rows.row_lengths(), row)
        picked.insert(
            0, tf.gather(rows.values, tf.gather(rows.row_starts(), row) + place % choices)
        )
        place //= choices
    mixed = tf.fill(tf.shape(row), tf.constant(SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY, tf.int64))
    for value in picked:
        shifted = tf.bitwise.left_shift(mixed, 10) + tf.bitwise.right_shift(mixed, 4)
        mixed = tf.bitwise.bitwise_xor(mixed, value + _MIXER + shifted)
    bucket = tf.bitcast(mixed, tf.uint64) % tf.constant(num_buckets or tf.int64.max, tf.uint64)
    return crossed.with_values(tf.bitcast(bucket, tf.int64))
