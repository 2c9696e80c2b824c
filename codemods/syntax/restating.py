"""Edits of a statement as a whole, made after those inside it."""

import ast
from collections.abc import Iterable

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.alignment import realigned
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.splicing import Edit
from tfmigrate.codemods.syntax.tokens import one_line, reindent, tokens
from tfmigrate.codemods.syntax.tree import blocks_of
from tfmigrate.codemods.syntax.wrapping import wrapped


def assign(editor: Editor, statement: ast.stmt, targets: str) -> None:
    """Gives an assignment or an expression other targets, or none."""
    _lead_with(editor, statement, f"{targets} = " * bool(targets))


def return_value(editor: Editor, statement: ast.stmt) -> None:
    _lead_with(editor, statement, "return ")


def _lead_with(editor: Editor, statement: ast.stmt, lead: str) -> None:
    def change(code: str) -> str:
        start = _end_of_targets(code) if isinstance(statement, ast.Assign) else 0
        new = lead + code[start:].lstrip(" \t\\\n")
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


def set_apart(editor: Editor, functions: Iterable[ast.FunctionDef]) -> None:
    """Puts the usual blank lines above and below these functions."""
    module = editor.module
    gaps: dict[ast.stmt, int] = {}
    for function in functions:
        block = module.tree.block(function)
        gap = 2 if block is module.tree.root.body else 1
        gaps[function] = gap * (block[0] is not function)
        outer: ast.AST = function
        while isinstance(outer, ast.stmt) and not layout.following(module, outer):
            outer = module.tree.parents[outer]
        if isinstance(outer, ast.stmt) and (following := layout.following(module, outer)):
            gaps.setdefault(
                following, 2 if following.col_offset == 0 and outer is not function else gap
            )
    for statement, gap in gaps.items():
        start = end = layout.lead_start(module, statement)
        while not (line := module.lines[module.line_at(end) - 1]).strip():
            end += len(line) + 1
        editor._edits.append(Edit(start, end, "\n" * gap, editor.rule))


def indented(module: Module, lines: Iterable[str]) -> str:
    """Whole statements, one level in, as the body of a block."""
    return reindent("\n".join(lines).strip("\n"), "", layout.indent_unit(module))
