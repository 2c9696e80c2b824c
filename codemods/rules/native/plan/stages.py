"""Shares the pieces out among functions, so that no more than a short line is written twice.

Neighbours that the same steps need are one stage: a plain function that those steps call. What one
step alone needs stands in that step. Whatever takes names is first traced in its old order, before
anything can ask for those names.
"""

import ast
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from tfmigrate.codemods.analysis.place import Place

from ..study.obstacles import Why, require
from ..study.pieces import Piece, Pieces, block_of
from ..study.roles import Role
from ..study.timeline import Timeline
from .naming import NameOrder
from .steps import StepMaker, TracedStep

_SHORT_LINE = 100
# A statement that only makes these cannot tell whether the pieces above it were traced.
_QUIET = {Role.OP, Role.OPTIMIZER, Role.AVERAGE, Role.INITIALIZER, Role.INPUT, Role.DEFAULT}
_QUIET |= {Role.SESSION, Role.WRITER, Role.GRAPH, Role.METER, Role.DATA, Role.ITERATOR}


@dataclass(eq=False)
class ModelStage:
    pieces: list[Piece]
    keeps_variables: bool

    @property
    def body(self) -> Place:
        return self.pieces[0].body


def demands(steps: list[TracedStep]) -> dict[Piece, Hashable]:
    """For each piece: the steps that need it, and on which side of their tapes."""
    found: dict[Piece, list[Hashable]] = defaultdict(list)
    for step in steps:
        for piece in step.order:
            found[piece].append((step, piece in step.recorded))
    return defaultdict(tuple, {piece: tuple(users) for piece, users in found.items()})


def whole_blocks(pieces: Pieces, steps: list[TracedStep]) -> set[Place]:
    """The scopes whose statements all go the same way, and so can go together."""
    demand, found = demands(steps), set()
    for body in pieces.builders.bodies:
        for block in pieces.statements(body):
            if pieces.is_opened(block) and pieces.builders.is_scope(block):
                inner = [pieces.around(s) for s in _simple_statements(pieces, block)]
                is_moving = all(piece and not piece.source for piece in inner)
                if is_moving and len({demand[piece] for piece in inner if piece}) == 1:
                    found.add(block)
    return found


def _simple_statements(pieces: Pieces, block: Place) -> list[Place]:
    return [s for s in pieces.statements(block) if not (pieces.is_opened(s) and _is_with(s))]


def _is_with(statement: Place) -> bool:
    return isinstance(statement.node, ast.With)


