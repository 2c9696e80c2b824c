"""Functions that now build another number of ops than in TF 1.15, which would shift later seeds.

Most only need the count corrected. Those whose gradient would differ too build the old ops.
"""

import inspect
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.data.ops import dataset_ops, readers
from tensorflow.python.keras.optimizer_v2 import learning_rate_schedule
from tensorflow.python.ops import (
    array_ops,
    clip_ops,
    confusion_matrix,
    gen_array_ops,
    image_ops_impl,
    linalg_ops,
    linalg_ops_impl,
    math_ops,
    nn_impl,
    parsing_ops,
    resource_variable_ops,
    special_math_ops,
    tensor_array_ops,
)
from tensorflow.python.summary import summary
from tensorflow.python.training import saver

from ..op_count import count_more, counted_as
from .patching import wrap_in_graphs


def _constants(*values: Any) -> int:
    """How many ops make tensors of these."""
    return sum(value is not None and not tf.is_tensor(value) for value in values)


def _is_static(value: Any) -> bool:
    return not tf.is_tensor(value) or bool(value.shape.is_fully_defined())


def _image_checks(image: Any, **_: Any) -> int:
    """All sizes were checked at run time if one was unknown; now only the last three are."""
    if _is_static(image):
        return 0
    return 22 if image.shape[-3:].is_fully_defined() else -4


def _slice_bounds(slice_spec: Any, **_: Any) -> int:
    """One tensor in a slice now makes tensors of its other bounds, and so of all in their lists."""
    items = slice_spec if isinstance(slice_spec, list | tuple) else [slice_spec]
    rows = [(s.start, s.stop, s.step) for s in items if isinstance(s, slice)]
    if not any(isinstance(bound, tf.Tensor) for row in rows for bound in row):
        return 0
    rows += [(item, item, 1) for item in items if tf.is_tensor(item)]
    return -len(items) * sum(
        not any(map(tf.is_tensor, bounds)) for bounds in zip(*rows, strict=True)
    )


# How many more ops TF 1.15 built: a number, or a function of the arguments.
_MORE: dict[Any, dict[str, Any]] = {
    gen_array_ops: {"split": 1},
    array_ops: {
        "boolean_mask": lambda tensor, **_: 19 * _is_static(tensor),
        "matrix_diag": -4,
        "matrix_diag_part": -2,
        "one_hot": lambda on_value, off_value, **_: _constants(on_value, off_value),
        "sparse_placeholder": lambda shape, **_: -(shape is not None),
        "transpose": lambda a, perm, **_: perm is None and tf.is_tensor(a) and a.shape.rank is None,
    },
    parsing_ops: {
        "parse_example_v2": lambda features, **_: len(features) - 3,
        "parse_single_example_v2": lambda features, **_: -len(features) - 1,
        "parse_single_sequence_example": -4,
    },
    image_ops_impl: {
        "_CheckAtLeast3DImage": _image_checks,
        "crop_to_bounding_box": lambda target_height, target_width, **_: (
            -12 if _constants(target_height, target_width) == 2 else -8
        ),
        "central_crop": lambda image, **_: (
            -sum(size is None for size in image.shape.as_list()[-3:-1]) if image.shape.rank else -2
        ),
        "decode_image": 75,
        "encode_png": lambda image, **_: -1 if _is_static(image) else -23,
        "per_image_standardization": 1,
    },
    resource_variable_ops.BaseResourceVariable: {"sparse_read": 1},
    linalg_ops_impl: {"eye": lambda batch_shape, **_: -(batch_shape is None)},
    # `rewrite` merges an empty summary where the queues had the only ones.
    summary: {"merge": lambda inputs, **_: -(inputs == [""])},
    saver.BaseSaverBuilder: {"_AddShardedSaveOpsForV2": -3},
    confusion_matrix: {"confusion_matrix": 3},
    learning_rate_schedule.PolynomialDecay: {"__call__": 1},
    dataset_ops.DatasetV1: {"_make_initializable_iterator": 3},
    readers.ParallelInterleaveDataset: {"__init__": 1},
    dataset_ops.DatasetV2: {
        "enumerate": -2,
        "interleave": lambda num_parallel_calls, **_: -2 * (num_parallel_calls is not None),
    },
}


