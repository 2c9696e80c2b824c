"""A node together with the file that it is in."""

import ast
from typing import NamedTuple

from tfmigrate.codemods.analysis.flow import Flow
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function

Body = ast.Module | Function | ast.ClassDef


class Place(NamedTuple):
    module: Module
    node: ast.AST

    def at(self, node: ast.AST) -> "Place":
        return Place(self.module, node)

    @property
    def parent(self) -> ast.AST | None:
        return self.module.tree.parents.get(self.node)

    @property
    def statement(self) -> ast.stmt:
        return self.module.tree.statement(self.node)

    @property
    def body(self) -> Body:
        """The function, class or module whose statements hold the node."""
        scope = self.module.scopes.of(self.node)
        while not isinstance(scope, Body):
            scope = self.module.scopes.of(scope)
        return scope

    @property
    def flow(self) -> Flow:
        return flow_of(self.module, self.body)

    @property
    def code(self) -> str:
        return self.module.code(self.node)

    @property
    def called_api(self) -> str:
        """The imported name that this node calls, if it is such a call."""
        return self.module.api(self.node.func) if isinstance(self.node, ast.Call) else ""

    @property
    def called_method(self) -> str:
        """`read` for `reader.read(queue)`."""
        node = self.node
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            return "" if self.module.resolve(node.func) else node.func.attr
        return ""

    @property
    def called_builtin(self) -> str:
        node = self.node
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            name = node.func.id
            return "" if self.module.scopes.owner(name, node.func) else name
        return ""

    def __str__(self) -> str:
        return f"{self.module.path}:{self.module.line(self.node)}"


def flow_of(module: Module, body: Body) -> Flow:
    flows = module.analyses
    if body not in flows:
        flows[body] = Flow(module, body)
    flow: Flow = flows[body]
    return flow
