"""`tf.contrib.resampler`: differentiable bilinear sampling, from stock ops."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def resampler(data: Any, warp: Any, name: str = "resampler") -> Any:
    """Reads each image at the (x, y) points of its `warp`. Beyond its edges an image is zero."""
    with tf.compat.v1.name_scope(name, "resampler", [data, warp]):
        data = tf.convert_to_tensor(data)
        warp = tf.convert_to_tensor(warp, data.dtype)
        if data.shape.rank not in (None, 4) or not warp.shape[-1:].is_compatible_with([2]):
            raise ValueError(
                f"Cannot sample {data.shape} at {warp.shape}: it takes NHWC and pairs."
            )
        warp.shape.with_rank_at_least(2)[:1].assert_is_compatible_with(data.shape[:1])
        batch, height, width, channels = tf.unstack(tf.shape(data), 4)
        points = tf.reshape(warp, [batch, -1, 2])
        limits = tf.cast(tf.stack([width, height]), data.dtype)
        is_near = tf.reduce_all((points > -1) & (points < limits), -1, keepdims=True)
        points = tf.where(is_near, points, -tf.ones_like(points))  # It reads 0, with no gradient.
        corner = tf.floor(points)
        right, down = tf.split(points - corner, 2, -1)
        x, y = tf.unstack(tf.cast(corner, tf.int32) + 1, 2, -1)
        framed = tf.pad(data, [[0, 0], [1, 1], [1, 1], [0, 0]])
        pixels = tf.reshape(framed, [-1, channels])
        first = (tf.range(batch)[:, None] * (height + 2) + y) * (width + 2) + x

        def along_row(left: Any) -> Any:
            return (1 - right) * tf.gather(pixels, left) + right * tf.gather(pixels, left + 1)

        values = (1 - down) * along_row(first) + down * along_row(first + width + 2)
        result = tf.reshape(values, tf.concat([tf.shape(warp)[:-1], [channels]], 0))
        result.set_shape(warp.shape[:-1].concatenate(data.shape.with_rank(4)[3:]))
        return result
