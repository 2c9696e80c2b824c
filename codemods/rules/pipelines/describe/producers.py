"""Facts about `*_input_producer` calls."""

import ast

from tfmigrate.codemods.analysis.apis.flags import flags_defined
from tfmigrate.codemods.analysis.apis.queue_api import (
    MATCH_ONCE,
    PRODUCERS,
    RANGE_PRODUCER,
    SLICE_PRODUCER,
)
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.analysis.types.library import MAKES_SPARSE
from tfmigrate.codemods.syntax.tree import dotted

from .context import Context
from .op_names import check_name_is_unused
from .queue_calls import arguments_of, code_of, flag_of, listed_items
from .refusal import Refusal
from .segment import Column, Gives, Producer, Sink, Size, Steps

_CONVERSIONS = {"tf.convert_to_tensor", "tf.constant", "numpy.array", "numpy.asarray", "tf.cast"}
_SIZED = {Kind.LIST, Kind.TUPLE, Kind.ARRAY}
_STEADY = {Effect.BIG_ARRAY, Effect.PYTHON_RANDOM, Effect.TENSOR_OP}


def size_of(context: Context, place: Place) -> Size:
    code, kinds = code_of(place), context.kinds(place)
    if Kind.TENSOR in kinds:
        return Size(code, is_tensor=True)
    is_option = _is_float_option(context, place)
    if is_option or Kind.FLOAT in kinds or any(t.is_floating for t in context.types.of(place)):
        return Size(code, is_float=True, may_be_none=is_option or Kind.NONE in kinds)
    return Size(code, is_one=is_constant(place.node, 1))


def _is_float_option(context: Context, place: Place) -> bool:
    """`FLAGS.epochs` or `args.epochs`, declared as a float."""
    origins = context.values.origins(place)
    names = {origin.node.attr for origin in origins if isinstance(origin.node, ast.Attribute)}
    return bool(names) and any(
        flag.name in names and flag.type == "float"
        for path, outline in context.outlines(place).items()
        if "add_argument" in outline.attributes
        or any(name.endswith("DEFINE_float") for name in (*outline.attributes, *outline.uses))
        for flag in flags_defined(context.project.module(path))
    )


def order_of(context: Context, arguments: dict[str, Place], gives: Gives) -> Producer:
    """A producer with the epochs, shuffling and seed that these arguments set, and no rows yet."""
    epochs, shuffle = arguments.get("num_epochs"), flag_of(arguments.get("shuffle"), True)
    seed = code_of(arguments.get("seed"))
    return Producer(gives, [], size_of(context, epochs) if epochs else None, shuffle, seed)


def read_producer(context: Context, call: Place) -> tuple[Producer, list[Place]]:
    """The producer, and the expressions that it needs."""
    arguments = arguments_of(call)
    rows = arguments.get(PRODUCERS[call.called_api].split()[0])
    check_name_is_unused(context, call)
    has_shape = rows and (context.kinds(rows) <= _SIZED or rows.called_api in _CONVERSIONS)
    if rows is None or ("element_shape" in arguments and not has_shape):
        raise Refusal(call, "the producer's rows have no shape of their own", "Set their shape.")
    producer = order_of(context, arguments, Gives.ROWS)
    if call.called_api == RANGE_PRODUCER:
        producer.gives = Gives.RANGE
        producer.columns = [column_of(rows, is_sized=context.kinds(rows) == {Kind.INTEGER})]
    elif call.called_api == SLICE_PRODUCER:
        items = listed_items(rows.node)
        producer.gives, producer.is_opaque_list = Gives.SLICES, not items
        producer.columns = (
            _side_by_side(context, list(map(call.at, items))) if items else [column_of(rows)]
        )
    elif pattern := _matched_pattern(rows):
        producer.columns, rows = [column_of(pattern, is_pattern=True)], pattern
    else:
        producer.columns = [_column(context, rows)]
        producer.columns[0].is_files = "string" in call.called_api
    return producer, [rows, *filter(None, map(arguments.get, ("num_epochs", "shuffle", "seed")))]


def rows_of_outputs(context: Context, at: Place, sink: Sink, steps: Steps) -> Producer | None:
    """Arrays that `enqueue_many` queued again and again, unless they can change in between."""
    batch, outputs = sink.batch, list(map(at.at, sink.outputs))
    if not batch or batch.unbatch is not True or batch.keep or batch.shapes:
        return None
    if steps.moved or sink.is_whole or sink.stacked:
        return None
    effects = context.effects.of_running(outputs) | context.effects.behind(outputs)
    is_dense = all(context.kinds(rows) <= _SIZED for rows in outputs) or not any(
        map(MAKES_SPARSE.search, context.uses(at))
    )
    if not effects.keys() <= _STEADY or not is_dense:
        return None
    gives = Gives.SLICES if sink.structure.is_tuple else Gives.ROWS
    return Producer(gives, [_column(context, rows) for rows in outputs])


def _matched_pattern(files: Place) -> Place | None:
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
        return arguments_of(files, "pattern name")["pattern"]
    return None


def column_of(rows: Place, **facts: bool) -> Column:
    return Column(code_of(rows), dotted(rows.node), isinstance(rows.node, ast.Constant), **facts)


def _column(context: Context, rows: Place) -> Column:
    kinds = context.kinds(rows)
    return column_of(
        rows,
        is_sized=kinds <= _SIZED,
        is_single=isinstance(rows.node, ast.List) and len(listed_items(rows.node) or ()) == 1,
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
