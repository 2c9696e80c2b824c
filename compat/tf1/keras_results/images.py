"""The augmentations of `ImageDataGenerator`, as Keras-Preprocessing 1.1 computed them."""

from types import FunctionType
from typing import Any

import numpy as np
from tf_keras.src.preprocessing import image

from ..patching import wrap


def _transform(
    _: Any,
    x: Any,
    theta: float = 0,
    tx: float = 0,
    ty: float = 0,
    shear: float = 0,
    zx: float = 1,
    zy: float = 1,
    row_axis: int = 0,
    col_axis: int = 1,
    channel_axis: int = 2,
    fill_mode: str = "nearest",
    cval: float = 0.0,
    order: int = 1,
) -> Any:
    """`tx` and `zx` went along the rows, and the centre lay one pixel further in."""
    if (theta, tx, ty, shear, zx, zy) == (0, 0, 0, 0, 1, 1):
        return x
    from scipy import ndimage

    turn, slant = np.deg2rad([theta, shear])
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    matrix = rotation @ [[1, -np.sin(slant)], [0, np.cos(slant)]] @ np.diag([zx, zy])
    centre = np.array([x.shape[row_axis], x.shape[col_axis]]) / 2 + 0.5
    offset = rotation @ [tx, ty] + (centre - matrix @ centre)
    planes = [
        ndimage.affine_transform(plane, matrix, offset, order=order, mode=fill_mode, cval=cval)
        for plane in np.moveaxis(x, channel_axis, 0)
    ]
    return np.stack(planes, channel_axis)


def _with_default_axes(original: Any, *args: Any, **kwargs: Any) -> Any:
    """`random_rotation` and its like did not hand on the axes of their rows and columns."""

    def transform(x: Any, row_axis: int, col_axis: int, **settings: Any) -> Any:
        return image.apply_affine_transform(x, **settings)

    names = {**original.__globals__, "apply_affine_transform": transform}
    return FunctionType(original.__code__, names, None, original.__defaults__)(*args, **kwargs)


def _brightness(original: Any, x: Any, brightness: float, scale: bool = True) -> Any:
    """It first stretched each image to the full range."""
    return original(x, brightness, True)


def _fit(
    original: Any, maker: Any, x: Any, augment: bool = False, rounds: int = 1, seed: Any = None
) -> None:
    """Whitening added its epsilon to the variances, and kept the directions that have none."""
    if not maker.zca_whitening:
        original(maker, x, augment, rounds, seed)
        return
    if seed is not None:
        np.random.seed(seed)
    x = np.asarray(x, maker.dtype)
    if augment:
        x = np.stack([maker.random_transform(one) for _ in range(rounds) for one in x])
    maker.zca_whitening = False
    original(maker, x)
    maker.zca_whitening = True
    rows = (x * (maker.rescale or 1) - maker.mean).reshape(len(x), -1)
    directions, variances, _ = np.linalg.svd(rows.T @ rows / len(x))
    scaled = directions / np.sqrt(variances + maker.zca_epsilon)
    maker.zca_whitening_matrix = maker.principal_components = scaled @ directions.T


def _sorted_classes(original: Any, frame: Any, column: str, classes: Any) -> Any:
    frame, classes = original(frame, column, classes)
    return frame, sorted(classes)


def restore() -> None:
    wrap(image, "apply_affine_transform", _transform)
    wrap(image, "apply_brightness_shift", _brightness)
    for name in ("rotation", "shear", "shift", "zoom"):
        wrap(image, f"random_{name}", _with_default_axes)
    wrap(image.ImageDataGenerator, "fit", _fit)
    listed = image.DataFrameIterator._filter_classes
    image.DataFrameIterator._filter_classes = staticmethod(lambda *a: _sorted_classes(listed, *a))
