"""Pillow draws from any two corners, and saves 32-bit integers as PNG, as its release 6 did."""

import os
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from .own_code import intercept

USED_BY = ("PIL",)


def _from_any_corners(present: Any, draw: Any, xy: Any, *args: Any, **options: Any) -> Any:
    corners = np.sort(np.array(xy, float).reshape(2, 2), axis=0)
    return present(draw, corners.ravel().tolist(), *args, **options)


def _save(present: Any, image: Any, fp: Any, format: Any = None, **options: Any) -> Any:
    name = os.fspath(fp) if isinstance(fp, (str, os.PathLike)) else ""
    if image.mode == "I" and (format or str(name)).lower().endswith("png"):
        image = Image.fromarray(np.clip(image, 0, 2**16 - 1).astype(np.uint16))
    return present(image, fp, format, **options)


def restore() -> None:
    intercept(ImageDraw.ImageDraw, "rectangle", _from_any_corners)
    intercept(Image.Image, "save", _save)
