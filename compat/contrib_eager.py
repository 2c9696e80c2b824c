"""The saver, the metrics and the small helpers of `tf.contrib.eager`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import summary_ops_v2
from tensorflow.python.trackable.base import Trackable

_Keys = tf.compat.v1.GraphKeys


class Saver:
    def __init__(self, var_list: Any) -> None:
        self._saver = tf.compat.v1.train.Saver(var_list)

    def save(self, file_prefix: str, global_step: Any = None) -> Any:
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: str) -> None:
        self._saver.restore(None, file_prefix)


@contextmanager
def restore_variables_on_create(save_path: str | None, map_func: Any = None) -> Iterator[None]:
    """Each variable made inside starts from its value in the checkpoint, if one is given."""
    if not tf.executing_eagerly():
        raise ValueError("restore_variables_on_create needs eager execution.")
    reader = tf.train.load_checkpoint(save_path) if save_path else None

    def create(next_creator: Any, **settings: Any) -> Any:
        variable = next_creator(**settings)
        if reader is not None:
            name = variable.name.removesuffix(":0")
            variable.assign(reader.get_tensor(map_func(name) if map_func else name))
        return variable

    with tf.variable_creator_scope(create):
        yield


def get_optimizer_variables(optimizer: Any) -> Any:
    return optimizer.variables()


def list_devices() -> list[str]:
    return [f"/job:localhost/replica:0/task:0{d.name}" for d in tf.config.list_logical_devices()]


class Metric(Trackable):  # type: ignore[misc]
    """A subclass defines `build`, with `add_variable` in it, and `call` and `result`."""

    def __init__(self, name: str | None = None, use_global_variables: bool = False) -> None:
        name = name or type(self).__name__
        stem = re.sub(r"[^A-Za-z0-9.]", "_", name)
        with tf.compat.v1.variable_scope(stem, use_resource=True, reuse=False) as self._scope:
            self.name = name
        kind = _Keys.GLOBAL_VARIABLES if use_global_variables else _Keys.LOCAL_VARIABLES
        self._collections, self._built = [kind, _Keys.METRIC_VARIABLES], False
        self.variables: list[Any] = []
        self._starts: list[Any] = []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not (self._built or self.variables):
            with tf.init_scope(), tf.compat.v1.variable_scope(self._scope):
                self.build(*args, **kwargs)
        self._built = True
        if tf.executing_eagerly():
            return self.call(*args, **kwargs)
        # In a graph, what it returns must run the updates.
        return tf.function(lambda: self.call(*args, **kwargs), autograph=False)()

    def build(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("A metric defines build().")

    def call(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("A metric defines call().")

    def result(self) -> Any:
        raise NotImplementedError("A metric defines result().")

    def value(self) -> Any:
        return self.result if tf.executing_eagerly() else self.result()

    def add_variable(
        self, name: str, shape: Any = None, dtype: Any = None, initializer: Any = None
    ) -> Any:
        if self._built:
            raise RuntimeError("add_variable() belongs in build().")
        variable = self._add_variable_with_custom_getter(
            *(name, shape, dtype, initializer, tf.compat.v1.get_variable),
            overwrite=True,
            trainable=False,
            collections=None if tf.executing_eagerly() else self._collections,
            use_resource=True,
        )
        self.variables.append(variable)
        self._starts.append(variable.value() if tf.executing_eagerly() else variable.initial_value)
        return variable

    def init_variables(self) -> Any:
        return tf.group([var.assign(start) for var, start in zip(self.variables, self._starts)])

    def aggregate(self, metrics: list[Metric]) -> None:
        if any(type(other) is not type(self) for other in metrics):
            raise TypeError(f"All metrics must be of the class {type(self).__name__}.")
        for own, *others in zip(self.variables, *(other.variables for other in metrics)):
            own.assign_add(tf.add_n(others))


class Mean(Metric):
    """Each call adds its values."""

    def __init__(
        self, name: str | None = None, dtype: Any = tf.float64, use_global_variables: bool = False
    ) -> None:
        super().__init__(name, use_global_variables)
        self.dtype = dtype

    def build(self, *args: Any, **kwargs: Any) -> None:
        zeros = tf.compat.v1.zeros_initializer
        self.numer = self.add_variable("numer", (), self.dtype, zeros)
        self.denom = self.add_variable("denom", (), self.dtype, zeros)

    def call(self, values: Any, weights: Any = None) -> Any:
        cast = tf.cast(values, self.dtype)
        shares = tf.ones_like(cast) if weights is None else tf.cast(weights, self.dtype)
        self.numer.assign_add(tf.reduce_sum(cast * shares))
        self.denom.assign_add(tf.reduce_sum(shares))
        return tf.reduce_sum(values) if weights is None else (cast * shares, shares)

    def result(self, write_summary: Any = True) -> Any:
        mean = self.numer / self.denom
        if tf.get_static_value(write_summary):
            summary_ops_v2.scalar(self.name, mean)
        return mean


class Accuracy(Mean):
    def __init__(self, name: str | None = None, dtype: Any = tf.float64) -> None:
        super().__init__(name, dtype)

    def _compared(self, labels: Any, predictions: Any) -> tuple[Any, Any]:
        return labels, predictions

    def call(self, labels: Any, predictions: Any, weights: Any = None) -> Any:  # type: ignore[override]
        labels, predictions = self._compared(labels, predictions)
        unequal = "Shapes of labels and predictions are unequal"
        tf.debugging.assert_equal(tf.shape(labels), tf.shape(predictions), unequal)
        super().call(tf.cast(tf.equal(labels, predictions), self.dtype), weights)
        return (labels, predictions) if weights is None else (labels, predictions, weights)


class CategoricalAccuracy(Accuracy):
    def _compared(self, labels: Any, predictions: Any) -> tuple[Any, Any]:
        return tf.argmax(labels, -1), tf.argmax(predictions, -1)


class SparseAccuracy(Accuracy):
    def _compared(self, labels: Any, predictions: Any) -> tuple[Any, Any]:
        return tf.cast(labels, tf.int64), tf.argmax(predictions, -1)


class BinaryAccuracy(Accuracy):
    def __init__(self, threshold: Any, name: str | None = None, dtype: Any = tf.float64) -> None:
        super().__init__(name, dtype)
        self.threshold = threshold

    def _compared(self, labels: Any, predictions: Any) -> tuple[Any, Any]:
        return tf.cast(labels, tf.bool), tf.convert_to_tensor(predictions) > self.threshold
