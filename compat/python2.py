"""Arithmetic and built-in functions as Python 2 had them."""

import math
import operator
import sys
from decimal import ROUND_HALF_UP, Context, Decimal
from numbers import Integral
from typing import Any


def _holds_integers(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(_holds_integers, value))
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, (numpy.ndarray, numpy.generic)):
        return value.dtype.kind in "iub"
    is_integer_tensor = getattr(getattr(value, "dtype", None), "is_integer", None) is True
    return is_integer_tensor or isinstance(value, Integral) or type(value).__name__ == "Dimension"


def div(left: Any, right: Any) -> Any:
    """`left / right`: floored if both are integers, or arrays or tensors of integers."""
    return left // right if _holds_integers(left) and _holds_integers(right) else left / right


def idiv(left: Any, right: Any) -> Any:
    """`left /= right`, which changes an array in place."""
    if _holds_integers(left) and _holds_integers(right):
        left //= right
    else:
        left /= right
    return left


def divide(left: Any, right: Any) -> Any:
    """`numpy.divide`."""
    import numpy

    floors = _holds_integers(left) and _holds_integers(right)
    return (numpy.floor_divide if floors else numpy.true_divide)(left, right)


def round(number: Any, ndigits: int = 0) -> float:
    """Always a float, with halves rounded away from zero."""
    value = float(number)
    if not math.isfinite(value):
        return value
    unit = Decimal(1).scaleb(-operator.index(ndigits))
    return float(Decimal(value).quantize(unit, ROUND_HALF_UP, Context(prec=1000)))


def cmp(left: Any, right: Any) -> int:
    if left is None or right is None:
        return (right is None) - (left is None)
    return int(left > right) - int(left < right)


def decode(value: Any, *arguments: str, **keywords: str) -> Any:
    """What was a `str` of bytes is now either bytes, or text that needs no decoding."""
    return value if isinstance(value, str) else value.decode(*arguments, **keywords)
