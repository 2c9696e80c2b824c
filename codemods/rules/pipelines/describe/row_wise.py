"""The operations that give a batch, row by row, the very bits that they gave each example."""

import ast
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tfmigrate.codemods.analysis.apis.traits import PER_EXAMPLE
from tfmigrate.codemods.analysis.arguments import given_values, is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.syntax.tree import dotted

from .context import Context
from .example_values import (
    FAR_RANK,
    Columns,
    Features,
    Holder,
    Items,
    NotRowWiseError,
    Padded,
    Sparse,
    Tensor,
    Value,
    features_of,
    require,
)
from .queue_calls import code_of
from .segment import BatchEdit, BatchFirst

_CASTS = {"cast", "to_float", "to_double", "to_int32", "to_int64"}
_SAME_SHAPE = {*_CASTS, "convert_image_dtype"}
_SAME_SHAPE |= {"abs", "negative", "square", "floor", "identity", "clip_by_value"}
_SAME_SHAPE |= {"string_to_number", "strings.to_number"}
_ARITHMETIC = {"add", "subtract", "multiply", "div", "divide", "truediv", "maximum", "minimum"}
_FOR_BATCHES_ONLY = {"parse_single_sequence_example", "slice", "strided_slice", "transpose"}
_FOR_BATCHES_ONLY |= {"pad"}
_SMALL_EXAMPLE = 16_384  # Elements. Blocks of larger ones cost memory and gain nothing.
_PACKAGES = ("tf.io.", "tf.math.", "tf.image.", "tf.dtypes.", "tf.", PER_EXAMPLE)


def short_name(api: str) -> str:
    return next((api.removeprefix(p) for p in _PACKAGES if api.startswith(p)), "")


