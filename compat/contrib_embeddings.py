"""The sparse and the hashed embedding lookups of `tf.contrib.layers`."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops.variables import PartitionedVariable

from .contrib_feature_cross import sparse_feature_cross

_nn = tf.compat.v1.nn
_COMBINERS = {
    "sum": tf.sparse.segment_sum,
    "mean": tf.sparse.segment_mean,
    "sqrtn": tf.sparse.segment_sqrt_n,
}
# What an empty row was looked up as. Trained tables depend on these.
_EMPTY_TEXT, _EMPTY_NUMBER = "6ZxWzWOHxZ", 1288896567


def _shards(params: Any) -> list[Any]:
    return list(params) if isinstance(params, (list, PartitionedVariable)) else [params]


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = None,
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Any:
    """TensorFlow's own, but `combiner` may be None, and the dtypes must agree."""
    if embedding_weights is not None:
        shards = map(tf.convert_to_tensor, _shards(embedding_weights))
        tf.debugging.assert_same_float_dtype([*shards, sparse_weights])
    return _nn.safe_embedding_lookup_sparse(
        *(embedding_weights, sparse_ids, sparse_weights, combiner or "mean", default_id),
        *(name, partition_strategy, max_norm),
    )


def embedding_lookup_sparse_with_distributed_aggregation(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Any:
    """The plain sparse lookup: the rows are summed here, and not on each shard's device."""
    return _nn.embedding_lookup_sparse(
        params, sp_ids, sp_weights, partition_strategy, name, combiner or "mean", max_norm
    )


def _sampled_scattered_embedding_lookup(
    params: Any,
    values: Any,
    dimension: int | None = None,
    sampled_candidates: Any = None,
    hash_key: int | None = None,
    name: str | None = None,
) -> Any:
    """With `sampled_candidates`, only those components of each value's embedding."""
    shards = _shards(params)
    sizes = [shard.shape.with_rank(1).num_elements() for shard in shards]
    if None in sizes or sizes != sorted(sizes, reverse=True) or sizes[0] - sizes[-1] > 1:
        raise ValueError(f"The shards must be split evenly, the larger first, not as {sizes}.")
    with tf.compat.v1.name_scope(name, "scattered_embedding_lookup"):
        values = tf.convert_to_tensor(values)
        column = tf.reshape(values, [-1, 1])
        if sampled_candidates is not None:
            width = tf.shape(sampled_candidates)[-1]
            given, wanted = tf.shape(sampled_candidates), tf.shape(values)
            problem = ["The shape of sampled_candidates: ", given]
            problem += [" does not match the shape of values: ", wanted]
            with tf.control_dependencies([tf.compat.v1.assert_equal(given[:-1], wanted, problem)]):
                components = tf.reshape(sampled_candidates, [-1, width])
        elif dimension is None or dimension <= 0:
            raise ValueError(f"The dimension must be positive, but is {dimension}.")
        else:
            width, components = dimension, tf.tile(tf.range(dimension)[None], tf.shape(column))
        ids = sparse_feature_cross([components, column], True, sum(sizes), hash_key=hash_key).values
        weights = _nn.embedding_lookup(shards, ids, partition_strategy="div")
        return tf.reshape(weights, tf.concat([tf.shape(values), [width]], 0))


def scattered_embedding_lookup(
    params: Any, values: Any, dimension: int, name: str | None = None, hash_key: int | None = None
) -> Any:
    """Each component is the weight at a hash of it and the value (Chen et al., 2015)."""
    return _sampled_scattered_embedding_lookup(params, values, dimension, None, hash_key, name)


def scattered_embedding_lookup_sparse(
    params: Any,
    sparse_values: Any,
    dimension: int,
    combiner: str | None = None,
    default_value: Any = None,
    name: str | None = None,
    hash_key: int | None = None,
) -> Any:
    if not isinstance(sparse_values, tf.SparseTensor):
        raise TypeError("sparse_values must be a SparseTensor.")
    if (combine := _COMBINERS.get(combiner or "mean")) is None:
        raise ValueError(f"The combiner must be one of {', '.join(_COMBINERS)}.")
    if default_value is None:
        default_value = _EMPTY_TEXT if sparse_values.dtype == tf.string else _EMPTY_NUMBER
    with tf.compat.v1.name_scope(name, "scattered_embedding_lookup_sparse") as scope:
        filled, _ = tf.sparse.fill_empty_rows(sparse_values, default_value)
        distinct, places = tf.unique(filled.values)
        embeddings = scattered_embedding_lookup(params, distinct, dimension, hash_key=hash_key)
        return combine(embeddings, places, tf.cast(filled.indices[:, 0], tf.int32), name=scope)


def _sampled_scattered_embedding_lookup_sparse(
    params: Any,
    sp_values: Any,
    dimension: int | None = None,
    sampled_candidates: Any = None,
    hash_key: int | None = None,
    with_sign_hash: bool = False,
    name: str | None = None,
) -> Any:
    if not isinstance(sp_values, tf.SparseTensor):
        raise TypeError("sp_values must be a SparseTensor.")
    with tf.compat.v1.name_scope(name, "sampled_scattered_embedding_lookup_sparse") as scope:
        rows = sp_values.indices[:, 0]
        chosen = None if sampled_candidates is None else tf.gather(sampled_candidates, rows)
        keys = sp_values.values, dimension, chosen, hash_key
        embeddings = _sampled_scattered_embedding_lookup(params, *keys)
        if with_sign_hash:
            embeddings *= _sampled_scattered_embedding_lookup(tf.constant([-1.0, 1.0]), *keys)
        return tf.math.unsorted_segment_sum(embeddings, rows, sp_values.dense_shape[0], scope)
