"""learn's heads: from logits to predictions, a loss, metrics and the training op."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
import tf_slim as slim
from tensorflow.python.ops import lookup_ops

from . import ModeKeys
from .keys import MetricKey, PredictionKey, ProblemType
from .model_fn import ModelFnOps

v1 = tf.compat.v1
CLASSES, LOGITS = PredictionKey.CLASSES, PredictionKey.LOGITS
PROBABILITIES = PredictionKey.PROBABILITIES


class Head:
    """Has `logits_dimension` and `create_model_fn_ops`."""


def no_op_train_fn(loss: Any) -> Any:
    return tf.no_op()


def _floats(values: Any) -> Any:
    return tf.cast(values, tf.float32)


def _as_column(values: Any) -> Any:
    return values[:, None] if values.shape.rank == 1 else values


def _mean(values: Any, weights: Any) -> Any:
    return v1.metrics.mean(_floats(values), weights)


def _areas(labels: Any, chances: Any, weights: Any) -> tuple[Any, ...]:
    """Under the ROC curve, and under that of precision and recall."""
    truth = tf.cast(labels, tf.bool)
    return tuple(v1.metrics.auc(truth, chances, weights, curve=curve) for curve in ("ROC", "PR"))


class _SingleHead(Head):
    """A subclass gives each example's loss, the predictions and the metrics."""

    _SCOPE: str
    _PROBLEM = ProblemType.CLASSIFICATION
    _losses: Any
    _predictions: Any

    def __init__(
        self,
        logits_dimension: int,
        label_name: str | None,
        weight_column_name: str | None,
        enable_centered_bias: bool,
        head_name: str | None,
        thresholds: Any = None,
        metric_class_ids: Any = None,
        loss_fn: Any = None,
    ) -> None:
        if logits_dimension < 1:
            raise ValueError(f"Invalid logits_dimension {logits_dimension}.")
        self.logits_dimension, self.head_name = logits_dimension, head_name
        self.label_name, self.weight_column_name = label_name, weight_column_name
        self._is_centered, self._loss_fn = enable_centered_bias, loss_fn
        self._thresholds, self._class_ids = thresholds or [0.5], list(metric_class_ids or ())
        if not all(0 <= number < logits_dimension for number in self._class_ids):
            raise ValueError(f"Not all of {metric_class_ids} are below {logits_dimension}.")

    def create_model_fn_ops(
        self,
        features: Any,
        mode: str,
        labels: Any = None,
        train_op_fn: Any = None,
        logits: Any = None,
        logits_input: Any = None,
        scope: Any = None,
    ) -> ModelFnOps:
        if (logits is None) == (logits_input is None):
            raise ValueError("Give either logits or logits_input.")
        if mode == ModeKeys.TRAIN and train_op_fn is None:
            raise ValueError("Training needs a train_op_fn.")
        with v1.variable_scope(scope, self.head_name or self._SCOPE):
            if logits is None:
                logits = slim.linear(logits_input, self.logits_dimension, scope="logits")
            logits = tf.convert_to_tensor(logits, name="logits")
            logits.shape[-1:].assert_is_compatible_with([self.logits_dimension])
            if self._is_centered:
                center = v1.Variable(tf.zeros([self.logits_dimension]), name="centered_bias_weight")
                for n in range(self.logits_dimension):
                    v1.summary.scalar(self._key(f"centered_bias/bias_{n}"), center[n])
                logits = tf.nn.bias_add(logits, center)
            with v1.name_scope(None, "predictions"):
                predictions = self._predictions(logits)
            served = {self.head_name: (self._PROBLEM, self._served(predictions))}
            if mode == ModeKeys.INFER or labels is None:
                return ModelFnOps(mode, predictions, output_alternatives=served)

            labels = self._labels(labels[self.label_name] if isinstance(labels, dict) else labels)
            weights = None
            if self.weight_column_name:
                weights = _as_column(_floats(features[self.weight_column_name]))
            loss, average = self._loss(labels, logits, weights)
            with v1.name_scope(""):
                v1.summary.scalar(self._key(MetricKey.LOSS), average)
            train_op = None
            if mode == ModeKeys.TRAIN:
                steps = (
                    [self._centering(center, labels, logits, weights)] if self._is_centered else []
                )
                with v1.name_scope(None, "train_op"):
                    train_op = tf.group(train_op_fn(loss), *steps)
            with v1.name_scope("metrics"):
                metrics = {MetricKey.LOSS: v1.metrics.mean(average)}
                metrics |= self._metrics(labels, predictions, weights)
            named = {self._key(name): ops for name, ops in metrics.items()}
            return ModelFnOps(mode, predictions, loss, train_op, named, served)

    def _key(self, name: str) -> str:
        return f"{name}/{self.head_name}" if self.head_name else name

    def _labels(self, labels: Any) -> Any:
        if isinstance(labels, tf.SparseTensor):
            raise ValueError("This head takes no SparseTensor as labels.")
        return tf.convert_to_tensor(labels)

    def _loss(self, labels: Any, logits: Any, weights: Any) -> tuple[Any, Any]:
        """Training divides by the number of examples, and evaluation by the sum of the weights."""
        if self._loss_fn:
            own = self._loss_fn(labels, logits, *([] if weights is None else [weights]))
            return own, own
        losses = self._losses(labels, logits)
        if weights is None:
            return (tf.reduce_mean(losses),) * 2
        weights = tf.broadcast_to(weights, tf.shape(losses))
        weighted = losses * weights
        return tf.reduce_mean(weighted), tf.reduce_sum(weighted) / tf.reduce_sum(weights)

    def _centering(self, center: Any, labels: Any, logits: Any, weights: Any) -> Any:
        """A step that moves the centered bias to where it alone predicts best."""
        alone = tf.broadcast_to(center, tf.shape(logits))
        loss = tf.reduce_mean(self._loss(labels, alone, weights))
        optimizer = v1.train.AdagradOptimizer(0.1)
        return optimizer.minimize(loss, var_list=[center], name="centered_bias_step")

    def _served(self, predictions: dict[str, Any]) -> dict[str, Any]:
        """A classifier serves the name of each class beside its probability."""
        if (chances := predictions.get(PROBABILITIES)) is None:
            return predictions
        names = tf.tile([self._class_names()], [tf.shape(chances)[0], 1], "classes_tensor")
        return {PROBABILITIES: chances, CLASSES: names}

    def _class_names(self) -> Any:
        return [str(number) for number in range(max(self.logits_dimension, 2))]

    def _metrics(self, labels: Any, predictions: Any, weights: Any) -> dict[str, Any]:
        return {MetricKey.ACCURACY: v1.metrics.accuracy(labels, predictions[CLASSES], weights)}

    def _class_metrics(self, truth: Any, chosen: Any, predictions: Any, weights: Any) -> Any:
        """`truth` and `chosen` have a column for each class."""
        tables = {
            MetricKey.CLASS_LABEL_MEAN: truth,
            MetricKey.CLASS_PREDICTION_MEAN: chosen,
            MetricKey.CLASS_PROBABILITY_MEAN: predictions[PROBABILITIES],
            MetricKey.CLASS_LOGITS_MEAN: predictions[LOGITS],
        }
        return {
            name % number: _mean(table[:, number], _of_class(weights, truth, number))
            for number in self._class_ids
            for name, table in tables.items()
        }


