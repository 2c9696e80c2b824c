"""Steps that take a whole batch, and treat each example as the call of the same name did.

`tf.image.random_brightness` and its like make one draw for all that they are given. These make one
for each image, which is the last three axes. So they also take a single image.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import tensorflow as tf

from . import tf1_image
from .tf1.callbacks import results_by_row
from .tf1.promotion import plain
from .tracing import as_written

# From this many values on, slicing each example is faster than gathering from the batch.
_LARGE_EXAMPLE = 16_384


@as_written
def random_crop(value: Any, size: Any) -> Any:
    """An example is the last `len(size)` axes."""
    sizes = tf.get_static_value(tf.convert_to_tensor(size, tf.int32))

    def crop(batch: Any) -> Any:
        if sizes is None or (batch.shape[1:].num_elements() or 0) > _LARGE_EXAMPLE:
            return tf.map_fn(lambda example: tf.image.random_crop(example, size), batch)
        shape = _shape(batch)
        draws = _draws(shape[0], 0, tf.int32.max, tf.int32, each=len(sizes))
        for axis, wanted in enumerate(sizes.tolist(), 1):
            if tf.is_tensor(shape[axis]) or shape[axis] != wanted:
                starts = draws[:, axis - 1 : axis] % (shape[axis] - wanted + 1)
                batch = tf.gather(batch, starts + tf.range(wanted), axis=axis, batch_dims=1)
        return batch

    return _as_one_batch(crop, value, len(size))


@as_written
def random_flip_left_right(image: Any) -> Any:
    return _as_one_batch(lambda images: _flip_some(images, 2), image)


@as_written
def random_flip_up_down(image: Any) -> Any:
    return _as_one_batch(lambda images: _flip_some(images, 1), image)


@as_written
def random_brightness(image: Any, max_delta: Any) -> Any:
    if max_delta < 0:
        raise ValueError("max_delta must be non-negative.")

    def brighten(rows: Any) -> Any:
        deltas = _draws(_shape(rows)[0], -max_delta, max_delta)
        return tf.image.adjust_brightness(rows, deltas)

    return _as_rows(brighten, image)


@as_written
def random_contrast(image: Any, lower: Any, upper: Any) -> Any:
    if not 0 <= lower < upper:
        raise ValueError("lower must be non-negative, and upper must be > lower.")

    def stretch(images: Any) -> Any:
        is_float = images.dtype in (tf.float16, tf.float32)
        floats = images if is_float else tf.image.convert_image_dtype(images, tf.float32)
        floats = tf.cast(floats, tf.float32)
        # A factor of 0 gives each channel's mean.
        means = tf.image.adjust_contrast(floats, 0.0)
        factors = _draws(_shape(images)[0], lower, upper)
        stretched = _as_rows(lambda rows: rows * factors, floats - means) + means
        return tf.image.convert_image_dtype(stretched, images.dtype, saturate=True)

    return _as_one_batch(stretch, image)


@as_written
def random_hue(image: Any, max_delta: Any) -> Any:
    return _one_by_one(lambda each: tf.image.random_hue(each, max_delta), image)


@as_written
def random_saturation(image: Any, lower: Any, upper: Any) -> Any:
    return _one_by_one(lambda each: tf.image.random_saturation(each, lower, upper), image)


@as_written
def per_image_standardization(image: Any) -> Any:
    """Several times faster on a batch than TensorFlow's, which broadcasts over three axes."""

    def standardize(rows: Any) -> Any:
        centered = rows - tf.reduce_mean(rows, 1, keepdims=True)
        deviation = tf.sqrt(tf.reduce_mean(tf.square(centered), 1, keepdims=True))
        least = tf.math.rsqrt(tf.cast(_shape(rows)[1], tf.float32))
        return centered / tf.maximum(deviation, least)

    if image.dtype != tf.float32:
        return tf1_image.per_image_standardization(image)
    return _as_rows(standardize, image)


