"""Finds the edits that let a whole batch go through the per-example steps at once.

That is several times faster on small records. Any step that `row_wise` does not know leaves the map
per example.
"""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.values import Callers
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.splicing import Edit
from tfmigrate.codemods.syntax.tree import children

from ..context import Context
from ..facts import ONE_RECORD, Batch, BatchFirst, Input, Pipeline, SourceKind
from .code import TF
from .example_values import (
    Columns,
    Features,
    Items,
    NotRowWiseError,
    Padded,
    Record,
    Sparse,
    Tensor,
    Value,
    require,
    unknown_rank,
)
from .region import is_scope_block
from .row_wise import RowWise
from .trace import functions_run_by

_OPERATORS = ast.Add | ast.Sub | ast.Mult | ast.Div | ast.FloorDiv | ast.Mod
_MAX_DEPTH = 3  # Of helpers that call helpers.


def batch_first(context: Context, pipeline: Pipeline) -> BatchFirst | None:
    sink, steps, inputs = pipeline.sink, pipeline.steps, pipeline.inputs
    if not sink or len(inputs) != 1 or not (element := _element(inputs[0])):
        return None
    batch, targets = sink.batch, inputs[0].targets
    if batch and (
        batch.unbatch
        or batch.keep
        or batch.bucket_length
        or isinstance(batch.padded, str)
        or batch.shapes
        or batch.shape_of
        or TF in batch.size  # A tensor cannot stand in a static shape.
    ):
        return None
    is_special = steps.still_used or steps.collects or steps.attributes
    if is_special or steps.random or not steps.commutes_with_shuffle or not (batch or sink.link):
        return None
    size = batch.size if batch and batch.drop_remainder is True else "-1"
    lifting = _Lifting(context, pipeline.at, size, BatchFirst())
    lifting.known[inputs[0].expression] = element
    head = pipeline.at.at(inputs[0].expression).statement
    try:
        parts = element.values if isinstance(element, Items) else [element]
        for target, part in zip(targets or (), parts, strict=False):
            lifting.assign(target, part)
        for statement in steps.moved:
            if statement is not head or not targets:
                lifting.statement(statement)
        for output in sink.outputs:
            lifting.output(output, sink.is_whole, batch)
        # With `dynamic_pad`, a size that is not written out could be an open one.
        require(lifting.result.is_small or not (batch and batch.padded))
    except NotRowWiseError:
        return None
    # Without a batch here, the examples go through in blocks, which must be worth their lines.
    if not batch and not (inputs[0].reader and lifting.result.is_small and lifting.result.has_work):
        return None
    lifting.result.edits = lifting.edits
    return lifting.result


def _element(found: Input) -> Value | None:
    """What the source gives, if any number of those stack to a batch."""
    if reader := found.reader:
        record = Tensor(0, is_fixed_record=reader.kind == "tf.FixedLengthRecordReader")
        return None if reader.keyed or reader.chunk else record
    if found.link or found.take or found.packed:
        return None
    if found.producer.kind is SourceKind.SLICES and found.targets:
        return Items(tuple(Tensor(unknown_rank(column)) for column in range(len(found.targets))))
    return Tensor(unknown_rank(0)) if found.producer.kind is SourceKind.ROWS else None


def _is_batch_of(value: Value, batch: Batch | None) -> bool:
    """Whether it is what the queue made of the examples. Blocks would keep their longest size."""
    if isinstance(value, Sparse | Padded):
        return batch is not None and (isinstance(value, Sparse) or batch.padded is True)
    return isinstance(value, Tensor) and value.even


