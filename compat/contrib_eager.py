"""The saver and the metrics of `tf.contrib.eager`."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


class Saver:
    def __init__(self, var_list: Any) -> None:
        self._saver = tf.compat.v1.train.Saver(var_list)

    def save(self, file_prefix: str, global_step: Any = None) -> Any:
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: str) -> None:
        self._saver.restore(None, file_prefix)


class Mean:
    """Each call adds its values, and returns what it was given."""

    def __init__(self, name: str | None = None, dtype: Any = tf.float64) -> None:
        self.name, self.dtype = name or type(self).__name__, dtype
        self.numer, self.denom = (tf.Variable(0, False, dtype=dtype) for _ in range(2))

    def init_variables(self) -> None:
        self.numer.assign(0)
        self.denom.assign(0)

    def __call__(self, values: Any, weights: Any = None) -> Any:
        cast = tf.cast(values, self.dtype)
        shares = tf.ones_like(cast) if weights is None else tf.cast(weights, self.dtype)
        self.numer.assign_add(tf.reduce_sum(cast * shares))
        self.denom.assign_add(tf.reduce_sum(shares))
        return values if weights is None else (values, weights)

    def result(self, write_summary: bool = True) -> Any:
        return self.numer / self.denom


class Accuracy(Mean):
    def __call__(self, labels: Any, predictions: Any, weights: Any = None) -> Any:  # type: ignore[override]
        tf.debugging.assert_equal(tf.shape(labels), tf.shape(predictions))
        super().__call__(tf.equal(labels, predictions), weights)
        return (labels, predictions) if weights is None else (labels, predictions, weights)
