"""Moves a library's names by its generated table and a rule's own entries, and reports the rest."""

import ast
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tfmigrate.codemods.analysis.guards import is_guarded
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.moved_names import move_names
from tfmigrate.codemods.syntax.editor import Editor

_GONE = ""
_TABLES = ("numpy", "scipy", "skimage", "sklearn")
_USUAL_FIX = "Look for its successor in the release notes of that library."


@cache
def _table(library: str) -> dict[str, dict[str, str]]:
    text = (Path(__file__).parent / "tables" / f"{library}.json").read_text(encoding="ascii")
    table: dict[str, dict[str, str]] = json.loads(text)
    return table


@cache
def _generated(qualified: str) -> str | None:
    library = qualified.partition(".")[0]
    if library not in _TABLES:
        return None
    package, _, last = qualified.rpartition(".")
    for home, member in ((qualified, "*"), (package, last)):
        for successor, names in _table(library).get(home, {}).items():
            if f" {member} " in f" {names} ":
                return successor and f"{successor}:{member.strip('*')}"
    return None


def _prefixes(qualified: str) -> Iterator[str]:
    """`a.b.c`, `a.b`, `a`."""
    while qualified:
        yield qualified
        qualified = qualified.rpartition(".")[0]


@dataclass(frozen=True)
class Places:
    roots: frozenset[str]  # Top-level packages.
    moves: Mapping[str, str]  # As `moved_names.Moves` answers.
    fixes: Mapping[str, str]  # For names without a successor.

    def place(self, qualified: str) -> str | None:
        """None for a name that is still there, and empty for one without a successor."""
        if qualified.partition(".")[0] not in self.roots:
            return None
        if qualified in self.fixes:
            return _GONE
        # A module that the shim replaces takes its names along.
        is_shimmed = "tfmigrate_compat" in self.moves.get(qualified.rpartition(".")[0], "")
        return self.moves.get(qualified) or (None if is_shimmed else _generated(qualified))

    def concerns(self, qualified: str) -> bool:
        return qualified.partition(".")[0] in self.roots and self._known(qualified) is not None

    def _known(self, qualified: str) -> str | None:
        return next((name for name in _prefixes(qualified) if self.place(name) is not None), None)

    def _lost(self, qualified: str) -> str | None:
        """The part of a dotted name that has no successor."""
        name = qualified.removesuffix(".*")
        known = self._known(name)
        if known is None or known in self.moves:
            return None
        place = self.place(known) or ""
        is_unlisted = place.endswith(":") and name != known
        return qualified if is_unlisted else None if place else known

    def convert(self, editor: Editor, rule: str, keep_variables: bool) -> None:
        module = editor.module

        def has_fallback(node: ast.AST) -> bool:
            handled = any(isinstance(a, ast.ExceptHandler) for a in module.tree.ancestors(node))
            return is_guarded(module, node) or (handled and isinstance(node, ast.alias))

        uses: list[tuple[ast.AST, str]] = [
            *((alias, module.import_target(alias)) for alias in module.tree.nodes(ast.alias)),
            *module.references,
        ]
        staying: set[str] = set()  # Moving these would hide a lost name from the next run.
        for node, qualified in uses:
            if (lost := self._lost(qualified)) is None:
                continue
            is_new = lost not in staying
            staying.update(_prefixes(lost))
            if is_new and not has_fallback(node):
                fix = self.fixes.get(lost, _USUAL_FIX)
                editor.report(rule, node, Status.LEFT, f"`{lost}` no longer exists.", fix)

        def moves(qualified: str) -> str | None:
            is_staying = qualified in staying and "tfmigrate" not in self.moves.get(qualified, "")
            return None if is_staying else self.place(qualified) or None

        for node, old in move_names(editor, moves, keep_variables):
            editor.report(rule, node, Status.CONVERTED, f"Replaced `{old}`.")
