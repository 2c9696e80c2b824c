"""Turns the probe's source into Python 2.7, so that it is written once and has annotations.

It covers the syntax that the probe uses, and no more.
"""

import ast
from typing import Any

_BACKPORTS = "_backports"
_HEADER = """\
from __future__ import absolute_import, division, print_function
from future_builtins import filter, map, zip
__metaclass__ = type
"""
_BACKPORTED = {
    "contextlib": {"suppress"},
    "dataclasses": {"dataclass", "field"},
    "functools": {"lru_cache"},
    "json": {"dumps", "load", "loads"},
    "math": {"inf", "isfinite", "nan"},
    "os": {"PathLike", "fsdecode", "fsencode", "fspath", "makedirs"},
    "threading": {"Thread", "get_ident"},
    "time": {"monotonic", "perf_counter"},
}
_FOR_ANNOTATIONS = ("typing", "collections.abc")
_RENAMED = {"builtins": "__builtin__", "queue": "Queue"}
_WIDER_TYPES = {"str": "basestring", "int": "(int, long)"}


def lowered(text: str, backports: str | None) -> str:
    """`backports` names that module for an import, and is None when this is its own text."""
    tree = _Lowering(_BACKPORTED if backports else {}).visit(ast.parse(text))
    source = f"import {backports} as" if backports else f"import sys; {_BACKPORTS} = sys.modules"
    link = f"{source} {_BACKPORTS}" if backports else f"{source}[__name__]"
    return f"# coding: utf-8\n{_HEADER}{link}\n{ast.unparse(ast.fix_missing_locations(tree))}\n"


def _code(template: str, *nodes: ast.AST) -> Any:
    return ast.parse(template.format(*(f"({ast.unparse(node)})" for node in nodes))).body[0]


def _value(template: str, *nodes: ast.AST) -> Any:
    return _code(template, *nodes).value


def _has_star(items: list[ast.expr]) -> bool:
    return any(isinstance(item, ast.Starred) for item in items)


def _joined(items: list[ast.expr]) -> Any:
    """One list of these items, some of which have a star."""
    pieces = ["list({})" if isinstance(item, ast.Starred) else "[{}]" for item in items]
    return _value(" + ".join(pieces), *(i.value if type(i) is ast.Starred else i for i in items))


def _merged(pairs: list[tuple[ast.expr | None, ast.expr]]) -> Any:
    pieces = ", ".join("[({}, {})]" if key else "{}" for key, _ in pairs)
    return _value(f"{_BACKPORTS}.merged({pieces})", *(n for pair in pairs for n in pair if n))


class _Lowering(ast.NodeTransformer):
    def __init__(self, backported: dict[str, set[str]]) -> None:
        self._backported = backported

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.ClassDef) and node.decorator_list:
            names = [ast.unparse(s.target) for s in node.body if isinstance(s, ast.AnnAssign)]
            node.body.append(ast.parse(f"_fields = {names}").body[0])
        if isinstance(node, ast.Call):
            node.func.is_called = True  # type: ignore[attr-defined]
        node = self.generic_visit(node)
        return self._statement(node) if isinstance(node, ast.stmt) else self._expression(node)

    def _statement(self, node: ast.stmt) -> Any:
        match node:
            case ast.FunctionDef():
                node.returns = None
            case ast.AnnAssign(target, _, value):
                return self._statement(ast.Assign([target], value)) if value else ast.Pass()
            case ast.Assign([ast.Tuple(targets) | ast.List(targets)], value) if _has_star(targets):
                star = [type(target) for target in targets].index(ast.Starred)
                plain = [t.value if type(t) is ast.Starred else t for t in targets]
                spread = f"{_BACKPORTS}.spread({{}}, {star}, {len(targets) - star - 1})"
                return ast.Assign([ast.Tuple(plain, ast.Store())], _value(spread, value))
            case ast.Expr(ast.YieldFrom(values)):
                return _code("for _item in {}: yield _item", values)
            case ast.Raise():
                node.cause = None
            case ast.Import([ast.alias(name, None)]) if name in _RENAMED:
                return ast.Import([ast.alias(_RENAMED[name], name)])
            case ast.ImportFrom("__future__"):
                return None
            case ast.ImportFrom(str(module), names, 0):
                return [self._import(module, name) for name in names]
        return node

    def _import(self, module: str, item: ast.alias) -> Any:
        variable = item.asname or item.name
        if module in _FOR_ANNOTATIONS:
            return _code(f"{variable} = None")
        if item.name in self._backported.get(module, ()):
            return _code(f"{variable} = {_BACKPORTS}.{item.name}")
        return ast.ImportFrom(module, [item], 0)

    def _expression(self, node: ast.AST) -> Any:
        match node:
            case ast.arg():
                node.annotation = None
            case ast.Attribute(ast.Name("threading"), "Thread") if not hasattr(node, "is_called"):
                pass
            case ast.Attribute(ast.Name(module), name) if name in self._backported.get(module, ()):
                return _value(f"{_BACKPORTS}.{name}")
            case ast.FormattedValue(value, conversion, spec):
                value = _value("repr({})", value) if conversion == ord("r") else value
                return _value("format({}, {})", value, spec or ast.Constant(""))
            case ast.JoinedStr(pieces):
                return _value("''.join({})", ast.List(pieces, ast.Load()))
            case ast.List(items, ast.Load()) if _has_star(items):
                return _joined(items)
            case ast.Tuple(items, ast.Load()) | ast.Set(items) if _has_star(items):
                return _value(f"{type(node).__name__.lower()}({{}})", _joined(items))
            case ast.Dict(keys, values):
                return _merged(list(zip(keys, values, strict=True)))
            case ast.DictComp(key, value, loops):
                pairs = ast.GeneratorExp(ast.Tuple([key, value], ast.Load()), loops)
                return _merged([(None, pairs)])
            case ast.ListComp(item, loops):  # Its variables would leak.
                return _value("list({})", ast.GeneratorExp(item, loops))
            case ast.Call(ast.Name("repr"), [value]) if self._backported:
                return _value(f"{_BACKPORTS}.spelled({{}})", value)
            case ast.Call(ast.Attribute(value, "hex"), []):
                return _value(f"{_BACKPORTS}.hexadecimal({{}})", value)
            case ast.Call():
                return _call(node)
        return node


def _call(node: ast.Call) -> ast.Call:
    match node:
        case ast.Call(ast.Name("isinstance"), [_, kinds]):
            names = getattr(kinds, "elts", [kinds])
            wider = [_WIDER_TYPES.get(text := ast.unparse(name), text) for name in names]
            node.args[1] = _value(f"({', '.join(wider)},)")
        case ast.Call(ast.Name("min" | "max")) if any(k.arg == "default" for k in node.keywords):
            node.func, node.args = _value(f"{_BACKPORTS}.with_default"), [node.func, *node.args]
    if _has_star(node.args[:-1]):
        node.args = [ast.Starred(_joined(node.args), ast.Load())]
    if any(keyword.arg is None for keyword in node.keywords[:-1]):
        pairs = [(ast.Constant(k.arg) if k.arg else None, k.value) for k in node.keywords]
        node.keywords = [ast.keyword(None, _merged(list(pairs)))]
    return node