def counting(more: Any, call: Any, /, **arguments: Any) -> Any:
    """Makes the call, and counts `more` ops after it."""
    result = call()
    count_more(more(**arguments) if callable(more) else more)
    return result


def _filled(call: Any, shape: Any, **_: Any) -> Any:
    """`zeros` and `ones` multiplied the sizes, to see if the result is small."""
    if not isinstance(shape, list | tuple) or not any(map(tf.is_tensor, shape)):
        return call()
    first = next(index for index, size in enumerate(shape) if tf.is_tensor(size))
    product = 2 * (first > 0) + len(shape) - first - 1 + _constants(*shape[first:])
    with counted_as(product + 2 + _constants(*shape) + 3):
        return call()


def _linspace(call: Any, start: Any, stop: Any, num: Any, **_: Any) -> Any:
    with counted_as(1 + _constants(start, stop, num)):
        return call()


def _reshape(call: Any, shape: Any, **_: Any) -> Any:
    """An empty shape is now first tried as floats."""
    return (
        call(shape=np.zeros(0, np.int32))
        if isinstance(shape, list | tuple) and not shape
        else call()
    )


def _ones_like(call: Any, input: Any, dtype: Any, name: Any, **_: Any) -> Any:
    return array_ops.ones_like(input, dtype, name)


def _all_axes(call: Any, x: Any, axis: Any) -> Any:
    is_scalar = isinstance(x, tf.Tensor | tf.Variable) and x.shape.rank == 0
    return tf.constant([], tf.int32) if axis is None and is_scalar else call()


def _moments(
    call: Any, x: Any, axes: Any, name: Any, keep_dims: Any, keepdims: Any, **_: Any
) -> Any:
    with tf.compat.v1.name_scope(name, "moments", [x, axes]):
        wide = tf.cast(x, tf.float32) if x.dtype == tf.float16 else x
        mean = tf.reduce_mean(wide, axes, True, "mean")
        squares = tf.math.squared_difference(wide, tf.stop_gradient(mean))
        moments = mean, tf.reduce_mean(squares, axes, True, "variance")
        if not (keep_dims or keepdims):
            moments = tuple(tf.squeeze(moment, axes) for moment in moments)
        return moments if wide is x else tuple(tf.cast(moment, x.dtype) for moment in moments)


def _norm(call: Any, tensor: Any, ord: Any, axis: Any, name: Any, **keep: Any) -> Any:
    if ord not in ("euclidean", 2) or not isinstance(axis, int | None):
        return call()
    axes = None if axis is None else [axis]
    with tf.compat.v1.name_scope(name, "norm", [tensor]):
        tensor = tf.convert_to_tensor(tensor)
        norm = tf.sqrt(tf.reduce_sum(tensor * tf.math.conj(tensor), axes, keepdims=True))
        return norm if any(keep.values()) else tf.squeeze(norm, axes)


def _tensordot(call: Any, a: Any, b: Any, axes: Any, **_: Any) -> Any:
    """Transposes and reshapes that change nothing are now left out."""

    def with_idle_ops(operand: Any, summed: Any, is_left: bool) -> Any:
        if not operand.shape.is_fully_defined():
            return operand
        every = list(range(operand.shape.rank))
        summed = [every[axis] for axis in tf.nest.flatten(summed)]
        free = [axis for axis in every if axis not in summed]
        if (free + summed if is_left else summed + free) == every:
            operand = tf.transpose(operand, every)
        return tf.reshape(operand, operand.shape) if len(free) == len(summed) == 1 else operand

    if not isinstance(axes, int | list | tuple) or any(map(tf.is_tensor, tf.nest.flatten(axes))):
        return call()
    left, right = (list(range(-axes, 0)), list(range(axes))) if isinstance(axes, int) else axes
    a, b = tf.convert_to_tensor(a), tf.convert_to_tensor(b)
    product = call(a=with_idle_ops(a, left, True), b=with_idle_ops(b, right, False))
    return tf.reshape(product, product.shape) if product.op.type == "MatMul" else product


