"""Checks that every variable means the same once the steps are a function of their own."""

import ast
from itertools import filterfalse

from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.flow.versions import Definition, Read, reads_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import surely_assigned
from tfmigrate.codemods.analysis.values import runs_later
from tfmigrate.codemods.syntax.scopes import Function

from .python_order import check_python_order
from .refusal import STORES, Rebound, Refusal
from .segment import Steps
from .steps import StepSelection
from .trace import outside_loads

_USED_TWICE = "a per-example tensor is also used outside the batch", "Batch it, and use that."
_REASSIGNED = "a variable of the preprocessing is reassigned before the batch", "Rename one use."


def can_be_renamed(at: Place, read: Read) -> bool:
    """Whether its statement only reads the variable, and at once."""
    is_own = at.statement is read.statement and read.node not in at.flow.definition_at
    return is_own and not runs_later(at)


class VariableCheck:
    def __init__(self, selection: StepSelection) -> None:
        self.selection, self.context, self.at = selection, selection.context, selection.at
        self.flow, self.region, self.sink = selection.flow, selection.region, selection.sink
        self._outputs = {output: set(self.flow.reaching(output)) for output in self.sink.outputs}
        # Positions of the units that assign or change each variable, by whether they move.
        self._writers: dict[tuple[str, bool], list[int]] = {}
        for unit in self.region.units:
            for definition in (
                self.flow.definitions_in(unit) if unit not in selection.consumed else ()
            ):
                key = definition.variable, unit in selection.moved
                self._writers.setdefault(key, []).append(self.region.index[unit])

    def steps(self) -> Steps:
        steps = Steps(moved=self.selection.ordered)
        moved = [d for unit in self.selection.ordered for d in self.flow.definitions_in(unit)]
        outer_uses: dict[Definition, list[Place]] = {}
        for read in filterfalse(self.selection.is_inner, reads_of(moved)):
            for definition in read.definitions:
                outer_uses.setdefault(definition, []).append(self.at.at(read.node))
        for unit in self.selection.ordered:
            self._check_can_move(unit)
            for definition in self.flow.definitions_in(unit):
                self._place_definition(definition, outer_uses.get(definition, []), steps)
        local = {definition.variable for definition in moved if not definition.mutates}
        outside = set(self.selection.outside_reads())
        for read in self.selection.inner_reads():
            self._place_read(read, read in outside, local, steps)
        self._check_source_reads()
        check_python_order(self.selection)
        steps.bound_late = self._targets_in_use()
        if not self.sink.batch:
            assigned = {*(surely_assigned(self.selection.ordered) or ()), *steps.rebound}
            variables = ((self.flow.variable(output), output) for output in self.sink.outputs)
            steps.unset = [output for name, output in variables if name in local - assigned]
        return steps

    def _targets_in_use(self) -> set[ast.expr]:
        """A parameter is bound from the start, so an earlier step must not use its name."""
        seen: set[str] = set()
        found: set[ast.expr] = set()
        for unit in self.selection.ordered:
            seen.update(
                read.variable for read in self.flow.reads_in(unit) if self.selection.is_inner(read)
            )
            for definition in self.flow.definitions_in(unit):
                is_in_use = unit in self.selection.heads and definition.variable in seen
                if is_in_use and isinstance(definition.node, ast.expr):
                    found.add(definition.node)
                seen.add(definition.variable)
        return found

    def _check_can_move(self, unit: ast.stmt) -> None:
        if jump := self.selection.jump_in(unit):
            cause = "the preprocessing leaves the function early"
            raise Refusal(self.at.at(jump), cause, "Return at the end.")
        for node in ast.walk(unit):
            is_store = isinstance(getattr(node, "ctx", None), ast.Store)
            if is_store and self.at.at(node).body is self.flow.scope and self._leaks(node):
                raise Refusal(self.at.at(node), *STORES)

    def _leaks(self, target: ast.AST) -> bool:
        while not self.flow.variable(target) and isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if not isinstance(target, ast.Name):
            return False
        owner = self.at.module.scopes.owner(target.id, target)
        return owner is None or owner in [*self.at.module.tree.ancestors(self.flow.scope)]

    def _place_definition(self, definition: Definition, outer: list[Place], steps: Steps) -> None:
        assert definition.node is not None
        at = self.at.at(definition.node)
        if definition.mutates and not all(
            map(self.selection.is_moved, self.flow.reaching(definition.node))
        ):
            raise Refusal(at, *STORES)
        if "." in definition.variable:
            steps.attributes.setdefault(definition.variable, []).append(definition.node)
            if definition in self.flow.at_exit(definition.variable):
                outer += outside_loads(self.context, at)
        elif definition in self.flow.at_exit(definition.variable):
            outer += [at] if is_exported(self.context, at, definition.variable) else []
        if outer:
            outputs = [o for o, reaching in self._outputs.items() if definition in reaching]
            is_late = all(
                use.node not in self.selection.source_nodes
                and use.statement not in self.region.unit_of
                and use.statement is not self.sink.statement
                for use in outer
                if use != at
            )
            if not outputs or not is_late or self.sink.batch and self.sink.batch.unbatch:
                raise Refusal(outer[0], *_USED_TWICE)
            steps.still_used.update(outputs)

    def _place_read(self, read: Read, outside: bool, local: set[str], steps: Steps) -> None:
        if read.variable in steps.attributes:
            if outside:
                raise self._reassigned(read)
            steps.attributes[read.variable].append(read.node)
        if not outside or isinstance(read.statement, Function):
            return
        reader = self.region.index[self.region.unit_of.get(read.statement, self.sink.statement)]
        earliest_inner = self._writers.get((read.variable, True), [reader])[0]
        if self._is_written_after(read.variable, min(reader, earliest_inner)):
            raise self._reassigned(read)
        if read.variable in local and read.variable not in steps.rebound:
            steps.rebound.append(read.variable)

    def _is_written_after(self, variable: str, position: int) -> bool:
        """Whether a later unit that stays assigns or changes the variable."""
        return any(index > position for index in self._writers.get((variable, False), [])[-1:])

    def _check_source_reads(self) -> None:
        """The dataset is built at the sink, so the source's arguments must last until there."""
        consumed = self.selection.consumed
        for statement in [*consumed, *self.selection.heads]:
            for read in self.flow.reads[statement]:
                if read.definitions and all(d.statement in consumed for d in read.definitions):
                    continue  # A reader or a queue, which the dataset does not name.
                if statement in consumed or read.node in self.selection.source_nodes:
                    position = self.region.index.get(statement, -1)
                    if self._is_written_after(read.variable, position):
                        raise self._reassigned(read)

    def _reassigned(self, read: Read) -> Refusal:
        """A second name can keep the value, unless the object itself changes."""
        at, definitions = self.at.at(read.node), read.definitions
        unit = self.region.unit_of.get(read.statement, self.sink.statement)
        later = (
            definition
            for other in self.region.units[self.region.index[unit] :]
            for definition in self.flow.definitions_in(other)
            if definition.variable == read.variable
        )
        is_set = self.flow.is_assigned(read.node) or "." in read.variable
        is_plain = can_be_renamed(at, read)
        is_outer = not any(self.selection.is_moved(d) for d in definitions)
        is_copy = getattr(unit, "value", None) is read.node and unit in self.selection.moved
        if is_set and is_plain and is_outer and not is_copy and not any(d.mutates for d in later):
            return Rebound(at, self.at.at(unit), *_REASSIGNED)
        return Refusal(at, *_REASSIGNED)
