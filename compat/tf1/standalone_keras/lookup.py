"""Makes names in strings and in saved models lead to the objects of standalone Keras."""

from __future__ import annotations

from functools import partial
from typing import Any

from tf_keras.src import constraints, initializers, losses, metrics, optimizers
from tf_keras.src.layers import serialization
from tf_keras.src.saving import object_registration
from tf_keras.src.saving.legacy.serialization import deserialize_keras_object

from ..patching import wrap
from . import initializers as old_initializers
from . import measures, names
from . import optimizers as old_optimizers


def _preferring(
    known: dict[str, Any], original: Any, config: Any, custom_objects: Any = None, **kwargs: Any
) -> Any:
    name = config.get("class_name") if isinstance(config, dict) else config
    is_custom = object_registration.get_registered_object(name, custom_objects) is not None
    if name in known and not is_custom:
        return deserialize_keras_object(config, known, custom_objects)
    return original(config, custom_objects, **kwargs)


def _optimizer(original: Any, config: Any, *args: Any, **kwargs: Any) -> Any:
    """The name of a built-in one may be in any case."""
    if config["class_name"].lower() in old_optimizers.BY_NAME:
        kind = old_optimizers.BY_NAME[config["class_name"].lower()]
        config = {**config, "class_name": kind.__name__}
    return _preferring(old_optimizers.BY_NAME, original, config, *args, **kwargs)


def _with_layers(original: Any) -> None:
    original()
    serialization.LOCAL.ALL_OBJECTS.update(names.LAYERS)


def restore() -> None:
    for module, known in (
        (constraints, names.CONSTRAINTS),
        (initializers, old_initializers.BY_NAME),
        (losses, measures.LOSSES),
        (metrics, measures.METRICS),
    ):
        wrap(module, "deserialize", partial(_preferring, known))
    wrap(optimizers, "deserialize", _optimizer)
    wrap(serialization, "populate_deserializable_objects", _with_layers)
