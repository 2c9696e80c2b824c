"""The strings of a pickle that Python 2 wrote, which only load whole as Latin-1."""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

from typing import Any

from .python2_strings import CONTROL, Text, native

_ATOMS = {int, float, bool, type(None)}


def mended(loaded: Any) -> Any:
    """Turns each string that was UTF-8 or binary data into that again, in place where it can."""
    return _mend(loaded, {})


def _mend(value: Any, seen: dict[int, Any]) -> Any:
    if type(value) is str:
        return _string(value)
    if type(value) in (tuple, frozenset):
        return type(value)(_mend(item, seen) for item in value)
    if type(value) in _ATOMS or id(value) in seen:
        return value
    seen[id(value)] = value
    if isinstance(value, list) and not _ATOMS.issuperset(map(type, value)):
        value[:] = [_mend(item, seen) for item in value]
    elif isinstance(value, (dict, set)):
        items = _mend(tuple(value.items() if isinstance(value, dict) else value), seen)
        value.clear()
        value.update(dict(items) if isinstance(value, dict) else items)
    elif not callable(value):
        _mend(getattr(value, "__dict__", None), seen)
    return value


def _string(value: str) -> Any:
    if value.isascii() or max(value) > "\xff":
        return value
    data = value.encode("latin-1")
    string = native(data)
    return string if isinstance(string, Text) or CONTROL.search(data) else value
