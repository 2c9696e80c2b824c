"""A helper that batches its parameters takes their dataset instead."""

import ast

from codemods.dataflow.place import Place
from codemods.pipelines.analysis.sinks import is_threaded
from codemods.pipelines.analysis.trace import Trace, batches_parameter, functions_run_by
from codemods.pipelines.context import Context, is_sink
from codemods.pipelines.draft import Move, Round
from codemods.pipelines.emit.style import Style
from codemods.pipelines.links import Site
from codemods.pipelines.refactorings.handover import examples_of, layout_for, unpacking, was_list
from codemods.pipelines.refactorings.signatures import (
    every_call,
    parameter_named,
    replace_arguments,
    replace_parameters,
)
from codemods.pipelines.refusal import Refusal
from codemods.syntax.scopes import Function


def pass_dataset(context: Context, owners: set[Site], call: Place, traces: list[Trace]) -> Move:
    function = functions_run_by(context, call)[0]
    assert isinstance(node := function.node, Function)
    calls = every_call(context, function)
    per_example = {
        name
        for name, value in (context.values.bound(call, function) or {}).items()
        if any(value in trace.nodes for trace in traces)
        and batches_parameter(context, function, name)
    }
    parameters = sorted(
        (parameter_named(function, n) for n in per_example), key=function.module.span
    )
    names = [parameter.arg for parameter in parameters]
    given = {c: [c.at((context.values.bound(c, function) or {})[n]) for n in names] for c in calls}
    layouts = {layout_for(context, values) for values in given.values()}
    if call not in calls or len({shape.is_tuple for shape in layouts}) != 1:
        raise Refusal(call, "a batching helper gets different kinds of input", "Split the helper.")
    first = node.body[ast.get_docstring(node) is not None]
    sinks = filter(is_sink, context.calls_beside(function.at(first)))
    threaded = any(map(is_threaded, sinks))

    def make(current: Round) -> None:
        link, editor = current.new_link(owners), current.editor(function)
        link.layout = (
            min(layouts) if len(layouts) == 1 else next(iter(layouts))._replace(length=None)
        )
        link.threaded, link.was_list = threaded, was_list(context, given[call])
        link.variable = Style(editor, function.at(first)).fresh("dataset", "examples")
        description = f"A tf.data.Dataset of ({', '.join(names)})."
        replace_parameters(editor, function, parameters, link.variable, description)
        editor.insert_above(first, [unpacking(link, names, link.variable)])
        for caller, values in given.items():
            changes = dict.fromkeys(names[1:]) | {
                names[0]: (link.variable, examples_of(link, values))
            }
            replace_arguments(current.editor(caller), caller, function, changes)
        current.note_change(
            function,
            f"`{node.name}` now takes a tf.data.Dataset in place of {', '.join(names)}",
            "Update callers outside this tree.",
        )

    return Move(owners, [function, *calls], make)
