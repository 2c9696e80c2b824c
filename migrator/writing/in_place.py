"""Carry out a plan in the user's tree, having first stored what it replaces."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tfmigrate.change import Change
from tfmigrate.errors import CommandError
from tfmigrate.layout import SHIM
from tfmigrate.plan import Plan
from tfmigrate.writing import journal
from tfmigrate.writing.atomic import current_bytes, replace_all


def write_in_place(plan: Plan, decisions: Mapping[Path, bytes]) -> None:
    """`decisions` are files of the stores, which are written together with the code."""
    runs = []
    try:
        for project in plan.tree.projects:
            if changes := [
                change for change in plan.changes if change.path.is_relative_to(project)
            ]:
                runs.append(journal.record(project, changes))
        contents = {change.path: change.after for change in plan.changes}
        for file, data in decisions.items():
            contents |= journal.opened_store(file.parent.parent) | {file: data}
        replace_all(contents, check=lambda: _refuse_edited(plan.changes))
    except (OSError, CommandError, KeyboardInterrupt) as error:
        cause = getattr(error, "strerror", None) or str(error) or "interrupted"
        if any(current_bytes(change.path) == change.after for change in plan.changes):
            hint = "Only some files were written; `tfmigrate undo` restores them."
            raise CommandError(f"writing stopped: {cause}. {hint}") from error
        for run in runs:
            journal.keep_only(run, [])
        for project in plan.tree.projects:
            journal.tidy(project)
        remove_empty_shim_folders(change.path for change in plan.changes if change.is_shim)
        raise CommandError(f"writing failed: {cause}. No file was changed.") from error


def _refuse_edited(changes: Iterable[Change]) -> None:
    for change in changes:
        if current_bytes(change.path) != change.before:
            raise CommandError(f"{change.path} was edited during the run")


def remove_empty_shim_folders(files: Iterable[Path]) -> None:
    folders = {folder for file in files for folder in file.parents if SHIM in folder.parts}
    for folder in sorted(folders, reverse=True):
        for empty in (folder / "__pycache__", folder):
            with suppress(OSError):
                os.rmdir(empty)
