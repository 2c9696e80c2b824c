"""`sequence_input_layer`, for the sequence columns that `tf.feature_column` has taken over."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.feature_column import feature_column, feature_column_v2

_v1 = tf.compat.v1


def sequence_input_layer(
    features: Any, feature_columns: Any, weight_collections: Any = None, trainable: bool = True
) -> tuple[Any, Any]:
    """Returns the columns side by side, as [batch, step, width], and each sequence's length."""
    inputs, parts, lengths = feature_column._LazyBuilder(features), [], []
    with _v1.variable_scope(None, "sequence_input_layer"):
        for column in sorted(feature_columns, key=lambda column: column.name):
            with _v1.variable_scope(None, column.name):
                if hasattr(column, "_get_sequence_dense_tensor"):
                    steps, length = column._get_sequence_dense_tensor(
                        inputs, weight_collections, trainable
                    )
                    width = column._variable_shape.num_elements()
                elif isinstance(column, feature_column_v2.SequenceDenseColumn):
                    cache = feature_column_v2.FeatureTransformationCache(features)
                    steps, length = column.get_sequence_dense_tensor(cache, None)
                    width = column.variable_shape.num_elements()
                else:
                    raise ValueError(f"{column.name} is no dense column of sequences.")
                shape = tf.shape(steps)
                parts.append(tf.reshape(steps, [shape[0], shape[1], width]))
                lengths.append(length)
        with tf.control_dependencies([_v1.assert_equal(lengths[0], n) for n in lengths[1:]]):
            length = tf.identity(lengths[0]) if lengths[1:] else lengths[0]
        return tf.concat(parts, -1), length
