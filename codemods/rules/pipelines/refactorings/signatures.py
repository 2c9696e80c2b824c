"""Changes a function's parameters together with every call of it."""

import ast
import re
from collections.abc import Mapping

from tfmigrate.codemods.analysis.arguments import default_of, positional_parameters
from tfmigrate.codemods.analysis.control_flow import self_name
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.scopes import Function

from ..context import Context
from ..refusal import Refusal


def every_call(context: Context, function: Place) -> list[Place]:
    """The function's calls, provided that they are all visible and can mean no other function."""
    node = function.node
    if not isinstance(node, Function):
        raise Refusal(
            function, "the pipeline leaves a block that is no function", "Use a function."
        )
    fix = "Keep the whole pipeline in one function."
    callers = context.values.callers(function)
    if callers.others:
        raise Refusal(callers.others[0], "a function of the pipeline is passed as a value", fix)
    if any(getattr(decorator, "id", "") != "staticmethod" for decorator in node.decorator_list):
        raise Refusal(function, "a function of the pipeline has a decorator", fix)
    for call in callers.calls:
        callees = context.values.callees(call)
        if sum(isinstance(callee.node, Function | ast.ClassDef) for callee in callees) > 1:
            raise Refusal(call, "a function of the pipeline is chosen at run time", fix)
        if context.values.bound(call, function) is None or call.body is node:
            raise Refusal(call, "arguments come from `*` or `**`", "Write the arguments out.")
    return callers.calls


def parameter_named(function: Place, name: str) -> ast.arg:
    """A parameter that can be replaced: one without a default."""
    assert isinstance(function.node, Function)
    for parameter in positional_parameters(function.node):
        if parameter.arg == name and default_of(function.node, parameter) is None:
            return parameter
    raise Refusal(function, "the examples arrive in an optional parameter", "Make it required.")


def replace_parameters(
    editor: Editor, function: Place, old: list[ast.arg], new: str, description: str
) -> None:
    """The first of `old` becomes `new`, here and in the docstring; the others go."""
    assert isinstance(function.node, Function)
    module, parameters = editor.module, positional_parameters(function.node)
    editor.replace(old[0], new)
    for parameter in old[1:]:
        previous = parameters[parameters.index(parameter) - 1]
        ends = (module.span(default_of(function.node, p) or p)[1] for p in (previous, parameter))
        editor.replace((next(ends), next(ends)), "")
    if ast.get_docstring(function.node) is not None:
        editor.replace(function.node.body[0], lambda text: _redocument(text, old, new, description))


def _redocument(docstring: str, old: list[ast.arg], new: str, description: str) -> str:
    for parameter in old:
        entry = rf"(?m)^([ \t]+)(:param )?{parameter.arg}:[^\n\"']*\n(\1[ \t]+[^\n\"']*\n)*"
        renamed = rf"\1\2{new}: {description}\n" if parameter is old[0] else ""
        docstring = re.sub(entry, renamed, docstring, count=1)
    return docstring


def replace_arguments(
    editor: Editor, call: Place, function: Place, changes: Mapping[str, tuple[str, str] | None]
) -> None:
    """Each named argument gets a new parameter name and value, or goes if that is None."""
    assert isinstance(function.node, Function)
    has_self = self_name(function.module, function.node) is not None
    positional = [parameter.arg for parameter in positional_parameters(function.node)][has_self:]

    def edit(code: str) -> str:
        import libcst as cst  # Slow to import, and most runs never get here.

        wrapped = cst.ensure_type(cst.parse_expression(f"({code})"), cst.Call)
        arguments = []
        for index, argument in enumerate(wrapped.args):
            name = argument.keyword.value if argument.keyword else "".join(positional[index:][:1])
            if name not in changes:
                arguments.append(argument)
            elif change := changes[name]:
                keyword = argument.keyword and cst.Name(change[0])
                value = cst.parse_expression(change[1])
                arguments.append(argument.with_changes(keyword=keyword, value=value))
            elif index == len(wrapped.args) - 1 and arguments:
                arguments[-1] = arguments[-1].with_changes(comma=argument.comma)
        return cst.Module([]).code_for_node(wrapped.with_changes(args=arguments, lpar=[], rpar=[]))

    editor.replace(call.node, edit)
