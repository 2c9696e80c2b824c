"""The imports that the tree does not provide itself."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.shim_manifest import SHIM
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.formats.environment.distributions import DISTRIBUTIONS, FOR_NEW_PYTHON
from tfmigrate.codemods.formats.environment.standard_library import STANDARD_MODULES
from tfmigrate.codemods.formats.environment.unusable import UNUSABLE
from tfmigrate.codemods.syntax.module import Module

_CATCH_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_EXITS = {"exit", "quit", "_exit"}


class Site(NamedTuple):
    """Where a file imports a top module."""

    is_optional: bool  # The program goes on if the import fails.
    line: int


class OutsideImport(NamedTuple):
    module: str  # The top module, or as much of the name as tells its distribution.
    path: str
    site: Site


def import_sites(module: Module) -> dict[str, Site]:
    """A scan: for each top module, the first import that the file cannot do without, if any."""
    sites: dict[str, Site] = {}
    for alias in module.tree.nodes(ast.alias):
        top = module.import_target(alias).partition(".")[0]
        site = Site(_is_optional(module, alias), module.line(module.tree.parents[alias]))
        sites[top] = min(site, sites.get(top, site))
    return sites


def _is_optional(module: Module, node: ast.AST) -> bool:
    """Whether it is one of the choices of a `try` that survives a failed import."""
    for outer in module.tree.ancestors(node):
        if isinstance(outer, ast.FunctionDef | ast.AsyncFunctionDef):
            return False
        if isinstance(outer, ast.Try) and node not in outer.finalbody:
            handler = next(filter(_catches_import_errors, outer.handlers), None)
            if handler and not any(map(_gives_up, handler.body)):
                return True
        node = outer
    return False


def _catches_import_errors(handler: ast.ExceptHandler) -> bool:
    caught = (getattr(node, "id", "") for node in ast.walk(handler.type)) if handler.type else None
    return caught is None or not _CATCH_IMPORT_ERRORS.isdisjoint(caught)


def _gives_up(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
            return name in _EXITS
    return isinstance(statement, ast.Raise)


def module_of(target: str) -> str:
    """`google.protobuf` for `google.protobuf.text_format`, and `cv2` for `cv2.imread`."""
    parts = target.split(".")
    names = (".".join(parts[:count]) for count in (3, 2))
    return next((name for name in names if name in DISTRIBUTIONS), parts[0])


class OutsideImports:
    def __init__(self, project: Project, other_paths: Iterable[str] = ()) -> None:
        """`other_paths` are files of the tree that the project lacks, as unparsable ones."""
        self._project = project
        self._sites = project.scanned(import_sites)
        self._paths = {*project.sources, *other_paths}
        self._names: set[str] = set()  # Of every file and folder.
        self._homes: dict[str, set[str]] = defaultdict(set)  # The folders that hold each module.
        for path in self._paths:
            self._names.update(part.partition(".")[0] for part in path.split("/"))
            if path.endswith((".py", ".pyx")):
                home, _, name = path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")
                self._homes[name].add(home)

    @kept
    def of(self, path: str) -> list[OutsideImport]:
        """Those of the file as it is now. What a rule added stands at line 1."""
        targets = self._project.outlines[path].imports
        modules = {module_of(target) for target in targets if self._is_outside(path, target)}
        sites = (self._sites[path].get(name.partition(".")[0], Site(False, 1)) for name in modules)
        return sorted(OutsideImport(n, path, site) for n, site in zip(modules, sites, strict=True))

    def among(self, paths: Iterable[str]) -> Iterator[OutsideImport]:
        return (found for path in sorted(paths) for found in self.of(path))

    def _is_outside(self, path: str, target: str) -> bool:
        top = target.partition(".")[0]
        if module_of(target) in DISTRIBUTIONS or top in FOR_NEW_PYTHON or top in UNUSABLE:
            return not self._is_shadowed(path, target)
        return not (top in ("", SHIM) or top in STANDARD_MODULES or top in self._names)

    def _is_shadowed(self, path: str, target: str) -> bool:
        """Whether a module of the tree is meant. `nets/keras.py` hides no library from others."""
        place = self._project.graph.locate(path, target)
        if not place:
            return False
        if target.count(".") > len(place[1]):  # The tree has the inner module too.
            return True
        is_script, folder = not self._project.graph.importers[path], path.rpartition("/")[0]
        return any(
            f"{home}/__init__.py" not in self._paths or (is_script and home == folder)
            for home in self._homes[target.partition(".")[0]]
        )
