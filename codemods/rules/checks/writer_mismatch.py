"""A reader that disagrees with the code that writes its records."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.expectations import FeatureSpec, RawUse
from tfmigrate.codemods.analysis.feature_specs import read_expectations
from tfmigrate.codemods.analysis.place import Place

from .inspection import Check, Fault, Inspection
from .written_features import Written, writers

_SAME_BYTES = {"int8": "uint8", "bool": "uint8"}


def _find(inspection: Inspection) -> Iterator[Fault]:
    known = list(writers(inspection))
    for path in inspection.files_with(r"LenFeature") if known else ():
        expected = read_expectations(inspection, [inspection.project.module(path)])
        for specs in expected.specs:
            # A writer of other records may use some of the same keys, but hardly all.
            needed = {spec.key for spec in specs if not spec.optional} or {s.key for s in specs}
            matching = [writer for writer in known if needed <= writer.keys()]
            for spec in specs:
                written = [writer[spec.key] for writer in matching if spec.key in writer]
                raw_uses = [use for use in expected.raw_uses if use.key == spec.key]
                if written and not spec.in_sequence:
                    yield from _compare(inspection, spec, raw_uses, written)


def _compare(
    inspection: Inspection, spec: FeatureSpec, raw_uses: list[RawUse], written: list[Written]
) -> Iterator[Fault]:
    """Only where every writer that could be meant disagrees."""
    first, key = written[0], repr(spec.key)
    is_stored = spec.dtype in ("int64", "float32", "string")
    if is_stored and all(w.dtype and w.dtype != spec.dtype for w in written):
        yield Fault(
            _place(inspection, spec),
            f"{key} is read as {spec.dtype}, but {first.at} writes {first.dtype}",
            f"`Key: {spec.key}. Data types don't match`",
            f"{key}: tf.io.{spec.form}(..., tf.{first.dtype})",
        )
    elif (
        spec.form == "FixedLenFeature"
        and spec.length
        and all(w.length and w.length != spec.length for w in written)
    ):
        yield Fault(
            _place(inspection, spec),
            f"{key} is read with length {spec.length}, but {first.at} writes length {first.length}",
            f"`Key: {spec.key}. Can't parse serialized Example`",
            f"{key}: tf.io.FixedLenFeature([{first.length}], tf.{spec.dtype})",
        )
    for use in raw_uses:
        wanted = _SAME_BYTES.get(use.dtype, use.dtype)
        if all(
            w.raw_dtype and _SAME_BYTES.get(w.raw_dtype, w.raw_dtype) != wanted for w in written
        ):
            yield Fault(
                _place(inspection, use),
                f"{key} is decoded as {use.dtype}, but {first.at} writes {first.raw_dtype} bytes",
                "`Input to reshape is a tensor with N values, but ...`, or wrong numbers",
                f"tf.io.decode_raw(features[{key}], tf.{first.raw_dtype})",
            )


def _place(inspection: Inspection, fact: FeatureSpec | RawUse) -> Place:
    module = inspection.project.module(fact.path)
    return Place(
        module, next(c for c in module.tree.nodes(ast.Call) if module.line(c) == fact.line)
    )


CHECK = Check("writer-mismatch", _find)
