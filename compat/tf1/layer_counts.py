"""The layers of tf-keras that build another number of ops than TF 1.15's did."""

import numbers
from functools import partial
from typing import Any

import tensorflow as tf

from .op_counts import counting
from .patching import wrap_in_graphs


def _flatten(inputs: Any, **_: Any) -> int:
    """An unknown batch size was read at run time."""
    shape = inputs.shape
    return 6 * (shape[1:].is_fully_defined() and not shape.is_fully_defined())


def _transposed(self: Any, inputs: Any) -> int:
    """The output's height and width were computed at run time even where they are known."""
    sizes = inputs.shape[2:] if self.data_format == "channels_first" else inputs.shape[1:3]
    each = 13 if self.output_padding else 5 if self.padding == "same" else 7
    return each * sum(size is not None for size in sizes.as_list()) if sizes.rank else 0


def _momentum(training: Any, **_: Any) -> bool:
    """Batch norm made a tensor of it, though it needs none outside training."""
    known = tf.get_static_value(training)
    return known is not None and not known


def _idle_dropout(self: Any, training: Any, **_: Any) -> int:
    is_idle = isinstance(self.rate, numbers.Real) and self.rate == 0
    return -(is_idle and training is True)


def _unfused_volumes(call: Any, self: Any, input_shape: Any) -> Any:
    if tf.TensorShape(input_shape).rank == 5:
        self.fused = False
    return call()


def restore() -> None:
    from tf_keras.src import backend, layers
    from tf_keras.src.layers.convolutional.base_conv import Conv
    from tf_keras.src.layers.normalization.batch_normalization import BatchNormalizationBase

    for layer, method, more in (
        (Conv, "build", lambda self, **_: max(self.dilation_rate) == 1),
        (layers.Conv2DTranspose, "call", _transposed),
        (layers.Flatten, "call", _flatten),
        (layers.Dropout, "call", _idle_dropout),
        (BatchNormalizationBase, "_fused_batch_norm", _momentum),
    ):
        wrap_in_graphs(layer, method, partial(counting, more))
    wrap_in_graphs(BatchNormalizationBase, "build", _unfused_volumes)
    # Each call of a seeded layer now takes the next seed.
    backend.RandomGenerator.make_legacy_seed = lambda generator: generator._seed
