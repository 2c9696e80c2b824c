"""Follows a variable to the statements that define it, through the calls of builders."""

import ast
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.flow.control_flow import Body, self_name
from tfmigrate.codemods.analysis.flow.reads import flow_of
from tfmigrate.codemods.analysis.flow.versions import Definition
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place

from .builders import Builders, body_of, elements
from .code import is_mention


class Made(NamedTuple):
    """A definition, with the body whose variable it is."""

    body: Place
    definition: Definition

    @property
    def target(self) -> Place:
        assert self.definition.node
        return self.body.at(self.definition.node)


class Passage(NamedTuple):
    """A parameter of a builder, or one of its results, with what is put in at the other end."""

    function: Place
    slot: ast.arg | int
    given: list[Place]


class Channels:
    def __init__(self, builders: Builders) -> None:
        self._builders, self._values = builders, builders.program.values

    @kept
    def nearest(self, mention: Place) -> list[Made]:
        """The definitions that reach it in a builder, without crossing a call."""
        module, node = mention
        if isinstance(node, ast.Name):
            owner = module.scopes.owner(node.id, node)
            if not isinstance(owner, Body) or mention.at(owner) not in self._builders.bodies:
                return []
            reaching = flow_of(module, owner).reaching(node)
            return [Made(mention.at(owner), d) for d in reaching if d.node]
        if module.resolve(node) or self._builders.program.calls_own_method(mention):
            return []
        stores = [
            store
            for store in self._stores(mention)
            if not is_constant(store.module.assigned_value(store.node), None)
        ]
        found = []
        for body, store in {body_of(store): store for store in stores}.items():
            variable = store.flow.variable(store.node)
            if variable and body in self._builders.bodies:
                is_own = body == body_of(mention) and mention.flow.variable(node)
                last = mention.flow.reaching(node) if is_own else store.flow.at_exit(variable)
                found += [Made(body, d) for d in last if d.node and not _is_none(body, d)]
        return found

    def _stores(self, attribute: Place) -> list[Place]:
        assert isinstance(attribute.node, ast.Attribute)
        owners = self._values.origins(attribute.at(attribute.node.value))
        classes = list(dict.fromkeys(c for o in owners for c in self._values.classes_of(o)))
        members = self._values.members(classes, attribute.node.attr) if classes else []
        return [member for member in members if isinstance(member.node, ast.Attribute)]

    @kept
    def farthest(self, mention: Place) -> list[Made]:
        found: dict[Made, None] = {}
        pending = [mention]
        for current in pending:
            for made in self.nearest(current):
                passage = self.passage(made)
                if passage and passage.given and all(map(is_mention, passage.given)):
                    pending += [given for given in passage.given if given not in pending]
                else:
                    found[made] = None
        return list(found)

    @kept
    def passage(self, made: Made) -> Passage | None:
        node, statement = made.definition.node, made.definition.statement
        if isinstance(node, ast.arg) and node.arg != self_name(*made.body):
            calls = self._builders.calls_to(made.body)
            given = [self.argument(call, made.body, node) for call in calls]
            return Passage(made.body, node, [g for g in given if g]) if all(given) else None
        if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
            targets, callee = (
                elements(statement.targets[0]),
                self.callee(made.body.at(statement.value)),
            )
            results = self._builders.results(callee) if callee else []
            if callee and node in targets and len(targets) == len(results):
                index = targets.index(node)
                return Passage(callee, index, [results[index]])
        return None

    def callee(self, call: Place) -> Place | None:
        """The builder that a call surely runs."""
        callees = self._builders.program.callees(call) if isinstance(call.node, ast.Call) else []
        is_builder = len(callees) == 1 and callees[0] in self._builders.bodies
        return callees[0] if is_builder else None

    def argument(self, call: Place, function: Place, parameter: ast.arg) -> Place | None:
        bound = self._values.bound(call, function) if self.callee(call) == function else None
        return call.at(bound[parameter.arg]) if bound and parameter.arg in bound else None


def _is_none(body: Place, definition: Definition) -> bool:
    return is_constant(body.module.assigned_value(definition.node or body.node), None)
