"""What the `model_fn` of a learn Estimator returns."""

from __future__ import annotations

from collections import namedtuple
from typing import Any

import tensorflow as tf

from .. import estimator_repairs  # noqa: F401
from . import ModeKeys
from .keys import MetricKey, PredictionKey, ProblemType

v1 = tf.compat.v1
_REQUIRED = {
    ModeKeys.TRAIN: ("train_op", "loss"),
    ModeKeys.EVAL: ("loss", "predictions"),
    ModeKeys.INFER: ("predictions",),
}


class ModelFnOps(
    namedtuple(
        "ModelFnOps",
        "predictions loss train_op eval_metric_ops output_alternatives training_chief_hooks "
        "training_hooks scaffold mode",
    )
):
    def __new__(
        cls,
        mode: str,
        predictions: Any = None,
        loss: Any = None,
        train_op: Any = None,
        eval_metric_ops: Any = None,
        output_alternatives: Any = None,
        training_chief_hooks: Any = None,
        training_hooks: Any = None,
        scaffold: Any = None,
    ) -> ModelFnOps:
        ModeKeys.validate(mode)
        given = {"predictions": predictions, "loss": loss, "train_op": train_op}
        for name in _REQUIRED[mode]:
            if given[name] is None:
                raise ValueError(f"Missing {name}.")
        if not isinstance(eval_metric_ops, (dict, type(None))):
            raise ValueError(f"eval_metric_ops is a {type(eval_metric_ops)}, and no dict.")
        hooks = training_chief_hooks or [], training_hooks or []
        if not all(isinstance(hook, v1.train.SessionRunHook) for some in hooks for hook in some):
            raise TypeError(f"Each hook must be a SessionRunHook: {hooks}")
        if train_op is not None and not isinstance(train_op, tf.Operation):
            train_op = tf.convert_to_tensor(train_op).op
        return tuple.__new__(
            cls,
            (
                _tensors(predictions), _scalar(loss), train_op, eval_metric_ops or {},
                output_alternatives, *hooks, scaffold, mode,
            ),
        )  # fmt: skip

    def estimator_spec(self, default_serving_output_alternative_key: Any = None) -> Any:
        """The same, for a `tf.estimator.Estimator`."""
        outputs = {key: _served(*value) for key, value in (self.output_alternatives or {}).items()}
        default = tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY
        if len(outputs) > 1 and default not in outputs:
            outputs[default] = outputs[default_serving_output_alternative_key]
        fields = self._asdict()
        del fields["output_alternatives"]
        fields["eval_metric_ops"] = {
            name: ops for name, ops in self.eval_metric_ops.items() if name != MetricKey.LOSS
        }
        return v1.estimator.EstimatorSpec(**fields, export_outputs=outputs or None)


def _tensors(predictions: Any) -> Any:
    convert = v1.convert_to_tensor_or_sparse_tensor
    if isinstance(predictions, dict):
        return {key: convert(value) for key, value in predictions.items()}
    return None if predictions is None else convert(predictions)


def _scalar(loss: Any) -> Any:
    if loss is None:
        return None
    loss = tf.convert_to_tensor(loss)
    if loss.shape.num_elements() not in (None, 1):
        raise ValueError(f"The loss must be one number, not {loss}.")
    return tf.reshape(loss, []) if loss.shape.rank else loss


def scores_and_classes(outputs: dict[str, Any]) -> tuple[Any, Any]:
    """What a classifier serves. Only strings can be its classes."""
    scores = outputs.get(PredictionKey.SCORES, outputs.get(PredictionKey.PROBABILITIES))
    classes = outputs.get(PredictionKey.CLASSES)
    return scores, classes if classes is not None and classes.dtype == tf.string else None


def _served(problem: int, outputs: dict[str, Any]) -> Any:
    export = v1.estimator.export
    if problem == ProblemType.UNSPECIFIED:
        return export.PredictOutput(outputs)
    scores, classes = scores_and_classes(outputs)
    if problem == ProblemType.LINEAR_REGRESSION:
        return export.RegressionOutput(scores)
    return export.ClassificationOutput(scores, classes)
