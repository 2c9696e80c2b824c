"""From a dataset of examples to a dataset of batches."""

from ..analysis.code import PADDING, TF, operand
from ..facts import Batch, Shuffle
from ..links import Layout
from .chain import Chain


def add_shuffle(chain: Chain, shuffle: Shuffle | None) -> None:
    if shuffle:
        seed = f", seed={shuffle.seed}" if shuffle.seed else ""
        chain.then(f"shuffle({shuffle.capacity}{seed})", shuffle.when)


def add_selection(chain: Chain, batch: Batch, layout: Layout) -> None:
    """What the queue did to each input before it held it."""
    chain.then("unbatch()", batch.unbatch)
    if batch.keep:
        chain.then("filter(lambda example, keep: keep)")
        chain.then("map(lambda example, keep: example)")
    if batch.shapes and layout.is_tuple:
        chain.then(f"map(lambda *example: tuple(map({TF}.ensure_shape, example, {batch.shapes})))")
    elif batch.shapes:
        chain.then(f"map(lambda example: {TF}.ensure_shape(example, {operand(batch.shapes)}[0]))")


def add_batch(chain: Chain, batch: Batch) -> None:
    drop = f", drop_remainder={batch.drop_remainder}" if batch.drop_remainder else ""
    method = unpadded = f"batch({batch.size}{drop})"
    if batch.padded:
        method = f"apply({PADDING}.padded_{method})" if batch.may_be_sparse else f"padded_{method}"
    if isinstance(batch.padded, str):
        chain.either(batch.padded, method, unpadded)
        return
    if not batch.bucket_length:
        chain.then(method)
        return
    # Unlike `Dataset.bucket_by_sequence_length`, this keeps the batch size in the static shape.
    style = chain.style
    bucket = style.unused_in(method, "bucket")
    batches = f"lambda _, {bucket}: {bucket}.{method}, {batch.size}"
    if batch.bucket_count:
        which = style.unused_in(batch.bucket_count, "which")
        exists = f"({which} >= 0) & ({which} < {operand(batch.bucket_count)})"
        chain.then(f"filter(lambda {which}, _: {exists})")
        chain.then(f"group_by_window(lambda which, _: {TF}.cast(which, {TF}.int64), {batches})")
        return
    bucket_of = style.fresh("bucket_of")
    side = f"side={style.string('right')}, out_type={TF}.int64"
    boundaries = batch.bucket_boundaries
    if len(boundaries) > 24:
        boundaries = style.fresh("boundaries", "bucket_boundaries")
        chain.lines.append(f"{boundaries} = {batch.bucket_boundaries}")
    length = style.unused_in(boundaries, "length")
    chain.lines += [
        *([""] if chain.lines else []),
        f"def {bucket_of}({length}, _):",
        f"{style.unit}return {TF}.searchsorted({boundaries}, [{length}], {side})[0]",
        "",
    ]
    chain.then(f"group_by_window({bucket_of}, {batches})")
