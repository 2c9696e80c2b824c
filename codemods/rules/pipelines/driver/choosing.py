"""Picks the next move for a pipeline: convert this function's segment, or prepare for that."""

import ast
from contextlib import suppress
from dataclasses import replace

from tfmigrate.codemods.analysis.apis.queue_api import PROVIDER, QUEUE_PRODUCERS
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Finding, PipelineId

from ..describe.assembly import analyse, analyse_read, unbatched_sink
from ..describe.context import Context
from ..describe.inputs import read_input
from ..describe.links import Marker, marker_of
from ..describe.queue_calls import is_head
from ..describe.queue_uses import Taking, takings
from ..describe.refusal import BATCHED_TWICE, NO_SOURCE, Rebound, Refusal
from ..describe.segment import Segment
from ..describe.sinks import read_sink
from ..describe.steps import Region
from ..describe.trace import Trace, attribute_consumers, attribute_loads, result_is_batched
from ..emit.batching import contained
from ..emit.writer import SegmentWriter
from ..refactorings.attributes import store_dataset
from ..refactorings.branches import (
    chooses_between,
    fork_of,
    join_branches,
    share_dataset,
    spell_out,
)
from ..refactorings.file_queues import convert_in_place
from ..refactorings.joins import needs_unrolling, single_input
from ..refactorings.moves import Move, Round
from ..refactorings.parameters import pass_dataset, pass_queue
from ..refactorings.providers import open_provider
from ..refactorings.read_hoisting import TAKES_RECORD, hoist_read
from ..refactorings.rebinding import keep_value
from ..refactorings.returns import return_dataset

_SUMMARIES = (
    "summaries of single examples now read examples of their own; they used to take them from the"
    " batches"
)
_STILL_USED = (
    "code that uses single examples beside the batch now reads its own copy of the data; it used"
    " to take them from the batches"
)
_OTHER_ORDER = "the seed gives another order than the shuffle queue's, the same on every run"
_OTHER_DRAWS = "the graph's seed gives this pipeline other draws than it did; later ops keep theirs"


