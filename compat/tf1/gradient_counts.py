"""Gradients take as many ops as in TF 1.15, so later ops keep their seeds.

That holds in every graph, since a program may set its seed after its first gradients.

The common ones build the old ops. A corrected count would not do for those: inside a loop, each
tensor that a gradient reads from the forward pass adds the ops of a stack.
"""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import ops

from ..op_count import count_more
from .patching import wrap

_raw, _v1 = tf.raw_ops, tf.compat.v1
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def _static(tensor: Any) -> tuple[int, ...] | None:
    is_known = isinstance(tensor, tf.Tensor) and tensor.shape.is_fully_defined()
    return tuple(tensor.shape.as_list()) if is_known else None


def _count_once(ops_built: int, *key: Any) -> None:
    """TF 1.15 worked out static axes by building ops, and remembered the result."""
    graph = _v1.get_default_graph()
    known: set[Any] = getattr(graph, "tf1_known_axes", set())
    count_more(ops_built * (key not in known))
    known.add(key)
    graph.tf1_known_axes = known


def _summed(parts: Any, shapes: Any, all_axes: Any = None) -> list[Any]:
    """Sums the gradient of each operand over the axes along which that was broadcast."""
    all_axes = all_axes or _raw.BroadcastGradientArgs(s0=shapes[0], s1=shapes[1])
    return [
        part if axes is None else tf.reshape(tf.reduce_sum(part, axes), shape)
        for part, shape, axes in zip(parts, shapes, all_axes, strict=True)
    ]


def _summed_if_needed(op: Any, grad: Any, *parts: Any) -> list[Any]:
    if not isinstance(grad, tf.Tensor):
        return _summed(parts, [tf.shape(operand) for operand in op.inputs])
    shapes: list[Any] = [_static(operand) for operand in op.inputs]
    if None in shapes:
        return _summed(parts, [_raw.Shape(input=operand) for operand in op.inputs])
    is_short = op.type != "Pow" and (op.type != "Mul" or grad.dtype in (tf.int32, tf.float32))
    if not (is_short and shapes[0] == shapes[1] == _static(grad)):
        _count_once(3, *shapes)
    rank = max(map(len, shapes))
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    all_axes = [
        None if shape == _static(grad) else np.flatnonzero(np.equal(sizes, 1)).astype(np.int32)
        for shape, sizes in zip(shapes, padded, strict=True)
    ]
    return _summed(parts, shapes, all_axes)


def _squared_difference(op: Any, grad: Any, x: Any, y: Any) -> Any:
    with tf.control_dependencies([grad]):
        part = tf.scalar_mul(2.0, grad) * (x - y)
    for_x, for_y = _summed_if_needed(op, grad, part, part)
    return for_x, -for_y


def _power(op: Any, grad: Any, x: Any, y: Any) -> Any:
    has_log = x > 0
    log = _v1.where(has_log, tf.math.log(_v1.where(has_log, x, _v1.ones_like(x))), tf.zeros_like(x))
    return _summed_if_needed(op, grad, grad * y * tf.pow(x, y - 1), grad * op.outputs[0] * log)


def _quotient(divide: Any, op: Any, grad: Any, x: Any, y: Any) -> Any:
    parts = divide(grad, y), grad * divide(divide(-x, y), y)
    return _summed(parts, [tf.shape(x), tf.shape(y)])


def _extreme(prefers: Any, op: Any, grad: Any, x: Any, y: Any) -> Any:
    is_x, zeros = prefers(x, y), tf.zeros(tf.shape(grad), grad.dtype)
    parts = _v1.where(is_x, grad, zeros), _v1.where(is_x, zeros, grad)
    return _summed(parts, [tf.shape(x), tf.shape(y)])


def _kept_shape(shape: Any, axes: Any) -> Any:
    """The shape of a reduction that keeps its axes."""
    rank = tf.size(shape)
    axes = (tf.cast(axes, tf.int32) + rank) % rank
    return tf.dynamic_stitch([tf.range(rank), axes], [shape, tf.fill(tf.shape(axes), 1)])


def _sum(op: Any, grad: Any, x: Any, axes: Any) -> Any:
    shape, known = _static(x), tf.get_static_value(axes)
    rank = x.shape.rank
    kept: Any
    if known is not None and rank is not None and np.array_equal(known, np.arange(rank)):
        kept, copies = [1] * rank, tf.shape(x)
    elif known is not None and shape is not None:
        _count_once(17, "sum", shape, *known.flat)
        kept = np.array(shape, np.int32)
        kept[known] = 1
        copies = np.array(shape, np.int32) // np.maximum(kept, 1)
    else:
        sizes = tf.shape(x)
        kept = _kept_shape(sizes, axes)
        copies = sizes // tf.maximum(kept, 1)
    return tf.tile(tf.reshape(grad, kept), copies), None