class _Lifting(RowWise):
    """Follows the examples through statements, variables and helpers."""

    def __init__(
        self,
        context: Context,
        at: Place,
        size: str,
        result: BatchFirst,
        depth: int = 0,
        is_shared: bool = False,
    ) -> None:
        super().__init__(context, at, size, result, is_shared)
        self._depth = depth
        self.variables: dict[str, Value] = {}
        self.known: dict[ast.AST, Value] = {}
        self._size_names = {node.id for node in ast.walk(ast.parse(size)) if type(node) is ast.Name}

    def statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        stored = {n.id for n in ast.walk(node) if type(n) is ast.Name and type(n.ctx) is ast.Store}
        require(stored.isdisjoint(self._size_names))
        if not self._varies(node):
            require(not any(type(inner) is ast.Return for inner in ast.walk(node)))
            require(stored.isdisjoint(self.variables) and not self._uses_tensorflow(node))
        elif isinstance(node, ast.If):
            self._branches(node)
        elif isinstance(node, ast.With) and is_scope_block(self.at.module, node):
            require(not any(map(self._varies, node.items)))
            for inner in node.body:
                self.statement(inner)
        elif isinstance(node, ast.Assign) and len(node.targets) == 1:
            self.assign(node.targets[0], self._value(node.value))
        elif isinstance(node, ast.AugAssign) and isinstance(node.op, _OPERATORS):
            self.assign(node.target, self._combine([node.target, node.value]))
        else:
            require(
                isinstance(node, ast.Expr) and self.at.at(node.value).called_method == "set_shape"
            )
            self._set_shape(node.value)  # type: ignore[attr-defined]

    def _branches(self, node: ast.If) -> None:
        require(not self._varies(node.test) and not self._uses_tensorflow(node.test))
        start, ends = self.variables, []
        for block in (node.body, node.orelse):
            self.variables = dict(start)
            for inner in block:
                self.statement(inner)
            ends.append(self.variables)
        require(ends[0] == ends[1])

    def output(self, node: ast.expr, is_whole: bool, batch: Batch | None) -> None:
        value = self._value(node)
        if isinstance(value, Columns) and not is_whole:
            self._surround(node, f"{TF}.stack(", ", axis=1)")
        elif isinstance(value, Items):
            require(is_whole and all(_is_batch_of(item, batch) for item in value.values))
        elif isinstance(value, Features):
            require(all(_is_batch_of(item, batch) for item in value.values.values()))
        else:
            require(_is_batch_of(value, batch))

    def _varies(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(ast.Name(name), field):
                if isinstance(record := self.variables.get(name), Record):
                    return field in record.fields
            case ast.Name(name) if name in self.variables:
                return True
        return node in self.known or any(map(self._varies, children(node)))

    def _uses_tensorflow(self, node: ast.AST) -> bool:
        """A random draw, say, would be made once a batch."""
        return bool(self.context.effects.of_running([self.at.at(node)]))

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
            return
        if isinstance(target, ast.Attribute) and isinstance(holder := target.value, ast.Name):
            record = self.variables.get(holder.id) or self._new_record(holder)
            require(isinstance(record, Record))
            self.variables[holder.id] = Record(getattr(record, "fields", {}) | {target.attr: value})
            return
        items = getattr(target, "elts", [])
        parts = (
            [Tensor(0)] * len(items) if isinstance(value, Columns) else getattr(value, "values", ())
        )
        require(bool(items) and len(items) == len(parts))
        for item, part in zip(items, parts, strict=True):
            self.assign(item, part)

    def _new_record(self, holder: ast.Name) -> Record:
        """The variable must be the only way to a new object, of a class with no code."""
        values, place = self.context.values, self.at.at(holder)
        made, *others = values.origins(place)
        classes = values.classes_of(made)
        require(not others and bool(classes) and made.body is place.body)
        members = (node for found in classes for node in ast.walk(found.node))
        require(not any(isinstance(node, Function | ast.Call | ast.Lambda) for node in members))
        reads = (read for d in made.flow.definitions[made.statement] for read in d.reads)
        uses = [self.at.at(read.node).parent for read in reads]
        require(all(isinstance(use, ast.Attribute | ast.Return) for use in uses))
        require(len(getattr(made.statement, "targets", ())) == 1)
        return Record({})

    def _value(self, node: ast.expr) -> Value:
        if node in self.known:
            return self.known[node]
        if isinstance(node, ast.Tuple | ast.List):
            return Items(tuple(map(self._value, node.elts)))
        if isinstance(node, ast.Attribute):
            record = self._value(node.value)
            if isinstance(record, Sparse):
                return self._sparse_values(node)
            require(isinstance(record, Record) and node.attr in record.fields)
            assert isinstance(record, Record)
            return record.fields[node.attr]
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return self._tensor(node.operand, even=False)
        if isinstance(node, ast.Name) and node.id in self.variables:
            return self.variables[node.id]
        if isinstance(node, ast.BinOp) and isinstance(node.op, _OPERATORS):
            return self._combine([node.left, node.right])
        if isinstance(node, ast.Subscript):
            return self._item(node)
        require(isinstance(node, ast.Call) and self._varies(node))
        assert isinstance(node, ast.Call)
        api = self.at.at(node).called_api
        self.result.has_work = True
        if not api.startswith("tf."):
            return self._helper(self.at.at(node))
        return self._call(node, api)

    def _helper(self, call: Place) -> Value:
        """A helper may take a batch if it needs no edit, or if it used to take a queue."""
        context = self.context
        functions = functions_run_by(context, call)
        require(len(functions) == 1 and functions == context.values.callees(call))
        helper = functions[0]
        node = helper.node
        require(isinstance(node, Function) and not node.decorator_list and self._depth < _MAX_DEPTH)
        assert isinstance(node, Function) and isinstance(call.node, ast.Call)
        bound = context.values.bound(call, helper) or {}
        given = {name: value for name, value in bound.items() if self._varies(value)}
        require(len(given) == sum(map(self._varies, children(call.node))))
        *body, last = node.body
        require(bool(given) and isinstance(last, ast.Return) and last.value is not None)
        takes_record = (helper.module.path, node.name) in context.record_takers
        is_private = takes_record and context.values.callers(helper) == Callers([call])
        is_shared = self.is_shared or not is_private
        tensors = {name: self._tensor(value) for name, value in given.items()}
        record, size = next(iter(tensors)), "-1"
        if takes_record and tensors[record].rank == 0 and self.size != "-1":
            size = f"*{record}.shape" if is_shared else f"{record}.shape[0]"
        inner = _Lifting(context, helper, size, self.result, self._depth + 1, is_shared)
        inner.variables.update(tensors)
        for statement in body:
            inner.statement(statement)
        assert isinstance(last, ast.Return) and last.value is not None
        value = inner._value(last.value)
        require(takes_record or not inner.edits)
        if takes_record and ast.get_docstring(node):
            taken = "One record, or a batch of them." if is_shared else "A batch of records."
            span = helper.module.span(body[0])
            inner.edits.append(Edit(*span, lambda text: text.replace(ONE_RECORD, taken)))
        if not is_shared:
            self.result.batch_takers.append(helper)
        self.result.helper_edits += [(helper, edit) for edit in inner.edits]
        return value
