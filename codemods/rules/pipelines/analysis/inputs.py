"""Facts about where examples enter a function, and under which names."""

import ast

from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import (
    DEQUEUES,
    PARALLEL_READ,
    PROVIDER,
    SINGLE_PASS_READ,
    SLICE_PRODUCER,
    SLIM_SOURCES,
)
from tfmigrate.codemods.syntax import layout

from ..context import Context
from ..facts import Column, Input, Producer, Shuffle, SourceKind
from ..legacy_calls import arguments_of, require_own_line
from ..links import Layout, Marker, marker_of
from ..refusal import Refusal
from .code import code_of, count_of, flag_of, operand
from .producers import read_producer
from .queue_uses import Taking, takings
from .readers import constructor_of, feeds_only_csv, reader_of, slim_reader
from .region import Region
from .trace import functions_run_by, outside_loads

_PAIR = Layout(is_tuple=True, length=2)


def read_input(context: Context, head: Place) -> Input:
    marker = marker_of(head)
    if marker is Marker.NEXT:
        found = Input(_handed_dataset(head), _expression(head), context.link(head).layout)
        found.was_list, found.hint = context.link(head).was_list, "example"
    elif marker is Marker.PROVIDE or head.called_api in SLIM_SOURCES:
        found = _slim_input(context, head)
    elif head.called_api == SLICE_PRODUCER:
        producer, settings = read_producer(context, head)
        length = None if producer.is_opaque_list else len(producer.columns)
        found = Input(producer, _expression(head), Layout(True, length), settings=settings)
        found.was_list, found.hint = True, "example"
    else:
        found = _queue_input(context, head, takings(context, head)[0])
    found.link = context.link(head) if marker else None
    at = head.at(found.expression)
    require_own_line(at, "read")
    if found.targets is None:
        _bind(context, at, found)
    return found


def _expression(place: Place) -> ast.expr:
    assert isinstance(place.node, ast.expr)
    return place.node


def _handed_dataset(marker: Place) -> Producer:
    assert isinstance(marker.node, ast.Call)
    return Producer(SourceKind.DATASET, [Column(code_of(marker.at(marker.node.args[0])))])


def _queue_input(context: Context, head: Place, taking: Taking) -> Input:
    settings: list[Place]
    if marker_of(head):
        producer, settings = _handed_dataset(head), []
    else:
        producer, settings = read_producer(context, head)
    call = taking.call
    found = Input(producer, _expression(call), Layout(), settings=settings)
    if head.statement is not call.statement:
        found.consumed.append(head.statement)
    if call.called_method in DEQUEUES:
        found.hint = "path" if "string" in head.called_api else "item"
        size = arguments_of(call, DEQUEUES[call.called_method]).get("n")
        if size:
            found.take = count_of(context, call.at(size)), call.called_method == "dequeue_many"
            found.settings.append(call.at(size))
    else:
        found.reader, reader_settings = reader_of(context, call)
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
    return [statement] if is_private and layout.owns_its_lines(read.module, statement) else []


def _slim_input(context: Context, call: Place) -> Input:
    api = call.called_api or PROVIDER
    arguments = arguments_of(call, SLIM_SOURCES[api])
    code = {name: code_of(call.at(value)) for name, value in arguments.items()}
    sources = code.get("data_sources") or f"{operand(code['dataset'])}.data_sources"
    producer = Producer(SourceKind.PATTERNS, [Column(sources)], epochs="1")
    found = Input(producer, _expression(call), Layout(), slim_reader(context, call, arguments))
    found.settings = [call.at(v) for n, v in arguments.items() if n not in ("dataset", "scope")]
    assert found.reader is not None
    if api != SINGLE_PASS_READ:
        epochs = arguments.get("num_epochs")
        producer.epochs = count_of(context, call.at(epochs)) if epochs else None
        producer.shuffle = flag_of(call, arguments.get("shuffle"), True)
        producer.seed = code.get("seed")
        capacity = code.get("capacity") or code.get("common_queue_capacity") or "256"
        found.buffer = Shuffle(capacity, producer.seed, producer.shuffle)
        count = code.get("num_readers", "4" if api == PARALLEL_READ else "1")
        found.reader.count = None if count == "1" else count
    _split_key(context, call, found)
    return found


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
        found.layout = _PAIR
    found.reader.feeds_csv = value is not None and feeds_only_csv(context, read.at(value))


def _fields(read: Place) -> dict[ast.Attribute, int]:
    """Where the named tuple that a read gives is used by name."""
    uses = [read]
    if (target := _whole_target(read)) and read.flow.variable(target) == getattr(target, "id", ""):
        uses = [read.at(use.node) for use in read.flow.definition_at[target].reads]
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
        return bool(context.values.symbols.mentions(target, node.attr))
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
    target = _whole_target(value)
    if isinstance(target, ast.Tuple | ast.List) and ast.Starred not in map(type, target.elts):
        return target.elts
    return None


def _bind(context: Context, at: Place, found: Input) -> None:
    target = _whole_target(at)
    if found.layout.is_tuple and (targets := _unpacked(at)):
        found.targets = targets
    elif target is not None and at.flow.variable(target):
        found.targets, found.packed = [target], found.layout.is_tuple
        reads = at.flow.definition_at[target].reads
        found.was_list &= not all(_takes_any_sequence(at.at(read.node)) for read in reads)
    else:
        parent = at.parent
        call = at.module.tree.parents[parent] if isinstance(parent, ast.keyword) else parent
        for function in functions_run_by(context, at.at(call)) if type(call) is ast.Call else ():
            for name, value in (context.values.bound(at.at(call), function) or {}).items():  # type: ignore[arg-type]
                found.hint = name if value is at.node else found.hint


def _takes_any_sequence(use: Place) -> bool:
    parent = use.parent
    if isinstance(parent, ast.Subscript):
        return isinstance(parent.ctx, ast.Load) and not isinstance(parent.slice, ast.Slice)
    return isinstance(parent, ast.Call | ast.keyword) or _unpacked(use) is not None
