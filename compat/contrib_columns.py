"""The functions of `tf.contrib.layers` that make feature columns, and layers from them."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
import tf_slim as slim

from . import column_types as types
from .contrib_embeddings import safe_embedding_lookup_sparse

_v1 = tf.compat.v1


def sparse_column_with_integerized_feature(
    column_name: str, bucket_size: int, combiner: str = "sum", dtype: Any = tf.int64
) -> Any:
    return types._SparseColumnIntegerized(column_name, True, bucket_size, None, combiner, dtype)


def sparse_column_with_hash_bucket(
    column_name: str,
    hash_bucket_size: int,
    combiner: str = "sum",
    dtype: Any = tf.string,
    hash_keys: Any = None,
) -> Any:
    if hash_keys is not None and np.shape(hash_keys)[1:] != (2,):
        raise ValueError("hash_keys must be a list of pairs of integers.")
    return types._SparseColumnHashed(
        column_name, False, hash_bucket_size, None, combiner, dtype, hash_keys
    )


def sparse_column_with_keys(
    column_name: str,
    keys: Any,
    default_value: int = -1,
    combiner: str = "sum",
    dtype: Any = tf.string,
) -> Any:
    keys = tuple(keys)
    lookup = types._SparseIdLookupConfig(None, keys, 0, len(keys), default_value)
    return types._SparseColumnKeys(column_name, False, None, lookup, combiner, dtype)


def sparse_column_with_vocabulary_file(
    column_name: str,
    vocabulary_file: str,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    combiner: str = "sum",
    dtype: Any = tf.string,
) -> Any:
    if vocab_size is None:
        raise ValueError(f"{column_name} needs a vocab_size.")
    lookup = types._SparseIdLookupConfig(
        vocabulary_file, None, num_oov_buckets, vocab_size, default_value
    )
    return types._SparseColumnVocabulary(column_name, False, None, lookup, combiner, dtype)


def weighted_sparse_column(
    sparse_id_column: Any, weight_column_name: str, dtype: Any = tf.float32
) -> Any:
    return types._WeightedSparseColumn(sparse_id_column, weight_column_name, _numeric(dtype))


def one_hot_column(sparse_id_column: Any) -> Any:
    return types._OneHotColumn(sparse_id_column)


def embedding_column(
    sparse_id_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: float | None = None,
    trainable: bool = True,
) -> Any:
    return shared_embedding_columns(
        [sparse_id_column], dimension, combiner, None, initializer,
        ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable,
    )[0]  # fmt: skip


def shared_embedding_columns(
    sparse_id_columns: Any,
    dimension: int,
    combiner: str = "mean",
    shared_embedding_name: str | None = None,
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: float | None = None,
    trainable: bool = True,
) -> Any:
    first, *others = sparse_id_columns
    for other in others:
        lookups = first.lookup_config, other.lookup_config
        if other.length != first.length or (all(lookups) and lookups[0] != lookups[1]):
            raise ValueError(f"{first.name} and {other.name} have different ids.")
    if others and not shared_embedding_name:
        ranked = ((isinstance(c, types._WeightedSparseColumn), c.name) for c in sparse_id_columns)
        names = [name for _, name in sorted(ranked)]
        rest = [f"plus_{len(names) - 3}_others"] if len(names) > 3 else []
        shared_embedding_name = "_".join([*names[:3], *rest, "shared_embedding"])
    start = _initializer(initializer, 1 / math.sqrt(first.length))
    saved = _saved_as(ckpt_to_load_from, tensor_name_in_ckpt)
    sharing = shared_embedding_name, first.length if others else None
    made = [
        types._EmbeddingColumn(
            ids, dimension, combiner, start, *saved, *sharing, max_norm, trainable
        )
        for ids in sparse_id_columns
    ]
    return tuple(made) if others else made


def scattered_embedding_column(
    column_name: str,
    size: int,
    dimension: int,
    hash_key: int,
    combiner: str = "mean",
    initializer: Any = None,
) -> Any:
    start = _initializer(initializer, 0.1)
    return types._ScatteredEmbeddingColumn(column_name, size, dimension, hash_key, combiner, start)


def real_valued_column(
    column_name: str,
    dimension: int = 1,
    default_value: Any = None,
    dtype: Any = tf.float32,
    normalizer: Any = None,
) -> Any:
    if dimension < 1:
        raise ValueError(f"The dimension of {column_name} must be positive.")
    if default_value is not None:
        values = default_value if isinstance(default_value, list) else [default_value] * dimension
        if len(values) != dimension:
            raise ValueError(f"{column_name} needs {dimension} default values.")
        if not all(isinstance(v, (int, float) if dtype.is_floating else int) for v in values):
            raise TypeError(f"The default {default_value!r} is no {dtype.name}.")
        default_value = tuple(map(float if dtype.is_floating else int, values))
    return types._RealValuedColumn(
        column_name, dimension, default_value, _numeric(dtype), normalizer
    )


def bucketized_column(source_column: Any, boundaries: Any) -> Any:
    if not isinstance(source_column, types._RealValuedColumn):
        raise TypeError(f"Only a real-valued column can be bucketized, not {source_column}.")
    if not boundaries or list(boundaries) != sorted(boundaries):
        raise ValueError(f"The boundaries must be a sorted list, not {boundaries}.")
    return types._BucketizedColumn(source_column, tuple(dict.fromkeys(boundaries)))


def crossed_column(
    columns: Any,
    hash_bucket_size: int,
    combiner: str = "sum",
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    hash_key: int | None = None,
) -> Any:
    crossable = types._SparseColumn, types._BucketizedColumn, types._CrossedColumn
    if not all(isinstance(column, crossable) for column in columns):
        raise TypeError("Only sparse, bucketized and crossed columns can be crossed.")
    if min(len(columns), hash_bucket_size) < 2:
        raise ValueError("A cross needs at least two columns and two buckets.")
    ordered = tuple(sorted(columns, key=lambda column: column.name))
    saved = _saved_as(ckpt_to_load_from, tensor_name_in_ckpt)
    return types._CrossedColumn(ordered, hash_bucket_size, hash_key, combiner, *saved)


def _numeric(dtype: Any) -> Any:
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"{dtype.name} is no type of numbers.")
    return dtype


def _initializer(given: Any, deviation: float) -> Any:
    if not (given is None or callable(given)):
        raise ValueError(f"The initializer must be callable, not {given!r}.")
    return given or _v1.truncated_normal_initializer(0.0, deviation)


def _saved_as(path: str | None, name: str | None) -> tuple[Any, Any]:
    if (path is None) != (name is None):
        raise ValueError("ckpt_to_load_from and tensor_name_in_ckpt go together.")
    return path, name


def infer_real_valued_columns(features: Any) -> list[Any]:
    named = features if isinstance(features, dict) else {"": features}
    if any(isinstance(tensor, tf.SparseTensor) for tensor in named.values()):
        raise ValueError("No column can be inferred for a SparseTensor.")
    return [
        real_valued_column(name, math.prod(tensor.shape.as_list()[1:]), dtype=tensor.dtype)
        for name, tensor in named.items()
    ]


def check_feature_columns(feature_columns: Any) -> None:
    if isinstance(feature_columns, dict):
        raise ValueError("feature_columns must be a list or a set, not a dict.")
    keys = [column.key for column in feature_columns]
    if len(set(keys)) < len(keys):
        raise ValueError("Two of the feature columns are the same.")


def _in_order(columns: Any) -> list[Any]:
    check_feature_columns(columns)
    return sorted(columns, key=lambda column: column.key)


def create_feature_spec_for_parsing(feature_columns: Any) -> dict[str, Any]:
    columns = feature_columns.values() if isinstance(feature_columns, dict) else feature_columns
    return {name: spec for column in columns for name, spec in column._parse_example_spec.items()}


def make_place_holder_tensors_for_base_features(feature_columns: Any) -> dict[str, Any]:
    return {
        name: _v1.sparse_placeholder(spec.dtype, name=f"Placeholder_{name}")
        if isinstance(spec, tf.io.VarLenFeature)
        else _v1.placeholder(spec.dtype, [None, *spec.shape], f"Placeholder_{name}")
        for name, spec in create_feature_spec_for_parsing(feature_columns).items()
    }


def transform_features(features: Any, feature_columns: Any) -> dict[Any, Any]:
    inputs = types.Transformed(dict(features))
    return {column: inputs.get(column) for column in _in_order(feature_columns)}


def parse_feature_columns_from_examples(
    serialized: Any, feature_columns: Any, name: str | None = None, example_names: Any = None
) -> Any:
    spec = create_feature_spec_for_parsing(feature_columns)
    tensors = _v1.parse_example(serialized, spec, name, example_names)
    for column in _in_order(feature_columns):
        column.insert_transformed_feature(tensors)
    return tensors


def parse_feature_columns_from_sequence_examples(
    serialized: Any,
    context_feature_columns: Any,
    sequence_feature_columns: Any,
    name: str | None = None,
    example_name: Any = None,
) -> Any:
    steps = create_feature_spec_for_parsing(sequence_feature_columns or ())
    for key, spec in steps.items():
        if isinstance(spec, tf.io.FixedLenFeature):
            may_lack = spec.default_value is not None
            steps[key] = tf.io.FixedLenSequenceFeature(spec.shape, spec.dtype, may_lack)
    context = create_feature_spec_for_parsing(context_feature_columns or ())
    one = tf.reshape(serialized, [])
    return tf.io.parse_single_sequence_example(one, context, steps, example_name, name)


def _input_layer(
    rank: int, features: Any, columns: Any, collections: Any, trainable: bool, parts: Any
) -> Any:
    inputs, ordered = types.Transformed(dict(features)), _in_order(columns)
    for column in ordered:
        if not isinstance(column, types.Dense):
            raise ValueError(f"A network needs an embedding or one-hot column of {column.name}.")
        with _v1.variable_scope(None, column.name):
            transformed = inputs.get(column)
            if rank == 3:
                transformed = tf.nest.map_structure(partial(types.with_rank, rank=3), transformed)
            parts[column] = column.dense(transformed, collections, trainable, rank)
    return tf.concat([parts[column] for column in ordered], rank - 1)


def input_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    cols_to_outs: dict[Any, Any] | None = None,
) -> Any:
    parts = {} if cols_to_outs is None else cols_to_outs
    with _v1.variable_scope(scope, "input_from_feature_columns"):
        return _input_layer(
            2, columns_to_tensors, feature_columns, weight_collections, trainable, parts
        )


def sequence_input_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    timeless = types._BucketizedColumn, types._CrossedColumn, types._ScatteredEmbeddingColumn
    for column in feature_columns:
        if any(isinstance(each, timeless) for each in (column, *column.parents)):
            raise ValueError(f"{column.name} is of a kind that cannot hold a sequence.")
    with _v1.variable_scope(scope, "sequence_input_from_feature_columns"):
        return _input_layer(
            3, columns_to_tensors, feature_columns, weight_collections, trainable, {}
        )


def _zeros(name: str, shape: list[Any], collections: Any, trainable: bool) -> Any:
    start = _v1.zeros_initializer()
    return slim.model_variable(
        name, shape, initializer=start, trainable=trainable, collections=collections
    )


def weighted_sum_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    num_outputs: int,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[Any, dict[Any, Any], Any]:
    """Returns the sums, each column's weights, and the bias."""
    zeros = partial(_zeros, collections=weight_collections, trainable=trainable)
    inputs, weights, terms = types.Transformed(dict(columns_to_tensors)), {}, []
    with _v1.variable_scope(scope, "weighted_sum_from_feature_columns"):
        for column in _in_order(feature_columns):
            transformed = inputs.get(column)
            with _v1.variable_scope(None, column.name):
                if isinstance(column, types.Categorical):
                    ids, factors = column._get_sparse_tensors(inputs)
                    table = zeros("weights", [column._num_buckets, num_outputs])
                    weights[column] = column.shards_of(table)
                    term = safe_embedding_lookup_sparse(
                        weights[column],
                        ids,
                        factors,
                        column.combiner,
                        name=f"{column.name}_weights",
                    )
                elif isinstance(column, (types._RealValuedColumn, types._RealValuedVarLenColumn)):
                    values = column.dense(transformed, None, trainable, 2)
                    weights[column] = [zeros("weight", [values.shape[1], num_outputs])]
                    term = tf.matmul(values, weights[column][0], name="matmul")
                else:
                    raise ValueError(f"A linear model takes the sparse column, not {column.name}.")
            terms.append(tf.reshape(term, [-1, num_outputs]))
        total, bias = tf.add_n(terms), zeros("bias_weight", [num_outputs])
        return tf.nn.bias_add(total, bias), weights, bias


