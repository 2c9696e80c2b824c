"""What did not become plain tf.data goes to the shim, or is kept with a finding."""

import ast
from dataclasses import replace

from tfmigrate.codemods.analysis.apis.queue_api import (
    BATCHES,
    BUCKET,
    HAND_QUEUES,
    READERS,
    READS,
    SIGNATURES,
    SLIM_SOURCES,
    SOURCES,
)
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding, Outcome, PipelineId, Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name

from ..describe.context import Context
from ..describe.queue_calls import is_head
from ..describe.readers import uses_of_reader
from ..describe.refusal import NO_SOURCE
from ..describe.sinks import batched_arguments
from ..describe.trace import Trace

_SHIM = "tfmigrate_compat.queues"
_HAND_FIX = "It still runs; `tf.data.Dataset.from_generator` could replace it."
_SHARED = "part of another file's pipeline now goes through the shim"


class Fallback:
    def __init__(self, project: Project) -> None:
        self.project, self.ledger, self.context = project, project.pipelines, Context(project)
        self.kept = self.ledger.beyond_shim | self.ledger.skipped

    def run(self) -> None:
        project, references = self.project, self._references()
        for place, api in sorted(references.items(), key=lambda item: item[1] in BATCHES):
            self._add_report(place, api)
        unconverted = {
            known for known, r in self.ledger.reports.items() if r.outcome is Outcome.KEPT
        }
        shimmed = unconverted - self.kept
        programs = project.graph.programs_with({known.path for known in shimmed})
        reported = {known.path for known in unconverted}
        editors: dict[str, Editor] = {}
        for place, api in references.items():
            path = place.module.path
            # TensorFlow 2 has no bucketing queues.
            if api.startswith(BUCKET) or (
                path in programs and self._belongs_to(place, api, shimmed)
            ):
                editor = editors[path] = editors.get(path) or project.editor(path)
                shim = editor.imports.name_for(_SHIM, place.node)
                editor.replace(place.node, f"{shim}.{api.rpartition('.')[2]}")
                if path not in reported:
                    reported.add(path)
                    editor.report(place.node, Status.CONVERTED, _SHARED)
        for known in sorted(unconverted):
            self._settle(known, known in shimmed)
        project.bound_together.append(frozenset(editors))
        for editor in editors.values():
            project.commit(editor)

    def _id_of(self, reference: Place) -> PipelineId:
        call = reference.module.tree.call_of(reference.node)
        return self.context.id_of(reference.at(call or reference.node))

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
        known, call = self._id_of(reference), reference.module.tree.call_of(reference.node)
        if api in HAND_QUEUES and call:
            kind, cause, fix = "hand-fed", "the program fills this queue itself", _HAND_FIX
            self.kept.add(known)
        elif api in SOURCES and known not in self.ledger.reports:
            kind, fix = "provider" if api in SLIM_SOURCES else "queue", ""
            cause = "its rule is switched off" if call else "the producer is passed as a value"
            if known in self.ledger.skipped:
                cause = "you skipped it"
            elif call and Trace(self.context, [reference.at(call)]).enqueues:
                self.kept.add(known)
        elif api in BATCHES and not self._has_unconverted_source(reference):
            kind, (cause, fix) = "queue", NO_SOURCE
        else:
            return
        self.ledger.report(known, Outcome.KEPT, f"{cause} ({reference})", kind, cause, fix)

    def _has_unconverted_source(self, batch: Place) -> bool:
        related = set(self.context.values.symbols.related(batch.module.path))
        return any(r.outcome is Outcome.KEPT and r.path in related for r in self.ledger)

    def _belongs_to(self, reference: Place, api: str, shimmed: set[PipelineId]) -> bool:
        """Whether the call may be part of a pipeline that goes to the shim."""
        call = reference.module.tree.call_of(reference.node)
        if api in SOURCES or api in HAND_QUEUES:
            return self._id_of(reference) in shimmed
        if api in READERS and call:
            return self._reads_no_kept_queue(reference.at(call))
        if api in READERS:  # The shim's provider takes TensorFlow's own reader classes.
            uses = self.project.outlines[reference.module.path].uses
            return not any(use.startswith("slim.") for use in uses)
        if api in BATCHES and call:
            heads = set(
                map(self.context.id_of, filter(is_head, self.context.calls_beside(reference)))
            )
            is_beside_kept = heads and heads <= self.kept
            return not is_beside_kept and self._is_not_kept(batched_arguments(reference.at(call)))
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
        return nearest is None or self.context.id_of(nearest) not in self.kept

    def _settle(self, known: PipelineId, is_shimmed: bool) -> None:
        report = self.ledger.reports[known]
        if is_shimmed:
            status, state = Status.CHANGED, "runs on tf.data through the shim"
            self.ledger.reports[known] = replace(report, outcome=Outcome.SHIM)
        else:
            status = Status.LEFT if known in self.ledger.skipped else Status.KEPT
            state = "is still a queue, on tf.compat.v1"
        message = f"this pipeline {state}, because {report.reason}"
        finding = Finding(known.path, known.line, self.project.rule, status, message, report.fix)
        self.project.findings.append(finding)
