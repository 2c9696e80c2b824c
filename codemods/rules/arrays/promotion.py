"""Arithmetic whose result has another type in NumPy 2, and the cast that gives the old one."""

import ast
import re
from collections.abc import Iterator

from .layouts import INTEGER, TO_FLOAT, Layouts
from .origins import Origins

WEAK = "tfmigrate_compat.numpy1:weak"
_NARROW = re.compile(r"(u?)int(8|16)")
_GROWING = ast.Add | ast.Sub | ast.Mult | ast.Pow | ast.LShift | ast.FloorDiv | ast.Mod
_FLOAT64 = {f"numpy.{name}" for name in (*TO_FLOAT, "float64", "power", "mean", "std")}


def casts(origins: Origins, layouts: Layouts) -> Iterator[tuple[ast.expr, str]]:
    """Each operand, with the function to put around it."""
    for operation in origins.module.tree.nodes(ast.BinOp):
        left, right = operation.left, operation.right
        for typed, other in ((left, right), (right, left)):
            layout = layouts.of(typed)
            narrow = _NARROW.fullmatch(layout.dtype) if isinstance(operation.op, _GROWING) else None
            if narrow and layout[:2] == (0, True) and layouts.of(other) == INTEGER:
                yield typed, "numpy:int64"
            elif narrow and layout.rank and (wider := _wider(other, *narrow.groups())):
                yield other, f"numpy:{wider}"
            elif layout.dtype == "float32" and layout.rank and _is_float64(origins, layouts, other):
                yield other, "builtins:float" if layouts.of(other).is_exact else WEAK


def _wider(node: ast.expr, unsigned: str, bits: str) -> str | None:
    """The type that NumPy 1 gave a literal that does not fit the array's own."""
    match node:
        case ast.Constant(int(value)):
            pass
        case ast.UnaryOp(ast.USub(), ast.Constant(int(magnitude))):
            value = -magnitude
        case _:
            return None

    def fits(prefix: str, size: int) -> bool:
        return 0 <= value < 2**size if prefix else -(2 ** (size - 1)) <= value < 2 ** (size - 1)

    prefix = unsigned if value >= 0 else ""
    if fits(unsigned, int(bits)):
        return None
    return next((f"{prefix}int{size}" for size in (8, 16, 32, 64) if fits(prefix, size)), None)


def _is_float64(origins: Origins, layouts: Layouts, node: ast.expr) -> bool:
    """Whether this can be a NumPy scalar that would now widen a float32 array."""
    layout = layouts.of(node)
    if layout.rank or layout.dtype == "float32":
        return False
    is_named = isinstance(node, ast.Name | ast.Attribute)
    made = [origins.value(binder) for binder in origins.binders(node)] if is_named else [node]
    for value in made:
        parts = [value.left, value.right] if isinstance(value, ast.BinOp) else [value]
        for call in (part for part in parts if isinstance(part, ast.Call) and part.args):
            given = layouts.of(call.args[0])
            if origins.api(call.func) in _FLOAT64 and given.dtype != "float32":
                return True
    return False
