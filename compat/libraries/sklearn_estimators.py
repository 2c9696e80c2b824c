"""The estimators of scikit-learn take `np.matrix`, and have `get_feature_names`."""

import sys
from functools import wraps
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array

from .own_code import give_back

USED_BY = ("sklearn",)


@wraps(check_array)
def _check_array(array: Any, *args: Any, **options: Any) -> Any:
    """`todense()` gives a matrix. Only an error changes here, so every caller gets this."""
    plain = np.asarray(array) if isinstance(array, np.matrix) else array
    return check_array(plain, *args, **options)


def _feature_names(estimator: Any, *args: Any) -> list[str]:
    return list(map(str, estimator.get_feature_names_out(*args)))


def restore() -> None:
    give_back(BaseEstimator, "get_feature_names", _feature_names)
    for name, module in list(sys.modules.items()):
        if name.startswith("sklearn.") and vars(module).get("check_array") is check_array:
            vars(module)["check_array"] = _check_array