def _of_class(weights: Any, table: Any, number: int) -> Any:
    return None if weights is None else tf.broadcast_to(weights, tf.shape(table))[:, number]


class _RegressionHead(_SingleHead):
    _SCOPE, _PROBLEM = "regression_head", ProblemType.LINEAR_REGRESSION
    link: Any = staticmethod(tf.identity)

    def _predictions(self, logits: Any) -> dict[str, Any]:
        scores = tf.squeeze(logits, [1], "scores") if self.logits_dimension == 1 else logits
        return {PredictionKey.SCORES: self.link(scores)}

    def _losses(self, labels: Any, logits: Any) -> Any:
        labels, logits = _as_column(_floats(labels)), _as_column(logits)
        logits.shape.assert_is_compatible_with(labels.shape)
        return self._errors(labels, logits)

    def _errors(self, labels: Any, logits: Any) -> Any:
        return tf.math.squared_difference(logits, labels)

    def _metrics(self, labels: Any, predictions: Any, weights: Any) -> dict[str, Any]:
        return {}


class _PoissonHead(_RegressionHead):
    link = staticmethod(tf.exp)

    def _errors(self, labels: Any, logits: Any) -> Any:
        return tf.nn.log_poisson_loss(labels, logits, compute_full_loss=True)


class _BinarySvmHead(_SingleHead):
    _SCOPE, _PROBLEM = "binary_svm_head", ProblemType.LOGISTIC_REGRESSION

    def _predictions(self, logits: Any) -> dict[str, Any]:
        return {LOGITS: logits, CLASSES: tf.cast(logits[:, 0] > 0, tf.int64, CLASSES)}

    def _losses(self, labels: Any, logits: Any) -> Any:
        return tf.nn.relu(1 - (2 * tf.reshape(_floats(labels), [-1, 1]) - 1) * logits)


