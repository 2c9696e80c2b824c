"""The runs that initialize variables again, after they were used.

Every other initializer just goes, since a variable now has its first value when it is made.
"""

import ast

from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.place import Place

from .builders import Builders
from .code import inside, is_mention
from .obstacles import Why, refuse, require
from .roles import Role
from .runs import SessionRun
from .sorts import Sort
from .timeline import Moment, Timeline


class FreshStarts:
    def __init__(
        self, builders: Builders, timeline: Timeline, runs: list[SessionRun], building: list[Moment]
    ) -> None:
        self._builders, self._code, self._timeline = builders, builders.program, timeline
        self._building, called, code = building, timeline.called, builders.program
        users = [*(run.call for run in runs if run.leaves), *code.calls_of(Role.CHECKPOINT)]
        self._used = [moment for user in users for moment in called(user)]
        keepers = [call for call in code.calls_of(Role.CHECKPOINTER) if call.called_api]
        starting = [run for run in runs if run.initializers]
        givers = [*(run.call for run in starting), *keepers, *code.restores]
        self._given = [moment for call in givers for moment in called(call)]
        for call in keepers:
            own = code.run_by(call)  # Its `init_fn` is a part of its start.
            uses = (use for moment in called(call) for use in self._uses_before(moment))
            require(all(use.statement in own for use in uses), Why.INITIALIZED_AGAIN, call)
        # For each initializer that has work to do: its variables, or None for all.
        self.again: dict[Place, Place | None] = {}
        self.deferred: dict[Place, None] = {}  # Starting values that are drawn anew each time.
        for run in starting:
            if any(map(self._uses_before, called(run.call))):
                require(not run.leaves, Why.INITIALIZED_AGAIN, run.call)
                self.again |= {op: self._variables(op) for op in run.initializers}
                self._check_starting_values(run.call)

    def _uses_before(self, start: Moment) -> list[Moment]:
        """A run before any variable had a value cannot have used one."""
        same_graph = self._timeline.same_graph
        earlier = [moment for moment in self._given if same_graph(moment, start)]
        return [
            use
            for use in (self._used if earlier else ())
            if same_graph(use, start) and any(e is use or e.precedes(use) for e in earlier)
        ]

    def _variables(self, op: Place) -> Place | None:
        if isinstance(op.node, ast.Attribute) and op.node.attr == "initializer":
            return op.at(op.node.value)
        if self._code.role(op) is Role.INITIALIZER and op.arguments:
            return op.arguments[0]
        made = self._code.values.origin(op)
        if not made or self._code.role(made) is not Role.INITIALIZER or made.arguments:
            refuse(Why.INITIALIZED_AGAIN, op)
        for start in self._timeline.called(op):
            built = self._timeline.latest(made.at(made.statement), start)
            is_stale = not built or any(
                built.precedes(m) and m.precedes(start) for m in self._building
            )
            require(not is_stale, Why.INITIALIZED_AGAIN, op)
        return None

    def _check_starting_values(self, run: Place) -> None:
        """An initializer is called again. A tensor keeps the value that it had."""
        code, is_new = self._code, self._is_in_new_session(run)
        for call in code.calls_of(Role.AVERAGE):
            refuse(Why.DRAWN_AGAIN, call)
        seeded = (c for c in code.calls if _is_initializer(c) or code.role(c) is Role.RANDOM)
        for call in () if is_new else seeded:  # In one Session, its draws went on.
            require(not is_seeded(code.values, call), Why.DRAWN_AGAIN, call)
        for call in (call for call in code.calls_of(Role.VARIABLE) if call.called_api):
            assert isinstance(call.node, ast.Call)
            position = 0 if call.called_api == "tf.Variable" else 3
            given = argument_at(call.node, position, "initial_value", "initializer")
            if given and self._builders.sorts.of(call.at(given)) - {Sort.CONSTANT}:
                self._check_tensor(call.at(given))

    def _check_tensor(self, value: Place) -> None:
        code = self._code
        behind = code.behind(value)
        require(not code.holds_variable(value), Why.DRAWN_AGAIN, value)
        draws = [call for call in behind if code.role(call) is Role.RANDOM]
        if draws and all(is_seeded(code.values, call) for call in draws):
            return
        is_plain = (
            value.called_api and value.at(value.parent or value.node).called_api == "tf.Variable"
        )
        names = (place for place in inside(value) if isinstance(place.node, ast.Name))
        require(is_plain and all(map(self._is_fixed, names)), Why.DRAWN_AGAIN, value)
        self.deferred[value] = None

    def _is_fixed(self, name: Place) -> bool:
        """Whether a lambda that reads it later finds the same."""
        if self._code.library(name):
            return True
        bindings = name.module.scopes.bindings(vars(name.node)["id"], name.node)
        in_loop = any(
            isinstance(outer, ast.For | ast.While | ast.comprehension)
            for binding in bindings
            for outer in name.module.tree.ancestors(binding)
        )
        is_tensor = self._builders.sorts.of(name)
        return is_mention(name) and len(bindings) == 1 and not (in_loop or is_tensor)

    def _is_in_new_session(self, run: Place) -> bool:
        opened = [moment for call in self._code.openings for moment in self._timeline.called(call)]
        return all(
            any(given.precedes(opening) and opening.precedes(start) for opening in opened)
            for start in self._timeline.called(run)
            for given in self._given
            if self._timeline.same_graph(given, start)
        )


def _is_initializer(call: Place) -> bool:
    return "initializer" in call.called_api and any(
        keyword.arg == "seed" for keyword in vars(call.node)["keywords"]
    )
