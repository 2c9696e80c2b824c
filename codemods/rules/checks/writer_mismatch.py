"""A reader that disagrees with the code that writes its records."""

from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.expectations import FeatureSpec, RawUse
from tfmigrate.codemods.analysis.apis.feature_specs import STORED_DTYPES, read_expectations

from .faults import Fault, check
from .inspection import Inspection
from .written_features import Written, writers

_ONE_BYTE = {"int8", "uint8", "bool"}


def _find(inspection: Inspection) -> Iterator[Fault]:
    readers = inspection.files_using("LenFeature", "LenSequenceFeature")
    known = list(writers(inspection)) if readers else []
    for path in readers if known else ():
        expected = read_expectations(inspection, [inspection.project.module(path)])
        for specs in expected.specs:
            # A writer of other records may use some of the same keys, but hardly all.
            needed = {spec.key for spec in specs if not spec.optional} or {s.key for s in specs}
            matching = [writer for writer in known if needed <= writer.keys()]
            for spec in specs:
                written = [writer[spec.key] for writer in matching if spec.key in writer]
                raw_uses = [use for use in expected.raw_uses if use.key == spec.key]
                if written and not spec.in_sequence:
                    yield from _compare(spec, raw_uses, written)


def _compare(spec: FeatureSpec, raw_uses: list[RawUse], written: list[Written]) -> Iterator[Fault]:
    """Only where every writer that could be meant disagrees."""
    first, key = written[0], repr(spec.key)
    length = spec.length if spec.form == "FixedLenFeature" else None
    if spec.dtype in STORED_DTYPES and all(w.dtype and w.dtype != spec.dtype for w in written):
        yield Fault(
            spec,
            f"{key} is read as {spec.dtype}, but {first.at} writes {first.dtype}",
            f"`Key: {spec.key}. Data types don't match`",
            f"{key}: tf.io.{spec.form}(..., tf.{first.dtype})",
        )
    elif length and all(w.length and w.length != length for w in written):
        yield Fault(
            spec,
            f"{key} is read with length {spec.length}, but {first.at} writes length {first.length}",
            f"`Key: {spec.key}. Can't parse serialized Example`",
            f"{key}: tf.io.FixedLenFeature([{first.length}], tf.{spec.dtype})",
        )
    for use in raw_uses:
        same = _ONE_BYTE if use.dtype in _ONE_BYTE else {use.dtype}
        if all(w.raw_dtype and w.raw_dtype not in same for w in written):
            yield Fault(
                use,
                f"{key} is decoded as {use.dtype}, but {first.at} writes {first.raw_dtype} bytes",
                "`Input to reshape is a tensor with N values, but ...`, or wrong numbers",
                f"tf.io.decode_raw(features[{key}], tf.{first.raw_dtype})",
            )


RULE = check(
    "writer-mismatch",
    _find,
    summary="Report a reader that disagrees with the tree's own writer on dtype or length.",
    explanation="""\
A feature spec or `decode_raw` must ask for what was written. You would see `Data types don't
match`, `Can't parse serialized Example`, a failed reshape, or wrong numbers. Read with the writer's
dtype and length, and convert afterwards.

A spec is paired with the writers that have all its required keys, and is reported only if every one
of them disagrees.""",
    example="""\
label = tf.train.Feature(int64_list=tf.train.Int64List(value=[7]))
example = tf.train.Example(features=tf.train.Features(feature={"label": label}))

FEATURES = {"label": tf.io.FixedLenFeature([], tf.float32)}
""",
)
