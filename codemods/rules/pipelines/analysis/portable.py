"""Rewrites an expression of one function so that it means the same in another."""

import ast
from collections.abc import Callable

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.splicing import Edit, render

from ..context import Context
from ..refusal import Refusal
from .code import code_of, operand

_LONGEST_CODE = 400  # Characters. Written out, locals that are used twice double at each step.
Parameters = Callable[[ast.arg], str | None]


def portable(
    context: Context, place: Place, parameter: Parameters, around: tuple[Place, ...] = ()
) -> str:
    """The expression with its function's locals written out; it keeps only module-level names."""
    refusal = Refusal(
        place,
        "the reader's settings are computed inside another function",
        "Make them constants or parameters.",
    )
    if place in around or len(around) > _LONGEST_CODE:
        raise refusal
    module, edits, pending = place.module, [], [place.node]
    for node in pending:
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        owner = module.scopes.owner(root.id, root) if isinstance(root, ast.Name) else None
        if not isinstance(owner, Function):
            pending += ast.iter_child_nodes(node)
            continue
        earlier = context.values.binders(place.at(node))
        binder = earlier[0].node if len(earlier) == 1 and earlier[0].module is module else None
        root_bindings = module.scopes.bindings(root.id, root) if isinstance(root, ast.Name) else []
        if isinstance(root_bindings[-1], ast.arg) and (given := parameter(root_bindings[-1])):
            edits.append(Edit(*module.span(root), operand(given)))
        elif binder and (value := module.assigned_value(binder)):
            code = portable(context, place.at(value), parameter, (*around, place))
            if len(code) > _LONGEST_CODE:
                raise refusal
            is_term = isinstance(module.tree.parents[node], ast.BinOp) and node is not place.node
            edits.append(
                Edit(*module.span(node), _as_term(code, place.at(node)) if is_term else code)
            )
        else:
            raise refusal
    if not edits:
        return code_of(place)
    return " ".join(render(module, *module.span(place.node), edits).split())


def _as_term(code: str, position: Place) -> str:
    inner, outer = ast.parse(code, mode="eval").body, position.parent
    is_product = isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.Mult)
    in_sum = isinstance(outer, ast.BinOp) and isinstance(outer.op, ast.Add)
    return code if is_product and in_sum else operand(code)


def is_visible(code: str, home: Place, elsewhere: Place) -> bool:
    """Whether the module-level names in code from `home` mean the same at `elsewhere`."""
    for node in ast.walk(ast.parse(code, mode="eval")):
        if isinstance(node, ast.Name):
            root = home.module.tree.root
            if elsewhere.module is home.module:
                if elsewhere.module.scopes.owner(node.id, elsewhere.node) not in (root, None):
                    return False
            elif home.module.scopes.owner(node.id, root):
                meaning = home.module.meaning(node.id, root)
                if not meaning or meaning != elsewhere.module.meaning(node.id, elsewhere.node):
                    return False
    return True
