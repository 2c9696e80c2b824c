"""Python's scoping rules: which bindings a name can mean."""

import ast
from collections import defaultdict
from typing import get_args

from tfmigrate.codemods.syntax.tree import Tree, position

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


_OPENERS = {
    *get_args(Function),
    *get_args(Comprehension),
    ast.ClassDef,
    ast.Lambda,
    ast.comprehension,
}


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


class Scopes:
    """A binding is a stored `Name`, an `arg`, an import `alias`, a definition or a handler."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._binders: dict[str, list[ast.AST]] = defaultdict(list)
        self._by_scope: dict[str, dict[ast.AST, list[ast.AST]]] = {}
        self._scope: dict[ast.AST, ast.AST] = {}
        for name in tree.nodes(ast.Name):
            if type(name.ctx) is ast.Store:
                self._binders[name.id].append(name)
        for parameter in tree.nodes(ast.arg):
            self._binders[parameter.arg].append(parameter)
        for alias in tree.nodes(ast.alias):
            self._binders[bound_name(alias)].append(alias)
        named: list[Function | ast.ClassDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar] = [
            *tree.nodes(ast.FunctionDef),
            *tree.nodes(ast.AsyncFunctionDef),
            *tree.nodes(ast.ClassDef),
            *tree.nodes(ast.ExceptHandler),
            *tree.nodes(ast.MatchAs),
            *tree.nodes(ast.MatchStar),
        ]
        for node in named:
            if node.name:
                self._binders[node.name].append(node)
        for pattern in tree.nodes(ast.MatchMapping):
            if pattern.rest:
                self._binders[pattern.rest].append(pattern)
        self._globals = {(self.of(s), n) for s in tree.nodes(ast.Global) for n in s.names}
        self._nonlocals = {(self.of(s), n) for s in tree.nodes(ast.Nonlocal) for n in s.names}
        self._shared = {name for _, name in self._globals | self._nonlocals}

    def is_bound(self, name: str) -> bool:
        """Whether any scope of the module binds the name."""
        return name in self._binders

    def is_bound_once(self, name: str) -> bool:
        return len(self._binders.get(name, ())) == 1

    def binds(self, scope: ast.AST, name: str) -> bool:
        """Whether the name is a variable of this very scope."""
        return scope in self._bindings_by_scope(name)

    def is_shared(self, name: str) -> bool:
        """Whether any function declares the name `global` or `nonlocal`."""
        return name in self._shared

    def of(self, node: ast.AST) -> ast.AST:
        """The module, class, function, lambda or comprehension in which the node is evaluated."""
        parents = self._tree.parents
        climbed, scope = [], None
        while scope is None:
            scope = self._scope.get(node)
            if scope is None:
                climbed.append(node)
                parent = parents.get(node)
                if parent is None:
                    scope = node
                else:
                    scope, node = self._opened(parent, node), parent
        for passed in climbed:
            self._scope[passed] = scope
        return scope

    def _opened(self, parent: ast.AST, child: ast.AST) -> ast.AST | None:
        if type(parent) not in _OPENERS:
            return None
        if isinstance(parent, Function | ast.ClassDef):
            return parent if isinstance(child, ast.stmt) else None
        if isinstance(parent, ast.Lambda):
            return parent if child is parent.body else None
        if isinstance(parent, ast.comprehension) and child is parent.iter:
            owner = self._tree.parents[parent]
            assert isinstance(owner, Comprehension)
            return self.of(owner) if parent is owner.generators[0] else None
        return parent if isinstance(parent, Comprehension) else None

    def owner(self, name: str, at: ast.AST) -> ast.AST | None:
        """The scope whose variable `name` means at this node."""
        by_scope = self._bindings_by_scope(name)
        if not by_scope or (len(by_scope) == 1 and self._tree.root in by_scope):
            return self._tree.root if by_scope else None  # Most names: no need to find the scope.
        scope = first = self._home(at)
        while scope is not self._tree.root and (scope, name) not in self._globals:
            if scope in by_scope and (scope is first or not isinstance(scope, ast.ClassDef)):
                return scope
            scope = self.of(scope)
        return self._tree.root if self._tree.root in by_scope else None

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """Every binding of the variable that `name` means at this node, in source order."""
        owner = self.owner(name, at)
        return [] if owner is None else self._bindings_by_scope(name)[owner]

    def _home(self, node: ast.AST) -> ast.AST:
        parents = self._tree.parents
        if isinstance(node, ast.arg):
            return parents[parents[node]]
        scope = self.of(node)
        parent = parents.get(node)
        if isinstance(parent, ast.NamedExpr) and parent.target is node:
            while isinstance(scope, Comprehension):
                scope = self.of(scope)
        return scope

    def _bindings_by_scope(self, name: str) -> dict[ast.AST, list[ast.AST]]:
        if name in self._by_scope:
            return self._by_scope[name]
        by_scope: dict[ast.AST, list[ast.AST]] = {}
        self._by_scope[name] = by_scope
        rebinding_outer = []
        for binder in sorted(self._binders.get(name, ()), key=position):
            scope = self._home(binder)
            if (scope, name) in self._nonlocals:
                rebinding_outer.append(binder)
            else:
                home = self._tree.root if (scope, name) in self._globals else scope
                by_scope.setdefault(home, []).append(binder)
        for binder in rebinding_outer:
            if (owner := self.owner(name, binder)) is not None:
                by_scope[owner].append(binder)
        return by_scope
