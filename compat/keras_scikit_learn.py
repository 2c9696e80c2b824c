"""`keras.wrappers.scikit_learn`: Keras models as estimators of scikit-learn."""

# ruff: noqa: B905 - Python 3.9 lacks `strict`.
from __future__ import annotations

import copy
import inspect
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator


class BaseWrapper(BaseEstimator):  # type: ignore[misc]
    """Each parameter goes to whichever of `build_fn`, `fit`, `predict` and `evaluate` names it."""

    def __init__(self, build_fn: Any = None, **sk_params: Any) -> None:
        self.build_fn, self.sk_params = build_fn, sk_params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**self.sk_params, "build_fn": self.build_fn}

    def set_params(self, **params: Any) -> Any:
        self.build_fn = params.pop("build_fn", self.build_fn)
        self.sk_params.update(params)
        return self

    def filter_sk_params(self, fn: Any, override: Any = None) -> dict[str, Any]:
        names = inspect.signature(fn).parameters
        return {
            **{n: value for n, value in self.sk_params.items() if n in names},
            **(override or {}),
        }

    def fit(self, x: Any, y: Any, **kwargs: Any) -> Any:
        build = self.build_fn or self
        self.model = build(**self.filter_sk_params(build))
        settings = {**copy.deepcopy(self.filter_sk_params(self.model.fit)), **kwargs}
        return self.model.fit(x, self._targets(y), **settings)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model")

    def _targets(self, y: Any) -> Any:
        loss = getattr(self.model.loss, "__name__", self.model.loss)
        if loss == "categorical_crossentropy" and np.ndim(y) != 2:
            return np.eye(self.model.output_shape[-1], dtype="float32")[y]
        return y

    def _scores(self, x: Any, settings: dict[str, Any]) -> Any:
        return self.model.predict(x, **self.filter_sk_params(self.model.predict, settings))

    def _measures(self, x: Any, y: Any, settings: dict[str, Any]) -> dict[str, Any]:
        settings = self.filter_sk_params(self.model.evaluate, settings)
        values = self.model.evaluate(x, self._targets(y), **settings)
        return dict(zip(self.model.metrics_names, np.atleast_1d(values)))


class KerasClassifier(BaseWrapper):
    """scikit-learn did not take it for a classifier, so a number as `cv` gave plain folds."""

    def fit(self, x: Any, y: Any, **kwargs: Any) -> Any:
        y = np.array(y)
        is_one_hot = y.ndim == 2 and y.shape[1] > 1
        self.classes_ = np.arange(y.shape[1]) if is_one_hot else np.unique(y)
        self.n_classes_ = len(self.classes_)
        return super().fit(x, y if is_one_hot else np.searchsorted(self.classes_, y), **kwargs)

    def predict(self, x: Any, **kwargs: Any) -> Any:
        scores = self._scores(x, kwargs)
        return self.classes_[
            scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype(int)
        ]

    def predict_proba(self, x: Any, **kwargs: Any) -> Any:
        scores = self._scores(x, kwargs)
        return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores

    def score(self, x: Any, y: Any, **kwargs: Any) -> Any:
        measures = self._measures(x, np.searchsorted(self.classes_, y), kwargs)
        if not measures.keys() & {"acc", "accuracy"}:
            raise ValueError('Compile the model with `metrics=["accuracy"]` to score it.')
        return measures.get("acc", measures.get("accuracy"))


class KerasRegressor(BaseWrapper):
    def predict(self, x: Any, **kwargs: Any) -> Any:
        return np.squeeze(self._scores(x, kwargs))

    def score(self, x: Any, y: Any, **kwargs: Any) -> Any:
        return -self._measures(x, y, kwargs)["loss"]
