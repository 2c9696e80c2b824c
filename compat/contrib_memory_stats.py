"""`tf.contrib.memory_stats`: tensors that read a device's allocator each time that they run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.client import device_lib


def _reading(read: Callable[[str], int]) -> Any:
    """Reads the device of the enclosing `tf.device`, else the first GPU, else the CPU."""
    placed = tf.DeviceSpec.from_string(tf.constant(0).device)
    kind = placed.device_type or ("GPU" if tf.config.list_physical_devices("GPU") else "CPU")
    device = f"{kind}:{placed.device_index or 0}"
    with tf.device("CPU:0"):
        return tf.reshape(tf.numpy_function(lambda: np.int64(read(device)), [], tf.int64), [])


def BytesInUse() -> Any:
    return _reading(lambda device: tf.config.experimental.get_memory_info(device)["current"])


def MaxBytesInUse() -> Any:
    return _reading(lambda device: tf.config.experimental.get_memory_info(device)["peak"])


def BytesLimit() -> Any:
    def limit(device: str) -> Any:
        found = device_lib.list_local_devices()
        return next(local.memory_limit for local in found if local.name.endswith(device))

    return _reading(limit)
