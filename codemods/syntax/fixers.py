"""Runs fissix's fixers on a few statements. Importing this is slow."""

from functools import cache
from typing import Any

from fissix import pygram, pytree
from fissix.pgen2 import driver, token
from fissix.pgen2.parse import ParseError
from fissix.refactor import RefactoringTool

from tfmigrate.codemods.syntax.parsing import check_rough_nesting


@cache
def _tool(names: tuple[str, ...]) -> Any:
    return RefactoringTool([f"fissix.fixes.fix_{name}" for name in names])


def fixed(code: str, *names: str) -> str:
    """The code after these fixers. `print` is a statement only if its fixer is among them."""
    check_rough_nesting(code)
    has_print = "print" in names
    grammar = pygram.python_grammar if has_print else pygram.python_grammar_no_print_statement
    try:
        tree = driver.Driver(grammar, convert=pytree.convert).parse_string(f"{code}\n")
    except ParseError:
        return code  # Python's own parser will name the fault.
    for leaf in tree.leaves() if "tuple_params" in names else ():
        # That fixer would take an attribute or a keyword for the parameter of the same name.
        is_keyword = leaf.parent.type == pygram.python_symbols.argument and (
            getattr(leaf.next_sibling, "value", "") == "="
        )
        if is_keyword or getattr(leaf.prev_sibling, "value", "") == ".":
            leaf.type = token.STRING
    _tool(names).refactor_tree(tree, "")
    return str(tree)[:-1]
