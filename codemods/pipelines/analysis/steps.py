"""Decides which statements move into the map function, and checks that they mean the same there."""

import ast
import re
from collections.abc import Iterable

from codemods.dataflow.effects import Effect, is_idle_op
from codemods.dataflow.flow import Definition, Read, statements_in
from codemods.dataflow.place import Place
from codemods.pipelines.analysis.control import surely_assigned
from codemods.pipelines.analysis.inputs import is_exported
from codemods.pipelines.analysis.region import Region
from codemods.pipelines.analysis.trace import outside_loads
from codemods.pipelines.context import Context
from codemods.pipelines.facts import Input, Sink, Steps
from codemods.pipelines.refusal import Refusal
from codemods.syntax import layout
from codemods.syntax.scopes import Function

# A statement that does not depend on the example still moves with its neighbours, unless it:
_STAYS = {
    *(Effect.VARIABLE, Effect.TABLE, Effect.PLACEHOLDER, Effect.COLLECTION, Effect.SESSION),
    *(Effect.DEFAULT, Effect.SOURCE, Effect.BATCH, Effect.HAND_QUEUE, Effect.STORE, Effect.PRINT),
}
_USED_TWICE = "a per-example tensor is also used outside the batch", "Batch it, and use that."
_REASSIGNED = "a variable of the preprocessing is reassigned before the batch", "Rename one use."


