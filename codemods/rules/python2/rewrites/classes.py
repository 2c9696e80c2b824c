"""Special methods and variables of classes that Python 3 looks for under other names."""

import ast
from collections.abc import Mapping

from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.expressions import inline
from tfmigrate.codemods.syntax.layout import indent_unit
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import dotted

from .old_names import has_moved

_METHODS = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__idiv__": "__itruediv__",
    "__rdiv__": "__rtruediv__",
}
_STREAMS = ("sys.stdout", "sys.stderr", "sys.__stdout__", "sys.__stderr__")


def convert(editor: Editor) -> None:
    module = editor.module
    for definition in module.tree.nodes(ast.ClassDef):
        members = {name: member for member in definition.body for name in _names_of(member)}
        bases = list(map(dotted, definition.bases))
        for old, new in _METHODS.items():
            if isinstance(members.get(old), ast.FunctionDef) and new not in members:
                editor.statements.after(members[old], "", f"{new} = {old}")
                editor.report(members[old], Status.CONVERTED, f"Added `{new}`.")
        if _is_stream_without_flush(module, definition, members):
            body = f"{indent_unit(module)}pass"
            editor.statements.after(members["write"], "", "def flush(self):", body)
            message = "Added `flush`, which Python 3 calls on `sys.stdout` as it exits."
            editor.report(members["write"], Status.CONVERTED, message)
        if "__eq__" in members and "__hash__" not in members and bases == ["object"]:
            editor.statements.after(members["__eq__"], "", "__hash__ = object.__hash__")
            editor.report(members["__eq__"], Status.CONVERTED, "Its objects can still be keys.")
        if "__cmp__" in members and "__lt__" not in members:
            fix = "Define `__eq__` and `__lt__`, with `functools.total_ordering`."
            editor.report(members["__cmp__"], Status.LEFT, "Python 3 ignores `__cmp__`.", fix)
        if "__metaclass__" in members:
            _pass_metaclass(editor, definition, members["__metaclass__"])


def _names_of(member: ast.stmt) -> list[str]:
    if isinstance(member, ast.Assign):
        return [target.id for target in member.targets if isinstance(target, ast.Name)]
    return [member.name] if isinstance(member, ast.FunctionDef | ast.ClassDef) else []


def _is_stream_without_flush(
    module: Module, definition: ast.ClassDef, members: Mapping[str, ast.stmt]
) -> bool:
    """Whether it may stand in for a standard stream, as in `sys.stdout = Logger(path)`."""
    write = members.get("write")
    takes_text = isinstance(write, ast.FunctionDef) and len(write.args.args) == 2
    if not takes_text or not members.keys().isdisjoint({"flush", "__getattr__"}):
        return False
    is_plain = all(dotted(base) == "object" for base in definition.bases)
    return is_plain and any(qualified.startswith(_STREAMS) for _, qualified in module.references)


def _pass_metaclass(editor: Editor, definition: ast.ClassDef, member: ast.stmt) -> None:
    module, metaclass = editor.module, getattr(member, "value", member)
    if definition.keywords or module.resolve(metaclass) == "abc.ABCMeta":
        return  # Code that ran with that one's checks runs without them.
    parts = [*definition.bases, metaclass]
    is_local = module.scopes.binds(definition, (dotted(metaclass) or "").partition(".")[0])
    if is_local or not all(dotted(part) and not has_moved(module, part) for part in parts):
        message, fix = "Python 3 ignores `__metaclass__`.", "Write `class A(metaclass=M)`."
        editor.report(member, Status.LEFT, message, fix)
        return
    *bases, value = (inline(module, part) for part in parts)
    arguments = ", ".join([*bases, f"metaclass={value}"])
    editor.set_header(definition, f"class {definition.name}({arguments}):")
    editor.statements.remove(member)
    editor.report(member, Status.CONVERTED, "`__metaclass__` became an argument of the class.")
