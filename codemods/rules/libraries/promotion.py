"""Arithmetic of a narrow array and a scalar that the start-up call cannot restore.

These scalars are literals that the array's type cannot hold, and items of wide arrays.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import FLOATING, Kind, Type
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import spell

Casts = dict[tuple[int, bool], str]  # By an operation's number and "on the left", a function.

PREMISES = Premises(owns_attributes=True)
_WEAK = "tfmigrate_compat.numpy1:weak"
_NARROW = re.compile(r"(u?)int(8|16)")
_SMALL_INTEGERS = frozenset({"int8", "uint8", "int16", "uint16", "imread", "Image"})
_CONVERSIONS = "numpy.array", "numpy.asarray"
_GROWING = ast.Add | ast.Sub | ast.Mult | ast.Pow | ast.LShift | ast.FloorDiv | ast.Mod


class Operands(NamedTuple):
    """What a file shows without dataflow."""

    names_small_integers: bool = False
    has_wide_literals: bool = False
    may_widen_floats: bool = False


def operands_in(module: Module) -> Operands:
    tree = module.tree
    words = {node.value for node in tree.nodes(ast.Constant) if type(node.value) is str}
    has_float_arrays = "float32" in words or _names_numpy_float32(module)
    words.update(module.attributes, *(n.split(".") for n in {n for _, n in module.references}))
    pairs = [(typed, other) for _, typed, other in _pairs(module)]
    return Operands(
        not words.isdisjoint(_SMALL_INTEGERS),
        any(_is_wide_literal(module, other) for _, other in pairs),
        has_float_arrays
        and any(_widens(Facts.of(module, PREMISES), Place(module, a), b) for a, b in pairs),
    )


def _names_numpy_float32(module: Module) -> bool:
    """Most files name only TensorFlow's, which no array has."""
    attributes = (node for node in module.tree.nodes(ast.Attribute) if node.attr == "float32")
    imported = (node for node, name in module.references if name.endswith(".float32"))
    return not all(module.api(node).startswith("tf.") for node in (*attributes, *imported))


def casts(project: Project, operands: Mapping[str, Operands]) -> dict[str, Casts]:
    """Of literals. Types are followed between files only in programs that name a small integer."""
    narrow = project.graph.programs_with(p for p in operands if operands[p].names_small_integers)
    facts, found = Facts(project), dict[str, Casts]()
    for path, shown in operands.items():
        if shown.has_wide_literals and (shown.may_widen_floats or path in narrow):
            module = project.module(path)
            for key, typed, other in _pairs(module):
                place = Place(module, typed)
                if _is_wide_literal(module, other) and (function := _cast(facts, place, other)):
                    found.setdefault(path, {})[key] = function
    return found


def cast(editor: Editor, literals: Casts, may_widen_floats: bool) -> None:
    facts = Facts.of(editor.module, PREMISES)
    for key, typed, node in _pairs(editor.module):
        if key in literals or (may_widen_floats and _widens(facts, facts.at(typed), node)):
            editor.rewrite(node, "{}({})", spell(editor, literals.get(key, _WEAK), node), node)
            editor.report(node, Status.CONVERTED, "This keeps the type that it had in NumPy 1.")


def _pairs(module: Module) -> Iterator[tuple[tuple[int, bool], ast.expr, ast.expr]]:
    """Each operand that may be an array, with the other one and its key."""
    for number, operation in enumerate(module.tree.nodes(ast.BinOp)):
        left, right = operation.left, operation.right
        for typed, other in ((left, right), (right, left)):
            if not isinstance(typed, ast.Constant):
                yield (number, other is left), typed, other


def _literal(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(magnitude))):
            return -magnitude
        case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(n))) if 0 <= n < 64:
            return int(base**n)
    return None


def _is_wide_literal(module: Module, node: ast.expr) -> bool:
    value = _literal(node)
    is_wide = value is not None and not 0 <= value < 128
    return is_wide and isinstance(vars(module.tree.parents[node])["op"], _GROWING)


def _cast(facts: Facts, array: Place, literal: ast.expr) -> str | None:
    """NumPy's own type where the array's is certain, and else the shim's choice at run time."""
    types, value = facts.types.of(array), _literal(literal) or 0
    arrays = [each for each in types if each.kind is not Kind.TENSOR]
    wider = {_wider(value, each) for each in arrays}
    if not any(wider):
        return _WEAK if not 0 <= value < 256 and _is_image(facts, array) else None
    return f"numpy:{wider.pop()}" if len(wider) == 1 and all(t.rank for t in types) else _WEAK


def _is_image(facts: Facts, array: Place) -> bool:
    """Whether it can be the pixels of a file, or a part of them."""
    pending, seen = [array], set[Place]()
    for place in pending:
        for origin in facts.values.new_origins(place, seen):
            match origin.node:
                case ast.Subscript(whole):
                    pending.append(origin.at(whole))
                case ast.Call(args=[data]) if origin.called_api in _CONVERSIONS:
                    pending.append(origin.at(data))
                case ast.Call() if origin.called_api.endswith((".imread", "Image.open")):
                    return True
                case ast.Call() if origin.called_method == "convert":
                    pending.append(origin.receiver)
    return False


def _wider(value: int, array: Type) -> str | None:
    """The type that NumPy 1 gave a literal that does not fit the array's own."""
    if not (narrow := _NARROW.fullmatch(array.dtype)) or (array.is_exact and not array.rank):
        return None
    unsigned, bits = narrow.groups()

    def fits(prefix: str, size: int) -> bool:
        return 0 <= value < 2**size if prefix else -(2 ** (size - 1)) <= value < 2 ** (size - 1)

    prefix = unsigned if value >= 0 else ""
    if fits(unsigned, int(bits)):
        return None
    return next((f"{prefix}int{size}" for size in (8, 16, 32, 64) if fits(prefix, size)), None)


def _widens(facts: Facts, array: Place, scalar: ast.expr) -> bool:
    """Whether a float32 array meets an item of a wider one, or a `np.float64(...)`."""
    if not isinstance(scalar, ast.Name | ast.Subscript | ast.Call):
        return False
    place = array.at(scalar)
    if isinstance(scalar, ast.Call) and place.called_api != "numpy.float64":
        return False
    types = facts.types.of(array)
    if types.dtype != "float32" or not types.rank or Kind.TENSOR in types.kinds:
        return False
    others = facts.types.of(place)
    return (
        not others.rank
        and others.dtype in (FLOATING, "float64")
        and any(
            isinstance(origin.node, ast.Name | ast.Subscript)
            or origin.called_api == "numpy.float64"
            for origin in facts.values.origins(place)
        )
    )
