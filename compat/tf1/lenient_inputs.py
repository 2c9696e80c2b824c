"""Feeds and features take the lists that NumPy and protobuf now refuse."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.client import session

from .patching import wrap


def _integers(original: Any, message: Any, *, value: Any = None) -> None:
    """Booleans were 0 and 1."""
    values = list(value) if isinstance(value, Iterator) else value
    try:
        original(message, value=values)
    except TypeError:
        message.Clear()
        message.value.extend(int(v) if isinstance(v, (bool, np.bool_)) else v for v in values)


def _restore_feeds(numpy_compat: Any) -> None:
    def fed(values: Any, dtype: Any = None, *args: Any, **options: Any) -> Any:
        """An array of one element could stand among numbers."""
        try:
            return numpy_compat.np_asarray(values, dtype, *args, **options)
        except ValueError:
            return np.array(values, object).astype(dtype)

    session.numpy_compat = SimpleNamespace(**{**vars(numpy_compat), "np_asarray": fed})


def restore() -> None:
    wrap(tf.train.Int64List, "__init__", _integers)
    if hasattr(session, "numpy_compat"):
        _restore_feeds(session.numpy_compat)
