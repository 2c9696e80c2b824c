"""Puts a wrapper around a function of TensorFlow, under all the names that it has."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from types import FunctionType
from typing import Any

import tensorflow as tf


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """From now on, `owner.name(...)` runs `wrapper(original, ...)`. `owner` is a module or class.

    A function is changed in place, since modules and programs have already imported it. Its
    decorators still run first.
    """
    function = getattr(owner, name)
    if isinstance(owner, type):
        setattr(owner, name, wraps(function)(lambda *a, **k: wrapper(function, *a, **k)))
        return
    function = inspect.unwrap(function)
    original = copy_of(function)
    function.__signature__ = original.__signature__
    function.__code__ = _forward.__code__
    function.__kwdefaults__ = {"_wrapper": partial(wrapper, original)}


def copy_of(function: Any) -> Any:
    """The function as it is now, without its decorators. A later `wrap` leaves the copy alone."""
    function = inspect.unwrap(function)
    copy: Any = FunctionType(
        function.__code__, function.__globals__, function.__name__, function.__defaults__
    )
    copy.__kwdefaults__, copy.__signature__ = function.__kwdefaults__, inspect.signature(function)
    return copy


def _forward(*args: Any, _wrapper: Any, **kwargs: Any) -> Any:
    return _wrapper(*args, **kwargs)


def wrap_in_graphs(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Like `wrap`, while a graph is built. The wrapper gets `call`, and every argument by name.

    `call()` runs the original, and `call(x=y)` does so with another `x`.
    """
    signature = inspect.signature(inspect.unwrap(getattr(owner, name)))

    def by_name(original: Any, /, *args: Any, **kwargs: Any) -> Any:
        if tf.executing_eagerly():
            return original(*args, **kwargs)
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()

        def call(**changes: Any) -> Any:
            bound.arguments.update(changes)
            return original(*bound.args, **bound.kwargs)

        return wrapper(call, **bound.arguments)

    wrap(owner, name, by_name)
