"""Runs project rules on a part: files that imports connect to each other, and to no other.

This may happen in a worker, and never raises.
"""

from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.ledger import PipelineLedger
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.programs.lookups import (
    GraphReader,
    Lookup,
    graph_readers,
    loads_graph,
    lookups_in,
)
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.failures import RuleCrash, blaming
from tfmigrate.codemods.engine.interpreter import tuned_interpreter
from tfmigrate.codemods.findings import Finding, PipelineId
from tfmigrate.codemods.rules import rules_named
from tfmigrate.codemods.rules.rule import ProjectRule
from tfmigrate.codemods.syntax.source import Source


@dataclass(frozen=True)
class PartJob:
    sources: dict[str, Source] = field(hash=False)
    outlines: dict[str, Outline] = field(hash=False)
    paths: tuple[str, ...]
    rules: frozenset[str]  # By name.
    read_only: frozenset[str]
    skipped: frozenset[PipelineId]
    lookups: tuple[Lookup, ...]
    graph_readers: tuple[GraphReader, ...]

    @property
    def size(self) -> int:
        return sum(len(source.text) for source in self.sources.values())


def part_job(
    project: Project, paths: list[str], rules: frozenset[str], skipped: frozenset[PipelineId]
) -> PartJob:
    return PartJob(
        {path: project.sources[path] for path in paths},
        {path: project.outlines[path] for path in paths},
        tuple(paths),
        rules,
        project.read_only.intersection(paths),
        skipped,
        _lookups_of_loaders(project),
        _graph_readers(project),
    )


@kept
def _graph_readers(project: Project) -> tuple[GraphReader, ...]:
    return tuple(graph_readers(project.outlines))


@kept
def _lookups_of_loaders(project: Project) -> tuple[Lookup, ...]:
    """A script that loads a graph depends on the names in it, though no import connects them."""
    loaders = [path for path, outline in project.outlines.items() if loads_graph(outline)]
    paths = project.graph.programs_with(loaders)
    return tuple(lookups_in({path: project.outlines[path] for path in paths}))


@dataclass
class PartDone:
    changed: list[tuple[Source, Outline]] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    pipelines: PipelineLedger = field(default_factory=PipelineLedger)
    bound_together: list[frozenset[str]] = field(default_factory=list)
    failures: dict[str, Finding] = field(default_factory=dict)  # By each file to leave untouched.


@tuned_interpreter()
def rewrite_part(job: PartJob) -> PartDone:
    try:
        return _rewritten(job)
    except RuleCrash as crash:
        paths = sorted(set(job.paths) - job.read_only)
        others = ", like those that imports connect to it" if len(paths) > 1 else ""
        finding = crash.finding(paths[0], f"This file is untouched{others}.")
        return PartDone(failures=dict.fromkeys(paths, finding))


def _rewritten(job: PartJob) -> PartDone:
    project = Project(job.sources, job.outlines, job.read_only)
    project.pipelines.skipped, project.lookups = job.skipped, job.lookups
    project.graph_readers = job.graph_readers
    for rule in rules_named(job.rules):
        assert isinstance(rule, ProjectRule)
        if rule.applies_to(project.outlines.values()):
            project.rule = rule.name
            with blaming(rule.name):
                rule.run(project)
                _restore_read_only(project, job)
    changed = [
        (source, project.outlines[path])
        for path, source in project.sources.items()
        if source != job.sources[path]
    ]
    project.forget_modules()
    return PartDone(changed, project.findings, project.pipelines, project.bound_together)


def _restore_read_only(project: Project, job: PartJob) -> None:
    """Takes back the edits to files that cannot be changed, unless other edits rest on them."""
    for path in sorted(job.read_only):
        if project.sources[path] != job.sources[path]:
            if any(path in files for files in project.bound_together):
                raise PermissionError(f"it needs to edit {path}, which cannot be changed")
            project.take(job.sources[path], job.outlines[path])
