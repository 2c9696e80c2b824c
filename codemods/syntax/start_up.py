"""Writes a call that must run as soon as a file's imports have."""

import ast

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor


def call_after(editor: Editor, last: ast.stmt, function: str, code: str = "") -> None:
    """Imports the function and calls it, in one paragraph with other calls from its package."""
    module, (home, _, name) = editor.module, function.rpartition(".")
    editor.statements.after(last, f"from {home} import {name}", "", code or f"{name}()")
    match following := layout.following(module, last):
        case ast.Expr(ast.Call(callee)) if _package(module.api(callee)) == _package(function):
            editor.statements.close_gap(following)
        case _:
            editor.statements.end_paragraph(last)


def _package(name: str) -> str:
    return name.partition(".")[0]
