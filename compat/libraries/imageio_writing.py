"""imageio writes floats as 8-bit pictures, and takes `fps` and `duration` for a GIF, as in 2019."""

import os
from typing import Any

import imageio
import numpy as np

from .own_code import intercept

USED_BY = ("imageio",)

_EIGHT_BITS = ".bmp", ".gif", ".jpeg", ".jpg", ".png"


def _suffix(uri: Any, format: Any) -> str:
    named = os.fspath(uri) if isinstance(uri, (str, os.PathLike)) else ""
    return f".{format.lstrip('.')}".lower() if format else os.path.splitext(named)[1].lower()


def _picture(image: Any, suffix: str) -> Any:
    """Floats from 0 to 1 were scaled, and anything else was stretched to fill the range."""
    if suffix not in _EIGHT_BITS:
        return image
    image = np.asarray(image)
    image = image[..., 0] if image.ndim == 3 and image.shape[2] == 1 else image
    is_deep_grey = suffix == ".png" and image.dtype == np.uint16 and image.ndim == 2
    return image if is_deep_grey else imageio.core.image_as_uint(image, bitdepth=8)


def write(present: Any, uri: Any, im: Any, format: Any = None, **options: Any) -> Any:
    return present(uri, _picture(im, _suffix(uri, format)), format, **options)


def _write_frames(present: Any, uri: Any, ims: Any, format: Any = None, **options: Any) -> Any:
    suffix = _suffix(uri, format)
    if suffix == ".gif":  # A duration was in seconds, and the frames looped.
        seconds = options.pop("duration", None) or 1 / options.get("fps", 10)
        options = {"loop": 0, **options, "duration": np.multiply(seconds, 1000).tolist()}
        options.pop("fps", None)
    return present(uri, [_picture(each, suffix) for each in ims], format, **options)


def _read(present: Any, uri: Any, format: Any = None, **options: Any) -> Any:
    if options.pop("as_gray", False):
        options.pop("pilmode", None)
        options["mode"] = "F"
    return present(uri, format, **options)


def restore() -> None:
    intercept(imageio, "imsave imwrite", write)
    intercept(imageio, "mimsave mimwrite", _write_frames)
    intercept(imageio, "imread", _read)
