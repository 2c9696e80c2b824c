"""Methods that classes have lost."""

from importlib.util import find_spec
from typing import Any


def _apply(layer: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    return layer(inputs, *args, **kwargs)


def restore() -> None:
    if find_spec("tf_keras"):
        from tf_keras.src.engine import base_layer, base_layer_v1

        base_layer.Layer.apply = base_layer_v1.Layer.apply = _apply
