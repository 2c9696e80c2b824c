"""The helpers of `tf.contrib.framework` that neither TensorFlow nor tf-slim took over."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops import confusion_matrix


def get_name_scope() -> str:
    return str(tf.compat.v1.get_default_graph().get_name_scope())


def get_placeholders(graph: Any) -> list[Any]:
    if not isinstance(graph, tf.Graph):
        raise TypeError(f"Input graph needs to be a Graph: {graph}")
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


def reduce_sum_n(tensors: Any, name: str | None = None) -> Any:
    """The sum of all elements of all the tensors, whatever their shapes."""
    if not tensors:
        raise ValueError("No tensors provided.")
    with tf.compat.v1.name_scope(name, "reduce_sum_n", tensors) as scope:
        sums = [tf.reduce_sum(tensor) for tensor in tensors]
        return sums[0] if len(sums) == 1 else tf.add_n(sums, scope)


def remove_squeezable_dimensions(predictions: Any, labels: Any, name: str | None = None) -> Any:
    """Drops the last axis of the one that has an axis more."""
    return confusion_matrix.remove_squeezable_dimensions(labels, predictions, name=name)[::-1]


def assert_scalar_int(tensor: Any, name: str | None = None) -> Any:
    tensor = tf.convert_to_tensor(tensor)
    if not tensor.dtype.base_dtype.is_integer:
        raise ValueError(f"Expected integer type for {tensor}.")
    return tf.compat.v1.assert_scalar(tensor, name)


def with_shape(expected_shape: Any, tensor: Any) -> Any:
    """Checks as the graph is built if both shapes are known, else as it runs. -1 is any size."""
    if isinstance(tensor, tf.SparseTensor):
        raise ValueError("SparseTensor not supported.")
    is_static = not tf.is_tensor(expected_shape)
    if isinstance(expected_shape, tf.TensorShape):
        wanted = tf.constant([size or -1 for size in expected_shape.as_list()], tf.int32)
    else:
        wanted = (
            tf.convert_to_tensor(expected_shape)
            if not is_static or len(expected_shape)
            else tf.zeros([0], tf.int32)
        )
    if wanted.dtype.base_dtype != tf.int32:
        raise ValueError(f"Invalid dtype {wanted.dtype.name} for the shape {expected_shape}.")
    if is_static and wanted.shape.rank > 1:
        raise ValueError(f"Invalid rank {wanted.shape.rank} for the shape {expected_shape}.")
    is_known = tensor.shape.is_fully_defined()
    if is_static and wanted.shape == [0] and (not is_known or tensor.shape == [1]):
        return tf.reshape(tensor, [])
    if is_static and is_known:
        if not tensor.shape.is_compatible_with(expected_shape):
            raise ValueError(f"Invalid shape for {tensor}: expected {expected_shape}.")
        return tensor
    actual = tf.shape(tensor)
    fits = tf.reduce_all(tf.equal(wanted, -1) | tf.equal(wanted, actual))
    fits &= tf.equal(tf.size(wanted), tf.rank(tensor))
    problem = f"Wrong shape for {getattr(tensor, 'name', 'a tensor')} [expected] [actual]."
    with tf.control_dependencies([tf.Assert(fits, [problem, wanted, actual])]):
        checked = tf.identity(tensor)
    if is_static:
        checked.set_shape(expected_shape)
    return checked


def with_same_shape(expected_tensor: Any, tensor: Any) -> Any:
    known = expected_tensor.shape.is_fully_defined()
    return with_shape(
        expected_tensor.shape.as_list() if known else tf.shape(expected_tensor), tensor
    )


def zero_initializer(ref: Any, use_locking: bool = True, name: str = "zero_initializer") -> Any:
    """Fills a variable that has no value yet with zeros."""
    is_empty = ~tf.compat.v1.is_variable_initialized(ref)
    with tf.control_dependencies([tf.Assert(is_empty, ["input is already initialized"])]):
        return ref.assign(tf.zeros(ref.shape, ref.dtype.base_dtype), use_locking, name)


def py_func(
    func: Any,
    args: Any = (),
    kwargs: Any = None,
    output_types: Any = None,
    output_shapes: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """Takes and returns nests. The types and the shapes may be functions of the arguments."""
    kwargs = {} if kwargs is None else kwargs
    if not isinstance(args, (list, tuple)) or not isinstance(kwargs, dict):
        raise TypeError("args must be a list, and kwargs a dict.")
    types, shapes = (
        given(*args, **kwargs) if callable(given) else given
        for given in (output_types, output_shapes)
    )
    up_to = tf.__internal__.nest

    def on_flat(*values: Any) -> Any:
        placed, named = tf.nest.pack_sequence_as((args, kwargs), values)
        return up_to.flatten_up_to(types, func(*placed, **named))

    inputs = tf.nest.flatten((args, kwargs))
    results = tf.compat.v1.py_func(on_flat, inputs, tf.nest.flatten(types), stateful, name)
    for result, shape in zip(results, [] if shapes is None else up_to.flatten_up_to(types, shapes)):
        result.set_shape(shape)
    return tf.nest.pack_sequence_as(types, results)
