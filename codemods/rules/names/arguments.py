"""Match a call's arguments to one signature, and re-label them for another."""

import ast
import re
from collections.abc import Mapping, Sequence

from tfmigrate.codemods.syntax.editor import Editor

Argument = ast.expr | ast.keyword
Labels = list[tuple[Argument, str]]

_UP_TO_ARGUMENT = re.compile(r"(?:[\s)\\]|#.*)*[,(](?:[\s\\]|#.*)*")


def is_spread(call: ast.Call) -> bool:
    return any(isinstance(argument, ast.Starred) for argument in call.args) or any(
        keyword.arg is None for keyword in call.keywords
    )


def bind(call: ast.Call, parameters: Sequence[str]) -> dict[str, Argument] | None:
    """The arguments that the source shows, by parameter; None if the signature rejects them."""
    named = [name for name in parameters if not name.startswith("*")]
    variadic = {name.count("*") for name in parameters}
    bound: dict[str, Argument] = {}
    for index, argument in enumerate(call.args):
        if isinstance(argument, ast.Starred) or (index >= len(named) and 1 in variadic):
            break
        if index >= len(named):
            return None
        bound[named[index]] = argument
    for keyword in call.keywords:
        if keyword.arg in bound or (keyword.arg not in (*named, None) and 2 not in variadic):
            return None
        if keyword.arg:
            bound[keyword.arg] = keyword
    return bound


def values(bound: Mapping[str, Argument]) -> dict[str, ast.expr]:
    return {name: a.value if isinstance(a, ast.keyword) else a for name, a in bound.items()}


def relabel(
    bound: Mapping[str, Argument], parameters: Sequence[str], renamed: Mapping[str, str]
) -> Labels | None:
    """The keywords that make the same call to another signature; None if it lacks a parameter."""
    names = [renamed.get(name, name) for name in bound]
    takes_any = any(name.startswith("**") for name in parameters)
    if len(set(names)) < len(names) or not (takes_any or set(names) <= set(parameters)):
        return None
    labels: Labels = []
    for index, (name, argument) in enumerate(zip(names, bound.values(), strict=True)):
        if isinstance(argument, ast.keyword):
            if argument.arg != name:
                labels.append((argument, name))
        elif labels or list(parameters[index : index + 1]) != [name]:
            labels.append((argument, name))
    return labels


def write_labels(editor: Editor, call: ast.Call, labels: Labels) -> None:
    module = editor.module
    for argument, name in labels:
        if isinstance(argument, ast.keyword):
            start = module.span(argument)[0]
            editor.replace((start, start + len(argument.arg or "")), name)
        else:
            # The argument's own span would start inside any parentheses around it.
            previous = [call.func, *call.args][call.args.index(argument)]
            gap = _UP_TO_ARGUMENT.match(module.text, module.span(previous)[1])
            assert gap is not None
            editor.replace((gap.end(), gap.end()), f"{name}=")
