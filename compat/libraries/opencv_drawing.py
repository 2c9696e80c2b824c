"""OpenCV's drawing functions take NumPy's floats as coordinates, as they did until 4.5.2."""

from typing import Any

import cv2
import numpy as np

from .own_code import intercept

USED_BY = ("cv2",)


def _whole(value: Any) -> Any:
    if isinstance(value, (tuple, list)) and len(value) == 2 and all(np.size(v) == 1 for v in value):
        return tuple(int(np.asarray(each).item()) for each in value)
    return value


def _drawing(present: Any, *args: Any, **options: Any) -> Any:
    try:
        return present(*args, **options)
    except (cv2.error, TypeError):
        given = [int(each) if isinstance(each, np.float32) else _whole(each) for each in args]
        return present(*given, **{name: _whole(value) for name, value in options.items()})


def _listing_contours(present: Any, *args: Any, **options: Any) -> Any:
    *rest, contours, hierarchy = present(*args, **options)
    return *rest, list(contours), hierarchy


def restore() -> None:
    intercept(cv2, "arrowedLine circle drawMarker ellipse line putText rectangle", _drawing)
    intercept(cv2, "findContours", _listing_contours)
