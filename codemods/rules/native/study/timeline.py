"""The order in which the builders' statements can run, with each call put in its place."""

import ast
from collections import defaultdict
from dataclasses import dataclass, replace

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import blocks_of, children, position

from .builders import home_of
from .code import inside
from .obstacles import Why, require
from .pieces import Pieces
from .roles import Role

_MOST_MOMENTS = 40_000


@dataclass(frozen=True, eq=False)
class Moment:
    """One time that a statement, or the header of one that is looked into, runs."""

    statement: Place
    time: int = 0
    choices: frozenset[tuple[int, int]] = frozenset()  # Each branching, with the way taken.
    in_scope: bool = False  # Inside a name or variable scope.
    in_graph: bool = False  # Inside the block of a graph or a Session.
    is_called: bool = True  # False in a function that nothing calls.

    def precedes(self, later: "Moment") -> bool:
        """Whether one execution can pass this and then the other."""
        ways = dict(self.choices)
        is_possible = all(ways.get(fork, way) == way for fork, way in later.choices)
        return self.time < later.time and is_possible


class Timeline:
    """Each loop is gone through twice, which shows all that can follow what."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self._builders, self._code = pieces, pieces.builders, pieces.builders.program
        self.moments: list[Moment] = []
        self.of: dict[Place, list[Moment]] = defaultdict(list)
        self.resets: list[Moment] = []
        self._entered: set[Place] = set()
        for way, path in enumerate(self._code.scripts):
            module = self._code.modules[path]
            top = Place(module, module.tree.root)
            self._block(top, module.tree.root.body, Moment(top, choices=frozenset([(-1, way)])), ())
        uncalled = [body for body in self._builders.bodies if isinstance(body.node, Function)]
        uncalled.sort(
            key=lambda b: (bool(self._builders.calls_to(b)), b.module.path, position(b.node))
        )
        for body in uncalled:
            if body not in self._entered:
                state = Moment(body, len(self.moments), is_called=False)
                arguments = vars(body.node)["args"]
                if home_of(body) == body and len(arguments.args) == len(arguments.defaults):
                    self.resets.append(self._note(body, state))
                self._enter(body, state, ())

    def same_graph(self, first: Moment, second: Moment) -> bool:
        """Whether the first can come before the second, with no new graph between them."""
        return first.precedes(second) and not any(
            first.time < reset.time <= second.time
            and reset.choices <= first.choices | second.choices
            for reset in self.resets
        )

    def called(self, place: Place) -> list[Moment]:
        """Those of its statement that a script reaches."""
        return [moment for moment in self.of[place.at(place.statement)] if moment.is_called]

    def latest(self, statement: Place, before: Moment) -> Moment | None:
        earlier = (m for m in reversed(self.of[statement]) if m is before or m.precedes(before))
        return next(earlier, None)

    def header(self, statement: Place) -> list[Place]:
        """What a moment of the statement evaluates."""
        if isinstance(statement.node, Function | ast.ClassDef):
            return []
        if not self._pieces.is_opened(statement):
            return [statement]
        parts = children(statement.node)
        return [statement.at(part) for part in parts if isinstance(part, ast.expr | ast.withitem)]

    def calls(self, statement: Place) -> list[Place]:
        places = (place for part in self.header(statement) for place in inside(part))
        return [place for place in places if isinstance(place.node, ast.Call)]

    def _note(self, statement: Place, state: Moment) -> Moment:
        require(len(self.moments) < _MOST_MOMENTS, Why.TOO_LONG, statement)
        moment = replace(state, statement=statement, time=len(self.moments))
        self.moments.append(moment)
        self.of[statement].append(moment)
        return moment

    def _enter(self, function: Place, state: Moment, stack: tuple[Place, ...]) -> None:
        require(function not in stack, Why.TOO_LONG, function)
        self._entered.add(function)
        self._block(function, vars(function.node)["body"], state, (*stack, function))

    def _block(
        self, body: Place, block: list[ast.stmt], state: Moment, stack: tuple[Place, ...]
    ) -> None:
        for statement in map(body.at, block):
            calls = self.calls(statement)
            for call in reversed(calls):
                self._call(call, state, stack)
            moment = self._note(statement, state)
            if any(call.called_api in ("tf.Graph", "tf.reset_default_graph") for call in calls):
                self.resets.append(moment)
            if self._pieces.is_opened(statement):
                self._open(statement, {self._code.role(call) for call in calls}, moment, stack)

    def _call(self, call: Place, state: Moment, stack: tuple[Place, ...]) -> None:
        functions = [f for f in self._builders.functions_run_by(call) if f in self._builders.bodies]
        around = call.module.tree.ancestors(call.node)
        repeats = any(hasattr(node, "generators") or type(node) is ast.Lambda for node in around)
        fork = len(self.moments)
        for way, function in enumerate(functions):
            is_passed = (
                function not in self._code.callees(call) and "app.run" not in call.called_api
            )
            inner = _choosing(state, fork, way) if len(functions) > 1 else state
            for _ in range(1 + (repeats or is_passed)):
                self._enter(function, inner, stack)

    def _open(
        self, statement: Place, roles: set[Role], state: Moment, stack: tuple[Place, ...]
    ) -> None:
        node, fork = statement.statement, state.time
        if isinstance(node, ast.With):
            in_scope = state.in_scope or self._builders.is_scope(statement)
            is_graph = bool(roles & {Role.GRAPH, Role.SESSION}) or any(
                self._builders.is_session(statement.at(item.context_expr)) for item in node.items
            )
            inner = replace(state, in_scope=in_scope, in_graph=state.in_graph or is_graph)
            self._block(statement, node.body, inner, stack)
        elif isinstance(node, ast.If):
            self._block(statement, node.body, _choosing(state, fork, 0), stack)
            self._block(statement, node.orelse, _choosing(state, fork, 1), stack)
        else:
            blocks = blocks_of(node)
            for block in blocks[:1] * isinstance(node, ast.For | ast.While) + blocks:
                self._block(statement, block, _choosing(state, -2 - len(self.moments), 0), stack)


def _choosing(state: Moment, fork: int, way: int) -> Moment:
    return replace(state, choices=state.choices | {(fork, way)})
