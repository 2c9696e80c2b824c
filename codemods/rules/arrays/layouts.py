"""The rank and the narrow type of a NumPy value, where the source shows them."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from .origins import Origins, argument, callee_name


class Layout(NamedTuple):
    rank: int = 0  # At least this, on some path.
    is_exact: bool = False  # On every path.
    dtype: str = ""  # On every path; "int" and "float" are Python's.

    def with_rank(self, change: int) -> "Layout":
        rank = self.rank + change
        return Layout(max(rank, 0), self.is_exact and rank >= 0, self.dtype)


UNKNOWN = Layout()
INTEGER = Layout(0, True, "int")

_DEEPEST = 60
_DTYPE = re.compile(r"""(?:\w+\.|["'])?(u?int(?:8|16|32|64)|float(?:16|32|64))["']?""")
# The place of the shape among the arguments.
_SHAPED = {
    **dict.fromkeys(("empty", "full", "ones", "zeros", "random.random", "random.random_sample"), 0),
    **dict.fromkeys(("random_normal", "random_uniform", "truncated_normal"), 0),
    **dict.fromkeys(("reshape", "random.choice", "placeholder", "get_variable"), 1),
    **dict.fromkeys(("random.binomial", "random.normal", "random.randint", "random.uniform"), 2),
}
_VECTORS = {"arange", "argsort", "flatnonzero", "flatten", "linspace", "ravel", "concatenate"}
_VECTORS |= {"hstack", "predict", "predict_classes", "random.permutation", "cumsum"}
_BUFFERS = {"frombuffer", "fromfile", "fromstring"}
_MATRICES = {"argwhere", "vstack", "predict_proba", "layers.dense", "multinomial"}
_REDUCTIONS = {"argmax", "argmin", "max", "mean", "min", "sum", "std"}
_REDUCTIONS |= {f"reduce_{name}" for name in _REDUCTIONS}
TO_FLOAT = {"ceil", "cos", "exp", "floor", "log", "log10", "log2", "sin", "sqrt", "tanh"}
_ELEMENTWISE = {"abs", "clip", "round", "around", "rint", "square", "sigmoid", "nn.sigmoid"}
_ELEMENTWISE |= {"nn.softmax", "Variable", "cast", "copy", *TO_FLOAT}


def _merged(layouts: Sequence[Layout]) -> Layout:
    if len(set(layouts)) == 1:
        return layouts[0]
    dtypes = {layout.dtype for layout in layouts}
    rank = max((layout.rank for layout in layouts), default=0)
    return Layout(rank, False, dtypes.pop() if len(dtypes) == 1 else "")


def _literal(node: ast.expr | None) -> int | None:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
    return None


class Layouts:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._known: dict[ast.AST, Layout] = {}
        self._depth = 0

    def of(self, node: ast.expr | None) -> Layout:
        if node is None or self._depth > _DEEPEST:
            return UNKNOWN
        if node not in self._known:
            self._known[node] = UNKNOWN  # A value that depends on itself.
            self._depth += 1
            self._known[node] = self._infer(node)
            self._depth -= 1
        return self._known[node]

    def _infer(self, node: ast.expr) -> Layout:
        match node:
            case ast.Constant(int() | float() as value):
                return Layout(0, True, type(value).__name__)
            case ast.UnaryOp(ast.USub() | ast.UAdd()):
                return self.of(node.operand)
            case ast.BinOp(ast.Constant(str()), ast.Mod()) | ast.BinOp(op=ast.MatMult()):
                return UNKNOWN
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Subscript():
                return self._item(node)
            case ast.Call():
                return self._call(node)
            case ast.Attribute(attr="T"):
                return self.of(node.value)
            case ast.Name() | ast.Attribute():
                return _merged([self._bound(binder) for binder in self._origins.binders(node)])
        return UNKNOWN

    def _bound(self, binder: ast.AST) -> Layout:
        source = self._origins.iterated(binder)
        if source is None:
            return self.of(self._origins.value(binder))
        if isinstance(source, ast.Call) and self._origins.is_builtin(source, "range", "xrange"):
            return INTEGER
        return self.of(source).with_rank(-1)

    def _arithmetic(self, node: ast.BinOp) -> Layout:
        left, right = sorted((self.of(node.left), self.of(node.right)), reverse=True)
        dtype = ""
        if left.dtype == "float32" and left.rank and right.dtype in ("int", "float", "float32"):
            dtype = "float32"
        elif {left.dtype, right.dtype} <= {"int", "float"}:
            is_whole = left == right == INTEGER and not isinstance(node.op, ast.Div | ast.Pow)
            dtype = "int" if is_whole else "float"
        return Layout(left.rank, left.is_exact and right.is_exact, dtype)

    def _item(self, node: ast.Subscript) -> Layout:
        whole, origins = node.value, self._origins
        if getattr(whole, "attr", "") == "shape" and _literal(node.slice) is not None:
            return INTEGER
        if isinstance(whole, ast.Call) and len(whole.args) <= 1:
            is_where = origins.api(whole.func) == "numpy.where"
            if is_where or callee_name(whole) == "nonzero":
                return Layout(1, True, "int64")
        layout = self.of(whole)
        if not layout.rank:
            return UNKNOWN
        for index in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
            if isinstance(index, ast.Slice) or getattr(index, "value", 0) is ...:
                continue
            if getattr(index, "value", 0) is None or origins.api(index) == "numpy.newaxis":
                layout = layout.with_rank(1)
            elif (inner := self.of(index)) == INTEGER:
                layout = layout.with_rank(-1)
            else:
                layout = layout.with_rank(min(inner.rank, 1) - 1)._replace(is_exact=False)
        return layout

    def _call(self, call: ast.Call) -> Layout:
        origins = self._origins
        library, _, name = origins.api(call.func).partition(".")
        if library in ("numpy", "tf"):
            layout = self._function(call, name, argument(call, 0), 1)
            return layout if library == "numpy" else Layout(layout.rank)
        if origins.is_builtin(call, "int", "len"):
            return INTEGER
        if origins.is_builtin(call, "float"):
            return Layout(0, True, "float")
        if returned := origins.returned(call):
            return _merged([self.of(value) for value in returned])
        if library or not isinstance(call.func, ast.Attribute):
            return UNKNOWN
        receiver, method = call.func.value, call.func.attr
        if method in ("run", "eval", "numpy"):
            return Layout(self.of(argument(call, 0) if method == "run" else receiver).rank)
        if method == "astype":
            return self.of(receiver)._replace(dtype=self._dtype(argument(call, 0, "dtype")))
        if method == "reshape" and len(call.args) > 1:
            return Layout(len(call.args), True, self.of(receiver).dtype)
        is_array_method = method in ("copy", "reshape") or method in _REDUCTIONS | _VECTORS
        return self._function(call, method, receiver, 0) if is_array_method else UNKNOWN

    def _function(self, call: ast.Call, name: str, first: ast.expr | None, rest: int) -> Layout:
        """`rest` is the place of the argument after the array."""
        if name in _SHAPED:
            place = rest if name == "reshape" else _SHAPED[name]
            layout = self._of_shape(argument(call, place, "size", "shape", "newshape"))
            typed = argument(call, 1 if name in ("empty", "ones", "zeros") else -1, "dtype")
            dtype = self.of(first).dtype if name == "reshape" else self._dtype(typed)
            return layout._replace(dtype=dtype)
        if name in ("random.rand", "random.randn"):
            is_spread = any(isinstance(size, ast.Starred) for size in call.args)
            return Layout(len(call.args), not is_spread)
        if name in _BUFFERS:
            return Layout(1, True, self._dtype(argument(call, 1, "dtype")))
        if name in ("array", "asarray", "constant"):
            return self._of_data(first)._replace(dtype=self._dtype(argument(call, 1, "dtype")))
        if _DTYPE.fullmatch(name):
            return self._of_data(first)._replace(dtype=name)
        if name in _REDUCTIONS:
            return self._reduced(call, self.of(first), argument(call, rest, "axis"))
        if name in _ELEMENTWISE:
            layout = self.of(first)
            keeps_type = name == "copy" or (layout.dtype == "float32" and len(call.args) == 1)
            is_exact = layout.is_exact and len(call.args) <= 1
            return Layout(layout.rank, is_exact, layout.dtype if keeps_type else "")
        if name == "searchsorted":
            return Layout(self.of(argument(call, 1, "v")).rank)
        if name == "expand_dims":
            return self.of(first).with_rank(1)
        if name in ("dot", "matmul"):
            ranks = self.of(first).rank, self.of(argument(call, 1)).rank
            return Layout(max(sum(ranks) - 2, int(max(ranks) > 1)))
        return Layout(2 if name in _MATRICES else int(name in _VECTORS))

    def _reduced(self, call: ast.Call, layout: Layout, axis: ast.expr | None) -> Layout:
        if any(k.arg in ("keepdims", "keep_dims") and _literal(k.value) for k in call.keywords):
            return Layout(max(layout.rank, 1))
        number = _literal(axis)
        return UNKNOWN if number is None else Layout(max(layout.rank - 1, number, 0))

    def _of_shape(self, shape: ast.expr | None) -> Layout:
        if isinstance(shape, ast.Tuple | ast.List):
            sizes = [size for size in shape.elts if not isinstance(size, ast.Starred)]
            return Layout(len(sizes), len(sizes) == len(shape.elts))
        is_given = shape is not None and not isinstance(shape, ast.Constant)
        return Layout(1, True) if self.of(shape) == INTEGER else Layout(int(is_given))

    def _of_data(self, data: ast.expr | None) -> Layout:
        if isinstance(data, ast.List | ast.Tuple):
            return self._of_data(data.elts[0]).with_rank(1) if data.elts else Layout(1)
        return Layout(1) if isinstance(data, ast.ListComp) else self.of(data)

    def _dtype(self, node: ast.expr | None) -> str:
        match = _DTYPE.fullmatch(self._origins.module.code(node)) if node else None
        return match.group(1) if match else ""
