"""Runs one phase's file rules on one file. This may happen in a worker, and never raises."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tfmigrate.codemods.analysis.programs.outline import Outline, outline_of
from tfmigrate.codemods.engine.failures import blaming, file_failure
from tfmigrate.codemods.engine.interpreter import tuned_interpreter
from tfmigrate.codemods.engine.mapper import SourceJob
from tfmigrate.codemods.findings import Finding
from tfmigrate.codemods.formats.notebooks.notebook import Notebook
from tfmigrate.codemods.rules import rules_named
from tfmigrate.codemods.rules.rule import FileRule
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import parsed
from tfmigrate.codemods.syntax.parsing import check_compiles
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.wrapping import within_width


@dataclass(frozen=True)
class FileJob(SourceJob):
    borrowed: dict[str, str] = field(hash=False)
    is_star_imported: bool
    plans: dict[str, Any] = field(hash=False)  # For each rule to run, its entry in the survey.
    is_last: bool
    first: Source  # As it was read.
    notebook: Notebook | None


@dataclass
class FileDone:
    source: Source
    findings: list[Finding] = field(default_factory=list)
    outline: Outline | None = None  # If the file changed.
    text: str | None = None  # The whole file, after the last phase.
    failure: Finding | None = None


@tuned_interpreter()
def rewrite_file(job: FileJob) -> FileDone:
    done = FileDone(job.source)
    try:
        if job.plans:
            done.source, done.findings = _edited(job)
        if done.source is not job.source:
            done.outline = outline_of(parsed(done.source, *job.borrowed.items()))
        # A notebook's magics end with their line.
        if job.is_last and not job.notebook and done.source.text != job.first.text:
            done.source = within_width(job.first, done.source)
        if job.is_last:
            parsed.forget(job.source.path)
            done.text = _compiled_text(done.source, job.notebook)
    except Exception as error:
        done.failure = file_failure(done.source, "could not be rewritten", error)
        with suppress(RecursionError):
            try:
                _compiled_text(job.first, job.notebook)
            except SyntaxError as old_error:
                done.failure = file_failure(job.first, "does not compile", old_error)
    return done


def _edited(job: FileJob) -> tuple[Source, list[Finding]]:
    editor = Editor(parsed(job.source, *job.borrowed.items()), shares_imports=job.is_star_imported)
    for rule in rules_named(job.plans):
        assert isinstance(rule, FileRule)
        editor.rule = rule.name
        with blaming(rule.name):
            rule.run(editor, job.plans[rule.name])
    result = editor.result()
    editor.module.forget_analyses()
    return result, editor.findings


def _compiled_text(source: Source, notebook: Notebook | None) -> str:
    if notebook:
        return notebook.text_with(source)
    check_compiles(source.text, source.path)
    return source.text
