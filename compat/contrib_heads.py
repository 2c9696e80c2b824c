"""The heads of `tf.contrib.estimator`. Unlike the canned Estimators', their loss is a mean."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops import lookup_ops

from . import estimator_repairs  # noqa: F401

from tensorflow_estimator.python.estimator.canned import head as _core  # isort: skip
from tensorflow_estimator.python.estimator.canned.metric_keys import MetricKeys  # isort: skip

_v1 = tf.compat.v1
_MEAN = _v1.losses.Reduction.SUM_OVER_BATCH_SIZE
_DEFAULT = tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY


def multi_class_head(
    n_classes: int,
    weight_column: Any = None,
    label_vocabulary: Any = None,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    name: str | None = None,
) -> Any:
    return _core._multi_class_head_with_softmax_cross_entropy_loss(**locals())


def binary_classification_head(
    weight_column: Any = None,
    thresholds: Any = None,
    label_vocabulary: Any = None,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    name: str | None = None,
) -> Any:
    return _core._binary_logistic_head_with_sigmoid_cross_entropy_loss(**locals())


def regression_head(
    weight_column: Any = None,
    label_dimension: int = 1,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    inverse_link_fn: Any = None,
    name: str | None = None,
) -> Any:
    return _core._regression_head(**locals())


def poisson_regression_head(
    weight_column: Any = None,
    label_dimension: int = 1,
    loss_reduction: str = _MEAN,
    compute_full_loss: bool = True,
    name: str | None = None,
) -> Any:
    def losses(labels: Any, logits: Any) -> Any:
        return tf.nn.log_poisson_loss(labels, logits, compute_full_loss)

    return regression_head(weight_column, label_dimension, loss_reduction, losses, tf.exp, name)


def logistic_regression_head(
    weight_column: Any = None, loss_reduction: str = _MEAN, name: str | None = None
) -> Any:
    def losses(labels: Any, logits: Any) -> Any:
        return tf.nn.sigmoid_cross_entropy_with_logits(_core._assert_range(labels, 2), logits)

    return regression_head(weight_column, 1, loss_reduction, losses, tf.sigmoid, name)


def _train_op(loss: Any, optimizer: Any, train_op_fn: Any) -> Any:
    if (optimizer is None) == (train_op_fn is None):
        raise ValueError("Give either optimizer or train_op_fn.")
    step = (
        train_op_fn(loss) if train_op_fn else optimizer.minimize(loss, _v1.train.get_global_step())
    )
    return _core._append_update_ops(step)


class _MultiLabelHead(_core._RegressionHeadWithMeanSquaredErrorLoss):  # type: ignore[misc]
    """A regression in all but its labels, its loss, and what it shows."""

    vocabulary: Any
    thresholds: Any
    watched: Any

    def create_loss(self, features: Any, mode: str, logits: Any, labels: Any) -> Any:
        if isinstance(labels, tf.SparseTensor):
            if labels.dtype == tf.string:
                labels = lookup_ops.index_table_from_tensor(tuple(self.vocabulary)).lookup(labels)
            labels = tf.cast(tf.sparse.to_indicator(labels, self.logits_dimension), tf.int64)
        labels = _core._check_dense_labels_match_logits_and_reshape(
            _core._assert_range(labels, 2), logits, self.logits_dimension
        )
        if self._loss_fn:
            losses = _core._call_loss_fn(self._loss_fn, labels, logits, features)
        else:
            each = tf.nn.sigmoid_cross_entropy_with_logits(tf.cast(labels, logits.dtype), logits)
            losses = tf.reduce_mean(each, -1, keepdims=True)
        weights = _core._get_weights_and_check_match_logits(features, self._weight_column, logits)
        loss = _v1.losses.compute_weighted_loss(losses, weights, reduction=self._loss_reduction)
        return _core.LossSpec(loss, losses, weights, labels)

    def create_estimator_spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any = None,
        optimizer: Any = None,
        train_op_fn: Any = None,
        regularization_losses: Any = None,
    ) -> Any:
        spec = _v1.estimator.EstimatorSpec
        with _v1.name_scope(self.name, "head"):
            logits = _core._check_logits_final_dim(logits, self.logits_dimension)
            chances = tf.sigmoid(logits, "probabilities")
            predictions = {"logits": logits, "probabilities": chances}
            if mode == "infer":
                classes = _core._classification_output(
                    chances, self.logits_dimension, self.vocabulary
                )
                served = {_DEFAULT: classes, "classification": classes}
                served["predict"] = _v1.estimator.export.PredictOutput(predictions)
                return spec(mode, predictions, export_outputs=served)
            loss, losses, weights, labels = self.create_loss(features, mode, logits, labels)
            metrics = {}
            if regularization_losses:
                loss += (penalty := tf.add_n(regularization_losses))
                metrics[MetricKeys.LOSS_REGULARIZATION] = _v1.metrics.mean(penalty)
            if mode == "eval":
                metrics[MetricKeys.LOSS_MEAN] = _v1.metrics.mean(losses, weights)
                metrics |= self._metrics(labels, chances, weights)
                named = {_core._summary_key(self.name, key): ops for key, ops in metrics.items()}
                return spec(mode, predictions, loss, eval_metric_ops=named)
            train_op = _train_op(loss, optimizer, train_op_fn)
        with _v1.name_scope(""):
            _v1.summary.scalar(_core._summary_key(self.name, MetricKeys.LOSS), loss)
        return spec(mode, predictions, loss, train_op)

    def _metrics(self, labels: Any, chances: Any, weights: Any) -> dict[str, Any]:
        keys, auc = MetricKeys, _v1.metrics.auc
        metrics = {keys.AUC: auc(labels, chances, weights)}
        metrics[keys.AUC_PR] = auc(labels, chances, weights, curve="PR")
        for kind in ("accuracy", "precision", "recall"):
            key = getattr(keys, f"{kind.upper()}_AT_THRESHOLD")
            measure = getattr(_core, f"_{kind}_at_threshold")
            metrics |= {key % t: measure(labels, chances, weights, t) for t in self.thresholds}
        for wanted in self.watched:
            n = self.vocabulary.index(wanted) if isinstance(wanted, str) else wanted
            own = labels[..., n : n + 1], chances[..., n : n + 1], weights
            suffix, name = ("NAME", self.vocabulary[n]) if self.vocabulary else ("CLASS", n)
            for key, ops in {
                "PROBABILITY_MEAN": _core._predictions_mean(*own[1:]),
                "AUC": _core._auc(*own),
                "AUC_PR": _core._auc(*own, curve="PR"),
            }.items():
                metrics[getattr(keys, f"{key}_AT_{suffix}") % name] = ops
        return metrics


def multi_label_head(
    n_classes: int,
    weight_column: Any = None,
    thresholds: Any = None,
    label_vocabulary: Any = None,
    loss_reduction: str = _MEAN,
    loss_fn: Any = None,
    classes_for_class_based_metrics: Any = None,
    name: str | None = None,
) -> Any:
    head = _MultiLabelHead(n_classes, weight_column, loss_reduction, loss_fn, name=name)
    head.vocabulary, head.thresholds = label_vocabulary, thresholds or ()
    head.watched = classes_for_class_based_metrics or ()
    return head


class _MultiHead:
    def __init__(self, heads: Any, weights: Any) -> None:
        self._heads = {head.name: head for head in heads}
        self._weights = weights or [1.0] * len(heads)
        if None in self._heads or len(self._weights) != len(self._heads):
            raise ValueError("Each head needs a name of its own, and a weight if any has one.")
        self.name = "_".join(self._heads)
        self.logits_dimension = sum(head.logits_dimension for head in heads)

    def create_estimator_spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any = None,
        optimizer: Any = None,
        train_op_fn: Any = None,
    ) -> Any:
        heads, spec = self._heads, _v1.estimator.EstimatorSpec
        if not isinstance(logits, dict):
            parts = tf.split(logits, [head.logits_dimension for head in heads.values()], -1)
            logits = {name: parts[n] for n, name in enumerate(heads)}
        specs = {
            name: head.create_estimator_spec(
                features,
                mode,
                logits[name],
                labels and labels[name],
                train_op_fn=lambda _: tf.no_op(),
            )
            for name, head in heads.items()
        }
        predictions = {(n, k): v for n, each in specs.items() for k, v in each.predictions.items()}
        if mode == "infer":
            return spec(mode, predictions, export_outputs=_served_together(specs))
        loss = tf.add_n([self._weights[n] * each.loss for n, each in enumerate(specs.values())])
        if mode == "train":
            _v1.summary.scalar(MetricKeys.LOSS, loss)
            return spec(mode, loss=loss, train_op=_train_op(loss, optimizer, train_op_fn))
        metrics: dict[str, Any] = {}
        for name, each in specs.items():
            metrics |= {**each.eval_metric_ops, f"loss/{name}": _v1.metrics.mean(each.loss)}
        return spec(mode, predictions, loss, eval_metric_ops=metrics)


def _served_together(specs: dict[str, Any]) -> dict[str, Any]:
    """The first head gives the default, and `predict` holds the outputs of all."""
    served: dict[str, Any] = {}
    everything: dict[str, Any] = {}
    for name, spec in specs.items():
        served.setdefault(_DEFAULT, spec.export_outputs[_DEFAULT])
        for key, output in spec.export_outputs.items():
            served[name if key == _DEFAULT else f"{name}/{key}"] = output
        everything |= {f"{name}/{k}": v for k, v in spec.export_outputs["predict"].outputs.items()}
    return {**served, "predict": _v1.estimator.export.PredictOutput(everything)}


def multi_head(heads: Any, head_weights: Any = None) -> Any:
    return _MultiHead(heads, head_weights)
