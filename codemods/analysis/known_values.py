"""Numbers, strings, shapes and dtypes that the source fixes."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.values import Values

_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}
_MAX_DEPTH, _MAX_NUMBER = 20, 2**63


class KnownValues:
    """Each method gives None where the value can vary, or is not there."""

    def __init__(self, values: Values) -> None:
        self._values = values
        self._constants: dict[ast.AST, Any] = {}

    def origin(self, place: Place | None) -> Place | None:
        origins = self._values.origins(place) if place else []
        return origins[0] if len(origins) == 1 else None

    def dtype(self, place: Place | None) -> str | None:
        origin = self.origin(place)
        name = origin.module.api(origin.node) if origin else ""
        return name.rpartition(".")[2] if name.startswith("tf.") else None

    def shape(self, place: Place | None) -> list[int] | None:
        value = self.constant(place)
        sizes = [value] if isinstance(value, int) else value
        is_shape = isinstance(sizes, list) and all(isinstance(size, int) for size in sizes)
        return sizes if is_shape else None

    def constant(self, place: Place | None, depth: int = 0) -> Any:
        """A number, a string or a list that the expression always holds, else None."""
        origin = self.origin(place)
        if origin is None or depth > _MAX_DEPTH:
            return None
        if origin.node not in self._constants:
            self._constants[origin.node] = self._evaluate(origin, depth)
        return self._constants[origin.node]

    def _evaluate(self, origin: Place, depth: int) -> Any:
        def part(node: ast.AST) -> Any:
            return self.constant(origin.at(node), depth + 1)

        match origin.node:
            case ast.Constant(value=bytes(data)):
                return data.decode("utf-8", "backslashreplace")
            case ast.Constant(value=value):
                return value
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
                return -number
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return None if self._values.mutations(origin) else list(map(part, items))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                a, b = part(left), part(right)
                if isinstance(a, int) and isinstance(b, int) and b and abs(a * b) < _MAX_NUMBER:
                    return _OPERATORS[type(op)](a, b)
        return None
