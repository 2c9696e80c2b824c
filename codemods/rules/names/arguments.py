"""Re-labels a call's arguments for another signature."""

import ast
import re
from collections.abc import Mapping, Sequence

from tfmigrate.codemods.analysis.arguments import Argument
from tfmigrate.codemods.syntax.editor import Editor

Labels = list[tuple[Argument, str]]

_UP_TO_ARGUMENT = re.compile(r"(?:[\s)\\]|#.*)*[,(](?:[\s\\]|#.*)*")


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
