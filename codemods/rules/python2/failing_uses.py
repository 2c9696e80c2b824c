"""Values that are used as only Python 2 allowed: a `map` as a list, or bytes as text."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread, text_of
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.module import Module

from .string_kinds import uses_as_text
from .uses import call_taking, callee_name, makers_of, method_call_on, onward_uses, sure_uses

_LAZY = {"map", "zip", "filter"}
_VIEWS = {"keys", "values", "items"}
_LIST_METHODS = {"append", "extend", "insert", "remove", "reverse", "sort"}
_SHUFFLES = {"random.shuffle", "numpy.random.shuffle"}
_NEED_SIZE = {"len", "numpy.array", "numpy.asarray", *_SHUFFLES}
_WRONG_MODES = {
    **dict.fromkeys(("csv.reader", "csv.writer", "csv.DictReader", "csv.DictWriter"), True),
    **dict.fromkeys(("pickle.load", "pickle.dump"), False),
}
_CALLED = {*_LAZY, *_VIEWS, "range", "open", "next", "decode", "sorted", "sort"}


def failing_calls(module: Module) -> Iterator[tuple[ast.Call, str, str]]:
    """Each call, with its name and how a message shows it."""
    for node in module.tree.nodes(ast.Call):
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if called in _CALLED and (shown := _fault(Place(module, node), node)):
            yield node, called, shown


def _fault(call: Place, node: ast.Call) -> str | None:
    match name := callee_name(call):
        case "map" | "zip" | "filter" | "range":
            return next(filter(None, (_as_list(use, name) for use in onward_uses(call))), None)
        case "open":
            return _wrong_mode(call, node)
        case ".next" if not node.args:
            makers = map(callee_name, makers_of(call.receiver))
            return ".next()" if set(makers) <= {"iter", "open", "csv.reader"} else None
        case ".decode" if text_of(call.receiver.node):
            return "str.decode()"
        case "sorted" | ".sort" if argument_at(node, None, "cmp"):
            return f"{name}(cmp=)"
    is_added = isinstance(call.parent, ast.BinOp) and isinstance(call.parent.op, ast.Add)
    if name[1:] in _VIEWS and is_added and not node.args:
        is_dict = Facts.of(call.module).types.of(call.receiver).kinds == {Kind.DICT}
        return f"{name}() + ..." if is_dict else None
    return None


def _as_list(use: Place, name: str) -> str | None:
    method, call = method_call_on(use), call_taking(use)
    if method and method.called_method in _LIST_METHODS:
        return f"{name}(...).{method.called_method}()"
    if call and callee_name(call) in (_NEED_SIZE if name in _LAZY else _SHUFFLES):
        return f"{callee_name(call).rpartition('.')[2]}({name}(...))"
    match use.parent:
        case ast.Subscript(whole) if whole is use.node and name in _LAZY:
            return f"{name}(...)[...]"
        case ast.BinOp(ast.List(), ast.Add()) | ast.BinOp(_, ast.Add(), ast.List()):
            return f"{name}(...) + [...]"
    return None


def _wrong_mode(opening: Place, node: ast.Call) -> str | None:
    given = argument_at(node, 1, "mode")
    mode = text_of(given) if given else "" if is_spread(node) else "r"
    takers = _WRONG_MODES if {"csv", "pickle"} & opening.module.import_names else {}
    for use in sure_uses(opening) if mode and takers else ():
        call = call_taking(use)
        if call and takers.get(call.called_api) == ("b" in mode):
            return f"{call.called_api}(open(..., {mode!r}))"
    return None


def bytes_used_as_text(module: Module) -> Iterator[tuple[ast.AST, bool]]:
    """Where text stands for TensorFlow's bytes, and whether that raises or is just false."""
    for source in _strings_from_tensorflow(module):
        for use in uses_as_text(source):
            yield use.node, not isinstance(use.parent, ast.Compare)
    for node, name in module.references:
        if name.endswith(".BytesList") and (call := module.tree.call_of(node)):
            values = getattr(argument_at(call, None, "value"), "elts", ())
            yield from ((value, True) for value in values if text_of(value))


def _strings_from_tensorflow(module: Module) -> Iterator[Place]:
    for node, name in module.references:
        call = module.tree.call_of(node) if name.endswith(".py_func") else None
        callback = argument_at(call, 0, "func") if call else None
        functions = Facts.of(module).values.functions(Place(module, callback)) if callback else []
        for function in functions:
            yield from map(function.at, vars(function.node)["args"].args)
    for attribute in module.tree.nodes(ast.Attribute):
        if attribute.attr == "bytes_list":
            values = module.tree.parents[attribute]
            if isinstance(item := module.tree.parents[values], ast.Subscript):
                yield Place(module, item)
