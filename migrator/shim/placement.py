"""One copy of the shim for a project, and a forwarding module wherever else it is looked for."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tfmigrate.change import Change
from tfmigrate.codemods.engine.rewrite import Rewrite
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.errors import CommandError, FileProblem
from tfmigrate.layout import FORWARDER, SHIM, real
from tfmigrate.reading.discovery import FILE_RULE, Inputs
from tfmigrate.reading.source_file import read
from tfmigrate.reading.workspace import Workspace
from tfmigrate.shim import modules
from tfmigrate.shim.folders import search_folders

_FORWARDS_TO = re.compile(rf'"((?:\.\./)+{SHIM})"')


def place(tree: Workspace, inputs: Inputs, rewrite: Rewrite) -> tuple[list[Change], list[Finding]]:
    """What to add or update, so that each file that is not only read finds the shim it imports."""
    links = {link: to for link, to in inputs.links.items() if to in rewrite.outlines}
    outlines = {path: rewrite.outlines[links.get(path, path)] for path in rewrite.outlines}
    bystanders = inputs.read_only - links.keys()
    users = [path for path in outlines.keys() - bystanders if modules.imported_by(outlines[path])]
    searched = search_folders(users, rewrite.graph, outlines)
    folders = {tree.root / folder for folder in searched}
    folders |= {tree.project_of(tree.root / path) or tree.root for path in users}

    wanted: dict[Path, str] = {}
    packages = set()
    inherited: set[str] = set()
    for folder in folders:
        if (project := tree.project_of(folder)) is None:
            continue
        earlier = _existing_package(folder)
        if earlier and earlier.is_relative_to(project):
            package = earlier
        else:
            package = project / SHIM
            inherited |= _known_files(earlier)  # Scripts outside this run may rely on them.
        packages.add(package)
        if package.parent != folder:
            wanted[folder / FORWARDER] = modules.forwarder(folder.relative_to(package.parent))
    in_use = (outlines[path] for path in rewrite.graph.programs_with(users))
    for file, text in modules.texts_for(in_use, inherited).items():
        wanted |= {package / file: text for package in packages}
    return _changes(tree, sorted(wanted.items()))


def _existing_package(folder: Path) -> Path | None:
    """The copy that an import from this folder already finds."""
    if os.path.isfile(folder / SHIM / "__init__.py"):
        return folder / SHIM
    try:
        forwarded = _FORWARDS_TO.search(read(folder / FORWARDER).text)
    except FileProblem:
        return None
    package = Path(os.path.normpath(folder / forwarded[1])) if forwarded else None
    return package if package and os.path.isfile(package / "__init__.py") else None


def _known_files(package: Path | None) -> set[str]:
    present = (p.relative_to(package).as_posix() for p in package.rglob("*.py")) if package else ()
    return {file for file in present if (modules.COMPAT / file).is_file()}


def _changes(
    tree: Workspace, wanted: Iterable[tuple[Path, str]]
) -> tuple[list[Change], list[Finding]]:
    changes, findings = [], []
    for path, body in wanted:
        name, text = tree.name(path), modules.stamped(body)
        try:
            old = read(path) if os.path.lexists(path) else None
        except FileProblem as problem:
            raise CommandError(f"the shim goes to {name}, which {problem.message}") from problem
        if old and old.text == text:
            continue
        if real(path) != path:
            raise CommandError(f"the shim goes to {name}, which is behind a link; remove the link")
        if old is None or modules.is_unedited(old.text):
            changes.append(Change(path, old.data if old else None, text.encode(), is_shim=True))
        elif old.text.partition("\n")[0] != text.partition("\n")[0]:
            message = (
                "differs from what tfmigrate would add here, and holds your edits, so it stays"
            )
            fix = "Move it away, run the rewrite again, and carry your edits over."
            findings.append(Finding(name, 1, FILE_RULE, Status.LEFT, message, fix))
    return changes, findings
