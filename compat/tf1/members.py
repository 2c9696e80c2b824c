"""Methods and keywords that have been lost."""

from importlib.util import find_spec
from typing import Any

from tensorflow.python.training import checkpoint_utils

from .patching import wrap


def _apply(layer: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    return layer(inputs, *args, **kwargs)


def _with_contribs_keyword(original: Any, *args: Any, **kwargs: Any) -> Any:
    """`tf.contrib.framework` had the same functions, with other names for the path."""
    path = [kwargs.pop(name) for name in ("checkpoint_dir", "filepattern") if name in kwargs]
    return original(*path, *args, **kwargs)


def restore() -> None:
    for name in ("init_from_checkpoint", "list_variables", "load_checkpoint", "load_variable"):
        wrap(checkpoint_utils, name, _with_contribs_keyword)
    if find_spec("tf_keras"):
        from tf_keras.src.engine import base_layer, base_layer_v1

        base_layer.Layer.apply = base_layer_v1.Layer.apply = _apply
