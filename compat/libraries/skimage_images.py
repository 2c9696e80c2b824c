"""scikit-image takes a third axis for colours, and saves floats, as its release 0.15 did."""

from functools import partial
from typing import Any

import numpy as np
import wrapt

from .own_code import intercept

USED_BY = ("skimage",)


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


def restore() -> None:
    pyramids = "pyramid_expand pyramid_gaussian pyramid_laplacian pyramid_reduce"
    for module, names, wrapper in (
        ("feature", "hog", _with_colours),
        ("filters", "gaussian", _blurring),
        ("io", "imsave", _save),
        ("transform", f"rescale {pyramids}", _with_colours),
    ):
        hook = partial(intercept, names=names, wrapper=wrapper)
        wrapt.register_post_import_hook(hook, f"skimage.{module}")
