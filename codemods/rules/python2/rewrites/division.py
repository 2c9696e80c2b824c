"""`/` floored when both sides were integers: numbers, arrays and tensors alike."""

import ast

from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.facts import Facts, ModuleFacts
from tfmigrate.codemods.analysis.types.domain import Types
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.expressions import inline
from tfmigrate.codemods.syntax.module import Module

from ..signs import Division, old_divisions
from ..verdicts import UNDO, Python2File
from . import SHIM

_BY_HELPER = "`{}` became `python2.{}`, which floors integers only: the types are not evident."


def convert(editor: Editor, verdict: Python2File) -> None:
    module = editor.module
    facts = Facts.of(module, Premises(verdict.types, True, verdict.owns_attributes))
    lines, calls = [], set[ast.AST]()
    for node in reversed(old_divisions(module)):  # The outer ones first.
        sides = _types_of_sides(facts, node)
        if any(side.is_floating for side in sides):
            continue
        lines.append(module.line(node))
        are_integral = all(side.is_integral for side in sides)
        is_bound = verdict.is_editable and _must_be_integer(module, node)
        if is_bound or (are_integral and verdict.is_python2):
            editor.set_operator(node, "//" if isinstance(node, ast.BinOp) else "//=")
            editor.report(node, Status.CONVERTED, "Integer `/` became `//`.")
        elif not verdict.is_python2:
            is_open = verdict.ruling.is_conflict or (are_integral and not _is_ratio(facts, node))
            if is_open and not _is_exact(facts, node):
                verdict.ask(editor, node, "`/` is unchanged: it floors integers on Python 2 only.")
        elif isinstance(node, ast.BinOp):
            helper = editor.imports.name_for(SHIM, node)
            editor.rewrite(node, "{}.div({}, {})", helper, node.left, node.right)
            editor.report(node, Status.CONVERTED, _BY_HELPER.format("/", "div"))
            calls.add(node)
            if module.tree.parents[node] not in calls:
                editor.ungroup(node)
        else:
            _assign_quotient(editor, node)
    if lines and verdict.is_python2:
        message = f"`/` still floors integers: {verdict.reason} shows a Python 2 program."
        status = Status.CONVERTED if verdict.is_certain else Status.CHANGED
        editor.report(min(lines), status, message, UNDO)


def _types_of_sides(facts: ModuleFacts, node: Division) -> tuple[Types, Types]:
    if isinstance(node, ast.BinOp):
        return facts.types_of(node.left), facts.types_of(node.right)
    return facts.types.before(facts.at(node.target)), facts.types_of(node.value)


def _is_exact(facts: ModuleFacts, node: Division) -> bool:
    """Whether both versions give the same number, if not of the same type."""
    if not isinstance(node, ast.BinOp):
        return False
    place = facts.at(node)
    left, right = (facts.constants.of(place.at(side)) for side in (node.left, node.right))
    if isinstance(left, int) and isinstance(right, int) and right:
        return left % right == 0
    return builtin_called(place.module, place.module.tree.parents[node]) == "int"


def _is_ratio(facts: ModuleFacts, node: Division) -> bool:
    """Whether flooring would make nonsense of it: `1 / n`, or a quotient that is rounded up."""
    place = facts.at(node)
    is_rounded = place.at(place.module.tree.parents[node]).called_api in ("math.ceil", "numpy.ceil")
    return is_rounded or (isinstance(node, ast.BinOp) and is_constant(node.left, 1))


def _must_be_integer(module: Module, node: ast.AST) -> bool:
    """Whether it is part of a bound of `range` or of a slice, where a float would have failed."""
    parent = module.tree.parents[node]
    while isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub | ast.Mult):
        parent = module.tree.parents[parent]
    return isinstance(parent, ast.Slice) or builtin_called(module, parent) in ("range", "xrange")


def _assign_quotient(editor: Editor, node: ast.AugAssign) -> None:
    if any(isinstance(part, ast.Call | ast.Div) for part in ast.walk(node.target)):
        message = "`/=` floored integers on Python 2, and the types here are not evident."
        editor.report(node, Status.LEFT, message, "Write `//=` if both are integers.")
        return
    helper, target = editor.imports.name_for(SHIM, node), inline(editor.module, node.target)
    editor.set_operator(node, "=")
    editor.rewrite(node.value, "{}.idiv({}, {})", helper, target, node.value)
    editor.report(node, Status.CONVERTED, _BY_HELPER.format("/=", "idiv"))
