"""Text to syntax tree, and the check that a result compiles."""

import ast
import warnings


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def check_compiles(text: str, path: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        compile(text, path, "exec", dont_inherit=True)
