"""Generators that end quietly when a `StopIteration` gets out of them, as until Python 3.6."""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

from collections.abc import Callable, Generator
from functools import wraps
from typing import Any


def until_stopped(generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """For a generator expression."""
    try:
        return (yield from generator)
    except RuntimeError as error:
        # Python raises its own error once the generator has gone, so that has no deeper frame.
        is_pythons = error.__traceback__ is not None and error.__traceback__.tb_next is None
        if not (is_pythons and isinstance(error.__cause__, StopIteration)):
            raise


def ends_on_stop_iteration(function: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator for a generator function."""

    @wraps(function)
    def generate(*arguments: Any, **keywords: Any) -> Any:
        return (yield from until_stopped(function(*arguments, **keywords)))

    return generate
