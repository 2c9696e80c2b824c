"""Puts inputs, steps and sink together, once they all stand in one function."""

import ast

from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import PREFETCH_QUEUE

from ..context import Context
from ..facts import Input, Pipeline, Sink, Steps
from ..legacy_calls import arguments_of
from ..links import marker_of
from ..refusal import Refusal
from .batch_first import batch_first
from .hazards import check_captured, check_start, check_steps
from .inputs import read_input
from .producers import rows_of_outputs
from .sinks import readers_of
from .steps import StepSelection
from .variables import VariableCheck


def analyse(context: Context, heads: list[Place], at: Place, sink: Sink) -> Pipeline:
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
    pipeline = Pipeline(at, inputs, steps, sink)
    pipeline.feeds_prefetch = sink.batch is not None and _reaches_prefetch_queue(context, at)
    pipeline.batch_first = batch_first(context, pipeline)
    pipeline.own_rows = None if inputs else rows_of_outputs(context, at, sink, steps)
    return pipeline


def analyse_read(context: Context, head: Place) -> Pipeline:
    """The element is taken where it was read; the code after it stays as it is."""
    found = read_input(context, head)
    steps = Steps(stateful=_source_is_stateful(context, [found]))
    at = head.at(found.expression)
    no_steps = Sink(at.statement, None, [], False, found.layout)
    VariableCheck(StepSelection(context, at, [found], no_steps)).steps()
    return Pipeline(at, [found], steps, None)


def _source_is_stateful(context: Context, inputs: list[Input]) -> bool:
    stateful = check_captured(context, [place for found in inputs for place in found.settings])
    return stateful or any(found.link and found.link.stateful for found in inputs)


def _share_files_among_readers(context: Context, at: Place, inputs: list[Input]) -> None:
    count = context.link(at).readers if marker_of(at) else readers_of(context, at)
    # Lock-step readers must stay in step, which turns over several files would not.
    if count and len(inputs) == 1 and inputs[0].reader:
        inputs[0].reader.count = count


def _reaches_prefetch_queue(context: Context, batch: Place) -> bool:
    if PREFETCH_QUEUE not in context.uses(batch):
        return False
    for call in context.calls():
        if call.called_api == PREFETCH_QUEUE and isinstance(call.node, ast.Call):
            behind = context.effects.all_behind(
                [call.at(arguments_of(call)["tensors"])], Effect.BATCH
            )
            if batch in behind:
                return True
    return False
