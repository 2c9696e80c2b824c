"""`--out`: write the migrated tree, data and all, to a new folder."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from tfmigrate.errors import CommandError
from tfmigrate.layout import FORWARDER, SHIM, is_foreign, real, walk
from tfmigrate.plan import Plan
from tfmigrate.writing.atomic import link_again, replace_all
from tfmigrate.writing.hard_links import Inode, shared_inode


def write_copy(plan: Plan, out: Path) -> None:
    root = plan.tree.root
    contents = {change.path: change.after for change in plan.changes}
    paths = sorted(set(_paths_to_copy(plan, out)))
    copied = set(paths)
    first_copies: dict[Inode, Path] = {}
    try:
        out.mkdir(parents=True, exist_ok=True)
        for path in paths:
            copy = out / path.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink():
                # A link into the tree must lead to the migrated copy, and any other to its target.
                target = real(path)
                inside = target in copied
                copy.symlink_to(os.path.relpath(target, path.parent) if inside else target)
            elif path.is_dir():
                copy.mkdir(exist_ok=True)
            elif path.is_file():
                shutil.copy2(path, copy)
                if path in contents and (inode := shared_inode(path)):
                    link_again(copy, first_copies.setdefault(inode, copy))
        replace_all({out / path.relative_to(root): data for path, data in contents.items()})
    except OSError as error:
        raise CommandError(f"the copy in {out} is incomplete: {error}") from error


def _paths_to_copy(plan: Plan, out: Path) -> Iterator[Path]:
    """The targets, and the modules and the shim that they share a program with."""

    def wanted(path: Path) -> bool:
        return path != out and not is_foreign(path)

    def fail(error: OSError) -> None:
        raise CommandError(f"{error.filename} cannot be copied: {error.strerror}")

    modules = [plan.tree.root / name for name in plan.inputs.files]
    folders = {
        folder for path in modules for folder in path.parents if plan.tree.project_of(folder)
    }
    beside = [folder / name for folder in folders for name in (SHIM, FORWARDER, "__init__.py")]
    yield from modules
    for top in [*plan.tree.targets, *filter(os.path.lexists, beside)]:
        yield top
        if not top.is_symlink() and top.is_dir():
            yield from filter(wanted, map(Path, walk(top, wanted, fail)))
