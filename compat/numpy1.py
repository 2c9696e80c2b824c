"""Names of NumPy 1 that have no successor of the same meaning in every later version."""

from typing import Any

import numpy as np

from .libraries.numpy_functions import as_array
from .libraries.numpy_scalars import by_value

NINF = -np.inf
trapz = getattr(np, "trapezoid", None) or vars(np)["trapz"]


def asfarray(a: Any, dtype: Any = np.float64) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def asscalar(a: Any) -> Any:
    return a.item()


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return np.isin(ar1, ar2, assume_unique, invert).ravel()


def msort(a: Any) -> Any:
    return np.sort(a, axis=0)


class _Casts:
    def __getitem__(self, dtype: Any) -> Any:
        return lambda value: np.asarray(value).astype(dtype)


cast = _Casts()


def array(data: Any) -> Any:
    """Items of different shapes make an array of objects, as they did until NumPy 1.24."""
    return as_array(np.array, data)


def asarray(data: Any) -> Any:
    return as_array(np.asarray, data)


def weak(value: Any) -> Any:
    """A scalar that widens an array only if its value needs that."""
    return value if np.ndim(value) else by_value(np.asarray(value)[()])
