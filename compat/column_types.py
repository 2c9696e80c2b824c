"""The feature columns of `tf.contrib.layers`. They also work where `tf.feature_column`'s do.

A model takes its columns in the order of their `key`, which starts with the class's name and goes
on with the fields. So old checkpoints depend on both.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import tensorflow as tf
import tf_slim as slim
from tensorflow.python.feature_column import feature_column as core
from tensorflow.python.ops import lookup_ops
from tf_slim.layers.layers import _inner_flatten
from tf_slim.layers.sparse_ops import dense_to_sparse_tensor

from .contrib_embeddings import safe_embedding_lookup_sparse, scattered_embedding_lookup_sparse
from .contrib_feature_cross import sparse_feature_cross
from .op_count import counted_as

v1 = tf.compat.v1
_column = dataclass(frozen=True)


class Column(core._FeatureColumn):  # type: ignore[misc]
    """`_transform_feature` takes what it needs from `inputs`, by a name or by another column."""

    _NOT_IN_KEY = ""
    ckpt_to_load_from: Any
    tensor_name_in_ckpt: Any

    @property
    def parents(self) -> tuple[Any, ...]:
        return ()

    @property
    def config(self) -> dict[str, Any]:
        """How to parse its features."""
        return {name: spec for parent in self.parents for name, spec in parent.config.items()}

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        return self.config

    @property
    def key(self) -> str:
        if not self._NOT_IN_KEY:
            return repr(self)
        names = (each.name for each in fields(self) if each.name != self._NOT_IN_KEY)
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)}' for n in names)})"

    def insert_transformed_feature(self, columns_to_tensors: dict[Any, Any]) -> None:
        Transformed(columns_to_tensors).get(self)

    def shards_of(self, table: Any) -> list[Any]:
        """The parts of its weights, set to start from a checkpoint if it names one."""
        parts = shards(table)
        if path := getattr(self, "ckpt_to_load_from", None):
            target = parts if len(parts) > 1 else parts[0]
            v1.train.init_from_checkpoint(path, {self.tensor_name_in_ckpt: target})
        return parts


def shards(table: Any) -> list[Any]:
    return [table] if isinstance(table, tf.Variable) else list(table)


@dataclass
class Transformed:
    """The features, among which each column's tensors are kept once they are made."""

    tensors: dict[Any, Any]

    def get(self, key: Any) -> Any:
        if key not in self.tensors:
            if isinstance(key, str):
                raise ValueError(f"The features have no {key!r}.")
            self.tensors[key] = key._transform_feature(self)
        return self.tensors[key]

    transform = get


def with_rank(values: Any, rank: int) -> Any:
    known = values.shape.rank
    if known is not None and known < rank - 1:
        raise ValueError(f"A feature of rank {known} cannot give an input of rank {rank}.")
    if known == rank - 1:
        if isinstance(values, tf.SparseTensor):
            return tf.sparse.reshape(values, tf.concat([values.dense_shape, [1]], 0))
        return tf.expand_dims(values, -1)
    return values if known == rank else _inner_flatten(values, rank)


class Categorical(Column, core._CategoricalColumn):  # type: ignore[misc]
    """Gives ids below `length`, and perhaps weights."""

    def id_tensor(self, transformed: Any) -> Any:
        return transformed

    def weight_tensor(self, transformed: Any) -> Any:
        return None

    @property
    def _num_buckets(self) -> Any:
        return self.length

    def _get_sparse_tensors(self, inputs: Any, *_: Any, **__: Any) -> Any:
        transformed = inputs.get(self)
        return self.IdWeightPair(self.id_tensor(transformed), self.weight_tensor(transformed))


class Dense(Column, core._DenseColumn):  # type: ignore[misc]
    """Can be the input of a network."""

    def dense(self, transformed: Any, collections: Any, trainable: Any, rank: int) -> Any:
        raise NotImplementedError

    @property
    def _variable_shape(self) -> Any:
        return tf.TensorShape([self.dimension])

    def _get_dense_tensor(
        self, inputs: Any, weight_collections: Any = None, trainable: Any = None
    ) -> Any:
        return self.dense(inputs.get(self), weight_collections, trainable, 2)


class _SparseIdLookupConfig(NamedTuple):
    vocabulary_file: Any = None
    keys: Any = None
    num_oov_buckets: int = 0
    vocab_size: Any = None
    default_value: int = -1


