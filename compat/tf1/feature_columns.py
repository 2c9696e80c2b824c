"""Feature columns and sparse lookups build TF 1.15's ops, so that seeds give its weights."""

from typing import Any
from unittest import mock

import tensorflow as tf
from tensorflow.python.compat import compat
from tensorflow.python.feature_column import feature_column, feature_column_v2
from tensorflow.python.ops import embedding_ops

from ..op_count import count_more, counted_as
from .patching import wrap_in_graphs

USED_BY = (
    "tf.feature_column",
    "tf.nn.embedding_lookup_sparse",
    "tf.nn.safe_embedding_lookup_sparse",
    "tfmigrate_compat.contrib_columns",
    "tfmigrate_compat.contrib_embeddings",
)
v1 = tf.compat.v1


def _lookup(call: Any, sp_weights: Any, **_: Any) -> Any:
    """A lookup without weights now has a newer way, which gathers no distinct rows first."""
    count_more(sp_weights is None)  # A cast of the rows' numbers.
    with mock.patch.object(compat, "forward_compatible", lambda *_: False):
        return call()


def _checked_ids(call: Any, self: Any, **_: Any) -> Any:
    """Without a default, an id out of range was an error. Now it counts as no value."""
    ids = call()
    if self.default_value is not None:
        return ids
    with counted_as(38):
        is_valid = tf.reduce_all((ids.values >= 0) & (ids.values < self.num_buckets))
        text = f"The ids of {self.name} must be from 0 to {self.num_buckets - 1}:"
        with tf.control_dependencies([tf.Assert(is_valid, [text, ids.values])]):
            return tf.SparseTensor(ids.indices, tf.identity(ids.values), ids.dense_shape)


def _linear_model(call: Any, **_: Any) -> Any:
    """Its weights were resource variables."""
    # Entering the scope anew would make it forget that `linear_model` is taken.
    with mock.patch.object(v1.get_variable_scope(), "_use_resource", True):
        return call()


def restore() -> None:
    wrap_in_graphs(embedding_ops, "embedding_lookup_sparse", _lookup)
    wrap_in_graphs(feature_column, "linear_model", _linear_model)
    identity = feature_column_v2.IdentityCategoricalColumn
    wrap_in_graphs(identity, "_transform_input_tensor", _checked_ids)
