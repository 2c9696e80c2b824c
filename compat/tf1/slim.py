"""Makes tf-slim 1.1.0 work on current TensorFlow.

tf-slim calls private names that have moved. Each is put back where it is missing, and only there.
"""

import importlib.util

import tensorflow as tf
from tensorflow.python.framework import ops
from tensorflow.python.layers import normalization
from tensorflow.python.ops import array_ops, control_flow_ops, variable_scope
from tensorflow.python.util.lazy_loader import LazyLoader

_MOVED = (
    (array_ops, "stack", tf.stack),
    (array_ops, "unstack", tf.unstack),
    (control_flow_ops, "Assert", tf.Assert),
    (control_flow_ops, "case", tf.compat.v1.case),
    (control_flow_ops, "cond", tf.compat.v1.cond),
    (control_flow_ops, "while_loop", tf.compat.v1.while_loop),
    (ops, "IndexedSlices", tf.IndexedSlices),
    (ops, "Tensor", tf.Tensor),
    (variable_scope, "variable", tf.compat.v1.Variable),
)


def restore() -> None:
    for module, name, successor in _MOVED:
        if not hasattr(module, name):
            setattr(module, name, successor)

    # TensorFlow looks for batch normalization where tf-keras no longer keeps it.
    if "BatchNormalization" not in vars(normalization) and importlib.util.find_spec("tf_keras"):
        normalization.normalization = LazyLoader(
            "normalization", vars(normalization), "tf_keras.src.legacy_tf_layers.normalization"
        )
