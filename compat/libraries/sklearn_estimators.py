"""The estimators of scikit-learn take the data and settings, and give the signs, of 0.21."""

import sys
from functools import wraps
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import set_config
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array

from .own_code import give_back, intercept_when_imported

USED_BY = ("sklearn",)


@wraps(check_array)
def _check_array(array: Any, *args: Any, **options: Any) -> Any:
    """`todense()` gives a matrix. Only an error changes here, so every caller gets this."""
    plain = np.asarray(array) if isinstance(array, np.matrix) else array
    return check_array(plain, *args, **options)


def _feature_names(estimator: Any, *args: Any) -> list[str]:
    return list(map(str, estimator.get_feature_names_out(*args)))


def _fit_components(present: Any, model: Any, X: Any, *args: Any, **options: Any) -> Any:
    """Each component had the sign that made its largest score positive."""
    result = present(model, X, *args, **options)
    scores = np.asarray(model.transform(X)) if result is model else result
    signs = np.where(scores.max(0) < -scores.min(0), -1, 1).astype(scores.dtype)
    model.components_ *= signs[:, None]
    return result if result is model else scores * signs


def _scaling(present: Any, scaler: Any, X: Any, *args: Any, **options: Any) -> Any:
    """What was fitted to one feature took any number, and a vector could be scaled back."""
    if issparse(X) or not hasattr(scaler, "n_features_in_"):
        return present(scaler, X, *args, **options)
    shape, width = np.shape(X), scaler.n_features_in_
    if shape[1:] == (width,) or not (width == 1 or shape[-1:] == (width,)):
        return present(scaler, X, *args, **options)
    return present(scaler, np.asarray(X).reshape(-1, width), *args, **options).reshape(shape)


def _embedding(present: Any, model: Any, X: Any, *args: Any, **options: Any) -> Any:
    model.perplexity = min(model.perplexity, np.shape(X)[0] - 1)
    return present(model, X, *args, **options)


def _normalize(present: Any, X: Any, norm: str = "l2", axis: int = 1, **options: Any) -> Any:
    """The norm `max` was the largest value, and not the largest in size."""
    if norm != "max" or options or issparse(X):
        return present(X, norm, axis=axis, **options)
    largest = np.asarray(X).max(axis, keepdims=True)
    return np.asarray(X) / np.where(largest == 0, 1, largest)


def restore() -> None:
    set_config(skip_parameter_validation=True)  # It refuses a list for a tuple, and the like.
    decompositions = "PCA.fit PCA.fit_transform TruncatedSVD.fit TruncatedSVD.fit_transform"
    intercept_when_imported("sklearn.decomposition", decompositions, _fit_components)
    intercept_when_imported("sklearn.manifold", "TSNE.fit TSNE.fit_transform", _embedding)
    scalers = "MinMaxScaler", "StandardScaler"
    scalings = " ".join(f"{name}.transform {name}.inverse_transform" for name in scalers)
    intercept_when_imported("sklearn.preprocessing", scalings, _scaling)
    intercept_when_imported("sklearn.preprocessing", "normalize", _normalize)
    give_back(BaseEstimator, "get_feature_names", _feature_names)
    for name, module in list(sys.modules.items()):
        if name.startswith("sklearn.") and vars(module).get("check_array") is check_array:
            vars(module)["check_array"] = _check_array