class Chooser:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._traces: dict[Place, Trace] = {}
        self._unfinished = {
            context.link(call).number
            for call in context.calls()
            if marker_of(call) is Marker.EXAMPLES
        }

    def trace(self, head: Place) -> Trace:
        if head not in self._traces:
            self._traces[head] = Trace(self.context, [head])
        return self._traces[head]

    def move_for(self, head: Place) -> Move | None:
        """None while the pipeline waits for the segment before it."""
        try:
            return self._next_move(head)
        except Rebound as rebound:
            return keep_value(self.context.owners(head), rebound)

    def _next_move(self, head: Place) -> Move | None:
        context, trace = self.context, self.trace(head)
        if trace.enqueues:
            cause = "the examples go into a queue that the program runs itself"
            raise Refusal(trace.enqueues[0], cause, "Use a batch function.", kept=True)
        if isinstance(head.body, ast.ClassDef):
            raise Refusal(head, "the pipeline stands in a class body", "Put it in a function.")
        if trace.closure_sinks:
            cause = "the batch is made in a nested function"
            raise Refusal(trace.closure_sinks[0], cause, "Pass the tensors to it.")
        ends = trace.sinks + trace.batching_calls
        heads = self._companions(head, ends)
        traces = list(map(self.trace, heads))
        owners = set().union(*map(context.owners, heads))
        if ends and (expression := chooses_between(ends[0])):
            return spell_out(owners, head.at(expression))
        if join := next(filter(needs_unrolling, trace.sinks), None):
            if head.called_api in QUEUE_PRODUCERS and (move := pass_queue(context, owners, head)):
                return move
            return single_input(context, owners, join, traces)
        for companion in heads:
            if move := self._prepare(companion, owners):
                return move
        if any(self._waits(companion) for companion in heads):
            return None
        if not ends:
            return self._move_without_batch(head, traces, owners)
        if any(self.trace(h).sinks + self.trace(h).batching_calls != ends for h in heads):
            raise Refusal(ends[-1], *BATCHED_TWICE)
        if choice := fork_of(ends[0], head):
            return join_branches(context, owners, head.at(choice), ends[0], traces)
        if len(ends) > 1 or fork_of(head, ends[0]):
            return share_dataset(context, owners, ends, traces)
        consumers = attribute_consumers(trace)
        for load in consumers:
            if head.body in load.module.tree.ancestors(load.body):
                cause = "a nested function takes the examples from an attribute"
                raise Refusal(load, cause, "Pass them to it as arguments.")
        if result_is_batched(trace) or consumers:
            raise Refusal(ends[0], *BATCHED_TWICE)
        if trace.batching_calls:
            return pass_dataset(context, owners, ends[0], traces)
        segment = analyse(context, heads, ends[0], read_sink(context, ends[0]))
        move = _conversion(owners, heads, segment)
        move.zipped = set([context.id_of(h) for h in heads if not marker_of(h)][1:])
        return move

    def move_without_source(self, batch: Place) -> Move:
        """A batch call whose tensors come from no producer gives them again and again."""
        if needs_unrolling(batch):
            raise Refusal(batch, "the inputs of a join come from no producer", "Use `batch`.")
        segment = analyse(self.context, [], batch, sink := read_sink(self.context, batch))
        behind = self.context.effects.behind(map(batch.at, sink.outputs))
        if unknown := behind.get(Effect.UNKNOWN) or behind.get(Effect.OPAQUE):
            raise Refusal(unknown, *NO_SOURCE)
        return _conversion({self.context.id_of(batch)}, [], segment)

    def _companions(self, head: Place, ends: list[Place]) -> list[Place]:
        """The heads of this function whose examples end where this one's do."""
        own = self.trace(head)

        def meets(other: Trace) -> bool:
            if ends:
                return not set(ends).isdisjoint(other.sinks + other.batching_calls)
            return not other.is_batched_here and bool(
                (own.returns and other.returns) or (own.attributes and other.attributes)
            )

        heads = filter(is_head, self.context.calls_beside(head))
        return [other for other in heads if other == head or meets(self.trace(other))]

    def _waits(self, head: Place) -> bool:
        return marker_of(head) is Marker.NEXT and self.context.link(head).number in self._unfinished

    def _prepare(self, head: Place, owners: set[PipelineId]) -> Move | None:
        """The move that puts a head's read next to its source, if it is not yet."""
        context = self.context
        if head.called_api == PROVIDER:
            return open_provider(context, context.owners(head), head)
        if head.called_api not in QUEUE_PRODUCERS:
            return None
        if move := pass_queue(context, owners, head):
            return move
        found = takings(context, head)
        if not found:
            raise Refusal(head, "nothing reads the queue", "Delete the producer.", kept=True)
        taking = found[0]
        is_in_helper = len(found) == 1 and taking.passed_by
        if is_in_helper and not Trace(context, [taking.call]).is_batched_here:
            with suppress(Refusal):
                return hoist_read(context, owners, taking)
        is_beside = (
            len(found) == 1
            and taking.call.body is head.body
            and context.values.origins(taking.queue) == [head]
            and _lasts_until(head, self.trace(head), taking.call)
            and (head.statement is taking.call.statement or _is_only_for(head, taking))
        )
        return None if is_beside else convert_in_place(context, head)

    def _move_without_batch(
        self, head: Place, traces: list[Trace], owners: set[PipelineId]
    ) -> Move:
        context, trace = self.context, self.trace(head)
        if attribute_consumers(trace):
            return store_dataset(context, owners, traces)
        if result_is_batched(trace):
            return return_dataset(context, owners, traces)
        try:
            sink = unbatched_sink(
                context, Trace(context, [head.at(read_input(context, head).expression)])
            )
            segment = analyse(context, [head], head.at(sink.statement), sink)
            if segment.steps.still_used or segment.steps.collects or segment.steps.stateful:
                segment = analyse_read(context, head)
        except Refusal:
            segment = analyse_read(context, head)
        escapes = bool(trace.returns or attribute_loads(trace)) or trace.is_passed_on
        return _conversion(context.owners(head), [head], segment, escapes)


