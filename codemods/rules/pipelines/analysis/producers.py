"""Facts about `*_input_producer` calls."""

import ast

from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import (
    MATCH_ONCE,
    PRODUCERS,
    RANGE_PRODUCER,
    SLICE_PRODUCER,
)
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.analysis.types.domain import Kind

from ..context import Context
from ..facts import Column, Producer, Sink, SourceKind, Steps
from ..legacy_calls import arguments_of
from ..refusal import Refusal
from .code import code_of, count_of, flag_of
from .op_names import check_name_is_unused

_CONVERSIONS = {"tf.convert_to_tensor", "tf.constant", "numpy.array", "numpy.asarray"}
_CONVERSIONS |= {"tf.cast", "tf.python.framework.ops.convert_to_tensor"}
_STEADY = {Effect.BIG_ARRAY, Effect.PYTHON_RANDOM, Effect.TENSOR_OP}


def read_producer(context: Context, call: Place) -> tuple[Producer, list[Place]]:
    """The producer, and the expressions that it needs."""
    arguments = arguments_of(call)
    data = arguments.get(PRODUCERS[call.called_api].split()[0])
    check_name_is_unused(context, call)
    has_shape = data is not None and context.kinds(call.at(data)) <= {
        Kind.LIST,
        Kind.TUPLE,
        Kind.ARRAY,
    }
    if data is None or (
        "element_shape" in arguments
        and not has_shape
        and call.at(data).called_api not in _CONVERSIONS
    ):
        raise Refusal(call, "the producer's rows have no shape of their own", "Set their shape.")
    rows = call.at(data)
    producer = Producer(SourceKind.ROWS, [], shuffle=flag_of(call, arguments.get("shuffle"), True))
    settings = [call.at(arguments[n]) for n in ("num_epochs", "shuffle", "seed") if n in arguments]
    if "num_epochs" in arguments:
        producer.epochs = count_of(context, call.at(arguments["num_epochs"]))
    if "seed" in arguments:
        producer.seed = code_of(call.at(arguments["seed"]))
    if call.called_api == RANGE_PRODUCER:
        producer.kind = SourceKind.RANGE
        producer.columns = [Column(code_of(rows), is_sized=context.kinds(rows) == {Kind.INTEGER})]
    elif call.called_api == SLICE_PRODUCER:
        producer.kind = SourceKind.SLICES
        if isinstance(data, ast.List | ast.Tuple) and ast.Starred not in map(type, data.elts):
            producer.columns = _side_by_side(context, list(map(call.at, data.elts)))
        else:
            producer.columns, producer.is_opaque_list = [Column(code_of(rows))], True
    elif pattern := matched_pattern(context, rows):
        producer.columns = [Column(code_of(pattern), is_pattern=True)]
        rows = pattern
    else:
        producer.columns = [_column(context, rows)]
        producer.columns[0].is_files = "string" in call.called_api
    return producer, [rows, *settings]


def rows_of_outputs(context: Context, at: Place, sink: Sink, steps: Steps) -> Producer | None:
    """Arrays that `enqueue_many` queued again and again, unless they can change in between."""
    batch, outputs = sink.batch, list(map(at.at, sink.outputs))
    if not batch or batch.unbatch is not True or batch.keep or batch.shapes:
        return None
    if steps.moved or sink.is_whole or sink.stacked:
        return None
    effects = context.effects.of_running(outputs) | context.effects.behind(outputs)
    if not effects.keys() <= _STEADY:
        return None
    kind = SourceKind.SLICES if sink.layout.is_tuple else SourceKind.ROWS
    return Producer(kind, [_column(context, rows) for rows in outputs])


def matched_pattern(context: Context, files: Place) -> Place | None:
    """The pattern, if the files are a `match_filenames_once` that only the producer uses."""
    if isinstance(files.node, ast.Name):
        definitions = files.flow.reaching(files.node)
        if len(definitions) != 1 or len(definitions[0].reads) != 1 or not definitions[0].node:
            return None
        value = files.module.assigned_value(definitions[0].node)
        if value is None or any(
            len(files.module.scopes.bindings(name.id, name)) > 1 and not is_settled(files.at(name))
            for name in ast.walk(value)
            if isinstance(name, ast.Name)
        ):
            return None
        files = files.at(value)
    if files.called_api in MATCH_ONCE:
        return files.at(arguments_of(files, "pattern name")["pattern"])
    return None


def _column(context: Context, rows: Place) -> Column:
    kinds, node = context.kinds(rows), rows.node
    is_written = isinstance(node, ast.List) and ast.Starred not in map(type, node.elts)
    return Column(
        code_of(rows),
        is_sized=kinds <= {Kind.LIST, Kind.TUPLE, Kind.ARRAY},
        is_single=is_written and isinstance(node, ast.List) and len(node.elts) == 1,
        needs_tensor=not kinds <= {Kind.LIST, Kind.ARRAY, Kind.TENSOR},
    )


def _side_by_side(context: Context, inputs: list[Place]) -> list[Column]:
    """The first input set the length; tf.data wants the others cut to it."""
    columns = [_column(context, rows) for rows in inputs]
    first = _birthplaces(context, inputs[0])
    for column, rows in zip(columns[1:], inputs[1:], strict=True):
        column.may_be_longer = _birthplaces(context, rows) != first
        # Only a tensor can be cut to a length that is a tensor.
        is_tensor = context.kinds(rows) == {Kind.TENSOR}
        column.needs_tensor |= column.may_be_longer and not columns[0].is_sized and not is_tensor
    return columns


def _birthplaces(context: Context, rows: Place) -> set[object]:
    """Equal for lists that were filled together, and so have one length."""
    found: set[object] = set()
    pending, seen = [rows], set[Place]()
    for origin in (o for place in pending for o in context.values.new_origins(place, seen)):
        node = origin.node
        is_conversion = origin.called_api in _CONVERSIONS or origin.called_builtin == "list"
        if is_conversion and isinstance(node, ast.Call) and node.args:
            pending.append(origin.at(node.args[0]))
        elif isinstance(node, ast.ListComp) and len(node.generators) == 1:
            loop = node.generators[0]
            found.add((origin.body, ast.dump(loop.iter), *map(ast.dump, loop.ifs)))
        elif isinstance(node, ast.List):
            changes = context.values.mutations(origin) or _appends_after_unpacking(origin)
            blocks = [id(origin.module.tree.block(change.statement)) for change in changes]
            found.add((len(node.elts), *blocks))
        else:
            is_unpacked = isinstance(origin.parent, ast.Tuple) and isinstance(node, ast.Name)
            found.add(origin.parent if is_unpacked else node)
    return found


def _appends_after_unpacking(empty_list: Place) -> list[Place]:
    """For `paths, labels = [], []`."""
    whole, statement = empty_list.parent, empty_list.statement
    if not isinstance(whole, ast.Tuple) or not isinstance(statement, ast.Assign):
        return []
    flow, index = empty_list.flow, whole.elts.index(empty_list.node)  # type: ignore[arg-type]
    reads = [read for d in flow.definitions[statement][index : index + 1] for read in d.reads]
    return [empty_list.at(read.node) for read in reads if read.node in flow.definition_at]
