"""Edits a call that has no comments and nothing odd between its arguments.

Most calls are like that, and importing libcst for them would take a third of a short run.
"""

import ast
import re
from collections.abc import Mapping, Sequence

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tree import position

# Matches a call's code with "@" in place of the receiver, or the function, and of each value.
_PLAIN = re.compile(
    r"@(?P<opening>(?:\.\w+)?\((?:\n[ \t]*)?)"
    r"(?P<arguments>(?:\w+=)?@(?:,(?: |\n[ \t]*)(?:\w+=)?@)*|(?<=\())\)"
)


def written_arguments(call: ast.Call) -> list[ast.expr | ast.keyword]:
    return sorted([*call.args, *call.keywords], key=position)


def edit_plain_call(
    code: str,
    order: Sequence[int],
    labels: Mapping[int, str | None],
    added: Sequence[tuple[int, str | None, str]],
    function: str | None,
) -> str | None:
    """What `commas.edit_call` gives; None where there is a layout to decide."""
    if not (parts := _parts(code)):
        return None
    head, opening, old, gaps = parts
    if "\n" in opening + "".join(gaps) and len(order) < max(len(old), 1):
        return None
    separator = gaps[0] if gaps and all("\n" in gap for gap in gaps) else ", "
    new = [(labels.get(index, old[index][0]), old[index][1]) for index in order]
    for index, keyword, value in [*added, *[(0, None, head)] * bool(function)]:
        new.insert(index, (keyword, value))
        gaps.insert(index, separator)
    start = function + opening[opening.index("(") :] if function else head + opening
    codes = [f"{keyword}={value}" if keyword else value for keyword, value in new]
    rest = "".join(gap + item for gap, item in zip(gaps, codes[1:], strict=False))
    return f"{start}{''.join(codes[:1])}{rest})"


def _parts(code: str) -> tuple[str, str, list[tuple[str | None, str]], list[str]] | None:
    """The receiver or function, what follows up to the arguments, those, and what parts them."""
    try:
        module = Module(Source("", code))
    except SyntaxError:
        return None
    (call,) = (vars(statement)["value"] for statement in module.tree.root.body)
    if not isinstance(call, ast.Call) or module.tree.nodes(ast.NamedExpr):
        return None
    head = call.func.value if isinstance(call.func, ast.Attribute) else call.func
    written = written_arguments(call)
    values = [each.value if isinstance(each, ast.keyword) else each for each in written]
    edges = [0, *(edge for node in (head, *values) for edge in module.span(node)), len(code)]
    between = (code[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    if not (shape := _PLAIN.fullmatch("@".join(between))):
        return None
    keywords = [getattr(each, "arg", None) for each in written]
    arguments = list(zip(keywords, map(module.code, values), strict=True))
    return module.code(head), shape["opening"], arguments, re.findall(r",\s+", shape["arguments"])
