"""Print the modules of some installed packages as JSON, each with its names and their kinds.

python scripts/dump_keras.py keras keras_applications keras_preprocessing

This also runs on Python 3.7, beside TensorFlow 1.15.
"""

from __future__ import annotations

import json
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    Modules = dict[str, dict[str, str]]

_SKIPPED = {"src", "api", "_tf_keras", "__internal__", "protobuf", "theano_backend", "cntk_backend"}


def _home(value: object) -> str:
    """The module that defines a class or function, or ">" and the name of a module."""
    if isinstance(value, ModuleType):
        return f">{value.__name__}"
    return str(getattr(value, "__module__", "")) if callable(value) else ""


def _walk(name: str, found: Modules) -> None:
    module = import_module(name)
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if child.name not in _SKIPPED:
            with suppress(ImportError):  # Version 2.2.4 ships one that nothing can import.
                _walk(f"{name}.{child.name}", found)
    found[name] = {key: _home(value) for key, value in vars(module).items() if key[:2] != "__"}


def modules_of(packages: list[str]) -> Modules:
    found: Modules = {}
    for package in packages:
        _walk(package, found)
    return found


if __name__ == "__main__":
    json.dump(modules_of(sys.argv[1:]), sys.stdout)
