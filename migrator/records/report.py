"""The result of a scan as text, as JSON, and as a feature spec to paste."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import click

from tfmigrate.records.faults import RecordFault
from tfmigrate.records.features import Feature, Spread
from tfmigrate.records.scan import Scan
from tfmigrate.reporting.terminal import counted, visible, wrapped

_FILES_SHOWN = 10
_KINDS = {"none": "", "other": ", neither Example nor SequenceExample"}


def feature_spec(scan: Scan) -> str:
    """Python that reads every record. Features of mixed dtype, which none can, are left out."""
    if not scan.examples:
        return ""
    tables = [("features", scan.features)]
    if scan.kind == "SequenceExample":
        tables = [("context_features", scan.features), ("sequence_features", scan.sequences)]
    lines = []
    for variable, features in tables:
        entries = [
            f"    {name!r}: tf.io.{_reader(feature, features.are_sequences)},"
            for name, feature in features.named().items()
            if len(feature.lengths) == 1
        ]
        lines += [f"{variable} = {{", *entries, "}"]
    return "\n".join(lines)


def _reader(feature: Feature, is_sequence: bool) -> str:
    ((dtype, lengths),) = feature.lengths.items()
    # Any default value would be data that the records do not hold.
    is_fixed = lengths.least == lengths.most > 0 and (is_sequence or not feature.first_missing)
    if not is_fixed or feature.first_bare_step:
        return f"VarLenFeature(tf.{dtype})"
    arguments = f"{[] if lengths.most == 1 else [lengths.most]}, tf.{dtype}"
    if not is_sequence:
        return f"FixedLenFeature({arguments})"
    optional = ", allow_missing=True" if feature.first_missing else ""
    return f"FixedLenSequenceFeature({arguments}{optional})"


def as_text(scan: Scan, faults: Sequence[RecordFault]) -> str:
    kind = _KINDS.get(scan.kind, f", of {scan.kind}")
    title = f"{counted(scan.records, 'record')} in {counted(len(scan.files), 'file')}{kind}"
    rows = [
        [file.path, counted(file.records, "record"), counted(file.size, "byte"), file.compression]
        for file in scan.files[:_FILES_SHOWN]
    ]
    head = [click.style(title, bold=True), *_table(rows)]
    if len(scan.files) > _FILES_SHOWN:
        head.append(f"  ... and {counted(len(scan.files) - _FILES_SHOWN, 'more file')}")
    blocks = [head]
    if scan.examples:
        heading = ["Feature", "Dtype", "Length", "Missing", "NaN", ""]
        blocks += [list(_table([heading, *_feature_rows(scan)])), [feature_spec(scan)]]
    for status, name, colour in (("note", "Notes", "yellow"), ("fault", "Faults", "red")):
        if chosen := [fault for fault in faults if fault.status == status]:
            lines = [line for fault in chosen for line in _fault_lines(fault)]
            blocks.append([click.style(name, fg=colour, bold=True), *lines])
    if all(fault.status == "note" for fault in faults):
        blocks.append([click.style("No fault found.", fg="green")])
    return "\n\n".join("\n".join(block) for block in blocks)


def _feature_rows(scan: Scan) -> Iterator[list[str]]:
    for name, feature in [*scan.features.named().items(), *scan.sequences.named().items()]:
        details = [f"{feature.steps} steps"] if feature.steps else []
        details += [f"{feature.string_bytes} bytes each"] if feature.string_bytes else []
        yield [
            name,
            ", ".join(feature.lengths) or "none",
            ", ".join(map(str, feature.lengths.values())),
            f"{scan.examples - feature.present:,}",
            f"{feature.nans:,}" if "float32" in feature.lengths else "",
            ", ".join(details),
        ]


def _table(rows: list[list[str]]) -> Iterator[str]:
    rows = [list(map(visible, row)) for row in rows]
    widths = [min(60, max(map(len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _fault_lines(fault: RecordFault) -> Iterator[str]:
    place = ":".join(str(part) for part in (fault.path, fault.line) if part)
    yield from wrapped(f"{place}: {fault.message}" if place else fault.message, "  ", "    ")
    if fault.fix:
        yield from wrapped(f"Fix: {fault.fix}", "    ", "    ")


def as_json(scan: Scan, faults: Sequence[RecordFault]) -> str:
    features = [
        {
            "name": name,
            "sequence": table.are_sequences,
            "dtype": "|".join(feature.lengths) or None,
            "length": _bounds(*feature.lengths.values()),
            "string_bytes": _bounds(feature.string_bytes),
            "steps": _bounds(feature.steps),
            "missing": scan.examples - feature.present,
            "nan": feature.nans,
        }
        for table in (scan.features, scan.sequences)
        for name, feature in table.named().items()
    ]
    report = {
        "records": scan.records,
        "kind": scan.kind,
        "files": list(map(asdict, scan.files)),
        "features": features,
        "spec": feature_spec(scan),
        "findings": list(map(asdict, faults)),
    }
    return json.dumps(report, indent=2)


def _bounds(*spreads: Spread | None) -> dict[str, Any] | None:
    numbers = [number for s in spreads if s for number in (s.least, s.most)]
    return {"min": min(numbers), "max": max(numbers)} if numbers else None
