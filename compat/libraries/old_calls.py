"""Wrappers for `intercept` that accept the arguments of 2019."""

import inspect
from collections.abc import Callable
from typing import Any

from .own_code import intercept

_KEYWORD_ONLY = inspect.Parameter.KEYWORD_ONLY


def renaming(**new_names: str) -> Callable[..., Any]:
    """Each keyword gets its new name. One whose new name is empty is dropped."""

    def call(present: Any, *args: Any, **options: Any) -> Any:
        renamed = {new_names.get(name, name): value for name, value in options.items()}
        return present(*args, **{name: value for name, value in renamed.items() if name})

    return call


def defaulting(**defaults: Any) -> Callable[..., Any]:
    def call(present: Any, *args: Any, **options: Any) -> Any:
        by_position = inspect.signature(present).bind_partial(*args).arguments
        missing = {name: value for name, value in defaults.items() if name not in by_position}
        return present(*args, **{**missing, **options})

    return call


def retrying(convert: Callable[[Any], Any], *refusals: type[Exception]) -> Callable[..., Any]:
    """A call that is refused is made again, with each argument converted."""

    def call(present: Any, *args: Any, **options: Any) -> Any:
        try:
            return present(*args, **options)
        except refusals:
            options = {name: convert(value) for name, value in options.items()}
        return present(*map(convert, args), **options)

    return call


def accept_positions(owner: Any, names: str) -> None:
    """The parameters of these functions that have become keyword-only go by position again."""
    for name in names.split():
        parameters = inspect.signature(getattr(owner, name)).parameters.values()
        keywords = [each.name for each in parameters if each.kind is _KEYWORD_ONLY]
        count = sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)
        intercept(owner, name, _by_keyword(count, keywords))


def _by_keyword(count: int, keywords: list[str]) -> Callable[..., Any]:
    def call(present: Any, *args: Any, **options: Any) -> Any:
        return present(*args[:count], **dict(zip(keywords, args[count:])), **options)  # noqa: B905

    return call
