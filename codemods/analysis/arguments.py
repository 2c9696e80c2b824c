"""Match a call's arguments with a signature."""

import ast
from collections.abc import Mapping, Sequence

from tfmigrate.codemods.syntax.scopes import Function

Argument = ast.expr | ast.keyword


def is_spread(call: ast.Call) -> bool:
    """Whether `*args` or `**kwargs` hide some of the arguments."""
    return any(isinstance(argument, ast.Starred) for argument in call.args) or any(
        keyword.arg is None for keyword in call.keywords
    )


def bind(call: ast.Call, parameters: Sequence[str]) -> dict[str, Argument] | None:
    """The arguments that the source shows, by parameter; None if the signature rejects them.

    A parameter that starts with `*` or `**` takes the arguments that are left over.
    """
    named = [name for name in parameters if not name.startswith("*")]
    variadic = {name.count("*") for name in parameters}
    bound: dict[str, Argument] = {}
    for index, given in enumerate(call.args):
        if isinstance(given, ast.Starred) or (index >= len(named) and 1 in variadic):
            break
        if index >= len(named):
            return None
        bound[named[index]] = given
    for keyword in call.keywords:
        if keyword.arg in bound or (keyword.arg not in (*named, None) and 2 not in variadic):
            return None
        if keyword.arg:
            bound[keyword.arg] = keyword
    return bound


def values_of(bound: Mapping[str, Argument]) -> dict[str, ast.expr]:
    return {name: a.value if isinstance(a, ast.keyword) else a for name, a in bound.items()}


def given_values(call: ast.Call, leading: Sequence[str]) -> dict[str, ast.expr] | None:
    """The values for a signature that starts with these parameters; None if some are hidden."""
    bound = None if is_spread(call) else bind(call, [*leading, "*", "**"])
    return None if bound is None else values_of(bound)


def argument_at(call: ast.Call, index: int | None, *keywords: str) -> ast.expr | None:
    """The value of one parameter, which has this position, if any, and one of these names."""
    leading = [] if index is None else list(map(str, range(index + 1)))
    given = values_of(bind(call, [*leading, "*", "**"]) or {})
    return next((given[name] for name in (str(index), *keywords) if name in given), None)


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


def text_of(node: ast.AST | None) -> str:
    """The value of a string literal; empty for anything else."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
