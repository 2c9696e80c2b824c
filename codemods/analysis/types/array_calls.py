"""The element type and rank that a NumPy or TensorFlow function gives for its arguments."""

import ast
from collections.abc import Callable, Iterable, Iterator

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.constants import Constants
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types import library
from tfmigrate.codemods.analysis.types.domain import FLOATING, UNKNOWN, Type

_Rank = tuple[int, bool]  # At least this, and whether exactly.


class ArrayCall:
    """A method such as `x.sum(0)` counts as the function with `x` for its first argument."""

    def __init__(
        self, call: Place, api: str, types: Callable[[Place], Iterable[Type]], constants: Constants
    ) -> None:
        assert isinstance(call.node, ast.Call)
        self._call, self._node, self._api = call, call.node, api
        self._types, self._constants = types, constants
        self._name = api.partition(".")[2]
        self._is_method = not call.module.library_name(call.node.func)

    def results(self) -> Iterator[Type]:
        made, dtypes = library.result_of(self._api), set(self._dtypes())
        for rank, is_exact in set(self._ranks()):
            is_exact &= self._api.startswith("numpy.")
            for dtype in dtypes:
                result = made._replace(dtype=dtype or made.dtype, is_exact=is_exact)
                yield result.with_rank(max(rank, made.rank))

    def _argument(self, index: int | None, *keywords: str) -> ast.expr | None:
        if self._is_method and index == 0:
            return getattr(self._node.func, "value", None)
        return argument_at(self._node, index and index - self._is_method, *keywords)

    def _types_of(self, node: ast.expr | None) -> Iterable[Type]:
        return self._types(self._call.at(node)) if node else [UNKNOWN]

    def _constant(self, node: ast.expr | None) -> object:
        return self._constants.of(self._call.at(node) if node else None)

    def _dtypes(self) -> Iterable[str]:
        api = self._api
        position = 1 if self._name == "astype" else library.DTYPE_POSITIONS.get(api)
        if named := self._argument(position, "dtype", "out_type"):
            return [library.dtype_named(self._constants.dtype(self._call.at(named)) or "")]
        if position is not None and is_spread(self._node):
            return [""]
        if dtype := library.dtype_named(self._name):
            return [dtype]
        gives_floats = api in library.GIVES_FLOATS
        keeps_width = self._name in library.ELEMENTWISE and len(self._node.args) == 1
        if gives_floats and not keeps_width:
            return [FLOATING]
        if api in library.KEEPS_DTYPE:
            return (given.dtype for given in self._types_of(self._argument(0)))
        if self._name in ("array", "asarray", "constant"):
            return self._dtypes_of_data(self._argument(0))
        if not (gives_floats or library.KEEPS_FLOATS.fullmatch(api)):
            return [""]
        return (
            given.dtype
            if keeps_width and given.dtype == "float32"
            else FLOATING * (gives_floats or given.is_floating)
            for given in self._types_of(self._argument(0))
        )

    def _dtypes_of_data(self, data: ast.expr | None) -> Iterable[str]:
        while isinstance(data, ast.List | ast.Tuple) and data.elts:
            data = data.elts[0]
        return (FLOATING * given.is_floating for given in self._types_of(data))

    def _ranks(self) -> Iterable[_Rank]:
        name, node, first = self._name, self._node, self._argument(0)
        if name in ("random.rand", "random.randn") or (
            name == "reshape" and self._is_method and len(node.args) > 1
        ):
            return self._of_sizes(node.args)
        if name in library.SHAPE_POSITIONS:
            position = library.SHAPE_POSITIONS[name]
            return self._of_shape(self._argument(position, "size", "shape", "newshape"))
        if name in library.BUFFERS:
            return [(1, True)]
        if name in ("array", "asarray", "constant", "astype") or library.dtype_named(name):
            return self._of_data(first)
        if name in library.REDUCTIONS:
            return self._reduced(first)
        if name in library.ELEMENTWISE:
            return ((t.rank, t.is_exact and len(node.args) <= 1) for t in self._types_of(first))
        if name == "searchsorted":
            return ((t.rank, False) for t in self._types_of(self._argument(1, "v")))
        if name == "expand_dims":
            return ((t.rank + 1, t.is_exact) for t in self._types_of(first))
        if name in ("dot", "matmul"):
            others = self._types_of(self._argument(1))
            pairs = ((left.rank, right.rank) for left in self._types_of(first) for right in others)
            return ((max(sum(pair) - 2, int(max(pair) > 1)), False) for pair in pairs)
        return [(library.LEAST_RANKS.get(name, 0), False)]

    def _reduced(self, array: ast.expr | None) -> Iterable[_Rank]:
        if self._constant(self._argument(None, "keepdims", "keep_dims")):
            return ((max(given.rank, 1), False) for given in self._types_of(array))
        axis = self._constant(self._argument(1, "axis"))
        if not isinstance(axis, int):
            return [(0, False)]
        return ((max(given.rank - 1, axis, 0), False) for given in self._types_of(array))

    def _of_sizes(self, sizes: list[ast.expr]) -> list[_Rank]:
        count = sum(not isinstance(size, ast.Starred) for size in sizes)
        return [(count, count == len(sizes))]

    def _of_shape(self, shape: ast.expr | None) -> Iterable[_Rank]:
        if isinstance(shape, ast.Tuple | ast.List):
            return self._of_sizes(shape.elts)
        if shape is None or getattr(shape, "value", 0) is None:
            return [(0, False)]
        return ((1, given.dtype == "int") for given in self._types_of(shape))

    def _of_data(self, data: ast.expr | None) -> Iterable[_Rank]:
        if isinstance(data, ast.List | ast.Tuple) and data.elts:
            return ((rank + 1, is_exact) for rank, is_exact in self._of_data(data.elts[0]))
        if isinstance(data, ast.List | ast.Tuple | ast.ListComp):
            return [(1, False)]
        return ((given.rank, given.is_exact) for given in self._types_of(data))
