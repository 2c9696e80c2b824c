"""`/` floored when both sides were integers: numbers, arrays and tensors alike."""

import ast
import re

from tfmigrate.codemods.analysis.builtin_names import builtin_called
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.types.inference import Premises
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, Span

from . import RULE_NAME, SHIM
from .evidence import has_future
from .programs import Verdict

_Division = ast.BinOp | ast.AugAssign


def convert(editor: Editor, plan: Verdict) -> list[ast.AST]:
    """Returns the divisions that may be of integers."""
    module, found = editor.module, list[ast.AST]()
    if has_future(module, "division"):
        return found
    facts = Facts.of(module, Premises(plan.types, is_python2=True))
    nodes: list[_Division] = [*module.tree.nodes(ast.BinOp), *module.tree.nodes(ast.AugAssign)]
    for node in nodes:
        if not isinstance(node.op, ast.Div):
            continue
        left = (
            facts.types_of(node.left)
            if isinstance(node, ast.BinOp)
            else facts.types.before(facts.at(node.target))
        )
        sides = [left, facts.types_of(_sides(node)[1])]
        if any(side.is_floating for side in sides):
            continue
        found.append(node)
        are_integral = all(side.is_integral for side in sides)
        if _must_be_integer(module, node) or (are_integral and not plan.doubt):
            slash = _slash(module, node)
            editor.replace((slash, slash + 1), "//")
            editor.report(RULE_NAME, node, Status.CONVERTED, "Integer `/` became `//`.")
        elif plan.doubt:
            message = (
                f"`/` floors integers on Python 2 only. This file has {plan.reason}, "
                f"but {plan.doubt}, so the division is unchanged."
            )
            editor.report(RULE_NAME, node, Status.LEFT, message, "Write `//` if it should floor.")
        elif isinstance(node, ast.BinOp):
            _call_helper(editor, node)
        else:
            _assign_helper(editor, node)
    return found


def _sides(node: _Division) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def _must_be_integer(module: Module, node: ast.AST) -> bool:
    """A float would have failed in a bound of `range` or of a slice."""
    parent = module.tree.parents[node]
    while isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub | ast.Mult):
        parent = module.tree.parents[parent]
    return isinstance(parent, ast.Slice) or builtin_called(module, parent) in ("range", "xrange")


def _slash(module: Module, node: _Division) -> int:
    left, right = _sides(node)
    start, end = module.span(left)[1], module.span(right)[0]
    return start + _without_comments(module.text[start:end]).index("/")


def _without_comments(gap: str) -> str:
    return re.sub(r"#.*", lambda comment: " " * len(comment[0]), gap)


def _call_helper(editor: Editor, node: ast.BinOp) -> None:
    module = editor.module
    helper = editor.imports.name_for(SHIM, node)
    editor.replace(node, lambda arguments: f"{helper}.div({arguments})")
    (start, end), slash = module.span(node), _slash(module, node)
    after = end - len(module.text[slash + 1 : end].lstrip(" \t"))
    # The comma follows the left side, even where the operator led the next line.
    left_end = module.span(node.left)[1]
    before = left_end + _without_comments(module.text[left_end:slash]).rfind(")") + 1
    gap = module.text[before:slash]
    space = gap if "\n" in gap else "" if module.text[after] == "\n" else " "
    editor.replace((before, after), f",{space}")
    _drop_parentheses(editor, node.left, (start, before))
    _drop_parentheses(editor, node.right, (after, end))
    parent = module.tree.parents[node]
    is_enclosed = module.text[start - 1 : start] + module.text[end : end + 1] == "()"
    if is_enclosed and isinstance(parent, ast.BinOp) and module.text[start - 2] in " (*/+-":
        editor.replace((start - 1, start), "")
        editor.replace((end, end + 1), "")
    message = "`/` became `python2.div`, which floors integers only: the types are not evident."
    editor.report(RULE_NAME, node, Status.CONVERTED, message)


def _drop_parentheses(editor: Editor, operand: ast.expr, place: Span) -> None:
    start, end = editor.module.span(operand)
    if (start - 1, end + 1) == place and isinstance(operand, ast.BinOp):
        editor.replace((start - 1, start), "")
        editor.replace((end, end + 1), "")


def _assign_helper(editor: Editor, node: ast.AugAssign) -> None:
    module = editor.module
    if any(isinstance(part, ast.Call | ast.Div) for part in ast.walk(node.target)):
        message = "`/=` floored integers on Python 2, and the types here are not evident."
        editor.report(RULE_NAME, node, Status.LEFT, message, "Write `//=` if both are integers.")
        return
    helper, slash = editor.imports.name_for(SHIM, node), _slash(module, node)
    editor.replace((slash, slash + 1), "")
    end = module.span(node)[1]
    start = end - len(module.text[slash + 2 : end].lstrip(" \t"))
    target = module.code(node.target)
    editor.replace((start, end), lambda value: f"{helper}.idiv({target}, {value})")
    message = "`/=` became `python2.idiv`, which floors integers only: the types are not evident."
    editor.report(RULE_NAME, node, Status.CONVERTED, message)