def _mean(op: Any, grad: Any, x: Any, axes: Any) -> Any:
    total, mean = _sum(op, grad, x, axes)[0], op.outputs[0]
    if _static(x) is None or _static(mean) is None:
        each = tf.reduce_prod(tf.shape(x)) // tf.maximum(tf.reduce_prod(tf.shape(mean)), 1)
    else:
        each = tf.constant(x.shape.num_elements() // max(mean.shape.num_elements(), 1), total.dtype)
    return total / tf.cast(each, total.dtype), None


def _reduced_extreme(op: Any, grad: Any, x: Any, axes: Any) -> Any:
    kept = _kept_shape(tf.shape(x), axes)
    is_extreme = tf.cast(tf.equal(tf.reshape(op.outputs[0], kept), x), grad.dtype)
    ties = tf.reshape(tf.reduce_sum(is_extreme, axes), kept)
    return tf.divide(is_extreme, ties) * tf.reshape(grad, kept), None


def _strided_slice(op: Any, grad: Any, x: Any, begin: Any, end: Any, strides: Any) -> Any:
    masks = {name: op.get_attr(name) for name in _MASKS}
    shape = tf.shape(x, begin.dtype)
    whole = _raw.StridedSliceGrad(
        shape=shape, begin=begin, end=end, strides=strides, dy=grad, **masks
    )
    return whole, None, None, None


def _batch_product(op: Any, grad: Any, x: Any, y: Any) -> Any:
    """Only operands of one known shape were spared the sums over their batch axes."""
    parts = _stock(op)(op, grad)
    if parts[0].op.type != op.type or (_static(x) is not None and _static(x) == _static(y)):
        return parts
    shapes = tf.shape(x), tf.shape(y)
    return _summed(parts, shapes, _raw.BroadcastGradientArgs(s0=shapes[0][:-2], s1=shapes[1][:-2]))


def _batch_norm(op: Any, *grads: Any) -> Any:
    """In training, the unused averages had gradients too, which an optimizer waits for."""
    parts = _stock(op)(op, *grads)
    is_unused = op.get_attr("is_training") and op.inputs[3].op.type == "Const"
    return parts[0].op.outputs if is_unused else parts


def _stock(op: Any) -> Any:
    return ops._gradient_registry.lookup(op.type)


def _array_write(op: Any, flow: Any, *inputs: Any) -> Any:
    """TensorFlow now waits for the forward write's result, with two more ops."""
    count_more(-2)
    without_result = SimpleNamespace(inputs=inputs, outputs=[flow], get_attr=op.get_attr)
    return _stock(op)(without_result, flow)


# Functions of the op, the gradient of its result, and its inputs.
_REBUILT: dict[str, Any] = {
    **dict.fromkeys(["Add", "AddV2"], lambda op, g, x, y: _summed_if_needed(op, g, g, g)),
    "Sub": lambda op, g, x, y: _summed_if_needed(op, g, g, -g),
    "Mul": lambda op, g, x, y: _summed_if_needed(op, g, _raw.Mul(x=g, y=y), _raw.Mul(x=x, y=g)),
    "SquaredDifference": _squared_difference,
    "Pow": _power,
    "RealDiv": partial(_quotient, tf.realdiv),
    "DivNoNan": partial(_quotient, tf.math.divide_no_nan),
    "FloorMod": lambda op, g, x, y: _summed((g, g * -(x // y)), [tf.shape(x), tf.shape(y)]),
    "Maximum": partial(_extreme, tf.greater_equal),
    "Minimum": partial(_extreme, tf.less_equal),
    "Sum": _sum,
    "Mean": _mean,
    **dict.fromkeys(["Max", "Min"], _reduced_extreme),
    "Sign": lambda op, g, x: tf.zeros(tf.shape(x), x.dtype),
    "Softplus": lambda op, g, x: g * tf.sigmoid(x),
    "Elu": lambda op, g, x: _raw.EluGrad(gradients=g, outputs=op.outputs[0]),
    "Selu": lambda op, g, x: _raw.SeluGrad(gradients=g, outputs=op.outputs[0]),
    "BatchMatMulV2": _batch_product,
    "StridedSlice": _strided_slice,
    **dict.fromkeys(
        ["TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySplitV3"], _array_write
    ),
}
# How many more ops TF 1.15 built: a number, or a function of the op's inputs.
_MORE: dict[str, Any] = {
    "GatherV2": lambda x, indices, axis: 1 if tf.get_static_value(axis) == 0 else -7,
    "SparseSoftmaxCrossEntropyWithLogits": 1,
    "SparseTensorDenseMatMul": -3,
    "Conv3D": 1,
    "MatrixDiagV3": 1,
    "MatrixDiagPartV3": 1,
    "Cholesky": -2,
    "Cumprod": -16,
    "BroadcastTo": -1,
    "UnsortedSegmentSum": -10,
    "MatrixDeterminant": -37,
    "ExtractImagePatches": 57,
    "Prod": lambda x, axes: 3 if _static(x) is None else 12,
}


def _gradient_function(original: Any, op: Any) -> Any:
    function = original(op)
    # A program's own gradient stays, and so do those of complex numbers.
    is_stock = getattr(function, "__module__", "").startswith("tensorflow.python.ops.")
    if not is_stock or "_gradient_op_type" in op.node_def.attr:
        return function
    if op.type == "FusedBatchNormV3":
        return _batch_norm
    if op.type in _REBUILT and not op.inputs[0].dtype.is_complex:
        return lambda op, grad: _REBUILT[op.type](op, grad, *op.inputs)
    if more := _MORE.get(op.type):

        def counted(op: Any, *grads: Any) -> Any:
            count_more(more(*op.inputs) if callable(more) else more)
            return function(op, *grads)

        return counted
    return function


def restore() -> None:
    wrap(ops, "get_gradient_function", _gradient_function)
