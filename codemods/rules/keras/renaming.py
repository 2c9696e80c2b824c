"""Points a file's imports and uses of standalone Keras at their successors."""

import ast

from tfmigrate.codemods.analysis.apis.catalog import V1
from tfmigrate.codemods.analysis.apis.old_keras import (
    SUCCESSOR,
    OldName,
    is_standalone,
    members,
    old_name,
)
from tfmigrate.codemods.analysis.guards import is_guarded
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import Item
from tfmigrate.codemods.syntax.scopes import bound_name
from tfmigrate.codemods.syntax.tree import position

_REMOVED = "tfmigrate_compat.removed"
_FIX = "Copy its code from the Keras that you used into your project, or remove this use."


class KerasRenaming:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._module = editor, editor.module

    def run(self) -> None:
        module = self._module
        for node, qualified in module.references:
            if is_standalone(qualified):
                self._respell(node, old_name(qualified))
        for alias in module.tree.nodes(ast.alias):
            if is_standalone(old := module.import_target(alias)):
                self._editor.imports.replace(alias, *self._items(alias, old))
                self._editor.report(alias, Status.CONVERTED, f"Replaced `{old}`.")

    def _items(self, alias: ast.alias, old: str) -> list[Item | str]:
        statement, variable = self._module.tree.parents[alias], bound_name(alias)
        name = old_name(old)
        if alias.name == "*":
            return self._starred(name.module) if not name.name else [self._lost(alias, name, "_")]
        if isinstance(statement, ast.Import) and not alias.asname:
            is_repeated = any(
                isinstance(other, ast.alias)
                and self._module.tree.block(self._module.tree.statement(other))
                is self._module.tree.block(statement)
                and position(other) < position(alias)
                for other in self._module.scopes.bindings(variable, alias)
            )
            return [] if is_repeated else [Item("", old_name(variable).home, variable)]
        is_module_import = isinstance(statement, ast.Import) and not name.name
        new = name.successor if name.dotted == old else None
        if new is None and is_guarded(self._module, alias):  # It fails, and the fallback runs.
            new = f"{name.home}.{old.removeprefix(name.module + '.')}"
        if new is None:
            return [self._lost(alias, name, variable)]
        return [Item("", new, variable) if is_module_import else Item.of(new, variable)]

    def _starred(self, old: str) -> list[Item | str]:
        """The star of a larger module could hide the program's own names, so these are listed."""
        home = OldName(old, "").home
        mentioned = {node.id for node in self._module.tree.nodes(ast.Name)}
        names = [OldName(old, name) for name in sorted(members(old) & mentioned) if name[0] != "_"]
        places = {name.name: place for name in names if (place := name.successor)}
        if "tf" in places and not self._module.scopes.is_bound("tf"):  # Some stars brought it.
            return [Item(home, "*"), Item("", V1, "tf")]
        if home == f"tf_{old}" or self._editor.imports.are_shared:
            others = (
                Item.of(p, name)
                for name, p in places.items()
                if OldName(old, name).is_among("absent")
            )
            return [Item(home, "*"), *others]
        return [Item.of(place, name) for name, place in places.items() if name != "tf"]

    def _lost(self, alias: ast.alias, name: OldName, variable: str) -> str:
        self._report_lost(alias, name)
        removed = self._editor.imports.name_for(_REMOVED, alias)
        return f"{variable} = {removed}.name({self._editor.string(f'tf_{name.dotted}', alias)})"

    def _report_lost(self, node: ast.AST, name: OldName) -> None:
        message = f"`{name.dotted}` has no successor in tf-keras; the code that uses it fails."
        self._editor.report(node, Status.LEFT, message, _FIX)

    def _respell(self, node: ast.expr, name: OldName) -> None:
        """A use stays if the variable that it starts with will lead to its successor."""
        chain = [node]  # `a.b.c`, `a.b`, `a`.
        while isinstance(chain[-1], ast.Attribute):
            chain.append(chain[-1].value)
        resolved = [(part, self._module.resolve(part) or "") for part in chain]
        holder, held = next(pair for pair in reversed(resolved) if is_standalone(pair[1]))
        leaf = next((part for part, meaning in resolved if meaning == name.dotted), holder)
        if leaf is holder or type(getattr(leaf, "ctx", None)) is not ast.Load:
            return
        if held == name.module and name.is_at_home:
            return
        new, start = name.successor, f"{old_name(held).home}."
        if new is None:
            if not is_guarded(self._module, node):
                self._report_lost(node, name)
        elif new != start + name.dotted.removeprefix(f"{held}."):
            self._write(leaf, holder, new, start, is_module=not name.name)
            self._editor.report(node, Status.CONVERTED, f"Replaced `{name.dotted}`.")

    def _write(
        self, leaf: ast.expr, holder: ast.expr, new: str, start: str, is_module: bool
    ) -> None:
        editor = self._editor
        if f"{new}.".startswith(start):
            editor.rewrite(leaf, "{}" + new.removeprefix(start[:-1]), holder)
        elif new.startswith(SUCCESSOR):
            editor.replace(
                leaf, editor.imports.name_for(SUCCESSOR, leaf) + new.removeprefix(SUCCESSOR)
            )
        else:
            home, _, last = (new, "", "") if is_module else new.rpartition(".")
            editor.replace(leaf, f"{editor.imports.name_for(home, leaf)}.{last}".rstrip("."))
