"""Facts about batch calls, and about the other places where single examples end."""

import ast
import re

from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import BUCKET, BUCKET_BY_LENGTH, PREFETCH_QUEUE
from tfmigrate.codemods.analysis.types.domain import SEQUENCES, Kind
from tfmigrate.codemods.analysis.types.library import MAKES_SPARSE
from tfmigrate.codemods.syntax.scopes import Function

from ..context import Context
from ..facts import Batch, Result, Shuffle, Sink
from ..legacy_calls import arguments_of, require_own_line, tensors_of
from ..links import Layout, Marker, marker_of
from ..refusal import Refusal
from .code import code_of, count_of, flag_of
from .op_names import check_name_is_unused
from .prefetch_queue import dequeues_of

_BUCKETS = (BUCKET, BUCKET_BY_LENGTH)
_SETTINGS = (
    "batch_size",
    "capacity",
    "seed",
    "enqueue_many",
    "shapes",
    "bucket_boundaries",
    "allow_smaller_final_batch",
    "dynamic_pad",
)


def read_sink(context: Context, at: Place) -> Sink:
    call = at.node
    assert isinstance(call, ast.Call)
    require_own_line(at, "batch call")
    if marker_of(at):
        link = context.link(at)
        sink = _outputs(context, at, call.args[0], link.layout)
        sink.link, sink.threaded = link, link.threaded
        return sink
    arguments = arguments_of(at)
    tensors = tensors_of(arguments)
    if tensors is None:
        raise Refusal(at, "nothing is batched", "Pass the tensors.", kept=True)
    check_name_is_unused(context, at)
    threads = arguments.get("num_threads")
    if marker_of(at.at(tensors)) is Marker.EACH:
        assert isinstance(tensors, ast.Call)
        tensors, threads = tensors.args
    sink = _outputs(context, at, tensors)
    sink.threaded = threads is not None and not is_constant(threads, 1)
    sink.settings = [at.at(arguments[name]) for name in _SETTINGS if name in arguments]
    if at.called_api == PREFETCH_QUEUE:
        capacity = arguments.get("capacity")
        sink.prefetch = code_of(at.at(capacity)) if capacity else "8"
        sink.dequeues = [(d, result_at(context, d, sink, at)) for d in dequeues_of(context, at)]
    else:
        sink.batch = _batch(context, at, arguments, sink)
        sink.result = result_at(context, at, sink, at)
    return sink


def batched_arguments(call: Place) -> list[Place]:
    assert isinstance(call.node, ast.Call)
    try:
        tensors = tensors_of(arguments_of(call))
    except Refusal:
        tensors = None
    given = [tensors] if tensors else [*call.node.args, *(k.value for k in call.node.keywords)]
    return list(map(call.at, given))


def is_threaded(sink: Place) -> bool:
    if marker_of(sink):
        return False
    threads = arguments_of(sink).get("num_threads")
    return "_join" in sink.called_api or not (threads is None or is_constant(threads, 1))


def readers_of(context: Context, sink: Place) -> str | None:
    """How many readers the inputs of a join had between them, if more than one."""
    if not sink.called_api.endswith("_join"):
        return None
    return context.link(sink.at(arguments_of(sink)["tensors_list"])).readers


def layout_of(context: Context, value: Place) -> Layout:
    """How a value becomes a dataset element."""
    origins = context.values.origins(value)
    if len(origins) == 1 and marker_of(origins[0]) is Marker.NEXT:
        return context.link(origins[0]).layout
    kinds = context.kinds(value)
    if kinds & SEQUENCES and kinds <= {*SEQUENCES, Kind.UNKNOWN}:
        return Layout(is_tuple=True, length=context.constants.length(value))
    return Layout()


def _outputs(context: Context, at: Place, tensors: ast.expr, given: Layout | None = None) -> Sink:
    assert isinstance(at.node, ast.Call)
    is_written = isinstance(tensors, ast.List | ast.Tuple)
    if isinstance(tensors, ast.List | ast.Tuple) and ast.Starred not in map(type, tensors.elts):
        several = len(tensors.elts) > 1 or given is not None or at.called_api in _BUCKETS
        shape = Layout(True, len(tensors.elts)) if several else Layout()
        sink = Sink(at.statement, at.node, list(tensors.elts), False, shape)
        # tf.data stacks a list inside a tuple, as the queues did, but no other sequence.
        unstacked = {Kind.TUPLE} if several else SEQUENCES
        if given is None:
            sink.stacked = {item for item in tensors.elts if context.kinds(at.at(item)) & unstacked}
        return sink
    shape = given or layout_of(context, at.at(tensors))
    sink = Sink(at.statement, at.node, [tensors], True, shape)
    if shape.is_tuple:
        sink.is_tuple_already = context.kinds(at.at(tensors)) == {Kind.TUPLE} and not _is_handed_on(
            context, at.at(tensors)
        )
        if _holds_tuples(context, at.at(tensors)):
            sink.stacked = {tensors}
    elif context.kinds(at.at(tensors)) == {Kind.DICT}:
        if given is None and _holds_tuples(context, at.at(tensors)):
            sink.stacked = {tensors}
    elif given is None and not is_written and not _is_handed_on(context, at.at(tensors)):
        if not _is_unpacked(context, at) and not context.values.is_record(at.at(tensors)):
            raise Refusal(at, "the batched tensors may be a list or a dict", "Write the list out.")
        sink.layout = Layout(is_tuple=True)
    return sink


