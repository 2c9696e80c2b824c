"""Image functions whose pixels have changed."""

from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import image_ops_impl

from ..op_count import uncounted
from .corrections import wrap_by_name


def _central_crop(original: Any, image: Any, central_fraction: Any) -> Any:
    """For an image of unknown size the fraction is now a float32, which moves the edges."""
    is_plain = isinstance(central_fraction, float)
    return original(image, np.float64(central_fraction) if is_plain else central_fraction)


def _decode(original: Any, dtype: Any, **arguments: Any) -> Any:
    """Other floats than float32 now go through uint16, and come out darker."""
    if dtype not in (tf.float16, tf.float64):
        return original(dtype=dtype, **arguments)
    image = original(dtype=tf.float32, **arguments)
    with uncounted():
        return tf.cast(image, dtype)


def _jpeg_quality(original: Any, image: Any, jpeg_quality: Any, name: Any, **newer: Any) -> Any:
    """Floats outside [0, 1] wrapped around, and are now clipped."""
    with tf.compat.v1.name_scope(name, "adjust_jpeg_quality", [image]):
        image = tf.convert_to_tensor(image, name="image")
        pixels = tf.image.convert_image_dtype(image, tf.uint8)
        encoded = tf.raw_ops.EncodeJpegVariableQuality(images=pixels, quality=jpeg_quality)
        return tf.image.convert_image_dtype(tf.io.decode_jpeg(encoded, **newer), image.dtype)


def restore() -> None:
    wrap_by_name(image_ops_impl, "central_crop", _central_crop)
    wrap_by_name(image_ops_impl, "decode_image", _decode)
    wrap_by_name(image_ops_impl, "adjust_jpeg_quality", _jpeg_quality)
