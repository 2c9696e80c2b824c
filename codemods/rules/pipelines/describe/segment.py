"""A segment is one function's part of a pipeline: inputs, steps, and where the examples end.

A `str` here is the owner's own code for an argument, empty if none was given. It is only copied.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.imports import Imports

from .links import Fallible, Link, Structure

ONE_RECORD = "One record."  # How a docstring describes a parameter that was a queue.
Flag = bool | str  # Known from the source, or the expression that decides at run time.
BatchEdit = Callable[[Editor, Imports], None]  # The imports are those of the file's own editor.


class Size(NamedTuple):
    """A count for tf.data."""

    code: str
    is_tensor: bool = False
    is_one: bool = False
    is_float: bool = False
    may_be_none: bool = False


class Copied(NamedTuple):
    """An expression of the owner's, perhaps with its local variables written out."""

    code: str
    place: Place  # Where its outermost operation stands.
    names: tuple[Place, ...] = ()  # The module-level names that it needs, if it has moved.
    parts: int = 1  # How many expressions went into it.


class Gives(Enum):
    """What a producer goes through."""

    ROWS = auto()  # The rows of one list or tensor.
    SLICES = auto()  # The rows of several, side by side.
    RANGE = auto()
    PATTERNS = auto()  # slim's `data_sources`.
    DATASET = auto()  # Already a dataset.


@dataclass
class Column:
    code: str
    variable: str | None = None  # If the code is just a dotted name.
    is_constant: bool = False
    is_sized: bool = False  # `len` works on it.
    is_single: bool = False  # Written as a list of one.
    is_files: bool = False
    is_pattern: bool = False  # The argument of `match_filenames_once`.
    needs_tensor: bool = False  # tf.data could take it for a structure.
    may_be_longer: bool = False


@dataclass
class Producer:
    gives: Gives
    columns: list[Column]
    epochs: Size | None = None
    shuffle: Flag = False
    seed: str = ""
    is_opaque_list: bool = False  # `columns` holds the list of inputs, not its items.


@dataclass
class Reader:
    api: str  # As `READERS` names it.
    options: dict[str, Copied]
    keyed: bool = False
    chunk: str = ""  # `read_up_to`
    count: str = ""  # Several readers share the files.
    feeds_csv: bool = False


@dataclass
class Shuffle:
    capacity: Size
    seed: str = ""
    when: Flag = True


@dataclass
class Input:
    producer: Producer
    expression: ast.expr  # Gives the element in the old code.
    structure: Structure
    reader: Reader | None = None
    buffer: Shuffle | None = None
    take: tuple[Size, bool] | None = None  # `dequeue_many`: how many, and whether exactly.
    # The element's parts, if a statement does nothing but assign them.
    targets: list[ast.expr] | None = None
    packed: bool = False  # One target takes the whole tuple.
    was_list: bool = False
    hint: str = "record"
    consumed: list[ast.stmt] = field(default_factory=list)  # The producer's and reader's own.
    settings: list[Place] = field(default_factory=list)  # Expressions that the source needs.
    fields: dict[ast.Attribute, int] = field(default_factory=dict)  # `.key`, `.value` of a read.
    link: Link | None = None


@dataclass
class Batching:
    size: Size
    drop_remainder: Flag
    buffer: Shuffle | None = None
    padded: Flag = False
    may_be_sparse: bool = False
    unbatch: Flag = False
    shapes: str = ""
    shape_of: dict[ast.expr, ast.expr] = field(default_factory=dict)  # Stands in for `shapes`.
    keep: ast.expr | None = None
    bucket_length: ast.expr | None = None
    bucket_boundaries: str = ""
    bucket_count: str = ""  # `bucket_length` is the bucket itself.


class Container(Enum):
    """What the old call gave its caller, next to the dataset's element."""

    SAME = auto()
    LIST = auto()
    ONLY_ITEM = auto()
    LIST_OR_ONLY_ITEM = auto()  # The length is not known.


