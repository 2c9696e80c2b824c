"""OpenCV takes NumPy's numbers as coordinates, and gives lists and columns, as until 4.5.2."""

from typing import Any

import cv2
import numpy as np

from .old_calls import retrying
from .own_code import intercept

USED_BY = ("cv2",)


def _is_point(value: Any) -> bool:
    is_pair = isinstance(value, (tuple, list)) and len(value) == 2
    return is_pair and all(np.size(each) == 1 for each in value)


def _whole(value: Any) -> Any:
    if _is_point(value):
        return tuple(int(np.asarray(each).item()) for each in value)
    return int(value) if isinstance(value, np.float32) else value


def _real(value: Any) -> Any:
    return tuple(float(np.asarray(each).item()) for each in value) if _is_point(value) else value


def _as_column(present: Any, *args: Any, **options: Any) -> Any:
    indices = present(*args, **options)
    return indices.reshape(-1, 1) if len(indices) else indices


def _listing_contours(present: Any, *args: Any, **options: Any) -> Any:
    *rest, contours, hierarchy = present(*args, **options)
    return *rest, list(contours), hierarchy


def restore() -> None:
    drawing = "arrowedLine circle drawMarker ellipse line putText rectangle"
    intercept(cv2, drawing, retrying(_whole, cv2.error, TypeError))
    intercept(cv2, "getRotationMatrix2D pointPolygonTest", retrying(_real, cv2.error, TypeError))
    intercept(cv2, "findContours", _listing_contours)
    intercept(cv2, "split", lambda present, *args, **options: list(present(*args, **options)))
    intercept(cv2.dnn, "NMSBoxes", _as_column)