class Staging:
    def __init__(
        self, pieces: Pieces, timeline: Timeline, maker: StepMaker, steps: list[TracedStep]
    ) -> None:
        self._pieces, self._timeline, self._maker = pieces, timeline, maker
        self._code, self.names = pieces.builders.program, NameOrder(pieces, timeline)
        self.steps: list[TracedStep] = []  # In the order of their definitions.
        self.stage_of: dict[Piece, ModelStage] = {}
        self.repeated: set[Piece] = set()  # These stand in each of their steps.
        self._pieces_at = {piece.place: piece for piece in pieces.all if not piece.source}
        bodies = list(dict.fromkeys(piece.body for piece in pieces.all))
        bodies = list(dict.fromkeys([*bodies, *(step.body for step in steps)]))
        for body in bodies:
            self._schedule(body, steps)
        self._demand = demands(self.steps)
        for body in bodies:
            self._group(body)
        for stage in filter(self._is_too_small, self.stages):
            self.repeated.update(stage.pieces)
            del self.stage_of[stage.pieces[0]]

    def _is_too_small(self, stage: ModelStage) -> bool:
        """A short line that is no part of the model reads better twice than as a function."""
        (piece, *others), node = stage.pieces, stage.pieces[0].node
        if others or stage.keeps_variables or not isinstance(node, ast.Assign):
            return False
        users = [step for step in self.steps if piece in step.order]
        return (
            bool(users)
            and len(piece.place.code) <= _SHORT_LINE
            and self._code.roles_in(piece.place) <= {Role.PYTHON, Role.COLLECTION}
            and not any(isinstance(part, ast.BinOp) for part in ast.walk(node))
            and all(step.body == stage.body for step in users)
        )

    @property
    def stages(self) -> list[ModelStage]:
        return list(dict.fromkeys(self.stage_of.values()))

    @property
    def length(self) -> int:
        """The number of functions, with those that are traced only to make variables."""
        return len(self.stages) + len(self.steps)

    def _is_ordered(self, piece: Piece) -> bool:
        names = self.names
        return (
            names.needs_surroundings(piece) or names.makes_slots(piece) or names.looks_back(piece)
        )

    def _is_barrier(self, statement: Place, previous: Place | None) -> bool:
        """Whether all that came before it must have been traced."""
        tree = statement.module.tree
        if previous and tree.block(previous.statement) is not tree.block(statement.statement):
            return True
        if statement in self._pieces_at:
            return False
        calls = [p for p in self._code.run_by(statement) if isinstance(p.node, ast.Call)]
        is_simple = isinstance(statement.node, ast.Assign | ast.Expr)
        return not (is_simple and all(map(self._is_quiet, calls)))

    def _is_quiet(self, call: Place) -> bool:
        role = self._code.role(call)
        if role is Role.PYTHON:
            return not self.names.uses_python_state
        return role in _QUIET or ("global_step" in call.called_api and not self._lists_all)

    @cached_property
    def _lists_all(self) -> bool:
        """Whether the order of the untrained variables can be seen."""
        return any("trainable" not in c.called_api for c in self._code.calls_of(Role.LOOKUP))

    def _schedule(self, body: Place, steps: list[TracedStep]) -> None:
        pending: list[Piece] = []
        previous = last = None
        for statement in self._pieces.statements(body):
            if last and self._is_barrier(statement, previous):
                self._build(pending, last)
            previous, piece = statement, self._pieces_at.get(statement)
            if piece and self._is_ordered(piece):
                pending.append(piece)
                last = statement
            for step in (step for step in steps if step.anchor == statement):
                traced, last = [piece for piece in step.order if piece in pending], statement
                if traced == pending[: len(traced)]:
                    del pending[: len(traced)]
                else:
                    self._build(pending, last)
                self.steps.append(step)
        if last:
            self._build(pending, last)

    def _build(self, pending: list[Piece], anchor: Place) -> None:
        names = self.names
        pending[:] = [p for p in pending if names.needs_surroundings(p) or names.makes_slots(p)]
        while pending:
            count = len(pending)
            while True:  # A tape can change the order, and then the rest waits for another trace.
                step = self._maker.for_building(pending[:count], anchor)
                if [piece for piece in step.order if piece in pending] == pending[:count]:
                    break
                count -= 1
                require(count, Why.CONDITIONAL, anchor)
            self.steps.append(step)
            del pending[:count]

    def _keeps_variables(self, piece: Piece) -> bool:
        if self.names.needs_surroundings(piece) or self.names.needs_scope(piece):
            return True
        if not self.names.makes_slots(piece):
            return False
        # An optimizer keeps its own slots, unless it is made anew in each trace.
        calls = (c for c in self._code.run_by(piece.place) if self._code.role(c) is Role.APPLY)
        makers = (origin for call in calls for origin in self._code.values.origins(call.receiver))
        users = [step for step in self.steps if piece in step.order]
        is_remade = len(users) > 1 and any(map(self._pieces.around, makers))
        return is_remade or any(moment.in_scope for moment in self._timeline.of[piece.place])

    def _group(self, body: Place) -> None:
        stage: ModelStage | None = None
        previous, is_apart = None, False
        for statement in self._pieces.statements(body):
            is_apart |= self._is_barrier(statement, previous)
            previous, piece = statement, self._pieces_at.get(statement)
            if not piece:
                stage = (
                    None
                    if self._pieces.builders.is_fixed(statement) and _jumps(statement)
                    else stage
                )
                continue
            keeps = self._keeps_variables(piece)
            users = [step for step in self.steps if piece in step.order]
            if len(users) == 1 and users[0].body == body and not keeps:
                continue
            is_bound = keeps or (stage and stage.keeps_variables)
            if stage and self._continues(stage, piece, users) and not (is_apart and is_bound):
                stage.pieces.append(piece)
                stage.keeps_variables |= keeps
            else:
                stage = ModelStage([piece], keeps)
            self.stage_of[piece], is_apart = stage, False

    def _continues(self, stage: ModelStage, piece: Piece, users: list[TracedStep]) -> bool:
        last = stage.pieces[-1]
        if self._demand[last] != self._demand[piece]:
            return False
        is_next = all(step.order.index(piece) == step.order.index(last) + 1 for step in users)
        return is_next and block_of(last.place) is block_of(piece.place)


def _jumps(statement: Place) -> bool:
    return any(
        isinstance(n, ast.Return | ast.Break | ast.Continue) for n in ast.walk(statement.node)
    )
