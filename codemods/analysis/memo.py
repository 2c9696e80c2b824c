"""Keeps answers for as long as what they are about."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Asking = TypeVar("Asking", bound=Callable[..., Any])


def per_module(function: Asking) -> Asking:
    """Memoises a function in the `Module` that is its first argument."""
    return _stored(function, "analyses")


def kept(method: Asking) -> Asking:
    """Memoises a method in its object. `functools.cache` would keep the object alive."""
    return _stored(method, "_answers")


def _stored(function: Asking, field: str) -> Asking:
    @wraps(function)
    def ask(holder: object, *arguments: object) -> object:
        answers, key = holder.__dict__.setdefault(field, {}), (function, *arguments)
        if key not in answers:
            answers[key] = function(holder, *arguments)
        return answers[key]

    return cast(Asking, ask)
