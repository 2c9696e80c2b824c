"""`tfmigrate.rewrite`: texts in, texts and findings out. Nothing is read or written."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath, PurePosixPath
from posixpath import commonpath
from typing import TypeVar

from tfmigrate.codemods.analysis.programs.weighing import answers
from tfmigrate.codemods.engine.background import Knowledge, is_compiled
from tfmigrate.codemods.engine.rewrite import Rewrite, accepts, rewrite_sources
from tfmigrate.codemods.findings import Decision, Finding, PipelineReport, ProgramReport, exit_code
from tfmigrate.codemods.rules import selection
from tfmigrate.codemods.syntax.shebang import is_python_script, may_be_script
from tfmigrate.errors import FileProblem
from tfmigrate.layout import FORWARDER, SHIM
from tfmigrate.reading.discovery import file_error
from tfmigrate.reading.source_file import SourceFile, of_text
from tfmigrate.shim import modules
from tfmigrate.shim.folders import search_folders

P = TypeVar("P", bound=str | PurePath)


@dataclass(frozen=True)
class Result:
    """What `tfmigrate rewrite` would do to a tree."""

    files: dict[str, str]  # The new text of each file that changes or is added, by path.
    findings: list[Finding]
    pipelines: list[PipelineReport]
    requirements: list[str]  # Arguments for `pip install`.
    decisions: list[Decision]
    programs: list[ProgramReport]  # With `native`: those that use a Session, or did.

    @property
    def exit_code(self) -> int:
        """0 when nothing is left to do by hand, 1 when something is, and 2 after an error."""
        return exit_code(self.findings)


def rewrite(
    files: Mapping[P, str],
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    written_for: Collection[str] = (),
    native: bool = False,
    redraw: bool = False,
) -> Result:
    """Migrates the files of one project, given as texts by their paths from its top.

    `select` and `ignore` name rules, as the command's options do, and `written_for` is its
    `--from`. `native` and `redraw` are its options too. An unknown name is a ValueError.
    """
    texts = {PurePath(path).as_posix(): text for path, text in files.items()}
    compiled = frozenset(filter(is_compiled, texts))
    rules = selection(select, ignore, native, redraw)
    known = Knowledge(answers(written_for), {}, {}, compiled)
    sources: dict[str, SourceFile] = {}
    errors = []
    for path, text in texts.items():
        is_script = may_be_script(path) and is_python_script(text)
        if (is_script or accepts(path)) and {SHIM, FORWARDER}.isdisjoint(path.split("/")):
            try:
                sources[path] = of_text(path, text)
            except FileProblem as problem:
                errors.append(file_error(path, problem))
    done = rewrite_sources(
        {path: source.text for path, source in sources.items()}, rules, known=known
    )
    new = {path: sources[path].spelled(source) for path, source in done.changed.items()}
    for path, text in _shim_files(done):
        if path not in texts or (texts[path] != text and modules.is_unedited(texts[path])):
            new[path] = text
    findings = sorted([*errors, *done.findings])
    return Result(new, findings, done.pipelines, done.requirements, done.decisions, done.programs)


def _shim_files(done: Rewrite) -> Iterator[tuple[str, str]]:
    """The shim's modules that the code imports, and a forwarder wherever it may be looked for."""
    users = [path for path, outline in done.outlines.items() if modules.imported_by(outline)]
    if not users:
        return
    top = PurePosixPath(users[0]).parents[-1]
    if top.is_absolute():
        top = PurePosixPath(commonpath([PurePosixPath(path).parent for path in done.outlines]))
    for file, text in modules.texts_for(done.outlines.values()).items():
        yield str(top / SHIM / file), modules.stamped(text)
    for folder in sorted(search_folders(users, done.graph, done.outlines)):
        if top in folder.parents:
            forwarder = modules.forwarder(folder.relative_to(top))
            yield str(folder / FORWARDER), modules.stamped(forwarder)
