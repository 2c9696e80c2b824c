"""The straight run of statements that leads up to a sink."""

import ast

from tfmigrate.codemods.analysis.flow import statements_in
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.module import Module

_SCOPES = ("name_scope", "variable_scope", "device")


def is_scope_block(module: Module, statement: ast.AST) -> bool:
    """A `with` that only names or places ops, and so can be split in two."""
    return isinstance(statement, ast.With) and all(
        Place(module, item.context_expr).called_api.endswith(_SCOPES) for item in statement.items
    )


class Region:
    """Its units are whole statements; `with` blocks that only give a scope are looked into."""

    def __init__(self, end: Place) -> None:
        module, tree = end.module, end.module.tree
        self.end = top = end.statement
        self.open_blocks: set[ast.AST] = set()
        while isinstance(parent := tree.parents[top], ast.With):
            self.open_blocks.add(parent)
            top = parent
        self.scope_blocks: set[ast.stmt] = set()  # Those that close before the end.
        self.units: list[ast.stmt] = []
        pending = tree.block(top)[::-1]
        while (statement := pending.pop()) is not self.end:
            if statement in self.open_blocks or is_scope_block(module, statement):
                assert isinstance(statement, ast.With)
                pending += statement.body[::-1]
                if statement not in self.open_blocks:
                    self.scope_blocks.add(statement)
            else:
                self.units.append(statement)
        self.index = {unit: index for index, unit in enumerate([*self.units, self.end])}
        self.unit_of: dict[ast.stmt | None, ast.stmt] = {
            inner: unit for unit in self.units for inner in statements_in(unit)
        }
