"""Edits of a simple statement as a whole, made after those inside it."""

import ast
from collections.abc import Iterable

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.alignment import realigned
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tokens import one_line, reindent, tokens
from tfmigrate.codemods.syntax.tree import blocks_of
from tfmigrate.codemods.syntax.wrapping import wrapped


def assign(editor: Editor, statement: ast.stmt, targets: str) -> None:
    """Gives an assignment or an expression other targets, or none."""

    def change(code: str) -> str:
        start = _end_of_targets(code) if isinstance(statement, ast.Assign) else 0
        new = f"{targets} = " * bool(targets) + code[start:].lstrip(" \t\\\n")
        return realigned(code, statement.col_offset, new)

    editor.transform(statement, change)


def _end_of_targets(code: str) -> int:
    depth = 0
    for token in tokens(code):
        depth += token.opens - token.closes
        if not depth and code[token.start : token.end] == "=":
            break
    return token.end


def lay_out(editor: Editor, statement: ast.stmt) -> None:
    """Breaks the lines of a simple statement anew, since most of it is new."""
    module = editor.module
    indent, unit = layout.indent_of(module, statement), layout.indent_unit(module)
    if not blocks_of(statement):
        editor.transform(
            statement, lambda code: f"\n{indent}".join(wrapped(one_line(code), indent, unit))
        )


def indented(module: Module, lines: Iterable[str]) -> str:
    """Whole statements, one level in, as the body of a block."""
    return reindent("\n".join(lines).strip("\n"), "", layout.indent_unit(module))
