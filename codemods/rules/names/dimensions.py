"""Finds `Dimension.value`, which TF2's plain integers lack."""

import ast
from bisect import bisect_left
from collections.abc import Iterator

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import position

_DEPTH = 5


def dimension_values(module: Module) -> Iterator[ast.Attribute]:
    for node in module.tree.nodes(ast.Attribute):
        if (
            node.attr == "value"
            and type(node.ctx) is ast.Load
            and _is_dimension(module, node.value)
        ):
            yield node


def _is_dimension(module: Module, node: ast.expr, depth: int = _DEPTH) -> bool:
    if isinstance(node, ast.Subscript):
        return _is_shape(module, node.value, depth)
    if not isinstance(node, ast.Name) or depth == 0:
        return False
    bindings = _nearest_bindings(module, node)
    return any(_binds_dimension(module, binder, depth - 1) for binder in bindings)


def _nearest_bindings(module: Module, name: ast.Name) -> list[ast.AST]:
    """The one before the use, or else the one after it, as in a comprehension."""
    bindings = module.scopes.bindings(name.id, name)
    before = bisect_left(bindings, position(module.tree.statement(name)), key=position)
    return bindings[before - 1 : before] if before else bindings[:1]


def _binds_dimension(module: Module, binder: ast.AST, depth: int) -> bool:
    parent = module.tree.parents[binder]
    if isinstance(parent, ast.For | ast.comprehension):
        return _is_shape(module, parent.iter, depth)
    if isinstance(parent, ast.Tuple | ast.List):
        whole = module.assigned_value(parent)
        return whole is not None and _is_shape(module, whole, depth)
    value = module.assigned_value(binder)
    return value is not None and _is_dimension(module, value, depth)


def _is_shape(module: Module, node: ast.expr, depth: int) -> bool:
    match node:
        case ast.Attribute(attr="shape") | ast.Call(ast.Attribute(attr="get_shape")):
            return True
        case ast.Subscript(whole, ast.Slice()):
            return _is_shape(module, whole, depth)
        case ast.Call(ast.Attribute(whole, method)) if method.startswith("with_rank"):
            return _is_shape(module, whole, depth)
        case ast.Name() if depth:
            values = map(module.assigned_value, _nearest_bindings(module, node))
            return any(value and _is_shape(module, value, depth - 1) for value in values)
    return False
