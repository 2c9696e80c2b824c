"""What the engine does to a part: files that import each other, and no other file of the tree.

Like the file steps, this may run in another process, and never raises.
"""

import gc
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.crashes import crash_findings
from tfmigrate.codemods.engine.file_steps import tuned_interpreter
from tfmigrate.codemods.findings import Finding, PipelineReport
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule import ProjectRule
from tfmigrate.codemods.syntax.module import parsed
from tfmigrate.codemods.syntax.source import Source


@dataclass(frozen=True)
class PartJob:
    sources: dict[str, Source] = field(hash=False)
    outlines: dict[str, Outline] = field(hash=False)
    paths: tuple[str, ...]
    rules: frozenset[str]  # By name.
    read_only: frozenset[str]
    skipped: frozenset[tuple[str, int]]

    @property
    def size(self) -> int:
        return sum(len(source.text) for source in self.sources.values())


def part_job(
    project: Project, paths: list[str], rules: frozenset[str], skipped: frozenset[tuple[str, int]]
) -> PartJob:
    return PartJob(
        {path: project.sources[path] for path in paths},
        {path: project.outlines[path] for path in paths},
        tuple(paths),
        rules,
        project.read_only.intersection(paths),
        skipped,
    )


@dataclass
class PartDone:
    changed: list[tuple[Source, Outline]]
    findings: list[Finding]
    pipelines: list[PipelineReport]
    bound_together: list[frozenset[str]]
    coupled: list[frozenset[tuple[str, int]]]


@tuned_interpreter()
def rewrite_part(job: PartJob) -> PartDone:
    done = _rewritten(job)
    if gc.get_count()[1]:  # A large part's analyses outlived a collection, and would now stay.
        parsed.cache_clear()
        gc.collect(1)
    return done


def _rewritten(job: PartJob) -> PartDone:
    project = Project(job.sources, job.outlines, job.read_only)
    project.skipped = job.skipped
    for rule in all_rules():
        is_chosen = rule.name in job.rules
        if (
            is_chosen
            and isinstance(rule, ProjectRule)
            and rule.applies_to(project.outlines.values())
        ):
            _attempt(rule, project)
    changed = [
        (source, project.outlines[path])
        for path, source in project.sources.items()
        if source != job.sources[path]
    ]
    project.forget_modules()
    return PartDone(
        changed, project.findings, project.pipelines, project.bound_together, project.coupled
    )


def _attempt(rule: ProjectRule, project: Project) -> None:
    """Run the rule whole, or leave the project as it was and report why."""
    draft = project.draft()
    draft.pipelines += project.pipelines
    try:
        rule.run(draft)
        for path in sorted(project.read_only & frozenset().union(*draft.bound_together)):
            if draft.sources[path] != project.sources[path]:
                raise PermissionError(f"it needs to edit {path}, which cannot be changed")
    except Exception as error:
        project.findings += crash_findings(rule.name, project, error)
        return
    for path in project.read_only & project.sources.keys():
        draft.take(project.sources[path], project.outlines[path])
    project.pipelines.clear()
    project.adopt(draft)
