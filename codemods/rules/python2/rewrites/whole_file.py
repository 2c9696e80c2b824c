"""Converts one file of a Python 2 program, once its syntax is that of Python 3."""

import ast
import builtins

from tfmigrate.codemods.analysis.guards import PYTHON2, PYTHON3, refuses
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.literals import escapes_a_byte
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.shebang import declared_python, python3_shebang
from tfmigrate.codemods.syntax.tree import position

from ..package_imports import make_explicit
from ..signs import has_future
from ..verdicts import Python2File
from . import (
    changed_calls,
    classes,
    division,
    hash_order,
    lists,
    numbers,
    old_names,
    strings,
    tensorflow_strings,
)


def convert(editor: Editor, verdict: Python2File) -> None:
    division.convert(editor, verdict)
    if verdict.ruling.is_conflict:
        changed_calls.ask_about(editor, verdict)
    if verdict.is_editable:
        _repair(editor, verdict)
    elif verdict.ruling.is_conflict:
        _repair(trial := Editor(editor.module), verdict)
        if trial.findings:
            line = min(finding.line for finding in trial.findings)
            verdict.ask(editor, line, "This is unchanged, and may fail or differ on Python 3.")
    if not verdict.is_python2:
        return
    numbers.convert(editor, verdict)
    hash_order.convert(editor, verdict.orders)
    if verdict.takes_strings:
        tensorflow_strings.add_call(editor)
    _report_escaped_bytes(editor)
    _admit_python3(editor)
    for path in verdict.unconverted:
        message = f"{path} belongs to this Python 2 program, but is not being rewritten."
        editor.report(1, Status.LEFT, message, "Rewrite it too, before you delete `.tfmigrate/`.")
    if declared_python(editor.module) == 2:
        _declare_python3(editor)


def _repair(editor: Editor, verdict: Python2File) -> None:
    if verdict.siblings:
        make_explicit(editor, verdict.siblings)
    old_names.convert(editor, verdict, strings.convert(editor, verdict))
    changed_calls.convert(editor, verdict)
    lists.convert(editor, verdict)
    classes.convert(editor)
    _convert_prints(editor)
    _report_leaked_variables(editor)


def _report_escaped_bytes(editor: Editor) -> None:
    module = editor.module
    for node in () if has_future(module, "unicode_literals") else module.tree.nodes(ast.Constant):
        if escapes_a_byte(module, node):
            message = "An escape above `\\x7f` was one byte, and is now a character."
            editor.report(node, Status.LEFT, message, 'Write `b"..."` if these are bytes.')


def _admit_python3(editor: Editor) -> None:
    """Removes the file's demand for Python 2."""
    module = editor.module
    for test in module.tree.root.body:
        if refuses(module, test, PYTHON3) and not refuses(module, test, PYTHON2):
            if getattr(test, "orelse", None):
                message = "This test stops the program on Python 3."
                editor.report(test, Status.LEFT, message, "Remove the test.")
            else:
                editor.statements.remove(test)
                editor.report(test, Status.CONVERTED, "Removed the demand for Python 2.")


def _declare_python3(editor: Editor) -> None:
    """Names Python 3 in the first line, so that a second run does not convert the file again."""
    editor.set_shebang(python3_shebang(editor.module))
    if not editor.module.path.endswith(".ipynb"):
        editor.report(1, Status.CONVERTED, "The first line now names Python 3.")
    elif editor.module.tree.root.body:
        message = "The notebook's metadata still names a Python 2 kernel."
        editor.report(1, Status.CHANGED, message, "Choose a Python 3 kernel.")


def _convert_prints(editor: Editor) -> None:
    """Statements that Python 3 parses: `print`, `print >>f, x`, `print("%d") % n`, `print(x),`."""
    tree = editor.module.tree
    for name in () if has_future(editor.module, "print_function") else tree.nodes(ast.Name):
        if name.id == "print" and isinstance(statement := tree.statement(name), ast.Expr):
            call = tree.call_of(name)
            is_function = call and (call is statement.value or call.keywords)
            if position(statement) == position(name) and not is_function:
                from tfmigrate.codemods.syntax.fixers import fixed

                editor.transform(statement, lambda code: fixed(code, "print"))
                editor.report(statement, Status.CONVERTED, "`print` became a call.")


def _report_leaked_variables(editor: Editor) -> None:
    """Reports uses of a list comprehension's variable after it, where it stayed visible."""
    module, scopes = editor.module, editor.module.scopes
    leaked = {
        (target.id, scopes.of(comprehension)): comprehension
        for comprehension in module.tree.nodes(ast.ListComp)
        for generator in comprehension.generators
        for target in ast.walk(generator.target)
        if isinstance(target, ast.Name)
    }
    names = {name for name, _ in leaked}
    for use in module.tree.nodes(ast.Name):
        if use.id in names and isinstance(use.ctx, ast.Load):
            source = leaked.get((use.id, scopes.of(use)))
            if source and position(source) < position(use) and _gets_leak(module, source, use):
                message = f"`{use.id}` no longer outlives the list comprehension that sets it."
                editor.report(use, Status.LEFT, message, "Use a `for` loop there.")


def _gets_leak(module: Module, comprehension: ast.ListComp, use: ast.Name) -> bool:
    """Whether no assignment stands between them, so that the use saw the last item."""
    bindings = module.scopes.bindings(use.id, use)
    if not bindings:
        return not hasattr(builtins, use.id)
    statement = module.tree.statement(comprehension)
    block, start = module.tree.block(statement), position(statement)
    follows = any(outer in block and outer is not statement for outer in module.tree.ancestors(use))
    is_assigned = any(start <= position(each) <= position(use) for each in bindings)
    return follows and not is_assigned
