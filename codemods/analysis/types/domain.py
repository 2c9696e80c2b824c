"""The types of values, and what operators and indexing make of them."""

import ast
import re
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    LIST = auto()
    TUPLE = auto()
    DICT = auto()
    SET = auto()
    ARRAY = auto()  # Or a `range`.
    TENSOR = auto()
    SPARSE = auto()
    DATASET = auto()
    ITERATOR = auto()
    SHAPE = auto()
    DIMENSION = auto()  # One size of a shape: a `Dimension` in TF1, and else an integer.
    INTEGER = auto()
    FLOAT = auto()
    TEXT = auto()
    NONE = auto()
    OBJECT = auto()  # A function or class of the tree, or an instance.
    UNKNOWN = auto()


SEQUENCES = {Kind.LIST, Kind.TUPLE}
FLOATING, INTEGRAL = "floating", "integral"  # Element types whose width is not known.
# uint64 is missing, since with a signed integer it gives a float.
_INTEGRAL = re.compile(r"integral|int\d*|uint(8|16|32)")
_HIGHEST_RANK = 8  # Higher ones count as "at least this", so that a loop that adds axes ends.


class Type(NamedTuple):
    kind: Kind = Kind.UNKNOWN
    dtype: str = ""  # Of the elements, if known. "int" and "float" are Python's own.
    rank: int = 0  # At least this.
    is_exact: bool = False  # The rank is no higher either.
    holds: Kind = Kind.UNKNOWN  # The items of a container that a library made.

    @property
    def is_floating(self) -> bool:
        return self.dtype.startswith("float")

    @property
    def is_integral(self) -> bool:
        return bool(_INTEGRAL.fullmatch(self.dtype))

    def with_rank(self, rank: int, is_exact: bool = True) -> "Type":
        """With another rank, which is exact if this one is too."""
        fitting = min(max(rank, 0), _HIGHEST_RANK)
        return self._replace(rank=fitting, is_exact=self.is_exact and is_exact and fitting == rank)


UNKNOWN = Type()
INTEGER = Type(Kind.INTEGER, "int", 0, True)
FLOAT = Type(Kind.FLOAT, "float", 0, True)
DIMENSION = Type(Kind.DIMENSION, "int", 0, True)
SHAPE = Type(Kind.SHAPE, holds=Kind.DIMENSION)
_ITEMS = {
    Kind.INTEGER: INTEGER,
    Kind.DIMENSION: DIMENSION,
    Kind.DICT: Type(Kind.DICT, holds=Kind.TENSOR),
}


class Types(frozenset[Type]):
    """Every type that a value can have. Each `is_` holds for all of them, so never on a guess."""

    @property
    def kinds(self) -> set[Kind]:
        return {each.kind for each in self}

    @property
    def is_floating(self) -> bool:
        """A float, or an array or tensor of floats."""
        return all(each.is_floating for each in self)

    @property
    def is_integral(self) -> bool:
        """An integer, or an array or tensor of integers."""
        return all(each.is_integral for each in self)

    @property
    def is_integer(self) -> bool:
        """One Python integer."""
        return self <= {INTEGER, DIMENSION}

    @property
    def dtype(self) -> str:
        """The element type, if it is always the same."""
        dtypes = {each.dtype for each in self}
        return dtypes.pop() if len(dtypes) == 1 else ""

    @property
    def rank(self) -> int:
        """The highest rank that the value is known to reach on some path."""
        return max(each.rank for each in self)

    @property
    def exact_rank(self) -> int | None:
        """The rank, if it is always the same."""
        ranks = {each.rank if each.is_exact else None for each in self}
        return ranks.pop() if len(ranks) == 1 else None


def item_of(whole: Type) -> Type:
    """What indexing with one integer or key gives."""
    if whole.holds is not Kind.UNKNOWN:
        return _ITEMS.get(whole.holds, Type(whole.holds))
    if whole.kind in (Kind.ARRAY, Kind.TENSOR, Kind.UNKNOWN):
        return whole.with_rank(whole.rank - 1)
    return UNKNOWN


def operation(left: Type, operator: ast.operator, right: Type, floors: bool = False) -> Type:
    """The result of arithmetic. With `floors`, `/` is Python 2's."""
    kinds = {left.kind, right.kind}
    if left.kind is Kind.TEXT and isinstance(operator, ast.Mod):
        return left
    kind = next((kind for kind in (Kind.TENSOR, Kind.ARRAY) if kind in kinds), Kind.UNKNOWN)
    if kind is Kind.UNKNOWN and (repeated := kinds & {*SEQUENCES, Kind.TEXT}):
        is_sequence = len(repeated) == 1 and isinstance(operator, ast.Add | ast.Mult)
        return Type(repeated.pop()) if is_sequence else UNKNOWN
    if kind is Kind.ARRAY and Kind.UNKNOWN in kinds:
        kind = Kind.UNKNOWN  # The other side may be a tensor.
    is_quotient = isinstance(operator, ast.Div) and not floors
    if {left, right} <= {INTEGER, DIMENSION, FLOAT}:
        if is_quotient or FLOAT in (left, right):
            return FLOAT
        return DIMENSION if DIMENSION in (left, right) else INTEGER
    narrow, wide = sorted((left, right), key=lambda side: (side.rank, side.dtype == "float32"))
    dtype = ""
    if wide.dtype == "float32" and wide.rank and narrow.dtype in ("int", "float", "float32"):
        dtype = "float32"
    elif is_quotient or left.is_floating or right.is_floating:
        dtype = FLOATING
    elif left.is_integral and right.is_integral:
        dtype = INTEGRAL
    if isinstance(operator, ast.MatMult):
        return Type(kind, dtype)
    return Type(kind, dtype, wide.rank, left.is_exact and right.is_exact)
