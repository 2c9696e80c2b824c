"""Deletes statements together with the comments and clauses that were only about them."""

import ast
import re

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor


def delete(editor: Editor, statements: set[ast.stmt], topic: re.Pattern[str] | None) -> None:
    """A comment goes if its whole paragraph does, or if it is about `topic`. With None all stay."""
    module = editor.module
    statements = _outermost(editor, statements)
    for block in {id(b): b for b in map(module.tree.block, statements)}.values():
        parent = module.tree.parents[block[0]]
        if (
            isinstance(parent, ast.Try)
            and block is parent.finalbody
            and statements.issuperset(block)
        ):
            _drop_finally(editor, parent)
        else:
            _delete_from(editor, block, statements, topic)


def _outermost(editor: Editor, statements: set[ast.stmt]) -> set[ast.stmt]:
    tree = editor.module.tree
    return {s for s in statements if statements.isdisjoint(tree.ancestors(s))}


def _drop_finally(editor: Editor, statement: ast.Try) -> None:
    module = editor.module
    last = (
        statement.orelse or (statement.handlers[-1].body if statement.handlers else statement.body)
    )[-1]
    editor.replace((layout.line_span(module, last)[1], layout.line_span(module, statement)[1]), "")
    if not statement.handlers and layout.owns_its_lines(module, statement.body[0]):
        editor.edits += layout.unwrap(module, statement)
    elif not statement.handlers:
        end = layout.line_span(module, last)[1]
        editor.replace((end, end), f"{layout.indent_of(module, statement)}finally: pass\n")


def _delete_from(
    editor: Editor, block: list[ast.stmt], statements: set[ast.stmt], topic: re.Pattern[str] | None
) -> None:
    module = editor.module
    paragraphs: list[list[ast.stmt]] = []
    for statement in block:
        has_lead = layout.lead_start(module, statement) < layout.line_span(module, statement)[0]
        if has_lead or not paragraphs:
            paragraphs.append([])
        paragraphs[-1].append(statement)
    opens_block = True
    for paragraph in paragraphs:
        first, is_gone = paragraph[0], statements.issuperset(paragraph)
        lead, comments = layout.lead_start(module, first), layout.comment_start(module, first)
        start = layout.line_span(module, first)[0]
        if layout.owns_its_lines(module, first):
            is_blank = not module.text[lead:comments].strip()
            if topic is None and comments < start:
                is_gone = False
            elif is_gone:
                editor.replace((lead if is_blank else comments, start), "")
            elif topic and first in statements and topic.search(module.text[comments:start]):
                editor.replace((comments, start), "")
            if opens_block and not is_gone and is_blank and first is not block[0]:
                editor.replace((lead, comments), "")
        opens_block &= is_gone
        for statement in paragraph:
            if statement in statements:
                editor.remove(statement)
