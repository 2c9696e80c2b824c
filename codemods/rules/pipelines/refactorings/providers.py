"""A slim provider becomes a read of records, and each `get` a call of the same decoder."""

import ast

from tfmigrate.codemods.analysis.apis.datasets import building_calls, element_of
from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.expressions import filled
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import dotted, position
from tfmigrate.codemods.syntax.wrapping import wrapped

from ..describe.context import Context
from ..describe.inputs import slim_buffer
from ..describe.links import Marker, Structure
from ..describe.producers import order_of
from ..describe.queue_calls import arguments_of, code_of, require_unconditional
from ..describe.refusal import Refusal
from ..describe.segment import Gives
from ..describe.trace import outside_loads, parameter_reads, target_reads
from ..emit.pen import Chain, Pen
from .moves import Move, Round

_HANDED_ON = "the provider is handed to other code", "Call its `get` where it is built."
_METHODS = ("get", "num_samples", "list_items")


def open_provider(context: Context, owners: set[PipelineId], provider: Place) -> Move:
    arguments = arguments_of(provider)
    require_unconditional(provider, "read")
    calls, dataset = _method_calls(context, provider), arguments["dataset"]
    asked = {call: arguments_of(call, "items").get("items") for call in calls}
    is_tf_data = bool(building_calls(context, dataset))
    key_item = context.constants.of(arguments.get("record_key")) or "record_key"
    needs_all = _decoder_ignores_items(context, provider)

    def make(current: Round) -> None:
        link, pen, source = context.new_link(owners), current.pen(provider), code_of(dataset)
        if not dotted(dataset.node) or not is_settled(dataset):
            source = pen.assign(source, "source", "slim_dataset")
        key, record = pen.fresh("record_key", "key"), pen.fresh("record", "serialized")
        if is_tf_data:
            chain = Chain(pen, source, pen.fresh("examples"))
            chain.shuffle(slim_buffer(arguments))
            chain.then(f"repeat({pen.size(order_of(context, arguments, Gives.DATASET).epochs)})")
            link.variable, element = chain.assign(), element_of(context, dataset)
            link.structure = Structure(not (element and Kind.DICT in context.kinds(element)))
            read = link.unpacking([record], link.variable)
        else:
            settings = [f"{n}={code_of(v)}" for n, v in arguments.items() if n != "dataset"]
            read = f"{key}, {record} = {link.call(Marker.PROVIDE, source, *settings)}"
        for call, items in asked.items():
            if call.called_method == "list_items":
                code = f"[*{source}.decoder.list_items(), {pen.string(key_item)}]"
            elif items is None:
                code = f"{source}.num_samples"
            elif is_tf_data:
                picked = filled(f"[{record}[item] for item in {{}}]", code_of(items))
                code = pen.call("list", record) if link.structure.is_tuple else picked
            else:
                code = _decoding(current.pen(items), source, key_item, (key, record), needs_all)
                indent = layout.indent_of(call.module, call.statement)
                ahead = position(call.node)[1] - len(indent) + len(pen.unit)
                code = f"\n{indent}".join(wrapped(code, indent, pen.unit, ahead))
            pen.editor.replace(call.node, code)
        if isinstance(provider.parent, ast.Assign):
            pen.editor.statements.replace(provider.statement, *pen.wrapped(pen.written), read)
        else:
            pen.editor.statements.before(provider.statement, *pen.wrapped(pen.written), read)

    return Move(owners, [provider], make, replaces=[provider])


def _method_calls(context: Context, provider: Place) -> list[Place]:
    uses, statement = [provider], provider.parent
    if isinstance(statement, ast.Assign):
        target = provider.at(statement.targets[0])
        definition = provider.flow.definition_at.get(target.node)
        if (
            not definition
            or definition.mutates
            or is_exported(context, target, definition.variable)
        ):
            raise Refusal(target, *_HANDED_ON)
        uses = target_reads(target)
        uses += outside_loads(context, target) if "." in definition.variable else []
        if any(len(use.flow.reaching(use.node)) > 1 for use in uses):
            raise Refusal(
                target, "the provider is chosen at run time", "Choose its arguments instead."
            )
    calls = []
    for use in uses:
        call = use.module.tree.call_of(use.parent or use.node)
        if not call or use.body is not provider.body or use.at(call).called_method not in _METHODS:
            raise Refusal(use, *_HANDED_ON)
        calls.append(use.at(call))
    return calls


def _decoding(pen: Pen, source: str, key_item: str, read: tuple[str, str], needs_all: bool) -> str:
    """What `get` gave for the items at the pen."""
    items, (key, record) = pen.at, read
    decoder, written = f"{source}.decoder", getattr(items.node, "elts", [None])
    is_written = all(isinstance(item, ast.Constant) for item in written)
    names = [item.value for item in written] if is_written else None
    if names is not None and key_item not in names and not needs_all:
        return f"{decoder}.decode({record}, {code_of(items)})"
    if names is not None and not needs_all:
        others = ", ".join(code_of(items.at(item)) for item in written if item.value != key_item)
        decoded, index = f"{decoder}.decode({record}, [{others}])", names.index(key_item)
        if index in (0, len(names) - 1):
            return f"[{key}, *{decoded}]" if index == 0 else f"[*{decoded}, {key}]"
    listed = f"{decoder}.list_items()"
    found = pen.call("dict", pen.call("zip", f"{listed}, {decoder}.decode({record}, {listed})"))
    if names is None or key_item in names:
        found = f"{{{pen.string(key_item)}: {key}, **{found}}}"
    return pen.call("list", pen.call("map", f"{found}.__getitem__, {code_of(items)}"))


def _decoder_ignores_items(context: Context, provider: Place) -> bool:
    """The provider always asked for every item, so a decoder of the owner's may not look."""
    for place in context.values.symbols.named(provider.module.path, "list_items"):
        siblings = getattr(place.parent, "body", []) if isinstance(place.node, Function) else []
        for method in (s for s in siblings if isinstance(s, Function) and s.name == "decode"):
            if any(not parameter_reads(place.at(method), p.arg) for p in method.args.args[2:3]):
                return True
    return False
