"""From a dataset of file names to a dataset of records."""

import ast
from collections.abc import Sequence
from typing import NamedTuple, cast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.expressions import filled
from tfmigrate.codemods.syntax.naming import unused_in
from tfmigrate.codemods.syntax.wrapping import wrapped

from ..describe.queue_calls import queue_calls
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
    if is_wrapped := bool(records.options or then):
        function = f"lambda {file}: {function}({', '.join([file, *records.options])}){then}"
    if reader.count:
        chain.then(f"interleave({function}, cycle_length={reader.count})")
    elif records.takes_names and not is_wrapped:
        chain.then(f"apply({function})")  # This opens each file in less than half the time.
    else:
        chain.then(f"flat_map({function})")
    chain.then("map(lambda _, record: record)", records.has_keys and not reader.keyed)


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
    return _Records(function, [header.code] if header else [], has_keys=reader.keyed)


def _fixed_length(pen: Pen, reader: Reader) -> _Records:
    given = {name: option.code for name, option in reader.options.items()}
    size = given.pop("record_bytes")
    if not reader.keyed and not given:
        return _Records(_fixed_length_function(pen), [size])
    named = [f"{new}={given[old]}" for old, new in _FIXED_LENGTH_OPTIONS.items() if old in given]
    return _Records(f"{pen.shim('records')}.fixed_length_records", [size, *named], has_keys=True)


def _fixed_length_function(pen: Pen) -> str:
    """Adds the function to the module, above its first queue call, unless it is there."""
    module, name = pen.at.module, "fixed_length_records"
    first = queue_calls(module)[0].statement
    top = cast(ast.stmt, [first, *module.tree.ancestors(first)][-2])
    tf = pen.editor.imports.tf(top)
    size_of = f"lambda f: {tf}.io.gfile.stat(f).length"
    body = [
        "# The dataset rejects a file that ends in part of a record, so skip that part.",
        f"size = {tf}.numpy_function({size_of}, [filename], {tf}.int64)",
        f"tail = {tf}.reshape(size, []) % record_bytes",
        f"return {tf}.data.FixedLengthRecordDataset(filename, record_bytes, footer_bytes=tail)",
    ]
    statements = list(map(ast.dump, ast.parse("\n".join(body)).body))
    while module.scopes.is_bound(name):
        found = module.scopes.bindings(name, pen.at.node)
        if [list(map(ast.dump, getattr(node, "body", ()))) for node in found] == [statements]:
            return name
        name += "_"
    if name not in pen.helpers:
        pen.helpers.add(name)
        lines = (row for line in body for row in wrapped(pen.unit + line, "", pen.unit))
        pen.editor.statements.above(top, f"def {name}(filename, record_bytes):", *lines, gap=2)
    return name


_BY_READER = {
    "tf.TFRecordReader": _tf_records,
    "tf.TextLineReader": _text_lines,
    "tf.FixedLengthRecordReader": _fixed_length,
}