@_column
class _SparseColumn(Categorical):
    column_name: str
    is_integerized: bool = False
    bucket_size: Any = None
    lookup_config: Any = None
    combiner: str = "sum"
    dtype: Any = tf.string

    def __post_init__(self) -> None:
        if not (self.dtype.is_integer or (self.dtype == tf.string and not self.is_integerized)):
            raise ValueError(f"{self.name} cannot have the dtype {self.dtype}.")
        if not self.lookup_config and (self.bucket_size or 0) < 1:
            raise ValueError(f"{self.name} needs a bucket_size of at least 1.")

    @property
    def name(self) -> str:
        return self.column_name

    @property
    def length(self) -> Any:
        lookup = self.lookup_config
        return lookup.vocab_size + lookup.num_oov_buckets if lookup else self.bucket_size

    @property
    def config(self) -> dict[str, Any]:
        return {self.name: tf.io.VarLenFeature(self.dtype)}

    def _transform_feature(self, inputs: Any) -> Any:
        values = inputs.get(self.name)
        if not isinstance(values, tf.SparseTensor):
            missing = "" if values.dtype == tf.string else -1
            values = dense_to_sparse_tensor(with_rank(values, 2), missing)
        return self._ids(values)

    def _as_text(self, sparse: Any) -> Any:
        return (
            _with_values(sparse, tf.as_string(sparse.values)) if self.dtype.is_integer else sparse
        )


def _with_values(sparse: Any, values: Any) -> Any:
    return tf.SparseTensor(sparse.indices, values, sparse.dense_shape)


class _SparseColumnIntegerized(_SparseColumn):
    def _ids(self, sparse: Any) -> Any:
        return _with_values(sparse, tf.math.floormod(sparse.values, self.bucket_size))


@_column
class _SparseColumnHashed(_SparseColumn):
    hash_keys: Any = field(default=None, repr=False, compare=False)

    def _ids(self, sparse: Any) -> Any:
        texts, size = self._as_text(sparse).values, self.bucket_size
        if not self.hash_keys:
            return _with_values(sparse, tf.strings.to_hash_bucket_fast(texts, size))
        each = (tf.strings.to_hash_bucket_strong(texts, size, key) for key in self.hash_keys)
        return tf.sparse.concat(1, [_with_values(sparse, ids) for ids in each])


class _SparseColumnKeys(_SparseColumn):
    def _ids(self, sparse: Any) -> Any:
        keys, default = self.lookup_config.keys, self.lookup_config.default_value
        table = lookup_ops.index_table_from_tensor(
            keys, 0, default, dtype=self.dtype, name="lookup"
        )
        return table.lookup(sparse)


class _SparseColumnVocabulary(_SparseColumn):
    def _ids(self, sparse: Any) -> Any:
        path, _, others, size, default = self.lookup_config
        texts, name = self._as_text(sparse), f"{self.name}_lookup"
        return lookup_ops.index_table_from_file(path, others, size, default, name=name).lookup(
            texts
        )


class _OnIds:
    """A column that is made of another's ids."""

    sparse_id_column: Any

    @property
    def parents(self) -> tuple[Any, ...]:
        return (self.sparse_id_column,)

    @property
    def length(self) -> Any:
        return self.sparse_id_column.length

    def _transform_feature(self, inputs: Any) -> Any:
        return inputs.get(self.sparse_id_column)

    def _flat_ids_and_weights(self, transformed: Any, rank: int) -> tuple[Any, Any]:
        source = self.sparse_id_column
        return _inner_flatten(source.id_tensor(transformed), rank), source.weight_tensor(
            transformed
        )


@_column
class _WeightedSparseColumn(_OnIds, Categorical):
    sparse_id_column: Any
    weight_column_name: str
    dtype: Any

    name = property(
        lambda self: f"{self.sparse_id_column.name}_weighted_by_{self.weight_column_name}"
    )
    combiner = property(lambda self: self.sparse_id_column.combiner)
    lookup_config = property(lambda self: self.sparse_id_column.lookup_config)

    @property
    def config(self) -> dict[str, Any]:
        return {**super().config, self.weight_column_name: tf.io.VarLenFeature(self.dtype)}

    def _transform_feature(self, inputs: Any) -> Any:
        ids, weights = inputs.get(self.sparse_id_column), inputs.get(self.weight_column_name)
        if not isinstance(weights, tf.SparseTensor):
            weights = dense_to_sparse_tensor(weights)
        return ids, weights if self.dtype.is_floating else tf.cast(weights, tf.float32)

    def id_tensor(self, transformed: Any) -> Any:
        return transformed[0]

    def weight_tensor(self, transformed: Any) -> Any:
        return transformed[1]


