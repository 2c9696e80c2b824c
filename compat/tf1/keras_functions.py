"""Functions of Keras whose results have changed."""

from importlib.util import find_spec
from typing import Any

import tensorflow as tf

from ..op_count import uncounted
from .patching import wrap


def _batch_dot(original: Any, x: Any, y: Any, axes: Any = None) -> Any:
    """Above three axes it was a matrix product. Now only the first axis is the batch."""
    ranks = len(x.shape), len(y.shape)
    rank, missing = max(ranks), abs(ranks[0] - ranks[1])
    if rank <= 3:
        return original(x, y, axes)
    if axes is None or isinstance(axes, int):
        axes = (ranks[0] - 1, ranks[1] - 2) if axes is None else (axes, axes)
    x, y = (v if len(v.shape) == rank else v[(..., *[None] * missing)] for v in (x, y))
    product = tf.matmul(x, y, adjoint_a=axes[0] != rank - 1, adjoint_b=axes[1] == rank - 1)
    first = sum(ranks) - 3 if ranks[0] > ranks[1] else ranks[0] - 1
    return tf.squeeze(product, list(range(first, first + missing))) if missing else product


def _ctc_decode(original: Any, *args: Any, **kwargs: Any) -> Any:
    """A path was padded to the longest in its batch, and not to the number of steps."""
    paths, log_probabilities = original(*args, **kwargs)
    with uncounted():
        longest = (tf.math.count_nonzero(tf.reduce_any(path >= 0, 0)) for path in paths)
        return [path[:, : next(longest)] for path in paths], log_probabilities


def _huber(original: Any, y_true: Any, y_pred: Any, delta: Any = 1.0) -> Any:
    """It gave a loss for each element, and not their mean along the last axis."""
    with uncounted():
        y_true, y_pred = tf.expand_dims(y_true, -1), tf.expand_dims(y_pred, -1)
    return original(y_true, y_pred, delta)


def _softmax(original: Any, x: Any, axis: Any = -1) -> Any:
    """For a matrix it took no notice of `axis`."""
    return original(x, -1 if tf.is_tensor(x) and x.shape.rank == 2 else axis)


def restore() -> None:
    if find_spec("tf_keras"):
        from tf_keras.src import activations, backend, losses

        wrap(backend, "batch_dot", _batch_dot)
        wrap(backend, "ctc_decode", _ctc_decode)
        wrap(losses, "huber", _huber)
        wrap(activations, "softmax", _softmax)
