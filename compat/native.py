"""What a TF1 model needs to run under `tf.function`: its variables, under their old names.

`tfmigrate rewrite --native` writes the calls. Nothing here runs a graph but by `tf.function`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, update_wrapper, wraps
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import ops

from .tf1 import (
    eager_averages,
    eager_draws,
    eager_variables,
    restore_tf1_behavior,
    stay_eager,
    supervision,
)

v1 = tf.compat.v1

layers = eager_variables.Layers
shared_draws = eager_draws.shared_draws
update_moving_averages = eager_averages.update_moving_averages
summary_writer = supervision.file_writer
Checkpointer, Monitor, train = supervision.Checkpointer, supervision.Monitor, supervision.train


def start() -> None:
    """From here on, variables get TF1's names and collections. Execution stays eager."""
    if tf.executing_eagerly():  # A program that keeps its Session may import this script.
        stay_eager()
        restore_tf1_behavior(eager=True)
        eager_variables.install()
        eager_averages.install()
        eager_draws.install()


def forget_variables() -> None:
    """Lets the next model take the same names, as a new graph did."""
    v1.reset_default_graph()
    start()


class Step:
    """A `tf.function` that takes lists and arrays of any number type, and gives NumPy values.

    It is traced at once, so an optimizer's slots exist before a checkpoint is read.
    `step.function` is the plain `tf.function`, for callers that have tensors.
    """

    def __init__(self, function: Any) -> None:
        self.function = function
        function._decorate(lambda plain: wraps(plain)(partial(eager_averages.with_updates, plain)))
        self._traced = function.get_concrete_function()
        self._captured = self._traced.captured_inputs
        self._specs = tuple(function.input_signature)
        self._names = function.function_spec.arg_names
        update_wrapper(self, function.python_function)

    def __call__(self, *values: Any, **named: Any) -> Any:
        values += tuple(named[name] for name in self._names[len(values) :])
        tensors = [_tensor(value, spec) for value, spec in zip(values, self._specs)]
        results = numpy(self._run(tensors))
        for checkpointer in supervision.started_checkpointers:
            checkpointer.after_step()
        return results

    def _run(self, tensors: list[Any]) -> Any:
        if tf.config.functions_run_eagerly():
            return self.function(*tensors)
        # A plain call would check the arguments again, which takes a tenth of a small step.
        flat = tf.nest.flatten(tensors, expand_composites=True)
        return self._traced._call_flat(flat, self._captured)


step = Step


def _tensor(value: Any, spec: Any) -> Any:
    if isinstance(spec, tf.TensorSpec):
        return _dense(value, spec)
    if isinstance(spec, tf.SparseTensorSpec) and not tf.is_tensor(value):
        indices, values, shape = value
        values = np.asarray(values, spec.dtype.as_numpy_dtype)
        return tf.SparseTensor(np.asarray(indices, np.int64), values, np.asarray(shape, np.int64))
    if isinstance(spec, (tuple, list, dict)):
        return tf.__internal__.nest.map_structure_up_to(
            spec, _tensor, value, spec, check_types=False
        )
    return value


def _dense(value: Any, spec: tf.TensorSpec) -> Any:
    """TensorFlow's own conversion and check would take a tenth of a small step."""
    if not isinstance(value, ops.EagerTensor):
        array, running = np.array(value, spec.dtype.as_numpy_dtype), context.context()
        running.ensure_initialized()
        value = ops.EagerTensor(array, running.device_name, spec.dtype.as_datatype_enum)
    shape, wanted = value._shape_tuple(), spec.shape._dims
    if wanted is not None and (
        len(shape) != len(wanted) or any(w not in (None, size) for size, w in zip(shape, wanted))
    ):
        raise ValueError(f"Cannot use a value of shape {shape} for {spec}")
    return value


def numpy(values: Any) -> Any:
    """The present values of tensors and variables, in any nest of lists, tuples and dicts."""
    if isinstance(values, ops.EagerTensor):
        return values.numpy()
    return tf.nest.map_structure(_array, values)


def _array(value: Any) -> Any:
    if isinstance(value, tf.SparseTensor):
        return v1.SparseTensorValue(*numpy([value.indices, value.values, value.dense_shape]))
    if isinstance(value, tf.IndexedSlices):
        parts = numpy([value.values, value.indices, value.dense_shape])
        return ops.indexed_slices.IndexedSlicesValue(*parts)
    return None if value is None else value.numpy()


def without_ops(values: Any) -> Any:
    """A function runs its ops without being asked to, and gives `None` for each."""
    return tf.nest.map_structure(lambda v: None if isinstance(v, tf.Operation) else v, values)


def spec_of(values: Any) -> Any:
    """The shapes and types of a nest of tensors, for an `input_signature`."""
    return tf.nest.map_structure(tf.type_spec_from_value, values)


def build(*specs: Any) -> Callable[[Any], object]:
    """Traces a function once, and does not run it, so that its layers make their variables."""
    return partial(eager_variables.trace, specs=specs)


def dataset(*specs: Any) -> Callable[[Any], Any]:
    """For a function that builds a dataset on values of these shapes and types.

    Its attribute `empty` is a dataset of the same structure, for an iterator that has not started.
    """

    def decorate(function: Any) -> Any:
        names = function.__code__.co_varnames
        structure = eager_variables.trace(function, specs).structured_outputs.element_spec

        @wraps(function)
        def build_dataset(**values: Any) -> Any:
            return function(*(_tensor(values[name], spec) for name, spec in zip(names, specs)))

        vars(build_dataset)["empty"] = tf.data.Dataset.from_generator(
            tuple, output_signature=structure
        )
        return build_dataset

    return decorate


def initialize(variables: Any = None) -> None:
    """Gives these variables, or all, their starting values again. An initializer draws anew."""
    every = [*v1.global_variables(), *v1.local_variables()]
    for variable in every if variables is None else tf.nest.flatten(variables):
        variable.assign(variable.start() if callable(variable.start) else variable.start)
        context.context().clear_kernel_cache()


class Metric:
    """One of `tf.compat.v1.metrics`, whose result can be read without a batch."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.result: Any = None  # A function, from the first trace of `accumulate` on.

    def accumulate(self, *args: Any, **kwargs: Any) -> Any:
        value, update = self._function(*args, **kwargs)
        self.result = self.result or eager_variables.lifted(value)
        return value, update


def reset_metrics(variables: Any = None) -> None:
    for variable in v1.local_variables() if variables is None else variables:
        variable.assign(tf.zeros_like(variable))
