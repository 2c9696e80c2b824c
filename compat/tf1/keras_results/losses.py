"""Keras's losses: after a softmax, under a mask, and by their old names."""

from typing import Any

import tensorflow as tf
from tf_keras.src import backend, losses, metrics
from tf_keras.src.utils import losses_utils

from ...op_count import uncounted
from ..patching import wrap


def _logits(_: Any, output: Any, from_logits: bool, op_type: str, name: str) -> tuple[Any, bool]:
    """A loss undid only its own activation, and only where that was the last op of a graph."""
    if not from_logits and tf.is_symbolic_tensor(output) and output.op.type == op_type:
        return output.op.inputs[0], True
    return output, from_logits


def _broadcasting(original: Any, target: Any, output: Any, *args: Any, **kwargs: Any) -> Any:
    """Targets needed only to broadcast to the probabilities."""
    are_tensors = tf.is_tensor(target) and tf.is_tensor(output)
    if are_tensors and not target.shape.is_compatible_with(output.shape):
        target = tf.broadcast_to(target, tf.shape(output))
    return original(target, output, *args, **kwargs)


def _masked(_: Any, values: Any, weights: Any, mask: Any, reduction: Any) -> Any:
    """The mean was over all positions, and not over those that the mask keeps."""
    return losses_utils.apply_mask(values, weights, mask)


def _mask_of(original: Any, prediction: Any) -> Any:
    """In a graph only `compile` applied masks, so a loss that is called directly sees none."""
    return original(prediction) if tf.compat.v1.executing_eagerly_outside_functions() else None


def _huber(original: Any, y_true: Any, y_pred: Any, delta: Any = 1.0) -> Any:
    """It gave a loss for each element, and not their mean along the last axis."""
    with uncounted():
        y_true, y_pred = tf.expand_dims(y_true, -1), tf.expand_dims(y_pred, -1)
    return original(y_true, y_pred, delta)


def cosine_proximity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    return -losses.cosine_similarity(y_true, y_pred, axis)


_OLD_NAMES = {
    **dict.fromkeys(("cosine", "cosine_proximity", "cosine_similarity"), cosine_proximity),
    **{n: getattr(losses, n) for n in ("huber_loss", "kullback_leibler_divergence", "logcosh")},
}


def _top_k(original: Any, y_true: Any, y_pred: Any, k: int = 5) -> Any:
    """A column of labels gave a vector."""
    return original(
        tf.reshape(y_true, [-1]) if tf.convert_to_tensor(y_pred).shape.rank == 2 else y_true,
        y_pred,
        k,
    )


def _by_name(original: Any, name: Any, custom_objects: Any = None, **kwargs: Any) -> Any:
    return original(name, {**_OLD_NAMES, **(custom_objects or {})}, **kwargs)


def restore() -> None:
    wrap(backend, "_get_logits", _logits)
    wrap(backend, "categorical_crossentropy", _broadcasting)
    wrap(losses_utils, "apply_valid_mask", _masked)
    wrap(losses_utils, "get_mask", _mask_of)
    wrap(losses, "huber", _huber)
    wrap(metrics, "sparse_top_k_categorical_accuracy", _top_k)
    for name in ("huber_loss", "kullback_leibler_divergence", "logcosh"):  # The keys in the logs.
        getattr(losses, name).__name__ = name
    wrap(losses, "deserialize", _by_name)
    wrap(metrics, "deserialize", _by_name)