@as_written
def decode_raw(input_bytes: Any, out_type: Any) -> Any:
    """For `py_func` alone: the rows are ragged, since the strings may differ in length."""
    lengths, width = tf.strings.length(input_bytes), tf.as_dtype(out_type).size
    message = f"The length of each string must be a multiple of {width}"
    with tf.control_dependencies([tf.debugging.assert_equal(lengths % width, 0, message)]):
        values = tf.io.decode_raw(tf.strings.reduce_join(input_bytes), out_type)
    return tf.RaggedTensor.from_row_lengths(values, lengths // width, validate=False)


@as_written
def py_func(func: Callable[..., Any], inp: Any, Tout: Any) -> Any:
    """Calls `func` for each row of the inputs, in order, and stacks its results.

    Entering Python once for a batch saves more time than a small callback takes.
    """
    each = results_by_row(func, Tout)

    are_ragged = [isinstance(batch, tf.RaggedTensor) for batch in inp]

    def stacked(*arrays: Any) -> list[Any]:
        parts = map(plain, arrays)
        batches = [
            _cut(next(parts), next(parts)) if is_ragged else next(parts) for is_ragged in are_ragged
        ]
        return [_stack(column) for column in zip(*each(*batches), strict=True)]

    return tf.compat.v1.py_func(stacked, tf.nest.flatten(inp, expand_composites=True), Tout)


def _cut(values: Any, splits: Any) -> list[Any]:
    return [values[start:end] for start, end in pairwise(splits.tolist())]


def _stack(arrays: Any) -> Any:
    """Results of one size may differ in shape, where the next step reshapes them."""
    if len({array.dtype for array in arrays}) > 1:
        raise TypeError("A py_func's results differ in their dtype from one example to the next")
    is_even = len({array.shape for array in arrays}) == 1
    return np.stack(arrays if is_even else [array.ravel() for array in arrays])


def _draws(count: Any, low: Any, high: Any, dtype: Any = tf.float32, each: int = 1) -> Any:
    """A row for each example. `verify` knows such a draw by its name."""
    return tf.random.uniform([count, each], low, high, dtype, name="row_for_each_example")


def _flip_some(images: Any, axis: int) -> Any:
    """TensorFlow's own flip of a batch adds both versions up, which spreads a NaN or infinity."""
    count, height, width, channels = _shape(images)
    # Reversing the middle one of three axes has a fast kernel.
    lines = [count * height, width, channels] if axis == 2 else [count, height, width * channels]
    flipped = tf.reshape(tf.reverse(tf.reshape(images, lines), [1]), _shape(images))
    return tf.compat.v1.where(_draws(count, 0.0, 1.0)[:, 0] < 0.5, flipped, images)


def _one_by_one(step: Callable[[Any], Any], image: Any) -> Any:
    return _as_one_batch(lambda images: tf.map_fn(step, images), image)


def _as_rows(step: Callable[[Any], Any], image: Any) -> Any:
    """Gives the step a matrix with one row for each image."""

    def flat(images: Any) -> Any:
        count, height, width, channels = shape = _shape(images)
        return tf.reshape(step(tf.reshape(images, [count, height * width * channels])), shape)

    return _as_one_batch(flat, image)


def _as_one_batch(step: Callable[[Any], Any], value: Any, rank: int = 3) -> Any:
    """Gives the step exactly one axis in front of the examples, which have this rank."""
    if value.shape.rank == rank + 1:
        return step(value)
    result = step(tf.reshape(value, [-1, *(_size(value, axis) for axis in range(-rank, 0))]))
    shaped = tf.reshape(result, tf.concat([tf.shape(value)[:-rank], tf.shape(result)[1:]], 0))
    if value.shape.rank is not None:
        shaped.set_shape(value.shape[:-rank].concatenate(result.shape[1:]))
    return shaped


def _shape(tensor: Any) -> list[Any]:
    return [_size(tensor, axis) for axis in range(tensor.shape.rank)]


def _size(tensor: Any, axis: int) -> Any:
    """A number if it is known, or else a tensor."""
    known = tf.compat.dimension_value(tensor.shape[axis])
    return tf.shape(tensor)[axis] if known is None else known