def joint_weighted_sum_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    num_outputs: int,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[Any, list[Any], Any]:
    """Like `weighted_sum_from_feature_columns`, with all the weights in one table."""
    zeros = partial(_zeros, collections=weight_collections, trainable=trainable)
    inputs, rows, blocks = types.Transformed(dict(columns_to_tensors)), 0, []
    with _v1.variable_scope(scope, "joint_weighted_sum_from_feature_columns"):
        for column in _in_order(feature_columns):
            is_counted = isinstance(column, types.Categorical) and column.combiner == "sum"
            if not is_counted or isinstance(column, types._WeightedSparseColumn):
                raise NotImplementedError(f"{column.name} is no plain sum of sparse ids.")
            ids = column.id_tensor(inputs.get(column))
            blocks.append(tf.SparseTensor(ids.indices, ids.values + rows, ids.dense_shape))
            rows += column._num_buckets
        ids = tf.sparse.concat(1, blocks)
        with _v1.variable_scope(None, "linear_weights"):
            shards = types.shards(zeros("weights", [rows, num_outputs]))
            total = safe_embedding_lookup_sparse(shards, ids, combiner="sum", name="_weights")
        bias = zeros("bias_weight", [num_outputs])
        return tf.nn.bias_add(total, bias), shards, bias
