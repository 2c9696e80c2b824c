"""Converts pipelines in rounds on a draft, and keeps the draft once every one is whole."""

import ast
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.queue_api import BATCHES, DEQUEUES, HAND_QUEUES, SLIM_SOURCES
from tfmigrate.codemods.findings import Finding, Outcome, PipelineReport, Status

from .analysis.hazards import SAME_DRAWS
from .analysis.sinks import batched_arguments
from .cleanup import remove_dead_code
from .context import Context, Memory, is_head
from .draft import Round
from .links import Site, marker_of, site_of
from .planning import Planner
from .refusal import Refusal
from .summaries import guard_merged_summaries

_MAX_CALLS = 64  # The pipelines of one function take a round each.
_MAX_MOVES = 40  # For one pipeline; only recursive code gets there.


@dataclass
class _Attempt:
    draft: Project
    refusals: dict[Site, Refusal] = field(default_factory=dict)
    moves: dict[Site, int] = field(default_factory=dict)
    together: dict[Site, Site] = field(default_factory=dict)  # Lock-step sources, to their first.
    coupled: list[frozenset[Site]] = field(default_factory=list)
    escaping: set[Site] = field(default_factory=set)
    seeded_maps: list[tuple[set[Site], Place]] = field(default_factory=list)


def convert(project: Project, rule: str, sources: Collection[str], *, sourceless: bool) -> None:
    """Converts the pipelines that start at these calls. A refusal is recorded as `kept`."""
    context = Context(project)
    starts = [call for call in context.calls() if call.called_api in sources]
    starts += _unfed_batches(context) if sourceless else []
    kinds = {
        site_of(start): "provider" if start.called_api in SLIM_SOURCES else "queue"
        for start in starts
        if start.module.path not in project.read_only and site_of(start) not in project.skipped
    }
    refused: dict[Site, Refusal] = {}
    while kinds.keys() - refused.keys():
        attempt = _attempt(project, rule, kinds.keys() - refused.keys())
        is_tainted = any(site in attempt.moves for site in attempt.refusals)
        refused = attempt.refusals | refused
        if not is_tainted:
            remove_dead_code(project, attempt.draft)
            guard_merged_summaries(attempt.draft, rule, {site.path for site in attempt.moves})
            project.adopt(attempt.draft)
            project.coupled += attempt.coupled
            for site in attempt.moves.keys() - refused.keys() - attempt.together.keys():
                _report(project, rule, site, kinds.get(site, "queue"))
            break
    project.pipelines += [
        PipelineReport(*site, Outcome.KEPT, str(refusal), kinds[site], refusal.cause, refusal.fix)
        for site, refusal in refused.items()
        if site in kinds
    ]
    project.beyond_shim |= {site for site, refusal in refused.items() if refusal.kept}


def _report(project: Project, rule: str, site: Site, kind: str) -> None:
    project.pipelines.append(PipelineReport(*site, Outcome.PLAIN, "converted to tf.data", kind))
    project.findings.append(
        Finding(*site, rule, Status.CONVERTED, f"{kind} pipeline is now tf.data")
    )


def _unfed_batches(context: Context) -> list[Place]:
    """Batch calls behind which the source shows no producer, no queue and no unknown."""
    fed = {Effect.SOURCE, Effect.HAND_QUEUE, Effect.BATCH, Effect.OPAQUE}
    planner = Planner(context)
    traces = [planner.trace(call) for call in context.calls() if is_head(call)]
    reached = {sink for trace in traces for sink in trace.sinks + trace.closure_sinks}
    return [
        call
        for call in context.calls()
        if call.called_api in BATCHES
        and call not in reached
        and not _takes_from_a_queue(call)
        and not context.effects.first_behind(batched_arguments(call), fed)
    ]


def _takes_from_a_queue(batch: Place) -> bool:
    """Whether the batch's own function dequeues, which spares a long search for its source."""
    return any(
        batch.at(node).called_method in DEQUEUES
        for node in ast.walk(batch.body)
        if type(node) is ast.Call
    )


