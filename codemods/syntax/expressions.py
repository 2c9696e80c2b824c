"""Builds expressions from code, with parentheses where Python needs them and nowhere else."""

import ast
import warnings
from enum import IntEnum, auto
from functools import cache

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tokens import one_line
from tfmigrate.codemods.syntax.tree import Tree, position


class _Binds(IntEnum):
    """How tightly an expression holds together."""

    NEVER = auto()  # `yield`, `:=`, a generator: these get parentheses wherever they go.
    TUPLE = auto()
    LAMBDA = auto()
    IF = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    AWAIT = auto()
    ATOM = auto()


_BINDS: dict[type, _Binds] = {
    **dict.fromkeys([ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.GeneratorExp], _Binds.NEVER),
    **dict.fromkeys([ast.LShift, ast.RShift], _Binds.SHIFT),
    **dict.fromkeys([ast.Add, ast.Sub], _Binds.SUM),
    **dict.fromkeys([ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.MatMult], _Binds.PRODUCT),
    **dict.fromkeys([ast.UAdd, ast.USub, ast.Invert], _Binds.SIGN),
    ast.Tuple: _Binds.TUPLE,
    ast.Lambda: _Binds.LAMBDA,
    ast.IfExp: _Binds.IF,
    ast.Or: _Binds.OR,
    ast.And: _Binds.AND,
    ast.Not: _Binds.NOT,
    ast.Compare: _Binds.COMPARISON,
    ast.BitOr: _Binds.BIT_OR,
    ast.BitXor: _Binds.BIT_XOR,
    ast.BitAnd: _Binds.BIT_AND,
    ast.Pow: _Binds.POWER,
    ast.Await: _Binds.AWAIT,
}
_TAKE_TUPLES = ast.Assign | ast.AugAssign | ast.Return | ast.Expr | ast.For
_BRACKETS = ast.Call | ast.keyword | ast.List | ast.Set | ast.Dict | ast.Subscript


def inline(module: Module, node: ast.AST) -> str:
    """The node's code for use somewhere else: on one line, and valid as an argument."""
    return _grouped(one_line(module.code(node)), _Binds.LAMBDA)


def operand(code: str) -> str:
    """The code, in parentheses unless a dot, an index or any operator can follow it."""
    return _grouped(code, _Binds.ATOM)


def is_dotted(code: str) -> bool:
    """Whether the code is a name, or an attribute of one."""
    return all(map(str.isidentifier, code.split(".")))


def names_in(code: str) -> set[str]:
    """The variables that an expression mentions."""
    return {node.id for node in ast.walk(_parsed(code)) if isinstance(node, ast.Name)}


def filled(template: str, *parts: str) -> str:
    """Puts an expression in each `{}` of a template, which is an expression too."""
    places = _places(template, len(parts))
    return template.format(*(_grouped(p, *place) for p, place in zip(parts, places, strict=True)))


def fitted(module: Module, node: ast.AST, code: str) -> str:
    """The code, fit to stand where the node does."""
    if is_dotted(code) and not isinstance(node, ast.GeneratorExp):
        return code
    parent, (start, end) = module.tree.parents[node], module.span(node)
    if isinstance(parent, ast.Call) and module.span(parent)[1] == end:
        return f"({code})"  # A generator's span holds the brackets of its call.
    needed, is_bracketed = _place(parent, node)
    if module.text[start - 1 : start] == "(" and module.text[end : end + 1] == ")":
        needed, is_bracketed = min(needed, _Binds.LAMBDA), True
    return _grouped(code, needed, is_bracketed)


@cache
def _places(template: str, count: int) -> list[tuple[_Binds, bool]]:
    tree = Tree(ast.parse(template.format(*(f"_{index}" for index in range(count)))))
    holes = {name.id: name for name in tree.nodes(ast.Name)}
    found = (holes.get(f"_{index}") for index in range(count))
    return [_place(tree.parents[hole], hole) if hole else (_Binds.NEVER, True) for hole in found]


def _place(parent: ast.AST, child: ast.AST) -> tuple[_Binds, bool]:
    """How tightly this child must bind, and whether its parent's brackets are around it."""
    match parent:
        case ast.Attribute(whole) | ast.Subscript(whole) | ast.Call(whole) | ast.Await(whole):
            if whole is child:
                return _Binds.ATOM, False
        case ast.BinOp(left, op):
            binds_with_equals = (left is child) != isinstance(op, ast.Pow)
            return _Binds(_binds(parent) + (not binds_with_equals)), False
        case ast.UnaryOp():
            return _binds(parent), False
        case ast.BoolOp() | ast.Compare() | ast.IfExp():
            return _Binds(_binds(parent) + 1), False
        case ast.comprehension() | ast.FormattedValue() | ast.Starred():
            return _Binds.BIT_OR if isinstance(parent, ast.Starred) else _Binds.OR, False
    if isinstance(parent, _TAKE_TUPLES):
        return _Binds.TUPLE, False
    return _Binds.LAMBDA, isinstance(parent, _BRACKETS)


def _binds(node: ast.AST) -> _Binds:
    return _BINDS.get(type(getattr(node, "op", node)), _Binds.ATOM)


def _grouped(code: str, needed: _Binds, is_bracketed: bool = False) -> str:
    if is_dotted(code) or needed is _Binds.NEVER:
        return code
    node = _parsed(code)
    has_own = position(node) > (1, 1)
    if isinstance(node, ast.Tuple | ast.GeneratorExp):  # Their spans take in their parentheses.
        has_own = position(node) > (1, 0)
    is_loose = _binds(node) < needed or (needed is _Binds.ATOM and code.isdigit())
    breaks = "\n" in code and not is_bracketed and not _stands_alone(code)
    return f"({code})" if (is_loose or breaks) and not has_own else code


def _parsed(code: str) -> ast.expr:
    """Code that this Python cannot parse is a template string, or `*items`: take it as an atom."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(f"({code}\n)", mode="eval").body
    except SyntaxError:
        return ast.Constant(None, lineno=1, col_offset=1)


def _stands_alone(code: str) -> bool:
    """Whether the line breaks of an expression are all inside its own brackets or strings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code, mode="eval")
    except SyntaxError:
        return False
    return True
