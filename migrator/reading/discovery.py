"""Find and read the files to rewrite, and those needed to understand them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from tfmigrate.codemods.engine.background import is_compiled
from tfmigrate.codemods.engine.rewrite import accepts, holds_code
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.syntax.shebang import is_python_script, may_be_script
from tfmigrate.errors import CommandError, FileProblem
from tfmigrate.layout import FORWARDER, holds_user_code, is_tensorflow_itself, real, walk
from tfmigrate.reading.context import context_of, imported_roots
from tfmigrate.reading.pin_files import pin_files
from tfmigrate.reading.source_file import SourceFile, read
from tfmigrate.reading.unversioned import Unversioned, holds_old_code
from tfmigrate.reading.workspace import Workspace

FILE_RULE = "file"  # Stands in a finding for the rule, where the file itself is the matter.
_SCRIPT_START = 4096  # Bytes; enough for a licence, a docstring and the imports.


@dataclass
class Inputs:
    files: dict[str, SourceFile] = field(default_factory=dict)
    read_only: set[str] = field(default_factory=set)
    pin_files: dict[str, SourceFile] = field(default_factory=dict)  # Others, read as evidence.
    links: dict[str, str] = field(default_factory=dict)  # To the file that each stands for.
    compiled: set[str] = field(default_factory=set)  # Only their names count.
    findings: list[Finding] = field(default_factory=list)

    @property
    def texts(self) -> dict[str, str]:
        return {name: file.text for name, file in self.files.items()}


def file_error(name: str, problem: FileProblem) -> Finding:
    return Finding(name, problem.line, FILE_RULE, Status.ERROR, problem.message, problem.fix)


def gather(tree: Workspace, excludes: Sequence[str]) -> Inputs:
    return _Search(tree, excludes).run()


def _is_script(path: Path) -> bool:
    """Whether it is a command without `.py`, written in Python."""
    if may_be_script(path.name):
        with suppress(OSError), path.open("rb") as file:
            return is_python_script(file.read(_SCRIPT_START).decode("latin-1"))
    return False


class _Search:
    def __init__(self, tree: Workspace, excludes: Sequence[str]) -> None:
        self._tree = tree
        self._patterns = [pattern.removeprefix("./").rstrip("/") for pattern in excludes]
        self._excluded_paths = {real(Path(pattern)) for pattern in excludes}
        self._inputs = Inputs()
        self._left: dict[Path, str] = {}  # What git would not show, with the reason.

    def run(self) -> Inputs:
        tree, inputs = self._tree, self._inputs
        found = {path for target in tree.targets for path in self._candidates(target)}
        links = set(filter(os.path.islink, found))
        for path in sorted(found - links):
            try:
                inputs.files[tree.name(path)] = read(path)
            except FileProblem as problem:
                inputs.findings.append(file_error(tree.name(path), problem))
        for path in self._left.keys() - set(tree.targets):
            self._note_left(path, found)
        for link in links:
            self._note_link(link)
        modules = {path for path in found if holds_code(path.name) and os.path.isfile(path)}
        context = links & modules
        for project in tree.projects:
            if self._patterns or self._left or project not in tree.targets:
                context |= context_of([p for p in modules if p.is_relative_to(project)], project)
        for path in context:
            with suppress(FileProblem):
                inputs.files[tree.name(path)] = read(path)
                inputs.read_only.add(tree.name(path))
        for path in pin_files(modules | context, tree) if modules else ():
            name = Path(os.path.relpath(path, tree.root)).as_posix()
            with suppress(FileProblem):
                if name not in inputs.files:
                    inputs.pin_files[name] = read(path)
        return inputs

    def _candidates(self, target: Path) -> Iterator[Path]:
        if not target.is_dir():
            if not (target.is_file() and (accepts(target.name) or _is_script(target))):
                raise CommandError(
                    f"{target} is not a Python file, a notebook or a requirements file"
                )
            if not self._is_excluded(target):
                yield target
                if self._tree.project_of(real(target)):
                    yield real(target)
            return
        if is_tensorflow_itself(target):
            raise CommandError(f"{target} is TensorFlow itself; name the programs that use it")
        unversioned = Unversioned(target)

        def is_taken(path: Path) -> bool:
            if self._is_excluded(path):
                return False
            if reason := unversioned.reason(path):
                self._left[path] = reason
            return not reason

        def enters(folder: Path) -> bool:
            return holds_user_code(folder) and is_taken(folder)

        for entry in walk(target, enters, self._note_unreadable):
            if accepts(entry.name):
                # Hidden files include the binary "._x.py" that macOS leaves in archives.
                wanted = entry.name != FORWARDER and not entry.name.startswith(".")
                # The listing knows a plain file even where it cannot be opened, which is an error.
                wanted = wanted and (entry.is_file(follow_symlinks=False) or os.path.isfile(entry))
            elif entry.is_file(follow_symlinks=False):
                wanted = may_be_script(entry.name) and _is_script(Path(entry))
                if is_compiled(entry.name):
                    self._inputs.compiled.add(self._tree.name(Path(entry)))
            else:
                wanted = entry.is_symlink() and os.path.isdir(entry)
                wanted = wanted and holds_user_code(Path(entry))
            if wanted and is_taken(Path(entry)):
                yield Path(entry)

    def _is_excluded(self, path: Path) -> bool:
        """A pattern matches a run of whole names anywhere in the path, or is itself the path."""
        if not self._patterns:
            return False
        name = f"/{self._tree.name(path)}/"
        return not self._excluded_paths.isdisjoint([path, *path.parents]) or any(
            fnmatchcase(name, f"*/{pattern.removeprefix('**/')}/*") for pattern in self._patterns
        )

    def _note_unreadable(self, error: OSError) -> None:
        problem = FileProblem(f"cannot be read: {error.strerror}", "Allow it, or pass --exclude.")
        self._inputs.findings.append(file_error(self._tree.name(Path(error.filename)), problem))

    def _note_left(self, path: Path, found: set[Path]) -> None:
        inside = map(Path, walk(path, holds_user_code)) if path.is_dir() else [path]
        modules = (p for p in inside if p.suffix == ".py" and p not in found)
        if holds_old_code(module for module in modules if not self._is_excluded(module)):
            message = f"holds TensorFlow 1 code, but {self._left[path]}, and was not rewritten"
            fix = "Name it as a PATH too, or pass --exclude for it."
            finding = Finding(self._tree.name(path), 1, FILE_RULE, Status.LEFT, message, fix)
            self._inputs.findings.append(finding)

    def _note_link(self, link: Path) -> None:
        tree, target = self._tree, real(link)
        if tree.project_of(target):
            self._inputs.links[tree.name(link)] = tree.name(target)
            return
        modules = target.glob("*.py") if target.is_dir() else [target]
        if any("tensorflow" in imported_roots(module) for module in modules):
            message = f"is a link out of the tree, to {target}, and was not rewritten"
            fix = "Rewrite it where it is, then pass --exclude for the link."
            finding = Finding(tree.name(link), 1, FILE_RULE, Status.LEFT, message, fix)
            self._inputs.findings.append(finding)
