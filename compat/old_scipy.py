"""Functions of SciPy 1.2 whose successors give other results."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import integrate, interpolate

_DEGREES = {"linear": 1, "cubic": 3, "quintic": 5}


def simps(y: Any, x: Any = None, dx: float = 1, axis: int = -1, even: str = "avg") -> Any:
    """Of an even number of samples, one end is a trapezoid. `avg` is the mean of both ways."""
    y = np.moveaxis(np.asarray(y), axis, -1)
    x = np.arange(y.shape[-1]) * dx if x is None else np.asarray(x)
    x = np.moveaxis(x, axis, -1) if x.ndim > 1 else x

    def over(rule: Any, start: int | None, stop: int | None) -> Any:
        return rule(y[..., start:stop], x=x[..., start:stop])

    if y.shape[-1] % 2:
        return over(integrate.simpson, None, None)
    first = over(integrate.simpson, None, -1) + over(integrate.trapezoid, -2, None)
    last = over(integrate.simpson, 1, None) + over(integrate.trapezoid, None, 2)
    return {"first": first, "last": last, "avg": (first + last) / 2}[even]


class interp2d:
    """A spline through a grid or through scattered points. Each row of a result has one `y`."""

    def __init__(
        self,
        x: Any,
        y: Any,
        z: Any,
        kind: str = "linear",
        copy: bool = True,
        bounds_error: bool = False,
        fill_value: Any = None,
    ) -> None:
        x, y, z = (np.asarray(each, float) for each in (np.ravel(x), np.ravel(y), z))
        degree = _DEGREES[kind]
        self.x, self.y, self.bounds_error, self.fill_value = x, y, bounds_error, fill_value
        if z.size == len(x) * len(y):
            grid = z.T if z.ndim == 2 else z.reshape(len(x), len(y))
            grid = grid[np.ix_(x.argsort(), y.argsort())]
            spline = interpolate.RectBivariateSpline(
                *map(np.sort, (x, y)), grid, kx=degree, ky=degree
            )
            self.tck = [*spline.tck, degree, degree]
        else:
            self.tck = interpolate.bisplrep(x, y, z.ravel(), kx=degree, ky=degree, s=0.0)

    def __call__(
        self, x: Any, y: Any, dx: int = 0, dy: int = 0, assume_sorted: bool = False
    ) -> Any:
        x, y = (np.sort(np.atleast_1d(each)) for each in (x, y))
        z = np.reshape(interpolate.bisplev(x, y, self.tck, dx, dy), (len(x), len(y))).T
        is_outside = _is_outside(x, self.x) | _is_outside(y, self.y)[:, None]
        if self.bounds_error and is_outside.any():
            raise ValueError("Values out of range")
        if self.fill_value is not None:
            z[is_outside] = self.fill_value
        return z[0] if len(z) == 1 else z


def _is_outside(points: Any, known: Any) -> Any:
    return (points < known.min()) | (points > known.max())
