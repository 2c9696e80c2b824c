"""From a dataset of file names to a dataset of records."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.expressions import filled
from tfmigrate.codemods.syntax.naming import unused_in

from ..describe.segment import Reader
from .pen import Chain, Pen

_FIXED_LENGTH_OPTIONS = {
    "header_bytes": "header",
    "footer_bytes": "footer",
    "hop_bytes": "hop",
    "encoding": "compression",
}


class _Records(NamedTuple):
    """How to get the dataset of one file's records."""

    function: str
    options: Sequence[str] = ()  # The arguments after the file's name.
    then: str = ""  # Methods to call on the result.
    takes_names: bool = False  # The function takes a dataset of names too.
    has_keys: bool = False  # It gives blocks of (key, record).


def add_reader(chain: Chain, reader: Reader) -> None:
    pen = chain.pen
    file = unused_in("filename", *(option.code for option in reader.options.values()), reader.chunk)
    if reader.api == "tf.WholeFileReader":
        read = f"{pen.tf}.io.read_file"
        keyed = f"lambda {file}: ({file}, {read}({file}))"
        chain.then(f"map({keyed if reader.keyed else read})")
        chain.then("batch(1)", bool(reader.chunk))  # One file is one read, whatever was asked for.
        return
    records = _BY_READER[reader.api](pen, reader)
    function, then = records.function, ".unbatch()" if records.has_keys else records.then
    then += f".batch({reader.chunk})" if reader.chunk else ""
    takes_all = records.takes_names and not (then or reader.count)
    if records.options or then:
        given = unused_in("filenames", *records.options) if takes_all else file
        function = f"lambda {given}: {function}({', '.join([given, *records.options])}){then}"
    if reader.count:
        chain.then(f"interleave({function}, cycle_length={reader.count})")
    elif takes_all:
        chain.then(f"apply({function})")  # This opens each file in less than half the time.
    else:
        chain.then(f"flat_map({function})")


def _tf_records(pen: Pen, reader: Reader) -> _Records:
    options = []
    if given := reader.options.get("options"):
        lookup = f"io.TFRecordOptions.get_compression_type_string({given.code})"
        written = _compression(given.place)
        options = [pen.string(written) if written else f"{pen.v1}.{lookup}"]
    if reader.keyed:
        return _Records(f"{pen.shim('records')}.tf_records", options, has_keys=True)
    return _Records(f"{pen.tf}.data.TFRecordDataset", options, takes_names=True)


def _compression(options: Place) -> str | None:
    """`GZIP` or `ZLIB`, if these options are written out and say nothing else."""
    match options.node:
        case ast.Call(_, [given], []) | ast.Call(_, [], [ast.keyword("compression_type", given)]):
            name = given.value if isinstance(given, ast.Constant) else options.module.api(given)
            name = str(name).rpartition(".")[2]
            if options.called_api.endswith(".TFRecordOptions") and name in ("GZIP", "ZLIB"):
                return name
    return None


def _text_lines(pen: Pen, reader: Reader) -> _Records:
    header = reader.options.get("skip_header_lines")
    if reader.feeds_csv and not reader.keyed:
        skip = ""
        if header:
            is_number = type(getattr(header.place.node, "value", None)) is int
            skip = f".skip({header.code if is_number else filled('{} or 0', header.code)})"
        return _Records(f"{pen.tf}.data.TextLineDataset", then=skip, takes_names=True)
    function = f"{pen.shim('records')}.{'text_lines' if reader.keyed else 'lines'}"
    options = [header.code] if header else []
    return _Records(function, options, takes_names=not reader.keyed, has_keys=reader.keyed)


def _fixed_length(pen: Pen, reader: Reader) -> _Records:
    given = {name: option.code for name, option in reader.options.items()}
    size = given.pop("record_bytes")
    named = [f"{new}={given[old]}" for old, new in _FIXED_LENGTH_OPTIONS.items() if old in given]
    if not reader.keyed:
        return _Records(f"{pen.shim('records')}.fixed_length", [size, *named], takes_names=True)
    return _Records(f"{pen.shim('records')}.fixed_length_records", [size, *named], has_keys=True)


_BY_READER = {
    "tf.TFRecordReader": _tf_records,
    "tf.TextLineReader": _text_lines,
    "tf.FixedLengthRecordReader": _fixed_length,
}
