"""A node together with the file that it is in."""

import ast
from typing import NamedTuple

from tfmigrate.codemods.analysis.flow.control_flow import Body
from tfmigrate.codemods.analysis.flow.reads import Flow, flow_of
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.module import Module


class Place(NamedTuple):
    module: Module
    node: ast.AST

    def at(self, node: ast.AST) -> "Place":
        return tuple.__new__(Place, (self.module, node))  # Twice as quick as `Place(...)`.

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
        return builtin_called(self.module, self.node)

    @property
    def opens_file(self) -> bool:
        """Whether it calls `open`, or what the shim has for that in a Python 2 program."""
        shims = self.called_api == "tfmigrate_compat.python2_files.open"
        return shims or self.called_builtin == "open"

    @property
    def receiver(self) -> "Place":
        """`reader` for `reader.read(queue)`."""
        assert isinstance(self.node, ast.Call) and isinstance(self.node.func, ast.Attribute)
        return self.at(self.node.func.value)

    @property
    def arguments(self) -> list["Place"]:
        """The values that this call is given, with or without a keyword."""
        assert isinstance(self.node, ast.Call)
        return list(map(self.at, [*self.node.args, *(k.value for k in self.node.keywords)]))

    def __str__(self) -> str:
        return f"{self.module.path}:{self.module.line(self.node)}"
