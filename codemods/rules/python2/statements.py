"""Python 2 statements that Python 3 parses, and takes to mean something else."""

import ast
import builtins
import re
from collections.abc import Mapping

from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import position

from . import RULE_NAME, fixers
from .evidence import has_future

_METHODS = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
}
_STREAM = re.compile(r"sys\.(?:__)?std(?:out|err)")


def convert(editor: Editor) -> None:
    _prints(editor)
    _classes(editor)
    _leaked_variables(editor)


def _prints(editor: Editor) -> None:
    """A bare `print`, `print >>f, x`, `print("%d") % n` and `print(x),`."""
    module = editor.module
    for name in () if has_future(module, "print_function") else module.tree.nodes(ast.Name):
        if name.id == "print":
            statement = module.tree.statement(name)
            is_first = isinstance(statement, ast.Expr) and position(statement) == position(name)
            if is_first and getattr(statement, "value", None) is not module.tree.call_of(name):
                editor.replace(statement, _print_call)
                editor.report(RULE_NAME, statement, Status.CONVERTED, "`print` became a call.")


def _print_call(statement: str) -> str:
    try:
        return fixers.convert(fixers.parse(statement, print_statement=True), "print")
    except SyntaxError:  # `print(x, end=""),` was a call already.
        return statement


def _classes(editor: Editor) -> None:
    module = editor.module
    for definition in module.tree.nodes(ast.ClassDef):
        members = {
            getattr(member, "name", None) or module.code(member).partition("=")[0].strip(): member
            for member in definition.body
        }
        for old, new in _METHODS.items():
            if isinstance(members.get(old), ast.FunctionDef) and new not in members:
                editor.insert_after(members[old], ["", f"{new} = {old}"])
                editor.report(RULE_NAME, members[old], Status.CONVERTED, f"Added `{new}`.")
        if _is_stream_without_flush(module, definition, members):
            body = layout.indent_unit(module) + "pass"
            editor.insert_after(members["write"], ["", "def flush(self):", body])
            message = "Added `flush`, which Python 3 calls on `sys.stdout` as it exits."
            editor.report(RULE_NAME, members["write"], Status.CONVERTED, message)
        if "__cmp__" in members and "__lt__" not in members:
            message = "Python 3 ignores `__cmp__`."
            fix = "Define `__eq__` and `__lt__`, with `functools.total_ordering`."
            editor.report(RULE_NAME, members["__cmp__"], Status.LEFT, message, fix)
        metaclass = members.get("__metaclass__")
        if metaclass and not module.code(metaclass).endswith("ABCMeta"):
            if layout.indent_of(module, definition):
                message, fix = "Python 3 ignores `__metaclass__`.", "Write `class A(metaclass=M)`."
                editor.report(RULE_NAME, metaclass, Status.LEFT, message, fix)
            else:
                editor.replace(definition, _with_metaclass)


def _is_stream_without_flush(
    module: Module, definition: ast.ClassDef, members: Mapping[str, ast.stmt]
) -> bool:
    """A stand-in for a standard stream, as in `sys.stdout = Logger(path)`."""
    write = members.get("write")
    takes_text = isinstance(write, ast.FunctionDef) and len(write.args.args) == 2
    if not takes_text or not members.keys().isdisjoint({"flush", "__getattr__"}):
        return False
    mentions = (reference.qualified for reference in module.references)
    is_plain = all(module.code(base) == "object" for base in definition.bases)
    return is_plain and any(map(_STREAM.match, mentions))


def _with_metaclass(definition: str) -> str:
    return fixers.convert(fixers.parse(definition, print_statement=False), "metaclass").rstrip()


def _leaked_variables(editor: Editor) -> None:
    """The variable of a list comprehension stayed visible after it."""
    module, scopes = editor.module, editor.module.scopes
    leaked = {
        (target.id, scopes.of(comprehension)): comprehension
        for comprehension in module.tree.nodes(ast.ListComp)
        for generator in comprehension.generators
        for target in ast.walk(generator.target)
        if isinstance(target, ast.Name)
    }
    names = {name for name, _ in leaked}
    for use in module.tree.nodes(ast.Name):
        if use.id in names and isinstance(use.ctx, ast.Load):
            source = leaked.get((use.id, scopes.of(use)))
            is_unbound = not (scopes.bindings(use.id, use) or hasattr(builtins, use.id))
            if source and position(source) < position(use) and is_unbound:
                message = f"`{use.id}` no longer outlives the list comprehension that sets it."
                editor.report(RULE_NAME, use, Status.LEFT, message, "Use a `for` loop there.")
