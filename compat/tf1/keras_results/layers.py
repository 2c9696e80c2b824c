"""Built-in layers that now compute something else, or name their variables otherwise."""

import re
from typing import Any

from tf_keras.src import layers
from tf_keras.src.layers.normalization.batch_normalization import BatchNormalizationBase
from tf_keras.src.utils import generic_utils

from ..cell_names import build_without_cell_name
from ..patching import wrap


def _without_mask(original: Any, *args: Any, mask: Any = None, **kwargs: Any) -> Any:
    """These layers passed a mask on, and took no notice of it."""
    return original(*args, **kwargs)


def _snake_case(_: Any, name: str) -> str:
    """A capital before a digit began a word too: `ConvLSTM2D` was `conv_lst_m2d`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", re.sub(r"(.)([A-Z][a-z\d]+)", r"\1_\2", name))
    return "private" * words.startswith("_") + words.lower()


def restore() -> None:
    wrap(generic_utils, "to_snake_case", _snake_case)
    wrap(layers.RNN, "build", build_without_cell_name)
    wrap(layers.Softmax, "call", _without_mask)
    wrap(BatchNormalizationBase, "call", _without_mask)
