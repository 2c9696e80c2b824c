"""The backend functions of standalone Keras that tf-keras lacks or has changed, and its session."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.training import moving_averages
from tf_keras.src import backend

from ..keras_results.functions import newer_batch_dot
from ..patching import wrap
from . import release
from .calls import is_in_standalone_layer, shape_of

__all__ = [
    "Function",
    "batch_dot",
    "binary_crossentropy",
    "categorical_crossentropy",
    "control_dependencies",
    "function",
    "get_variable_shape",
    "image_dim_ordering",
    "int_shape",
    "is_symbolic",
    "is_tensor",
    "is_variable",
    "moving_average_update",
    "normalize_data_format",
    "set_image_dim_ordering",
    "size",
    "slice",
    "sparse_categorical_crossentropy",
]

DATA_FORMATS = {"tf": "channels_last", "th": "channels_first", "default": None}
int_shape = get_variable_shape = shape_of
is_tensor, is_symbolic, control_dependencies = tf.is_tensor, tf.is_tensor, tf.control_dependencies
size = tf.compat.v1.size


def is_variable(x: Any) -> bool:
    return isinstance(x, tf.Variable)


def slice(x: Any, start: Any, size: Any) -> Any:
    return tf.slice(x, start, size)


def image_dim_ordering() -> str:
    return "th" if backend.image_data_format() == "channels_first" else "tf"


def set_image_dim_ordering(dim_ordering: str) -> None:
    backend.set_image_data_format(DATA_FORMATS[dim_ordering])


def normalize_data_format(value: str | None) -> str:
    return str(backend.image_data_format() if value is None else value.lower())


def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    return (backend.batch_dot if release.is_before(2, 2, 5) else newer_batch_dot)(x, y, axes)


def moving_average_update(x: Any, value: Any, momentum: Any) -> Any:
    """For some versions, the average was corrected for having started at zero."""
    is_corrected = release.is_before(2, 3) and not release.is_before(2, 1, 3)
    return moving_averages.assign_moving_average(x, value, momentum, zero_debias=is_corrected)


def _as_given(output: Any) -> Any:
    """Before 2.3, a cross entropy clipped the probabilities, and never undid their activation."""
    return tf.identity(output) if release.is_before(2, 3) else output


def categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1
) -> Any:
    if from_logits and release.is_before(2, 3):
        target = tf.stop_gradient(target)
    elif not from_logits and release.is_before(2, 3):  # The two need only broadcast.
        shares = _clipped(output / tf.reduce_sum(output, axis, keepdims=True))
        return -tf.reduce_sum(target * tf.math.log(shares), axis)
    return backend.categorical_crossentropy(target, output, from_logits, axis)


def sparse_categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1
) -> Any:
    return backend.sparse_categorical_crossentropy(target, _as_given(output), from_logits, axis)


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Any:
    if not from_logits and release.is_before(2, 3):
        output = _clipped(output)
        output, from_logits = tf.math.log(output / (1 - output)), True
    return backend.binary_crossentropy(target, output, from_logits)


def _clipped(shares: Any) -> Any:
    least = tf.constant(backend.epsilon(), shares.dtype)
    return tf.clip_by_value(shares, least, 1 - least)


class Function(backend.GraphExecutionFunction):  # type: ignore[misc]
    """It takes one value for each input, however nested, and need have no output."""

    def __init__(self, inputs: Any, outputs: Any, updates: Any = None, **kwargs: Any) -> None:
        self._tensors, self._count = list(inputs), len(outputs)
        super().__init__(self._tensors, list(outputs) or [tf.constant(0)], updates, **kwargs)

    def __call__(self, inputs: Any) -> Any:
        return super().__call__(list(map(_fed, self._tensors, inputs)))[: self._count]


def _fed(tensor: Any, value: Any) -> Any:
    if hasattr(value, "tocoo") and backend.is_sparse(tensor):
        entries = value.tocoo()
        return np.stack([entries.row, entries.col], 1), entries.data, np.array(entries.shape)
    if hasattr(value, "toarray"):
        return value.toarray()
    return value if value is None or tf.is_tensor(value) else np.asarray(value)


def function(inputs: Any, outputs: Any, updates: Any = None, **kwargs: Any) -> Function:
    return Function(inputs, outputs, updates, **kwargs)


def _all_variables(original: Any, graph: Any = None) -> list[Any]:
    """The session initialized those of plain TensorFlow too."""
    return list({*original(graph), *(graph or backend.get_graph()).get_collection("variables")})


def _seed(original: Any, generator: Any) -> Any:
    """Each random op took its seed from NumPy."""
    seed = original(generator)
    return np.random.randint(10**7) if seed is None and is_in_standalone_layer() else seed


def _resize(
    original: Any,
    x: Any,
    height_factor: int,
    width_factor: int,
    data_format: str,
    interpolation: str = "nearest",
) -> Any:
    """Bilinear scaling aligned the corners of the first pixels, and not their centres."""
    if interpolation != "bilinear":
        return original(x, height_factor, width_factor, data_format, interpolation)
    shape = original(x, height_factor, width_factor, data_format).shape
    is_first = data_format == "channels_first"
    x = tf.transpose(x, [0, 2, 3, 1]) if is_first else x
    x = tf.compat.v1.image.resize_bilinear(x, tf.shape(x)[1:3] * [height_factor, width_factor])
    return tf.ensure_shape(tf.transpose(x, [0, 3, 1, 2]) if is_first else x, shape)


def _rnn(
    original: Any,
    step_function: Any,
    inputs: Any,
    initial_states: Any,
    go_backwards: bool = False,
    mask: Any = None,
    constants: Any = None,
    unroll: bool = False,
    input_length: Any = None,
    **settings: Any,
) -> Any:
    """A masked step never gave zeros. Before 2.2.5 its output in a loop was the first state."""
    settings.update(constants=constants, unroll=unroll, input_length=input_length)
    settings.update(go_backwards=go_backwards, zero_output_for_mask=False)
    if mask is None or unroll or not initial_states or not release.is_before(2, 2, 5):
        return original(step_function, inputs, initial_states, mask=mask, **settings)

    def step(given: Any, states: Any) -> Any:
        output, new_states = step_function(given[0], states)
        is_kept, before = tf.reshape(given[1], [-1]), tf.nest.flatten(states)
        after = [
            tf.compat.v1.where(is_kept, *pair) for pair in zip(tf.nest.flatten(new_states), before)
        ]  # noqa: B905
        return tf.compat.v1.where(is_kept, output, before[0]), tf.nest.pack_sequence_as(
            new_states, after
        )

    mask = tf.cast(mask, tf.bool)
    mask = mask[:, :, None] if mask.shape.rank == 2 else mask
    return original(step, (inputs, mask), initial_states, **settings)


def restore() -> None:
    wrap(backend, "resize_images", _resize)
    wrap(backend, "rnn", _rnn)
    backend._SESSION = SimpleNamespace(
        session=backend._SESSION.__dict__.get("session")
    )  # For all threads.
    wrap(backend, "_get_variables", _all_variables)
    wrap(backend.RandomGenerator, "make_legacy_seed", _seed)
