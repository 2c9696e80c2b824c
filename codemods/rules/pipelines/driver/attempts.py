"""Converts pipelines in rounds on a draft, and keeps the draft once every one is whole."""

import ast
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.apis.queue_api import BATCHES, DEQUEUES, HAND_QUEUES, SLIM_SOURCES
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding, Outcome, PipelineId, Status

from ..describe.context import Context, Memory
from ..describe.links import marker_of
from ..describe.queue_calls import is_head
from ..describe.refusal import Refusal
from ..describe.sinks import batched_arguments
from ..refactorings.moves import Round
from .choosing import Chooser
from .cleanup import guard_merged_summaries, remove_dead_code

_MAX_CALLS = 64  # The pipelines of one function take a round each.
_MAX_MOVES = 40  # For one pipeline. Each function that it runs through takes about two.


@dataclass
class _Attempt:
    draft: Project
    refusals: dict[PipelineId, Refusal] = field(default_factory=dict)
    moves: Counter[PipelineId] = field(default_factory=Counter)
    zipped: set[PipelineId] = field(default_factory=set)  # Reported with the one they follow.
    touched: dict[str, int] = field(default_factory=dict)  # A line of each edited file.
    escaping: set[PipelineId] = field(default_factory=set)


def convert(project: Project, sources: Collection[str], *, sourceless: bool) -> None:
    """Converts the pipelines that start at these calls. A refusal is recorded as `kept`."""
    context, ledger = Context(project), project.pipelines
    starts = [call for call in context.calls() if call.called_api in sources]
    starts += _unfed_batches(context) if sourceless else []
    kinds = {
        context.id_of(start): "provider" if start.called_api in SLIM_SOURCES else "queue"
        for start in starts
        if start.module.path not in project.read_only and context.id_of(start) not in ledger.skipped
    }
    refused: dict[PipelineId, Refusal] = {}
    while wanted := kinds.keys() - refused.keys():
        attempt = _attempt(project, wanted)
        refused = attempt.refusals | refused
        if attempt.moves.keys().isdisjoint(attempt.refusals):
            _adopt(project, attempt, kinds)
            break
    for known in kinds.keys() & refused.keys():
        refusal = refused[known]
        ledger.report(known, Outcome.KEPT, str(refusal), kinds[known], refusal.cause, refusal.fix)
    ledger.beyond_shim |= {known for known, refusal in refused.items() if refusal.kept}


def _adopt(project: Project, attempt: _Attempt, kinds: dict[PipelineId, str]) -> None:
    draft, rule = attempt.draft, project.rule
    remove_dead_code(project, draft)
    guard_merged_summaries(draft, {known.path for known in attempt.moves})
    for known in attempt.moves.keys() - attempt.zipped:
        kind = kinds.get(known, "queue")
        draft.pipelines.report(known, Outcome.PLAIN, "converted to tf.data", kind)
        message = f"{kind} pipeline is now tf.data"
        draft.findings.append(Finding(known.path, known.line, rule, Status.CONVERTED, message))
    for path in attempt.touched.keys() - {finding.path for finding in draft.findings}:
        message = "part of another file's pipeline is now tf.data"
        draft.findings.append(Finding(path, attempt.touched[path], rule, Status.CONVERTED, message))
    project.adopt(draft)


def _unfed_batches(context: Context) -> list[Place]:
    """Batch calls behind which the source shows no producer, no queue and no unknown."""
    fed = {Effect.SOURCE, Effect.HAND_QUEUE, Effect.BATCH, Effect.OPAQUE}
    chooser = Chooser(context)
    traces = [chooser.trace(call) for call in context.calls() if is_head(call)]
    reached = {sink for trace in traces for sink in trace.sinks + trace.closure_sinks}
    return [
        call
        for call in context.calls()
        if call.called_api in BATCHES
        and call not in reached
        and not _takes_from_a_queue(context, call)
        and not context.effects.first_behind(batched_arguments(call), fed)
    ]


