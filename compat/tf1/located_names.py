"""`pydoc.locate` finds TF 1.15's public names, which settings give as text."""

import pydoc
from functools import reduce
from typing import Any

import tensorflow as tf

from .patching import wrap

USED_BY = ("pydoc.locate",)


def _locate(original: Any, path: str, *args: Any, **kwargs: Any) -> Any:
    root, *parts = path.split(".")
    if root == "tensorflow" and parts:
        found = reduce(lambda owner, name: getattr(owner, name, None), parts, tf.compat.v1)
        if found is not None:
            return found
    return original(path, *args, **kwargs)


def restore() -> None:
    wrap(pydoc, "locate", _locate)
