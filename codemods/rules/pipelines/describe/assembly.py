"""Puts inputs, steps and sink together, once they all stand in one function."""

import ast

from tfmigrate.codemods.analysis.apis.queue_api import PREFETCH_QUEUE
from tfmigrate.codemods.analysis.effects import Effect, is_fetch
from tfmigrate.codemods.analysis.flow.versions import reads_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.tree import position

from .batch_first import batch_first
from .context import Context
from .hazards import check_captured, check_start, check_steps
from .inputs import read_input
from .links import Structure, marker_of
from .producers import rows_of_outputs
from .queue_calls import arguments_of
from .queue_ops import segment_ops
from .refusal import STEPS_STAY, Refusal
from .segment import Input, Segment, Sink, Steps
from .sinks import readers_of
from .steps import StepSelection
from .trace import Trace
from .variables import VariableCheck


def analyse(context: Context, heads: list[Place], at: Place, sink: Sink) -> Segment:
    inputs = [read_input(context, head) for head in heads]
    _share_files_among_readers(context, at, inputs)
    selection = StepSelection(context, at, inputs, sink)
    steps = VariableCheck(selection).steps()
    check_steps(selection, steps)
    steps.stateful |= _source_is_stateful(context, inputs) | check_captured(context, sink.settings)
    if fed := context.effects.behind(sink.settings).get(Effect.DEFAULT):
        raise Refusal(fed, "the batch size can be fed at each step", "Make it a number.")
    steps.default = steps.default or next((i.link.default for i in inputs if i.link), None)
    check_start(steps)
    if sink.prefetch and steps.stateful:
        raise Refusal(at, "a prefetch queue follows tables or variables", "Dequeue from the batch.")
    segment = Segment(at, inputs, steps, sink)
    segment.feeds_prefetch = sink.batch is not None and _reaches_prefetch_queue(context, at)
    segment.own_rows = None if inputs else rows_of_outputs(context, at, sink, steps)
    segment.queue_ops = segment_ops(context, heads, segment)
    # Steps that are edited for batches would take other ops.
    segment.batch_first = None if segment.queue_ops else batch_first(context, segment)
    return segment


def analyse_read(context: Context, head: Place) -> Segment:
    """The element is taken where it was read; the code after it stays as it is."""
    found = read_input(context, head)
    steps = Steps(stateful=_source_is_stateful(context, [found]))
    at = head.at(found.expression)
    no_steps = Sink(at.statement, None, [], False, found.structure)
    VariableCheck(StepSelection(context, at, [found], no_steps)).steps()
    segment = Segment(at, [found], steps, None)
    segment.queue_ops = segment_ops(context, [head], segment)
    return segment


def _source_is_stateful(context: Context, inputs: list[Input]) -> bool:
    stateful = check_captured(context, [place for found in inputs for place in found.settings])
    is_linked = any(found.link and found.link.stateful for found in inputs)
    return stateful or is_linked or context.has_learn_predictions


def _share_files_among_readers(context: Context, at: Place, inputs: list[Input]) -> None:
    count = context.link(at).readers if marker_of(at) else readers_of(context, at)
    # Lock-step readers must stay in step, which turns over several files would not.
    if count and len(inputs) == 1 and inputs[0].reader:
        inputs[0].reader.count = count


def _reaches_prefetch_queue(context: Context, batch: Place) -> bool:
    calls = context.calls() if PREFETCH_QUEUE in context.uses(batch) else ()
    queued = [arguments_of(call)["tensors"] for call in calls if call.called_api == PREFETCH_QUEUE]
    return batch in context.effects.all_behind(queued, Effect.BATCH)


def unbatched_sink(context: Context, trace: Trace) -> Sink:
    """Without a batch call, the steps end before the first statement that uses their results.

    A refusal costs nothing here: the steps then stay outside the dataset, as they were.
    """
    head, flow = trace.start, trace.flow
    stay = Refusal(head, *STEPS_STAY)
    block = head.module.tree.block(head.statement)
    users = [s for s in block if position(s) > position(head.statement) and _consumes(head, s)]
    reads = reads_of(trace.definitions)
    if not users or _feeds_anything(head):
        raise stay
    end = users[0]
    outputs = {
        definition.variable: read.node
        for read in sorted(reads, key=lambda read: position(read.node))
        for definition in read.definitions
        if position(read.node) >= position(end) > position(definition.node)
    }
    are_local = all(head.at(o).body is flow.scope and "." not in n for n, o in outputs.items())
    are_tensors = all(context.kinds(head.at(o)) == {Kind.TENSOR} for o in outputs.values())
    if not (outputs and are_local and are_tensors):
        raise stay
    shape = Structure(True, len(outputs)) if len(outputs) > 1 else Structure()
    return Sink(end, None, list(outputs.values()), False, shape)


def _consumes(head: Place, statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Return) or any(
        is_fetch(head.at(node)) or head.at(node).called_api.endswith("Session")
        for node in ast.walk(statement)
    )


def _feeds_anything(head: Place) -> bool:
    """A feed could replace a tensor in the middle of the steps."""
    return any(keyword.arg == "feed_dict" for keyword in head.module.tree.nodes(ast.keyword))
