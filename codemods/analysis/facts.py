"""The one way in to values, constants, types and effects."""

import ast
from collections.abc import Callable

from tfmigrate.codemods.analysis.constants import Constants
from tfmigrate.codemods.analysis.effects import EffectFinder
from tfmigrate.codemods.analysis.origins.symbols import ProjectSymbols, Symbols
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Types
from tfmigrate.codemods.analysis.types.inference import Premises, TypeFinder
from tfmigrate.codemods.analysis.values import Values
from tfmigrate.codemods.syntax.module import Module

_NO_PREMISES = Premises()


class Facts:
    """Each answer is found when first asked for, and kept: make new facts after an edit."""

    def __init__(
        self,
        seen: Project | Module,
        premises: Premises = _NO_PREMISES,
        is_source: Callable[[Place], bool] = lambda _: False,
    ) -> None:
        """`is_source` knows the calls that give examples and have no library name."""
        symbols = ProjectSymbols(seen) if isinstance(seen, Project) else Symbols(seen)
        self.values = Values(symbols, symbols.sees_all_files or premises.owns_attributes)
        self.constants = Constants(self.values)
        self.types = TypeFinder(self.values, self.constants, premises)
        self.effects = EffectFinder(self.values, self.types, is_source)

    @staticmethod
    def of(module: Module, premises: Premises = _NO_PREMISES) -> "ModuleFacts":
        """What one file shows by itself. Parameters and imported values are unknown."""
        if premises not in module.analyses:
            module.analyses[premises] = ModuleFacts(module, premises)
        facts: ModuleFacts = module.analyses[premises]
        return facts


class ModuleFacts(Facts):
    def __init__(self, module: Module, premises: Premises) -> None:
        super().__init__(module, premises)
        self.module = module

    def at(self, node: ast.AST) -> Place:
        return Place(self.module, node)

    def types_of(self, node: ast.AST) -> Types:
        return self.types.of(self.at(node))

    def origins(self, node: ast.AST) -> list[ast.AST]:
        return [origin.node for origin in self.values.origins(self.at(node))]
