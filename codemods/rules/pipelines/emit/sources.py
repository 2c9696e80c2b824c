"""The start of a dataset: rows, their order and their epochs, and several inputs side by side."""

import ast
from dataclasses import replace

from tfmigrate.codemods.syntax.expressions import operand
from tfmigrate.codemods.syntax.naming import unused_in

from ..describe.segment import Column, Gives, Input, Producer, Size
from .pen import Chain, Pen, is_short
from .readers import add_reader


def zipped(pen: Pen, inputs: list[Input], name: str) -> Chain:
    """The dataset that a segment's inputs give. A single input is not yet shuffled."""
    if len(inputs) == 1:
        return _source(pen, inputs[0], name)
    if not inputs:
        return Chain(pen, f"{pen.tf}.data.Dataset.from_tensors(0).repeat()", name)
    parts = []
    for found in inputs:
        subject = last_name(found.targets[-1]) if found.targets else name_of(pen, found)
        chain = _source(pen, found, pen.fresh(f"{subject or 'input'}_dataset"))
        chain.shuffle(found.buffer)
        parts.append(chain.value())
    return Chain(pen, f"{pen.tf}.data.Dataset.zip(({', '.join(parts)}))", name)


def name_of(pen: Pen, found: Input) -> str:
    """`mask_contents` for the read in `mask = decode_png(reader.read(queue)[1])`."""
    targets = getattr(pen.at.at(found.expression).statement, "targets", [])
    subject = last_name(targets[0]) if targets else ""
    return f"{subject}_{found.hint}" if subject not in ("", found.hint) else found.hint


def last_name(target: ast.AST) -> str:
    """A word for new names: `image` for `self._image`. Empty if the target has none."""
    return str(getattr(target, "attr", None) or getattr(target, "id", "")).strip("_")


def _source(pen: Pen, found: Input, name: str) -> Chain:
    chain = start_chain(pen, found.producer, name, not found.reader or found.reader.keyed)
    if found.reader:
        add_reader(chain, found.reader)
    if found.take:
        size, is_exact = found.take
        chain.then(f"batch({pen.size(size)}{', drop_remainder=True' if is_exact else ''})")
    return chain


def start_chain(pen: Pen, producer: Producer, name: str, shows_names: bool = True) -> Chain:
    """`shows_names` is whether the owner's code gets to see the names of files."""
    if producer.gives is Gives.DATASET:
        return Chain(pen, producer.columns[0].code, name)
    tf, shuffle = pen.tf, not producer.columns[0].is_single and producer.shuffle
    if shows_names and producer.columns[0].is_files and not producer.columns[0].is_sized:
        # The queue gave scalars, even from a tensor of unknown rank.
        vector = Column(f"{tf}.reshape({producer.columns[0].code}, [-1])", is_files=True)
        producer = replace(producer, columns=[vector])
    first = _first_column(pen, producer, reused=bool(shuffle) and not producer.seed)
    columns = [first, *producer.columns[1:]]
    measured = f"{operand(first.code)}[0]" if producer.is_opaque_list else first.code
    size = f"{tf}.shape({measured}, out_type={tf}.int64)[0]"
    is_cut = any(column.may_be_longer for column in columns)
    if first.is_sized and producer.gives is not Gives.RANGE and (shuffle or is_cut):
        size = pen.call("len", measured)
    elif is_cut:
        size = pen.assign(size, "count", "row_count")
    if producer.gives is Gives.RANGE:
        rows, size = f"{tf}.range({first.code})", pen.size(Size(first.code, not first.is_sized))
    elif producer.is_opaque_list:
        rows = pen.call("tuple", pen.call("map", f"{tf}.convert_to_tensor, {first.code}"))
    elif producer.gives is Gives.SLICES:
        items = [
            f"{operand(_tensor(pen, c))}[:{size}]" if c.may_be_longer else _tensor(pen, c)
            for c in columns
        ]
        rows = f"({commas(items, is_tuple=True)})"
    else:
        rows = _tensor(pen, first)
    if shuffle and producer.seed:
        return _seeded(pen, producer, rows, size, name)
    chain = Chain(pen, f"{tf}.data.Dataset.from_tensor_slices({rows})", name)
    chain.then(f"shuffle({size})", shuffle)
    _repeat(chain, producer.epochs)
    return chain


def commas(items: list[str], is_tuple: bool) -> str:
    """The items of a tuple without its brackets, or one item by itself."""
    return ", ".join(items) + ("," if is_tuple and len(items) == 1 else "")


def _repeat(chain: Chain, epochs: Size | None) -> None:
    chain.then(f"repeat({chain.pen.size(epochs)})", not (epochs and epochs.is_one))


def _first_column(pen: Pen, producer: Producer, reused: bool) -> Column:
    """The column whose length counts. It gets a variable if it is long, or needed twice."""
    first, *others = producer.columns
    if producer.gives is Gives.PATTERNS:
        files = f"{pen.slim}.parallel_reader.get_data_files({first.code})"
        first = Column(files, is_sized=True, is_files=True)
    elif first.is_pattern:
        first = Column(f"{pen.tf}.io.matching_files({first.code})", is_files=True)
    reused = reused or any(column.may_be_longer for column in others)
    # Converting twice would put the rows into the graph twice.
    converts = reused and first.needs_tensor and not first.is_sized
    if (
        not converts
        and is_short(first.code)
        and (first.variable or first.is_constant or not reused)
    ):
        return first
    wish = "filenames" if first.is_files else "rows"
    variable = pen.assign(_tensor(pen, first) if converts else first.code, wish, f"input_{wish}")
    return Column(
        variable, is_sized=first.is_sized, needs_tensor=first.needs_tensor and not converts
    )


def _tensor(pen: Pen, column: Column) -> str:
    return f"{pen.tf}.convert_to_tensor({column.code})" if column.needs_tensor else column.code


def _seeded(pen: Pen, producer: Producer, rows: str, size: str, name: str) -> Chain:
    """`Dataset.shuffle` would give another order than the queue did with this seed."""
    tf, columns = pen.tf, None
    if producer.gives is Gives.SLICES:
        columns, rows = pen.assign(rows, "columns", "input_columns"), f"{tf}.range({size})"
    chain = Chain(pen, f"{tf}.data.Dataset.from_tensors({rows})", name)
    _repeat(chain, producer.epochs)
    epoch = unused_in("epoch", producer.seed)
    shuffled = f"{tf}.random.shuffle({epoch}, seed={producer.seed})"
    chain.then(f"map(lambda {epoch}: {shuffled})", producer.shuffle)
    chain.then("unbatch()")
    if columns:
        row = pen.call("tuple", f"{tf}.gather(column, i) for column in {columns}")
        chain.then(f"map(lambda i: {row})")
    return chain
