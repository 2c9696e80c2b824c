"""Stand between the program and the functions that it calls."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

SHIM_NATIVE = "tfmigrate_compat.native"


class _Function:
    """Like a built-in, it does not become a method where a class stores it, as pathlib's does."""

    def __init__(self, wrapper: Callable[..., Any], real: Any) -> None:
        known = [name for name in functools.WRAPPER_ASSIGNMENTS if hasattr(real, name)]
        functools.update_wrapper(self, real, known, updated=())
        self._wrapper, self._real = wrapper, real

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self._wrapper(self._real, *args, **keywords)

    def __getattr__(self, name: str) -> Any:
        """It may stand for a class."""
        return getattr(vars(self).get("_real"), name)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, self._real)


def replace(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Call `wrapper(real, ...)` instead, if this version has the function."""
    real = getattr(owner, name, None)
    if real is None:
        return

    def method(*args: Any, **keywords: Any) -> Any:
        return wrapper(real, *args, **keywords)

    setattr(owner, name, method if inspect.isclass(owner) else _Function(wrapper, real))


class _Watch:
    def __init__(self) -> None:
        self.actions: dict[str, list[Callable[[Any], None]]] = {}
        self.loading: dict[str, list[Callable[[Any], None]]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path) if name in self.actions else None
        if spec and spec.loader:
            replace(spec.loader, "exec_module", self._load)
        return spec

    def _load(self, real: Any, module: Any) -> None:
        name = module.__name__
        actions = self.loading[name] = self.actions.pop(name, [])  # OpenCV imports itself again.
        try:
            real(module)
        finally:
            self.loading.pop(name, None)
        for action in actions:
            action(sys.modules[name])

    def find_module(self, name: str, path: Any = None) -> Any:
        """Python 2 calls this, and then `load_module`."""
        return self if name in self.actions else None

    def load_module(self, name: str) -> Any:
        actions = self.actions.pop(name)
        module = import_module(name)
        for action in actions:
            action(module)
        return module


_WATCH = _Watch()


def after_import(name: str, action: Callable[[Any], None]) -> None:
    """Importing it ourselves would come before the variables that the program sets for it."""
    if name in _WATCH.loading:
        _WATCH.loading[name].append(action)
        return
    if name in sys.modules:
        action(sys.modules[name])
        return
    if _WATCH not in sys.meta_path:
        sys.meta_path.insert(0, _WATCH)
    _WATCH.actions.setdefault(name, []).append(action)
