"""A function whose examples a caller batches returns their dataset instead."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.analysis.values import returns_of
from tfmigrate.codemods.syntax.scopes import Function

from ..analysis.code import code_of
from ..analysis.sinks import is_threaded
from ..analysis.trace import Trace
from ..context import Context, is_sink
from ..draft import Move, Round
from ..emit.style import Style
from ..links import Link, Marker, Site
from ..refusal import Refusal
from .handover import examples_of, layout_for, unpacking, was_list
from .record_objects import RecordObject
from .signatures import every_call


def return_dataset(context: Context, owners: set[Site], traces: list[Trace]) -> Move:
    function = traces[0].start.at(traces[0].flow.scope)
    calls = every_call(context, function)
    assert isinstance(node := function.node, Function)
    results = [result for result in returns_of(node) if result.value]
    if len(results) != 1 or not (value := results[0].value):
        raise Refusal(function, "examples are returned in several places", "Return once.")
    items = list(value.elts) if isinstance(value, ast.Tuple | ast.List) else [value]
    varying = [any(item in trace.nodes for trace in traces) for item in items]
    tensors = [function.at(item) for item, varies in zip(items, varying, strict=True) if varies]
    others = [function.at(item) for item, varies in zip(items, varying, strict=True) if not varies]
    if not others and len(tensors) == 1:
        tensors = [function.at(value)]
    is_object = isinstance(value, ast.Name) and context.kinds(function.at(value)) == {Kind.OBJECT}
    record = RecordObject(context, calls) if is_object else None
    shape = record.layout if record else layout_for(context, tensors)
    for call in calls if others else ():
        if len(_targets(call)) != len(items):
            raise Refusal(
                call, "examples are returned along with other values", "Unpack them here."
            )
    sinks = [sink for call in calls for sink in context.calls_beside(call) if is_sink(sink)]
    threaded = any(map(is_threaded, sinks))

    def make(current: Round) -> None:
        link = current.new_link(owners)
        link.layout, link.threaded = shape, threaded
        link.was_list = was_list(context, [function.at(value)]) and not others
        examples = record.examples(link, tensors[0].code) if record else examples_of(link, tensors)
        returned = ", ".join([examples, *map(code_of, others)])
        current.editor(function).replace(results[0], f"return {returned}")
        for call in calls:
            if record:
                record.unpack_in(current, link, call)
            elif others:
                _unpack_separately(current, link, call, varying)
            else:
                current.editor(call).replace(call.node, lambda code: link.call(Marker.NEXT, code))
        current.note_change(
            function,
            f"`{node.name}` now returns a tf.data.Dataset in place of one example",
            "Update callers outside this tree.",
        )

    return Move(owners, [function, *calls], make)


def _targets(call: Place) -> list[ast.expr]:
    statement = call.parent
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    return target.elts if isinstance(target, ast.Tuple | ast.List) else []


def _unpack_separately(current: Round, link: Link, call: Place, varying: list[bool]) -> None:
    editor, statement = current.editor(call), call.statement
    assert isinstance(statement, ast.Assign)
    names = [call.module.code(target) for target in _targets(call)]
    tensors = [name for name, varies in zip(names, varying, strict=True) if varies]
    others = [name for name, varies in zip(names, varying, strict=True) if not varies]
    dataset = Style(editor, call).fresh("dataset", f"{tensors[0].rpartition('.')[2]}_dataset")
    editor.replace(statement.targets[0], ", ".join([dataset, *others]))
    editor.insert_after(statement, [unpacking(link, tensors, dataset)])
