"""Starts an iterator in the run itself, where the op that did so came from elsewhere."""

import ast

from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, body_of, home_of
from ..study.code import is_mention
from ..study.iterators import dataset_of
from ..study.roles import Role
from ..study.sorts import Sort
from ..write.desk import Desk


def restart_in_place(desk: Desk, builders: Builders) -> None:
    """What held the op now holds its dataset. The iterator becomes an attribute, if it must."""
    for maker in builders.program.calls_of(Role.ITERATOR):
        match maker.parent:
            case ast.Assign([target]) if maker.flow.variable(target):
                _Restarts(desk, builders, maker, maker.at(target)).write()


class _Restarts:
    def __init__(self, desk: Desk, builders: Builders, maker: Place, holder: Place) -> None:
        self._desk, self._builders, self._values = desk, builders, builders.program.values
        self._maker, self._holder = maker, holder
        places = builders.program.places
        self._ops = [place for place in places if self._is_op(place)]
        fetched = {run: builders.parts_of(run)[0] for run in builders.runs}
        self._runs = {
            run: op
            for run, op in fetched.items()
            if not set(self._values.origins(op)).isdisjoint(self._ops) and op not in self._ops
        }
        self._ops = [op for op in self._ops if op not in fetched.values()]

    def _is_op(self, place: Place) -> bool:
        match place.node:
            case ast.Attribute(owner, "initializer") | ast.Call(
                ast.Attribute(owner, "make_initializer"), [_]
            ):
                return self._values.origin(place.at(owner)) == self._maker
        return False

    def write(self) -> None:
        holders = {run: self._holder_at(run) for run in self._runs}
        datasets = {op: op.arguments[0] if op.called_method else self._own() for op in self._ops}
        are_plain = (is_mention(op) and self._is_only_ours(op) for op in self._runs.values())
        if not (holders and all(holders.values()) and all(are_plain) and all(datasets.values())):
            return
        if "." in min(holders.values()) and isinstance(self._holder.node, ast.Name):
            self._make_attribute()
            return  # The runs are next.
        for op, dataset in datasets.items():
            assert dataset
            editor = self._desk.editor(op)
            editor.replace(op.node, editor.preview().expression(dataset.node))
        for run, op in self._runs.items():
            start = f"{holders[run]}.make_initializer({{}})"
            self._desk.editor(run).rewrite(op.node, start, op.node)

    def _is_only_ours(self, op: Place) -> bool:
        is_restart = self._builders.sorts.of(op) == {Sort.RESTART}
        return is_restart and set(self._values.origins(op)) <= set(self._ops)

    def _own(self) -> Place | None:
        """The iterator's own dataset, if each op can name it."""
        dataset = dataset_of(self._maker)
        is_beside = all(op.body is dataset.body for op in self._ops)
        return dataset if is_beside and dotted(dataset.node) and is_settled(dataset) else None

    def _holder_at(self, run: Place) -> str:
        """The iterator, as the run can spell it; or empty."""
        made_in, name = body_of(self._maker), dotted(self._holder.node) or ""
        if run.module.scopes.owner(name, run.node) is made_in.node:
            return name
        is_sibling = home_of(body_of(run)) == home_of(made_in) != made_in
        return f"{self_name(*body_of(run))}.{name.rpartition('.')[2]}" if is_sibling else ""

    def _make_attribute(self) -> None:
        holder, own = self._holder, self_name(*body_of(self._maker))
        name = vars(holder.node)["id"]
        is_free = not any(
            getattr(p.node, "attr", "") == name for p in self._builders.program.places
        )
        if is_free and len(holder.module.scopes.bindings(name, holder.node)) == 1:
            reads = (read.node for read in holder.flow.definition_at[holder.node].reads)
            for node in {holder.node, *reads}:
                self._desk.editor(holder).replace(node, f"{own}.{name}")
