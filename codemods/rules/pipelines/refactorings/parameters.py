"""Gives a helper another parameter: the dataset of what it batches, or the queue that it reads."""

import ast
from typing import cast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import position

from ..describe.context import Context
from ..describe.queue_calls import code_of
from ..describe.refusal import Refusal
from ..describe.trace import Trace, assignment_reads, batches_parameter, functions_run_by
from .moves import Move, Round, handover, structure_for
from .signatures import (
    arguments_for,
    every_call,
    parameter_named,
    replace_arguments,
    replace_parameters,
)


def pass_dataset(
    context: Context, owners: set[PipelineId], call: Place, traces: list[Trace]
) -> Move:
    """A helper that batches its parameters takes their dataset instead."""
    function = functions_run_by(context, call)[0]
    node, calls = cast(Function, function.node), every_call(context, function)
    per_example = [
        parameter_named(function, name)
        for name, value in arguments_for(context, call, function).items()
        if any(value.node in trace.nodes for trace in traces)
        and batches_parameter(context, function, name)
    ]
    parameters = sorted(per_example, key=position)
    names = [parameter.arg for parameter in parameters]
    given = {c: [arguments_for(context, c, function)[name] for name in names] for c in calls}
    first = node.body[ast.get_docstring(node) is not None]
    structures = {structure_for(context, values, ()) for values in given.values()}
    if call not in calls or len({structure.is_tuple for structure in structures}) > 1:
        raise Refusal(call, "a batching helper gets different kinds of input", "Split the helper.")
    link = handover(context, owners, given[call], context.calls_beside(function.at(first)))
    link.structure = link.structure._replace(length=None) if len(structures) > 1 else link.structure

    def make(current: Round) -> None:
        pen = current.pen(function.at(first))
        link.variable = pen.fresh("dataset", "examples")
        description = f"A tf.data.Dataset of ({', '.join(names)})."
        replace_parameters(pen.editor, node, parameters, link.variable, description)
        pen.editor.statements.above(first, link.unpacking(names, link.variable))
        for caller, values in given.items():
            examples = link.examples(list(map(code_of, values)))
            replace_arguments(current.editor(caller), caller, values, link.variable, examples)
        change = f"now takes a tf.data.Dataset in place of {', '.join(names)}"
        current.note_signature(function, change)

    return Move(owners, [function, *calls], make)


def pass_queue(context: Context, owners: set[PipelineId], producer: Place) -> Move | None:
    """A helper that finds the queue in the scope around it, and is its only user, is given it."""
    definitions = producer.flow.definitions[producer.statement]
    if producer.parent is not producer.statement or len(definitions) != 1:
        return None
    name = definitions[0].variable
    users = {read.body for read in assignment_reads(producer)}
    if len(users) != 1 or not isinstance(node := users.pop(), Function) or "." in name:
        return None
    helper = producer.at(node)
    if helper.body is not producer.body or len(producer.module.scopes.bindings(name, node)) != 1:
        return None
    calls = every_call(context, helper)
    if not calls or any(call.body is not producer.body for call in calls):
        return None

    def make(current: Round) -> None:
        editor = current.editor(producer)
        editor.parameters(node).add(name, first=True)
        for call in calls:
            editor.arguments(cast(ast.Call, call.node)).add(name, first=True)

    return Move(owners, [producer, helper], make)
