"""The start of a dataset: rows, their order and their epochs."""

from ..analysis.code import SLIM, TF, operand
from ..facts import Column, Producer, SourceKind
from .chain import Chain, is_name
from .style import Style

_SLICES = f"{TF}.data.Dataset.from_tensor_slices"
_WHOLE = f"{TF}.data.Dataset.from_tensors"


def start_chain(style: Style, producer: Producer, lines: list[str], name: str) -> Chain:
    if producer.kind is SourceKind.DATASET:
        return Chain(style, producer.columns[0].code, lines, name)
    shuffle = not producer.columns[0].is_single and producer.shuffle
    columns = _named_columns(style, producer, lines, reused=bool(shuffle) and not producer.seed)
    first = columns[0]
    size = (
        f"len({first.code})"
        if first.is_sized
        else f"{TF}.shape({first.code}, out_type={TF}.int64)[0]"
    )
    is_trimmed = any(column.may_be_longer for column in columns)
    if is_trimmed and not first.is_sized:
        lines.append(f"{(count := style.fresh('count', 'row_count'))} = {size}")
        size = count
    if producer.kind is SourceKind.RANGE:
        rows = f"{TF}.range({first.code})"
        size = first.code if first.is_sized else f"{TF}.cast({first.code}, {TF}.int64)"
    elif producer.kind is SourceKind.SLICES:
        rows = _side_by_side(producer, columns, size)
    else:
        rows = _tensor(first)
    if producer.is_opaque_list:
        size = f"{TF}.shape({operand(first.code)}[0], out_type={TF}.int64)[0]"
    repeat = [] if producer.epochs == "1" else [f"repeat({producer.epochs or ''})"]
    if shuffle and producer.seed:
        return _seeded(style, producer, rows, size, repeat, lines, name)
    chain = Chain(style, f"{_SLICES}({rows})", lines, name)
    chain.then(f"shuffle({size})", shuffle)
    for method in repeat:
        chain.then(method)
    return chain


def _named_columns(
    style: Style, producer: Producer, lines: list[str], reused: bool
) -> list[Column]:
    first, *others = producer.columns
    if producer.kind is SourceKind.PATTERNS:
        first = Column(
            f"{SLIM}.parallel_reader.get_data_files({first.code})", is_sized=True, is_files=True
        )
    elif first.is_pattern:
        first = Column(f"{TF}.io.matching_files({first.code})", is_files=True)
    reused = reused or any(column.may_be_longer for column in others)
    # Converting twice would put the rows into the graph twice.
    converts = reused and first.needs_tensor and not first.is_sized
    if converts or len(first.code) > 50 or (reused and not is_name(first.code)):
        wish = "filenames" if first.is_files else "rows"
        variable = style.fresh(wish, f"input_{wish}")
        lines.append(f"{variable} = {_tensor(first) if converts else first.code}")
        first = Column(variable, first.is_sized, needs_tensor=first.needs_tensor and not converts)
    return [first, *others]


def _tensor(column: Column) -> str:
    return f"{TF}.convert_to_tensor({column.code})" if column.needs_tensor else column.code


def _side_by_side(producer: Producer, columns: list[Column], size: str) -> str:
    if producer.is_opaque_list:
        return f"tuple(map({TF}.convert_to_tensor, {columns[0].code}))"
    items = [
        f"{operand(_tensor(column))}[:{size}]" if column.may_be_longer else _tensor(column)
        for column in columns
    ]
    if len(items) == 1:
        return f"({items[0]},)"
    return f"({', '.join(items)})"


def _seeded(
    style: Style,
    producer: Producer,
    rows: str,
    size: str,
    repeat: list[str],
    lines: list[str],
    name: str,
) -> Chain:
    """`Dataset.shuffle` would give another order than the queue did with this seed."""
    by_index = producer.kind is SourceKind.SLICES
    if by_index:
        columns = style.fresh("columns", "input_columns")
        lines.append(f"{columns} = {rows}")
    chain = Chain(style, f"{_WHOLE}({f'{TF}.range({size})' if by_index else rows})", lines, name)
    for method in repeat:
        chain.then(method)
    epoch = style.unused_in(producer.seed or "", "epoch")
    shuffled = f"{TF}.random.shuffle({epoch}, seed={producer.seed})"
    chain.then(f"map(lambda {epoch}: {shuffled})", producer.shuffle)
    chain.then("unbatch()")
    if by_index:
        chain.then(f"map(lambda i: tuple({TF}.gather(column, i) for column in {columns}))")
    return chain
