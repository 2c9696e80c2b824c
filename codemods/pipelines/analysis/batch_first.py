"""Finds the edits that let a whole batch go through the per-example steps at once.

That is several times faster on small records. Only operations whose result is bit-identical row
by row are known here; anything else leaves the map per example.
"""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from codemods.dataflow.arguments import bind
from codemods.dataflow.kinds import Kind
from codemods.dataflow.place import Place
from codemods.dataflow.values import Callers
from codemods.pipelines.analysis.code import TF
from codemods.pipelines.analysis.trace import functions_run_by
from codemods.pipelines.context import Context
from codemods.pipelines.facts import ONE_RECORD, BatchFirst, Pipeline
from codemods.syntax.scopes import Function
from codemods.syntax.splicing import Edit

_SAME_SHAPE = {"cast", "to_float", "to_double", "to_int32", "to_int64", "convert_image_dtype"}
_ARITHMETIC = {"add", "subtract", "multiply", "div", "divide", "truediv", "maximum", "minimum"}
_OPERATORS = ast.Add | ast.Sub | ast.Mult | ast.Div | ast.FloorDiv | ast.Mod
_SMALL_EXAMPLE = 16_384  # Elements. Blocks of larger ones cost memory and gain nothing.
_PACKAGES = ("tf.io.", "tf.math.", "tf.image.", "tf.dtypes.", "tf.")


class _NotRowWiseError(Exception):
    pass


@dataclass(frozen=True)
class _Tensor:
    rank: int
    even: bool = True  # Every example has the same size, or the old code failed too.
    is_fixed_record: bool = False


@dataclass(frozen=True)
class _Features:
    ranks: dict[object, int | None] = field(default_factory=dict)  # None for a sparse feature.


class _Columns:
    """The scalars that `decode_csv` gives."""


@dataclass(frozen=True)
class _Items:
    values: tuple["_Value", ...]


_Value = _Tensor | _Features | _Columns | _Items


def batch_first(context: Context, pipeline: Pipeline) -> BatchFirst | None:
    sink, steps, inputs = pipeline.sink, pipeline.steps, pipeline.inputs
    if not sink or len(inputs) != 1 or not (reader := inputs[0].reader):
        return None
    batch, targets = sink.batch, inputs[0].targets
    if batch and (
        batch.unbatch or batch.keep or batch.bucket_length or batch.padded or batch.shapes
    ):
        return None
    is_special = (
        steps.still_used or steps.collects or steps.attributes or reader.keyed or reader.chunk
    )
    if is_special or steps.random or not steps.commutes_with_shuffle or not (batch or sink.link):
        return None
    size = batch.size if batch and batch.drop_remainder is True else "-1"
    lifting = _Lifting(context, pipeline.at, size, BatchFirst())
    record = _Tensor(0, is_fixed_record=reader.kind == "tf.FixedLengthRecordReader")
    lifting.known[inputs[0].expression] = record
    head = pipeline.at.at(inputs[0].expression).statement
    try:
        for target in targets or ():
            lifting.assign(target, record)
        for statement in steps.moved:
            if statement is not head or not targets:
                lifting.statement(statement)
        for output in sink.outputs:
            lifting.output(output, sink.is_whole)
    except _NotRowWiseError:
        return None
    if not batch and not lifting.result.is_small:
        return None
    lifting.result.edits = lifting.edits
    return lifting.result if lifting.edits or lifting.result.helper_edits else None


