"""Shows an old function or method to the program's own code. Libraries keep the present one."""

from __future__ import annotations

import copyreg
import ctypes
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from pathlib import Path
from sys import _getframe
from types import FrameType, ModuleType
from typing import Any, cast

SHIM = f"{__name__.rsplit('.', 2)[0]}."
_IMMUTABLE, _HEAP = 1 << 8, 1 << 9  # Among a type's flags.
_FLAGS_OFFSET = object.__basicsize__ + 19 * ctypes.sizeof(ctypes.c_void_p)

_adopted = {"__main__"}
_own: dict[Any, bool] = {}  # By module name.
_stand_ins: dict[int, _StandIn] = {}  # By the identity of the present function.


def adopt_caller() -> None:
    """The package that makes the start-up call is the program's own, even once it is installed."""
    frame: FrameType | None = _getframe()
    while frame and (name := frame.f_globals.get("__name__", "")).startswith(SHIM):
        frame = frame.f_back
    _adopted.add(name.partition(".")[0])
    _own.clear()


def is_own(variables: dict[str, Any]) -> bool:
    """Whether these are the globals of a module that is neither installed nor part of Python."""
    name = variables.get("__name__")
    if (known := _own.get(name)) is None:
        file = variables.get("__file__")
        is_loose = isinstance(file, str) and not any(map(_holds_libraries, Path(file).parents))
        is_adopted = str(name).partition(".")[0] in _adopted
        known = _own[name] = (is_adopted or is_loose) and not str(name).startswith(SHIM)
    return known


@cache
def _holds_libraries(folder: Path) -> bool:
    if folder.name in ("site-packages", "dist-packages") or folder == Path(os.__file__).parent:
        return True
    return folder in map(Path.absolute, map(Path, sys.path)) and any(folder.glob("*.dist-info"))


def set_member(owner: type, name: str, value: Any) -> None:
    """Like `setattr`, also for a type written in C, which is unlocked for that moment."""
    if owner.__flags__ & _IMMUTABLE:
        flags = ctypes.c_ulong.from_address(id(owner) + _FLAGS_OFFSET)
        if flags.value != owner.__flags__:
            raise RuntimeError(f"this Python lays out types anew, so {owner} cannot be restored")
        flags.value &= ~_IMMUTABLE
        try:
            setattr(owner, name, value)
        finally:
            flags.value |= _IMMUTABLE
    elif owner.__flags__ & _HEAP:  # Python 3.9 has no such lock to open.
        setattr(owner, name, value)


def give_back(owner: type, name: str, old: Any, also: str = "") -> None:
    """Own code gets the method or property `old`, whether or not the class has that name now.

    So does the module that `also` names.
    """
    present = inspect.getattr_static(owner, name, None)

    class Member:
        def __get__(self, instance: Any, cls: Any = None) -> Any:
            caller = _getframe(1).f_globals
            chosen = old if is_own(caller) or caller.get("__name__") == also else present
            if chosen is None:
                raise AttributeError(f"{owner.__name__!r} object has no attribute {name!r}")
            return chosen.__get__(instance, cls)

    if inspect.isdatadescriptor(present):
        setter = {"__set__": lambda _, *given: cast(Any, present).__set__(*given)}
        set_member(owner, name, type("Member", (Member,), setter)())
    else:
        set_member(owner, name, Member())


def intercept(owner: Any, names: str, wrapper: Callable[..., Any], also: str = "") -> None:
    """In own code, `owner.name(...)` runs `wrapper(present, ...)`. `owner` is a module or class."""
    for name in names.split():
        if not hasattr(owner, name):
            continue
        if isinstance(owner, ModuleType):
            _intercept_function(owner, name, wrapper)
        else:
            give_back(owner, name, _method(getattr(owner, name), wrapper), also)


def intercept_when_imported(module: str, names: str, wrapper: Callable[..., Any]) -> None:
    """Like `intercept`, without loading the module. A name may be `Class.method`."""
    import wrapt

    def hook(loaded: ModuleType) -> None:
        for owner, _, name in (each.rpartition(".") for each in names.split()):
            intercept(getattr(loaded, owner) if owner else loaded, name, wrapper)
        update_imported_names()

    wrapt.register_post_import_hook(hook, module)


def _method(present: Any, wrapper: Callable[..., Any]) -> Any:
    return update_wrapper(lambda *args, **kwargs: wrapper(present, *args, **kwargs), present)


class _StandIn(partial):  # type: ignore[type-arg]
    """Passes for the function that it wraps, since pandas knows `np.std` and others by sight."""

    place: str

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.args[0]

    def __hash__(self) -> int:
        return hash(self.args[0])

    def __getattr__(self, name: str) -> Any:
        return getattr(self.args[0], name)

    def __reduce__(self) -> Any:
        return _pickled(self.args[0])


def _pickled(function: Any) -> Any:
    """Pickle's own way checks that the name gives this very object, and would find the stand-in."""
    if stand_in := _stand_ins.get(id(function)):
        return pkgutil.resolve_name, (stand_in.place,)
    return function.__name__ if type(function).__name__ == "ufunc" else function.__reduce__()


def _intercept_function(module: ModuleType, name: str, wrapper: Callable[..., Any]) -> None:
    present, variables = getattr(module, name), vars(module)
    stand_in = _stand_ins[id(present)] = _StandIn(wrapper, present)
    stand_in.place = f"{module.__name__}:{name}"
    if not inspect.isfunction(present):
        copyreg.pickle(type(present), _pickled)

    def get(_: ModuleType) -> Any:
        value = variables.get(name, present)
        return stand_in if value is present and is_own(_getframe(1).f_globals) else value

    def assign(_: ModuleType, value: Any) -> None:
        variables[name] = value

    if type(module).__module__ != __name__:
        module.__class__ = type("module", (type(module),), {"__module__": __name__})
    setattr(type(module), name, property(get, assign, lambda _: variables.pop(name)))


def update_imported_names() -> None:
    """Own modules may have taken a function before, with `from numpy import array`."""
    for module in list(sys.modules.values()):
        # A subclass may be a lazy module, which a look at its variables would load.
        if type(module) is ModuleType and is_own(variables := vars(module)):
            found = {name: _stand_ins.get(id(value)) for name, value in list(variables.items())}
            variables.update({name: value for name, value in found.items() if value})
