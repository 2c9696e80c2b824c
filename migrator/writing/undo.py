"""Take files back through every recorded run, as far as that loses no edit."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from glob import escape
from pathlib import Path

from tfmigrate.errors import CommandError
from tfmigrate.layout import FORWARDER, SHIM, STORE, holds_user_code, real, walk
from tfmigrate.writing import journal
from tfmigrate.writing.atomic import current_bytes, link_again, replace_all, temporary_for
from tfmigrate.writing.in_place import remove_empty_shim_folders
from tfmigrate.writing.journal import FileRecord


@dataclass
class Undone:
    restored: list[Path] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    edited: list[Path] = field(default_factory=list)  # Not back at their first state.
    still_rewritten: int = 0  # Files outside the given paths.
    shim_users: list[Path] = field(default_factory=list)  # For whose sake the shim stays.


def undo(paths: Sequence[Path]) -> Undone:
    targets = {real(path) for path in paths}
    runs = {run: journal.steps_of(run) for run in runs_around(targets)}
    history: dict[Path, list[FileRecord]] = defaultdict(list)
    for steps in runs.values():
        for step in steps:
            history[step.path].append(step)
    chosen = {path for path in history if not targets.isdisjoint([path, *path.parents])}
    if not chosen:
        for target in targets:
            journal.tidy(target)
        raise CommandError(f"nothing to undo: no {STORE} folder records a change to these files")

    outcome = Undone()
    touched = {step.run.parent for path in chosen for step in history[path]}
    related = {path for path, steps in history.items() if steps[-1].run.parent in touched}
    shim = {path for path in related if history[path][0].is_shim}
    # The user's files go back first, so that none imports a shim that is gone.
    _revert({path: history[path] for path in sorted(chosen - shim)}, outcome)
    outcome.still_rewritten = len(related - chosen - shim)
    if shim:
        # Copies and new scripts are in no record.
        unrecorded = {file for store in touched for file in _code_in(store.parent)} - history.keys()
        others = (related - chosen - shim) | set(outcome.edited) | unrecorded
        outcome.shim_users = sorted(filter(_uses_shim, others))
    if not outcome.shim_users:
        _revert({path: history[path] for path in sorted(shim)}, outcome)
        remove_empty_shim_folders(path for path in shim if real(path) == path)

    remaining = {step for steps in history.values() for step in steps}
    for run, steps in reversed(runs.items()):
        if (kept := [step for step in steps if step in remaining]) != steps:
            journal.keep_only(run, kept)
    return outcome


def runs_around(targets: set[Path]) -> list[Path]:
    """Oldest first. A rewrite of a part, or of a larger whole, has a store of its own."""
    projects = {folder for target in targets for folder in (target, *target.parents)}
    for target in targets:
        entries = walk(target, holds_user_code)
        projects |= {Path(entry).parent for entry in entries if entry.name == STORE}
    return sorted((r for p in projects for r in journal.runs_in(p)), key=journal.run_number)


def _code_in(project: Path) -> Iterator[Path]:
    files = (entry for entry in walk(project, holds_user_code) if entry.name != FORWARDER)
    return (
        Path(f)
        for f in files
        if f.name.endswith((".py", ".ipynb")) and f.is_file(follow_symlinks=False)
    )


def _uses_shim(path: Path) -> bool:
    return SHIM.encode() in (current_bytes(path) or b"")


def _revert(history: Mapping[Path, list[FileRecord]], outcome: Undone) -> None:
    """Restore these files, and drop from each list the steps that are thereby undone."""
    goals = {}
    for path, steps in history.items():
        is_plain = real(path) == path and (path.is_file() or not path.exists())
        if is_plain:
            temporary_for(path).unlink(missing_ok=True)
            if goal := _earliest_reachable(path, steps):
                goals[path] = goal
        if steps:
            outcome.edited.append(path)

    by_run = defaultdict(list)
    for step in goals.values():
        by_run[step.run].append(step)
    originals: dict[str, bytes] = {}
    for run, steps in by_run.items():
        originals |= journal.originals_of(run, steps)
    restored = {path: originals[step.before] for path, step in goals.items() if step.before}
    missing = [path for path in restored if not path.exists()]
    replace_all(restored)
    for path in missing:
        os.chmod(path, goals[path].mode or 0o644)
    for path in restored:
        if other := goals[path].link:
            link_again(path, other)
    outcome.restored += restored
    for path in sorted(goals.keys() - restored.keys()):
        _remove(path)
        outcome.removed.append(path)


def _earliest_reachable(path: Path, steps: list[FileRecord]) -> FileRecord | None:
    """Pop the steps that can be undone. Returns the one whose original the file should get."""
    data = current_bytes(path)
    state = now = None if data is None else journal.digest(data)
    goal = None
    # A step may never have been carried out, or have been undone already, by a killed run.
    while places := [
        index for index, step in enumerate(steps) if state in (step.before, step.after)
    ] or ([len(steps) - 1] if state is None and steps else []):
        goal = steps[places[0]]
        state = goal.before
        del steps[places[0] :]
    return goal if state != now else None


def _remove(path: Path) -> None:
    """Remove an added module, and the bytecode that running it has left."""
    path.unlink()
    cache = path.parent / "__pycache__"
    if real(cache) == cache:
        with suppress(OSError):
            for compiled in cache.glob(f"{escape(path.stem)}.*.pyc"):
                compiled.unlink()
            cache.rmdir()
