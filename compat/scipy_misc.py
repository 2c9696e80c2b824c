"""The image functions of `scipy.misc` as they were until SciPy 1.2, on Pillow.

An array of any type but `uint8` is stretched so that its minimum is 0 and its maximum 255,
before it is saved, resized or rotated. Programs and their trained weights depend on that.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

_RESAMPLING = {
    "nearest": Image.Resampling.NEAREST,
    "lanczos": Image.Resampling.LANCZOS,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "cubic": Image.Resampling.BICUBIC,
}
_CHANNELS = {"RGB": 3, "YCbCr": 3, "RGBA": 4, "CMYK": 4}


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: Any = 255, low: Any = 0) -> Any:
    if data.dtype == np.uint8:
        return data
    if not 0 <= low <= high <= 255:
        raise ValueError("`low` and `high` must be in order, and from 0 to 255.")
    if data.dtype == bool:
        data = data.astype(np.int64)
    darkest = data.min() if cmin is None else cmin
    extent = float((data.max() if cmax is None else cmax) - darkest)
    if extent < 0:
        raise ValueError("`cmax` is below `cmin`.")
    # A Python number leaves float32 data in float32, as any scalar did under NumPy 1.
    shifted = data - np.asarray(darkest).item()
    stretched = shifted * (float(high - low) / (extent or 1)) + low
    return (stretched.clip(low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: Any,
    high: Any = 255,
    low: Any = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: Any = None,
    mode: Any = None,
    channel_axis: Any = None,
) -> Any:
    data = np.asarray(arr)
    if np.iscomplexobj(data):
        raise ValueError("An image cannot be made of complex numbers.")
    if data.ndim != 2:
        data = _channels_last(data, channel_axis)
        mode = mode or ("RGB" if data.shape[2] == 3 else "RGBA")
        if _CHANNELS.get(mode) != data.shape[2]:
            raise ValueError(f"Mode {mode} does not suit {data.shape[2]} channels.")
        return _image(mode, bytescale(data, cmin, cmax, high, low))
    if mode == "F":
        return _image(mode, data.astype(np.float32))
    if mode == "1":
        return Image.fromarray(data > high)
    if mode == "I":
        darkest = data.min() if cmin is None else cmin
        extent = (data.max() if cmax is None else cmax) - darkest
        return _image(mode, ((data * 1.0 - darkest) * (high - low) / extent + low).astype("uint32"))
    if mode not in (None, "L", "P"):
        raise ValueError(f"Mode {mode} does not suit an array of two dimensions.")
    image = _image("L", bytescale(data, cmin, cmax, high, low))
    if pal is not None or mode == "P":
        palette = np.arange(256).repeat(3) if pal is None else pal
        image.putpalette(np.asarray(palette, np.uint8).tobytes())
    return image


def _channels_last(data: Any, axis: Any) -> Any:
    """Unless told, the first axis of length 3 holds the channels, or else the first of 4."""
    candidates = [data.shape.index(size) for size in (3, 4) if size in data.shape]
    if data.ndim != 3 or not candidates:
        raise ValueError(f"An array of shape {data.shape} is not an image.")
    return np.moveaxis(data, candidates[0] if axis is None else axis, 2)


def _image(mode: str, pixels: Any) -> Any:
    return Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())


def fromimage(im: Any, flatten: bool = False, mode: Any = None) -> Any:
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    if flatten or im.mode == "1":
        im = im.convert("F" if flatten else "L")
    elif im.format == "PNG" and im.mode == "I;16":  # Older Pillow read these as int32.
        im = im.convert("I")
    return np.array(im)


def imread(name: Any, flatten: bool = False, mode: Any = None) -> Any:
    with Image.open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: Any = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: Any = None) -> Any:
    """`size` is (height, width), a percentage if an integer, or a fraction if a float."""
    image = toimage(arr, mode=mode)
    if isinstance(size, Real):
        factor = float(size) / (100 if isinstance(size, Integral) else 1)
        size = (image.height * factor, image.width * factor)
    return fromimage(_resized(image, (int(size[1]), int(size[0])), _RESAMPLING[interp]))


def _resized(image: Any, size: tuple[int, int], method: Any) -> Any:
    """Width first, then height. Newer Pillow picks the order itself, which changes pixels."""
    if method == Image.Resampling.NEAREST or size == image.size:
        return image.resize(size, method)
    if image.mode == "RGBA":
        return _resized(image.convert("RGBa"), size, method).convert("RGBA")
    return image.resize((size[0], image.height), method).resize(size, method)


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> Any:
    return fromimage(toimage(arr).rotate(angle, _RESAMPLING[interp]))


def imfilter(arr: Any, ftype: str) -> Any:
    if not hasattr(ImageFilter, ftype.upper()):
        raise ValueError(f"There is no filter named {ftype!r}.")
    return fromimage(toimage(arr).filter(getattr(ImageFilter, ftype.upper())))


def imshow(arr: Any) -> None:
    toimage(arr).show()
