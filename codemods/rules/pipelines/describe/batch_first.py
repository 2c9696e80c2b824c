"""Finds the edits that let a whole batch go through the per-example steps at once.

That is several times faster on small records. A step that neither `row_wise` nor `per_example`
knows leaves the map per example.
"""

import ast
from dataclasses import dataclass, field
from typing import cast

from tfmigrate.codemods.analysis.apis.traits import PER_EXAMPLE
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.origins.calls import Callers
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.expressions import names_in
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children

from .context import Context
from .example_values import (
    Columns,
    Features,
    Holder,
    Items,
    NotRowWiseError,
    Padded,
    Sparse,
    Tensor,
    Value,
    require,
    unknown_rank,
)
from .per_example import PerExample
from .segment import ONE_RECORD, BatchFirst, Batching, Gives, Input, Segment
from .steps import is_scope_block
from .trace import functions_run_by

_OPERATORS = ast.Add | ast.Sub | ast.Mult | ast.Div | ast.FloorDiv | ast.Mod
_BLOCK = 256
_CALLBACK_BLOCK = 32  # As far as a queue ran ahead by default, since a callback may be slow.


def batch_first(context: Context, segment: Segment) -> BatchFirst | None:
    sink, steps, inputs = segment.sink, segment.steps, segment.inputs
    if not sink or len(inputs) != 1 or not (element := _element(inputs[0])):
        return None
    batch, targets = sink.batch, inputs[0].targets
    if batch and (batch.size.is_float or not _is_plain(batch)):
        return None
    is_special = steps.still_used or steps.collects or steps.attributes or steps.has_idle_ops
    if is_special or steps.is_seeded or not (batch or sink.link):
        return None
    # A callback must see the records in their order, and those of a dropped last batch too.
    block = _CALLBACK_BLOCK if steps.calls_python else 0 if batch else _BLOCK
    is_padded, batch = bool(batch and batch.padded), None if block else batch
    size = batch.size.code if batch and batch.drop_remainder is True else None
    lifting = _Lifting(context, segment.at, size, BatchFirst(block, steps.random), {})
    lifting.known[inputs[0].expression] = element
    head = segment.at.at(inputs[0].expression).statement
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
        require(lifting.result.is_small or not is_padded)
    except NotRowWiseError:
        return None
    # Blocks must be worth their lines.
    if block and not (inputs[0].reader and lifting.result.is_small and lifting.result.has_work):
        return None
    lifting.result.edits = lifting.edits + lifting.swaps
    return lifting.result


def _is_plain(batch: Batching) -> bool:
    """Whether it only stacks examples, to a size that can stand in a static shape."""
    selects = batch.unbatch or batch.keep or batch.bucket_length or batch.shapes or batch.shape_of
    return not (selects or isinstance(batch.padded, str) or batch.size.is_tensor)


def _element(found: Input) -> Value | None:
    """What the source gives, if any number of those stack to a batch."""
    if reader := found.reader:
        record = Tensor(0, is_fixed_record=reader.api == "tf.FixedLengthRecordReader")
        return None if reader.keyed or reader.chunk else record
    if found.link or found.take or found.packed:
        return None
    if found.producer.gives is Gives.SLICES and found.targets:
        return Items(tuple(Tensor(unknown_rank(column)) for column in range(len(found.targets))))
    return Tensor(unknown_rank(0)) if found.producer.gives is Gives.ROWS else None


def _is_batch_of(value: Value, batch: Batching | None) -> bool:
    """Whether it is what the queue made of the examples. Blocks would keep their longest size."""
    if isinstance(value, Sparse | Padded):
        return batch is not None and (isinstance(value, Sparse) or batch.padded is True)
    return isinstance(value, Tensor) and value.even


