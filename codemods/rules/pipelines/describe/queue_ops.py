"""How many ops a segment's queues built. Under a graph seed, the seeds of later ops depend on it.

The numbers are TF 1.15's. A segment whose count the source does not give is refused, since the
shim counts at run time.
"""

from tfmigrate.codemods.analysis.apis.queue_api import PRODUCERS, RANGE_PRODUCER, SLICE_PRODUCER
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.expressions import filled, operand

from .context import Context
from .links import Marker, marker_of
from .queue_calls import arguments_of, code_of, listed_items
from .refusal import UNCOUNTED, Refusal
from .segment import Column, Gives, Input, Producer, QueueOps, Segment, Size
from .sinks import may_be_sparse
from .steps import Region

_QUEUE = 4  # With the ops that fill it and close it.
_SUMMARY = 6
_EPOCH_COUNTER = 6
_MATCH_ONCE = 5
# Between the rows and their shuffle.
_PREPARING = {"tf.train.string_input_producer": 7, RANGE_PRODUCER: 3, SLICE_PRODUCER: 8}
_BATCH = _QUEUE + _SUMMARY + 2
_SHUFFLE_SUMMARY = 4
_PYTHON_VALUES = {Kind.LIST, Kind.TUPLE, Kind.ARRAY, Kind.INTEGER}


def producer_ops(context: Context, call: Place, producer: Producer) -> QueueOps | None:
    """For a producer that stands apart from its reader. None without a graph seed."""
    if not context.seeds_graph(call):
        return None
    ops = QueueOps()
    _add_producer(context, ops, call, producer)
    return ops


def segment_ops(context: Context, heads: list[Place], segment: Segment) -> QueueOps | None:
    at, sink = segment.at, segment.sink
    if not context.seeds_graph(at):
        return None
    batch = sink.batch if sink else None
    is_usual = not (batch and (batch.keep or batch.bucket_length)) and not segment.own_rows
    if not is_usual or segment.feeds_prefetch or (sink and sink.prefetch):
        raise Refusal(at, *UNCOUNTED)
    is_join = at.called_api.endswith("_join")
    join = context.link(arguments_of(at)["tensors_list"]) if is_join else None
    if join and not join.inputs:
        raise Refusal(at, *UNCOUNTED)
    # A helper's steps are counted there: once, and with no batch in sight.
    is_continued = any(marker_of(head) is Marker.NEXT for head in heads)
    if is_continued and join:
        raise Refusal(at, *UNCOUNTED)
    # The ops that store a sparse tensor are counted only with the steps of a single input.
    outputs = map(at.at, sink.outputs if sink and batch and (is_continued or join) else ())
    if any(may_be_sparse(context, output) for output in outputs):
        raise Refusal(at, *UNCOUNTED)
    ops = QueueOps(copies=join.copies if join else "")
    for head, found in zip(heads, segment.inputs, strict=True):
        if found.producer.gives is Gives.PATTERNS:
            raise Refusal(head, *UNCOUNTED)
        if not marker_of(head):
            _add_producer(context, ops, head, found.producer)
        elif not found.producer.columns[0].variable:
            ops.outside.append(found.producer.columns[0])
        _add_read(ops, head, found, has_one_reader=bool(join and join.shares_reader))
    if batch:
        ops.after += [_BATCH + _constant(batch.size) + _SHUFFLE_SUMMARY * bool(batch.buffer)]
        ops.after += [-len(batch.shape_of)]  # These become steps.
    if join:
        ops.after += [-1, operand(join.inputs)]  # Each has an op that fills the queue.
    ops.keeps_draws = len(heads) == 1 and not _has_ops_between(context, heads, segment)
    return ops


def _add_producer(context: Context, ops: QueueOps, call: Place, producer: Producer) -> None:
    api, arguments = call.called_api, arguments_of(call)
    rows = arguments[PRODUCERS[api].split()[0]]
    if producer.is_opaque_list:
        raise Refusal(rows, *UNCOUNTED)
    items = listed_items(rows.node) if api == SLICE_PRODUCER else None
    places = list(map(rows.at, items)) if items else [rows]
    for place, column in zip(places, producer.columns, strict=True):
        ops.before.append(_conversion(context, ops, place, column))
    ops.before.append(_PREPARING.get(api, 0))
    if producer.shuffle and not producer.seed.isdigit() and not producer.columns[0].is_single:
        ops.shuffles.append((producer, sum(n for n in ops.before if isinstance(n, int))))
    has_summary = api in _PREPARING or "summary_name" in arguments
    ops.before += [_QUEUE + _SUMMARY * has_summary, _if(producer.shuffle, 1)]
    if epochs := arguments.get("num_epochs"):
        is_number = context.kinds(epochs) <= {Kind.INTEGER, Kind.FLOAT}
        ops.before.append(_if(is_number or code_of(epochs), _EPOCH_COUNTER))
    if api == SLICE_PRODUCER:  # One dequeue, and a gather from each column.
        ops.before.append(1 + 2 * len(producer.columns))


def _conversion(context: Context, ops: QueueOps, rows: Place, column: Column) -> int:
    """The ops that made a tensor of the rows, as far as the source shows."""
    if column.is_pattern:
        return _MATCH_ONCE
    kinds = context.kinds(rows)
    if kinds <= _PYTHON_VALUES and Effect.TENSOR_OP not in context.effects.of_running([rows]):
        return 1
    ops.outside += [] if column.variable else [column]
    ops.converting += [] if kinds == {Kind.TENSOR} else [column]
    return 0


def _add_read(ops: QueueOps, head: Place, found: Input, has_one_reader: bool) -> None:
    if found.reader:
        ops.before.append(int(has_one_reader))
        ops.each += 1 + bool(found.reader.chunk) + (not has_one_reader)
    elif head.called_api != SLICE_PRODUCER and marker_of(head) is not Marker.NEXT:
        ops.each += 1 + (_constant(found.take[0]) if found.take else 0)


def _has_ops_between(context: Context, heads: list[Place], segment: Segment) -> bool:
    """Whether statements that stay build ops. These now come first, so they must not draw."""
    region, steps = Region(segment.at), segment.steps
    starts = [region.unit_of.get(head.statement, region.end) for head in heads]
    first = min((region.index[unit] for unit in (*starts, *steps.moved)), default=len(region.units))
    reads = (segment.at.at(found.expression).statement for found in segment.inputs)
    gone = {*steps.moved, *starts, *reads, *(s for found in segment.inputs for s in found.consumed)}
    staying = [segment.at.at(unit) for unit in region.units[first:] if unit not in gone]
    effects = context.effects.of_running(staying)
    if drawing := effects.get(Effect.RANDOM) or effects.get(Effect.VARIABLE):
        raise Refusal(drawing, *UNCOUNTED)
    return Effect.TENSOR_OP in effects


def _constant(size: Size) -> bool:
    return not size.is_tensor


def _if(flag: bool | str, ops: int) -> int | str:
    if isinstance(flag, bool):
        return ops * flag
    return filled(f"({ops} if {{}} else 0)", flag)
