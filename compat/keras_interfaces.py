"""`keras.legacy.interfaces`: decorators that let a program's own classes take Keras 1's keywords.

Those that only served such callers do nothing here.
"""

from __future__ import annotations

from functools import wraps
from typing import Any


def generate_legacy_interface(
    allowed_positional_args: Any = None,
    conversions: Any = None,
    preprocessor: Any = None,
    value_conversions: Any = None,
    object_type: str = "class",
) -> Any:
    names, values = dict(conversions or ()), value_conversions or {}

    def decorate(function: Any) -> Any:
        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if preprocessor:
                args, kwargs, _ = preprocessor(args, kwargs)
            kwargs = {n: values[n].get(v, v) if n in values else v for n, v in kwargs.items()}
            return function(*args, **{names.get(name, name): v for name, v in kwargs.items()})

        return call

    return decorate


def __getattr__(name: str) -> Any:
    if name.startswith("legacy_") and name.endswith("_support"):
        return lambda function: function
    raise AttributeError(name)
