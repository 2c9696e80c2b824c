"""Says which predictions, labels and weights a metric of learn takes."""

from __future__ import annotations

from typing import Any

from tensorflow.python.util.function_utils import fn_args

_SPELLINGS = {
    "labels": ("labels", "label", "targets", "target"),
    "predictions": ("predictions", "prediction", "logits", "logit"),
    "weights": ("weights", "weight"),
}


class MetricSpec:
    def __init__(
        self,
        metric_fn: Any,
        prediction_key: Any = None,
        label_key: Any = None,
        weight_key: Any = None,
    ) -> None:
        self._function, self._parameters = metric_fn, fn_args(metric_fn)
        self._prediction_key = prediction_key
        self._label_key, self._weight_key = label_key, weight_key
        self._names = {}
        for role, spellings in _SPELLINGS.items():
            found = [name for name in spellings if name in self._parameters]
            if len(found) > 1:
                raise ValueError(f"The metric must take only one of {found}.")
            if found:
                self._names[role] = found[0]
        for role, key in (("labels", label_key), ("weights", weight_key)):
            if key is not None and role not in self._names:
                raise ValueError(f"There is a key for {role}, which the metric does not take.")

    prediction_key = property(lambda self: self._prediction_key)
    label_key = property(lambda self: self._label_key)
    weight_key = property(lambda self: self._weight_key)

    def metric_fn(self, *, labels: Any = None, predictions: Any = None, weights: Any = None) -> Any:
        """Calls the metric, whatever it calls its parameters and in whichever order it has them."""
        names, given = self._names, {"labels": labels, "predictions": predictions}
        named = {names[role]: value for role, value in given.items() if role in names}
        unnamed = [] if "predictions" in names else [predictions]
        if unnamed and self._parameters and self._parameters[0] in named:
            unnamed.insert(0, named.pop(self._parameters[0]))
        if weights is not None:
            named[names["weights"]] = weights
        return self._function(*unnamed, **named)

    def create_metric_ops(self, inputs: Any, labels: Any, predictions: Any) -> Any:
        return self.metric_fn(
            predictions=_pick(predictions, self.prediction_key, "prediction"),
            labels=_pick(labels, self.label_key, "label"),
            weights=inputs[self.weight_key] if self.weight_key else None,
        )

    def __str__(self) -> str:
        function = getattr(self._function, "func", self._function)
        keys = (
            f"{key}={getattr(self, key)}" for key in ("prediction_key", "label_key", "weight_key")
        )
        return f"MetricSpec(metric_fn={getattr(function, '__name__', function)}, {', '.join(keys)})"


def _pick(values: Any, key: Any, role: str) -> Any:
    if not isinstance(values, dict):
        if key:
            raise ValueError(f"{role}_key is {key!r}, but the {role}s are no dict.")
        return values
    if not key and len(values) != 1:
        raise ValueError(f"Give a {role}_key, to choose among {list(values)}.")
    return values[key or next(iter(values))]


def metric_ops(metrics: Any, features: Any, labels: Any, predictions: Any) -> dict[str, Any]:
    """The ops of `evaluate`'s metrics. A plain function may be under `(name, prediction key)`."""
    is_wrapped = isinstance(labels, dict) and len(labels) == 1
    label = next(iter(labels.values())) if is_wrapped else labels
    ops = {}
    for name, metric in sorted(metrics.items(), key=lambda item: str(item[0])):
        if isinstance(metric, MetricSpec):
            ops[name] = metric.create_metric_ops(features, labels, predictions)
        elif isinstance(name, tuple):
            name, key = name
            own = labels.get(key, label) if isinstance(labels, dict) else label
            ops[name] = metric(_pick(predictions, key, "prediction"), own)
        elif isinstance(predictions, dict):
            raise ValueError(f"Name the metric ({name!r}, KEY), with one of {list(predictions)}.")
        else:
            ops[name] = metric(predictions, label)
    return ops
