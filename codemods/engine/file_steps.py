"""What the engine does to one file. These steps may run in other processes, and never raise."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from tfmigrate.codemods.analysis.outline import Outline, outline_of
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.formats.notebooks.notebook import Notebook, is_notebook
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule import ModuleRule
from tfmigrate.codemods.rules.rule_kinds import ReadingRule
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import parsed
from tfmigrate.codemods.syntax.parsing import (
    MAX_NESTING,
    TOO_DEEP,
    check_compiles,
    check_nesting,
    parse,
)
from tfmigrate.codemods.syntax.source import Source

_FRAMES_PER_LEVEL = 12  # libcst's visitors take several frames for each level of a tree.


@contextmanager
def tuned_interpreter() -> Iterator[None]:
    """Room to recurse to the limit of nesting, and no collector scanning the syntax trees."""
    limit, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(limit, MAX_NESTING * _FRAMES_PER_LEVEL))
    gc.set_threshold(200_000, 50, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setrecursionlimit(limit)


@dataclass(frozen=True)
class ReadJob:
    source: Source
    rules: frozenset[str]

    @property
    def size(self) -> int:
        return len(self.source.text)


@dataclass
class Read:
    path: str
    source: Source | None = None  # Python 3; None if the file holds none.
    outline: Outline | None = None
    notebook: Notebook | None = None
    scans: dict[str, Any] = field(default_factory=dict)  # By the name of the rule.
    repairs: list[Finding] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)  # Their lines count in the raw file.


@tuned_interpreter()
def read_file(job: ReadJob) -> Read:
    source, names = job.source, job.rules
    rules = [rule for rule in all_rules() if isinstance(rule, ReadingRule) and rule.name in names]
    file = Read(source.path)

    def python3(code: Source) -> Source:
        try:
            parse(code.text)
        except SyntaxError as error:
            return _repaired(code, error, rules, file.repairs)
        return code

    try:
        if is_notebook(source.path):
            file.notebook = Notebook(source)
            module = parsed(file.notebook.join(python3, file.problems))
        else:
            try:
                module = parsed(source)
            except SyntaxError as error:
                module = parsed(_repaired(source, error, rules, file.repairs))
        check_nesting(module.tree.parents)
        file.source, file.outline = module.source, outline_of(module)
        repaired = file.repairs[0].line if file.repairs else None
        file.scans = {rule.name: rule.scan(module, repaired) for rule in rules}
    except Exception as error:
        return Read(source.path, problems=[_failure(source, "cannot be parsed", error)])
    return file


def _repaired(
    source: Source, error: SyntaxError, rules: list[ReadingRule], findings: list[Finding]
) -> Source:
    for rule in () if error.msg == TOO_DEEP else rules:
        if rule.repair is None:
            continue
        try:
            repaired = rule.repair(source)
        except SyntaxError as other:
            # The reading that got further names the real fault.
            if other.msg == TOO_DEEP or (other.lineno or 0) > (error.lineno or 0):
                error = other
            continue
        line = source.original_line(error.lineno or 1)
        message = "Converted syntax that Python 3 cannot parse."
        findings.append(Finding(source.path, line, rule.name, Status.CONVERTED, message))
        return repaired
    raise error


@dataclass(frozen=True)
class Job:
    source: Source
    borrowed: dict[str, str] = field(hash=False)
    surveys: dict[str, Any] = field(hash=False)  # By the name of each rule to run.
    is_last: bool
    first: Source  # As it was read.
    notebook: Notebook | None

    @property
    def size(self) -> int:
        return len(self.source.text)


@dataclass
class Done:
    source: Source
    findings: list[Finding] = field(default_factory=list)
    outline: Outline | None = None  # If the file changed and more stages follow.
    text: str | None = None  # The whole file, after the last stage.
    failure: Finding | None = None


@tuned_interpreter()
def rewrite_file(job: Job) -> Done:
    done = Done(job.source)
    rules = [r for r in all_rules() if isinstance(r, ModuleRule) and r.name in job.surveys]
    try:
        for _, phase_rules in groupby(rules, key=lambda rule: rule.phase):
            editor = Editor(parsed(done.source, *job.borrowed.items()))
            for rule in phase_rules:
                rule.run(editor, job.surveys[rule.name])
            done.source = editor.result()
            done.findings += editor.findings
            editor.edits.clear()
            editor.module.forget_analyses()
        if job.is_last:
            done.text = _compiled_text(done.source, job.notebook)
        elif done.source is not job.source:
            done.outline = outline_of(parsed(done.source, *job.borrowed.items()))
    except Exception as error:
        done.failure = _failure(done.source, "could not be rewritten", error)
        with suppress(RecursionError):
            try:
                _compiled_text(job.first, job.notebook)
            except SyntaxError as old_error:
                done.failure = _failure(job.first, "does not compile", old_error)
    return done


def _compiled_text(source: Source, notebook: Notebook | None) -> str:
    if notebook:
        return notebook.text_with(source)
    check_compiles(source.text, source.path)
    return source.text


def _failure(source: Source, what: str, error: Exception) -> Finding:
    line = source.original_line(getattr(error, "lineno", None) or 1)
    cause = getattr(error, "msg", None) or f"{type(error).__name__}: {error}"
    if isinstance(error, RecursionError):
        cause = TOO_DEEP
    return Finding(source.path, line, "syntax", Status.ERROR, f"{what}: {cause}")