def _einsum(call: Any, equation: str, inputs: Any, kwargs: Any) -> Any:
    if kwargs.keys() - {"name"}:
        return call()
    return special_math_ops._einsum_v1(equation, *map(tf.convert_to_tensor, inputs), **kwargs)


def _fused_batch_norm(call: Any, is_training: Any, exponential_avg_factor: Any, **_: Any) -> Any:
    """Layers now pass their moving averages in training too, where the op ignores them."""
    is_ignored = is_training and exponential_avg_factor in (None, 1)
    return call(mean=None, variance=None, exponential_avg_factor=1.0) if is_ignored else call()


def _clip_by_global_norm(call: Any, t_list: Any, clip_norm: Any, use_norm: Any, name: Any) -> Any:
    """A norm that is not finite was selected out. It now spreads through a subtraction."""
    if not isinstance(t_list, list | tuple):
        return call()
    norm = tf.linalg.global_norm(t_list, name) if use_norm is None else use_norm

    def scaled(part: Any, name: str) -> Any:
        if isinstance(part, tf.IndexedSlices):
            return tf.IndexedSlices(scaled(part.values, name), part.indices, part.dense_shape)
        with tf.compat.v1.colocate_with(part := tf.convert_to_tensor(part)):
            return tf.identity(part * scale, name)

    with tf.compat.v1.name_scope(name, "clip_by_global_norm", [*t_list, clip_norm]) as scope:
        if_finite = clip_norm * tf.minimum(1.0 / norm, tf.constant(1.0, norm.dtype) / clip_norm)
        nan = tf.constant(np.nan, norm.dtype)
        scale = tf.compat.v1.where(tf.math.is_finite(norm), if_finite, nan)
        return [
            None if t is None else scaled(t, f"{scope}_{i}") for i, t in enumerate(t_list)
        ], norm


def _saturate_cast(call: Any, value: Any, dtype: Any, **_: Any) -> Any:
    value, dtype = tf.convert_to_tensor(value), tf.as_dtype(dtype)
    bounds = int(value.dtype.min < dtype.min) + int(value.dtype.max > dtype.max)
    with counted_as(2 * bounds + (value.dtype.base_dtype != dtype)):
        return call(value=value)


def _array_size(call: Any, self: Any, name: Any) -> Any:
    return tf.raw_ops.TensorArraySizeV3(handle=self.handle, flow_in=self.flow, name=name)


def _array_stack(call: Any, self: Any, name: Any) -> Any:
    """Its length was not static, so gradients after it read shapes at run time."""
    v1 = tf.compat.v1
    with v1.colocate_with(self.handle), v1.name_scope(name, "TensorArrayStack"):
        return self.gather(tf.range(0, self.size()), name=name)


_REBUILT: dict[Any, dict[str, Any]] = {
    tensor_array_ops._GraphTensorArray: {"size": _array_size, "stack": _array_stack},
    array_ops: {"zeros": _filled, "ones": _filled, "reshape": _reshape, "ones_like_v2": _ones_like},
    clip_ops: {"clip_by_global_norm": _clip_by_global_norm},
    linalg_ops: {"norm": _norm},
    math_ops: {
        "_ReductionDims": _all_axes,
        "linspace_nd": _linspace,
        "saturate_cast": _saturate_cast,
        "tensordot": _tensordot,
    },
    nn_impl: {"fused_batch_norm": _fused_batch_norm, "moments": _moments},
    special_math_ops: {"einsum": _einsum},
}


def restore() -> None:
    slicing = inspect.getmodule(inspect.unwrap(tf.Tensor.__getitem__))  # It has moved.
    wrap_in_graphs(slicing, "_slice_helper", partial(counting, _slice_bounds))
    for owner, functions in _MORE.items():
        for name, more in functions.items():
            wrap_in_graphs(owner, name, partial(counting, more))
    for owner, functions in _REBUILT.items():
        for name, wrapper in functions.items():
            wrap_in_graphs(owner, name, wrapper)
