"""Runs the rules over a tree of sources: index, rewrite the project, rewrite each module."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from codemods.findings import Finding, PipelineReport, Status
from codemods.import_graph import ImportGraph
from codemods.outline import Outline, outline_of
from codemods.project import Project
from codemods.rule import ModuleRule, ProjectRule
from codemods.rules import all_rules
from codemods.syntax.editor import Editor
from codemods.syntax.module import Module
from codemods.syntax.parsing import check_compiles
from codemods.syntax.source import Source

# Like `map`, in order. The caller may spread it over processes and show progress.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass
class Rewrite:
    changed: dict[str, Source]
    findings: list[Finding]
    pipelines: list[PipelineReport]
    graph: ImportGraph


@dataclass
class _Job:
    source: Source
    borrowed: dict[str, str]
    surveys: dict[str, Any]  # By the name of each rule to run.
    already_changed: bool


def rewrite_sources(
    texts: Mapping[str, str], rules: Collection[str] | None = None, mapper: Mapper = map
) -> Rewrite:
    """Rewrite the files given by path. `rules` names those to run; None runs all."""
    chosen = [rule for rule in all_rules() if rules is None or rule.name in rules]
    sources = [Source(path, text) for path, text in sorted(texts.items())]
    indexed = dict(zip(sources, mapper(_index, sources), strict=True))
    outlines = {s.path: found for s, found in indexed.items() if isinstance(found, Outline)}
    project = Project(
        {source.path: source for source in sources if source.path in outlines},
        outlines,
        frozenset(rule.name for rule in chosen),
    )
    project.findings += [found for found in indexed.values() if isinstance(found, Finding)]
    for rule in chosen:
        if isinstance(rule, ProjectRule):
            rule.run(project)

    surveys = {
        rule.name: rule.survey(project) if rule.survey else {}
        for rule in chosen
        if isinstance(rule, ModuleRule)
    }
    jobs = [
        _Job(
            source,
            project.graph.borrowed(path),
            {name: survey.get(path) for name, survey in surveys.items()},
            already_changed=source.text != texts[path],
        )
        for path, source in project.sources.items()
    ]
    changed = {}
    for source, findings in mapper(_rewrite_module, jobs):
        project.findings += findings
        if source and source.text != texts[source.path]:
            changed[source.path] = source
    return Rewrite(changed, sorted(set(project.findings)), sorted(project.pipelines), project.graph)


def _index(source: Source) -> Outline | Finding:
    try:
        return outline_of(Module(source))
    except (SyntaxError, ValueError, RecursionError) as error:
        return _failure(source, "cannot be parsed", error)


def _rewrite_module(job: _Job) -> tuple[Source | None, list[Finding]]:
    source, findings = job.source, []
    rules = [r for r in all_rules() if isinstance(r, ModuleRule) and r.name in job.surveys]
    try:
        module = None
        for _, phase_rules in groupby(rules, key=lambda rule: rule.phase):
            if module is None or module.source is not source:
                module = Module(source, job.borrowed)
            editor = Editor(module)
            for rule in phase_rules:
                rule.run(editor, job.surveys[rule.name])
            source = editor.result()
            findings += editor.findings
        if job.already_changed or source is not job.source:
            check_compiles(source.text, source.path)
    except Exception as error:  # One file's failure must not stop the others.
        return None, [_failure(source, "could not be rewritten", error)]
    return source, findings


def _failure(source: Source, what: str, error: Exception) -> Finding:
    line = source.original_line(getattr(error, "lineno", None) or 1)
    cause = getattr(error, "msg", None) or f"{type(error).__name__}: {error}"
    return Finding(source.path, line, "syntax", Status.ERROR, f"{what}: {cause}")
