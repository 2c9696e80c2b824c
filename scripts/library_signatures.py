"""Compares a function's old signature with its present one, for build_library_tables.py."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

import library_changes as changes

T = TypeVar("T")
Signature = list[tuple[str, str, str]]  # As dump_libraries.py gives it.

_BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
_RENAMED = dict(pair.split(":") for pair in changes.RENAMED.split())


def _for(function: str, table: Mapping[str, T]) -> list[T]:
    return [entry for pattern, entry in table.items() if re.fullmatch(pattern, function)]


def _named(signature: Signature, *kinds: str) -> dict[str, str]:
    return {name: default for name, kind, default in signature if kind in kinds}


def row(function: str, old: Signature, new: Signature) -> dict[str, Any]:
    """What `codemods/rules/libraries/calls.py` reads. Empty if every old call still holds."""
    was, now = (_named(each, *_BY_POSITION, "KEYWORD_ONLY") for each in (old, new))
    order, present_order = (list(_named(each, *_BY_POSITION)) for each in (old, new))
    is_open = bool(_named(new, "VAR_KEYWORD"))
    if _named(new, "VAR_POSITIONAL") or _named(old, "VAR_POSITIONAL"):
        return {}
    was |= dict.fromkeys(" ".join(_for(function, changes.HIDDEN)).split(), "")
    restored = " ".join(_for(function, changes.RESTORED)).split()
    gone = [name for name in was if name not in now and name not in restored]
    gained = now.keys() - was.keys()
    renamed = {name: _RENAMED[name] for name in gone if _RENAMED.get(name) in now}
    for name, successor in zip(order, present_order, strict=False):
        if name in gone and successor in gained and not (was[name] or now[successor]):
            renamed.setdefault(name, successor)
    pairs = zip(order, present_order, strict=False)
    kept = next((i for i, (a, b) in enumerate(pairs) if renamed.get(a, a) != b), None)
    kept = min(len(order), len(present_order)) if kept is None else kept
    lost = {name: was[name] for name in gone if name not in renamed and not is_open}
    found = {
        "renamed": renamed,
        "idle": [name for name in lost if name in changes.IDLE.split()],
        "lost": {name: value for name, value in lost.items() if name not in changes.IDLE.split()},
        "values": {
            name: values
            for (pattern, name), values in changes.VALUES.items()
            if name in was and re.fullmatch(pattern, function)
        },
        "defaults": _defaults(function, was, now, is_open),
        "needs": next(iter(_for(function, changes.NEEDS)), {}),
        "note": next(iter(_for(function, changes.NOTES)), ()),
    }
    found = {key: value for key, value in found.items() if value}
    if not found and kept == len(order):
        return {}
    return {"order": " ".join(order), "kept": kept, "takes": len(present_order), **found}


def _defaults(
    function: str, was: Mapping[str, str], now: Mapping[str, str], is_open: bool
) -> dict[str, list[str]]:
    """By parameter, the old default and the calls that it matters to."""
    mattering = changes.MATTERING.get(function.split()[0], "").split()
    found = {
        name: was[name]
        for name in mattering
        if name in now and was.get(name, "") not in ("", "None", "'warn'", now[name])
    }
    for arguments in _for(function, changes.DEFAULTS):
        given = (argument.split("=") for argument in arguments.split())
        found |= {name: value for name, value in given if name in now or is_open}
    return {name: [value, changes.ONLY_WITH.get(name, "")] for name, value in found.items()}
