"""The projects that the given paths lie in."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfmigrate.errors import CommandError
from tfmigrate.layout import FORWARDER, SHIM, common_folder, real
from tfmigrate.reading.context import imported_roots

# How the names of files at the top of a project start.
_PROJECT_FILES = (".git", ".hg", "pyproject.", "setup.py", "requirements", "README", "LICENSE")


@dataclass(frozen=True)
class Workspace:
    targets: tuple[Path, ...]  # The files and folders to rewrite.
    projects: tuple[Path, ...]  # None lies in another. Each has its own shim and undo records.
    root: Path  # Holds all projects. The engine's paths start here.

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def project_of(self, path: Path) -> Path | None:
        return next((folder for folder in self.projects if path.is_relative_to(folder)), None)


def locate(paths: Sequence[Path]) -> Workspace:
    # A link to a file keeps its own place, so that it is judged like a link found in a folder.
    targets = [real(path) if path.is_dir() else real(path.parent) / path.name for path in paths]
    for target in targets:
        if SHIM in target.parts or target.name == FORWARDER:
            raise CommandError(
                f"{target} is part of the shim that tfmigrate added, not of your code"
            )
    folders = {target if target.is_dir() else target.parent for target in targets}
    found = set(map(_project_around, folders))
    root = common_folder(list(found))
    if looks_like_project(root):
        found = {root}
    return Workspace(tuple(sorted(set(targets))), _outermost(found), root)


def _outermost(paths: set[Path]) -> tuple[Path, ...]:
    return tuple(sorted(path for path in paths if paths.isdisjoint(path.parents)))


def _project_around(folder: Path) -> Path:
    """The folder itself, unless its code is imported from further up."""
    while folder != folder.parent and os.access(folder.parent, os.R_OK | os.W_OK):
        if not _is_part_of_parent(folder):
            break
        folder = folder.parent
    return folder


def _is_part_of_parent(folder: Path) -> bool:
    if os.path.isdir(folder / SHIM):
        return False
    if os.path.isfile(folder / FORWARDER):
        return any(os.path.isdir(parent / SHIM) for parent in folder.parents)
    if not folder.name.isidentifier():
        return False
    return _is_package(folder) or folder.name in _imported_in(folder.parent)


def _is_package(folder: Path) -> bool:
    """Many repositories have an `__init__.py` at their top that nothing uses."""
    if not os.path.isfile(folder / "__init__.py") or looks_like_project(folder):
        return False
    if os.path.isfile(folder.parent / "__init__.py"):
        return True
    names = {path.stem for path in folder.iterdir() if path.suffix == ".py" or path.is_dir()}
    imported = _imported_in(folder)
    if "." in imported or folder.name in imported - names:
        return True
    # Modules that import each other by bare names are run from inside the folder.
    has_modules = any(path.stem != "__init__" for path in folder.glob("*.py"))
    return has_modules and imported.isdisjoint(names)


def _imported_in(folder: Path) -> set[str]:
    return {word for module in folder.glob("*.py") for word in imported_roots(module)}


def looks_like_project(folder: Path) -> bool:
    return os.access(folder, os.R_OK) and any(
        name.startswith(_PROJECT_FILES) for name in os.listdir(folder)
    )
