"""Runs fissix's fixers on a whole text or on one expression. Importing this is slow."""

from collections.abc import Callable
from functools import cache
from typing import Any

from fissix import pygram, pytree
from fissix.pgen2 import driver, token
from fissix.pgen2.parse import ParseError
from fissix.pgen2.tokenize import TokenError
from fissix.refactor import RefactoringTool


def _is_call(node: Any) -> bool:
    """`print("a", b)` is left alone, although Python 2 showed it as a tuple."""
    arguments = node.children[1:] if node.type == pygram.python_symbols.print_stmt else []
    return len(arguments) == 1 and arguments[0].children[:1] == [pytree.Leaf(token.LPAR, "(")]


def _is_valid_text(node: Any) -> bool:
    """`u"..."` is Python 3 too, and a name needs its scope known."""
    return bool(node.type == token.NAME or node.value[:2].lower() in ("u'", 'u"'))


_EXEMPT: dict[str, Callable[[Any], bool]] = {"print": _is_call, "unicode": _is_valid_text}


@cache
def _tool(names: tuple[str, ...]) -> Any:
    tool = RefactoringTool([f"fissix.fixes.fix_{name}" for name in names])
    for fixer in (*tool.pre_order, *tool.post_order):
        if exempt := _EXEMPT.get(type(fixer).__module__.rpartition("fix_")[2]):
            fixer.match = lambda node, match=fixer.match, exempt=exempt: (
                (results := match(node)) and not exempt(node) and results
            )
    return tool


def parse(text: str, print_statement: bool) -> Any:
    grammar = pygram.python_grammar if print_statement else pygram.python_grammar_no_print_statement
    try:
        tree = driver.Driver(grammar, convert=pytree.convert).parse_string(f"{text}\n")
    except ParseError as error:
        line = error.context[1][0]
        raise SyntaxError("invalid syntax, also as Python 2", ("", line, 1, "")) from None
    except TokenError as error:
        raise SyntaxError(error.args[0], ("", error.args[1][0], 1, "")) from None
    tree.future_features = frozenset({"unicode_literals"} if "unicode_literals" in text else ())
    return tree


def convert(tree: Any, *names: str) -> str:
    """The text of a tree from `parse`, after these fixers."""
    _tool(names).refactor_tree(tree, "")
    return str(tree)[:-1]


def convert_expression(text: str, name: str) -> str:
    """Apply one fixer to the expression as a whole, and to nothing inside it."""
    tree = parse(f"({text})", print_statement=False)
    parentheses = tree.children[0].children[0]
    tool = _tool((name,))
    (fixer,) = tool.pre_order + tool.post_order
    fixer.start_tree(tree, "")
    node = parentheses.children[1]
    if (results := fixer.match(node)) and (new := fixer.transform(node, results)) is not None:
        node.replace(new)
    return str(parentheses)[1:-1]


def lines_in_strings(tree: Any) -> set[int]:
    """The lines that start inside a string literal."""
    return {
        leaf.lineno + offset
        for leaf in tree.leaves()
        if leaf.type == token.STRING
        for offset in range(1, leaf.value.count("\n") + 1)
    }