@dataclass
class _Lifting(PerExample):
    """Follows the examples through statements, variables and helpers."""

    # What each helper gave for some arguments; None while it is being followed.
    helpers: dict[tuple[object, ...], Value | None]
    variables: dict[str, Value] = field(default_factory=dict)
    known: dict[ast.AST, Value] = field(default_factory=dict)

    def statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        stored = {n.id for n in ast.walk(node) if type(n) is ast.Name and type(n.ctx) is ast.Store}
        require(stored.isdisjoint({self.record, *names_in(self.size or "")}))
        if not self._varies(node):
            require(not any(type(inner) is ast.Return for inner in ast.walk(node)))
            require(stored.isdisjoint(self.variables) and not self._uses_tensorflow(node))
            return
        if not isinstance(node, ast.If | ast.With):
            self._require_steady(node)
        if isinstance(node, ast.If):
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
            call = self.at.at(node.value if isinstance(node, ast.Expr) else node)
            require(call.called_method == "set_shape")
            self._set_shape(cast(ast.Call, call.node))

    def _require_steady(self, node: ast.AST) -> None:
        """No part that is the same for all examples is a draw or a callback."""
        if node in self.known:
            return
        if self._varies(node):
            for child in children(node):
                self._require_steady(child)
        elif isinstance(node, ast.expr | ast.keyword):
            effects = self.context.effects.of_running([self.at.at(node)])
            require(effects.keys().isdisjoint({Effect.RANDOM, Effect.PY_FUNC}))

    def _branches(self, node: ast.If) -> None:
        require(not self._varies(node.test) and not self._uses_tensorflow(node.test))
        start, ends = self.variables, []
        for block in (node.body, node.orelse):
            self.variables = dict(start)
            for inner in block:
                self.statement(inner)
            ends.append(self.variables)
        require(ends[0] == ends[1])

    def output(self, node: ast.expr, is_whole: bool, batch: Batching | None) -> None:
        self._require_steady(node)
        value = self._value(node)
        if isinstance(value, Columns) and not is_whole:
            self._call_tf(node, "stack({}, axis=1)", node)
        elif isinstance(value, Items):
            require(is_whole and all(_is_batch_of(item, batch) for item in value.values))
        elif isinstance(value, Features):
            require(all(_is_batch_of(item, batch) for item in value.values.values()))
        else:
            require(_is_batch_of(value, batch))

    def _varies(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(ast.Name(name), field):
                if isinstance(record := self.variables.get(name), Holder):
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
            require(isinstance(record, Holder))
            self.variables[holder.id] = Holder(getattr(record, "fields", {}) | {target.attr: value})
            return
        items = getattr(target, "elts", [])
        parts = (
            [Tensor(0)] * len(items) if isinstance(value, Columns) else getattr(value, "values", ())
        )
        require(bool(items) and len(items) == len(parts))
        for item, part in zip(items, parts, strict=True):
            self.assign(item, part)

    def _new_record(self, holder: ast.Name) -> Holder:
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
        return Holder({})

    def _value(self, node: ast.expr) -> Value:
        if node in self.known:
            return self.known[node]
        if isinstance(node, ast.Tuple | ast.List):
            return Items(tuple(map(self._value, node.elts)))
        if isinstance(node, ast.Attribute):
            record = self._value(node.value)
            if isinstance(record, Sparse):
                return self._sparse_values(node)
            require(isinstance(record, Holder) and node.attr in record.fields)
            assert isinstance(record, Holder)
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
        if not api.startswith(("tf.", PER_EXAMPLE)):
            return self._helper(self.at.at(node))
        return self._call(node, api)

    def _helper(self, call: Place) -> Value:
        """A helper may take a batch if it needs no edit, or if it used to take a queue."""
        context = self.context
        functions = functions_run_by(context, call)
        require(len(functions) == 1 and functions == context.values.callees(call))
        helper = functions[0]
        node = helper.node
        require(isinstance(node, Function) and not node.decorator_list)
        assert isinstance(node, Function) and isinstance(call.node, ast.Call)
        bound = context.values.bound(call, helper) or {}
        given = {name: value for name, value in bound.items() if self._varies(value)}
        require(len(given) == sum(map(self._varies, children(call.node))))
        tensors = {name: self._tensor(value) for name, value in given.items()}
        require(bool(tensors))
        takes_record = (helper.module.path, node.name) in context.memory.record_takers
        has_one_caller = context.values.callers(helper) == Callers([call])
        inner = _Lifting(context, helper, None, self.result, self.helpers, dict(tensors))
        inner.is_shared = self.is_shared or not (takes_record and has_one_caller)
        # Other callers could pass a batch of images, or depend on the number of ops for seeds.
        is_own = (takes_record or has_one_caller) and not context.seeds_graph(helper)
        inner.may_swap = self.may_swap and is_own
        if takes_record and self.size and tensors[record := next(iter(tensors))].rank == 0:
            inner.size = f"*{record}.shape" if inner.is_shared else f"{record}.shape[0]"
            inner.record = record
        key = (helper, inner.size, inner.is_shared, inner.may_swap, *tensors.items())
        if key not in self.helpers:
            self.helpers[key] = None
            self.helpers[key] = inner._through(node, takes_record)
        if (value := self.helpers[key]) is None:
            raise NotRowWiseError
        return value

    def _through(self, function: Function, may_edit: bool) -> Value:
        """What the helper returns. It is edited for one kind of call at most."""
        *body, last = function.body
        if not isinstance(last, ast.Return) or last.value is None:
            raise NotRowWiseError
        for statement in body:
            self.statement(statement)
        self._require_steady(last.value)
        value = self._value(last.value)
        require(may_edit or not self.edits)
        if may_edit and ast.get_docstring(function):
            taken = "One record, or a batch of them." if self.is_shared else "A batch of records."
            self.edits.append(
                lambda editor, _: editor.transform(
                    body[0], lambda doc: doc.replace(ONE_RECORD, taken)
                )
            )
        if self.edits or self.swaps:
            require(self.at not in self.result.helper_edits)
            self.result.helper_edits[self.at] = self.edits + self.swaps
        if not self.is_shared:
            self.result.batch_takers.append(self.at)
        return value
