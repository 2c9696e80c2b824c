"""Names for new variables."""

import ast
from itertools import chain, count

from tfmigrate.codemods.syntax.expressions import names_in
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import bound_name


class FreshNames:
    """Gives out names that a function, class or module does not use or bind."""

    def __init__(self, module: Module, body: ast.AST) -> None:
        self._taken = set(module.borrowed)
        for node in ast.walk(body):
            if name := _variable(node):
                owner = module.scopes.owner(name, node)
                # An inner scope's own variables would only hide the new one there.
                if owner is None or body not in module.tree.ancestors(owner):
                    self._taken.add(name)

    def take(self, *wishes: str) -> str:
        """The first of these names that is free, or the last one with a number."""
        numbered = (f"{wishes[-1]}_{number}" for number in count(2))
        name = next(name for name in chain(wishes, numbered) if name not in self._taken)
        self._taken.add(name)
        return name


def _variable(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
    return bound_name(node) if isinstance(node, ast.alias) else None


def unused_in(wish: str, *expressions: str) -> str:
    """A name for a lambda's parameter that hides nothing which these expressions use."""
    used = set().union(*map(names_in, expressions))
    while wish in used:
        wish += "_"
    return wish
