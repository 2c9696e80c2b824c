"""What did not become plain tf.data goes to the shim, or is kept with a finding."""

from dataclasses import replace

from codemods.dataflow.effects import Effect, effects_of_name
from codemods.dataflow.place import Place
from codemods.findings import Finding, Outcome, PipelineReport, Status
from codemods.pipelines.analysis.trace import Trace
from codemods.pipelines.context import Context, is_head
from codemods.pipelines.conversion import batched_arguments
from codemods.pipelines.legacy_api import BATCHES, READERS, SIGNATURES, SLIM_SOURCES, SOURCES
from codemods.pipelines.links import Site, site_of
from codemods.project import Project
from codemods.syntax.editor import Editor
from codemods.syntax.module import api_name

SHIM = "tfmigrate_compat.queues"
_NOT_TRIED = "the rule for plain tf.data is switched off"
_HAND_QUEUE = "the program fills this queue itself"
_HAND_FIX = "It still runs. To replace it, use `tf.data.Dataset.from_generator`."


def use_shim(project: Project, rule: str) -> None:
    context = Context(project, [])
    reports = {Site(report.path, report.line): report for report in project.pipelines}
    references = [p for p in _queue_references(project) if p.module.path not in project.read_only]
    for place in references:
        api = place.module.api(place.node)
        if api in SOURCES and site_of(place) not in reports and not _is_fed_by_hand(context, place):
            kind = "provider" if api in SLIM_SOURCES else "queue"
            cause = (
                _NOT_TRIED
                if place.module.tree.call_of(place.node)
                else "the producer is passed as a value"
            )
            reports[site_of(place)] = PipelineReport(
                *site_of(place), Outcome.KEPT, cause, kind, cause
            )
    shimmed = {
        site for site, r in reports.items() if r.outcome is Outcome.KEPT
    } - project.beyond_shim
    programs = project.graph.programs_with({site.path for site in shimmed})
    editors: dict[str, Editor] = {}
    for place in references:
        api = place.module.api(place.node)
        # TensorFlow 2 has no bucketing queues at all.
        if "bucket" in api or (
            place.module.path in programs and _can_swap(context, place, api, shimmed)
        ):
            editor = editors.setdefault(place.module.path, Editor(place.module))
            shim = editor.imports.name_for(SHIM, place.node)
            editor.replace(place.node, f"{shim}.{api.rpartition('.')[2]}")
    for place in references:
        if _is_hand_queue(place.module.api(place.node)) and place.module.tree.call_of(place.node):
            reason = f"{_HAND_QUEUE} ({place}). {_HAND_FIX}"
            reports[site_of(place)] = PipelineReport(
                *site_of(place), Outcome.KEPT, reason, "hand-fed", _HAND_QUEUE
            )
    project.pipelines = [
        _settled(project, rule, report, site in shimmed) for site, report in reports.items()
    ]
    for editor in editors.values():
        project.commit(editor)


def _is_hand_queue(api: str) -> bool:
    return Effect.HAND_QUEUE in effects_of_name(api)


def _queue_references(project: Project) -> list[Place]:
    def is_queue_name(api: str) -> bool:
        return api in SIGNATURES or ("Queue" in api and _is_hand_queue(api))

    paths = [
        path for path, outline in project.outlines.items() if any(map(is_queue_name, outline.uses))
    ]
    return [
        Place(module, reference.node)
        for module in map(project.module, paths)
        for reference in module.references
        if is_queue_name(api_name(reference.qualified))
    ]


def _is_fed_by_hand(context: Context, reference: Place) -> bool:
    call = reference.module.tree.call_of(reference.node)
    if call and is_head(head := reference.at(call)) and Trace(context, [head]).enqueues:
        context.project.beyond_shim.add(site_of(reference))
    return False


def _can_swap(context: Context, reference: Place, api: str, shimmed: set[Site]) -> bool:
    call = reference.module.tree.call_of(reference.node)
    if api in SOURCES:
        return site_of(reference) in shimmed
    if api in READERS:
        # The shim's provider takes TensorFlow's own reader classes.
        return call is not None or not _is_slim_argument(reference)
    if api in BATCHES and call:
        behind = context.effects.behind(batched_arguments(reference.at(call)))
        source = behind.get(Effect.SOURCE)
        is_kept = source is not None and site_of(source) in context.project.beyond_shim
        return (
            Effect.HAND_QUEUE not in behind
            and not is_kept
            and site_of(reference) not in context.project.beyond_shim
        )
    return api in BATCHES


def _is_slim_argument(reader: Place) -> bool:
    return any(
        use.startswith("slim.")
        for use in map(reader.module.api, (r.node for r in reader.module.references))
    )


def _settled(
    project: Project, rule: str, report: PipelineReport, is_shimmed: bool
) -> PipelineReport:
    if report.outcome is Outcome.PLAIN:
        return report
    cause, _, fix = report.reason.partition("). ")
    cause += ")" if fix else ""
    if is_shimmed:
        finding = Status.CHANGED, f"runs on tf.data through the shim, because {cause}"
    else:
        finding = Status.LEFT, f"still a queue, on tf.compat.v1, because {cause}"
    project.findings.append(Finding(report.path, report.line, rule, *finding, fix))
    return replace(report, outcome=Outcome.SHIM if is_shimmed else Outcome.KEPT)