def _takes_from_a_queue(context: Context, batch: Place) -> bool:
    """Whether the batch's own function dequeues, which spares a long search for its source."""
    calls = (batch.at(node) for node in ast.walk(batch.body) if type(node) is ast.Call)
    return any(context.values.calls_library(call, DEQUEUES) for call in calls)


def _attempt(project: Project, wanted: set[PipelineId]) -> _Attempt:
    attempt = _Attempt(project.draft())
    memory = Memory()
    while True:
        current = Round(Context(attempt.draft, memory))
        # What is refused now may only be waiting for another move, so the last round decides.
        attempt.refusals = {}
        has_moved = _play(current, wanted, attempt)
        attempt.escaping |= current.escaping
        if not has_moved:
            _refuse_unfinished(current.context, attempt)
            return attempt
        current.commit()


def _play(current: Round, wanted: set[PipelineId], attempt: _Attempt) -> bool:
    context, has_moved = current.context, False
    chooser = Chooser(context)
    for call in list(context.calls()):
        is_own = context.id_of(call) in wanted and not marker_of(call)
        if not (is_own or (marker_of(call) and is_head(call))):
            continue
        if current.is_taken(call) or (not is_head(call) and context.id_of(call) in attempt.moves):
            continue
        try:
            if any(attempt.moves[owner] > _MAX_MOVES for owner in context.owners(call)):
                fix = f"Keep it within {_MAX_MOVES // 2}, and use no recursion."
                raise Refusal(call, "the pipeline runs through too many functions", fix)
            if len(context.calls_beside(call)) > _MAX_CALLS:
                raise Refusal(call, f"one function has over {_MAX_CALLS} queue calls", "Split it.")
            move = chooser.move_for(call) if is_head(call) else chooser.move_without_source(call)
            if move and current.try_move(move):
                has_moved = True
                attempt.moves.update(move.owners)
                attempt.zipped |= move.zipped
                attempt.draft.pipelines.coupled.append(frozenset(move.owners))
                for module, node in move.touches:
                    attempt.touched.setdefault(module.path, module.line(node))
        except Refusal as refusal:
            for owner in context.owners(call):
                attempt.refusals.setdefault(owner, refusal)
    return has_moved


def _refuse_unfinished(context: Context, attempt: _Attempt) -> None:
    """A pipeline converts whole or not at all."""
    calls = list(context.calls())
    for marker in filter(marker_of, calls):
        owners = context.link(marker).owners
        nearby = [*owners, *map(context.id_of, context.calls_beside(marker))]
        reason = next(filter(None, map(attempt.refusals.get, nearby)), None)
        cause = "a helper also gets tensors from outside any pipeline"
        reason = reason or Refusal(marker, cause, "Split the helper.")
        attempt.refusals = dict.fromkeys(owners, reason) | attempt.refusals
    for call in calls:
        if call.called_api in BATCHES:
            attempt.refusals = _hidden_sources(context, call, attempt.escaping) | attempt.refusals


def _hidden_sources(
    context: Context, batch: Place, escaping: set[PipelineId]
) -> dict[PipelineId, Refusal]:
    """Examples that seemed unbatched may reach this call in a way that the source hides."""
    related = context.values.symbols.related(batch.module.path) if escaping else []
    suspects = [owner for owner in escaping if owner.path in related]
    if (
        not suspects
        or _takes_from_a_queue(context, batch)
        or any(map(is_head, context.calls_beside(batch)))
    ):
        return {}
    ends = {Effect.SOURCE, Effect.HAND_QUEUE, Effect.OPAQUE}
    source = context.effects.first_behind(batched_arguments(batch), ends)
    if source and (is_head(source) or source.called_api in HAND_QUEUES):
        return {}
    cause = "the way from the read to the batch cannot be followed"
    return dict.fromkeys(suspects, Refusal(batch, cause, "Batch where you read."))