def _attempt(project: Project, rule: str, wanted: set[Site]) -> _Attempt:
    attempt = _Attempt(project.draft())
    memory = Memory()
    while True:
        current = Round(Context(attempt.draft, memory), rule)
        # What is refused now may only be waiting for another move, so the last round decides.
        attempt.refusals = {}
        has_moved = _play(current, wanted, attempt)
        attempt.escaping |= current.escaping
        attempt.seeded_maps += current.seeded_maps
        if not has_moved:
            _refuse_unfinished(current.context, attempt)
            _refuse_same_draws(current.context, attempt)
            return attempt
        current.commit()


def _play(current: Round, wanted: set[Site], attempt: _Attempt) -> bool:
    context, has_moved = current.context, False
    planner = Planner(context)
    for call in list(context.calls()):
        is_own = site_of(call) in wanted and not marker_of(call)
        if not (is_own or (marker_of(call) and is_head(call))):
            continue
        if current.is_taken(call) or (not is_head(call) and site_of(call) in attempt.moves):
            continue
        try:
            if any(attempt.moves.get(site, 0) > _MAX_MOVES for site in context.owners(call)):
                raise Refusal(call, "the pipeline runs through recursive code", "Use a loop.")
            if len(context.calls_beside(call)) > _MAX_CALLS:
                raise Refusal(call, f"one function has over {_MAX_CALLS} queue calls", "Split it.")
            move = planner.plan(call) if is_head(call) else planner.plan_sourceless(call)
            if move and current.try_move(move):
                has_moved = True
                for site in move.owners:
                    attempt.moves[site] = attempt.moves.get(site, 0) + 1
                attempt.together |= move.zipped
                attempt.coupled.append(frozenset(move.owners))
        except Refusal as refusal:
            for site in context.owners(call):
                attempt.refusals.setdefault(site, refusal)
    return has_moved


def _refuse_unfinished(context: Context, attempt: _Attempt) -> None:
    """A pipeline converts whole or not at all."""
    calls = list(context.calls())
    for marker in filter(marker_of, calls):
        owners = context.link(marker).owners
        nearby = [*owners, *map(site_of, context.calls_beside(marker))]
        reason = next((attempt.refusals[site] for site in nearby if site in attempt.refusals), None)
        reason = reason or Refusal(
            marker, "a helper also gets tensors from outside any pipeline", "Split the helper."
        )
        attempt.refusals = dict.fromkeys(owners, reason) | attempt.refusals
    for call in calls:
        if call.called_api in BATCHES:
            attempt.refusals = _hidden_sources(context, call, attempt.escaping) | attempt.refusals


def _refuse_same_draws(context: Context, attempt: _Attempt) -> None:
    files = Counter(min(owners).path for owners, _ in attempt.seeded_maps)
    for owners, draw in attempt.seeded_maps:
        if sum(files[path] for path in context.values.symbols.related(min(owners).path)) > 1:
            attempt.refusals = dict.fromkeys(owners, Refusal(draw, *SAME_DRAWS)) | attempt.refusals


def _hidden_sources(context: Context, batch: Place, escaping: set[Site]) -> dict[Site, Refusal]:
    """Examples that seemed unbatched may reach this call in a way that the source hides."""
    related = context.values.symbols.related(batch.module.path) if escaping else []
    suspects = [site for site in escaping if site.path in related]
    if not suspects or _takes_from_a_queue(batch) or any(map(is_head, context.calls_beside(batch))):
        return {}
    ends = {Effect.SOURCE, Effect.HAND_QUEUE, Effect.OPAQUE}
    source = context.effects.first_behind(batched_arguments(batch), ends)
    if source and (is_head(source) or source.called_api in HAND_QUEUES):
        return {}
    cause = "the way from the read to the batch cannot be followed"
    return dict.fromkeys(suspects, Refusal(batch, cause, "Batch where you read."))
