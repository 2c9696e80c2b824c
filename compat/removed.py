"""Placeholders for names that current TensorFlow lacks, so that their modules still import."""

from __future__ import annotations

import importlib
from functools import reduce
from typing import Any, NoReturn


class RemovedError(NotImplementedError):
    """The program needs something that only TensorFlow 1 had."""


class _Removed(type):
    """A class, so that it can stand as a base class and in `isinstance`."""

    _missing: str

    def __getattr__(cls, attribute: str) -> Any:
        # Python and notebooks probe for protocols such as `__wrapped__` and `_repr_html_`.
        if attribute.startswith("_") and attribute.endswith("_"):
            raise AttributeError(attribute)
        return _placeholder(f"{cls._missing}.{attribute}")

    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        raise RemovedError(
            f"{cls._missing} does not exist in this TensorFlow. "
            "`tfmigrate rewrite --dry-run` lists what to use instead."
        )

    def __eq__(cls, other: object) -> bool:
        # A removed constant must not quietly differ from every value.
        return cls is other if isinstance(other, type) else cls()

    __hash__ = type.__hash__


def _placeholder(dotted: str) -> Any:
    return _Removed(dotted.rpartition(".")[2], (), {"_missing": dotted})


def name(dotted: str) -> Any:
    """The name itself if the installed TensorFlow has it, else something that fails when called."""
    root, *attributes = dotted.split(".")
    try:
        return reduce(
            getattr, attributes, importlib.import_module({"tf": "tensorflow"}.get(root, root))
        )
    except (AttributeError, ImportError):
        return _placeholder(dotted)
