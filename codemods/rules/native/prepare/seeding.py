"""Writes into each random call the seed that its place in the graph gave it."""

import ast
from collections.abc import Iterable

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.usage import is_main_guard
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.scopes import Comprehension, Function
from tfmigrate.codemods.syntax.tree import blocks_of, children

from ..study.code import ProgramCode, call_node
from ..study.obstacles import Why, require
from ..study.op_counts import OpCounter
from ..study.roles import Role
from ..study.uses import draws, seeds_in_use
from ..write.desk import Desk

_NUMBERED = "Each random op now names the seed that its place in the graph gave it."
_MAY_NOT_RUN = ast.IfExp | ast.BoolOp | ast.Lambda | Comprehension
_MOST_STEPS = 100_000  # Helpers that each call the next twice would take for ever.


def number_draws(desk: Desk, code: ProgramCode) -> None:
    seeds = seeds_in_use(code)
    if not seeds:
        return
    require(len(code.scripts) == 1, Why.GRAPH_SEED, seeds[0])
    counter = OpCounter(code)
    for call, seed in _Tally(code, counter).seeds().items():
        editor, start = desk.editor(call), counter.start_of(call)
        if start and not start.given:
            owner = call.module.code(vars(call_node(call).func)["value"])
            home = owner if call.called_api.startswith("slim.") else desk.v1(call)
            made = f"{home}.{start.default}(seed={seed})"
            editor.arguments(call_node(call)).add(made, start.keyword)
        else:
            drawer = start.given if start and start.given else call
            editor.arguments(call_node(drawer)).add(str(seed), "seed")
    desk.editor(seeds[0]).report(seeds[0].node, Status.CONVERTED, _NUMBERED)


