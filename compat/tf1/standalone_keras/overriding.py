"""Changes the classes of tf-keras for standalone Keras, but not for what else is built on them."""

import inspect
from functools import wraps
from typing import Any

from tf_keras.src.legacy_tf_layers.base import Layer as TfLayer
from tf_keras.src.metrics.base_metric import Metric

from ..patching import wrap


def is_standalone(layer: Any) -> bool:
    """`tf.layers`, RNN cells and metrics are Keras layers too, and keep their ways."""
    return not isinstance(layer, (TfLayer, Metric))


def is_built_in(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("tf_keras.")


def around(owner: type, name: str, wrapper: Any) -> None:
    """Like `wrap`, for standalone layers only."""

    def choose(original: Any, layer: Any, /, *args: Any, **kwargs: Any) -> Any:
        if is_standalone(layer):
            return wrapper(original, layer, *args, **kwargs)
        return original(layer, *args, **kwargs)

    wrap(owner, name, choose)


def override(owner: type, members: type) -> None:
    """Gives the owner the methods, properties and constants of a class."""
    for name, new in vars(members).items():
        old = inspect.getattr_static(owner, name, None)
        if isinstance(new, property) and isinstance(old, property):
            new = property(_either(new.fget, old.fget), _either(new.fset, old.fset))
        elif inspect.isfunction(new) and inspect.isfunction(old):
            new = _either(new, old)
        if callable(new) or not name.startswith("__"):
            setattr(owner, name, new)


def _either(new: Any, old: Any) -> Any:
    if new is None or old is None:
        return new or old

    @wraps(new)
    def choose(layer: Any, /, *args: Any, **kwargs: Any) -> Any:
        return (new if is_standalone(layer) else old)(layer, *args, **kwargs)

    return choose
