"""Changes a function's parameters together with every call of it."""

import ast
import re
from functools import partial
from typing import cast

from tfmigrate.codemods.analysis.arguments import default_of, positional_parameters
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.scopes import Function

from ..describe.context import Context
from ..describe.refusal import SPREAD, Refusal

_IN_ONE = "Keep the whole pipeline in one function."
_CHOSEN_LATE = "a function of the pipeline is chosen at run time", _IN_ONE


def every_call(context: Context, function: Place) -> list[Place]:
    """The function's calls, provided that they are all visible and can mean no other function."""
    node = function.node
    if not isinstance(node, Function):
        raise Refusal(
            function, "the pipeline leaves a block that is no function", "Use a function."
        )
    callers = context.values.callers(function)
    if callers.others:
        raise Refusal(callers.others[0], "a function of the pipeline is passed as a value", _IN_ONE)
    if any(getattr(decorator, "id", "") != "staticmethod" for decorator in node.decorator_list):
        raise Refusal(function, "a function of the pipeline has a decorator", _IN_ONE)
    for call in callers.calls:
        callees = context.values.callees(call)
        own = sum(isinstance(callee.node, Function | ast.ClassDef) for callee in callees)
        # An unknown object's method is taken for this one only if nothing else calls it.
        if own > 1 or (own < len(callees) and len(callers.calls) > 1):
            raise Refusal(call, *_CHOSEN_LATE)
        if (given := context.values.bound(call, function)) is None:
            raise Refusal(call, *SPREAD)
        required = (p.arg for p in positional_parameters(node) if default_of(node, p) is None)
        if set(required) - {*given, self_name(function.module, node)}:
            raise Refusal(call, *_CHOSEN_LATE)
        if call.body is node:
            raise Refusal(call, "the pipeline runs through recursive code", "Use a loop.")
    return callers.calls


def parameter_named(function: Place, name: str) -> ast.arg:
    """A parameter that can be replaced: one without a default."""
    assert isinstance(function.node, Function)
    for parameter in positional_parameters(function.node):
        if parameter.arg == name and default_of(function.node, parameter) is None:
            return parameter
    raise Refusal(function, "the examples arrive in an optional parameter", "Make it required.")


def replace_parameters(
    editor: Editor, function: Function, old: list[ast.arg], new: str, description: str
) -> None:
    """The first of `old` becomes `new`, here and in the docstring; the others go."""
    editor.replace(old[0], new)
    for parameter in old[1:]:
        editor.parameters(function).remove(parameter)
    if ast.get_docstring(function) is not None:
        editor.transform(function.body[0], partial(_redocument, old, new, description))


def _redocument(old: list[ast.arg], new: str, description: str, docstring: str) -> str:
    for parameter in old:
        entry = rf"(?m)^([ \t]+)(:param )?{parameter.arg}:[^\n\"']*\n(\1[ \t]+[^\n\"']*\n)*"
        renamed = rf"\1\2{new}: {description}\n" if parameter is old[0] else ""
        docstring = re.sub(entry, renamed, docstring, count=1)
    return docstring


def replace_arguments(editor: Editor, call: Place, old: list[Place], new: str, code: str) -> None:
    """The first of the `old` arguments becomes `code`, for the parameter `new`; the others go."""
    editor.replace(old[0].node, code)
    if isinstance(keyword := old[0].parent, ast.keyword):
        editor.rename(keyword, new)
    for argument in old[1:]:
        editor.arguments(cast(ast.Call, call.node)).remove(cast(ast.expr, argument.node))


def arguments_for(context: Context, call: Place, function: Place) -> dict[str, Place]:
    """What the call gives each parameter, by its name."""
    return {name: call.at(v) for name, v in (context.values.bound(call, function) or {}).items()}
