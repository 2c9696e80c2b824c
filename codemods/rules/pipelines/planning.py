"""Picks the next move for a pipeline: convert this function's part, or bring it closer to that."""

import ast

from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import PROVIDER, QUEUE_PRODUCERS
from tfmigrate.codemods.syntax.scopes import Function

from .analysis.hazards import has_graph_seed
from .analysis.inputs import read_input
from .analysis.pipeline import analyse, analyse_read
from .analysis.queue_uses import takings
from .analysis.region import Region
from .analysis.sinks import read_sink
from .analysis.trace import Trace, attribute_consumers, attribute_loads, result_is_batched
from .analysis.unbatched import unbatched_sink
from .context import Context, is_head
from .draft import Move, Round
from .emit.pipeline import PipelineWriter
from .emit.results import write_dequeue
from .emit.style import Style
from .facts import Pipeline
from .links import Marker, Site, marker_of, site_of
from .notes import note_changes
from .refactorings.alternatives import join_branches
from .refactorings.attributes import store_dataset
from .refactorings.branches import fork_of, share_dataset
from .refactorings.closures import pass_queue
from .refactorings.conditionals import chooses_between, spell_out
from .refactorings.file_queues import convert_in_place
from .refactorings.joins import needs_unrolling, single_input
from .refactorings.parameters import pass_dataset
from .refactorings.providers import open_provider
from .refactorings.read_hoisting import hoist_read
from .refactorings.returns import return_dataset
from .refusal import Refusal

_TWICE = "the same examples are batched more than once", "Batch once, then split."


class Planner:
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

    def plan(self, head: Place) -> Move | None:
        """None while the pipeline waits for the part before it."""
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
            return self._plan_without_batch(head, traces, owners)
        if any(self.trace(h).sinks + self.trace(h).batching_calls != ends for h in heads):
            raise Refusal(ends[-1], *_TWICE)
        if choice := fork_of(ends[0], head):
            return join_branches(context, owners, head.at(choice), ends[0], traces)
        if len(ends) > 1 or fork_of(head, ends[0]):
            return share_dataset(context, owners, ends, traces)
        if result_is_batched(trace) or attribute_consumers(trace):
            raise Refusal(ends[0], *_TWICE)
        if trace.batching_calls:
            return pass_dataset(context, owners, ends[0], traces)
        move = _conversion(owners, analyse(context, heads, ends[0], read_sink(context, ends[0])))
        sources = [site_of(h) for h in heads if not marker_of(h)]
        move.zipped = {site: sources[0] for site in sources if site != sources[0]}
        return move

    def plan_sourceless(self, batch: Place) -> Move:
        """A batch call whose tensors come from no producer gives them again and again."""
        if needs_unrolling(batch):
            raise Refusal(batch, "the inputs of a join come from no producer", "Use `batch`.")
        pipeline = analyse(self.context, [], batch, sink := read_sink(self.context, batch))
        behind = self.context.effects.behind(map(batch.at, sink.outputs))
        if unknown := behind.get(Effect.UNKNOWN) or behind.get(Effect.OPAQUE):
            raise Refusal(
                unknown,
                "the batched tensors cannot be followed to their source",
                "Batch where you read.",
            )
        return _conversion({site_of(batch)}, pipeline)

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

    def _prepare(self, head: Place, owners: set[Site]) -> Move | None:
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
        if (
            len(found) == 1
            and taking.passed_by
            and not Trace(context, [taking.call]).is_batched_here
        ):
            try:
                return hoist_read(context, owners, taking)
            except Refusal:
                return convert_in_place(context, head)
        is_beside = (
            len(found) == 1
            and taking.call.body is head.body
            and context.values.origins(taking.queue) == [head]
            and _lasts_until(head, self.trace(head), taking.call)
            and (head.statement is taking.call.statement or self._is_private(head))
        )
        return None if is_beside else convert_in_place(context, head)

    def _is_private(self, producer: Place) -> bool:
        """Whether the statement only names the queue, for one reader."""
        if not isinstance(producer.parent, ast.Assign):
            return False
        use = takings(self.context, producer)[0].queue
        return producer.flow.reaching(use.node) == producer.flow.definitions[producer.statement]

    def _plan_without_batch(self, head: Place, traces: list[Trace], owners: set[Site]) -> Move:
        context, trace = self.context, self.trace(head)
        if attribute_consumers(trace):
            return store_dataset(context, owners, traces)
        if result_is_batched(trace):
            return return_dataset(context, owners, traces)
        try:
            sink = unbatched_sink(
                context, Trace(context, [head.at(read_input(context, head).expression)])
            )
            pipeline = analyse(context, [head], head.at(sink.statement), sink)
            if pipeline.steps.still_used or pipeline.steps.collects or pipeline.steps.stateful:
                pipeline = analyse_read(context, head)
        except Refusal:
            pipeline = analyse_read(context, head)
        escapes = bool(trace.returns or attribute_loads(trace)) or trace.is_passed_on
        return _conversion(context.owners(head), pipeline, escapes)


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


def _conversion(owners: set[Site], pipeline: Pipeline, escapes: bool = False) -> Move:
    sink, steps = pipeline.sink, pipeline.steps
    dequeues = sink.dequeues if sink else []
    helper_edits = pipeline.batch_first.helper_edits if pipeline.batch_first else []
    moved_functions = [
        pipeline.at.at(node)
        for unit in steps.moved
        for node in ast.walk(unit)
        if isinstance(node, Function)
    ]

    def make(current: Round) -> None:
        onward = current.new_link(owners) if pipeline.feeds_prefetch else None
        if onward and sink:
            onward.layout, onward.batched, onward.threaded = sink.layout, True, False
        if link := onward or (sink and sink.link):
            link.owners |= owners
            link.stateful |= steps.stateful
            link.default = link.default or steps.default

        PipelineWriter(current.editor(pipeline.at), pipeline, onward).write()
        for helper, edit in helper_edits:
            Style(current.editor(helper), helper).add(edit)
        for dequeue, result in dequeues:
            write_dequeue(current.editor(dequeue), dequeue, result)
        note_changes(current, pipeline, has_graph_seed(current.context, pipeline.at))
        current.escaping |= owners if escapes else set()
        if steps.draws_from_graph_seed:
            current.seeded_maps.append((owners, steps.draws_from_graph_seed))

    return Move(
        owners,
        [pipeline.at, *moved_functions, *(place for place, _ in [*dequeues, *helper_edits])],
        make,
    )
