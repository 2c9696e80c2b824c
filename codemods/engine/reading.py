"""From texts to a `Project`. Reading a file may happen in a worker, and never raises."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from tfmigrate.codemods.analysis.programs.evidence import Background, variables_in
from tfmigrate.codemods.analysis.programs.keras_signs import keras_releases
from tfmigrate.codemods.analysis.programs.outline import Outline, outline_of
from tfmigrate.codemods.analysis.programs.tensorflow_signs import tensorflow_signs
from tfmigrate.codemods.analysis.project import Project, Scan
from tfmigrate.codemods.engine.failures import blaming, file_failure
from tfmigrate.codemods.engine.interpreter import tuned_interpreter
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper, SourceJob
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.formats.environment.imports import import_sites
from tfmigrate.codemods.formats.notebooks.notebook import Notebook, is_notebook
from tfmigrate.codemods.formats.pins import pins_of_script
from tfmigrate.codemods.rules import rules_named
from tfmigrate.codemods.rules.rule import FileRule
from tfmigrate.codemods.syntax.module import Module, parsed
from tfmigrate.codemods.syntax.parsing import TOO_DEEP, check_nesting, parse
from tfmigrate.codemods.syntax.source import Source

# Whichever rules run, these say what a file was written for, and what it needs.
_EVIDENCE: tuple[Scan[Any], ...] = (
    tensorflow_signs,
    variables_in,
    pins_of_script,
    import_sites,
    keras_releases,
)


@dataclass(frozen=True)
class ReadJob(SourceJob):
    rules: frozenset[str] | None
    borrowed: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass
class ReadFile:
    path: str
    source: Source | None = None  # Python 3; None if the file holds none.
    outline: Outline | None = None
    notebook: Notebook | None = None
    scans: dict[Scan[Any], Any] = field(default_factory=dict)
    repairs: list[Finding] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)  # Their lines count in the raw file.


def read_project(
    texts: Mapping[str, str], mapper: Mapper = IN_PROCESS, read_only: Collection[str] = ()
) -> tuple[list[ReadFile], Project]:
    """Reads the files for a command that rewrites nothing."""
    files = read_files(texts, None, mapper)
    return files, project_of(files, read_only)


def read_files(
    texts: Mapping[str, str], rules: frozenset[str] | None, mapper: Mapper
) -> list[ReadFile]:
    """Reads each file alone, then again those that get library names through other files."""
    jobs = [ReadJob(Source(path, texts[path]), rules) for path in sorted(texts)]
    files = {file.path: file for file in mapper.map(read_file, jobs)}
    graph = project_of(list(files.values())).graph
    jobs = [
        replace(job, borrowed=borrowed)
        for job in jobs
        if job.source.path in graph.outlines and (borrowed := graph.borrowed(job.source.path))
    ]
    files |= {file.path: file for file in (mapper.map(read_file, jobs) if jobs else ())}
    return list(files.values())


def project_of(
    files: list[ReadFile], read_only: Collection[str] = (), background: Background | None = None
) -> Project:
    """The project of those files that could be parsed."""
    return Project(
        {file.path: file.source for file in files if file.source},
        {file.path: file.outline for file in files if file.outline},
        frozenset(read_only),
        {file.path: file.scans for file in files},
        background,
    )


@tuned_interpreter()
def read_file(job: ReadJob) -> ReadFile:
    rules = [rule for rule in rules_named(job.rules) if isinstance(rule, FileRule)]
    file = ReadFile(job.source.path)
    try:
        module = _module(job, rules, file)
        check_nesting(module.tree.parents)
        file.source, file.outline = module.source, outline_of(module)
        file.scans = {scan: scan(module) for scan in _EVIDENCE}
        for rule in rules:
            if rule.scan and rule.scan not in file.scans:
                with blaming(rule.name):
                    file.scans[rule.scan] = rule.scan(module)
        module.forget_analyses()
    except Exception as error:
        return ReadFile(file.path, problems=[file_failure(job.source, "cannot be parsed", error)])
    return file


def _module(job: ReadJob, rules: list[FileRule], file: ReadFile) -> Module:
    source = job.source
    if is_notebook(source.path):
        file.notebook = Notebook(source)
        source = file.notebook.join(
            partial(_python3, rules, file.repairs), file.problems, job.borrowed
        )
    else:
        try:
            return parsed(source, *job.borrowed.items())
        except SyntaxError as error:
            source = _repaired(source, error, rules, file.repairs)
    source = replace(source, repaired=file.repairs[0].line if file.repairs else None)
    return parsed(source, *job.borrowed.items())


def _python3(rules: list[FileRule], findings: list[Finding], cell: Source) -> Source:
    try:
        parse(cell.text)
    except SyntaxError as error:
        return _repaired(cell, error, rules, findings)
    return cell


def _repaired(
    source: Source, error: SyntaxError, rules: list[FileRule], findings: list[Finding]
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
