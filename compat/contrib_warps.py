"""The warps of `tf.contrib.image`: by a dense flow, or by a spline through control points."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

_TINY = 1e-10  # Keeps roots and logarithms of a zero distance differentiable.


def _sizes(tensor: Any, rank: int) -> list[Any]:
    static = tensor.shape.with_rank(rank).as_list()
    return [tf.shape(tensor)[axis] if size is None else size for axis, size in enumerate(static)]


def _cell(coordinates: Any, size: Any, dtype: Any) -> tuple[Any, Any]:
    """The pixel before each coordinate, and how far it is towards the next. Edges extend."""
    zero, last = tf.zeros([], coordinates.dtype), tf.cast(size - 2, coordinates.dtype)
    before = tf.minimum(tf.maximum(zero, tf.floor(coordinates)), last)
    # In this order of arguments, a whole coordinate gets no gradient, as in TF 1.15.
    share = tf.minimum(tf.maximum(zero, coordinates - before), zero + 1)
    return tf.cast(before, tf.int32), tf.cast(share, dtype)[..., None]


def _interpolate_bilinear(
    grid: Any, query_points: Any, name: str = "interpolate_bilinear", indexing: str = "ij"
) -> Any:
    """Reads each image at its list of points, given as (row, column) or, with `xy`, reversed."""
    if indexing not in ("ij", "xy"):
        raise ValueError("Indexing mode must be 'ij' or 'xy'")
    with tf.name_scope(name):
        grid, query_points = tf.convert_to_tensor(grid), tf.convert_to_tensor(query_points)
        batch, height, width, channels = _sizes(grid, 4)
        sides = tf.shape(grid)[1:3]
        checks = [
            tf.debugging.assert_greater_equal(sides[axis], 2, f"Grid {side} must be at least 2.")
            for axis, side in enumerate(("height", "width"))
        ]
        with tf.control_dependencies(checks):
            rows, columns = tf.unstack(query_points, 2, axis=2)[:: 1 if indexing == "ij" else -1]
        (y, down), (x, right) = _cell(rows, height, grid.dtype), _cell(columns, width, grid.dtype)
        pixels = tf.reshape(grid, [-1, channels])
        first = (tf.range(batch)[:, None] * height + y) * width + x

        def along_row(left: Any) -> Any:
            start = tf.gather(pixels, left)
            return right * (tf.gather(pixels, left + 1) - start) + start

        top = along_row(first)
        return down * (along_row(first + width) - top) + top


def _pixel_places(height: Any, width: Any, dtype: Any) -> Any:
    return tf.cast(
        tf.stack(tf.meshgrid(tf.range(height), tf.range(width), indexing="ij"), -1), dtype
    )


def dense_image_warp(image: Any, flow: Any, name: str = "dense_image_warp") -> Any:
    """The pixel at (row, column) comes from that place minus its flow."""
    with tf.name_scope(name):
        image, flow = tf.convert_to_tensor(image), tf.convert_to_tensor(flow)
        batch, height, width, _ = sizes = _sizes(image, 4)
        sources = _pixel_places(height, width, flow.dtype)[None] - flow
        warped = _interpolate_bilinear(image, tf.reshape(sources, [batch, height * width, 2]))
        return tf.reshape(warped, sizes)


def _radial_basis(points: Any, centres: Any, order: int) -> Any:
    """The polyharmonic function of the distance from each point to each centre."""
    products = tf.matmul(points, centres, transpose_b=True)
    if points is centres:  # Then the diagonal comes out as exactly zero.
        own = other = tf.linalg.diag_part(products)
    else:
        own, other = (tf.reduce_sum(tf.square(x), 2) for x in (points, centres))
    squared = own[:, :, None] - 2 * products + other[:, None, :]
    positive = tf.maximum(squared, _TINY)
    if order % 2:
        return positive ** (order / 2)
    return 0.5 * (squared if order <= 4 else positive) ** (order // 2) * tf.math.log(positive)


def _with_ones(points: Any) -> Any:
    return tf.concat([points, tf.ones_like(points[..., :1])], 2)


def interpolate_spline(
    train_points: Any,
    train_values: Any,
    query_points: Any,
    order: int,
    regularization_weight: float = 0.0,
    name: str = "interpolate_spline",
) -> Any:
    """A polyharmonic spline with a linear term; order 2 is the thin-plate spline."""
    with tf.name_scope(name):
        centres, values, queries = map(
            tf.convert_to_tensor, (train_points, train_values, query_points)
        )
        dimensions, outputs = centres.shape.as_list()[-1], values.shape.as_list()[-1]
        if dimensions is None or outputs is None:
            raise ValueError("The last dimension of the points and the values must be known.")
        count, affine = tf.shape(centres)[1], _with_ones(centres)
        kernel = _radial_basis(centres, centres, order)
        if regularization_weight > 0:
            kernel += regularization_weight * tf.eye(count, dtype=centres.dtype)
        # The last rows keep the weights orthogonal to the linear term.
        conditions = tf.pad(
            tf.linalg.matrix_transpose(affine), [[0, 0], [0, 0], [0, dimensions + 1]]
        )
        system = tf.concat([tf.concat([kernel, affine], 2), conditions], 1)
        weights = tf.linalg.solve(system, tf.pad(values, [[0, 0], [0, dimensions + 1], [0, 0]]))
        bent = tf.matmul(_radial_basis(queries, centres, order), weights[:, :count])
        return bent + tf.matmul(_with_ones(queries), weights[:, count:])


def _edge_points(height: int, width: int, between_corners: int) -> Any:
    rows, columns = (np.linspace(0, size - 1, between_corners + 2) for size in (height, width))
    on_edge = [
        (row, column)
        for row in rows
        for column in columns
        if row in (0, height - 1) or column in (0, width - 1)
    ]
    return np.array(on_edge)


def sparse_image_warp(
    image: Any,
    source_control_point_locations: Any,
    dest_control_point_locations: Any,
    interpolation_order: int = 2,
    regularization_weight: float = 0.0,
    num_boundary_points: int = 0,
    name: str = "sparse_image_warp",
) -> tuple[Any, Any]:
    """The image with each source point moved to its destination, and the flow that does so."""
    with tf.name_scope(name):
        image = tf.convert_to_tensor(image)
        targets = tf.convert_to_tensor(dest_control_point_locations)
        moves = targets - tf.convert_to_tensor(source_control_point_locations)
        batch, height, width, _ = _sizes(image, 4)
        if num_boundary_points > 0:
            edge = tf.constant(_edge_points(height, width, num_boundary_points - 1), targets.dtype)
            pinned = tf.tile(edge[None], [batch, 1, 1])
            targets = tf.concat([targets, pinned], 1)
            moves = tf.concat([moves, tf.zeros_like(pinned)], 1)
        places = tf.reshape(_pixel_places(height, width, image.dtype), [1, -1, 2])
        places = tf.tile(places, [batch, 1, 1])
        flow = interpolate_spline(
            targets, moves, places, interpolation_order, regularization_weight
        )
        flow = tf.reshape(flow, [batch, height, width, 2])
        return dense_image_warp(image, flow), flow
