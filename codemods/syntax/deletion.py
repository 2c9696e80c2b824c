"""Deletes statements together with the comments and clauses that were only about them."""

import ast
import re

from tfmigrate.codemods.syntax.editor import Editor


def delete(editor: Editor, statements: set[ast.stmt], topic: re.Pattern[str] | None) -> None:  # OLD
    for statement in statements:
        editor.statements.remove(statement, topic)
