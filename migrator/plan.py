"""Everything that a rewrite will do, worked out before anything is shown or written."""

import os
from collections.abc import Collection
from dataclasses import dataclass

from tfmigrate.change import Change
from tfmigrate.codemods.engine.background import Knowledge
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.rewrite import Rewrite, rewrite_sources
from tfmigrate.codemods.findings import Finding, PipelineId, Status, exit_code
from tfmigrate.errors import CommandError, FileProblem
from tfmigrate.layout import STORE
from tfmigrate.reading.discovery import FILE_RULE, Inputs, file_error
from tfmigrate.reading.workspace import Workspace
from tfmigrate.shim.placement import place
from tfmigrate.writing.hard_links import parted


@dataclass(frozen=True)
class Plan:
    tree: Workspace
    inputs: Inputs
    changes: list[Change]  # The shim comes first, so that no written file imports a missing one.
    findings: list[Finding]
    rewrite: Rewrite

    @property
    def exit_code(self) -> int:
        return exit_code(self.findings)


def make_plan(
    tree: Workspace,
    inputs: Inputs,
    rules: Collection[str] | None = None,
    mapper: Mapper = IN_PROCESS,
    in_place: bool = True,
    skipped: Collection[PipelineId] = (),
    known: Knowledge | None = None,
) -> Plan:
    findings, fixed = list(inputs.findings), set(inputs.read_only)
    while True:
        result = rewrite_sources(inputs.texts, rules, mapper, fixed, skipped, known)
        changes, errors = _encode(tree, inputs, result, in_place)
        if not errors:
            break
        # Other files' edits may rely on these, so the engine plans again without them.
        findings += errors
        fixed |= {error.path for error in errors}

    shim, shim_findings = place(tree, inputs, result)
    if in_place:
        _require_places(tree, shim, changes)
        findings += _parted_links(tree, changes)
    findings = sorted([*findings, *result.findings, *shim_findings])
    return Plan(tree, inputs, [*shim, *changes], findings, result)


def _encode(
    tree: Workspace, inputs: Inputs, result: Rewrite, in_place: bool
) -> tuple[list[Change], list[Finding]]:
    changes, errors = [], []
    for name, source in sorted(result.changed.items()):
        file, path = inputs.files[name], tree.root / name
        try:
            if in_place and not os.access(path.parent, os.W_OK):
                raise FileProblem("lies in a folder that is read-only", "Allow it, or pass --out.")
            changes.append(Change(path, file.data, file.encode(source), file.encoding))
        except FileProblem as problem:
            errors.append(file_error(name, problem))
    return changes, errors


def _parted_links(tree: Workspace, changes: list[Change]) -> list[Finding]:
    message = "was a hard link to a file that does not get this text, and is now a file of its own"
    fix = "If the other name should change too, link it to this file again."
    paths = parted({change.path: change.after for change in changes})
    return [Finding(tree.name(path), 1, FILE_RULE, Status.CHANGED, message, fix) for path in paths]


def _require_places(tree: Workspace, shim: list[Change], rewritten: list[Change]) -> None:
    """Refuse here what would stop the writing, so that a dry run ends as the real run would."""
    projects = {tree.project_of(change.path) for change in (*shim, *rewritten)}
    stores = [project / STORE for project in projects if project]
    for folder in [*stores, *(change.path.parent for change in shim)]:
        existing = next(filter(os.path.lexists, [folder, *folder.parents]))
        if existing.is_symlink():
            raise CommandError(f"{existing} is a link, and nothing is written through links")
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            raise CommandError(f"cannot add files to {existing}; allow it, or pass --out")