class _Lifting:
    def __init__(self, context: Context, at: Place, size: str, result: BatchFirst) -> None:
        self.context, self.at, self.size, self.result = context, at, size, result
        self.variables: dict[str, _Value] = {}
        self.known: dict[ast.AST, _Value] = {}
        self.edits: list[Edit] = []
        self._size_names = {
            node.id
            for node in ast.walk(ast.parse(size.replace("\0", "")))
            if type(node) is ast.Name
        }
        self._calls: dict[str, Callable[[ast.Call], _Value]] = {
            "parse_single_example": self._parse,
            "decode_csv": self._decode_csv,
            "decode_raw": self._decode_raw,
            "reshape": self._reshape,
            "stack": self._stack,
            "one_hot": self._one_hot,
            "slice": self._slice,
            "transpose": self._transpose,
        }

    def statement(self, node: ast.stmt) -> None:
        stored = {n.id for n in ast.walk(node) if type(n) is ast.Name and type(n.ctx) is ast.Store}
        _require(stored.isdisjoint(self._size_names))
        if not self._varies(node):
            _require(stored.isdisjoint(self.variables) and not self._uses_tensorflow(node))
        elif isinstance(node, ast.Assign) and len(node.targets) == 1:
            self.assign(node.targets[0], self._value(node.value))
        elif isinstance(node, ast.AugAssign) and isinstance(node.op, _OPERATORS):
            self.assign(node.target, self._combine([node.target, node.value]))
        else:
            _require(
                isinstance(node, ast.Expr) and self.at.at(node.value).called_method == "set_shape"
            )
            self._set_shape(node.value)  # type: ignore[attr-defined]

    def output(self, node: ast.expr, is_whole: bool) -> None:
        value = self._value(node)
        if isinstance(value, _Columns) and not is_whole:
            self._surround(node, f"{TF}.stack(", ", axis=1)")
        elif isinstance(value, _Items):
            _require(is_whole and all(isinstance(v, _Tensor) and v.even for v in value.values))
        elif isinstance(value, _Features):
            _require(None not in value.ranks.values())
        else:
            _require(isinstance(value, _Tensor) and value.even)

    def _varies(self, node: ast.AST) -> bool:
        return any(
            n in self.known or getattr(n, "id", None) in self.variables for n in ast.walk(node)
        )

    def _uses_tensorflow(self, node: ast.AST) -> bool:
        """A random draw, say, would be made once a batch."""
        return bool(self.context.effects.of_running([self.at.at(node)]))

    def assign(self, target: ast.expr, value: _Value) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
            return
        items = getattr(target, "elts", [])
        parts = (
            [_Tensor(0)] * len(items)
            if isinstance(value, _Columns)
            else getattr(value, "values", ())
        )
        _require(bool(items) and len(items) == len(parts))
        for item, part in zip(items, parts, strict=True):
            self.assign(item, part)

    def _value(self, node: ast.expr) -> _Value:
        if node in self.known:
            return self.known[node]
        if isinstance(node, ast.Tuple):
            return _Items(tuple(map(self._value, node.elts)))
        if isinstance(node, ast.Name) and node.id in self.variables:
            return self.variables[node.id]
        if isinstance(node, ast.BinOp) and isinstance(node.op, _OPERATORS):
            return self._combine([node.left, node.right])
        if isinstance(node, ast.Subscript):
            return self._item(node)
        _require(isinstance(node, ast.Call) and self._varies(node))
        assert isinstance(node, ast.Call)
        api = self.at.at(node).called_api
        if not api.startswith("tf."):
            return self._helper(self.at.at(node))
        name = next((api.removeprefix(p) for p in _PACKAGES if api.startswith(p)), "")
        if name in _ARITHMETIC:
            return self._combine(list(self._arguments(node, "x y").values()))
        if name in _SAME_SHAPE:
            _require(
                bool(node.args) and not any(map(self._varies, [*node.args[1:], *node.keywords]))
            )
            return self._tensor(node.args[0], even=False)
        _require(name in self._calls)
        return self._calls[name](node)

    def _helper(self, call: Place) -> _Value:
        """A helper that has just lost its read, and serves only this call, can take a batch too."""
        context = self.context
        functions = functions_run_by(context, call)
        _require(len(functions) == 1 and context.values.callers(functions[0]) == Callers([call]))
        helper = functions[0]
        assert isinstance(node := helper.node, Function)
        _require((helper.module.path, node.name) in context.record_takers)
        given = {
            n: v for n, v in (context.values.bound(call, helper) or {}).items() if self._varies(v)
        }
        *body, last = node.body
        _require(len(given) == 1 and isinstance(last, ast.Return) and last.value is not None)
        ((name, record),) = given.items()
        inner = _Lifting(
            context, helper, "-1" if self.size == "-1" else f"{name}.shape[0]", self.result
        )
        inner.variables[name] = self._tensor(record)
        for statement in body:
            inner.statement(statement)
        assert isinstance(last, ast.Return) and last.value is not None
        value = inner._value(last.value)
        if ast.get_docstring(node):
            span = helper.module.span(body[0])
            inner.edits.append(
                Edit(*span, lambda text: text.replace(ONE_RECORD, "A batch of records."))
            )
        self.result.helper_edits += [(helper, edit) for edit in inner.edits]
        return value

    def _tensor(self, node: ast.expr, even: bool = True) -> _Tensor:
        value = self._value(node)
        _require(isinstance(value, _Tensor) and (value.even or not even))
        assert isinstance(value, _Tensor)
        return value

    def _arguments(self, call: ast.Call, signature: str) -> dict[str, ast.expr]:
        """All of these arguments, perhaps a name, and no other."""
        names = signature.split()
        bound = {n: v for n, v in (bind(call, names) or {}).items() if n != "name"}
        _require(bound.keys() == set(names) and len(call.args) <= len(names))
        return bound

    def _combine(self, operands: list[ast.expr]) -> _Tensor:
        tensors = {self._tensor(side, even=False) for side in operands if self._varies(side)}
        for side in operands:
            is_number = self.context.kinds(self.at.at(side)) <= {Kind.INTEGER, Kind.FLOAT}
            _require(self._varies(side) or is_number)
        _require(len(tensors) == 1)
        return tensors.pop()

    def _item(self, node: ast.Subscript) -> _Value:
        _require(not self._varies(node.slice))
        whole, is_slice = self._value(node.value), isinstance(node.slice, ast.Slice)
        if isinstance(whole, _Features):
            rank = whole.ranks.get(getattr(node.slice, "value", None))
            _require(rank is not None)
            return _Tensor(rank or 0)
        if isinstance(whole, _Items):
            raise _NotRowWiseError
        if isinstance(whole, _Columns):
            return whole if is_slice else _Tensor(0)
        _require(
            whole.even
            and (is_slice or self.context.kinds(self.at.at(node.slice)) == {Kind.INTEGER})
        )
        self._insert(self.at.module.text.index("[", self.at.module.span(node.value)[1]) + 1, ":, ")
        return _Tensor(whole.rank - (not is_slice))

    def _parse(self, call: ast.Call) -> _Value:
        arguments = self._arguments(call, "serialized features")
        _require(
            self._tensor(arguments["serialized"]).rank == 0 and type(call.func) is ast.Attribute
        )
        specs = self.context.values.origins(self.at.at(arguments["features"]))
        _require(len(specs) == 1 and not self.context.values.mutations(specs[0]))
        spec, features = specs[0].node, _Features()
        _require(isinstance(spec, ast.Dict) and all(type(key) is ast.Constant for key in spec.keys))
        assert isinstance(spec, ast.Dict)
        for key, feature in zip(spec.keys, spec.values, strict=True):
            features.ranks[getattr(key, "value", None)] = _feature_rank(specs[0].at(feature))
        end = self.at.module.span(call.func)[1]
        self.edits.append(Edit(end - len("single_example"), end, "example"))
        return features

    def _decode_csv(self, call: ast.Call) -> _Value:
        records = (bind(call, ["records"]) or {}).get("records")
        others = [a for a in [*call.args, *(k.value for k in call.keywords)] if a is not records]
        _require(records is not None and not any(map(self._varies, others)))
        _require(self._tensor(records or call).rank == 0)
        end = self.at.module.span(call)[1]
        self._insert(end, "")  # It takes a vector as it is.
        return _Columns()

    def _decode_raw(self, call: ast.Call) -> _Value:
        text = self._tensor(self._arguments(call, "input_bytes out_type")["input_bytes"])
        _require(text.rank == 0)
        return _Tensor(1, even=text.is_fixed_record)

    def _reshape(self, call: ast.Call) -> _Value:
        arguments = self._arguments(call, "tensor shape")
        self._tensor(arguments["tensor"], even=False)
        return _Tensor(self._prepend(arguments["shape"], self.size))

    def _set_shape(self, call: ast.Call) -> None:
        target = call.func.value  # type: ignore[attr-defined]
        tensor = self._tensor(target, even=False)
        self._prepend(
            self._arguments(call, "shape")["shape"], "None" if self.size == "-1" else self.size
        )
        self.assign(target, replace(tensor, even=True))

    def _stack(self, call: ast.Call) -> _Value:
        items = self._arguments(call, "values")["values"]
        if isinstance(items, ast.List | ast.Tuple):
            tensors = {self._tensor(item) for item in items.elts}
        else:
            _require(isinstance(self._value(items), _Columns))
            tensors = {_Tensor(0)}
        end = self.at.module.span(items)[1]
        _require(len(tensors) == 1 and self._is_bare(call, items))
        self._insert(end, ", axis=1")
        return _Tensor(tensors.pop().rank + 1)

    def _is_bare(self, call: ast.Call, argument: ast.expr) -> bool:
        module = self.at.module
        return module.text.count("(", module.span(call.func)[1], module.span(argument)[0]) == 1

    def _one_hot(self, call: ast.Call) -> _Value:
        arguments = bind(call, ["indices", "depth", "on_value", "off_value", "axis"]) or {
            "axis": call
        }
        _require("axis" not in arguments and "indices" in arguments)
        indices = self._tensor(arguments.pop("indices"))
        _require(not any(map(self._varies, arguments.values())))
        return _Tensor(indices.rank + 1)

    def _slice(self, call: ast.Call) -> _Value:
        arguments = self._arguments(call, "input_ begin size")
        tensor = self._tensor(arguments["input_"])
        self._prepend(arguments["begin"], "0")
        self._prepend(arguments["size"], self.size)
        return _Tensor(tensor.rank)

    def _transpose(self, call: ast.Call) -> _Value:
        arguments = self._arguments(call, "a perm")
        tensor, axes = self._tensor(arguments["a"]), getattr(arguments["perm"], "elts", [None])
        _require(all(isinstance(axis, ast.Constant) for axis in axes))
        order = ", ".join(["0", *(str(axis.value + 1) for axis in axes)])
        self.edits.append(Edit(*self.at.module.span(arguments["perm"]), f"[{order}]"))
        return _Tensor(tensor.rank)

    def _prepend(self, dimensions: ast.expr, first: str) -> int:
        """Adds the batch axis to a list of sizes that is written out. Returns the old length."""
        _require(isinstance(dimensions, ast.List | ast.Tuple) and not self._varies(dimensions))
        sizes = list(map(self.at.at, getattr(dimensions, "elts", [])))
        for size in sizes:
            origins = [origin.node for origin in self.context.values.origins(size)]
            is_open = any(type(o) is ast.UnaryOp or getattr(o, "value", 0) is None for o in origins)
            _require(not is_open and type(size.node) is not ast.Starred)
            _require(Kind.TENSOR not in self.context.kinds(size))
        self.result.is_small &= self._is_small(sizes)
        start, end = self.at.module.span(dimensions)
        if sizes:
            self._insert(start + 1, f"{first}, ")
        else:
            self.edits.append(Edit(start, end, f"[{first}]"))
        return len(sizes)

    def _is_small(self, sizes: list[Place]) -> bool:
        values = [
            [getattr(o.node, "value", None) for o in self.context.values.origins(s)] for s in sizes
        ]
        if not all(known and all(type(value) is int for value in known) for known in values):
            return False
        return math.prod(max(filter(None, known), default=1) for known in values) <= _SMALL_EXAMPLE

    def _insert(self, offset: int, text: str) -> None:
        self.edits.append(Edit(offset, offset, text))

    def _surround(self, node: ast.expr, before: str, after: str) -> None:
        self.edits.append(Edit(*self.at.module.span(node), lambda code: before + code + after))


def _feature_rank(feature: Place) -> int | None:
    if feature.called_api.endswith(".VarLenFeature"):
        return None
    _require(feature.called_api.endswith(".FixedLenFeature"))
    shape = (bind(feature.node, ["shape"]) or {}).get("shape")  # type: ignore[arg-type]
    _require(isinstance(shape, ast.List | ast.Tuple))
    return len(getattr(shape, "elts", []))


def _require(condition: bool) -> None:
    if not condition:
        raise _NotRowWiseError
