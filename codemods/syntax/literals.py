"""What only the spelling of a literal shows."""

import ast
import re

from tfmigrate.codemods.syntax.module import Module

_HIGH_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\(?:x[89a-fA-F]|[23][0-7]{2})")


def escapes_a_byte(module: Module, node: ast.Constant) -> bool:
    """Whether a plain string has an escape above ASCII, which was one byte on Python 2."""
    is_candidate = isinstance(node.value, str) and not node.value.isascii() and node.kind != "u"
    return is_candidate and _HIGH_ESCAPE.search(module.code(node)) is not None
