"""Rewrites an expression of one function so that it means the same in another."""

import ast
from collections.abc import Callable

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children

from .context import Context
from .queue_calls import code_of
from .refusal import Refusal
from .segment import Copied

_MOST_PARTS = 100  # Written out, locals that are used twice double at each step.
_COMPUTED = (
    "the reader's settings are computed inside another function",
    "Make them constants or parameters.",
)


def copied(place: Place) -> Copied:
    return Copied(code_of(place), place)


def is_changed(context: Context, variable: Place) -> bool:
    """Whether it can hold a container that changes after it is made."""
    is_number = context.kinds(variable) <= {Kind.INTEGER, Kind.FLOAT}
    return not is_number and any(map(context.values.may_change, context.values.origins(variable)))


def portable(
    context: Context,
    place: Place,
    argument: Callable[[ast.arg], Copied | None],
    around: tuple[Place, ...] = (),
) -> Copied:
    """The expression with its locals written out, and an `argument` for each parameter."""
    if place in around or len(around) > _MOST_PARTS:
        raise Refusal(place, *_COMPUTED)
    module, editor = place.module, Editor(place.module)
    names, parts, pending = [], 1, [place.node]
    for node in pending:
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        owner = module.scopes.owner(root.id, root) if isinstance(root, ast.Name) else None
        if not isinstance(owner, Function) or not isinstance(root, ast.Name):
            is_global = isinstance(node, ast.Name) and owner in (None, module.tree.root)
            names += [place.at(node)] if is_global else []
            pending += children(node)
            continue
        last = module.scopes.bindings(root.id, root)[-1]
        if isinstance(last, ast.arg) and (inner := argument(last)):
            node = root
        else:
            binders = context.values.binders(place.at(node))
            is_single = len(binders) == 1 and binders[0].module is module
            value = module.assigned_value(binders[0].node) if is_single else None
            value = None if is_changed(context, place.at(node)) else value
            inner = (
                portable(context, place.at(value), argument, (*around, place)) if value else None
            )
        if not inner or (parts := parts + inner.parts) > _MOST_PARTS:
            raise Refusal(place, *_COMPUTED)
        if node is place.node:
            return inner
        editor.replace(node, inner.code)
        names += inner.names
    code = editor.preview().expression(place.node) if parts > 1 else code_of(place)
    return Copied(code, place, tuple(names), parts)


def is_visible(expression: Copied, elsewhere: Place) -> bool:
    """Whether the expression's module-level names mean the same at that place."""
    for home, node in expression.names:
        assert isinstance(node, ast.Name)
        if elsewhere.module is home:
            if home.scopes.owner(node.id, elsewhere.node) not in (home.tree.root, None):
                return False
        elif home.scopes.owner(node.id, home.tree.root):
            meaning = home.meaning(node.id, home.tree.root)
            if not meaning or meaning != elsewhere.module.meaning(node.id, elsewhere.node):
                return False
    return True
