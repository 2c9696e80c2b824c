"""Arrays of one element that stand where a number is wanted. NumPy 2.4 refuses them."""

import ast
import re
from collections.abc import Iterator

from .layouts import INTEGER, Layouts
from .origins import Origins

_MATH = re.compile(
    r"math\.(a?(cos|sin|tan)h?|atan2|ceil|exp|fabs|floor|is(inf|nan)|log\d*|pow|sqrt)"
)
_CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d*)?[hlL]?(.)")


def used_as_numbers(origins: Origins, layouts: Layouts) -> Iterator[ast.expr]:
    for node in _wanted_as_numbers(origins, layouts):
        if layouts.of(node).rank:
            yield node


def _wanted_as_numbers(origins: Origins, layouts: Layouts) -> Iterator[ast.expr]:
    module = origins.module
    for name in module.tree.nodes(ast.Name):
        call = module.tree.call_of(name) if name.id in ("int", "float") else None
        if call and len(call.args) == 1 and origins.is_builtin(call, name.id):
            yield call.args[0]
    for node, qualified in module.references:
        is_number = qualified in ("numpy.int", "numpy.float") or _MATH.fullmatch(qualified)
        if is_number and (call := module.tree.call_of(node)):
            yield from call.args
    for operation in module.tree.nodes(ast.BinOp):
        match operation:
            case ast.BinOp(ast.Constant(str(template)), ast.Mod(), values):
                letters = [letter for letter in _CONVERSION.findall(template) if letter != "%"]
                items = values.elts if isinstance(values, ast.Tuple) else [values]
                if len(items) == len(letters):
                    yield from (v for v, c in zip(items, letters, strict=True) if c in "deEfFgGi")
    for target in module.tree.nodes(ast.Subscript):
        value = module.assigned_value(target) if type(target.ctx) is ast.Store else None
        if value and _is_one_element(layouts, target) and _takes_numbers(origins, target):
            yield value


def _is_one_element(layouts: Layouts, target: ast.Subscript) -> bool:
    indices = target.slice.elts if isinstance(target.slice, ast.Tuple) else [target.slice]
    return all(layouts.of(index) == INTEGER for index in indices) and (
        layouts.of(target.value)[:2] == (len(indices), True)
    )


def _takes_numbers(origins: Origins, target: ast.Subscript) -> bool:
    """An array of objects takes a whole array as one element."""
    module = origins.module
    made = filter(None, map(origins.value, origins.binders(target.value)))
    holds_objects = any(re.search(r"object|'O'|\"O\"", module.code(value)) for value in made)
    return getattr(module.tree.parents[target], "targets", ()) == [target] and not holds_objects