def _is_handed_on(context: Context, value: Place) -> bool:
    return all(marker_of(origin) is Marker.NEXT for origin in context.values.origins(value))


def _holds_tuples(context: Context, container: Place) -> bool:
    items: list[Place] = []
    for origin in context.values.origins(container):
        node = origin.node
        items += map(origin.at, getattr(node, "elts", None) or getattr(node, "values", []))
        items += context.values.item_stores(origin)
    return any(Kind.TUPLE in context.kinds(item) for item in items)


def result_at(context: Context, use: Place, sink: Sink, call: Place) -> Result:
    """The queues gave a list, or the bare tensor for a list of one."""
    if not sink.layout.is_tuple:
        return Result.SAME
    if sink.batch and sink.batch.bucket_length:
        target = getattr(use.parent, "targets", [None])[0]
        is_nested = isinstance(target, ast.Tuple) and isinstance(
            target.elts[-1], ast.Tuple | ast.List
        )
        return Result.SAME if is_nested else Result.LIST
    if sink.layout.length == 1:
        return Result.ONLY_ITEM
    if _is_unpacked(context, use):
        return Result.SAME
    if sink.layout.length or _has_several(context, call.at(sink.outputs[0])):
        return Result.LIST
    return Result.LIST_OR_ONLY_ITEM


def _has_several(context: Context, sequence: Place) -> bool:
    """Whether it surely holds two items or more."""

    def is_long(node: ast.AST) -> bool:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return is_long(node.left) or is_long(node.right)
        return sum(not isinstance(item, ast.Starred) for item in getattr(node, "elts", ())) > 1

    return all(is_long(origin.node) for origin in context.values.origins(sequence))


def _is_unpacked(context: Context, value: Place, seen: frozenset[Place] = frozenset()) -> bool:
    """Whether every user takes the value apart at once, so that a tuple does as well as a list."""
    parent = value.parent
    if isinstance(parent, ast.Assign):
        return all(isinstance(target, ast.Tuple | ast.List) for target in parent.targets)
    if isinstance(parent, ast.Return) and isinstance(value.body, Function) and value not in seen:
        callers = context.values.callers(value.at(value.body))
        unpacking = (_is_unpacked(context, call, seen | {value}) for call in callers.calls)
        return bool(callers.calls) and not callers.others and all(unpacking)
    return False


def _batch(context: Context, at: Place, arguments: dict[str, ast.expr], sink: Sink) -> Batch:
    size = at.at(arguments["batch_size"])
    smaller = flag_of(at, arguments.get("allow_smaller_final_batch"), False)
    padded = flag_of(at, arguments.get("dynamic_pad"), False)
    if isinstance(padded, str) and at.called_api in _BUCKETS:
        raise Refusal(at, "`dynamic_pad` is decided at run time", "Write True or False.")

    batch = Batch(
        count_of(context, size),
        drop_remainder=not smaller if isinstance(smaller, bool) else f"not ({smaller})",
        padded=padded,
        may_be_sparse=bool(padded) and any(_may_be_sparse(context, at.at(o)) for o in sink.outputs),
        unbatch=flag_of(at, arguments.get("enqueue_many"), False),
    )
    if isinstance(smaller, str) and re.fullmatch(r"[\w.]+", smaller):
        batch.drop_remainder = f"not {smaller}"
    if "min_after_dequeue" in arguments:
        seed = arguments.get("seed")
        capacity = count_of(context, at.at(arguments["capacity"]))
        batch.buffer = Shuffle(capacity, code_of(at.at(seed)) if seed else None)
    if "shapes" in arguments:
        if context.kinds(at.at(sink.outputs[0])) == {Kind.DICT}:
            raise Refusal(at, "`shapes` is given for a dict", "Call `set_shape` on its tensors.")
        listed = getattr(arguments["shapes"], "elts", [])
        is_paired = len(listed) == len(sink.outputs) and not (sink.is_whole or batch.unbatch)
        is_plain = "keep_input" not in arguments and at.called_api not in _BUCKETS
        if is_paired and is_plain and all(type(shape) in (ast.List, ast.Tuple) for shape in listed):
            batch.shape_of = dict(zip(sink.outputs, listed, strict=True))
        else:
            batch.shapes = code_of(at.at(arguments["shapes"]))
    if "keep_input" in arguments and not is_constant(arguments["keep_input"], True):
        batch.keep = arguments["keep_input"]

    if at.called_api in _BUCKETS:
        if context.kinds(size) & SEQUENCES or batch.keep or batch.shapes:
            raise Refusal(at, "the buckets have settings of their own", "Use one batch size.")
        batch.bucket_length = arguments.get("input_length") or arguments["which_bucket"]
        if at.called_api == BUCKET:
            batch.bucket_count = code_of(at.at(arguments["num_buckets"]))
        else:
            batch.bucket_boundaries = code_of(at.at(arguments["bucket_boundaries"]))
    return batch


def _may_be_sparse(context: Context, output: Place) -> bool:
    if not any(map(MAKES_SPARSE.search, context.uses(output))):
        return False
    items = list(map(output.at, getattr(output.node, "values", None) or [output.node]))
    return any(context.kinds(item) != {Kind.TENSOR} or _is_parsed(context, item) for item in items)


def _is_parsed(context: Context, value: Place) -> bool:
    """A feature as the parser gave it. Its spec may be out of sight."""
    origins = context.values.origins(value)
    wholes = (o.at(o.node.value) for o in origins if isinstance(o.node, ast.Subscript))
    return any(Kind.TENSOR not in context.kinds(whole) for whole in wholes)
