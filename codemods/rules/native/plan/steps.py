"""A step is the `tf.function` that stands for all the runs with the same fetches and feeds."""

import ast
from collections.abc import Hashable
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import position

from ..study.builders import body_of, elements, home_of
from ..study.code import ProgramCode
from ..study.iterators import Stream
from ..study.obstacles import Obstacle, Why, refuse, require
from ..study.pieces import GraphValue, Piece, Pieces, ancestry, dominates, mentions_in
from ..study.roles import Role
from ..study.runs import SessionRun, is_loop_variable, leaves_of
from ..study.sorts import Sort
from ..study.timeline import Moment, Timeline
from .tapes import Tapes


@dataclass(eq=False)
class Answer:
    """What a step gives back to one run, and where that goes."""

    run: SessionRun
    returned: list[Place]
    # If the run's result is unpacked: the target of each that is returned.
    targets: list[Place] | None = None
    read_later: list[tuple[Place, Place]] = field(default_factory=list)  # A target and a variable.


@dataclass(eq=False)
class TracedStep:
    anchor: Place  # The statement after which it is defined, and traced.
    order: list[Piece]  # Without the inputs.
    recorded: set[Piece]  # Under the tape.
    parameters: list[GraphValue]
    defaults: list[GraphValue]  # Inputs that it leaves at their constants.
    answers: list[Answer] = field(default_factory=list)  # None if it only makes variables.

    @property
    def body(self) -> Place:
        return body_of(self.anchor)

    @property
    def draws(self) -> bool:
        return any(value.piece.source is Role.NEXT for value in self.parameters)

    @property
    def reads(self) -> dict[Place, GraphValue]:
        return self.answers[0].run.reads if self.answers else {}


class MustOpen(Obstacle):
    """A run may need only some results of these helpers, and so not the input that it lacks."""

    def __init__(self, run: Place, name: str, helpers: set[str]) -> None:
        super().__init__(Why.UNFED, run.module.path, run.module.line(run.node), name)
        self.helpers = helpers


def shared_draws(code: ProgramCode, piece: Piece, steps: list[TracedStep]) -> list[Place]:
    """The seeded ops of a piece that draw in each run, if several steps run it."""
    is_shared = sum(bool(piece in step.order and step.answers) for step in steps) > 1
    return [
        call
        for call in (code.run_by(piece.place) if is_shared else ())
        if isinstance(call.node, ast.Call)
        and code.role(call) is Role.RANDOM
        and Role.VARIABLE not in code.roles_in(call.at(call.statement))
        and is_seeded(code.values, call)
    ]


