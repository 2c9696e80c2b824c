"""Facts about where examples enter a function, and under which names."""

import ast
from typing import cast

from tfmigrate.codemods.analysis.apis.queue_api import (
    DEQUEUES,
    PARALLEL_READ,
    PROVIDER,
    SINGLE_PASS_READ,
    SLICE_PRODUCER,
    SLIM_SOURCES,
)
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.expressions import operand

from .context import Context
from .links import Marker, Structure, marker_of
from .producers import column_of, order_of, read_producer, size_of
from .queue_calls import arguments_of, code_of, flag_of, listed_items, require_unconditional
from .queue_uses import Taking, takings
from .readers import constructor_of, feeds_only_csv, reader_of, slim_reader
from .refusal import Refusal
from .segment import Column, Gives, Input, Producer, Shuffle, Size
from .steps import Region
from .trace import outside_loads, receivers, target_reads

_PAIR = Structure(is_tuple=True, length=2)
_READ_FILE = ("tf.read_file", "tf.io.read_file")
_WHAT_IS_READ = {"tf.WholeFileReader": "contents", "tf.TextLineReader": "line"}


def read_input(context: Context, head: Place) -> Input:
    marker = marker_of(head)
    if marker is Marker.NEXT:
        link = context.link(head)
        found = Input(_handed_dataset(head), _expression(head), link.structure, hint="example")
        found.was_list = link.was_list
    elif marker is Marker.PROVIDE or head.called_api in SLIM_SOURCES:
        found = _slim_input(context, head)
    elif head.called_api == SLICE_PRODUCER:
        producer, settings = read_producer(context, head)
        length = None if producer.is_opaque_list else len(producer.columns)
        found = Input(producer, _expression(head), Structure(True, length), settings=settings)
        found.was_list, found.hint = True, "example"
    else:
        found = _queue_input(context, head, takings(context, head)[0])
    found.link = context.link(head) if marker else None
    at = head.at(found.expression)
    require_unconditional(at, "read")
    if found.targets is None:
        _bind(context, at, found)
    return found


def _expression(place: Place) -> ast.expr:
    return cast(ast.expr, place.node)


def _handed_dataset(marker: Place) -> Producer:
    assert isinstance(marker.node, ast.Call)
    return Producer(Gives.DATASET, [column_of(marker.at(marker.node.args[0]))])


def _queue_input(context: Context, head: Place, taking: Taking) -> Input:
    producer, settings = (
        (_handed_dataset(head), []) if marker_of(head) else read_producer(context, head)
    )
    call = taking.call
    found = Input(producer, _expression(call), Structure(), settings=settings)
    if head.statement is not call.statement:
        found.consumed.append(head.statement)
    if call.called_method in DEQUEUES:
        found.hint = (
            "path" if call.at(call.parent or call.node).called_api in _READ_FILE else "item"
        )
        size = arguments_of(call, DEQUEUES[call.called_method]).get("n")
        if size:
            found.take = size_of(context, size), call.called_method == "dequeue_many"
            found.settings.append(size)
    else:
        found.reader, reader_settings = reader_of(context, call)
        found.hint = _WHAT_IS_READ.get(found.reader.api, found.hint)
        found.settings += reader_settings
        found.consumed += _reader_statement(context, call)
        _split_key(context, call, found)
    return found


def _reader_statement(context: Context, read: Place) -> list[ast.stmt]:
    """`reader = ...Reader()`, if it stands with the read and serves nothing else."""
    constructor = constructor_of(context, read)
    statement = constructor.parent
    if not isinstance(statement, ast.Assign) or statement not in Region(read).index:
        return []
    definitions = read.flow.definitions[statement]
    is_private = [len(d.reads) for d in definitions] == [1] and "." not in definitions[0].variable
    return [statement] if is_private else []