@dataclass
class RowWise(ABC):
    """Each method gives what an expression holds for one example, and edits it to take a batch."""

    context: Context
    at: Place
    size: str | None  # Code for the size of every batch, if they have one.
    result: BatchFirst
    record: str = field(default="", init=False)  # The parameter from which a helper reads `size`.
    is_shared: bool = field(default=False, init=False)  # Other callers may pass one record.
    edits: list[BatchEdit] = field(default_factory=list, init=False)

    @abstractmethod
    def _value(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def _varies(self, node: ast.AST) -> bool:
        """Whether it depends on the example."""

    def _call(self, node: ast.Call, api: str) -> Value:
        name = short_name(api)
        if name in _ARITHMETIC:
            return self._combine(list(self._arguments(node, "x y").values()))
        if name in _SAME_SHAPE:
            require(
                bool(node.args) and not any(map(self._varies, [*node.args[1:], *node.keywords]))
            )
            value = self._value(node.args[0])
            keeps_zeros = name in _CASTS and isinstance(value, Sparse | Padded)
            require(keeps_zeros or isinstance(value, Tensor))
            return value
        require(name in _CALLS and not (self.is_shared and name in _FOR_BATCHES_ONLY))
        return _CALLS[name](self, node)

    def _tensor(self, node: ast.expr, even: bool = True) -> Tensor:
        value = self._value(node)
        require(isinstance(value, Tensor) and (value.even or not even))
        assert isinstance(value, Tensor)
        return value

    def _arguments(self, call: ast.Call, signature: str) -> dict[str, ast.expr]:
        """All of these arguments, perhaps a name, and no other."""
        names = signature.split()
        bound = {n: v for n, v in (given_values(call, names) or {}).items() if n != "name"}
        require(bound.keys() == set(names) and len(call.args) <= len(names))
        return bound

    def _combine(self, operands: list[ast.expr]) -> Tensor:
        tensors = {self._tensor(side, even=False) for side in operands if self._varies(side)}
        require(len(tensors) == 1)
        tensor = tensors.pop()
        for side in (side for side in operands if not self._varies(side)):
            # A flat list meets the last axis, which a batch of scalars would supply itself.
            is_row = isinstance(side, ast.List) and tensor.even and 0 < tensor.rank < FAR_RANK
            for number in getattr(side, "elts", []) if is_row else [side]:
                require(self._is_number(number))
        return tensor

    def _is_number(self, node: ast.expr) -> bool:
        operand = node.operand if isinstance(node, ast.UnaryOp) else node
        return self.context.kinds(self.at.at(operand)) <= {Kind.INTEGER, Kind.FLOAT}

    def _item(self, node: ast.Subscript) -> Value:
        require(not self._varies(node.slice))
        whole = self._value(node.value)
        if isinstance(whole, Features):
            require(isinstance(node.slice, ast.Constant) and node.slice.value in whole.values)
            return whole.values[getattr(node.slice, "value", None)]
        if isinstance(whole, Items | Holder | Sparse | Padded):
            raise NotRowWiseError
        if isinstance(whole, Columns):
            if isinstance(node.slice, ast.Slice):
                return whole
            require(self.context.kinds(self.at.at(node.slice)) == {Kind.INTEGER})
            return Tensor(0)
        return self._part(node, whole)

    def _part(self, node: ast.Subscript, whole: Tensor) -> Tensor:
        match node.slice:
            case ast.Tuple([first, index]) if is_constant(first, ...):
                pass
            case index:
                require(whole.rank == 1 or not self.is_shared)
                axes = "..." if self.is_shared else ":"
                self._rewrite(node, f"{{}}[{axes}, {{}}]", node.value, code_of(self.at.at(index)))
        is_slice = isinstance(index, ast.Slice)
        require(whole.even)
        require(is_slice or self.context.kinds(self.at.at(index)) == {Kind.INTEGER})
        return Tensor(whole.rank - (not is_slice))

    def _parse(self, call: ast.Call) -> Value:
        arguments = self._arguments(call, "serialized features")
        callee = call.func
        require(self._tensor(arguments["serialized"]).rank == 0 and type(callee) is ast.Attribute)
        if isinstance(callee, ast.Attribute) and callee.attr != "parse_example":  # It takes both.
            self.edits.append(lambda editor, _: editor.rename(callee, "parse_example"))
        return features_of(self.context, self.at.at(arguments["features"]))

    def _parse_sequence(self, call: ast.Call) -> Value:
        names = ["serialized", "context_features", "sequence_features"]
        arguments = given_values(call, names) or {}
        require(len(call.args) <= len(names) and {names[0]} < arguments.keys() <= set(names))
        require(self._tensor(arguments["serialized"]).rank == 0)
        context, lists = (
            features_of(self.context, self.at.at(spec)) if spec else Features({})
            for spec in map(arguments.get, names[1:])
        )
        require(all(isinstance(value, Padded) for value in lists.values.values()))
        self._call_tf(call.func, "io.parse_sequence_example")
        self._rewrite(call, "{}[:2]", call)  # The third item holds the lengths.
        return Items((context, lists))

    def _to_dense(self, call: ast.Call) -> Value:
        arguments = given_values(call, ["sp_input", "default_value", "validate_indices"]) or {}
        filler = arguments.pop("default_value", None)
        require(filler is None or is_constant(filler, 0, "", b""))
        require(arguments.keys() == {"sp_input"} and not self.is_shared)
        require(isinstance(self._value(arguments["sp_input"]), Sparse))
        return self._with_batch_size(call)

    def _sparse_values(self, node: ast.Attribute) -> Value:
        require(node.attr == "values" and not self.is_shared)
        self._call_tf(node, "sparse.to_dense({})", node.value)
        return self._with_batch_size(node)

    def _with_batch_size(self, dense: ast.expr) -> Padded:
        """A parsed sparse tensor does not know it."""
        if self.size:
            self._call_tf(dense, "ensure_shape({}, [{}, None])", dense, self.size)
        return Padded()

    def _decode_csv(self, call: ast.Call) -> Value:
        records = (given_values(call, ["records"]) or {}).get("records")
        others = [a for a in [*call.args, *(k.value for k in call.keywords)] if a is not records]
        require(records is not None and not any(map(self._varies, others)))
        require(self._tensor(records or call).rank == 0)
        return Columns()

    def _decode_raw(self, call: ast.Call) -> Value:
        text = self._tensor(self._arguments(call, "input_bytes out_type")["input_bytes"])
        require(text.rank == 0)
        return Tensor(1, even=text.is_fixed_record)

    def _reshape(self, call: ast.Call) -> Value:
        arguments = self._arguments(call, "tensor shape")
        self._tensor(arguments["tensor"], even=False)
        return Tensor(self._prepend(arguments["shape"], self.size or "-1"))

    def _set_shape(self, call: ast.Call) -> None:
        target = call.func.value  # type: ignore[attr-defined]
        tensor = self._tensor(target, even=False)
        rank = self._prepend(self._arguments(call, "shape")["shape"], self.size or "None")
        self.assign(target, replace(tensor, rank=rank, even=True))

    def _stack(self, call: ast.Call) -> Value:
        axis = (given_values(call, ["values", "axis"]) or {}).get("axis")
        require(axis is None or self.context.constants.of(self.at.at(axis)) == -1)
        items = self._arguments(call, "values axis" if axis else "values")["values"]
        if isinstance(items, ast.List | ast.Tuple):
            tensors = {self._tensor(item) for item in items.elts}
        else:
            require(isinstance(self._value(items), Columns))
            tensors = {Tensor(0)}
        require(len(tensors) == 1)
        rank = tensors.pop().rank
        if not axis:
            require(not (self.is_shared and rank))
            new = "-1" if self.is_shared else "1"
            if call.keywords:
                self.edits.append(lambda editor, _: editor.arguments(call).add(new, "axis"))
            else:  # The common case does without the slow import of libcst.
                self._rewrite(call, "{}({}, axis={})", call.func, items, new)
        return Tensor(rank + 1)

    def _one_hot(self, call: ast.Call) -> Value:
        arguments = given_values(call, ["indices", "depth", "on_value", "off_value", "axis"]) or {}
        require("axis" not in arguments and "indices" in arguments)
        indices = self._tensor(arguments.pop("indices"))
        require(not any(map(self._varies, arguments.values())))
        return Tensor(indices.rank + 1)

    def _slice(self, call: ast.Call) -> Value:
        arguments = self._arguments(call, "input_ begin size")
        tensor = self._tensor(arguments["input_"])
        self._prepend(arguments["begin"], "0")
        self._prepend(arguments["size"], self.size or "-1")
        return Tensor(tensor.rank)

    def _strided_slice(self, call: ast.Call) -> Value:
        """`strided_slice(x, [a], [b])` becomes `x[:, a:b]`, which needs no batch size."""
        match call.args:
            case [ast.Name() as name, ast.List([begin]), ast.List([end])] if not call.keywords:
                tensor = self._tensor(name)
                for bound in (begin, end):
                    require(self._is_number(bound) and not self._varies(bound))
                self._rewrite(
                    call, "{}[:, {}:{}]", name, *(code_of(self.at.at(b)) for b in (begin, end))
                )
                return Tensor(tensor.rank)
        raise NotRowWiseError

    def _expand_dims(self, call: ast.Call) -> Value:
        arguments = self._arguments(call, "input axis")
        tensor = self._tensor(arguments["input"])
        match arguments["axis"]:
            case ast.Constant(int(axis)) as node if not self.is_shared:
                self._rewrite(node, str(axis + 1))
            case ast.UnaryOp(ast.USub(), ast.Constant(int(axis))) if axis:
                pass
            case _:
                raise NotRowWiseError
        return Tensor(tensor.rank + 1)

    def _transpose(self, call: ast.Call) -> Value:
        arguments = self._arguments(call, "a perm")
        tensor, axes = self._tensor(arguments["a"]), getattr(arguments["perm"], "elts", [None])
        require(all(isinstance(axis, ast.Constant) for axis in axes))
        order = ", ".join(["0", *(str(axis.value + 1) for axis in axes)])
        self._rewrite(arguments["perm"], f"[{order}]")
        return Tensor(tensor.rank)

    def _pad(self, call: ast.Call) -> Value:
        arguments = self._arguments(call, "tensor paddings")
        self._tensor(arguments["tensor"])
        paddings = arguments["paddings"]
        require(isinstance(paddings, ast.List) and not self._varies(paddings))
        pairs = getattr(paddings, "elts", [])
        require(all(isinstance(pair, ast.List) for pair in pairs))
        require(all(self._is_number(width) for pair in pairs for width in pair.elts))
        self._rewrite(paddings, f"[[0, 0]{', {}' * len(pairs)}]", *pairs)
        return Tensor(len(pairs))

    def _prepend(self, dimensions: ast.expr, first: str) -> int:
        """Adds the batch axis to a list of sizes that is written out. Returns the old length."""
        require(isinstance(dimensions, ast.List | ast.Tuple))
        require(not self.is_shared or self.size is not None)
        sizes = list(map(self.at.at, getattr(dimensions, "elts", [])))
        is_done = self.is_shared and bool(sizes) and self._is_record_shape(sizes[0].node)
        sizes = sizes[is_done:]
        require(not any(self._varies(size.node) for size in sizes))
        for size in sizes:
            origins = [origin.node for origin in self.context.values.origins(size)]
            is_open = any(type(o) is ast.UnaryOp or getattr(o, "value", 0) is None for o in origins)
            require(not is_open and type(size.node) is not ast.Starred)
            require(Kind.TENSOR not in self.context.kinds(size))
        self.result.is_small &= self._is_small(sizes)
        if not is_done:
            items = ", ".join(["{}"] * (len(sizes) + 1))
            template = f"({items})" if sizes and isinstance(dimensions, ast.Tuple) else f"[{items}]"
            self._rewrite(dimensions, template, first, *(size.node for size in sizes))
        return len(sizes)

    def _is_record_shape(self, size: ast.AST) -> bool:
        """Whether this is what an earlier pipeline put into a shared helper."""
        return isinstance(size, ast.Starred) and dotted(size.value) == f"{self.record}.shape"

    def _is_small(self, sizes: list[Place]) -> bool:
        values = [
            [getattr(o.node, "value", None) for o in self.context.values.origins(s)] for s in sizes
        ]
        if not all(known and all(type(value) is int for value in known) for known in values):
            return False
        return math.prod(max(filter(None, known), default=1) for known in values) <= _SMALL_EXAMPLE

    def _rewrite(self, node: ast.AST, template: str, *parts: ast.AST | str) -> None:
        self.edits.append(lambda editor, _: editor.rewrite(node, template, *parts))

    def _call_tf(self, node: ast.AST, template: str, *parts: ast.AST | str) -> None:
        """Like `_rewrite`, for a template that starts with a name inside TensorFlow."""
        self.edits.append(
            lambda editor, imports: editor.rewrite(node, f"{imports.tf(node)}.{template}", *parts)
        )


_CALLS: dict[str, Callable[[RowWise, ast.Call], Value]] = {
    "parse_single_example": RowWise._parse,
    "parse_example": RowWise._parse,
    "parse_single_sequence_example": RowWise._parse_sequence,
    "sparse_tensor_to_dense": RowWise._to_dense,
    "sparse.to_dense": RowWise._to_dense,
    "decode_csv": RowWise._decode_csv,
    "decode_raw": RowWise._decode_raw,
    "reshape": RowWise._reshape,
    "stack": RowWise._stack,
    "one_hot": RowWise._one_hot,
    "slice": RowWise._slice,
    "strided_slice": RowWise._strided_slice,
    "expand_dims": RowWise._expand_dims,
    "transpose": RowWise._transpose,
    "pad": RowWise._pad,
}
