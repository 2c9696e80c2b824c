"""Moves a library's names by its generated table and a rule's own entries, and reports the lost."""

import ast
import json
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path

from tfmigrate.codemods.analysis.guards import is_guarded
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import move_names

_LOST = ""
_USUAL_FIX = "Look for its successor in the release notes of that library."


@cache
def generated(library: str) -> dict[str, str]:
    """The successor of each old name, and under `module.*` that of a whole module.

    A name that could be taken for gone, and is not, is its own successor.
    """
    path = Path(__file__).parent / "tables" / f"{library}.json"
    table = json.loads(path.read_text(encoding="ascii")) if path.exists() else {}
    return {
        f"{home}.{name}": successor and f"{successor}:{name.strip('*')}"
        for home, groups in table.items()
        for successor, names in groups.items()
        for name in names.split()
    }


def _prefixes(qualified: str) -> Iterator[str]:
    """`a.b.c`, `a.b`, `a`."""
    while qualified:
        yield qualified
        qualified = qualified.rpartition(".")[0]


def _library(qualified: str) -> str:
    return qualified.partition(".")[0]


class Successors:
    def __init__(
        self, moves: Mapping[str, str], fixes: Mapping[str, str], also: Collection[str] = ()
    ) -> None:
        """`moves` answers as `Moves` does; `fixes` has advice for names without a successor.

        `also` names the libraries that have only a generated table.
        """
        self.moves, self._fixes = moves, fixes
        self._libraries = set(map(_library, (*moves, *fixes, *also)))

    def concerns(self, qualified: str) -> bool:
        return self._listed(qualified) is not None

    def convert(self, editor: Editor, own: Collection[str] = ()) -> None:
        """`own` has the tree's modules that hide a library of the same name."""
        module = editor.module
        uses: list[tuple[ast.AST, str]] = [
            *((alias, module.import_target(alias)) for alias in module.tree.nodes(ast.alias)),
            *module.references,
        ]
        staying: set[str] = set()  # Modules that cannot move, since one of their names does not.
        for node, qualified in uses:
            listed = None if _library(qualified) in own else self._listed(qualified)
            if listed and self._is_unmoved(listed):
                staying.update(_prefixes(listed))
            elif listed and (lost := self._lost(qualified, listed)):
                if lost not in staying and not _has_fallback(module, node):
                    fix = self._fixes.get(lost, _USUAL_FIX)
                    editor.report(node, Status.LEFT, f"`{lost}` no longer exists.", fix)
                staying.update(_prefixes(lost))

        def moves(qualified: str) -> str | None:
            name = qualified.removesuffix(".*")
            # `import scipy.optimize.nnls` means the old module, whatever has taken its name.
            is_other = name != qualified and self._is_unmoved(name)
            is_staying = name in staying and not (is_other or self._is_in_shim(name))
            return (
                None if is_staying or _library(name) in own else self._successor(qualified) or None
            )

        for node, old in move_names(editor, moves):
            editor.report(node, Status.CONVERTED, f"Replaced `{old}`.")

    def _successor(self, qualified: str) -> str | None:
        """None for a name that is not listed."""
        library, name = _library(qualified), qualified.removesuffix(".*")
        if name in self._fixes or name in self.moves:
            return self.moves.get(name, _LOST)
        # A module that the shim replaces takes its names along.
        if library not in self._libraries or self._is_in_shim(qualified.rpartition(".")[0]):
            return None
        return generated(library).get(qualified, generated(library).get(f"{qualified}.*"))

    def _is_in_shim(self, name: str) -> bool:
        return self.moves.get(name, "").startswith("tfmigrate_compat")

    def _is_unmoved(self, name: str) -> bool:
        return (self._successor(name) or "").replace(":", ".") == name

    def _listed(self, qualified: str) -> str | None:
        """The longest part of a dotted name that is listed."""
        names = _prefixes(qualified) if _library(qualified) in self._libraries else ()
        return next((name for name in names if self._successor(name) is not None), None)

    def _lost(self, qualified: str, listed: str) -> str | None:
        """The part of a dotted name that has no successor."""
        successor = self._successor(listed)
        if not successor:
            return listed.removesuffix(".*")
        # A generated table lists all that can still be had of a module that has moved.
        is_left_behind = successor.endswith(":") and listed not in (qualified, *self.moves)
        return qualified if is_left_behind else None


def _has_fallback(module: Module, node: ast.AST) -> bool:
    is_handler = any(isinstance(outer, ast.ExceptHandler) for outer in module.tree.ancestors(node))
    return is_guarded(module, node) or (is_handler and isinstance(node, ast.alias))
