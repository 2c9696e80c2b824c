"""The last layers that `learn.models` and `learn.ops` offered a `model_fn`."""

from __future__ import annotations

from functools import partial
from typing import Any

import tensorflow as tf

v1 = tf.compat.v1


def mean_squared_error_regressor(
    tensor_in: Any, labels: Any, weights: Any, biases: Any, name: str | None = None
) -> tuple[Any, Any]:
    with v1.name_scope(name, "mean_squared_error_regressor"):
        estimates = v1.nn.xw_plus_b(tensor_in, weights, biases)
        estimates = tf.squeeze(estimates, [1]) if labels.shape.rank == 1 else estimates
        return estimates, v1.losses.mean_squared_error(labels, estimates)


def softmax_classifier(
    tensor_in: Any,
    labels: Any,
    weights: Any,
    biases: Any,
    class_weight: Any = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    with v1.name_scope(name, "softmax_classifier"):
        scores = v1.nn.xw_plus_b(tensor_in, weights, biases)
        scores = scores if class_weight is None else scores * class_weight
        return tf.nn.softmax(scores), v1.losses.softmax_cross_entropy(labels, scores)


def _layer(x: Any, y: Any, mean: float | None, deviation: float) -> list[Any]:
    """The weights and the bias. Everything gets a histogram."""
    scope, dtype = v1.get_variable_scope().name, x.dtype.base_dtype
    for name, tensor in (("x", x), ("y", y)):
        v1.summary.histogram(f"{scope}.{name}", tensor)
    start = None if mean is None else v1.random_normal_initializer(mean, deviation, dtype=dtype)
    width = 1 if y.shape.rank == 1 else y.shape[-1]
    shapes = {"weights": [x.shape[1], width], "bias": [width]}
    made = {name: v1.get_variable(name, shape, dtype, start) for name, shape in shapes.items()}
    for name, variable in made.items():
        v1.summary.histogram(f"{scope}.{name}", variable)
    return list(made.values())


def linear_regression(
    x: Any, y: Any, init_mean: float | None = None, init_stddev: float = 1.0
) -> tuple[Any, Any]:
    with v1.variable_scope("linear_regression"):
        return mean_squared_error_regressor(x, y, *_layer(x, y, init_mean, init_stddev))


def logistic_regression(
    x: Any,
    y: Any,
    class_weight: Any = None,
    init_mean: float | None = None,
    init_stddev: float = 1.0,
) -> tuple[Any, Any]:
    with v1.variable_scope("logistic_regression"):
        weights, bias = _layer(x, y, init_mean, init_stddev)
        return softmax_classifier(x, y, weights, bias, class_weight)


linear_regression_zero_init = partial(linear_regression, init_mean=0.0, init_stddev=0.0)
logistic_regression_zero_init = partial(logistic_regression, init_mean=0.0, init_stddev=0.0)