class StepMaker:
    def __init__(self, pieces: Pieces, timeline: Timeline, streams: list[Stream]) -> None:
        self._pieces, self._timeline, self._streams = pieces, timeline, streams
        self._builders, self._code = pieces.builders, pieces.builders.program
        self.tapes = Tapes(pieces)
        self.changing = {piece for call in self._builders.changes if (piece := pieces.around(call))}

    def for_runs(self, runs: list[SessionRun]) -> list[TracedStep]:
        steps: dict[Hashable, TracedStep] = {}
        for run in sorted(runs, key=lambda r: (r.call.module.path, position(r.call.node))):
            if run.reads:
                answer = self._answer(run)
                step = self._for_run(answer)
                key = (
                    *(step.anchor, frozenset(step.order), frozenset(step.parameters)),
                    *(answer.targets is None, *(_shape(run, p) for p in answer.returned)),
                )
                steps.setdefault(key, step).answers.append(answer)
        return list(steps.values())

    def for_building(self, pending: list[Piece], anchor: Place) -> TracedStep:
        """A step that is traced and never run."""
        needed = ancestry(pending)
        for moment in self._timeline.of[anchor]:
            self._check_built(needed, moment, [])
        return self._step(anchor, needed, _inputs_read(needed, []), [])

    def _answer(self, run: SessionRun) -> Answer:
        if run.is_discarded:
            require(all(map(self._is_harmless, self._plain(run, run.leaves))), Why.FETCH, run.call)
            # A function that changes nothing and gives nothing would not compute at all.
            needed = ancestry([value.piece for value in run.reads.values()])
            is_idle = self.changing.isdisjoint(needed) and all(map(run.is_computed, run.leaves))
            return Answer(run, [run.fetches] * (is_idle and not any(map(self._is_op, run.leaves))))
        statement, fetches = run.call.statement, run.fetches
        is_whole = isinstance(statement, ast.Assign) and statement.value is run.call.node
        written = vars(statement)["targets"] if is_whole else []
        targets = list(map(fetches.at, elements(written[0]))) if len(written) == 1 else []
        items = list(map(fetches.at, elements(fetches.node)))
        is_paired = len(targets) == len(items) > 1 and all(t.flow.variable(t.node) for t in targets)
        answer = Answer(run, [], []) if is_paired else Answer(run, [fetches])
        for target, item in zip(targets, items, strict=True) if is_paired else ():
            assert answer.targets is not None
            if not run.is_computed(item):
                require(self._is_harmless(item), Why.FETCH, item)
                answer.read_later += [] if _is_unread(target) else [(target, item)]
            elif not (self._is_op(item) and _is_unread(target)):
                answer.returned.append(item)
                answer.targets.append(target)
        return answer

    def _plain(self, run: SessionRun, leaves: list[Place]) -> list[Place]:
        return [leaf for leaf in leaves if not run.is_computed(leaf)]

    def _is_harmless(self, leaf: Place) -> bool:
        return Role.CHANGE not in self._code.roles_in(leaf)

    def _is_op(self, leaf: Place) -> bool:
        return Sort.OPERATION in self._builders.sorts.of(leaf)

    def _for_run(self, answer: Answer) -> TracedStep:
        run = answer.run
        needed = ancestry([value.piece for value in run.reads.values()])
        read = _inputs_read(needed, list(run.reads.values()))
        for value in read:
            if value not in run.feeds and value.piece.source is Role.INPUT:
                readers = (piece for piece in needed if value in piece.taken)
                raise MustOpen(run.call, value.label, {*filter(None, map(self._helper, readers))})
        # A value that is not needed must still be evaluated, if that can do anything.
        fed = [v for v, given in run.feeds.items() if v in read or not given or _has_call(given)]
        self._check_draws(run, needed)
        statements = [piece.place for piece in (*needed, *(value.piece for value in fed))]
        statements += self._captured(answer)
        anchors = set()
        for moment in self._timeline.of[run.call.at(run.call.statement)]:
            found = [self._timeline.latest(statement, moment) for statement in statements]
            require(all(found), Why.CONDITIONAL, run.call)
            last = max(filter(None, found), key=lambda each: each.time)
            self._check_built([*needed, *(value.piece for value in fed)], last, list(run.reads))
            anchors.add(last.statement)
        require(len(anchors) == 1, Why.CONDITIONAL, run.call)
        step = self._step(anchors.pop(), needed, read, fed)
        self._check_visible(answer, step)
        self._check_traced_once(step, needed)
        return step

    def _helper(self, piece: Piece) -> str:
        """The function that gives a piece its several values, if nothing else calls that."""
        call = piece.place.at(getattr(piece.node, "value", None) or piece.node)
        is_unpacked = isinstance(call.node, ast.Call) and len(piece.defines) > 1
        match self._code.callees(call) if is_unpacked else []:
            case [Place(_, ast.FunctionDef(name)) as f] if self._builders.calls_to(f) == [call]:
                return name
        return ""

    def _step(
        self, anchor: Place, needed: list[Piece], read: list[GraphValue], fed: list[GraphValue]
    ) -> TracedStep:
        moment = self._timeline.of[anchor][0]

        def time(piece: Piece) -> int:
            return (self._timeline.latest(piece.place, moment) or moment).time

        needed = sorted(needed, key=time)
        batches = [value for p in needed if p.source is Role.NEXT for value in p.outputs]
        others = [v for v in read if v.piece.source is Role.INPUT and v not in fed]
        defaults = [v for v in read if v.piece.source is Role.DEFAULT and v not in fed]
        recorded = {piece for piece in self.tapes.recorded_for(needed) if not piece.source}
        # What changes variables comes last, so that all else sees their old values.
        late = {*self.changing, *self.tapes.calls.values()}
        for piece in needed:
            late |= {piece} if late.intersection(piece.needs) else set()
        order = sorted(needed, key=lambda p: 0 if p in recorded else 2 if p in late else 1)
        parameters = [*batches, *sorted([*fed, *others], key=self._pieces.rank)]
        return TracedStep(
            anchor, [p for p in order if not p.source], recorded, parameters, defaults
        )

    def _check_traced_once(self, step: TracedStep, needed: list[Piece]) -> None:
        """Only a statement that built new ops each time may now trace each time."""
        counts = [len(self._timeline.of[piece.place]) for piece in needed]
        is_repeated = len(self._timeline.of[step.anchor]) > min(counts)
        builds = self._code.roles_in(step.anchor) - {Role.PYTHON}
        require(builds or not is_repeated, Why.RETRACED, step.anchor)

    def _check_built(self, needed: list[Piece], at: Moment, reads: list[Place]) -> None:
        """Each piece has been passed where the step is traced, and belongs to one model."""
        timeline, anchor = self._timeline, at.statement
        homes = {home_of(piece.body) for piece in needed}
        routes = {ast.dump(getattr(read.node, "value", ast.Pass())) for read in reads}
        for piece in needed:
            moments = [m for m in timeline.of[piece.place] if m is at or m.precedes(at)]
            require(moments, Why.CONDITIONAL, piece.place)
            if piece.body == body_of(anchor):
                require(dominates(piece.place, anchor), Why.CONDITIONAL, piece.place)
            else:
                is_sure = moments[-1].choices <= at.choices or not at.is_called
                require(is_sure and not _follows_return(piece), Why.CONDITIONAL, piece.place)
            if len(homes) > 1 or len(routes) > 1:
                every = timeline.of[piece.place]
                is_repeated = any(timeline.same_graph(a, b) for a in every for b in every)
                name = getattr(piece.body.node, "name", piece.place.module.path)
                require(not is_repeated, Why.BUILT_TWICE, piece.place, name)

    def _check_draws(self, run: SessionRun, needed: list[Piece]) -> None:
        """A statement can read a batch for its shape alone. Then the run took none."""
        drawn = [piece for piece in needed if piece.source is Role.NEXT]
        if not drawn:
            return
        ends = [*run.leaves]
        for piece in needed:
            calls = self._code.run_by(piece.place)
            if any(piece in reader.follows for reader in needed if not self._filters(reader)):
                ends += [c for c in calls if self._code.role(c) in (Role.ADD, Role.NORM)]
            ends += [c for c in calls if self._code.role(c) is Role.AFTER]
        effects = self._code.facts.effects
        # The walk stops at the parameters of a function that was returned.
        for parameter in effects.all_behind(ends, Effect.UNKNOWN):
            ends += self._given_for(parameter)
        sources = effects.all_behind(ends, Effect.SOURCE)
        statements = {source.statement for source in sources}
        require(all(piece.node in statements for piece in drawn), Why.DRAW, run.call)

    def _filters(self, reader: Piece) -> bool:
        return not self._code.filtered_reads.isdisjoint(self._code.run_by(reader.place))

    def _given_for(self, parameter: Place) -> list[Place]:
        around = parameter.module.tree.ancestors(parameter.node)
        function = parameter.at(
            next((f for f in around if isinstance(f, Function)), parameter.node)
        )
        calls, name = self._builders.calls_to(function), getattr(parameter.node, "arg", "")
        given = ((call, self._code.values.bound(call, function) or {}) for call in calls)
        return [call.at(bound[name]) for call, bound in given if name in bound]

    def _free_names(self, answer: Answer) -> list[Place]:
        """The variables in the returned expressions that are no part of the graph."""
        reads = {node for read in answer.run.reads for node in ast.walk(read.node)}
        mentions = (mention for item in answer.returned for mention in mentions_in(item))
        names = (m for m in mentions if isinstance(m.node, ast.Name) and m.node not in reads)
        return [m for m in names if not is_loop_variable(m)]

    def _captured(self, answer: Answer) -> list[Place]:
        """The statements that define those. The step reads them once, so each must be the only."""
        statements = []
        for name in self._free_names(answer):
            made = self._pieces.channels.nearest(name)
            if not self._code.library(name) and name.module.scopes.bindings(_id(name), name.node):
                bindings = name.module.scopes.bindings(_id(name), name.node)
                origin = self._code.values.origin(name)
                is_fixed = origin and (
                    self._builders.sorts.of(name) or type(origin.node) is ast.Constant
                )
                statement = made[0].definition.statement if len(made) == 1 else None
                if not statement or len(bindings) > 1 or not is_fixed:
                    refuse(Why.FETCH, name)
                statements.append(name.at(statement))
        return statements

    def _check_visible(self, answer: Answer, step: TracedStep) -> None:
        for name in self._free_names(answer):
            scopes = name.module.scopes
            is_beside = name.module is step.anchor.module
            here = scopes.owner(_id(name), step.anchor.node) if is_beside else None
            require(is_beside and here is scopes.owner(_id(name), name.node), Why.FETCH, name)
        for leaf in (leaf for item in answer.returned for leaf in leaves_of(item)):
            require(self._is_harmless(leaf), Why.FETCH, leaf)


