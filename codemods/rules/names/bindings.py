"""The imports and aliases that hold TensorFlow names: what each will hold, and how it is bound."""

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.apis.catalog import TF, V1, Target
from tfmigrate.codemods.analysis.apis.shim_manifest import SHIM
from tfmigrate.codemods.analysis.guards import is_guarded
from tfmigrate.codemods.analysis.programs.usage import unbound_names
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import Item, import_lines, joins_imports
from tfmigrate.codemods.syntax.scopes import bound_name

from . import successors
from .missing import placeholder, report_missing
from .steps import NO_SUCCESSOR, TF_NAMES, PendingEdits, Surroundings, note_rename, rule_for, short


class _Binding(NamedTuple):
    variable: str
    target: Target | None  # None for a placeholder.
    old: str


def import_item(target: Target, variable: str) -> Item | None:
    """The item that imports the target as this variable; None if no import can."""
    if target.module == "tf_slim" and "." in target.path:
        target = catalog.in_slim(target)
    item = Item.of(target.dotted, variable)
    can = catalog.is_importable(item.package) if target.module == TF else "." not in target.path
    return item if can or not item.package else None


class Bindings:
    def __init__(self, editor: Editor, around: Surroundings, steps: PendingEdits) -> None:
        self._editor, self._module, self._around, self._steps = editor, editor.module, around, steps
        self._targets: dict[str, Target | None] = {}
        self._dead_aliases: list[tuple[ast.Assign, str, str]] = []
        self.kept: set[str] = set()  # Variables that some use still goes through,
        self.bypassed: set[str] = set()  # and those that some use no longer does.

    def stays(self, qualified: str) -> bool:
        """Whether the name is left alone, whatever the tables offer.

        One that they lack may be newer than they are, unless the program is older.
        """
        dialect = self._around.dialect
        if qualified.startswith("tf_slim") or catalog.is_in_current_api_package(qualified):
            return True
        if qualified.startswith(catalog.ESTIMATOR):
            return ".contrib" not in qualified
        if catalog.lookup(qualified).is_gone:
            is_old = dialect is Dialect.TF1 or self._around.in_graph_mode
            return catalog.is_unlisted(qualified) or not (is_old or catalog.was_removed(qualified))
        return dialect is Dialect.TF2 and ".python.keras" in qualified

    def checkpoint_layer(self, public: str | None) -> Target | None:
        is_needed = self._around.has_saver and self._around.dialect is Dialect.TF1
        return successors.with_old_variable_names(public) if is_needed else None

    def target_of(self, qualified: str) -> Target | None:
        """What a variable that held this name will hold."""
        if qualified not in self._targets:
            self._targets[qualified] = self._find_target(qualified)
        return self._targets[qualified]

    def _find_target(self, qualified: str) -> Target | None:
        if self.stays(qualified):
            return Target(qualified)
        length, public, target, is_module = catalog.lookup(qualified)
        if public is not None and qualified.startswith(V1) and ".contrib" not in qualified:
            target = successors.in_v1(public)
        elif public is not None:
            dialect = self._around.dialect if rule_for(qualified) == TF_NAMES else Dialect.TF1
            target = successors.for_value(public, is_module, dialect)
        target = self.checkpoint_layer(public) or target
        return target and target.member(*qualified.split(".")[length:])

    def spell(self, target: Target, at: ast.AST) -> str:
        """An expression for the target at this node; imports what it needs."""
        imports = self._editor.imports
        if target.module == "builtins":
            return target.path
        if target.module == TF and f"{target.dotted}.".startswith(f"{V1}."):
            return imports.v1(at) + target.dotted.removeprefix(V1)
        old_modules = {} if target.module == TF else self._old_modules
        if target.module not in old_modules:
            target = catalog.through_slim(target)
        old = old_modules.get(target.module)
        variable = (old and imports.existing(old, at)) or imports.name_for(target.module, at)
        return target._replace(module=variable).dotted

    @cached_property
    def _old_modules(self) -> dict[str, str]:
        """For a new module, the contrib module that a variable holds in its place so far."""
        held = [*self._editor.imports.holders, *self._module.borrowed.values()]
        old = [name for name in held if name.startswith(f"{TF}.contrib")]
        # Of several variables that will hold tf-slim, the one that held slim reads best.
        old.sort(key=lambda name: (name.endswith(".slim"), name))
        return {t.module: name for name in old if (t := self.target_of(name)) and not t.path}

    def alias_of(self, value: ast.expr) -> tuple[ast.Assign, str] | None:
        """The statement and the variable, if the value is all that a variable is assigned."""
        match parent := self._module.tree.parents[value]:
            case ast.Assign([ast.Name(variable)]):
                return parent, variable
        return None

    def write(self, node: ast.expr, target: Target) -> None:
        """Spells a use afresh. An alias of a whole module, as for slim, becomes an import."""
        alias = None if target.path or target.module == TF else self.alias_of(node)
        if alias is None:
            self._editor.replace(node, self.spell(target, node))
        elif joins_imports(self._module, alias[0]):
            self._editor.statements.remove(alias[0])
            self._editor.imports.add(target.module, alias[1], alias[0])
        else:
            item = Item.of(target.module, alias[1])
            self._editor.statements.replace(alias[0], *import_lines([item]))

    def drop_alias_later(self, value: ast.expr, qualified: str) -> bool:
        """An alias of a module without successor goes if every use of it finds another way."""
        if alias := self.alias_of(value):
            self._dead_aliases.append((*alias, qualified))
        return alias is not None

    def plan(self) -> None:
        """Plans the imports and dead aliases, once `kept` and `bypassed` are complete."""
        for statement, variable, old in self._dead_aliases:
            is_needed = variable in self.kept or variable in self._around.exported
            rule = NO_SUCCESSOR if is_needed else rule_for(old)
            self._steps.add(rule, self._retire_alias, statement, old, is_needed)
        for alias in self._module.tree.nodes(ast.alias):
            old = self._module.import_target(alias)
            if catalog.is_tensorflow(old) and (new := self._successors(alias, old)) is not None:
                rule = rule_for(old) if all(binding.target for binding in new) else NO_SUCCESSOR
                self._steps.add(rule, self._replace_item, alias, old, new)

    def _successors(self, alias: ast.alias, old: str) -> list[_Binding] | None:
        """What takes the place of one imported item; None if it stays."""
        variable, exported = bound_name(alias), self._around.exported
        if variable == "*":
            return self._star_successors(old[:-2])
        target = self.target_of(old)
        if target is None and is_guarded(self._module, alias):
            return None
        statement = self._module.tree.parents[alias]
        is_same = target is not None and target.dotted == old
        is_public = target is not None and target.module == TF
        if isinstance(statement, ast.Import) and not alias.asname:
            if is_same and (not is_public or catalog.is_importable(old)):
                return None
            is_used = variable in self.kept or variable in self.bypassed
            return [_Binding(variable, Target(variable), old)] if is_used else []
        if variable not in self.kept and variable not in exported:
            if target is None and (catalog.lookup(old).is_module or "*" not in exported):
                return []
            is_stale = variable in self.bypassed and "*" not in exported
            is_shim = target is not None and target.module.startswith(SHIM)
            if is_stale and (is_shim or (is_same and rule_for(old) != TF_NAMES)):
                return []
        if is_same and (not is_public or self._still_imports(statement, old)):
            return None
        return [_Binding(variable, target, old)]

    def _still_imports(self, statement: ast.AST, public: str) -> bool:
        if self._around.dialect is Dialect.TF2 and "rnn_cell" not in public:
            return True
        module = public if isinstance(statement, ast.Import) else public.rpartition(".")[0]
        return catalog.is_importable(module)

    def _star_successors(self, package: str) -> list[_Binding] | None:
        """The star moves to the closest module; names that it no longer brings follow by name."""
        home = self.target_of(package)
        if home and home.module == TF and self._around.dialect is Dialect.TF1:
            home = successors.in_v1(catalog.public_name(package))
        home = home if home and import_item(home.member("*"), "*") else None
        named = list(self._no_longer_brought(package, home))
        is_same = home is not None and home.dotted == package
        if is_same and all(new.target and new.target.dotted == new.old for new in named):
            return None
        return [_Binding("*", home.member("*"), f"{package}.*"), *named] if home else named

    def _no_longer_brought(self, package: str, home: Target | None) -> Iterator[_Binding]:
        for name in sorted({use.partition(".")[0] for use in unbound_names(self._module)}):
            old = f"{package}.{name}"
            entry = catalog.lookup(old)
            if name.startswith("_") or entry.is_gone or not (target := self.target_of(old)):
                continue
            kept = successors.in_v1(entry.public) if entry.public else target
            is_brought = home and home.member(name).dotted in (target.dotted, kept.dotted)
            if entry.is_module or not is_brought:
                yield _Binding(name, kept, old)

    def _replace_item(self, alias: ast.alias, old: str, new: list[_Binding]) -> None:
        editor, statement = self._editor, self._module.tree.statement(alias)
        items: list[Item | str] = []
        for variable, target, name in new:
            if target is None:
                items += editor.imports.assign(
                    alias, variable, placeholder(editor, name, statement)
                )
                # Each use of a missing module is reported by itself.
                if catalog.lookup(name).is_module and variable in self.kept:
                    note_rename(editor, statement, name, "a placeholder")
                else:
                    report_missing(editor, name, statement)
                continue
            if item := import_item(target, variable):
                items.append(item)
            else:
                items += editor.imports.assign(alias, variable, self.spell(target, statement))
            note_rename(editor, statement, name, name if target == Target(TF) else target.dotted)
        editor.imports.replace(alias, *items)
        if not new:
            self._note_unneeded(statement, old)

    def _retire_alias(self, statement: ast.Assign, old: str, is_needed: bool) -> None:
        if is_needed:
            self._editor.replace(statement.value, placeholder(self._editor, old, statement))
            note_rename(self._editor, statement, old, "a placeholder")
        else:
            self._editor.statements.remove(statement)
            self._note_unneeded(statement, old)

    def _note_unneeded(self, statement: ast.stmt, old: str) -> None:
        self._editor.report(statement, Status.CONVERTED, f"{short(old)} is no longer needed.")
