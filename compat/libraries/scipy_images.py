"""`ndimage` treats what lies beyond the edge as SciPy 1.2 did.

It folded the coordinates by the mode, and then always interpolated as in a mirror.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage

from .own_code import intercept

USED_BY = ("scipy.ndimage",)

_Coordinates = Callable[[Any, Any, dict[str, Any]], Any]


def _given(_shape: Any, _grid: Any, given: dict[str, Any]) -> Any:
    return np.asarray(given["coordinates"], float)


def _affine(_shape: Any, grid: Any, given: dict[str, Any]) -> Any:
    matrix, offset, rank = np.asarray(given["matrix"], float), given["offset"], len(grid)
    if matrix.ndim == 1:
        matrix = np.diag(matrix)
    elif matrix.shape[1] > rank:
        matrix, offset = matrix[:rank, :rank], matrix[:rank, rank]
    return (np.tensordot(matrix, grid, 1).T + offset).T


def _shifted(_shape: Any, grid: Any, given: dict[str, Any]) -> Any:
    return (grid.T - np.asarray(given["shift"])).T


def _zoomed(shape: Any, grid: Any, _given: dict[str, Any]) -> Any:
    return (grid.T * (shape - 1) / np.maximum(np.array(grid.shape[1:]) - 1, 1)).T


def _rotated(shape: Any, grid: Any, given: dict[str, Any]) -> Any:
    first, second = sorted(axis % len(shape) for axis in given["axes"])
    sine, cosine = np.sin(np.radians(given["angle"])), np.cos(np.radians(given["angle"]))
    down, across = (grid[axis] - (grid.shape[1 + axis] - 1) / 2 for axis in (first, second))
    grid[first] = cosine * down + sine * across + (shape[first] - 1) / 2
    grid[second] = cosine * across - sine * down + (shape[second] - 1) / 2
    return grid


def _folded(coordinates: Any, size: int, mode: str) -> Any:
    if mode == "nearest":
        return np.clip(coordinates, 0, size - 1)
    below = np.fmod(coordinates, 2 * size)
    below = np.where(below < -size, below + 2 * size, -below - 1)
    above = np.mod(coordinates, 2 * size)
    above = np.where(above >= size, 2 * size - above - 1, above)
    return np.where(coordinates < 0, below, above)


def _resampling(find: _Coordinates, present: Any, *args: Any, **options: Any) -> Any:
    bound = inspect.signature(present).bind(*args, **options)
    bound.apply_defaults()
    given = bound.arguments
    mode, order = given["mode"], given["order"]
    if not (order > 1 and mode == "nearest" or mode == "reflect"):
        return present(*args, **options)
    result = present(**{**given, "order": 0})  # For its shape and type.
    shape = np.array(np.shape(given["input"]))
    coordinates = find(shape, np.indices(result.shape, float), given)
    folded = [_folded(coordinates[axis], size, mode) for axis, size in enumerate(shape)]
    ndimage.map_coordinates(given["input"], folded, result, order, "mirror", 0, given["prefilter"])
    return result


def restore() -> None:
    for name, find in {
        "affine_transform": _affine,
        "map_coordinates": _given,
        "rotate": _rotated,
        "shift": _shifted,
        "zoom": _zoomed,
    }.items():
        intercept(ndimage, name, partial(_resampling, find))
