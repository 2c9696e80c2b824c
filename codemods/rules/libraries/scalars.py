"""Arrays of one element that stand where a number is wanted. NumPy 2.4 refuses them."""

import ast
import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.facts import ModuleFacts
from tfmigrate.codemods.syntax.builtin_names import is_builtin

_MATH = re.compile(
    r"math\.(a?(cos|sin|tan)h?|atan2|ceil|exp|fabs|floor|is(inf|nan)|log\d*|pow|sqrt)"
)
_CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d*)?[hlL]?(.)")


def used_as_numbers(facts: ModuleFacts) -> Iterator[ast.expr]:
    for node in _wanted_as_numbers(facts):
        if facts.types_of(node).rank:
            yield node


def _wanted_as_numbers(facts: ModuleFacts) -> Iterator[ast.expr]:
    module = facts.module
    for name in module.tree.nodes(ast.Name):
        call = module.tree.call_of(name) if name.id in ("int", "float") else None
        if call and len(call.args) == 1 and is_builtin(module, name.id, name):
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
        if value and type(value) is not ast.Constant and _is_one_element(facts, target):
            yield value


def _is_one_element(facts: ModuleFacts, target: ast.Subscript) -> bool:
    indices = target.slice.elts if isinstance(target.slice, ast.Tuple) else [target.slice]
    return (
        getattr(facts.module.tree.parents[target], "targets", ()) == [target]
        and not any(isinstance(index, ast.Slice) for index in indices)  # This needs no flow.
        and all(facts.types_of(index).is_integer for index in indices)
        and facts.types_of(target.value).exact_rank == len(indices)
        and not _holds_objects(facts, target.value)
    )


def _holds_objects(facts: ModuleFacts, array: ast.expr) -> bool:
    """Such an array takes a whole array as one element."""
    parts = (part for made in facts.origins(array) for part in ast.walk(made))
    names = (facts.constants.dtype(facts.at(p)) for p in parts if isinstance(p, ast.expr))
    return any(name in ("object", "object_", "O") for name in names)
