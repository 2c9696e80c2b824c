"""Image operations whose result has changed since TF 1.15."""

from typing import Any

import tensorflow as tf

from .op_count import count_more


def per_image_standardization(image: Any) -> Any:
    """As in TF 1.15, the result has the dtype of the image; TF2 turns integers into float32."""
    image = tf.convert_to_tensor(image)
    if image.dtype in (tf.float16, tf.float32):
        return tf.image.per_image_standardization(image)
    scaled = tf.image.convert_image_dtype(image, tf.float32)
    count_more(-1)  # The next call counts an op for converting back.
    standardized = tf.image.per_image_standardization(scaled)
    return tf.image.convert_image_dtype(standardized, image.dtype, saturate=True)
