"""What would stop a program that reads the records, or is worth knowing about them."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from math import prod

from tfmigrate.codemods.analysis.apis.expectations import Expectations, FeatureSpec, RawUse
from tfmigrate.records.contents import Misfits, bytes_needed, fits
from tfmigrate.records.features import Feature, Spread, Where
from tfmigrate.records.scan import File, Scan
from tfmigrate.reporting.terminal import counted

_STORED_DTYPES = ("string", "float32", "int64")
_RAW_FIX = "Decode it with the dtype and the shape that were written."
_QUEUE_ERROR = '"RandomShuffleQueue is closed and has insufficient elements"'


@dataclass(frozen=True)
class RecordFault:
    rule: str
    message: str
    fix: str = ""
    path: str | None = None
    line: int | None = None
    status: str = "fault"  # A "note" does not change the exit code.


def faults_in(scan: Scan, batch_size: int | None, script: Expectations | None) -> list[RecordFault]:
    faults = [fault for file in scan.files for fault in _in_file(file)]
    faults += _in_data(scan)
    if batch_size:
        faults += _short_of_a_batch(scan, batch_size, None, None)
    if script:
        if not batch_size:
            for path, line, size in script.batch_sizes:
                faults += _short_of_a_batch(scan, size, path, line)
        faults += _against(scan, script)
    return faults


def _record(where: Where) -> str:
    return f"record {where[1]} of {where[0]}"


def _in_file(file: File) -> Iterator[RecordFault]:
    for damage in file.damage:
        index, offset, cause, is_final = astuple(damage)
        unpacked = " of the unpacked data" if file.compression else ""
        message = f"record {index}, at byte {offset}{unpacked}: {cause}."
        if is_final and index == 0 and "length" in cause:
            message += " It may not be a TFRecord file."
        elif is_final:
            message += " Nothing from there on can be read."
        fix = "Write or download the file again, and close its writer."
        yield RecordFault("damage", message, fix if is_final else "", file.path)
    if unlisted := file.damaged - len(file.damage):
        yield RecordFault("damage", f"{counted(unlisted, 'more record')} fail too.", "", file.path)
    if not file.records and not file.damaged:
        fix = "Check that its writer ran, and was closed."
        yield RecordFault("empty", "The file holds no record.", fix, file.path, status="note")


def _in_data(scan: Scan) -> Iterator[RecordFault]:
    if not scan.records and not any(file.damaged for file in scan.files):
        yield RecordFault("empty", f"There is no record at all. A queue fails with {_QUEUE_ERROR}.")
    if len(kinds := {file.compression or "none" for file in scan.files if file.records}) > 1:
        message = f"The files differ in compression ({', '.join(sorted(kinds))})."
        yield RecordFault("compression", message, "One reader takes one kind.", status="note")
    if scan.first_other and scan.examples:
        others = counted(scan.records - scan.examples, "record")
        yield RecordFault(
            "not-example", f"No Example in {others}, first in {_record(scan.first_other)}."
        )
    for name, feature in [*scan.features.named().items(), *scan.sequences.named().items()]:
        if len(feature.lengths) > 1:
            kinds_at = (f"{d} in {_record(at.least_at)}" for d, at in feature.lengths.items())
            message = f"{name!r} is {' but '.join(kinds_at)}; no feature spec reads both."
            yield RecordFault("mixed-dtypes", message, "Write it with one kind of list.")
        if feature.first_nan:
            nans = counted(feature.nans, "NaN")
            message = f"{name!r} holds {nans}, first in {_record(feature.first_nan)}."
            yield RecordFault("nan", message, status="note")


def _short_of_a_batch(
    scan: Scan, size: int, path: str | None, line: int | None
) -> Iterator[RecordFault]:
    if scan.records < size:
        message = (
            f"Fewer records ({scan.records:,}) than one batch of {size:,}. In one epoch a queue "
            f"fails with {_QUEUE_ERROR}, and a dataset that drops the remainder gives nothing."
        )
        fix = "Check that these are all the files, or use a smaller batch or more epochs."
        yield RecordFault("batch-size", message, fix, path, line)


def _against(scan: Scan, script: Expectations) -> Iterator[RecordFault]:
    for path, line, what in script.unread:
        yield RecordFault("unchecked", f"The source does not show {what}.", "", path, line, "note")
    used = {kind for _, _, kind in script.readers}
    for kind in sorted({file.compression for file in scan.files if file.records} - used):
        for path, line, expected in script.readers[:1]:
            message = f"The reader expects {expected or 'plain'} files, but gets {kind or 'plain'}."
            yield RecordFault(
                "compression", message, f"Give it the compression {kind!r}.", path, line
            )
    if scan.kind == "other":
        yield RecordFault("not-example", "The records are neither Example nor SequenceExample.")
    if not scan.examples:
        return

    features, sequences = scan.features.named(), scan.sequences.named()
    known = features.keys() | sequences.keys()
    fitting = [group for group in script.specs if any(spec.key in known for spec in group)]
    for group in script.specs:
        if fitting and group not in fitting:
            message = "This spec shares no name with the data, and is taken to be for other files."
            yield RecordFault("unchecked", message, "", group[0].path, group[0].line, "note")
            continue
        for spec in group:
            here, there = (sequences, features) if spec.in_sequence else (features, sequences)
            for rule, message, fix in _mismatches(spec, here, there, scan.examples):
                yield RecordFault(rule, message, fix, spec.path, spec.line)
    for use in script.raw_uses:
        if (feature := features.get(use.key)) and feature.string_bytes and not use.sized_by:
            yield from _raw_mismatch(use, feature.string_bytes)
    yield from _in_contents(scan.misfits)


def _in_contents(misfits: Misfits) -> Iterator[RecordFault]:
    for image, where in misfits.no_image.items():
        message = (
            f"{image.key!r} goes to {image.decoder}, but is no JPEG, PNG, GIF or BMP "
            f"in {_record(where)}."
        )
        fix = "If it holds raw pixels, use tf.io.decode_raw and tf.reshape."
        yield RecordFault("not-image", message, fix, image.path, image.line)
    for use, (where, size, sizes) in misfits.wrong_size.items():
        shape = ", ".join(f"{key} {n:,}" for key, n in zip(use.sized_by, sizes, strict=True))
        needed = bytes_needed(use) * prod(sizes)
        message = (
            f"{use.key!r}, decoded as tf.{use.dtype} with {shape}, "
            f"{_needs(needed, use.is_exact, 'byte')}, but has {size:,} in {_record(where)}."
        )
        channels, rest = divmod(size * use.length, needed or 1)
        is_likely = needed and not rest and 1 <= channels <= 4
        fix = f"The size fits {counted(channels, 'channel')}. " if is_likely else ""
        yield RecordFault("raw-size", message, fix + _RAW_FIX, use.path, use.line)


def _mismatches(
    spec: FeatureSpec, here: dict[str, Feature], there: dict[str, Feature], examples: int
) -> Iterator[tuple[str, str, str]]:
    key, feature = repr(spec.key), here.get(spec.key)
    if spec.dtype and spec.dtype not in _STORED_DTYPES:
        message = f"{key} is read as tf.{spec.dtype}, which records cannot hold."
        stored = next(iter(feature.lengths), None) if feature else None
        read_as = f"tf.{stored}" if stored else "tf.string, tf.float32 or tf.int64"
        yield "dtype", message, f"Read it as {read_as}, then use tf.cast or tf.io.decode_raw."
        return
    if feature is None:
        if spec.key in there:
            right = "context_features" if spec.in_sequence else "sequence_features"
            fix = f"Read it through the {right} of parse_single_sequence_example."
            yield "missing", f"{key} is in the other part of the records.", fix
        elif not spec.optional:
            names = ", ".join(list(here)[:20]) or "none"
            yield "missing", f"{key} is in no record.", f"The records have: {names}."
        return
    if feature.first_missing and not spec.optional:
        missing = f"{examples - feature.present:,} of {counted(examples, 'record')}"
        message = f"{key} is missing from {missing}, first from {_record(feature.first_missing)}."
        fix = "Pass allow_missing=True." if spec.in_sequence else "Give it a default_value."
        yield "missing", message, fix
    if feature.first_bare_step and spec.length:
        message = f"{key} has a step with no values in {_record(feature.first_bare_step)}."
        yield "length", message, "Use a VarLenFeature."
    for dtype, lengths in feature.lengths.items():
        if spec.dtype and dtype != spec.dtype:
            message = (
                f"{key} is read as tf.{spec.dtype}, but is {dtype} in {_record(lengths.least_at)}."
            )
            yield "dtype", message, f"Read it as tf.{dtype}."
        elif spec.length is not None:
            is_exact = spec.form == "FixedLenFeature" or spec.in_sequence
            if found := _misfit(lengths, spec.length, is_exact, "value"):
                same = lengths.least == lengths.most
                fix = f"Use the shape [{lengths.most}]." if same else "Use a VarLenFeature."
                yield "length", f"{key} {found}", fix


def _raw_mismatch(use: RawUse, sizes: Spread) -> Iterator[RecordFault]:
    if found := _misfit(sizes, bytes_needed(use), use.is_exact, "byte"):
        message = f"{use.key!r}, decoded as tf.{use.dtype}, {found}"
        yield RecordFault("raw-size", message, _RAW_FIX, use.path, use.line)


def _needs(needed: int, is_exact: bool, unit: str) -> str:
    return f"needs {'' if is_exact else 'a multiple of '}{counted(needed, unit)}"


def _misfit(spread: Spread, needed: int, is_exact: bool, unit: str) -> str | None:
    wanted = _needs(needed, is_exact, unit)
    for number, where in ((spread.least, spread.least_at), (spread.most, spread.most_at)):
        if not fits(number, needed, is_exact):
            return f"{wanted}, but has {number:,} in {_record(where)}."
    all_fit = fits(spread.divisor, needed, is_exact)
    return None if all_fit else f"{wanted}, which some records do not have."
