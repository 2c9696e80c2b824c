"""Built-in layers that now compute something else."""

from typing import Any

from tf_keras.src import layers
from tf_keras.src.layers.normalization.batch_normalization import BatchNormalizationBase

from ..patching import wrap


def _without_mask(original: Any, *args: Any, mask: Any = None, **kwargs: Any) -> Any:
    """These layers passed a mask on, and took no notice of it."""
    return original(*args, **kwargs)


def restore() -> None:
    wrap(layers.Softmax, "call", _without_mask)
    wrap(BatchNormalizationBase, "call", _without_mask)
