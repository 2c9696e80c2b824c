"""From a dataset of examples to a dataset of batches, and on to what the batch call gave."""

from tfmigrate.codemods.syntax.expressions import filled, operand
from tfmigrate.codemods.syntax.naming import unused_in
from tfmigrate.codemods.syntax.wrapping import plain_length

from ..describe.links import Structure
from ..describe.segment import Batching, Container, Sink
from .pen import Chain, Pen

_LONGEST_BOUNDARIES = 24  # Characters that are written where they are used.


def add_selection(chain: Chain, batch: Batching, structure: Structure) -> None:
    """What the queue did to each input before it held it."""
    pen = chain.pen
    chain.then("unbatch()", batch.unbatch)
    if batch.keep:
        chain.then("filter(lambda example, keep: keep)")
        chain.then("map(lambda example, keep: example)")
    if not batch.shapes:
        return
    ensure_shape, example = f"{pen.tf}.ensure_shape", unused_in("example", batch.shapes)
    if structure.is_tuple:
        shaped = pen.call("map", f"{ensure_shape}, {example}, {batch.shapes}")
        chain.then(f"map(lambda *{example}: {pen.call('tuple', shaped)})")
    else:
        chain.then(f"map(lambda {example}: {ensure_shape}({example}, {operand(batch.shapes)}[0]))")


def add_batch(chain: Chain, batch: Batching) -> None:
    pen = chain.pen
    drop = f", drop_remainder={batch.drop_remainder}" if batch.drop_remainder else ""
    method = unpadded = f"batch({pen.size(batch.size)}{drop})"
    if batch.padded:
        method = f"padded_{method}"
        method = f"apply({pen.shim('padding')}.{method})" if batch.may_be_sparse else method
    if batch.bucket_length:
        _add_buckets(chain, batch, method)
    else:
        chain.then(method, batch.padded or True, otherwise=unpadded)


def _add_buckets(chain: Chain, batch: Batching, method: str) -> None:
    """Unlike `Dataset.bucket_by_sequence_length`, this keeps the batch size in the static shape."""
    pen, tf, bucket = chain.pen, chain.pen.tf, unused_in("bucket", method)
    batches = f"lambda _, {bucket}: {bucket}.{method}, {pen.size(batch.size)}"
    if batch.bucket_count:
        which = unused_in("which", batch.bucket_count)
        exists = filled(f"({which} >= 0) & ({which} < {{}})", batch.bucket_count)
        chain.then(f"filter(lambda {which}, _: {exists})")
        chain.then(f"group_by_window(lambda which, _: {tf}.cast(which, {tf}.int64), {batches})")
        return
    bucket_of, boundaries = pen.fresh("bucket_of"), batch.bucket_boundaries
    if plain_length(boundaries) > _LONGEST_BOUNDARIES:
        boundaries = pen.assign(boundaries, "boundaries", "bucket_boundaries")
    length, side = unused_in("length", boundaries), pen.string("right")
    search = f"{tf}.searchsorted({boundaries}, [{length}], side={side}, out_type={tf}.int64)"
    pen.written += [""] if pen.written else []
    pen.written += [f"def {bucket_of}({length}, _):", f"{pen.unit}return {search}[0]", ""]
    chain.then(f"group_by_window({bucket_of}, {batches})")


def as_before(pen: Pen, element: str, sink: Sink) -> str:
    """The dataset's element in the container that the batch call gave."""
    batch = sink.batch
    if batch and batch.bucket_length and (sink.container is Container.LIST or batch.bucket_count):
        keys = pen.fresh("buckets" if batch.bucket_count else "lengths")
        tensors = pen.fresh("batch", "batched")
        pen.written.append(f"{keys}, {tensors} = {element}")
        key = f"{keys}[0]" if batch.bucket_count else keys
        return f"({key}, {contained(pen, tensors, sink.container)})"
    if sink.container is Container.LIST_OR_ONLY_ITEM:
        tensors = pen.assign(element, "batch", "batched")
        return f"{pen.call('list', tensors)} if {pen.call('len', tensors)} > 1 else {tensors}[0]"
    return contained(pen, element, sink.container)


def contained(pen: Pen, element: str, container: Container) -> str:
    if container is Container.ONLY_ITEM:
        return f"{element}[0]"
    return pen.call("list", element, container is not Container.SAME)
