"""Takes a function, a spec or an iterator from the body that makes it to one that needs it.

It goes the way that the tensors went: by scope, as an attribute, as a result or as an argument.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import active
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import dotted, position

from ..study.builders import Builders, body_of, home_of
from ..study.code import inside, is_mention
from ..study.obstacles import Why, refuse
from ..study.pieces import block_of, dominates
from .desk import Desk
from .signatures import SignatureEdits, definition

Route = Callable[[], str]  # Makes the edits, and gives the expression.


class Cargo(NamedTuple):
    statement: Place  # It has its value after this one.
    variable: str  # `x` or `self.x`
    is_new: bool = False  # Its name is unique in the program.

    @property
    def label(self) -> str:
        return self.variable.rpartition(".")[2]


class Router:
    def __init__(self, desk: Desk, builders: Builders, signatures: SignatureEdits) -> None:
        self._desk, self._builders, self._signatures = desk, builders, signatures
        self._values = builders.program.values
        self._aliases: dict[Cargo, str] = {}
        self._done: set[tuple[Cargo, Place, str]] = set()
        self.exports: dict[Cargo, str] = {}  # The statement that makes each an attribute.

    def reach(self, cargo: Cargo, at: Place, hints: Sequence[Place] = ()) -> str:
        """The cargo, as code at this place. `hints` are mentions of tensors that came with it."""
        route = self._find(cargo, at, hints, frozenset())
        if route is None:
            refuse(Why.ROUTE, at, cargo.label)
        return route()

    def holder(self, cargo: Cargo, at: Place, hints: Sequence[Place] = ()) -> str | None:
        """The cargo's own variable, and no copy, if that can be assigned at this place."""
        if "." in cargo.variable:
            instance = self._instance(cargo, at, hints)
            return instance and f"{instance}.{cargo.label}"
        if at.body is cargo.statement.body:
            return cargo.variable
        if not self._is_in_scope(cargo, at):
            return None
        if (cargo, function := body_of(at), "shared") not in self._done:
            self._done.add((cargo, function, "shared"))
            word = "global" if isinstance(cargo.statement.body, ast.Module) else "nonlocal"
            first = active(definition(function).body)[0]
            self._desk.editor(at).statements.above(first, f"{word} {cargo.variable}")
        return cargo.variable

    def _find(
        self, cargo: Cargo, at: Place, hints: Sequence[Place], seen: frozenset[Place]
    ) -> Route | None:
        if "." not in cargo.variable and self._is_in_scope(cargo, at):
            return lambda: cargo.variable
        if instance := self._instance(cargo, at, hints):
            return partial(self._as_attribute, cargo, instance)
        seen |= set(_bodies_around(at))
        for body in _bodies_around(at):
            if route := self._as_result(cargo, body, at, seen) or self._as_argument(
                cargo, body, seen
            ):
                return route
        return None

    def _is_in_scope(self, cargo: Cargo, at: Place) -> bool:
        body = body_of(cargo.statement)
        is_hidden = at.module.scopes.owner(cargo.variable, at.node) is not body.node
        return body in _bodies_around(at) and (cargo.is_new or not is_hidden)

    def _instance(self, cargo: Cargo, at: Place, hints: Sequence[Place]) -> str | None:
        """The object whose method made the cargo."""
        body = body_of(cargo.statement)
        if home_of(body) == body:
            return None
        owners = [
            hint.at(hint.node.value) for hint in hints if isinstance(hint.node, ast.Attribute)
        ]
        found = {dotted(owner.node) for owner in owners if self._is_instance(owner, body)}
        if not found and any(self._is_instance(owner, body) for owner in owners):
            return None
        for outer in _bodies_around(at) if not found else ():
            mentions = (place for place in inside(outer) if is_mention(place))
            found = {
                dotted(mention.node)
                for mention in mentions
                if self._is_instance(mention, body) and _has_value(mention, at)
            }
            if (own := self_name(*outer)) and self._is_instance(_first_parameter(outer), body):
                return own
            if found:
                break
        return found.pop() if len(found) == 1 else None

    def _is_instance(self, value: Place, method: Place) -> bool:
        made = (o for o in self._values.origins(value) if not isinstance(o.node, ast.ClassDef))
        classes = [each for origin in made for each in self._values.classes_of(origin)]
        return bool(classes) and method in self._values.members(classes, definition(method).name)

    def _as_attribute(self, cargo: Cargo, instance: str) -> str:
        if "." in cargo.variable:
            return f"{instance}.{cargo.label}"
        name, own = self._alias(cargo), self_name(*body_of(cargo.statement))
        self.exports[cargo] = f"{own}.{name} = {cargo.variable}"
        return f"{instance}.{name}"

    def _as_result(
        self, cargo: Cargo, body: Place, at: Place, seen: frozenset[Place]
    ) -> Route | None:
        for function in self._builders.functions:
            calls = [call for call in self._builders.calls_to(function) if body_of(call) == body]
            if function in seen or not calls or not self._signatures.can_return(function):
                continue
            last = [*returns_of(definition(function)), definition(function).body[-1]][0]
            is_own = body_of(cargo.statement) == function
            if is_own and not _is_set_at_end(cargo.statement, function.at(last)):
                continue
            inner = self._find(cargo, function.at(last), (), seen)
            is_before = at.body is not body.node or position(calls[0].node) < position(at.statement)
            if inner and len(calls) == 1 and is_before and self._is_made_in(cargo, function):
                return partial(self._returned, cargo, function, inner)
        return None

    def _is_made_in(self, cargo: Cargo, function: Place) -> bool:
        return cargo.statement in self._builders.program.run_by(function)

    def _returned(self, cargo: Cargo, function: Place, inner: Route) -> str:
        if (cargo, function, "result") not in self._done:
            self._done.add((cargo, function, "result"))
            self._signatures.add_result(function, inner(), self._alias(cargo))
        return self._alias(cargo)

    def _as_argument(self, cargo: Cargo, function: Place, seen: frozenset[Place]) -> Route | None:
        calls = self._builders.calls_to(function)
        if not (calls and self._signatures.can_take(function)):
            return None
        routes = {}
        for call in calls:
            route = body_of(call) != function and self._find(cargo, call, call.arguments, seen)
            if not route:
                return None
            routes[call] = route
        return partial(self._passed, cargo, function, routes)

    def _passed(self, cargo: Cargo, function: Place, routes: dict[Place, Route]) -> str:
        if (cargo, function, "argument") not in self._done:
            self._done.add((cargo, function, "argument"))
            given = {call: route() for call, route in routes.items()}
            self._signatures.add_parameter(function, self._alias(cargo), given)
        return self._alias(cargo)

    def _alias(self, cargo: Cargo) -> str:
        if cargo not in self._aliases:
            self._aliases[cargo] = (
                cargo.variable if cargo.is_new else self._desk.unique_name(f"the_{cargo.label}")
            )
        return self._aliases[cargo]

    def rename(self, cargo: Cargo, wish: str) -> None:
        """What to call the cargo in other bodies."""
        if cargo not in self._aliases:
            self._aliases[cargo] = self._desk.unique_name(wish)


def _bodies_around(at: Place) -> Iterator[Place]:
    """The functions and the module whose variables it sees."""
    outer = at.module.tree.ancestors(at.node)
    return (at.at(node) for node in outer if isinstance(node, Function | ast.Module))


def _first_parameter(method: Place) -> Place:
    return method.at(definition(method).args.args[0])


def _has_value(mention: Place, at: Place) -> bool:
    """Whether a variable, or the first of a dotted name, is assigned once, ahead of this place."""
    first = (dotted(mention.node) or "").partition(".")[0]
    bindings = at.module.scopes.bindings(first, at.node)
    is_outer = bindings and at.at(bindings[0]).body is not at.body
    return len(bindings) == 1 and bool(is_outer or position(bindings[0]) < position(at.node))


def _is_set_at_end(statement: Place, last: Place) -> bool:
    if isinstance(last.node, ast.Return):
        return dominates(statement, last)
    return block_of(statement) is definition(body_of(last)).body
