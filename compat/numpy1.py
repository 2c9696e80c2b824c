"""Names of NumPy 1 that have no successor of the same meaning in every later version."""

from typing import Any

import numpy as np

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
    return _converted(np.array, data)


def asarray(data: Any) -> Any:
    return _converted(np.asarray, data)


def _converted(convert: Any, data: Any) -> Any:
    try:
        return convert(data)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
    return np.array(data, dtype=object)


def weak(value: Any) -> Any:
    """A NumPy scalar as a Python number, which leaves a float32 array its type."""
    is_scalar = isinstance(value, (np.generic, np.ndarray)) and value.ndim == 0
    return value.item() if is_scalar else value
