"""A helper that batches its parameters takes their dataset instead."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from ..analysis.sinks import is_threaded
from ..analysis.trace import Trace, batches_parameter, functions_run_by
from ..context import Context, is_sink
from ..draft import Move, Round
from ..emit.style import Style
from ..links import Site
from ..refusal import Refusal
from .handover import examples_of, layout_for, unpacking, was_list
from .signatures import every_call, parameter_named, replace_arguments, replace_parameters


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