def _is_only_for(producer: Place, taking: Taking) -> bool:
    """Whether the producer's statement only names the queue, for this one reader."""
    flow, is_named = producer.flow, isinstance(producer.parent, ast.Assign)
    return is_named and flow.reaching(taking.queue.node) == flow.definitions[producer.statement]


def _lasts_until(producer: Place, trace: Trace, read: Place) -> bool:
    """Whether the producer can be built at the batch instead: its arguments are the same there."""
    if producer.statement not in Region(read).index:
        return False
    ends = (end for end in trace.sinks if end.body is read.body)
    region, flow = Region(next(ends, read)), producer.flow
    needed = {use.variable for use in flow.reads[producer.statement]}
    later = region.units[region.index.get(producer.statement, -1) + 1 :]
    changed = (d for unit in later for d in flow.definitions_in(unit) if d not in trace.definitions)
    return producer.statement is read.statement or needed.isdisjoint(d.variable for d in changed)


def _conversion(
    owners: set[PipelineId], heads: list[Place], segment: Segment, escapes: bool = False
) -> Move:
    at, sink, steps = segment.at, segment.sink, segment.steps
    dequeues = dict(sink.dequeues if sink else [])
    helper_edits = segment.batch_first.helper_edits if segment.batch_first else {}

    def make(current: Round) -> None:
        onward = None
        if sink and segment.feeds_prefetch:
            onward = current.context.new_link(owners, structure=sink.structure, batched=True)
        if link := onward or (sink and sink.link):
            link.owners |= owners
            link.stateful |= steps.stateful
            link.fallible |= steps.fallible
            link.default = link.default or steps.default
        SegmentWriter(current.pen(at), segment, onward).write()
        for helper, edits in helper_edits.items():
            for edit in edits:
                edit(current.editor(helper), current.editor(helper).imports)
        for dequeue, container in dequeues.items():
            element = contained(current.pen(dequeue), "{}.get_next()", container)
            current.editor(dequeue).rewrite(dequeue.node, element, dequeue.receiver.node)
        _note_changes(current, segment)
        current.escaping |= owners if escapes else set()

    return Move(owners, [at, *dequeues, *helper_edits], make, replaces=[*heads, at])


def _note_changes(current: Round, segment: Segment) -> None:
    """Tells the owner what the converted segment does differently."""
    at, steps, sink = segment.at, segment.steps, segment.sink
    for helper in segment.batch_first.batch_takers if segment.batch_first else ():
        _note_whole_batches(current.context.project.findings, helper)
    if steps.collects:
        current.note_change(steps.collects, _SUMMARIES)
    if steps.still_used:
        current.note_change(at, _STILL_USED)
    buffers = [
        *(found.buffer for found in segment.inputs),
        sink and sink.batch and sink.batch.buffer,
    ]
    shuffles = [buffer for buffer in buffers if buffer and buffer.when]
    ops = segment.queue_ops
    if any(shuffle.seed for shuffle in shuffles):
        current.note_change(at, _OTHER_ORDER)
    elif ops and (shuffles or (not ops.keeps_draws and (steps.random or ops.shuffles))):
        current.note_change(at, _OTHER_DRAWS)


def _note_whole_batches(findings: list[Finding], helper: Place) -> None:
    """Corrects what an earlier round said of a helper that has since been edited for batches."""
    said = f"`{vars(helper.node)['name']}` {TAKES_RECORD}"
    for index, finding in enumerate(findings):
        if finding.path == helper.module.path and finding.message.startswith(said):
            message = finding.message.replace(TAKES_RECORD, "now takes a batch of records")
            findings[index] = replace(finding, message=message)
