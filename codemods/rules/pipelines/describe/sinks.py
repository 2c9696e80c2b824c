"""Facts about batch calls, and about the other places where single examples end."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from typing import cast

from tfmigrate.codemods.analysis.apis.queue_api import BUCKET, BUCKET_BY_LENGTH, PREFETCH_QUEUE
from tfmigrate.codemods.analysis.apis.traits import Trait, traits_of
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import SEQUENCES, Kind
from tfmigrate.codemods.analysis.types.library import MAKES_SPARSE
from tfmigrate.codemods.syntax.expressions import filled
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import position

from .context import Context
from .links import Marker, Structure, marker_of
from .op_names import check_name_is_unused
from .portable import is_visible, portable
from .producers import size_of
from .queue_calls import (
    arguments_of,
    code_of,
    flag_of,
    is_sink,
    listed_items,
    require_unconditional,
    tensors_of,
)
from .queue_uses import dequeues_of
from .refusal import Refusal
from .segment import Batching, Container, Copied, Shuffle, Sink

_BUCKETS = (BUCKET, BUCKET_BY_LENGTH)
_SETTINGS = ("batch_size", "capacity", "seed", "enqueue_many", "shapes", "bucket_boundaries")
_KEYS = {Kind.INTEGER, Kind.TEXT}
_FLAGS = ("allow_smaller_final_batch", "dynamic_pad")


def read_sink(context: Context, at: Place) -> Sink:
    call = at.node
    assert isinstance(call, ast.Call)
    require_unconditional(at, "batch call")
    if marker_of(at):
        link = context.link(at)
        sink = _outputs(context, at, call.args[0], link.structure)
        sink.link, sink.threads = link, link.threads
        return sink
    arguments, tensors = arguments_of(at), tensors_of(at)
    if tensors is None:
        raise Refusal(at, "nothing is batched", "Pass the tensors.", kept=True)
    check_name_is_unused(context, at)
    threads = arguments.get("num_threads")
    if marker_of(tensors) is Marker.EACH:
        tensors, threads = map(at.at, vars(tensors.node)["args"])
    sink = _outputs(context, at, cast(ast.expr, tensors.node))
    sink.threads = "" if not threads or is_constant(threads.node, 1) else code_of(threads)
    sink.settings = list(filter(None, map(arguments.get, _SETTINGS + _FLAGS)))
    if at.called_api == PREFETCH_QUEUE:
        sink.prefetch = code_of(arguments.get("capacity")) or "8"
        sink.dequeues = [(d, container_at(context, d, sink, at)) for d in dequeues_of(context, at)]
    else:
        sink.batch = _batch(context, at, arguments, sink)
        sink.container = container_at(context, at, sink, at)
    return sink


def batched_arguments(call: Place) -> list[Place]:
    assert isinstance(call.node, ast.Call)
    with suppress(Refusal):
        if tensors := tensors_of(call):
            return [tensors]
    return list(map(call.at, [*call.node.args, *(k.value for k in call.node.keywords)]))


def threads_of(context: Context, calls: Iterable[Place], upstream: Place) -> str:
    """The threads of the batch calls among these, if they agree and `upstream` can name them."""
    found = set()
    for call in filter(is_sink, calls):
        threads = None if marker_of(call) else arguments_of(call).get("num_threads")
        count = context.constants.of(threads)
        code = str(count) if type(count) is int and count > 1 else ""
        if threads and count is None:
            with suppress(Refusal):
                moved = portable(context, context.values.origin(threads) or threads, lambda _: None)
                code = moved.code if _is_known_at(moved, upstream) else ""
        found.add(code)
    return found.pop() if len(found) == 1 else ""


def _is_known_at(expression: Copied, place: Place) -> bool:
    """Whether it is only a lookup, of names that have their one value by then."""
    own = (node for module, node in expression.names if module is place.module)
    bindings = [place.module.scopes.bindings(vars(name)["id"], name) for name in own]
    is_set = all(
        len(found) == 1 and position(found[0]) < position(place.node) for found in bindings
    )
    is_lookup = isinstance(expression.place.node, ast.Name | ast.Attribute)
    return is_set and is_lookup and is_visible(expression, place)


def readers_of(context: Context, sink: Place) -> str:
    """How many readers the inputs of a join had between them, if more than one."""
    if not sink.called_api.endswith("_join"):
        return ""
    return context.link(arguments_of(sink)["tensors_list"]).readers


def structure_of(context: Context, value: Place) -> Structure:
    """How a value becomes a dataset element."""
    origins = context.values.origins(value)
    if len(origins) == 1 and marker_of(origins[0]) is Marker.NEXT:
        return context.link(origins[0]).structure
    kinds = context.kinds(value)
    if kinds & SEQUENCES and kinds <= {*SEQUENCES, Kind.UNKNOWN}:
        return Structure(is_tuple=True, length=context.constants.length(value))
    return Structure()


def _outputs(
    context: Context, at: Place, tensors: ast.expr, given: Structure | None = None
) -> Sink:
    assert isinstance(at.node, ast.Call)
    if (items := listed_items(tensors)) is not None:
        several = len(items) > 1 or given is not None or at.called_api in _BUCKETS
        structure = Structure(True, len(items)) if several else Structure()
        sink = Sink(at.statement, at.node, list(items), False, structure)
        # tf.data stacks a list inside a tuple, as the queues did, but no other sequence.
        unstacked = {Kind.TUPLE} if several else SEQUENCES
        if given is None:
            sink.stacked = {item for item in items if _may_be(context, at.at(item), unstacked)}
        return sink
    whole = at.at(tensors)
    sink = Sink(at.statement, at.node, [tensors], True, given or structure_of(context, whole))
    kinds, is_handed_on = context.kinds(whole), _is_handed_on(context, whole)
    if sink.structure.is_tuple or (kinds == {Kind.DICT} and given is None):
        sink.is_tuple_already = kinds == {Kind.TUPLE} and not is_handed_on
        sink.stacked = {tensors} if _holds_tuples(context, whole) else set()
    elif given is None and not isinstance(tensors, ast.List | ast.Tuple) and not is_handed_on:
        if not _is_unpacked(context, at) and not context.values.is_record(whole):
            raise Refusal(at, "the batched tensors may be a list or a dict", "Write the list out.")
        sink.structure = Structure(is_tuple=True)
    return sink


def _may_be(context: Context, output: Place, sequences: set[Kind]) -> bool:
    """Whether it can be such a sequence. An index that is no integer may be a slice."""
    kinds = context.kinds(output)
    for origin in context.values.origins(output):
        match origin.node:
            case ast.Subscript(whole, index) if context.kinds(origin.at(index)) - _KEYS:
                kinds |= context.kinds(origin.at(whole)) & SEQUENCES
            case ast.Call() if Trait.SEVERAL in (traits_of(origin.called_api) or ()):
                kinds |= set() if Kind.LIST in context.kinds(origin) else {Kind.TUPLE}
    return bool(kinds & sequences)


def _is_handed_on(context: Context, value: Place) -> bool:
    return all(marker_of(origin) is Marker.NEXT for origin in context.values.origins(value))


def _holds_tuples(context: Context, container: Place) -> bool:
    items: list[Place] = []
    for origin in context.values.origins(container):
        node = origin.node
        items += map(origin.at, getattr(node, "elts", None) or getattr(node, "values", []))
        items += context.values.item_stores(origin)
    return any(Kind.TUPLE in context.kinds(item) for item in items)


def container_at(context: Context, use: Place, sink: Sink, call: Place) -> Container:
    """The queues gave a list, or the bare tensor for a list of one."""
    if not sink.structure.is_tuple:
        return Container.SAME
    if sink.batch and sink.batch.bucket_length:
        target = getattr(use.parent, "targets", [None])[0]
        is_nested = isinstance(target, ast.Tuple) and hasattr(target.elts[-1], "elts")
        return Container.SAME if is_nested else Container.LIST
    if sink.structure.length == 1:
        return Container.ONLY_ITEM
    if _is_unpacked(context, use):
        return Container.SAME
    if sink.structure.length or _has_several(context, call.at(sink.outputs[0])):
        return Container.LIST
    return Container.LIST_OR_ONLY_ITEM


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


def _batch(context: Context, at: Place, arguments: dict[str, Place], sink: Sink) -> Batching:
    smaller, padded = (flag_of(arguments.get(name), False) for name in _FLAGS)
    if isinstance(padded, str) and at.called_api in _BUCKETS:
        raise Refusal(at, "`dynamic_pad` is decided at run time", "Write True or False.")
    batch = Batching(
        size_of(context, arguments["batch_size"]),
        drop_remainder=not smaller if isinstance(smaller, bool) else filled("not {}", smaller),
        padded=padded,
        may_be_sparse=bool(padded) and any(may_be_sparse(context, at.at(o)) for o in sink.outputs),
        unbatch=flag_of(arguments.get("enqueue_many"), False),
    )
    if "min_after_dequeue" in arguments:
        capacity = size_of(context, arguments["capacity"])
        batch.buffer = Shuffle(capacity, code_of(arguments.get("seed")))
    if shapes := arguments.get("shapes"):
        if context.kinds(at.at(sink.outputs[0])) == {Kind.DICT}:
            raise Refusal(at, "`shapes` is given for a dict", "Call `set_shape` on its tensors.")
        listed = getattr(shapes.node, "elts", [])
        is_paired = len(listed) == len(sink.outputs) and not (sink.is_whole or batch.unbatch)
        is_plain = "keep_input" not in arguments and at.called_api not in _BUCKETS
        if is_paired and is_plain and all(type(shape) in (ast.List, ast.Tuple) for shape in listed):
            batch.shape_of = dict(zip(sink.outputs, listed, strict=True))
        else:
            batch.shapes = code_of(shapes)
    if (keep := arguments.get("keep_input")) and not is_constant(keep.node, True):
        batch.keep = cast(ast.expr, keep.node)
    if at.called_api in _BUCKETS:
        if context.kinds(arguments["batch_size"]) & SEQUENCES or batch.keep or batch.shapes:
            raise Refusal(at, "the buckets have settings of their own", "Use one batch size.")
        length = arguments.get("input_length") or arguments["which_bucket"]
        batch.bucket_length = cast(ast.expr, length.node)
        batch.bucket_count = code_of(arguments.get("num_buckets"))
        batch.bucket_boundaries = code_of(arguments.get("bucket_boundaries"))
    return batch


def may_be_sparse(context: Context, output: Place) -> bool:
    if not any(map(MAKES_SPARSE.search, context.uses(output))):
        return False
    items = list(map(output.at, getattr(output.node, "values", None) or [output.node]))
    return any(context.kinds(item) != {Kind.TENSOR} or _is_parsed(context, item) for item in items)


def _is_parsed(context: Context, value: Place) -> bool:
    """A feature as the parser gave it. Its spec may be out of sight."""
    origins = context.values.origins(value)
    wholes = (o.at(o.node.value) for o in origins if isinstance(o.node, ast.Subscript))
    return any(Kind.TENSOR not in context.kinds(whole) for whole in wholes)
