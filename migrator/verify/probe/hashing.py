"""Sets of text have one order on both sides.

Python 3 leaves that order to chance, and no seed makes two of its versions agree. Many programs
number their vocabulary by it.
"""

from __future__ import annotations

import ast
import builtins
import zlib
from typing import Any

_HOOK = "__tfmigrate_in_order__"
_ITERATING = {
    "Counter", "deque", "enumerate", "extend", "filter", "fromkeys", "iter", "join", "list", "map",
    "max", "min", "sorted", "tuple", "zip",
}  # fmt: skip


def install() -> None:
    setattr(builtins, _HOOK, _in_order)


def order_sets(tree: Any) -> None:
    """Puts a call around each value that the code goes through."""
    for node in list(ast.walk(tree)):
        if isinstance(node, (ast.For, ast.comprehension)):
            node.iter = _wrapped(node.iter)
        elif isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Load):
            node.value = _wrapped(node.value)
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "id", getattr(node.func, "attr", ""))
            if name in _ITERATING and (name not in ("min", "max") or len(node.args) == 1):
                node.args = [a if isinstance(a, ast.Starred) else _wrapped(a) for a in node.args]


def _wrapped(value: Any) -> Any:
    name = ast.copy_location(ast.Name(_HOOK, ast.Load()), value)
    return ast.copy_location(ast.Call(name, [value], []), value)


def _in_order(value: Any) -> Any:
    if type(value) not in (set, frozenset) or not any(map(_has_text, value)):
        return value
    # Not by the alphabet, or a `sorted` that is lost would go unnoticed.
    return sorted(value, key=lambda item: (zlib.crc32(_spelled(item)), _spelled(item)))


def _has_text(item: Any) -> bool:
    return any(map(_has_text, item)) if isinstance(item, tuple) else isinstance(item, (str, bytes))


def _spelled(item: Any) -> bytes:
    """NumPy's strings have another `repr` in each release."""
    if isinstance(item, tuple):
        return b",".join(map(_spelled, item))
    return bytes(item) if isinstance(item, bytes) else str(item).encode("utf-8", "replace")