class StepSelection:
    def __init__(self, context: Context, at: Place, inputs: list[Input], sink: Sink) -> None:
        self.context, self.at, self.sink = context, at, sink
        self.flow = at.flow
        self.region = Region(at.at(sink.statement))
        self.heads = [at.at(found.expression).statement for found in inputs]
        self.consumed = {statement for found in inputs for statement in found.consumed}
        self.output_nodes = {node for output in sink.per_example for node in ast.walk(output)}
        # What the source needs is read outside the function, though it stands in a head.
        self.source_nodes = {node for found in inputs for node in ast.walk(found.expression)}
        for head in self.heads:
            if head not in self.region.index:
                raise Refusal(
                    at.at(head),
                    "the read and the batch are under different conditions or loops",
                    "Put them in one block.",
                )
        self.moved: set[ast.stmt] = set(self.heads) - {sink.statement}
        self._add_dependents()
        self._add_private_statements()
        self.ordered = sorted(self.moved, key=self.region.index.__getitem__)
        self._written: dict[str, list[ast.stmt]] = {}
        for unit in self.region.units:
            for definition in self.flow.definitions_in(unit) if unit not in self.consumed else ():
                self._written.setdefault(definition.variable, []).append(unit)

    def steps(self) -> Steps:
        steps = Steps(moved=self.ordered)
        steps.dropped = [unit for unit in self.ordered if self._never_ran(unit)]
        for unit in self.ordered:
            self._check_can_move(unit)
            for definition in self.flow.definitions_in(unit):
                self._place_definition(definition, steps)
        local = {
            d.variable for u in self.ordered for d in self.flow.definitions_in(u) if not d.mutates
        }
        for read in self.inner_reads():
            self._place_read(read, local, steps)
        self._check_source_reads()
        self._check_python_order()
        steps.bound_late = self._targets_in_use()
        if not self.sink.batch:
            assigned = {*(surely_assigned(self.ordered) or ()), *steps.rebound}
            variables = ((self.flow.variable(output), output) for output in self.sink.outputs)
            steps.unset = [output for name, output in variables if name in local - assigned]
        return steps

    def _targets_in_use(self) -> set[ast.expr]:
        """A parameter is bound from the start, so an earlier step must not use its name."""
        seen: set[str] = set()
        found: set[ast.expr] = set()
        for unit in self.ordered:
            seen.update(read.variable for read in self.flow.reads_in(unit) if self._is_inner(read))
            for definition in self.flow.definitions_in(unit):
                if (
                    unit in self.heads
                    and definition.variable in seen
                    and isinstance(definition.node, ast.expr)
                ):
                    found.add(definition.node)
                seen.add(definition.variable)
        return found

    def _check_python_order(self) -> None:
        """Steps now run after the statements that stay, which a seeded Python generator shows."""
        if not any(use.endswith("random.seed") for use in self.context.uses(self.at)):
            return
        has_drawn = False
        for unit in self.region.units:
            draws = self.context.effects.of_running([self.at.at(unit)]).get(Effect.PYTHON_RANDOM)
            if draws and has_drawn and unit not in self.moved:
                raise Refusal(
                    draws,
                    "Python's random numbers would be drawn in another order",
                    "Draw them before the read.",
                )
            has_drawn |= bool(draws) and unit in self.moved

    def inner_reads(self) -> list[Read]:
        """Reads that will be made inside the map function."""
        reads = [read for unit in self.ordered for read in self.flow.reads_in(unit)]
        return [
            read for read in reads + self.flow.reads[self.sink.statement] if self._is_inner(read)
        ]

    def is_moved(self, definition: Definition) -> bool:
        return self.region.unit_of.get(definition.statement) in self.moved

    def _is_inner(self, read: Read) -> bool:
        if read.node in self.source_nodes:
            return False
        if read.statement is self.sink.statement:
            is_closure = self.at.at(read.node).body is not self.flow.scope
            return is_closure or read.node in self.output_nodes
        return self.region.unit_of.get(read.statement) in self.moved

    def _add_dependents(self) -> None:
        for unit in self.region.units:
            if unit not in self.consumed and any(
                self.is_moved(definition)
                for read in self.flow.reads_in(unit)
                for definition in read.definitions
            ):
                self.moved.add(unit)
        # A nested function that reads a step's result is itself a step.
        closures = (u for u in self.region.units if isinstance(u, Function))
        for closure in closures:
            if any(self.is_moved(d) for read in self.flow.reads[closure] for d in read.definitions):
                self.moved.add(closure)

    def _add_private_statements(self) -> None:
        """Statements that only the steps use: these keep their order and comments by moving too."""
        first = min(
            (self.region.index[head] for head in self.heads), default=len(self.region.units)
        )
        for unit in reversed(self.region.units):
            if unit in self.moved or unit in self.consumed:
                continue
            definitions = self.flow.definitions_in(unit)
            reads = [read for definition in definitions for read in definition.reads]
            outer = [r for r in reads if self.region.unit_of.get(r.statement) is not unit]
            if not outer or not all(map(self._is_inner, outer)) or not self._is_local(definitions):
                continue
            effects = self.context.effects.of_running([self.at.at(unit)])
            is_filled = any(r.node in self.flow.definition_at for r in outer if r.node)
            is_neighbour = self.region.index[unit] > first and Effect.UNKNOWN not in effects
            is_wanted = is_neighbour or is_filled or self._is_random(unit)
            if is_wanted and not effects.keys() & _STAYS and self._jump(unit) is None:
                self.moved.add(unit)
        # An object must be built where it is filled.
        while stranded := [u for u in self.moved - set(self.heads) if self._is_stranded(u)]:
            self.moved -= set(stranded)

    def _is_stranded(self, unit: ast.stmt) -> bool:
        """A statement that needs no example, and fills an object that stays outside."""
        reads = self.flow.reads_in(unit)
        own = set(self.flow.definitions_in(unit))
        earlier = [d for read in reads for d in read.definitions if d not in own]
        if any(map(self.is_moved, earlier)):
            return False
        return any(d.mutates for d in own) and any(
            d.variable in {o.variable for o in own if o.mutates} for d in earlier
        )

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

    def _never_ran(self, unit: ast.stmt) -> bool:
        value = getattr(unit, "value", None)
        return value is not None and unit not in self.heads and is_idle_op(self.at.at(value))

    def _jump(self, unit: ast.stmt) -> ast.stmt | None:
        for statement in statements_in(unit):
            leaves_loop = isinstance(statement, ast.Break | ast.Continue) and not any(
                isinstance(ancestor, ast.For | ast.While) and ancestor in self.region.unit_of
                for ancestor in self.at.module.tree.ancestors(statement)
            )
            if leaves_loop or isinstance(statement, ast.Return | ast.Global | ast.Nonlocal):
                return statement
        return None

    def _check_can_move(self, unit: ast.stmt) -> None:
        if jump := self._jump(unit):
            raise Refusal(
                self.at.at(jump),
                "the preprocessing leaves the function early",
                "Return at the end.",
            )
        if not layout.owns_its_lines(self.at.module, unit):
            raise Refusal(
                self.at.at(unit), "statements share a line", "Give each a line of its own."
            )
        for node in ast.walk(unit):
            is_store = isinstance(getattr(node, "ctx", None), ast.Store)
            if is_store and self.at.at(node).body is self.flow.scope and self._leaks(node):
                raise Refusal(
                    self.at.at(node),
                    "the preprocessing stores a tensor outside",
                    "Batch it instead.",
                )

    def _leaks(self, target: ast.AST) -> bool:
        while not self.flow.variable(target) and isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if not isinstance(target, ast.Name):
            return False
        owner = self.at.module.scopes.owner(target.id, target)
        return (
            owner is None
            or self.flow.scope in self.at.module.tree.ancestors(target)
            and owner in self.at.module.tree.ancestors(self.flow.scope)
        )

    def _place_definition(self, definition: Definition, steps: Steps) -> None:
        assert definition.node is not None
        at = self.at.at(definition.node)
        if definition.mutates and not all(map(self.is_moved, self.flow.reaching(definition.node))):
            raise Refusal(at, "the preprocessing stores a tensor outside", "Batch it instead.")
        outer = [self.at.at(read.node) for read in definition.reads if not self._is_inner(read)]
        if "." in definition.variable:
            steps.attributes.setdefault(definition.variable, []).append(definition.node)
            if definition in self.flow.at_exit.get(definition.variable, ()):
                outer += outside_loads(self.context, at)
                by_name = re.compile(
                    rf"""attr\(.*["']{definition.variable.partition(".")[2]}["']"""
                )
                outer += [at] if self.context.mentions_text(at, by_name) else []
        elif definition in self.flow.at_exit.get(definition.variable, ()):
            outer += [at] if is_exported(self.context, at, definition.variable) else []
        if outer:
            outputs = [o for o in self.sink.outputs if definition in self.flow.reaching(o)]
            is_late = all(
                use.node not in self.source_nodes
                and use.statement not in self.region.unit_of
                and use.statement is not self.sink.statement
                for use in outer
                if use != at
            )
            if not outputs or not is_late or self.sink.batch and self.sink.batch.unbatch:
                raise Refusal(outer[0], *_USED_TWICE)
            steps.still_used.update(outputs)

    def _place_read(self, read: Read, local: set[str], steps: Steps) -> None:
        at = self.at.at(read.node)
        outside = [definition for definition in read.definitions if not self.is_moved(definition)]
        if read.variable in steps.attributes:
            if outside:
                raise Refusal(at, *_REASSIGNED)
            steps.attributes[read.variable].append(read.node)
        if not outside or isinstance(read.statement, Function):
            return
        reader = self.region.index[self.region.unit_of.get(read.statement, self.sink.statement)]
        earliest_inner = min((i for i in self._writers(read.variable, moved=True)), default=reader)
        if any(
            index > min(reader, earliest_inner)
            for index in self._writers(read.variable, moved=False)
        ):
            raise Refusal(at, *_REASSIGNED)
        if read.variable in local and read.variable not in steps.rebound:
            steps.rebound.append(read.variable)

    def _writers(self, variable: str, *, moved: bool) -> list[int]:
        """Positions of the units that assign or change the variable."""
        units = self._written.get(variable, [])
        return [self.region.index[unit] for unit in units if (unit in self.moved) == moved]

    def _check_source_reads(self) -> None:
        """The dataset is built at the sink, so the source's arguments must last until there."""
        for statement in [*self.consumed, *self.heads]:
            for read in self.flow.reads[statement]:
                if statement in self.consumed or read.node in self.source_nodes:
                    position = self.region.index.get(statement, -1)
                    if any(index > position for index in self._writers(read.variable, moved=False)):
                        raise Refusal(self.at.at(read.node), *_REASSIGNED)
