"""The scores and curves of scikit-learn 0.21."""

from typing import Any

import numpy as np
from sklearn import metrics, preprocessing

from .own_code import intercept

USED_BY = ("sklearn.metrics",)

_SCORES = (
    "accuracy_score auc average_precision_score f1_score fbeta_score mean_absolute_error "
    "mean_squared_error precision_score r2_score recall_score roc_auc_score"
)


def _as_numpy(present: Any, *args: Any, **options: Any) -> Any:
    score = present(*args, **options)
    return np.float64(score) if type(score) is float else score


def _log_loss(
    _present: Any,
    y_true: Any,
    y_pred: Any,
    eps: float = 1e-15,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
) -> Any:
    """It clipped at `eps`, whatever the type, and scaled each row to a sum of 1."""
    classes = preprocessing.LabelBinarizer().fit(y_true if labels is None else labels)
    if len(classes.classes_) == 1:
        raise ValueError("y_true contains only one label. Give all of them as `labels`.")
    truth, chances = classes.transform(y_true), np.clip(np.asarray(y_pred), eps, 1 - eps)
    truth, chances = (each.reshape(len(each), -1) for each in (truth, chances))
    truth, chances = (np.hstack([1 - x, x]) if x.shape[1] == 1 else x for x in (truth, chances))
    losses = -(truth * np.log(chances / chances.sum(1, keepdims=True))).sum(1)
    if normalize:
        return np.average(losses, weights=sample_weight)
    return losses.sum() if sample_weight is None else losses @ sample_weight


def _roc_curve(present: Any, *args: Any, **options: Any) -> Any:
    """Its first threshold was finite."""
    false, true, thresholds = present(*args, **options)
    thresholds[0] = thresholds[1] + 1
    return false, true, thresholds


def _precision_recall_curve(present: Any, *args: Any, **options: Any) -> Any:
    """It ended at the first threshold with full recall."""
    curve = present(*args, **options)
    start = np.flatnonzero(curve[1] == curve[1][0])[-1]
    return tuple(part[start:] for part in curve)


def restore() -> None:
    intercept(metrics, _SCORES, _as_numpy)
    intercept(metrics, "log_loss", _log_loss)
    intercept(metrics, "roc_curve", _roc_curve)
    intercept(metrics, "precision_recall_curve", _precision_recall_curve)
