"""Turns what a program gives to a standalone Keras model into batches of arrays."""

# ruff: noqa: B905 - Python 3.9 lacks `strict`.
from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import tensorflow as tf
from tf_keras.src import backend
from tf_keras.src.engine import training_utils_v1
from tf_keras.src.engine.sequential import Sequential
from tf_keras.src.utils import data_utils
from tf_keras.src.utils.generic_utils import make_batches, slice_arrays

from . import release
from .compiling import finish_compiling

Batch = tuple[list[Any], int]  # The arrays in the order of a model's function, and their length.


def _arrays(data: Any, names: list[str], what: str) -> list[Any]:
    if data is None or not names:
        return [None] * len(names)
    if isinstance(data, dict):
        data = [data[name] for name in names]
    elif not isinstance(data, list) or (len(names) == 1 and np.isscalar(data[0])):
        data = [data]
    if len(data) != len(names):
        raise ValueError(f"The model takes {len(names)} arrays as its {what}, and got {len(data)}.")
    is_frame = [type(array).__name__ in ("DataFrame", "Series") for array in data]
    data = [
        np.asarray(a) if is_frame[i] or not hasattr(a, "shape") else a for i, a in enumerate(data)
    ]
    return [a if tf.is_tensor(a) or len(a.shape) != 1 else np.expand_dims(a, 1) for a in data]


def inputs_of(model: Any, x: Any) -> list[Any]:
    if not model.outputs:
        if isinstance(model, Sequential):
            model.build((None, *_arrays(x, ["x"], "input")[0].shape[1:]))
        else:
            model._set_inputs(x)
    if model.optimizer is not None and not model._is_compiled:
        finish_compiling(model)
    shapes, names = model._feed_input_shapes, model._feed_input_names
    arrays = _arrays(x, names, "input")
    for array, shape, name in zip(arrays, shapes, names):
        wanted = tf.TensorShape(shape)[1:]
        if array is not None and not wanted.is_compatible_with(array.shape[1:]):
            raise ValueError(
                f"The input {name} has the shape {tuple(shape)}, and got {array.shape}."
            )
    return arrays


def examples_of(
    model: Any, x: Any, y: Any, weights: Any = None, class_weight: Any = None
) -> list[Any]:
    """Inputs, targets and the weights of the examples."""
    if model.optimizer is None:
        raise RuntimeError("Compile the model before it is trained or tested.")
    inputs = inputs_of(model, x)
    names = [model.output_names[index] for index in model._fed_outputs]
    modes = [model.sample_weight_modes[index] for index in model._fed_outputs]
    targets = _arrays(y, names, "target")
    by_example = training_utils_v1.standardize_sample_weights(weights, names)
    by_class = training_utils_v1.standardize_class_weights(class_weight, names)
    arrays = [*inputs, *targets, *map(_weights, targets, by_example, by_class, modes)]
    if len({a.shape[0] for a in arrays if a is not None and not tf.is_tensor(a)}) > 1:
        raise ValueError("The inputs, targets and weights differ in their number of examples.")
    return arrays


def _weights(target: Any, by_example: Any, by_class: Any, mode: str | None) -> Any:
    """Only a dict of class weights counted, and before 2.3 only without other weights."""
    if not isinstance(by_class, dict) or (by_example is not None and release.is_before(2, 3)):
        by_class = None
    weights = training_utils_v1.standardize_weights(target, by_example, by_class, mode)
    if weights is None:
        weights = np.ones([int(n) for n in target.shape[: 2 if mode else 1]], backend.floatx())
    return weights


def batches_of(arrays: list[Any], batch_size: int, order: Any = None) -> Iterator[Batch]:
    order = np.arange(arrays[0].shape[0]) if order is None else order
    for start, end in make_batches(len(order), batch_size):
        yield slice_arrays(arrays, order[start:end]), end - start


def is_generator(data: Any) -> bool:
    return (
        hasattr(data, "__next__") or hasattr(data, "next") or isinstance(data, data_utils.Sequence)
    )


def steps_of(generator: Any, steps: Any) -> int:
    """A fraction of a step was a whole one."""
    if steps is None and not isinstance(generator, data_utils.Sequence):
        raise ValueError("A generator that is no Sequence needs its number of steps.")
    return len(generator) if steps is None else int(np.ceil(steps))


@contextmanager
def drawing(
    generator: Any, queue_size: int, workers: int, in_processes: bool, shuffle: bool = False
) -> Iterator[Iterator[Any]]:
    """The generator's batches, which workers fetch ahead."""
    is_sequence = isinstance(generator, data_utils.Sequence)
    if workers <= 0:
        yield data_utils.iter_sequence_infinite(generator) if is_sequence else generator
        return
    if is_sequence:
        queue = data_utils.OrderedEnqueuer(generator, in_processes, shuffle)
    else:
        queue = data_utils.GeneratorEnqueuer(generator, in_processes)
    queue.start(workers, queue_size)
    try:
        yield queue.get()
    finally:
        queue.stop()