def _slim_input(context: Context, call: Place) -> Input:
    api = call.called_api or PROVIDER
    arguments = arguments_of(call, SLIM_SOURCES[api])
    producer, reader = (
        order_of(context, arguments, Gives.PATTERNS),
        slim_reader(context, call, arguments),
    )
    sources = code_of(arguments.get("data_sources"))
    producer.columns = [Column(sources or f"{operand(code_of(arguments['dataset']))}.data_sources")]
    found = Input(producer, _expression(call), Structure(), reader)
    found.settings = [
        value for name, value in arguments.items() if name not in ("dataset", "scope")
    ]
    if api == SINGLE_PASS_READ:
        producer.epochs, producer.shuffle = Size("1", is_one=True), False
    else:
        found.buffer = slim_buffer(arguments)
        if count := arguments.get("num_readers"):
            reader.count = "" if is_constant(count.node, 1) else code_of(count)
        elif api == PARALLEL_READ:
            reader.count = "4"
    _split_key(context, call, found)
    return found


def slim_buffer(arguments: dict[str, Place]) -> Shuffle:
    """The queue in which slim's readers mixed their records."""
    capacity = code_of(arguments.get("capacity") or arguments.get("common_queue_capacity")) or "256"
    shuffles = flag_of(arguments.get("shuffle"), True)
    return Shuffle(Size(capacity), code_of(arguments.get("seed")), shuffles)


def _split_key(context: Context, read: Place, found: Input) -> None:
    """A read gives a key and a value. The key costs time, so it is made only if it is used."""
    assert found.reader is not None
    parent, value = read.parent, None
    is_indexed = isinstance(parent, ast.Subscript) and is_constant(parent.slice, 1)
    if isinstance(parent, ast.expr) and (is_indexed or getattr(parent, "attr", "") == "value"):
        found.expression = value = parent
    elif (targets := _unpacked(read)) and len(targets) == 2:
        value = targets[1]
        found.reader.keyed = is_read(context, read.at(targets[0]))
        found.targets = targets if found.reader.keyed else [value]
    else:
        found.reader.keyed = True
        found.fields = _fields(read)
    if found.reader.keyed:
        found.structure = _PAIR
    found.reader.feeds_csv = value is not None and feeds_only_csv(context, read.at(value))


def _fields(read: Place) -> dict[ast.Attribute, int]:
    """Where the named tuple that a read gives is used by name."""
    uses = [read]
    if (target := _whole_target(read)) and read.flow.variable(target) == getattr(target, "id", ""):
        uses = target_reads(read.at(target))
    fields = {}
    for use in uses:
        if isinstance(parent := use.parent, ast.Attribute) and use is not read:
            fields[parent] = int(parent.attr.startswith("value"))
        elif not isinstance(parent, ast.Subscript) and _unpacked(use) is None:
            raise Refusal(use, "the read's result is handed on whole", "Unpack it: `key, value =`.")
    return fields


def is_read(context: Context, target: Place) -> bool:
    node = target.node
    definition = target.flow.definition_at.get(node)
    if isinstance(node, ast.Attribute) and definition is None:
        return bool(context.values.symbols.loads(target.module.path, node.attr))
    if definition is None or definition.reads:
        return True
    if isinstance(node, ast.Attribute):
        return bool(outside_loads(context, target))
    return isinstance(node, ast.Name) and is_exported(context, target, node.id)


def _whole_target(value: Place) -> ast.expr | None:
    statement = value.parent
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return statement.targets[0]
    return None


def _unpacked(value: Place) -> list[ast.expr] | None:
    return listed_items(_whole_target(value))


def _bind(context: Context, at: Place, found: Input) -> None:
    target = _whole_target(at)
    if found.structure.is_tuple and (targets := _unpacked(at)):
        found.targets = targets
    elif target is not None and at.flow.variable(target):
        found.targets, found.packed = [target], found.structure.is_tuple
        found.was_list &= not all(map(_takes_any_sequence, target_reads(at.at(target))))
    else:
        for _, name in receivers(context, at):
            found.hint = name


def _takes_any_sequence(use: Place) -> bool:
    parent = use.parent
    if isinstance(parent, ast.Subscript):
        return isinstance(parent.ctx, ast.Load) and not isinstance(parent.slice, ast.Slice)
    return isinstance(parent, ast.Call | ast.keyword) or _unpacked(use) is not None
