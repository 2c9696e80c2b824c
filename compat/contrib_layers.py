"""The layers of `tf.contrib.layers` that tf-slim did not take over."""

from __future__ import annotations

from functools import partial
from typing import Any

import tensorflow as tf
import tf_slim as slim

legacy_linear = partial(slim.legacy_fully_connected, activation_fn=None)
legacy_relu = partial(slim.legacy_fully_connected, activation_fn=tf.nn.relu)


def embedding_lookup_unique(
    params: Any, ids: Any, partition_strategy: str = "mod", name: str | None = None
) -> Any:
    with tf.name_scope(name or "EmbeddingLookupUnique"):
        ids = tf.convert_to_tensor(ids)
        distinct, places = tf.unique(tf.reshape(ids, [-1]))
        rows = tf.compat.v1.nn.embedding_lookup(params, distinct, partition_strategy)
        result = tf.gather(rows, tf.reshape(places, tf.shape(ids)))
        result.set_shape(ids.shape.concatenate(rows.shape[1:]))
        return result


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    if not (reuse or (vocab_size and embed_dim)):
        raise ValueError("Must specify vocab size and embedding dimension when not reusing.")
    with tf.compat.v1.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = slim.model_variable(
            "embeddings",
            shape=[vocab_size, embed_dim] if vocab_size and embed_dim else None,
            initializer=initializer,
            regularizer=regularizer,
            trainable=trainable,
        )
        return (embedding_lookup_unique if unique else tf.compat.v1.nn.embedding_lookup)(table, ids)


def bow_encoder(
    ids: Any,
    vocab_size: int,
    embed_dim: int,
    sparse_lookup: bool = True,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    """The mean embedding of each row of words. With `sparse_lookup`, id 0 is padding."""
    if not (vocab_size and embed_dim):
        raise ValueError("Must specify vocab size and embedding dimension.")
    is_sparse = isinstance(ids, tf.SparseTensor)
    if is_sparse and not sparse_lookup:
        raise TypeError("Without sparse_lookup, the ids must be dense.")
    with tf.compat.v1.variable_scope(scope, "bow_encoder", [ids], reuse=reuse):
        table = slim.model_variable(
            "embeddings",
            shape=[vocab_size, embed_dim],
            initializer=initializer,
            regularizer=regularizer,
            trainable=trainable,
        )
        if not sparse_lookup:
            return tf.reduce_mean(tf.nn.embedding_lookup(table, ids), 1)
        words = ids if is_sparse else tf.sparse.from_dense(ids)
        return tf.nn.safe_embedding_lookup_sparse(table, words, default_id=0)
