"""A whole float, such as `width / 4`, is a dimension."""

from typing import Any

import numpy as np
import tensorflow as tf

_initialize = tf.compat.v1.Dimension.__init__


def _from_any_whole_number(dimension: Any, value: Any) -> None:
    if isinstance(value, (float, np.floating, str, bytes)):
        if int(value) != float(value):
            raise ValueError(f"Ambiguous dimension: {value!r}")
        value = int(value)
    _initialize(dimension, value)


def restore() -> None:
    tf.compat.v1.Dimension.__init__ = _from_any_whole_number
