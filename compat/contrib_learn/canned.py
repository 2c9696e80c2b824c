"""learn's ready-made Estimators: linear, deep, and wide and deep."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from . import networks
from .estimator import Estimator
from .head import multi_class_head, regression_head
from .keys import PredictionKey
from .metric_spec import MetricSpec

_OF_HEADS = (
    "enable_centered_bias", "label_dimension", "label_keys", "n_classes", "weight_column_name"
)  # fmt: skip


class _Canned(Estimator):
    _make_head: Any

    def _set_up(self, model_fn: Any, arguments: dict[str, Any]) -> None:
        """`arguments` are those of the constructor. All but the Estimator's own become `params`."""
        params = {name.lstrip("_"): value for name, value in arguments.items() if name != "self"}
        if "joint_weight" in params:
            params["joint_weights"] = params.pop("joint_weight")
        lists = {k: tuple(v or ()) for k, v in params.items() if k.endswith("feature_columns")}
        self._feature_columns = sum(lists.values(), ())
        if not self._feature_columns:
            raise ValueError(f"The model needs {' or '.join(lists)}.")
        if lists.get("dnn_feature_columns") and not params["dnn_hidden_units"]:
            raise ValueError("dnn_feature_columns need dnn_hidden_units.")
        for_head = {name: params.pop(name) for name in _OF_HEADS if name in params}
        params["head"] = params.get("head") or self._make_head(**for_head)
        own = {name: params.pop(name) for name in ("model_dir", "config", "feature_engineering_fn")}
        Estimator.__init__(self, model_fn, params={**params, **lists}, **own)

    def _predict(self, key: str, x: Any, input_fn: Any, size: Any, as_iterable: bool) -> Any:
        rows = Estimator.predict(self, x, input_fn, size, [key], as_iterable)
        return (row[key] for row in rows) if as_iterable else rows[key]


class _OneAnswer(_Canned):
    """Its `predict` gives one kind of prediction, unless it is asked for others."""

    _ANSWER: str

    def predict(  # type: ignore[override]
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: Any = None,
        outputs: Any = None,
        as_iterable: bool = True,
    ) -> Any:
        if outputs:
            return super().predict(x, input_fn, batch_size, outputs, as_iterable)
        return self._predict(self._ANSWER, x, input_fn, batch_size, as_iterable)


def _predicting(key: str) -> Any:
    def predict(
        self: Any,
        x: Any = None,
        input_fn: Any = None,
        batch_size: Any = None,
        as_iterable: bool = True,
    ) -> Any:
        return self._predict(key, x, input_fn, batch_size, as_iterable)

    return predict


class _Classifier(_OneAnswer):
    _ANSWER, _make_head = PredictionKey.CLASSES, staticmethod(multi_class_head)
    predict_classes = _predicting(PredictionKey.CLASSES)
    predict_proba = _predicting(PredictionKey.PROBABILITIES)


class _Regressor(_OneAnswer):
    _ANSWER, _make_head = PredictionKey.SCORES, staticmethod(regression_head)
    predict_scores = _predicting(PredictionKey.SCORES)

    def _get_eval_ops(self, features: Any, labels: Any, metrics: Any) -> Any:
        """A plain function under a plain name is a metric of the scores."""
        keyed = {
            name if isinstance(name, tuple) or isinstance(metric, MetricSpec)
            else (name, self._ANSWER): metric
            for name, metric in (metrics or {}).items()
        }  # fmt: skip
        return super()._get_eval_ops(features, labels, keyed)


class DNNEstimator(_Canned):
    def __init__(
        self,
        head: Any,
        hidden_units: Any,
        feature_columns: Any,
        model_dir: Any = None,
        optimizer: Any = None,
        activation_fn: Any = tf.nn.relu,
        dropout: Any = None,
        gradient_clip_norm: Any = None,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
    ) -> None:
        self._set_up(networks.deep, locals())


class DNNClassifier(_Classifier):
    def __init__(
        self,
        hidden_units: Any,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: Any = None,
        optimizer: Any = None,
        activation_fn: Any = tf.nn.relu,
        dropout: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
        label_keys: Any = None,
    ) -> None:
        self._set_up(networks.deep, locals())


class DNNRegressor(_Regressor):
    def __init__(
        self,
        hidden_units: Any,
        feature_columns: Any,
        model_dir: Any = None,
        weight_column_name: Any = None,
        optimizer: Any = None,
        activation_fn: Any = tf.nn.relu,
        dropout: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_dimension: int = 1,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
    ) -> None:
        self._set_up(networks.deep, locals())


class LinearEstimator(_Canned):
    def __init__(
        self,
        feature_columns: Any,
        head: Any,
        model_dir: Any = None,
        weight_column_name: Any = None,
        optimizer: Any = None,
        gradient_clip_norm: Any = None,
        _joint_weights: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        self._set_up(networks.wide, locals())


class LinearClassifier(_Classifier):
    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: Any = None,
        optimizer: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        _joint_weight: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_keys: Any = None,
    ) -> None:
        self._set_up(networks.wide, locals())


class LinearRegressor(_Regressor):
    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        weight_column_name: Any = None,
        optimizer: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        label_dimension: int = 1,
        _joint_weights: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        self._set_up(networks.wide, locals())


class DNNLinearCombinedEstimator(_Canned):
    def __init__(
        self,
        head: Any,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = None,
        dnn_dropout: Any = None,
        gradient_clip_norm: Any = None,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        fix_global_step_increment_bug: bool = False,
        input_layer_partitioner: Any = None,
    ) -> None:
        self._set_up(networks.wide_and_deep, locals())


class DNNLinearCombinedClassifier(_Classifier):
    def __init__(
        self,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = tf.nn.relu,
        dnn_dropout: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
        label_keys: Any = None,
        fix_global_step_increment_bug: bool = False,
    ) -> None:
        self._set_up(networks.wide_and_deep, locals())


class DNNLinearCombinedRegressor(_Regressor):
    def __init__(
        self,
        model_dir: Any = None,
        weight_column_name: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = tf.nn.relu,
        dnn_dropout: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        label_dimension: int = 1,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
        fix_global_step_increment_bug: bool = False,
    ) -> None:
        self._set_up(networks.wide_and_deep, locals())
