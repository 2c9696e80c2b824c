"""The losses and metrics of standalone Keras that tf-keras lacks or computes in another way."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tf_keras.src import backend, losses, metrics

from . import backend as old_backend
from . import release


def _changed_in_2_3(newer: Any) -> Callable[[Any], Any]:
    """Marks the function of the earlier versions. Since 2.3, tf-keras's holds."""

    def decorate(older: Any) -> Any:
        def measure(y_true: Any, y_pred: Any, *args: Any, **kwargs: Any) -> Any:
            return (older if release.is_before(2, 3) else newer)(y_true, y_pred, *args, **kwargs)

        measure.__name__ = measure.__qualname__ = older.__name__
        return measure

    return decorate


@_changed_in_2_3(losses.categorical_crossentropy)
def categorical_crossentropy(y_true: Any, y_pred: Any) -> Any:
    return old_backend.categorical_crossentropy(y_true, y_pred)


@_changed_in_2_3(losses.sparse_categorical_crossentropy)
def sparse_categorical_crossentropy(y_true: Any, y_pred: Any) -> Any:
    return old_backend.sparse_categorical_crossentropy(y_true, y_pred)


@_changed_in_2_3(losses.binary_crossentropy)
def binary_crossentropy(y_true: Any, y_pred: Any) -> Any:
    return backend.mean(old_backend.binary_crossentropy(y_true, y_pred), -1)


@_changed_in_2_3(losses.hinge)
def hinge(y_true: Any, y_pred: Any) -> Any:
    """A label of 0 was not read as -1."""
    return backend.mean(tf.maximum(1 - y_true * y_pred, 0), -1)


@_changed_in_2_3(losses.squared_hinge)
def squared_hinge(y_true: Any, y_pred: Any) -> Any:
    return backend.mean(tf.square(tf.maximum(1 - y_true * y_pred, 0)), -1)


def cosine_proximity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    return losses.cosine_similarity(y_true, y_pred, axis)


@_changed_in_2_3(metrics.binary_accuracy)
def binary_accuracy(y_true: Any, y_pred: Any) -> Any:
    return backend.mean(tf.equal(y_true, tf.round(y_pred)), -1)


@_changed_in_2_3(metrics.top_k_categorical_accuracy)
def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    return backend.mean(metrics.top_k_categorical_accuracy(y_true, y_pred, k), -1)


@_changed_in_2_3(metrics.sparse_top_k_categorical_accuracy)
def sparse_top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    return backend.mean(metrics.sparse_top_k_categorical_accuracy(y_true, y_pred, k), -1)


def _cosine_metric(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    """It changed its sign in 2.3."""
    return cosine_proximity(y_true, y_pred, axis) * (1 if release.is_before(2, 3) else -1)


def _by_name(*functions: Any) -> dict[str, Any]:
    return {function.__name__: function for function in functions}


_cosine_metric.__name__ = cosine_proximity.__name__
_COSINES = "cosine", "cosine_proximity", "cosine_similarity"
_ENTROPIES = binary_crossentropy, categorical_crossentropy, sparse_categorical_crossentropy
_SHARED = {
    **_by_name(*_ENTROPIES, hinge, squared_hinge),
    "categorical_hinge": losses.categorical_hinge,
}
LOSSES = {**_SHARED, **dict.fromkeys(_COSINES, cosine_proximity), "huber_loss": losses.huber}
METRICS = {
    **_SHARED,
    **dict.fromkeys(_COSINES, _cosine_metric),
    **_by_name(binary_accuracy, top_k_categorical_accuracy, sparse_top_k_categorical_accuracy),
}