class _BinaryLogisticHead(_BinarySvmHead):
    _SCOPE = "binary_logistic_head"

    def _predictions(self, logits: Any) -> dict[str, Any]:
        both = tf.concat([tf.zeros_like(logits), logits], 1)
        return {
            **super()._predictions(logits),
            PredictionKey.LOGISTIC: tf.sigmoid(logits, PredictionKey.LOGISTIC),
            PROBABILITIES: tf.nn.softmax(both, name=PROBABILITIES),
        }

    def _losses(self, labels: Any, logits: Any) -> Any:
        return tf.nn.sigmoid_cross_entropy_with_logits(_as_column(_floats(labels)), logits)

    def _metrics(self, labels: Any, predictions: Any, weights: Any) -> dict[str, Any]:
        metrics, chances = super()._metrics(labels, predictions, weights), predictions["logistic"]
        labels = _as_column(labels)
        metrics[MetricKey.PREDICTION_MEAN] = _mean(chances, weights)
        metrics[MetricKey.LABEL_MEAN] = metrics[MetricKey.ACCURACY_BASELINE] = _mean(
            labels, weights
        )
        metrics[MetricKey.AUC], metrics[MetricKey.AUC_PR] = _areas(labels, chances, weights)
        for least in self._thresholds:
            accuracy = v1.metrics.accuracy(labels, _floats(chances >= least), weights)
            metrics[MetricKey.ACCURACY_MEAN % least] = accuracy
            for name, measure in (
                (MetricKey.PRECISION_MEAN, v1.metrics.precision_at_thresholds),
                (MetricKey.RECALL_MEAN, v1.metrics.recall_at_thresholds),
            ):
                ops = measure(labels, chances, [least], weights)
                metrics[name % least] = tuple(map(tf.squeeze, ops))
        return metrics


class _MultiClassHead(_SingleHead):
    _SCOPE = "multi_class_head"
    label_keys: Any = None

    def _class_names(self) -> Any:
        return list(self.label_keys or super()._class_names())

    def _predictions(self, logits: Any) -> dict[str, Any]:
        best = tf.argmax(logits, 1, name=CLASSES)
        return {
            LOGITS: logits,
            PROBABILITIES: tf.nn.softmax(logits, name=PROBABILITIES),
            CLASSES: tf.gather(self._class_names(), best) if self.label_keys else best,
        }

    def _loss(self, labels: Any, logits: Any, weights: Any) -> tuple[Any, Any]:
        if self.label_keys:
            labels = lookup_ops.index_table_from_tensor(self.label_keys).lookup(labels)
        return super()._loss(labels, logits, weights)

    def _losses(self, labels: Any, logits: Any) -> Any:
        if not labels.dtype.is_integer:
            raise ValueError(f"The labels must be integers, not {labels.dtype}.")
        labels = tf.squeeze(labels, [1]) if labels.shape.rank == 2 else labels
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)[:, None]

    def _metrics(self, labels: Any, predictions: Any, weights: Any) -> dict[str, Any]:
        metrics = super()._metrics(labels, predictions, weights)
        if self._class_ids and not self.label_keys:
            ids = tf.reshape(labels, [-1]), predictions[CLASSES]
            truth, chosen = (tf.one_hot(each, self.logits_dimension) for each in ids)
            metrics |= self._class_metrics(truth, chosen, predictions, weights)
        return metrics


class _MultiLabelHead(_SingleHead):
    _SCOPE = "multi_label_head"

    def _labels(self, labels: Any) -> Any:
        if isinstance(labels, tf.SparseTensor):
            labels = tf.cast(tf.sparse.to_indicator(labels, self.logits_dimension), tf.int64)
        return super()._labels(labels)

    def _predictions(self, logits: Any) -> dict[str, Any]:
        return {
            LOGITS: logits,
            PROBABILITIES: tf.sigmoid(logits, PROBABILITIES),
            CLASSES: tf.cast(logits > 0, tf.int64, CLASSES),
        }

    def _losses(self, labels: Any, logits: Any) -> Any:
        return tf.nn.sigmoid_cross_entropy_with_logits(_floats(labels), logits)

    def _metrics(self, labels: Any, predictions: Any, weights: Any) -> dict[str, Any]:
        metrics, chances = (
            super()._metrics(labels, predictions, weights),
            predictions[PROBABILITIES],
        )
        metrics[MetricKey.AUC], metrics[MetricKey.AUC_PR] = _areas(labels, chances, weights)
        for n in self._class_ids:
            areas = _areas(labels[:, n], chances[:, n], _of_class(weights, labels, n))
            metrics[MetricKey.CLASS_AUC % n], metrics[MetricKey.CLASS_AUC_PR % n] = areas
        return {
            **metrics,
            **self._class_metrics(labels, predictions[CLASSES], predictions, weights),
        }


