"""`math.ceil` and `math.floor` gave floats, and None was less than any number."""

import ast

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import spell
from tfmigrate.codemods.syntax.tree import dotted

from ..uses import call_taking, callee_name, names_of, uses_of
from ..verdicts import Python2File
from . import SHIM

_ORDERS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_ROUNDERS = {"math.ceil", "math.floor"}
_FORGET_TYPE = {"int", "long", "float", "numpy.int", "numpy.int32", "numpy.int64", *_ROUNDERS}
# Old NumPy took whole floats as sizes and indices. An integer now keeps that code running.
_NEED_INTEGERS = {"range", "xrange", ".reshape", "numpy.reshape", "numpy.zeros", "numpy.ones"}


def convert(editor: Editor, verdict: Python2File) -> None:
    module = editor.module
    for call in module.tree.nodes(ast.Call):
        place = Place(module, call)
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        is_rounding = f"math.{name}" in _ROUNDERS and name not in verdict.provided
        if (is_rounding or place.called_api in _ROUNDERS) and _must_be_float(place):
            editor.rewrite(call, "{}({})", spell(editor, "builtins:float", call), call)
            editor.report(call, Status.CONVERTED, f"`{name}` still gives a float.")
    for test in module.tree.nodes(ast.Compare):
        sign = _ORDERS.get(type(test.ops[0])) if len(test.ops) == 1 else None
        sides = test.left, test.comparators[0]
        if sign and any(_starts_as_none(Place(module, side)) for side in sides):
            editor.rewrite(
                test, f"{{}}({{}}, {{}}) {sign} 0", spell(editor, f"{SHIM}:cmp", test), *sides
            )
            editor.report(test, Status.CONVERTED, "None still compares as less than anything.")


def _must_be_float(call: Place) -> bool:
    if _ROUNDERS.isdisjoint(names_of(call)):
        return False
    if isinstance(call.parent, ast.Compare) or _taker(call) in _FORGET_TYPE:
        return False
    return not any(map(_needs_integer, uses_of(_whole(call))))


def _whole(value: Place) -> Place:
    """The sum or product that the value is part of."""
    while isinstance(outer := value.parent, ast.BinOp) and isinstance(
        outer.op, ast.Add | ast.Sub | ast.Mult
    ):
        value = value.at(outer)
    return value


def _taker(value: Place) -> str:
    call = call_taking(_whole(value))
    return callee_name(call) if call else ""


def _needs_integer(use: Place) -> bool:
    use = _whole(use)
    use = use.at(use.parent) if isinstance(use.parent, ast.Tuple | ast.List) else use
    return isinstance(use.parent, ast.Slice | ast.Subscript) or _taker(use) in _NEED_INTEGERS


def _starts_as_none(side: Place) -> bool:
    """Whether it can be None, and nothing in its function asks about that."""
    name = dotted(side.node)
    if name not in _set_to_none(side.module) or (name, side.body) in _tested(side.module):
        return False
    return Kind.NONE in Facts.of(side.module).types.of(side).kinds


@per_module
def _set_to_none(module: Module) -> set[str | None]:
    nones = (node for node in module.tree.nodes(ast.Constant) if node.value is None)
    statements = (module.tree.statement(node) for node in nones)
    targets = (t for s in statements if isinstance(s, ast.Assign) for t in s.targets)
    return {dotted(part) for t in targets for part in getattr(t, "elts", [t])} - {None}


@per_module
def _tested(module: Module) -> set[tuple[str | None, ast.AST]]:
    tested: list[ast.AST] = [node.test for node in module.tree.nodes(ast.If)]
    tested += (node.test for node in module.tree.nodes(ast.IfExp))
    tested += (node.operand for node in module.tree.nodes(ast.UnaryOp))
    tested += (value for node in module.tree.nodes(ast.BoolOp) for value in node.values)
    for test in module.tree.nodes(ast.Compare):
        tested += [test.left] if getattr(test.comparators[0], "value", 0) is None else []
    return {(dotted(node), Place(module, node).body) for node in tested}
