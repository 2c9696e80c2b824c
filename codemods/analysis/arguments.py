"""Match a call's arguments with a signature."""

import ast
from collections.abc import Sequence

from tfmigrate.codemods.syntax.scopes import Function


def bind(call: ast.Call, parameters: Sequence[str]) -> dict[str, ast.expr] | None:
    """Arguments by parameter name, or None where `*args` or `**kwargs` hide them."""
    starred = any(isinstance(argument, ast.Starred) for argument in call.args)
    if starred or any(keyword.arg is None for keyword in call.keywords):
        return None
    bound = dict(zip(parameters, call.args, strict=False))
    return bound | {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}


def positional_parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def default_of(function: Function | ast.Lambda, parameter: ast.arg) -> ast.expr | None:
    signature = function.args
    positional = reversed(positional_parameters(function))
    defaults: dict[ast.arg, ast.expr | None] = {
        **dict(zip(positional, reversed(signature.defaults), strict=False)),
        **dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True)),
    }
    return defaults.get(parameter)


def is_constant(node: ast.AST | None, *values: object) -> bool:
    return isinstance(node, ast.Constant) and node.value in values
