"""Turns a method or an attribute into a function of its object."""

import ast
import re

from tfmigrate.codemods.syntax.editor import Editor

_UP_TO_DOT = re.compile(r"((?:[\s\\]*(?:#.*\n[\s\\]*)*\))*)((?:[\s\\]|#.*)*)\.")
_OPENING = re.compile(r"[\s\\]*\(")


def _dot(editor: Editor, member: ast.Attribute) -> int:
    """Where the object's text ends; a comment before the dot counts as part of it."""
    gap = _UP_TO_DOT.match(editor.module.text, editor.module.span(member.value)[1])
    assert gap is not None
    return gap.end() - 1 if "#" in gap[2] else gap.start(2)


def attribute_to_call(editor: Editor, member: ast.Attribute, opening: str) -> None:
    """`x.member` becomes `opening`, then `x)`."""
    editor.replace((_dot(editor, member), editor.module.span(member)[1]), ")")
    editor.replace(member, lambda text: opening + text)


def method_to_function(editor: Editor, member: ast.Attribute, function: str) -> None:
    module = editor.module
    call = module.tree.call_of(member)
    if call and (opening := _OPENING.match(module.text, module.span(member)[1])):
        separator = ", " if call.args or call.keywords else ""
        editor.replace((_dot(editor, member), opening.end()), separator)
        editor.replace(call, lambda text: f"{function}({text}")
    else:
        functools = editor.imports.name_for("functools", member)
        attribute_to_call(editor, member, f"{functools}.partial({function}, ")
