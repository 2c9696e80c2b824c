"""Backend functions and activations whose results have changed."""

from typing import Any

import tensorflow as tf
from tf_keras.src import activations, backend

from ...op_count import uncounted
from ..patching import copy_of, wrap

newer_batch_dot = copy_of(backend.batch_dot)


def _batch_dot(original: Any, x: Any, y: Any, axes: Any = None) -> Any:
    """It was a matrix product of the last two axes. Now only the first axis is the batch."""
    ranks = len(x.shape), len(y.shape)
    rank, missing = max(ranks), abs(ranks[0] - ranks[1])
    if axes is None or isinstance(axes, int):
        axes = (ranks[0] - 1, ranks[1] - 2) if axes is None else (axes, axes)
    if rank == 2:
        products = (x if axes[0] == axes[1] else tf.transpose(x)) * y
        return tf.expand_dims(tf.reduce_sum(products, axes[1]), 1)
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


def _softmax(original: Any, x: Any, axis: Any = -1) -> Any:
    """For a matrix it took no notice of `axis`. Above that it was no op that a loss could undo."""
    if not tf.is_tensor(x) or (x.shape.rank or 0) < 2:
        return original(x, axis)
    if x.shape.rank == 2:
        return original(x)
    powers = tf.exp(x - tf.reduce_max(x, axis, keepdims=True))
    return powers / tf.reduce_sum(powers, axis, keepdims=True)


def _set_learning_phase(_: Any, value: Any) -> None:
    backend.deprecated_internal_set_learning_phase(value)


def _clear_session(original: Any) -> None:
    """It left the session open."""
    backend.set_session(None)
    original()


def restore() -> None:
    wrap(backend, "batch_dot", _batch_dot)
    wrap(backend, "ctc_decode", _ctc_decode)
    wrap(backend, "set_learning_phase", _set_learning_phase)
    wrap(backend, "clear_session", _clear_session)
    wrap(activations, "softmax", _softmax)