@_column
class _OneHotColumn(_OnIds, Dense):
    sparse_id_column: Any

    name = property(lambda self: f"{self.sparse_id_column.name}_one_hot")
    dimension = property(lambda self: self.length)

    def dense(self, transformed: Any, collections: Any, trainable: Any, rank: int) -> Any:
        ids, weights = self._flat_ids_and_weights(transformed, rank)
        if weights is None:
            marks = tf.one_hot(v1.sparse_tensor_to_dense(ids, -1), self.length, 1.0, 0.0)
            return tf.reduce_sum(marks, [rank - 1])
        merged = v1.sparse_merge(ids, weights, self.length)
        # Unknown values have the id -1, which the slice leaves out.
        known = tf.sparse.slice(merged, v1.zeros_like(merged.dense_shape), merged.dense_shape)
        table = v1.sparse_tensor_to_dense(known)
        return tf.reshape(table, tf.concat([tf.shape(table)[:-1], [self.length]], 0))


@_column
class _EmbeddingColumn(_OnIds, Dense):
    _NOT_IN_KEY = "initializer"
    sparse_id_column: Any
    dimension: int
    combiner: str
    initializer: Any
    ckpt_to_load_from: Any
    tensor_name_in_ckpt: Any
    shared_embedding_name: Any
    shared_vocab_size: Any
    max_norm: Any
    trainable: bool

    @property
    def name(self) -> str:
        return (
            f"{self.sparse_id_column.name}{'_shared' * bool(self.shared_embedding_name)}_embedding"
        )

    def dense(self, transformed: Any, collections: Any, trainable: Any, rank: int) -> Any:
        ids, weights = self._flat_ids_and_weights(transformed, rank)
        weights = None if weights is None else _inner_flatten(weights, rank)
        name, shape = self.shared_embedding_name, [self.length, self.dimension]
        made = v1.get_collection_ref(f"SHARED_EMBEDDING_COLLECTION_{name.upper()}") if name else []
        if not made:
            options = {"trainable": trainable and self.trainable, "collections": collections}
            made.append(
                slim.model_variable(
                    name or "weights", shape, initializer=self.initializer, **options
                )
            )
        made[0].get_shape().assert_is_compatible_with(shape)
        return safe_embedding_lookup_sparse(
            self.shards_of(made[0]), ids, weights, self.combiner,
            name=f"{self.name}weights", max_norm=self.max_norm,
        )  # fmt: skip


@_column
class _ScatteredEmbeddingColumn(Dense):
    _NOT_IN_KEY = "initializer"
    column_name: str
    size: int
    dimension: int
    hash_key: int
    combiner: str
    initializer: Any

    name = property(lambda self: f"{self.column_name}_scattered_embedding")
    config = property(lambda self: {self.column_name: tf.io.VarLenFeature(tf.string)})

    def _transform_feature(self, inputs: Any) -> Any:
        return inputs.get(self.column_name)

    def dense(self, transformed: Any, collections: Any, trainable: Any, rank: int) -> Any:
        values = _inner_flatten(transformed, rank)
        options = {"trainable": trainable, "collections": collections}
        table = slim.model_variable("weights", [self.size], initializer=self.initializer, **options)
        return scattered_embedding_lookup_sparse(
            table, values, self.dimension, self.combiner, name="lookup", hash_key=self.hash_key
        )


@_column
class _RealValuedColumn(Dense):
    _NOT_IN_KEY = "normalizer"
    column_name: str
    dimension: int
    default_value: Any
    dtype: Any
    normalizer: Any

    name = property(lambda self: self.column_name)
    normalizer_fn = property(lambda self: self.normalizer)

    @property
    def config(self) -> dict[str, Any]:
        default = self.default_value and list(self.default_value)
        return {self.name: tf.io.FixedLenFeature([self.dimension], self.dtype, default)}

    def _transform_feature(self, inputs: Any) -> Any:
        values = inputs.get(self.name)
        return tf.cast(self.normalizer(values) if self.normalizer else values, tf.float32)

    def dense(self, transformed: Any, collections: Any, trainable: Any, rank: int) -> Any:
        return with_rank(transformed, rank)


