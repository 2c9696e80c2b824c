"""What did not become plain tf.data goes to the shim, or is kept with a finding."""

import ast
from dataclasses import replace

from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.queue_api import (
    BATCHES,
    BUCKET,
    HAND_QUEUES,
    READERS,
    READS,
    SIGNATURES,
    SLIM_SOURCES,
    SOURCES,
)
from tfmigrate.codemods.findings import Finding, Outcome, PipelineReport, Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name

from .analysis.readers import uses_of_reader
from .analysis.sinks import batched_arguments
from .analysis.trace import Trace
from .context import Context, is_head
from .links import Site, site_of

_SHIM = "tfmigrate_compat.queues"
_HAND_FIX = "It still runs; `tf.data.Dataset.from_generator` could replace it."


class Fallback:
    def __init__(self, project: Project, rule: str) -> None:
        self.project, self.rule = project, rule
        self.context = Context(project)
        self.reports = {Site(report.path, report.line): report for report in project.pipelines}
        self.kept = project.beyond_shim | project.skipped

    def run(self) -> None:
        references = self._references()
        for place, api in sorted(references.items(), key=lambda item: item[1] in BATCHES):
            self._add_report(place, api)
        unconverted = {site for site, r in self.reports.items() if r.outcome is Outcome.KEPT}
        shimmed = unconverted - self.kept
        programs = self.project.graph.programs_with({site.path for site in shimmed})
        editors: dict[str, Editor] = {}
        for place, api in references.items():
            is_wanted = place.module.path in programs and self._belongs_to(place, api, shimmed)
            if is_wanted or api.startswith(BUCKET):  # TensorFlow 2 has no bucketing queues.
                editor = editors.setdefault(place.module.path, Editor(place.module))
                shim = editor.imports.name_for(_SHIM, place.node)
                editor.replace(place.node, f"{shim}.{api.rpartition('.')[2]}")
        for site in sorted(unconverted):
            self._settle(site, site in shimmed)
        self.project.pipelines[:] = self.reports.values()
        self.project.bound_together.append(frozenset(editors))
        for editor in editors.values():
            self.project.commit(editor)

    def _references(self) -> dict[Place, str]:
        names, project = SIGNATURES.keys() | HAND_QUEUES, self.project
        paths = [path for path, outline in project.outlines.items() if outline.uses & names]
        return {
            Place(module, reference.node): api_name(reference.qualified)
            for module in (project.module(path) for path in paths if path not in project.read_only)
            for reference in module.references
            if api_name(reference.qualified) in names
        }

    def _add_report(self, reference: Place, api: str) -> None:
        """For the pipelines that no rule has looked at."""
        site, call = site_of(reference), reference.module.tree.call_of(reference.node)
        if api in HAND_QUEUES and call:
            kind, cause, fix = "hand-fed", "the program fills this queue itself", _HAND_FIX
            self.kept.add(site)
        elif api in SOURCES and site not in self.reports:
            kind, fix = "provider" if api in SLIM_SOURCES else "queue", ""
            cause = "its rule is switched off" if call else "the producer is passed as a value"
            if site in self.project.skipped:
                cause = "you skipped it"
            elif call and Trace(self.context, [reference.at(call)]).enqueues:
                self.kept.add(site)
        elif api in BATCHES and not self._has_unconverted_source(reference):
            kind, fix = "queue", "Batch where you read."
            cause = "the batched tensors cannot be followed to their source"
        else:
            return
        reason = f"{cause} ({reference})"
        self.reports[site] = PipelineReport(*site, Outcome.KEPT, reason, kind, cause, fix)

    def _has_unconverted_source(self, batch: Place) -> bool:
        related = set(self.context.values.symbols.related(batch.module.path))
        reports = (report for report in self.reports.values() if report.path in related)
        return any(report.outcome is Outcome.KEPT for report in reports)

    def _belongs_to(self, reference: Place, api: str, shimmed: set[Site]) -> bool:
        """Whether the call may be part of a pipeline that goes to the shim."""
        call = reference.module.tree.call_of(reference.node)
        if api in SOURCES or api in HAND_QUEUES:
            return site_of(reference) in shimmed
        if api in READERS and call:
            return self._reads_no_kept_queue(reference.at(call))
        if api in READERS:  # The shim's provider takes TensorFlow's own reader classes.
            uses = self.project.outlines[reference.module.path].uses
            return not any(use.startswith("slim.") for use in uses)
        if api in BATCHES and call:
            heads = {
                site_of(head) for head in self.context.calls_beside(reference) if is_head(head)
            }
            return not (heads and heads <= self.kept) and self._is_not_kept(
                batched_arguments(reference.at(call))
            )
        return True

    def _reads_no_kept_queue(self, reader: Place) -> bool:
        queues: list[Place] = []
        for use in [reader, *uses_of_reader(self.context, reader)]:
            if isinstance(method := use.parent, ast.Attribute):
                if method.attr not in READS:
                    return False
                queues += map(use.at, getattr(use.module.tree.call_of(method), "args", [])[:1])
        return self._is_not_kept(queues)

    def _is_not_kept(self, values: list[Place]) -> bool:
        effects = self.context.effects
        nearest = effects.first_behind(values, {Effect.SOURCE, Effect.HAND_QUEUE, Effect.OPAQUE})
        return nearest is None or site_of(nearest) not in self.kept

    def _settle(self, site: Site, is_shimmed: bool) -> None:
        report = self.reports[site]
        if is_shimmed:
            status, state = Status.CHANGED, "runs on tf.data through the shim"
            self.reports[site] = replace(report, outcome=Outcome.SHIM)
        else:
            status, state = Status.LEFT, "is still a queue, on tf.compat.v1"
        message = f"this pipeline {state}, because {report.reason}"
        self.project.findings.append(Finding(*site, self.rule, status, message, report.fix))
