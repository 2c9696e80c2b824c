"""Numbers, strings, shapes and dtypes that the source fixes."""

import ast
import operator
from collections.abc import Callable
from enum import Enum, auto
from functools import reduce
from typing import Any

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver
from tfmigrate.codemods.analysis.values import Values
from tfmigrate.codemods.syntax.builtin_names import is_builtin

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}
# A few lines that double a value would otherwise fill the memory.
_LARGEST_NUMBER, _LONGEST_TEXT = 2**63, 4096


class _Open(Enum):
    NOT_YET = auto()  # No value has been found so far.
    VARIES = auto()


def _joined(first: Any, second: Any) -> Any:
    if first is _Open.NOT_YET or second is _Open.NOT_YET:
        return second if first is _Open.NOT_YET else first
    if type(first) is type(second) is tuple and len(first) == len(second):
        return tuple(map(_joined, first, second))
    return first if type(first) is type(second) and first == second else _Open.VARIES


def _computed(function: Callable[..., Any], *operands: Any) -> Any:
    if _Open.NOT_YET in operands:
        return _Open.NOT_YET
    if function is operator.add and all(type(operand) is str for operand in operands):
        return text if len(text := "".join(operands)) <= _LONGEST_TEXT else _Open.VARIES
    are_numbers = all(
        isinstance(operand, int | float) and abs(operand) < _LARGEST_NUMBER for operand in operands
    )
    if not are_numbers or (function is operator.floordiv and not operands[1]):
        return _Open.VARIES
    return function(*operands)


class Constants:
    """Each method gives None where the value can vary, or is not there."""

    def __init__(self, values: Values) -> None:
        self._values = values
        self._ask: Callable[[Place], Any] = Solver().question(self._fold, _Open.NOT_YET, _joined)
        self._dtypes = values.gathering(lambda origin: [_dtype_name(origin)])

    def of(self, place: Place | None) -> Any:
        """The number or string that the expression always holds, or a list of such or None."""
        value = self._ask(place) if place else None
        if isinstance(value, tuple):
            return [None if isinstance(item, _Open) else item for item in value]
        return None if isinstance(value, _Open) else value

    def dtype(self, place: Place | None) -> str | None:
        """`float32` for `tf.float32`, `np.float32` or `"float32"`."""
        names = self._dtypes(place) if place else []
        return names[0] if len(names) == 1 else None

    def shape(self, place: Place | None) -> list[int] | None:
        value = self.of(place)
        sizes = [value] if isinstance(value, int) else value
        is_shape = isinstance(sizes, list) and all(isinstance(size, int) for size in sizes)
        return sizes if is_shape else None

    def length(self, place: Place) -> int | None:
        """The length of a sequence that is written out and never grown."""
        value = self.of(place)
        return len(value) if isinstance(value, list) else None

    def _fold(self, place: Place) -> Any:
        found = (self._made_at(p) if p == place else self._ask(p) for p in self._values.step(place))
        return reduce(_joined, found, _Open.NOT_YET)

    def _made_at(self, origin: Place) -> Any:
        def part(node: ast.AST) -> Any:
            return self._ask(origin.at(node))

        match origin.node:
            case ast.Constant(value=bytes(data)):
                return data.decode("utf-8", "backslashreplace")
            case ast.Constant(value=value):
                return value
            case ast.UnaryOp(ast.USub(), operand):
                return _computed(operator.neg, part(operand))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _computed(_OPERATORS[type(op)], part(left), part(right))
            case ast.List(items) | ast.Tuple(items) if not (
                any(type(item) is ast.Starred for item in items) or self._values.may_change(origin)
            ):
                return tuple(_Open.VARIES if type(v) is tuple else v for v in map(part, items))
        return _Open.VARIES


def _dtype_name(origin: Place) -> str | None:
    module, node = origin
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) else None
    if isinstance(node, ast.Name) and node.id in ("int", "float", "object"):
        return node.id if is_builtin(module, node.id, node) else None
    name = module.library_name(node)
    return name.rpartition(".")[2] if name.startswith(("tf.", "numpy.")) else None
