"""The files above the code that may pin its versions. They count even if they are not rewritten."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tfmigrate.codemods.formats.environment.setup_script import SETUP_SCRIPT
from tfmigrate.codemods.formats.pins import holds_pins
from tfmigrate.reading.workspace import Workspace, looks_like_project


def pin_files(modules: Iterable[Path], tree: Workspace) -> Iterator[Path]:
    above = {
        folder
        for parent in {module.parent for module in modules}
        for folder in (parent, *parent.parents)
    }
    for folder in sorted(filter(tree.project_of, above)):
        yield from _listed(folder)
    if tree.projects == (tree.root,):
        yield from _around(tree.root)


def _around(project: Path) -> list[Path]:
    """The nearest ones above a folder that is a part of a project, and not imported from there."""
    for inner, folder in zip([project, *project.parents], project.parents, strict=False):
        is_shared = folder == Path.home() or folder.stat().st_mode & 0o1000  # As /tmp is.
        if is_shared or looks_like_project(inner):
            break
        if found := _listed(folder):
            return found
    return []


def _listed(folder: Path) -> list[Path]:
    with suppress(OSError):
        names = (name for name in os.listdir(folder) if name == SETUP_SCRIPT or holds_pins(name))
        return sorted(folder / name for name in names if os.path.isfile(folder / name))
    return []
