"""How far two arrays are apart, as a share of what rounding can explain."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

# What is known of a value decides its tolerance.
GIVEN = "given"  # Fed, read or drawn.
COMPUTED = "computed"
DERIVED = "derived"  # From gradients.
DISCRETE = "discrete"  # From a choice between floats, which a near tie can turn.
UNSTEADY = "unsteady"  # Two runs of the original need not agree.

_TOLERANCES = {
    "float64": {GIVEN: 1e-7, COMPUTED: 1e-6, DERIVED: 1e-4},
    "float32": {GIVEN: 1e-5, COMPUTED: 1e-4, DERIVED: 5e-3},
    "float16": {GIVEN: 2e-3, COMPUTED: 2e-2, DERIVED: 1e-1},
}
AFTER_A_KINK, WITH_UNSEEN_KINKS = 0.2, 0.05  # For gradients: see `kinks`.
_TURNED = 1e-3  # The share of choices that may go the other way.
_CANCELLED = 0.01  # A result near zero is taken to be a sum of terms of this size.
_LAST_PLACES = 4  # Rounding of a variable's own value, in units of its last place.
_NOISE = 0.02  # Of an update's tolerance, what carries over to smaller updates of its family.
_SIGNIFICANT = 6.0  # Standard errors.


@dataclass
class Distance:
    share: float  # Of the tolerance. Above 1, it is a difference.
    aspect: str
    expected: Any
    actual: Any
    index: Any = None  # Of the element that is furthest off.


@dataclass
class Leeway:
    """What one step is allowed beyond its dtypes."""

    is_half: bool = False  # Some of it is computed in 16 bits.
    for_gradients: float = 0.0


def mismatch(aspect: str, expected: Any, actual: Any) -> Distance:
    return Distance(float("inf"), aspect, expected, actual)


def of_values(expected: Any, actual: Any, nature: str, leeway: Any = None) -> Distance | None:
    """None where they are equal to the last bit."""
    if expected.dtype != actual.dtype:
        return mismatch("dtype", expected.dtype.name, actual.dtype.name)
    if expected.shape != actual.shape:
        return mismatch("shape", list(expected.shape), list(actual.shape))
    if nature == UNSTEADY or np.array_equal(expected, actual):
        return None
    if expected.dtype.kind not in "fc":
        unequal = np.asarray(expected != actual)
        if nature == DISCRETE:
            return _at(unequal, unequal.mean() / _TURNED, expected, actual)
        return _at(unequal, float("inf"), expected, actual)
    tolerance = _tolerance(expected, COMPUTED if nature == DISCRETE else nature, leeway or Leeway())
    size = _finite(np.abs(expected))
    floor = 0.0 if nature == GIVEN else tolerance * _CANCELLED
    floor = _TURNED if nature == DISCRETE and expected.size == 1 else floor
    typical = size.max() if nature == DERIVED else size.mean()
    shares = _ratio(_distance(expected, actual), tolerance * (size + typical) + floor)
    if nature == DISCRETE and (shares > 1).any():
        return _at(shares, (shares > 1).mean() / _TURNED, expected, actual)
    return _at(shares, shares.max(), expected, actual)


def of_distributions(expected: Any, actual: Any) -> Distance:
    """For two draws of one initializer that could not be given the same random numbers."""
    old, new = expected.astype(np.float64), actual.astype(np.float64)
    gaps = []
    for name, power in (("mean", 1), ("mean square", 2), ("fourth moment", 4)):
        a, b = old**power, new**power
        error = np.sqrt((a.var() + b.var()) / a.size) * (_SIGNIFICANT + 2000.0 / a.size**2)
        share = _ratio(abs(a.mean() - b.mean()), error + 1e-5 * abs(a.mean()))
        gaps.append(Distance(float(share), name, float(a.mean()), float(b.mean())))
    return max(gaps, key=lambda gap: gap.share)


class Update:
    """One step's change of a float variable, from a value that both sides shared.

    It is measured against the change, not the value, or a wrong rate would pass for rounding.
    """

    def __init__(self, before: Any, expected: Any, actual: Any, doubt: Any, leeway: Leeway) -> None:
        """`doubt` is, for each element, how far the optimizer's slots disagree, from 0 to 1."""
        change = _finite(_distance(before, expected))
        allowed = _LAST_PLACES * np.finfo(expected.dtype).eps * _finite(np.abs(expected))
        # Adam and its like divide by the gradient's size, so noise near zero becomes a full step.
        allowed = allowed + 4 * doubt * (change + _finite(_distance(before, actual)))
        distance = _distance(expected, actual)
        excess = np.maximum(distance - allowed, 0)
        self.size = _root_mean_square(change)
        self._excess = _root_mean_square(excess)
        self._tolerance = _tolerance(expected, DERIVED, leeway)
        self._gap = _at(excess if self._excess else distance, 0.0, expected, actual)

    def gap(self, largest: float) -> Distance:
        """`largest` is the largest size in its family.

        A gradient that should be zero, as of a bias before a batch norm, is all noise.
        """
        allowed = self._tolerance * (self.size + _NOISE * largest)
        self._gap.share = float(_ratio(self._excess, allowed))
        return self._gap


def size_of_change(before: Any, after: Any) -> float:
    return _root_mean_square(_finite(_distance(before, after)))


def disagreement(expected: Any, actual: Any) -> Any:
    size = np.maximum(np.abs(expected), np.abs(actual))
    return np.minimum(_finite(_ratio(_distance(expected, actual), size)), 1)


def _tolerance(array: Any, nature: str, leeway: Leeway) -> float:
    tolerance = _TOLERANCES["float16" if leeway.is_half else array.real.dtype.name][nature]
    return max(tolerance, leeway.for_gradients) if nature == DERIVED else tolerance


def _distance(a: Any, b: Any) -> Any:
    """Zero between two NaNs or equal infinities, and infinite between one and a number."""
    with np.errstate(all="ignore"):
        distance = np.abs(a - b)
    distance = np.where(np.isnan(distance), np.inf, distance)
    return np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, distance)


def _finite(array: Any) -> Any:
    array = np.asarray(array, np.promote_types(array.dtype, np.float32))
    return np.where(np.isfinite(array), array, 0)


def _ratio(part: Any, whole: Any) -> Any:
    with np.errstate(all="ignore"):
        return np.where(part == 0, 0, np.true_divide(part, whole))


def _root_mean_square(array: Any) -> float:
    return float(np.sqrt(np.mean(np.square(array, dtype=np.float64)))) if array.size else 0.0


def _at(scores: Any, share: float, expected: Any, actual: Any) -> Distance:
    index = np.unravel_index(np.argmax(scores), expected.shape) if expected.shape else ()
    old, new = _plain(expected[index]), _plain(actual[index])
    return Distance(float(share), "value", old, new, [int(i) for i in index] or None)


def _plain(item: Any) -> Any:
    if isinstance(item, bytes):
        return item[:80].decode("utf-8", "replace")
    if item.dtype.kind == "f":
        return float(str(item))  # With no more digits than its dtype has.
    return str(item) if item.dtype.kind == "c" else item.item()