@_column
class _RealValuedVarLenColumn(Dense):
    """Any number of values in an example: sparse, or padded with the default."""

    _NOT_IN_KEY = "normalizer"
    column_name: str
    default_value: Any = None
    dtype: Any = tf.float32
    normalizer: Any = None
    is_sparse: bool = False

    name = property(lambda self: self.column_name)

    @property
    def config(self) -> dict[str, Any]:
        if self.is_sparse:
            return {self.name: tf.io.VarLenFeature(self.dtype)}
        padding = (
            None if self.default_value is None else self.dtype.as_numpy_dtype(self.default_value)
        )
        return {self.name: tf.io.FixedLenSequenceFeature([], self.dtype, True, padding)}

    def _transform_feature(self, inputs: Any) -> Any:
        values, normalize = inputs.get(self.name), self.normalizer or (lambda same: same)
        normal = (
            _with_values(values, normalize(values.values)) if self.is_sparse else normalize(values)
        )
        return tf.cast(normal, tf.float32)

    def dense(self, transformed: Any, collections: Any, trainable: Any, rank: int) -> Any:
        if self.is_sparse:
            raise ValueError(f"{self.name} is sparse, and cannot be the input of a layer.")
        return with_rank(transformed, rank)


@_column
class _BucketizedColumn(Categorical, Dense):
    source_column: Any
    boundaries: tuple[float, ...]

    combiner = "sum"
    name = property(lambda self: f"{self.source_column.name}_bucketized")
    parents = property(lambda self: (self.source_column,))
    length = property(lambda self: len(self.boundaries) + 1)
    dimension = _num_buckets = property(lambda self: self.length * self.source_column.dimension)

    def _transform_feature(self, inputs: Any) -> Any:
        values = inputs.get(self.source_column)
        return tf.raw_ops.Bucketize(input=values, boundaries=self.boundaries, name="bucketize")

    def id_tensor(self, transformed: Any) -> Any:
        """Each component of the source has ids of its own."""
        width, rows = self.source_column.dimension, tf.shape(transformed)[0]
        if width > 1:
            row = tf.reshape(tf.tile(tf.expand_dims(tf.range(0, rows), 1), [1, width]), [-1])
            place = tf.tile(tf.range(0, width), [rows])
            ids = tf.reshape(transformed, [-1]) + self.length * place
        else:
            row, place = tf.range(0, rows), tf.zeros([rows], tf.int32)
            ids = tf.reshape(transformed, [-1])
        indices = tf.cast(v1.transpose(tf.stack([row, place])), tf.int64)
        return tf.SparseTensor(indices, ids, tf.cast(tf.stack([rows, width]), tf.int64))

    def dense(self, transformed: Any, collections: Any, trainable: Any, rank: int) -> Any:
        marks = tf.one_hot(tf.cast(transformed, tf.int64), self.length, 1.0, 0.0)
        return tf.reshape(marks, [-1, self.dimension])


@_column
class _CrossedColumn(Categorical):
    columns: tuple[Any, ...]
    hash_bucket_size: int
    hash_key: Any
    combiner: str
    ckpt_to_load_from: Any
    tensor_name_in_ckpt: Any

    name = property(lambda self: "_X_".join(column.name for column in self.columns))
    parents = property(lambda self: self.columns)
    length = property(lambda self: self.hash_bucket_size)

    def _factors(self, inputs: Any) -> list[Any]:
        """A sparse column is crossed by its raw values, not by its ids."""
        factors = []
        for column in self.columns:
            if isinstance(column, _CrossedColumn):
                factors += column._factors(inputs)
            elif isinstance(column, _SparseColumn):
                factors.append(inputs.get(column.name))
            else:
                factors.append(column.id_tensor(inputs.get(column)))
        return factors

    def _transform_feature(self, inputs: Any) -> Any:
        factors = self._factors(inputs)
        casts = sum(factor.dtype not in (tf.int64, tf.string) for factor in factors)
        with counted_as(1 + casts):
            return sparse_feature_cross(factors, True, self.length, "cross", self.hash_key)
