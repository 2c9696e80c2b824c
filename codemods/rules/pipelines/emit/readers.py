"""From a dataset of file names to a dataset of records."""

import ast
import re

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.splicing import Edit

from ..analysis.code import RECORDS, TF, V1, operand
from ..context import legacy_calls
from ..facts import Reader
from .chain import Chain
from .style import Style

_FIXED_LENGTH = "fixed_length_records"


def add_reader(style: Style, chain: Chain, reader: Reader) -> None:
    settings = " ".join([*reader.options.values(), reader.chunk or ""])
    file = style.unused_in(settings, "filename")
    if reader.kind == "tf.WholeFileReader":
        read = f"{TF}.io.read_file"
        chain.then(
            f"map(lambda {file}: ({file}, {read}({file})))" if reader.keyed else f"map({read})"
        )
        # One file is one read, however many were asked for.
        chain.then("batch(1)", reader.chunk is not None)
        return
    records, has_keys = _one_file(style, reader, file)
    if reader.chunk:
        records += f".batch({reader.chunk})"
    function = records.removesuffix(f"({file})")
    if "(" in function:
        function = f"lambda {file}: {records}"
    if reader.count:
        chain.then(f"interleave({function}, cycle_length={reader.count})")
    elif function.endswith("Dataset"):
        # These take a dataset of names, and then open each file in less than half the time.
        chain.then(f"apply({function})")
    else:
        chain.then(f"flat_map({function})")
    chain.then("map(lambda _, record: record)", has_keys and not reader.keyed)


def _one_file(style: Style, reader: Reader, file: str) -> tuple[str, bool]:
    """The dataset of one file's records, and whether its elements are (key, record)."""
    options = reader.options
    if reader.kind == "tf.TFRecordReader":
        arguments = [file]
        if "options" in options:
            arguments.append(_compression(style, options["options"]))
        if reader.keyed:
            return f"{RECORDS}.tf_records({', '.join(arguments)}).unbatch()", True
        return f"{TF}.data.TFRecordDataset({', '.join(arguments)})", False
    if reader.kind == "tf.TextLineReader":
        header = options.get("skip_header_lines")
        if reader.feeds_csv and not reader.keyed:
            skip = (
                f".skip({header if header.isdigit() else f'{operand(header)} or 0'})"
                if header
                else ""
            )
            return f"{TF}.data.TextLineDataset({file}){skip}", False
        arguments = [file, header] if header else [file]
        if reader.keyed:
            return f"{RECORDS}.text_lines({', '.join(arguments)}).unbatch()", True
        return f"{RECORDS}.lines({', '.join(arguments)})", False
    size = options["record_bytes"]
    if not reader.keyed and options.keys() <= {"record_bytes"}:
        return f"{_fixed_length_function(style)}({file}, {size})", False
    names = {
        "header_bytes": "header",
        "footer_bytes": "footer",
        "hop_bytes": "hop",
        "encoding": "compression",
    }
    named = [f"{name}={options[old]}" for old, name in names.items() if old in options]
    return f"{RECORDS}.fixed_length_records({', '.join([file, size, *named])}).unbatch()", True


def _compression(style: Style, options: str) -> str:
    written = re.fullmatch(r"[\w.]*TFRecordOptions\(.*\b(GZIP|ZLIB)\W*\)", options)
    if written and "," not in options and " if " not in options:
        return style.string(written[1])
    return f"{V1}.io.TFRecordOptions.get_compression_type_string({options})"


def _fixed_length_function(style: Style) -> str:
    """Adds the function to the module, once."""
    module, editor = style.at.module, style.editor
    name = _FIXED_LENGTH
    comment = "# The dataset rejects a file that ends in part of a record, so skip that part."
    while (
        module.scopes.is_bound(name) and f"def {name}(filename, record_bytes):" not in module.text
    ):
        name += "_"
    if module.scopes.is_bound(name) or any(comment in str(edit.change) for edit in editor.edits):
        return name
    size_of = f"lambda f: {TF}.io.gfile.stat(f).length"
    body = [
        comment,
        f"size = {TF}.numpy_function({size_of}, [filename], {TF}.int64)",
        f"tail = {TF}.reshape(size, []) % record_bytes",
        f"return {TF}.data.FixedLengthRecordDataset(filename, record_bytes, footer_bytes=tail)",
    ]
    first_user = min(
        (call for call in legacy_calls(module)), key=lambda call: module.span(call.node)
    )
    top = [first_user.statement, *module.tree.ancestors(first_user.statement)][-2]
    assert isinstance(top, ast.stmt)
    lines = [f"def {name}(filename, record_bytes):", *(style.unit + line for line in body)]
    start, lines = _set_apart(module, top, lines)
    editor.edits.insert(0, Edit(start, start, Style(editor, style.at.at(top)).block(lines, "")))
    return name


def _set_apart(module: Module, user: ast.stmt, lines: list[str]) -> tuple[int, list[str]]:
    """Where a function goes above its first user, and its lines with the blank ones around."""
    lead, start = layout.lead_start(module, user), layout.comment_start(module, user)
    if isinstance(user, Function | ast.ClassDef) or user is module.tree.root.body[0]:
        return start, [*lines, "", ""]
    return lead, ["", "", *lines]  # What follows is the pipeline, which brings its own gap.
