"""Scripts that share a file which must change go native together, or not at all."""

from collections.abc import Collection
from dataclasses import dataclass

from tfmigrate.codemods.analysis.ledger import NativeChange, program_id
from tfmigrate.codemods.analysis.programs.sessions import (
    NATIVE_START,
    opens_session,
    scripts_of,
    session_scripts,
)
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding, ProgramOutcome, ProgramReport, Status

from ..study.obstacles import Obstacle, Why
from ..write.start import start_eagerly
from .attempt import converted


@dataclass
class _Attempt:
    scripts: frozenset[str]
    result: Project | Obstacle


def make_native(project: Project, may_redraw: bool) -> None:
    ledger, scripts = project.pipelines, session_scripts(project)
    for path, outline in project.outlines.items():
        if NATIVE_START in outline.uses and path in scripts_of(project) - scripts:
            ledger.programs.append(ProgramReport(path, ProgramOutcome.NATIVE))
    settled = set(project.read_only)
    for script in sorted(scripts):
        if script not in settled:
            attempt = _with_sharers(project, script, may_redraw)
            if isinstance(attempt.result, Obstacle):
                _keep(project, script, attempt.result)
            else:
                _adopt(project, attempt.result, attempt.scripts, scripts)
                settled |= attempt.scripts


def _with_sharers(project: Project, script: str, may_redraw: bool) -> _Attempt:
    """Adds the scripts that load an edited file, until there is none left."""
    group, others = frozenset([script]), scripts_of(project)
    while True:
        try:
            _require_allowed(project, group)
            draft = converted(project, group, may_redraw)
            edited = _edited(project, draft)
            if fixed := project.read_only.intersection(edited):
                raise Obstacle(Why.READ_ONLY, *_opening(project, script), min(fixed))
        except Obstacle as obstacle:
            if len(group) == 1:
                return _Attempt(group, obstacle)
            loaders = (project.graph.loading([obstacle.path]) & group) - {script}
            sharer = min(loaders or group - {script})
            return _Attempt(group, Obstacle(Why.SHARED, *_opening(project, script), sharer))
        sharers = project.graph.loading(edited) & others
        if sharers <= group:
            start_eagerly(draft, group, others - group)
            return _Attempt(group, draft)
        group |= sharers


def _require_allowed(project: Project, group: Collection[str]) -> None:
    for script in sorted(group):
        if program_id(script) in project.pipelines.skipped:
            raise Obstacle(Why.DECLINED, *_opening(project, script))


def _opening(project: Project, script: str) -> tuple[str, int]:
    """Where the program first opens a Session."""
    for path in sorted(project.graph.loaded_by(script), key=lambda path: (path != script, path)):
        module = project.module(path)
        for node, _ in module.references:
            if opens_session(module.api(node)):
                return path, module.line(node)
    return script, 1


def _edited(project: Project, draft: Project) -> list[str]:
    return [path for path, source in draft.sources.items() if source != project.sources[path]]


def _keep(project: Project, script: str, obstacle: Obstacle) -> None:
    reason = f"{obstacle.reason} ({obstacle.path}:{obstacle.line})"
    report = ProgramReport(script, ProgramOutcome.SESSION, reason, obstacle.why.name.lower())
    project.pipelines.programs.append(report)
    message = f"{script} keeps its Session: {obstacle.reason}."
    path, line = obstacle.path, obstacle.line
    if path in project.read_only:  # Nothing is reported there.
        path, line, message = script, 1, f"{script} keeps its Session: {reason}."
    project.findings.append(Finding(path, line, project.rule, Status.KEPT, message, obstacle.fix))


def _adopt(project: Project, draft: Project, group: frozenset[str], wanted: frozenset[str]) -> None:
    edited, ledger = _edited(project, draft), project.pipelines
    before = {path: project.sources[path] for path in edited}
    after = {path: draft.sources[path] for path in edited}
    ledger.native_changes.append(NativeChange(sorted(group), before, after))
    ledger.programs += [ProgramReport(path, ProgramOutcome.NATIVE) for path in group & wanted]
    project.adopt(draft)
    project.bound_together.append(frozenset(edited))
