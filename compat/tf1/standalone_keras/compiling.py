"""Standalone Keras's `compile`: the loss and metrics of a batch, and the functions to run them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

import tensorflow as tf
from tf_keras.src import backend, losses, metrics, optimizers
from tf_keras.src.engine import training_utils_v1
from tf_keras.src.engine.training_v1 import Model
from tf_keras.src.utils import losses_utils
from tf_keras.src.utils.generic_utils import to_list

from . import measures, release
from .backend import Function, int_shape
from .calls import relevant_calls
from .optimizers import updates_of
from .overriding import override

_BY_LOSS = {"accuracy": "acc", "acc": "acc", "crossentropy": "ce", "ce": "ce"}


def weighted_masked_objective(fn: Any) -> Any:
    """Before 2.3, a mean left out the masked positions, and the examples whose weight is 0."""

    def objective(y_true: Any, y_pred: Any, weights: Any, mask: Any = None) -> Any:
        values = fn(y_true, y_pred)
        if mask is not None:
            mask = backend.cast(mask, backend.floatx())
            values = values * mask / backend.mean(mask)
        if weights is not None:
            values = backend.mean(values, list(range(backend.ndim(weights), backend.ndim(values))))
            values = values * weights / backend.mean(tf.not_equal(weights, 0))
        return backend.mean(values)

    return fn and objective


def _loss(function: Any, y_true: Any, y_pred: Any, weights: Any, mask: Any) -> Any:
    if release.is_before(2, 3):
        return weighted_masked_objective(function)(y_true, y_pred, weights, mask)
    weights = _with_mask(weights, mask)
    if isinstance(function, losses.Loss):
        return function(y_true, y_pred, weights)
    values = function(y_true, y_pred)
    if weights is not None and not backend.ndim(values):
        return values * backend.mean(weights)
    return losses_utils.compute_weighted_loss(values, _aligned(weights, values))


def _with_mask(weights: Any, mask: Any) -> Any:
    if mask is None:
        return weights
    mask = backend.cast(mask, backend.floatx())
    return mask if weights is None else mask * _aligned(weights, mask)


def _aligned(weights: Any, values: Any) -> Any:
    """With the leading axes of the values."""
    missing = 0 if weights is None else backend.ndim(values) - backend.ndim(weights)
    return weights[(..., *[None] * missing)] if missing > 0 else weights


def _for_each(model: Any, given: Any, usual: Any = None) -> list[Any]:
    """A setting for each output, from one for all, a list, or a dict by name."""
    names = model.output_names
    if isinstance(given, dict):
        if unknown := set(given) - set(names):
            raise ValueError(f"The model has no output {min(unknown)!r}, only {names}.")
        return [given.get(name, usual) for name in names]
    if isinstance(given, list) and len(given) != len(names):
        raise ValueError(f"The model has {len(names)} outputs, but the list has {len(given)}.")
    return given if isinstance(given, list) else [usual if given is None else given] * len(names)


def _metrics_for_each(model: Any, given: Any) -> list[list[Any]]:
    if isinstance(given, dict):
        return [to_list(given.get(name, [])) for name in model.output_names]
    if any(isinstance(one, list) for one in given or ()):
        return list(map(to_list, given))
    is_shared = len(model.outputs) > 1
    return [
        [metrics.clone_metric(m) if is_shared else m for m in given or ()] for _ in model.outputs
    ]


def _metric(given: Any, output: Any, loss: Any) -> tuple[str, Any]:
    """Its name and its function. What "accuracy" means depends on the loss."""
    if not isinstance(given, str) or given not in _BY_LOSS:
        function = metrics.get(given)
        own = getattr(function, "name", None) or function.__name__
        return given if isinstance(given, str) and not release.is_before(2, 3) else own, function
    known = getattr(loss, "fn", loss)
    if int_shape(output)[-1] == 1 or known in (
        measures.binary_crossentropy,
        losses.binary_crossentropy,
    ):
        kind = "binary"
    elif known in (
        measures.sparse_categorical_crossentropy,
        losses.sparse_categorical_crossentropy,
    ):
        kind = "sparse_categorical"
    else:
        kind = "categorical"
    function = metrics.get(f"{kind}_{'accuracy' if _BY_LOSS[given] == 'acc' else 'crossentropy'}")
    return _BY_LOSS[given] if release.is_before(2, 3) else given, function


def _report(model: Any, name: str, value: Any, state: Any = None) -> None:
    """`state` is the object that keeps a running value, where there is one."""
    model.metrics_names.append(name)
    model.metrics_tensors.append(value)
    if state is not None:
        model.stateful_metric_names.append(name)
        model.stateful_metric_functions.append(state)
        model.metrics_updates += [] if isinstance(state, metrics.Metric) else state.updates


def _report_mean(model: Any, name: str, value: Any) -> None:
    state = None if release.is_before(2, 3) else metrics.Mean(name)
    _report(model, name, value if state is None else state(value), state)


def _add_metric(model: Any, index: int, given: Any, weights: Any, is_weighted: bool) -> None:
    y_true, y_pred = model.targets[index], model.outputs[index]
    mask = getattr(y_pred, "_keras_mask", None)
    name, function = _metric(given, y_pred, model.loss_functions[index])
    if release.is_before(2, 3) and not isinstance(function, metrics.Metric):
        name = f"weighted_{name}" if is_weighted else name
        value = weighted_masked_objective(function)(y_true, y_pred, weights, mask)
    else:
        if not isinstance(function, metrics.Metric):
            function = metrics.MeanMetricWrapper(function, name)
        value = training_utils_v1.call_metric_function(
            function, y_true, y_pred, _with_mask(weights, mask)
        )
    name = f"{model.output_names[index]}_{name}" if len(model.outputs) > 1 else name
    numbered = (f"{name}_{number}" if number else name for number in count())
    name = next(one for one in numbered if one not in model.metrics_names)
    _report(model, name, value, function if getattr(function, "stateful", False) else None)


def _add_targets(model: Any, given: Any) -> None:
    model.targets, model.sample_weights, model._fed_outputs = [], [], []
    modes = _for_each(model, model.sample_weight_mode)
    model.sample_weight_modes = [mode if mode == "temporal" else None for mode in modes]
    for index, target in enumerate(_for_each(model, given)):
        output, name, weights = model.outputs[index], model.output_names[index], None
        if model.loss_functions[index] is None:
            target = None
        elif target is None or backend.is_placeholder(target):
            if target is None:
                shape = [None] * len(int_shape(output))
                target = backend.placeholder(shape, dtype=output.dtype, name=f"{name}_target")
            rank = 2 if model.sample_weight_modes[index] else 1
            weights = backend.placeholder(ndim=rank, name=f"{name}_sample_weights")
            model._fed_outputs.append(index)
        model.targets.append(target)
        model.sample_weights.append(weights)
    model._feed_targets = [model.targets[index] for index in model._fed_outputs]
    model._feed_sample_weights = [model.sample_weights[index] for index in model._fed_outputs]


def _losses(model: Any) -> Iterator[Any]:
    for index, factor in enumerate(_for_each(model, model.loss_weights, 1.0)):
        function, output = model.loss_functions[index], model.outputs[index]
        if function is not None:
            name, mask = f"{model.output_names[index]}_loss", getattr(output, "_keras_mask", None)
            with backend.name_scope(name):
                loss = _loss(
                    function, model.targets[index], output, model.sample_weights[index], mask
                )
            if len(model.outputs) > 1:
                _report_mean(model, name, loss)
            yield factor * loss
    yield from model.losses


def finish_compiling(model: Any) -> None:
    """A model that knows its inputs only from its first data waits until then."""
    model.loss_functions = [losses.get(loss) for loss in _for_each(model, model.loss or None)]
    _add_targets(model, model._target_tensors)
    model.metrics_names, model.metrics_tensors, model.metrics_updates = ["loss"], [], []
    model.stateful_metric_names, model.stateful_metric_functions = [], []
    with backend.name_scope("loss"):
        parts = list(_losses(model))
        if not parts:
            raise ValueError("The model cannot be compiled: it has no loss.")
        total = sum(parts[1:], tf.convert_to_tensor(parts[0]))
        model.total_loss = total if release.is_before(2, 3) else backend.mean(total)
    plain = _metrics_for_each(model, model._compile_metrics)
    weighted = _metrics_for_each(model, model.weighted_metrics)
    with backend.name_scope("metrics"):
        for index in (i for i, function in enumerate(model.loss_functions) if function is not None):
            for given in plain[index]:
                _add_metric(model, index, given, None, False)
            for given in weighted[index]:
                _add_metric(model, index, given, model.sample_weights[index], True)
        added = [metric for call in relevant_calls(model) for metric in call.metrics]
        for name, value in added + vars(model).get("_measured", []):
            _report_mean(model, name, value)
    if not release.is_before(2, 3):
        model.metrics = model.stateful_metric_functions
    model._collected_trainable_weights, model._is_compiled = model.trainable_weights, True


class _Model:
    # Plain attributes, which programs append to, in place of properties.
    metrics = metrics_names = sample_weights = _feed_targets = _feed_sample_weights = None
    train_function = test_function = predict_function = None
    _function_kwargs: dict[str, Any] = {}

    def compile(
        self: Any,
        optimizer: Any,
        loss: Any = None,
        metrics: Any = None,
        loss_weights: Any = None,
        sample_weight_mode: Any = None,
        weighted_metrics: Any = None,
        target_tensors: Any = None,
        **kwargs: Any,
    ) -> None:
        self.optimizer, self.loss, self.loss_weights = optimizers.get(optimizer), loss, loss_weights
        self.metrics = self._compile_metrics = metrics or []
        self.sample_weight_mode, self.weighted_metrics = sample_weight_mode, weighted_metrics
        self._target_tensors, self._function_kwargs = target_tensors, kwargs
        self.train_function = self.test_function = self.predict_function = None
        self._is_compiled = False
        if self.outputs:
            finish_compiling(self)

    def _make_train_function(self: Any) -> None:
        if self.train_function is None:
            with backend.name_scope("training"), backend.name_scope(type(self.optimizer).__name__):
                steps = updates_of(
                    self.optimizer, self.total_loss, self._collected_trainable_weights
                )
            self.train_function = _measuring(self, self.updates + steps)

    def _make_test_function(self: Any) -> None:
        if self.test_function is None:
            self.test_function = _measuring(self, self.state_updates)

    def _make_predict_function(self: Any) -> None:
        if self.predict_function is None:
            settings = self._function_kwargs
            self.predict_function = Function(
                self._feed_inputs, self.outputs, self.state_updates, **settings
            )

    def reset_metrics(self: Any) -> None:
        for state in self.stateful_metric_functions:
            (state.reset_state if isinstance(state, metrics.Metric) else state.reset_states)()


def _measuring(model: Any, updates: list[Any]) -> Function:
    """Its last input is the learning phase, unless the program has fixed that."""
    inputs = [*model._feed_inputs, *model._feed_targets, *model._feed_sample_weights]
    inputs += filter(tf.is_tensor, [backend.learning_phase()])
    outputs = [model.total_loss, *model.metrics_tensors]
    return Function(inputs, outputs, updates + model.metrics_updates, **model._function_kwargs)


def restore() -> None:
    override(Model, _Model)
