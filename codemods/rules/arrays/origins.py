"""Where the value of a variable, an attribute or a call can come from, within one file."""

import ast
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import dotted, position

_MOST_BINDINGS = 20  # Of one variable; the nearest ones, so that long files stay linear.


def callee_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def argument(call: ast.Call, place: int, *keywords: str) -> ast.expr | None:
    named = (keyword.value for keyword in call.keywords if keyword.arg in keywords)
    return call.args[place] if 0 <= place < len(call.args) else next(named, None)


class Origins:
    def __init__(self, module: Module) -> None:
        self.module = module

    def api(self, node: ast.AST) -> str:
        """Like `Module.api`; an `np` that the file does not bind came by a star import."""
        if name := self.module.api(node):
            return name
        root, dot, rest = (dotted(node) or "").partition(".")
        return f"numpy{dot}{rest}" if root == "np" and not self.module.scopes.is_bound(root) else ""

    def is_builtin(self, call: ast.Call, *names: str) -> bool:
        name = getattr(call.func, "id", "")
        return name in names and not self.module.scopes.bindings(name, call)

    def binders(self, node: ast.expr) -> list[ast.AST]:
        """The bindings of a variable, or the stores to an attribute of the same spelling."""
        if isinstance(node, ast.Attribute):
            return self._stores.get(dotted(node) or "", [])[:_MOST_BINDINGS]
        if not isinstance(node, ast.Name):
            return []
        scopes, tree = self.module.scopes, self.module.tree
        binders = scopes.bindings(node.id, node)
        if len(binders) < 2 or scopes.of(binders[-1]) is not scopes.of(node):
            return binders[:_MOST_BINDINGS]
        count = bisect_left(binders, position(tree.statement(node)), key=position)
        around = list(tree.ancestors(node))
        found: list[ast.AST] = []
        for binder in reversed(binders[max(count - _MOST_BINDINGS, 0) : count]):
            found.append(binder)
            if self._always_precedes(binder, around):
                break
        loops = [outer for outer in around if isinstance(outer, ast.For | ast.While)]
        # A loop brings later bindings round, unless it binds the variable afresh first.
        if loops and not (found and position(found[-1]) > position(loops[-1])):
            later = binders[count : count + _MOST_BINDINGS]
            found += [b for b in later if position(b)[0] <= (loops[-1].end_lineno or 0)]
        return found

    def _always_precedes(self, binder: ast.AST, around_use: list[ast.AST]) -> bool:
        tree = self.module.tree
        statement = tree.statement(binder)
        if isinstance(statement, ast.For):
            return statement in around_use
        block = tree.block(statement) if isinstance(statement, ast.Assign) else None
        return any(tree.block(s) is block for s in around_use if isinstance(s, ast.stmt))

    @cached_property
    def _stores(self) -> dict[str, list[ast.AST]]:
        stores: dict[str, list[ast.AST]] = defaultdict(list)
        for node in self.module.tree.nodes(ast.Attribute):
            if type(node.ctx) is ast.Store and (name := dotted(node)):
                stores[name].append(node)
        return stores

    def value(self, binder: ast.AST) -> ast.expr | None:
        """What is assigned, also as part of `a, b = x, y` or `a, b = session.run([x, y])`."""
        module = self.module
        targets = module.tree.parents[binder]
        if not isinstance(targets, ast.Tuple | ast.List):
            return module.assigned_value(binder)
        values = module.assigned_value(targets)
        if isinstance(values, ast.Call) and callee_name(values) == "run":
            values = argument(values, 0, "fetches")
        if isinstance(values, ast.Tuple | ast.List) and len(values.elts) == len(targets.elts):
            return next(v for t, v in zip(targets.elts, values.elts, strict=True) if t is binder)
        return None

    def iterated(self, binder: ast.AST) -> ast.expr | None:
        """What a loop takes this variable from, through `enumerate` and `zip`."""
        parents = self.module.tree.parents
        parent = parents[binder]
        if isinstance(parent, ast.For | ast.comprehension):
            return parent.iter
        if isinstance(parent, ast.Tuple) and isinstance(call := self.iterated(parent), ast.Call):
            place = next(index for index, item in enumerate(parent.elts) if item is binder)
            if self.is_builtin(call, "zip") and len(call.args) == len(parent.elts):
                return call.args[place]
            if self.is_builtin(call, "enumerate") and place == 1:
                return argument(call, 0)
        return None

    def appended(self, node: ast.expr) -> list[ast.expr]:
        """What the file appends to this variable or attribute."""
        return self._appends.get(self._key(node), [])[:_MOST_BINDINGS]

    def _key(self, node: ast.expr) -> tuple[str | None, ast.AST | None]:
        owner = self.module.scopes.owner(node.id, node) if isinstance(node, ast.Name) else None
        return dotted(node), owner

    @cached_property
    def _appends(self) -> dict[tuple[str | None, ast.AST | None], list[ast.expr]]:
        appends = defaultdict(list)
        for node in self.module.tree.nodes(ast.Attribute):
            call = self.module.tree.call_of(node) if node.attr == "append" else None
            if call and len(call.args) == 1 and dotted(node):
                appends[self._key(node.value)].append(call.args[0])
        return appends

    def returned(self, call: ast.Call) -> list[ast.expr]:
        """What the file's functions of this name return."""
        is_own = isinstance(call.func, ast.Name) or (dotted(call.func) or "").startswith("self.")
        return self.returns.get(callee_name(call), [])[:_MOST_BINDINGS] if is_own else []

    @cached_property
    def calls(self) -> dict[str, list[ast.Call]]:
        calls = defaultdict(list)
        for call in self.module.tree.nodes(ast.Call):
            calls[callee_name(call)].append(call)
        return calls

    @cached_property
    def returns(self) -> dict[str, list[ast.expr]]:
        returns = defaultdict(list)
        for node in self.module.tree.nodes(ast.Return):
            if node.value and (name := getattr(self.module.scopes.of(node), "name", "")):
                returns[name].append(node.value)
        return returns
