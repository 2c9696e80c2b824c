"""Decides which statements move into the map function."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.flow.reads import statements_in
from tfmigrate.codemods.analysis.flow.versions import (
    Definition,
    Read,
    Version,
    definitions_of,
    reads_of,
)
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.values import runs_later
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function

from .context import Context
from .refusal import Refusal
from .segment import Input, Sink

# A statement that does not depend on the example still moves with its neighbours, unless it:
_STAYS = {
    *(Effect.VARIABLE, Effect.TABLE, Effect.PLACEHOLDER, Effect.COLLECTION, Effect.SESSION),
    *(Effect.DEFAULT, Effect.SOURCE, Effect.BATCH, Effect.HAND_QUEUE, Effect.STORE, Effect.PRINT),
    *(Effect.UNFIT, Effect.UNTRACED, Effect.UNKNOWN),
}


class StepSelection:
    def __init__(self, context: Context, at: Place, inputs: list[Input], sink: Sink) -> None:
        self.context, self.at, self.inputs, self.sink = context, at, inputs, sink
        self.flow = at.flow
        self.region = Region(at.at(sink.statement))
        self.heads = [at.at(found.expression).statement for found in inputs]
        self.consumed = {statement for found in inputs for statement in found.consumed}
        self.output_nodes = {node for output in sink.per_example for node in ast.walk(output)}
        # What the source needs is read outside the function, though it stands in a head.
        self.source_nodes = {node for found in inputs for node in ast.walk(found.expression)}
        for head in self.heads:
            if head not in self.region.index:
                cause = "the read and the batch are under different conditions or loops"
                raise Refusal(at.at(head), cause, "Put them in one block.")
        self.moved: set[ast.stmt] = set(self.heads) - {sink.statement}
        self._add_dependents()
        self._add_private_statements()
        self.ordered = sorted(self.moved, key=self.region.index.__getitem__)

    def inner_reads(self) -> list[Read]:
        """Reads that will be made inside the map function."""
        reads = [read for unit in self.ordered for read in self.flow.reads_in(unit)]
        return [
            read for read in reads + self.flow.reads[self.sink.statement] if self.is_inner(read)
        ]

    def is_moved(self, definition: Definition) -> bool:
        return self.region.unit_of.get(definition.statement) in self.moved

    def is_inner(self, read: Read) -> bool:
        if read.node in self.source_nodes:
            return False
        if read.statement is self.sink.statement:
            is_closure = self.at.at(read.node).body is not self.flow.scope
            return is_closure or read.node in self.output_nodes
        return self.region.unit_of.get(read.statement) in self.moved

    def outside_reads(self) -> list[Read]:
        """Those inner reads that a statement which stays can reach."""
        inner = self.inner_reads()
        reached = set(reads_of(d for d in definitions_of(inner) if not self.is_moved(d)))
        return [read for read in inner if read in reached]

    def _add_dependents(self) -> None:
        dependent: set[Read] = set()
        followed: set[Version] = set()

        def move(unit: ast.stmt) -> None:
            self.moved.add(unit)
            dependent.update(reads_of(self.flow.definitions_in(unit), followed))

        for head in list(self.moved):
            move(head)
        for unit in self.region.units:
            if unit not in self.consumed and not dependent.isdisjoint(self.flow.reads_in(unit)):
                move(unit)
        # A nested function that reads a step's result is itself a step.
        for unit in self.region.units:
            if isinstance(unit, Function) and not dependent.isdisjoint(self.flow.reads[unit]):
                move(unit)

    def _add_private_statements(self) -> None:
        """Statements that only the steps use: these keep their order and comments by moving too."""
        first = min(map(self.region.index.__getitem__, self.heads), default=len(self.region.units))
        for unit in reversed(self.region.units):
            if (
                unit not in self.moved
                and unit not in self.consumed
                and self._is_wanted(unit, first)
            ):
                self.moved.add(unit)
        # An object must be built where it is filled.
        while stranded := [u for u in self.moved - set(self.heads) if self._is_stranded(u)]:
            self.moved -= set(stranded)

    def _is_wanted(self, unit: ast.stmt, first_head: int) -> bool:
        definitions = self.flow.definitions_in(unit)
        reads = reads_of(definitions)
        outer = [r for r in reads if self.region.unit_of.get(r.statement) is not unit]
        if not outer or not all(map(self.is_inner, outer)) or not self._is_local(definitions):
            return False
        if any(map(self._sees_later_value, outer)):
            return False
        effects = self.context.effects.of_running([self.at.at(unit)])
        if effects.keys() & _STAYS or self.jump_in(unit):
            return False
        is_filled = any(r.node in self.flow.definition_at for r in outer)
        is_neighbour = self.region.index[unit] > first_head and not self._is_second_name(unit)
        return is_neighbour or is_filled or self._is_random(unit)

    def _sees_later_value(self, read: Read) -> bool:
        """A `py_func` reads its variables while the data flows."""
        at = self.at.at(read.node)
        return (runs_later(at) or at.body is not self.flow.scope) and not set(
            self.flow.at_exit(read.variable)
        ) <= set(read.definitions)

    def _is_second_name(self, unit: ast.stmt) -> bool:
        """`kept = name`, which holds a value while the name gets another."""
        value = getattr(unit, "value", None)
        if value is None or not (variable := self.flow.variable(value)):
            return False
        return not self._assignments[variable] <= set(self.flow.reaching(value))

    @cached_property
    def _assignments(self) -> dict[str, set[Definition]]:
        found = defaultdict(set)
        for definition in (d for unit in self.region.units for d in self.flow.definitions_in(unit)):
            if not definition.mutates:
                found[definition.variable].add(definition)
        return found

    def only_unpacks(self, head: ast.stmt) -> bool:
        return getattr(head, "value", None) in self.source_nodes

    def _is_stranded(self, unit: ast.stmt) -> bool:
        """A statement that needs no example, and fills an object that stays outside."""
        own = set(self.flow.definitions_in(unit))
        filled = {definition.variable for definition in own if definition.mutates}
        earlier = set(definitions_of(self.flow.reads_in(unit))) - own if filled else ()
        return not any(map(self.is_moved, earlier)) and any(d.variable in filled for d in earlier)

    def _is_random(self, unit: ast.stmt) -> bool:
        value = getattr(unit, "value", None)
        ran = self.context.effects.of_running([self.at.at(unit)])
        behind = self.context.effects.behind([self.at.at(value)]) if value else {}
        return not isinstance(unit, Function) and bool(
            {Effect.RANDOM, Effect.PY_FUNC} & (ran | behind).keys()
        )

    def _is_local(self, definitions: Iterable[Definition]) -> bool:
        return not any(
            "." in d.variable
            or isinstance(d.node, ast.alias)
            or is_exported(self.context, self.at, d.variable)
            for d in definitions
        )

    def jump_in(self, unit: ast.stmt) -> ast.stmt | None:
        for statement in statements_in(unit):
            leaves_loop = isinstance(statement, ast.Break | ast.Continue) and not any(
                isinstance(ancestor, ast.For | ast.While) and ancestor in self.region.unit_of
                for ancestor in self.at.module.tree.ancestors(statement)
            )
            if leaves_loop or isinstance(statement, ast.Return | ast.Global | ast.Nonlocal):
                return statement
        return None


_SCOPES = ("name_scope", "variable_scope", "device")


def is_scope_block(module: Module, statement: ast.AST) -> bool:
    """A `with` that only names or places ops, and so can be split in two."""
    return isinstance(statement, ast.With) and all(
        Place(module, item.context_expr).called_api.endswith(_SCOPES) for item in statement.items
    )


class Region:
    """The straight run of statements that leads up to a sink.

    Its units are whole statements; `with` blocks that only give a scope are looked into.
    """

    def __init__(self, end: Place) -> None:
        module, tree = end.module, end.module.tree
        self.end = top = end.statement
        self.open_blocks: set[ast.AST] = set()
        while isinstance(parent := tree.parents[top], ast.With):
            self.open_blocks.add(parent)
            top = parent
        self.scope_blocks: set[ast.With] = set()  # Those that close before the end.
        self.units: list[ast.stmt] = []
        pending = tree.block(top)[::-1]
        while (statement := pending.pop()) is not self.end:
            if statement in self.open_blocks or is_scope_block(module, statement):
                assert isinstance(statement, ast.With)
                pending += statement.body[::-1]
                if statement not in self.open_blocks:
                    self.scope_blocks.add(statement)
            else:
                self.units.append(statement)
        self.index = {unit: index for index, unit in enumerate([*self.units, self.end])}
        self.unit_of: dict[ast.stmt | None, ast.stmt] = {
            inner: unit for unit in self.units for inner in statements_in(unit)
        }
