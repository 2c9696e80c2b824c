"""Arithmetic whose result has another type in NumPy 2, and the cast that gives the old one."""

import ast
import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.arrays import uses_numpy
from tfmigrate.codemods.analysis.facts import ModuleFacts
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.analysis.types.library import TO_FLOAT
from tfmigrate.codemods.syntax.module import Module

WEAK = "tfmigrate_compat.numpy1:weak"
_NARROW = re.compile(r"(u?)int(8|16)")
_SMALL_INTEGERS = {"int8", "uint8", "int16", "uint16"}
_GROWING = ast.Add | ast.Sub | ast.Mult | ast.Pow | ast.LShift | ast.FloorDiv | ast.Mod
_FLOAT64 = {*TO_FLOAT, "float64", "power", "mean", "std"}


def casts(facts: ModuleFacts) -> Iterator[tuple[ast.expr, str]]:
    """Each operand, with the function to put around it."""
    if not _may_promote(facts.module):
        return
    for operation in facts.module.tree.nodes(ast.BinOp):
        left, right = operation.left, operation.right
        for typed, other in ((left, right), (right, left)):
            types = facts.types_of(typed)
            if Kind.TENSOR in types.kinds:
                continue
            narrow = _NARROW.fullmatch(types.dtype) if isinstance(operation.op, _GROWING) else None
            if narrow and types.exact_rank == 0 and facts.types_of(other).is_integer:
                yield typed, "numpy:int64"
            elif narrow and types.rank and (wider := _wider(other, *narrow.groups())):
                yield other, f"numpy:{wider}"
            elif types.dtype == "float32" and types.rank and _is_float64(facts, other):
                yield other, "builtins:float" if facts.types_of(other).exact_rank == 0 else WEAK


def _may_promote(module: Module) -> bool:
    """Whether the file names a small integer type, or both float32 and something that widens it."""
    if not uses_numpy(module):
        return False
    tree, wanted = module.tree, {*_SMALL_INTEGERS, "float32", *_FLOAT64}
    nodes: list[ast.expr] = [node for node in tree.nodes(ast.Attribute) if node.attr in wanted]
    nodes += [node for node, qualified in module.references if qualified[6:] in wanted]
    names = {name[6:] for name in map(module.library_name, nodes) if name.startswith("numpy.")}
    names.update(wanted.intersection(node.value for node in tree.nodes(ast.Constant)))
    return bool(names & _SMALL_INTEGERS or ("float32" in names and names & _FLOAT64))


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


def _is_float64(facts: ModuleFacts, node: ast.expr) -> bool:
    """Whether this can be a NumPy scalar that would now widen a float32 array."""
    types = facts.types_of(node)
    if types.rank or types.dtype == "float32":
        return False
    for value in facts.origins(node):
        parts = [value.left, value.right] if isinstance(value, ast.BinOp) else [value]
        for call in (part for part in parts if isinstance(part, ast.Call) and part.args):
            library, _, name = facts.module.library_name(call.func).partition(".")
            is_widening = library == "numpy" and name in _FLOAT64
            if is_widening and facts.types_of(call.args[0]).dtype != "float32":
                return True
    return False
