"""The projective transformations of `tf.contrib.image`.

A transform is the first eight entries of the matrix that maps output points to input points.
"""

from __future__ import annotations

from functools import reduce
from typing import Any

import tensorflow as tf


def _as_batch(images: Any) -> Any:
    rank = images.shape.rank
    if rank not in (2, 3, 4):
        raise TypeError("Images must have a known rank between 2 and 4.")
    return images[None, :, :, None] if rank == 2 else images[None] if rank == 3 else images


def transform(
    images: Any,
    transforms: Any,
    interpolation: str = "NEAREST",
    output_shape: Any = None,
    name: str | None = None,
) -> Any:
    with tf.name_scope(name or "transform"):
        images = tf.convert_to_tensor(images)
        batch = _as_batch(images)
        if output_shape is None:
            size = batch.shape[1:3]
            output_shape = size.as_list() if size.is_fully_defined() else tf.shape(batch)[1:3]
        result = tf.raw_ops.ImageProjectiveTransformV2(
            images=batch,
            transforms=tf.reshape(tf.convert_to_tensor(transforms, tf.float32), [-1, 8]),
            output_shape=output_shape,
            interpolation=interpolation.upper(),
        )
        rank = images.shape.rank
        return result[0, :, :, 0] if rank == 2 else result[0] if rank == 3 else result


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> Any:
    """Counterclockwise rotations about the centre."""
    with tf.name_scope(name or "angles_to_projective_transforms"):
        angles = tf.reshape(tf.convert_to_tensor(angles, tf.float32), [-1])
        cos, sin, zero = tf.cos(angles), tf.sin(angles), tf.zeros_like(angles)
        right, bottom = image_width - 1, image_height - 1
        x_shift = (right - (cos * right - sin * bottom)) / 2.0
        y_shift = (bottom - (sin * right + cos * bottom)) / 2.0
        return tf.stack([cos, -sin, x_shift, sin, cos, y_shift, zero, zero], axis=1)


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> Any:
    with tf.name_scope(name or "translations_to_projective_transforms"):
        shifts = tf.convert_to_tensor(translations, tf.float32)
        shifts = tf.reshape(shifts, [1 if shifts.shape.rank == 1 else -1, 2])
        dx, dy = shifts[:, 0], shifts[:, 1]
        one, zero = tf.ones_like(dx), tf.zeros_like(dx)
        return tf.stack([one, zero, -dx, zero, one, -dy, zero, zero], axis=1)


def rotate(
    images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None
) -> Any:
    with tf.name_scope(name or "rotate"):
        images = tf.convert_to_tensor(images)
        size = tf.cast(tf.shape(_as_batch(images)), tf.float32)
        rotations = angles_to_projective_transforms(angles, size[1], size[2])
        return transform(images, rotations, interpolation)


def translate(
    images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None
) -> Any:
    with tf.name_scope(name or "translate"):
        return transform(images, translations_to_projective_transforms(translations), interpolation)


def flat_transforms_to_matrices(transforms: Any) -> Any:
    flat = tf.reshape(transforms, [-1, 8])
    return tf.reshape(tf.concat([flat, tf.ones_like(flat[:, :1])], axis=1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> Any:
    flat = tf.reshape(transform_matrices, [-1, 9])
    return (flat / flat[:, 8:])[:, :8]


def compose_transforms(*transforms: Any) -> Any:
    return matrices_to_flat_transforms(
        reduce(tf.matmul, map(flat_transforms_to_matrices, transforms))
    )