@dataclass
class Sink:
    statement: ast.stmt
    call: ast.Call | None  # None where the examples are used one by one.
    outputs: list[ast.expr]  # The items, or with `is_whole` the one expression that holds them.
    is_whole: bool
    structure: Structure
    container: Container = Container.SAME
    is_tuple_already: bool = False
    stacked: set[ast.expr] = field(default_factory=set)  # Outputs that tf.data would not stack.
    batch: Batching | None = None
    link: Link | None = None  # The dataset is handed on.
    prefetch: str = ""  # slim's `prefetch_queue`, by its capacity.
    dequeues: list[tuple[Place, Container]] = field(default_factory=list)
    threads: str = ""  # How many prepared the examples, unless that was one.
    settings: list[Place] = field(default_factory=list)

    @property
    def per_example(self) -> list[ast.expr]:
        extras = [self.batch.keep, self.batch.bucket_length] if self.batch else []
        return [*self.outputs, *filter(None, extras)]


@dataclass
class Steps:
    """The statements that move into the map function."""

    moved: list[ast.stmt] = field(default_factory=list)
    rebound: list[str] = field(default_factory=list)  # Outer variables that the steps reassign.
    attributes: dict[str, list[ast.AST]] = field(default_factory=dict)  # `self.x` made local.
    bound_late: set[ast.expr] = field(default_factory=set)  # Targets whose name is in use earlier.
    still_used: set[ast.expr] = field(default_factory=set)  # Outputs that other code reads too.
    unset: list[ast.expr] = field(default_factory=list)  # Outputs that only some branches assign.
    is_ordered: bool = False  # The program can see in which order the examples are prepared.
    random: bool = False
    is_seeded: bool = False  # An op has a seed of its own.
    calls_python: bool = False
    collects: Place | None = None  # A summary, which a map function would lose.
    has_idle_ops: bool = False  # A function may run ops that the graph did not.
    skips_autograph: bool = False
    default: Place | None = None  # A `placeholder_with_default` that the steps use.
    fallible: Fallible = field(default_factory=dict)
    stateful: bool = False  # A one-shot iterator could not start it.


@dataclass
class BatchFirst:
    """The edits that let whole batches go through the steps."""

    block: int = 0  # How many examples go through at once, if not the sink's batch.
    is_random: bool = False
    has_py_func: bool = False
    edits: list[BatchEdit] = field(default_factory=list)
    helper_edits: dict[Place, list[BatchEdit]] = field(default_factory=dict)
    batch_takers: list[Place] = field(default_factory=list)  # Helpers that take nothing else now.
    has_work: bool = False  # The steps call something.
    is_small: bool = True  # Every shape that the steps give an example is known, and small.


@dataclass
class QueueOps:
    """The ops of a segment's queues. A term is a number, or code that gives one."""

    before: list[int | str] = field(default_factory=list)  # The steps.
    after: list[int | str] = field(default_factory=list)
    copies: str = ""  # A join built its steps so many times,
    each: int = 0  # and these ops, which read.
    converting: list[Column] = field(default_factory=list)  # One op each, unless it is a tensor.
    shuffles: list[tuple[Producer, int]] = field(default_factory=list)  # With the ops before each.
    outside: list[Column] = field(default_factory=list)  # Expressions whose own ops must count.
    keeps_draws: bool = False  # The random ops of the segment itself get their old seeds.


@dataclass
class Segment:
    at: Place  # The sink's call or statement; without a sink, the read.
    inputs: list[Input]
    steps: Steps
    sink: Sink | None  # None: the element is taken where it was read, and the rest stays.
    feeds_prefetch: bool = False
    batch_first: BatchFirst | None = None
    queue_ops: QueueOps | None = None  # Only under a graph seed.
    own_rows: Producer | None = None  # No inputs or steps: `enqueue_many` took arrays apart.
