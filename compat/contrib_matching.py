"""Greedy matching and connected components of `tf.contrib.image`, as loops of stock ops."""

from __future__ import annotations

from collections import namedtuple
from typing import Any

import tensorflow as tf

_Match = namedtuple("_Match", "row_to_col_match_indices col_to_row_match_indices")


def bipartite_match(
    distance_mat: Any, num_valid_rows: Any, top_k: int = -1, name: str = "bipartite_match"
) -> Any:
    """Pairs the closest free row and column, again and again. -1 marks those without a partner."""
    with tf.name_scope(name):
        distances = tf.stop_gradient(tf.convert_to_tensor(distance_mat, tf.float32))
        rows, columns = tf.unstack(tf.shape(distances), 2)
        given = tf.reshape(tf.cast(num_valid_rows, tf.float32), [])
        valid = tf.where(given < 0, rows, tf.cast(given + 0.1, tf.int32))
        enough = tf.debugging.assert_less_equal(valid, rows, "distance_mat has too few rows.")
        with tf.control_dependencies([enough]):
            pairs = tf.minimum(tf.minimum(valid, columns), top_k if top_k > 0 else rows)
        candidates = tf.minimum(distances[:valid], tf.float32.max)

        def add_pair(done: Any, of_rows: Any, of_columns: Any) -> Any:
            is_free = (of_rows[:valid, None] < 0) & (of_columns < 0)
            free = tf.reshape(tf.where(is_free, candidates, float("inf")), [-1])
            best = tf.argmin(free, output_type=tf.int32)
            row, column = best // columns, best % columns
            return (
                done + 1,
                tf.tensor_scatter_nd_update(of_rows, [[row]], [column]),
                tf.tensor_scatter_nd_update(of_columns, [[column]], [row]),
            )

        start = 0, tf.fill([rows], -1), tf.fill([columns], -1)
        return _Match(*tf.while_loop(lambda done, *_: done < pairs, add_pair, start)[1:])


def connected_components(images: Any) -> Any:
    """Numbers the areas of equal nonzero pixels from 1, in reading order through all images."""
    with tf.name_scope("connected_components"):
        images = tf.convert_to_tensor(images)
        if images.shape.rank not in (2, 3):
            raise TypeError(f"images must be HW or NHW, but have the shape {images.shape}.")
        count = tf.size(images)
        places = tf.reshape(tf.range(count), tf.shape(images))
        is_set = tf.not_equal(images, tf.zeros_like(images))
        beside = is_set[..., 1:] & tf.equal(images[..., 1:], images[..., :-1])
        below = is_set[..., 1:, :] & tf.equal(images[..., 1:, :], images[..., :-1, :])
        ends = tf.concat([places[..., 1:][beside], places[..., 1:, :][below]], 0)
        starts = tf.concat([places[..., :-1][beside], places[..., :-1, :][below]], 0)

        def merge(_: Any, parents: Any) -> Any:
            """Hangs the later of two joined trees under the earlier, and halves every path."""
            first, second = tf.gather(parents, starts), tf.gather(parents, ends)
            earlier, later = tf.minimum(first, second), tf.maximum(first, second)
            hung = tf.tensor_scatter_nd_min(parents, later[:, None], earlier)
            halved = tf.gather(hung, hung)
            return tf.reduce_any(tf.not_equal(halved, parents)), halved

        _, roots = tf.while_loop(lambda changed, _: changed, merge, (True, tf.range(count)))
        is_set = tf.reshape(is_set, [-1])
        numbers = tf.cumsum(tf.cast(is_set & tf.equal(roots, tf.range(count)), tf.int32))
        return tf.reshape(tf.where(is_set, tf.gather(numbers, roots), 0), tf.shape(images))
