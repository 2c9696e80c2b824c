"""One walk over a syntax tree: nodes by type, and each node's parent."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeVar

N = TypeVar("N", bound=ast.AST)

_LEAF_FIELDS = {"ctx", "op", "ops", "id", "attr", "kind", "type_comment", "level", "conversion"}


def _kinds(kind: type[ast.AST]) -> Iterator[type[ast.AST]]:
    yield kind
    for heir in kind.__subclasses__():
        yield from _kinds(heir)


_CHILD_FIELDS: dict[type, tuple[str, ...]] = {
    kind: tuple(field for field in kind._fields if field not in _LEAF_FIELDS)
    for kind in _kinds(ast.AST)
} | {ast.Constant: ()}


def children(node: ast.AST) -> list[ast.AST]:
    """Like `ast.iter_child_nodes`, but quicker: it leaves out operators and contexts."""
    found: list[ast.AST] = []
    for field in _CHILD_FIELDS.get(type(node), ()):
        value = getattr(node, field)
        if type(value) is list:
            for child in value:
                if type(child) in _CHILD_FIELDS:
                    found.append(child)
        elif type(value) in _CHILD_FIELDS:
            found.append(value)
    return found


def position(node: Any) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def dotted(node: ast.AST) -> str | None:
    """`a.b.c` as written, or None for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if not isinstance(node, ast.Name):
        return None
    return ".".join([node.id, *reversed(parts)])


class Tree:
    def __init__(self, root: ast.Module) -> None:
        self.root = root
        self.parents: dict[ast.AST, ast.AST] = {}
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        parents, by_type, fields = self.parents, self._by_type, _CHILD_FIELDS
        pending: list[ast.AST] = [root]
        while pending:
            node = pending.pop()
            kind: type = type(node)
            by_type[kind].append(node)
            for field in fields[kind]:
                value = getattr(node, field)
                if type(value) is list:
                    for child in value:
                        if type(child) in fields:
                            parents[child] = node
                            pending.append(child)
                elif type(value) in fields:
                    parents[value] = node
                    pending.append(value)
        for nodes in by_type.values():
            nodes.reverse()

    def nodes(self, kind: type[N]) -> list[N]:
        """Every node of exactly this type, children before their parents."""
        return self._by_type.get(kind, [])

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while (parent := self.parents.get(node)) is not None:
            yield parent
            node = parent

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that holds the node."""
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that this one stands in."""
        parent = self.parents[statement]
        for field in ("finalbody", "orelse", "body"):
            block: list[ast.stmt] = getattr(parent, field, [])
            if block and position(block[0]) <= position(statement):
                return block
        raise ValueError("not a statement of this tree")

    def call_of(self, node: ast.AST) -> ast.Call | None:
        """The call whose callee is this node."""
        parent = self.parents.get(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The lists of statements directly inside this one, in source order."""
    clauses = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    blocks = [getattr(clause, "body", []) for clause in clauses]
    blocks += [getattr(statement, "orelse", []), getattr(statement, "finalbody", [])]
    return [block for block in blocks if block]


def python3_syntax(tree: Tree) -> ast.AST | None:
    """A node that Python 2 cannot parse."""
    kinds: tuple[type[ast.AST], ...] = (
        ast.JoinedStr, ast.AnnAssign, ast.Nonlocal, ast.AsyncFunctionDef, ast.YieldFrom,
        ast.NamedExpr, ast.Match,
    )  # fmt: skip
    found: list[ast.AST] = [node for kind in kinds for node in tree.nodes(kind)]
    found += [node for node in tree.nodes(ast.arg) if node.annotation]
    found += [f for f in tree.nodes(ast.FunctionDef) if f.returns or f.args.kwonlyargs]
    found += [node for node in tree.nodes(ast.BinOp) if isinstance(node.op, ast.MatMult)]
    found += [node for node in tree.nodes(ast.Dict) if None in node.keys]
    found += [n for n in tree.nodes(ast.Starred) if not isinstance(tree.parents[n], ast.Call)]
    return found[0] if found else None
