"""scikit-image resamples, reads, saves and treats colours as its release 0.15 did."""

import inspect
from typing import Any

import numpy as np

from .old_calls import renaming
from .own_code import intercept_when_imported

USED_BY = ("skimage",)

_NDIMAGE_MODES = {"edge": "nearest", "symmetric": "reflect", "reflect": "mirror"}


def _with_colours(present: Any, image: Any, *args: Any, **options: Any) -> Any:
    guess = -1 if np.ndim(image) == 3 else None
    return present(image, *args, **{"channel_axis": guess, **options})


def _blurring(present: Any, image: Any, *args: Any, **options: Any) -> Any:
    guess = -1 if np.shape(image)[2:] == (3,) else None
    return present(image, *args, **{"channel_axis": guess, **options})


def _save(present: Any, fname: Any, arr: Any, *args: Any, **options: Any) -> Any:
    from .imageio_writing import write

    return write(
        lambda _uri, picture, _format: present(fname, picture, *args, **options), fname, arr
    )


def _in_double(image: Any, preserve_range: bool) -> Any:
    """Whatever the image's type and the order of interpolation."""
    from skimage.util import img_as_float64

    return np.asarray(image, float) if preserve_range else img_as_float64(image)


def _warping(present: Any, image: Any, *args: Any, **options: Any) -> Any:
    given = inspect.signature(present).bind(image, *args, **options).arguments
    return present(_in_double(image, given.get("preserve_range", False)), *args, **options)


def _resize(
    _present: Any,
    image: Any,
    output_shape: Any,
    order: int = 1,
    mode: str = "reflect",
    cval: float = 0,
    clip: bool = True,
    preserve_range: bool = False,
    anti_aliasing: bool = True,
    anti_aliasing_sigma: Any = None,
) -> Any:
    """It blurred in the image's own type, and then warped."""
    from scipy.ndimage import gaussian_filter
    from skimage import transform

    shape = *map(int, output_shape), *np.shape(image)[len(output_shape) :]
    image = np.reshape(image, np.shape(image) + (1,) * (len(shape) - np.ndim(image)))
    steps = np.divide(image.shape, shape)
    if anti_aliasing:
        sigma = np.maximum(steps - 1, 0) / 2 if anti_aliasing_sigma is None else anti_aliasing_sigma
        image = gaussian_filter(image, sigma, mode=_NDIMAGE_MODES.get(mode, mode), cval=cval)
    dtype = np.float32 if image.dtype == np.float32 and not preserve_range else float
    image, settings = _in_double(image, preserve_range), {"mode": mode, "cval": cval, "clip": clip}
    if len(shape) > 3 or shape[2:] != image.shape[2:]:
        return transform.resize(image, shape, order, anti_aliasing=False, **settings).astype(dtype)
    scaling = transform.AffineTransform(scale=steps[1::-1], translation=(steps[1::-1] - 1) / 2)
    return transform.warp(image, scaling, output_shape=shape, order=order, **settings)


def _rescale(present: Any, image: Any, scale: Any, *args: Any, **options: Any) -> Any:
    has_colours = options.pop("channel_axis", -1 if np.ndim(image) == 3 else None) is not None
    sizes = np.shape(image)[:-1] if has_colours else np.shape(image)
    return _resize(present, image, np.round(np.multiply(scale, sizes)), *args, **options)


def _to_grey(present: Any, rgb: Any) -> Any:
    return np.ascontiguousarray(rgb) if np.ndim(rgb) == 2 else present(np.asarray(rgb)[..., :3])


def _to_colours(present: Any, image: Any) -> Any:
    if np.ndim(image) == 3 and image.shape[2] in (3, 4):
        return image
    return present(image)


def _without_border(present: Any, *args: Any, **options: Any) -> Any:
    return np.pad(present(*args, **options)[1:-1, 1:-1], 1)


def _in_own_type(present: Any, image: Any, *args: Any, **options: Any) -> Any:
    return present(image, *args, **options).astype(image.dtype)


def _noise(present: Any, image: Any, mode: str = "gaussian", seed: Any = None, **rest: Any) -> Any:
    """It drew from NumPy's global generator."""
    if seed is not None:
        np.random.seed(seed)
    if mode not in ("gaussian", "speckle"):
        return present(image, mode, np.random.randint(2**31), **rest)
    image = _in_double(image, False)
    noise = np.random.normal(rest.get("mean", 0), rest.get("var", 0.01) ** 0.5, image.shape)
    noisy = image + (noise if mode == "gaussian" else image * noise)
    return np.clip(noisy, -(image.min() < 0).astype(int), 1) if rest.get("clip", True) else noisy


def restore() -> None:
    pyramids = "pyramid_expand pyramid_gaussian pyramid_laplacian pyramid_reduce"
    for module, names, wrapper in (
        ("color", "gray2rgb", _to_colours),
        ("color", "rgb2gray", _to_grey),
        ("exposure", "rescale_intensity", _in_own_type),
        ("feature", "hog", _with_colours),
        ("filters", "gaussian", _blurring),
        ("filters", "prewitt scharr sobel sobel_h sobel_v", _without_border),
        ("io", "imread", renaming(as_grey="as_gray")),
        ("io", "imsave", _save),
        ("transform", pyramids, _with_colours),
        ("transform", "rescale", _rescale),
        ("transform", "resize", _resize),
        ("transform", "rotate warp", _warping),
        ("util", "random_noise", _noise),
    ):
        intercept_when_imported(f"skimage.{module}", names, wrapper)