class _Tally:
    """Goes through the code in the order in which it runs, for as long as that is sure."""

    def __init__(self, code: ProgramCode, counter: OpCounter) -> None:
        self._code, self._counter = code, counter
        self._count: int | None = 0
        self._is_seeded, self._steps = False, 0
        self._seeds: dict[Place, int] = {}
        self._passed: set[Place] = set()

    def seeds(self) -> dict[Place, int]:
        own = [top for top in self._code.tops if top.module.path in self._code.scripts]
        self._skip(top for top in self._code.tops if top not in own and not _defines(top))
        self._skip(part for top in self._code.tops if top not in own for part in _defaults(top))
        self._block(own, ())
        for call in self._code.calls:  # Code that nothing names may still be called.
            require(call in self._passed or not draws(self._code, call), Why.GRAPH_SEED, call)
        return self._seeds

    def _block(self, statements: list[Place], stack: tuple[Place, ...]) -> None:
        for index, statement in enumerate(statements):
            node = statement.statement
            if isinstance(node, ast.With) or is_main_guard(node):
                for item in getattr(node, "items", ()):
                    self._evaluate(statement.at(item), stack)
                self._block(list(map(statement.at, blocks_of(node)[0])), stack)
            elif not blocks_of(node):
                self._evaluate(statement, stack)
            else:
                self._skip(_defaults(statement) if _defines(statement) else [statement])
            if not _defines(statement) and any(type(n) is ast.Return for n in ast.walk(node)):
                self._skip(statements[index + 1 :])
                if isinstance(statement.parent, ast.With):
                    self._count = None
                return

    def _evaluate(self, place: Place, stack: tuple[Place, ...]) -> None:
        code, self._steps = self._code, self._steps + 1
        require(self._steps < _MOST_STEPS, Why.TOO_LONG, place)
        if isinstance(place.node, _MAY_NOT_RUN):
            self._skip([place])
            return
        for part in children(place.node):
            self._evaluate(place.at(part), stack)
        if isinstance(place.node, ast.Attribute):
            self._skip(code.facts.effects.properties(place))
        if isinstance(place.node, ast.Call):
            self._call(place, stack)
        self._add(self._counter.of(place).total)

    def _call(self, call: Place, stack: tuple[Place, ...]) -> None:
        code, role = self._code, self._code.role(call)
        if role is Role.SEED:
            require(not self._is_seeded, Why.GRAPH_SEED, call)
            self._is_seeded = True
        elif call.called_api in ("tf.Graph", "tf.reset_default_graph"):
            require(not self._is_seeded, Why.GRAPH_SEED, call)
            self._count = 0 if self._count == 0 else None
        elif draws(code, call):
            self._number(call)
        run = [callee for callee in code.callees(call) if isinstance(callee.node, Function)]
        is_main = call.called_api in ("tf.app.run", "absl.app.run")
        passed = code.passed_to(call)
        if is_main:
            run, passed = passed or code.values.symbols.global_named(call.module, "main"), []
        self._skip(passed)
        is_sure = len(run) == 1 and (is_main or code.callees(call) == run)
        if is_sure and run[0] not in stack and _runs_when_called(run[0]):
            self._block(list(map(run[0].at, vars(run[0].node)["body"])), (*stack, run[0]))
        else:
            self._skip([*run, *(c for c in code.callees(call) if type(c.node) is ast.Lambda)])

    def _number(self, call: Place) -> None:
        """A piece may be traced after the seed is set, so no draw may come before that."""
        require(self._is_seeded, Why.GRAPH_SEED, call)
        self._passed.add(call)
        count = self._counter.of(call)
        is_fixed = count.total is not None and count.before_draw is None
        # Where the count is lost, a scope may give a layer other initializers.
        may_be_scoped = self._count is None and self._code.role(call) is Role.LAYER
        if (is_fixed or self._has_own_seed(call)) and not may_be_scoped:
            return
        is_known = self._count is not None and count.before_draw is not None
        require(is_known and call not in self._seeds, Why.GRAPH_SEED, call)
        require(not self._given_seed(call), Why.GRAPH_SEED, call)
        self._seeds[call] = (self._count or 0) + (count.before_draw or 0)

    def _given_seed(self, call: Place) -> Place | None:
        start = self._counter.start_of(call)
        drawer = start.given if start else call
        if not (drawer and isinstance(drawer.node, ast.Call)):
            return None
        is_shuffle = drawer.called_method == "shuffle"
        given = argument_at(drawer.node, 1 if is_shuffle else None, "seed")
        return drawer.at(given) if given else None

    def _has_own_seed(self, call: Place) -> bool:
        """A layer's other arguments may draw too, unless all that it builds is known."""
        is_whole = self._code.role(call) in (Role.RANDOM, Role.DATA)
        is_known = is_whole or self._counter.of(call).before_draw is not None
        return is_known and isinstance(self._code.facts.constants.of(self._given_seed(call)), int)

    def _skip(self, roots: Iterable[Place]) -> None:
        """This code runs any number of times. The count survives only if it builds nothing."""
        code = self._code
        places = [place for root in roots for place in code.run_by(root)]
        if any(self._counter.of(place).total != 0 for place in places):
            self._count = None
        for call in (place for place in places if isinstance(place.node, ast.Call)):
            is_new_graph = call.called_api in ("tf.Graph", "tf.reset_default_graph")
            require(code.role(call) is not Role.SEED and not is_new_graph, Why.GRAPH_SEED, call)
            if draws(code, call):
                self._number(call)

    def _add(self, ops: int | None) -> None:
        self._count = None if self._count is None or ops is None else self._count + ops


def _defines(statement: Place) -> bool:
    return isinstance(statement.node, Function | ast.ClassDef)


def _defaults(statement: Place) -> list[Place]:
    """What runs when a function or class is defined."""
    match node := statement.node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return list(map(statement.at, [*node.decorator_list, node.args]))
        case ast.ClassDef():
            members = map(statement.at, node.body)
            return [part for m in members for part in (_defaults(m) if _defines(m) else [m])]
    return []


def _runs_when_called(function: Place) -> bool:
    is_lazy = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function.node))
    return not (is_lazy or vars(function.node)["decorator_list"])