def _inputs_read(needed: list[Piece], fetched: list[GraphValue]) -> list[GraphValue]:
    values = [*fetched, *(value for piece in needed for value in piece.taken)]
    return [value for value in dict.fromkeys(values) if value.piece.source]


def _shape(run: SessionRun, place: Place) -> Hashable:
    """Equal for two expressions that give the same."""
    if place in run.reads:
        return run.reads[place]
    parts: list[Hashable] = [type(place.node)]
    for _, value in ast.iter_fields(place.node):
        for item in value if isinstance(value, list) else [value]:
            parts.append(_shape(run, place.at(item)) if isinstance(item, ast.AST) else repr(item))
    return tuple(parts)


def _follows_return(piece: Piece) -> bool:
    returns = piece.place.module.tree.nodes(ast.Return)
    own = (node for node in returns if piece.place.at(node).body is piece.body.node)
    return any(position(node) < position(piece.node) for node in own)


def _is_unread(target: Place) -> bool:
    made = target.flow.definition_at.get(target.node)
    return isinstance(target.node, ast.Name) and made is not None and not made.reads


def _has_call(expression: Place) -> bool:
    return any(isinstance(node, ast.Call) for node in ast.walk(expression.node))


def _id(name: Place) -> str:
    assert isinstance(name.node, ast.Name)
    return name.node.id