class _MultiHead(Head):
    def __init__(self, heads: Any, loss_weights: Any) -> None:
        self._heads, self._loss_weights = heads, loss_weights or [1] * len(heads)
        if len(self._loss_weights) != len(heads) or not all(head.head_name for head in heads):
            raise ValueError("Each head needs a head_name, and one weight if any has.")
        self.logits_dimension = sum(head.logits_dimension for head in heads)

    def create_model_fn_ops(
        self,
        features: Any,
        mode: str,
        labels: Any = None,
        train_op_fn: Any = None,
        logits: Any = None,
        logits_input: Any = None,
        scope: Any = None,
    ) -> ModelFnOps:
        if logits is not None and not isinstance(logits, dict):
            parts = tf.split(logits, [head.logits_dimension for head in self._heads], 1)
            logits = {head.head_name: parts[n] for n, head in enumerate(self._heads)}
        predictions, metrics, served, losses, steps = {}, {}, {}, [], []
        for number, head in enumerate(self._heads):
            own = logits and logits[head.head_name]
            ops = head.create_model_fn_ops(
                features, mode, labels, no_op_train_fn, own, logits_input, scope
            )
            predictions.update({(head.head_name, k): v for k, v in ops.predictions.items()})
            metrics.update(ops.eval_metric_ops)
            served.update(ops.output_alternatives)
            steps.append(ops.train_op)
            if mode != ModeKeys.INFER:
                losses.append(self._loss_weights[number] * ops.loss)
        loss = tf.add_n(losses) if losses else None
        if mode == ModeKeys.TRAIN:
            return ModelFnOps(mode, None, loss, tf.group(train_op_fn(loss), *steps), metrics)
        return ModelFnOps(mode, predictions, loss, None, metrics, None if losses else served)


def regression_head(
    label_name: str | None = None,
    weight_column_name: str | None = None,
    label_dimension: int = 1,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
    link_fn: Any = None,
) -> Any:
    head = _RegressionHead(
        label_dimension, label_name, weight_column_name, enable_centered_bias, head_name
    )
    head.link = link_fn or head.link
    return head


def poisson_regression_head(
    label_name: str | None = None,
    weight_column_name: str | None = None,
    label_dimension: int = 1,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
) -> Any:
    return _PoissonHead(
        label_dimension, label_name, weight_column_name, enable_centered_bias, head_name
    )


def binary_svm_head(
    label_name: str | None = None,
    weight_column_name: str | None = None,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
    thresholds: Any = None,
) -> Any:
    return _BinarySvmHead(1, **locals())


def multi_class_head(
    n_classes: int,
    label_name: str | None = None,
    weight_column_name: str | None = None,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
    thresholds: Any = None,
    metric_class_ids: Any = None,
    loss_fn: Any = None,
    label_keys: Any = None,
) -> Any:
    common = label_name, weight_column_name, enable_centered_bias, head_name, thresholds
    if (n_classes or 0) < 2:
        raise ValueError(f"n_classes must be at least 2, not {n_classes}.")
    if n_classes == 2:
        if label_keys or metric_class_ids:
            raise ValueError("label_keys and metric_class_ids need more than two classes.")
        return _BinaryLogisticHead(1, *common, None, loss_fn)
    if label_keys and len(label_keys) != n_classes:
        raise ValueError(f"There must be {n_classes} label_keys.")
    head = _MultiClassHead(n_classes, *common, metric_class_ids, loss_fn)
    head.label_keys = label_keys
    return head


def multi_label_head(
    n_classes: int,
    label_name: str | None = None,
    weight_column_name: str | None = None,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
    thresholds: Any = None,
    metric_class_ids: Any = None,
    loss_fn: Any = None,
) -> Any:
    if n_classes < 2:
        raise ValueError(f"n_classes must be at least 2, not {n_classes}.")
    common = label_name, weight_column_name, enable_centered_bias, head_name, thresholds
    return _MultiLabelHead(n_classes, *common, metric_class_ids, loss_fn)


def multi_head(heads: Any, loss_weights: Any = None) -> Any:
    return _MultiHead(heads, loss_weights)
