"""A slim provider becomes a read of records, and each `get` a call of the same decoder."""

import ast

from tfmigrate.codemods.analysis.datasets import building_calls, element_of
from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.scopes import Function

from ..analysis.code import code_of, count_of, flag_of, operand
from ..analysis.trace import outside_loads, parameter_reads
from ..context import Context
from ..draft import Move, Round
from ..emit.batching import add_shuffle
from ..emit.chain import Chain, is_name
from ..emit.style import Style
from ..facts import Shuffle
from ..legacy_calls import arguments_of, require_own_line
from ..links import Layout, Marker, Site
from ..refusal import Refusal

_HANDED_ON = "the provider is handed to other code", "Call its `get` where it is built."


def open_provider(context: Context, owners: set[Site], provider: Place) -> Move:
    arguments, statement = arguments_of(provider), provider.statement
    require_own_line(provider, "read")
    calls = _method_calls(context, provider)
    dataset = provider.at(arguments["dataset"])
    tf_data = bool(building_calls(context, dataset))
    key_item = getattr(arguments.get("record_key"), "value", "record_key")
    needs_all = _decoder_ignores_items(context, provider)

    def make(current: Round) -> None:
        link, editor = current.new_link(owners), current.editor(provider)
        style, source, lines = Style(editor, provider), code_of(dataset), []
        if not is_name(source) or not is_settled(dataset):
            lines.append(
                f"{(source := style.fresh('source', 'slim_dataset'))} = {code_of(dataset)}"
            )
        key, record = style.fresh("record_key", "key"), style.fresh("record", "serialized")
        if tf_data:
            link.variable = _shuffled_and_repeated(context, style, provider, source, lines)
            element = element_of(context, dataset)
            is_dict = element is not None and Kind.DICT in context.kinds(element)
            link.layout = Layout(is_tuple=not is_dict)
            lines.append(f"{record} = {link.call(Marker.NEXT, link.variable)}")
        else:
            settings = [
                f"{n}={code_of(provider.at(v))}" for n, v in arguments.items() if n != "dataset"
            ]
            lines.append(f"{key}, {record} = {link.call(Marker.PROVIDE, source, *settings)}")
        for call in calls:
            assert isinstance(call.node, ast.Call)
            if call.called_method == "num_samples":
                editor.replace(call.node, f"{source}.num_samples")
                continue
            if call.called_method == "list_items":
                editor.replace(
                    call.node, f"[*{source}.decoder.list_items(), {style.string(key_item)}]"
                )
                continue
            items = call.at(arguments_of(call, "items")["items"])
            if tf_data:
                picked = f"[{record}[item] for item in {code_of(items)}]"
                editor.replace(call.node, f"list({record})" if link.layout.is_tuple else picked)
            else:
                decoding = _decoding(items, source, key_item, (key, record), needs_all)
                indent = layout.indent_of(call.module, call.statement)
                rows = style.wrapped(
                    decoding, indent, call.node.col_offset - len(indent) + len(style.unit)
                )
                editor.replace(call.node, f"\n{indent}".join(rows))
        if isinstance(statement, ast.Assign) and statement.value is provider.node:
            comments = layout.comments_in(provider.module.code(statement))
            editor.insert_before(statement, [style.spell(line) for line in comments + lines[:-1]])
            editor.replace(statement, lines[-1])
        else:
            editor.insert_before(statement, [style.spell(line) for line in lines])

    return Move(owners, [provider], make)


def _method_calls(context: Context, provider: Place) -> list[Place]:
    uses, statement = [provider], provider.parent
    if isinstance(statement, ast.Assign):
        target = provider.at(statement.targets[0])
        definition = provider.flow.definition_at.get(target.node)
        if (
            definition is None
            or definition.mutates
            or is_exported(context, target, definition.variable)
        ):
            raise Refusal(target, *_HANDED_ON)
        uses = list(dict.fromkeys(provider.at(read.node) for read in definition.reads))
        uses += outside_loads(context, target) if "." in definition.variable else []
        if any(len(use.flow.reaching(use.node)) > 1 for use in uses):
            raise Refusal(
                target, "the provider is chosen at run time", "Choose its arguments instead."
            )
    calls = []
    for use in uses:
        call = use.module.tree.call_of(use.parent or use.node)
        if (
            not call
            or use.body is not provider.body
            or use.at(call).called_method not in ("get", "num_samples", "list_items")
        ):
            raise Refusal(use, *_HANDED_ON)
        calls.append(use.at(call))
    return calls


def _decoding(
    items: Place, source: str, key_item: object, read: tuple[str, str], needs_all: bool
) -> str:
    key, record = read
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
    found = f"dict(zip({listed}, {decoder}.decode({record}, {listed})))"
    if names is None or key_item in names:
        found = f"{{{key_item!r}: {key}, **{found}}}"
    return (
        f"list(map({operand(found) if found[0] != '{' else found}.__getitem__, {code_of(items)}))"
    )


def _decoder_ignores_items(context: Context, provider: Place) -> bool:
    """The provider always asked for every item, so a decoder of the owner's may not look."""
    for place in context.values.symbols.named(provider.module.path, "list_items"):
        siblings = getattr(place.parent, "body", []) if isinstance(place.node, Function) else []
        for method in (s for s in siblings if isinstance(s, Function) and s.name == "decode"):
            if any(not parameter_reads(place.at(method), p.arg) for p in method.args.args[2:3]):
                return True
    return False


def _shuffled_and_repeated(
    context: Context, style: Style, provider: Place, source: str, lines: list[str]
) -> str:
    arguments = arguments_of(provider)
    code = {name: code_of(provider.at(value)) for name, value in arguments.items()}
    chain = Chain(style, source, lines, style.fresh("examples"))
    shuffle = flag_of(provider, arguments.get("shuffle"), True)
    add_shuffle(chain, Shuffle(code.get("common_queue_capacity", "256"), code.get("seed"), shuffle))
    epochs = arguments.get("num_epochs")
    chain.then(f"repeat({count_of(context, provider.at(epochs)) if epochs else ''})")
    return chain.assign()
