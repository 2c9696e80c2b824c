"""A function whose examples a caller batches returns their dataset instead."""

import ast
from typing import cast

from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.codemods.syntax.scopes import Function

from ..describe.context import Context
from ..describe.links import Link, Marker
from ..describe.queue_calls import code_of
from ..describe.refusal import Refusal
from ..describe.trace import Trace, assignment_reads, user_of
from ..emit.pen import Pen
from ..emit.sources import last_name
from .moves import PYTHON_OBJECT, Move, Round, handover
from .signatures import every_call


def return_dataset(context: Context, owners: set[PipelineId], traces: list[Trace]) -> Move:
    function = traces[0].start.at(traces[0].flow.scope)
    calls = every_call(context, function)
    results = [result for result in returns_of(cast(Function, function.node)) if result.value]
    if len(results) != 1 or not (value := results[0].value):
        raise Refusal(function, "examples are returned in several places", "Return once.")
    whole = function.at(value)
    items = list(map(function.at, getattr(value, "elts", [value])))
    varying = [any(item.node in trace.nodes for trace in traces) for item in items]
    tensors, others = _parted(items, varying)
    tensors = [whole] if not others and len(tensors) == 1 else tensors
    # An object that only holds the example gives way to those attributes that callers use.
    is_object = isinstance(value, ast.Name) and context.kinds(whole) == {Kind.OBJECT}
    uses = {call: _attributes_used(call) for call in calls} if is_object else {}
    fields = {field: use for found in uses.values() for use, field in found.items()}
    beside = (near for call in calls for near in context.calls_beside(call))
    link = handover(context, owners, list(fields.values()) or tensors, beside)
    link.was_list = not others and context.is_list(whole)
    for call in calls if others else ():
        if len(_targets(call)) != len(items):
            cause = "examples are returned along with other values"
            raise Refusal(call, cause, "Unpack them here.")

    def make(current: Round) -> None:
        parts = [f"{code_of(whole)}.{field}" for field in fields] or list(map(code_of, tensors))
        returned = ", ".join([link.examples(parts), *map(code_of, others)])
        current.editor(function).replace(value, returned)
        for call in calls:
            if is_object:
                _unpack_fields(current.pen(call), link, list(fields), uses[call])
            elif others:
                _unpack_separately(current.pen(call), link, *_parted(_targets(call), varying))
            else:
                current.editor(call).rewrite(call.node, link.call(Marker.NEXT, "{}"), call.node)
        current.note_signature(function, "now returns a tf.data.Dataset in place of one example")

    return Move(owners, [function, *calls], make)


def _parted(items: list[Place], varying: list[bool]) -> tuple[list[Place], list[Place]]:
    """The items that depend on the example, and the others."""
    pairs = list(zip(items, varying, strict=True))
    return [item for item, varies in pairs if varies], [i for i, varies in pairs if not varies]


def _targets(call: Place) -> list[Place]:
    target = call.parent.targets[0] if isinstance(call.parent, ast.Assign) else None
    return list(map(call.at, getattr(target, "elts", [])))


def _unpack_separately(pen: Pen, link: Link, tensors: list[Place], others: list[Place]) -> None:
    dataset = pen.fresh("dataset", f"{last_name(tensors[0].node) or 'input'}_dataset")
    pen.editor.replace(
        cast(ast.AST, tensors[0].parent), ", ".join([dataset, *map(code_of, others)])
    )
    pen.editor.statements.after(pen.at.statement, link.unpacking(map(code_of, tensors), dataset))


def _attributes_used(call: Place) -> dict[Place, str]:
    """Each use of the object that the call gives, with the attribute that it takes."""
    statement, uses = call.parent, {}
    is_named = isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
    for read in assignment_reads(call) if is_named else ():
        use, reaching = read.parent, read.flow.reaching(read.node)
        is_rebound = sum(not definition.mutates for definition in reaching) > 1
        if not isinstance(use, ast.Attribute) or call.module.tree.call_of(use) or is_rebound:
            raise Refusal(user_of(read), *PYTHON_OBJECT)
        uses[call.at(use)] = use.attr
    if not uses:
        raise Refusal(call, *PYTHON_OBJECT)
    return uses


def _unpack_fields(pen: Pen, link: Link, fields: list[str], uses: dict[Place, str]) -> None:
    names = {field: pen.fresh(field) for field in fields}
    pen.editor.statements.replace(pen.at.statement, link.unpacking(names.values(), code_of(pen.at)))
    for use, field in uses.items():
        pen.editor.replace(use.node, names[field])
