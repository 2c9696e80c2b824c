"""A Session holds its own values of the variables, and a graph its own names.

Eagerly there is one of each, and a variable has its first value as soon as it is made. These
checks show that the program cannot tell.
"""

import ast

from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.place import Place

from .builders import Builders, body_of
from .obstacles import Why, require
from .roles import Role
from .runs import SessionRun
from .timeline import Moment, Timeline

_IN_GRAPH = {Role.VARIABLE, Role.LAYER, Role.NORM, Role.LOOKUP, Role.SAVER, Role.APPLY}
_IN_GRAPH |= {Role.ADD, Role.COLLECTION, Role.SCOPE}


class States:
    def __init__(self, builders: Builders, timeline: Timeline, runs: list[SessionRun]) -> None:
        self._builders, self._code, self._timeline = builders, builders.program, timeline
        self._runs = runs
        self.building = [m for m in timeline.moments if self._builds(m.statement)]

    def _builds(self, statement: Place) -> bool:
        calls = self._timeline.calls(statement)
        if any(
            f in self._builders.bodies for c in calls for f in self._builders.functions_run_by(c)
        ):
            return False  # Its statements have moments of their own.
        return any(
            self._code.roles_in(part) & _IN_GRAPH for part in self._timeline.header(statement)
        )

    def check(self, drawing: list[list[SessionRun]]) -> None:
        """`drawing` has, for each iterator, the runs that take a batch of it."""
        called = self._timeline.called
        self._check_sessions([[m for run in runs for m in called(run.call)] for runs in drawing])
        self._check_graphs()

    def _check_sessions(self, draws: list[list[Moment]]) -> None:
        opened = [
            (moment, call) for call in self._code.openings for moment in self._timeline.called(call)
        ]
        for moment, call in opened:
            earlier = [c for m, c in opened if self._timeline.same_graph(m, moment)]
            if earlier:
                begun = (each for each in draws if any(draw.precedes(moment) for draw in each))
                goes_on = any(moment.precedes(draw) for each in begun for draw in each)
                require(not goes_on, Why.TWO_SESSIONS, call)
                require(self._all_use(call, moment, opened), Why.TWO_SESSIONS, call)
                self._check_draws_end(moment)

    def _check_draws_end(self, opening: Moment) -> None:
        """A new Session started each seeded op afresh, and a function goes on."""
        for call in self._code.calls_of(Role.RANDOM):
            is_start = Role.VARIABLE in self._code.roles_in(call.at(call.statement))
            is_later = all(opening.precedes(m) for m in self._timeline.called(call))
            is_seeded_earlier = is_seeded(self._code.values, call) and not (
                is_later and self._timeline.called(call)
            )
            require(is_start or not is_seeded_earlier, Why.SEEDED, call)

    def _all_use(self, opening: Place, at: Moment, opened: list[tuple[Moment, Place]]) -> bool:
        """Whether the runs from here to the next Session are this one's."""
        for run in self._runs:
            for moment in self._timeline.called(run.call):
                last = max((m for m, _ in opened if m.precedes(moment)), key=_time, default=None)
                if last is at and self._builders.is_session(run.call.receiver):
                    origins = self._code.values.origins(run.call.receiver)
                    if any(origin.statement is not opening.statement for origin in origins):
                        return False
        return True

    def _check_graphs(self) -> None:
        graphs = [call for call in self._code.calls if call.called_api == "tf.Graph"]
        made = [moment for call in graphs for moment in self._timeline.called(call)]
        for moment in self.building:
            last = self._last_reset(moment)
            is_outside = moment.is_called and last in made and not moment.in_graph
            require(not is_outside, Why.GRAPHS, moment.statement)
        for use in self._graphs_entered():
            origin = self._code.values.origin(use)
            for moment in self._timeline.called(use) if origin and origin != use else ():
                assert origin
                last = self._last_reset(moment)
                is_single = len(self._timeline.called(origin)) == 1 or body_of(origin) == body_of(
                    use
                )
                is_latest = last and last.statement.node is origin.statement and is_single
                require(is_latest or (not graphs), Why.GRAPHS, use)

    def _graphs_entered(self) -> list[Place]:
        entered = [c.receiver for c in self._code.calls_of(Role.GRAPH) if c.called_method]
        for call in self._code.calls_of(Role.SESSION):
            assert isinstance(call.node, ast.Call)
            entered += [call.at(k.value) for k in call.node.keywords if k.arg == "graph"]
        return entered

    def _last_reset(self, moment: Moment) -> Moment | None:
        earlier = (reset for reset in self._timeline.resets if reset.precedes(moment))
        return max(earlier, key=_time, default=None)

    def forgets(self, reset: Place) -> bool:
        """Whether anything can have been built before this new graph."""
        moments = self._timeline.of[reset.at(reset.statement)]
        is_reusable = not all(moment.is_called for moment in moments)
        return is_reusable or any(b.precedes(m) for m in moments for b in self.building)


def _time(moment: Moment) -> int:
    return moment.time
