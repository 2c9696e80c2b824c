"""The colour distortions of `tf.contrib.image` that turn and scale the plane of YIQ's chroma."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

# TF 1.15's coefficients. `tf.image.rgb_to_yiq` has more digits, and so gives other colours.
_TO_YIQ = (0.299, 0.587, 0.114), (0.596, -0.274, -0.322), (0.211, -0.523, 0.312)
_TO_RGB = (1, 0.95617069, 0.62143257), (1, -0.2726886, -0.64681324), (1, -1.103744, 1.70062309)


def adjust_hsv_in_yiq(
    image: Any,
    delta_hue: Any = 0,
    scale_saturation: Any = 1,
    scale_value: Any = 1,
    name: str | None = None,
) -> Any:
    with tf.compat.v1.name_scope(name, "adjust_hsv_in_yiq", [image]):
        image = tf.convert_to_tensor(image)
        if not image.shape.with_rank_at_least(3)[-1:].is_compatible_with([3]):
            raise ValueError(f"The image must have 3 channels, but has the shape {image.shape}.")
        hue, saturation, value = (
            tf.cast(amount, tf.float32) for amount in (delta_hue, scale_saturation, scale_value)
        )
        cos, sin = value * saturation * tf.cos(hue), value * saturation * tf.sin(hue)
        turn = tf.stack([[value, 0, 0], [0, cos, -sin], [0, sin, cos]])
        matrix = tf.constant(_TO_RGB) @ turn @ tf.constant(_TO_YIQ)
        colours = tf.tensordot(tf.image.convert_image_dtype(image, tf.float32), matrix, [[-1], [1]])
        return tf.image.convert_image_dtype(colours, image.dtype)


def random_hsv_in_yiq(
    image: Any,
    max_delta_hue: float = 0,
    lower_saturation: float = 1,
    upper_saturation: float = 1,
    lower_value: float = 1,
    upper_value: float = 1,
    seed: int | None = None,
) -> Any:
    hues, saturations = (-max_delta_hue, max_delta_hue), (lower_saturation, upper_saturation)
    ranges = hues, saturations, (lower_value, upper_value)
    if min(lower_saturation, lower_value) < 0 or any(low > high for low, high in ranges):
        raise ValueError(f"Hue, saturation and value cannot be drawn from {ranges}.")
    hue, saturation, value = (
        low if low == high else tf.random.uniform([], low, high, seed=seed) for low, high in ranges
    )
    return adjust_hsv_in_yiq(image, hue, saturation, value)
