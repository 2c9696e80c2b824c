"""Hands tensors to functions by name, where an object carried them."""

import ast

from tfmigrate.codemods.analysis.effects import is_property
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.repetition import active
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, body_of
from ..study.code import inside, is_mention
from ..study.obstacles import Why, require
from ..write.desk import Desk
from ..write.signatures import SignatureEdits, definition


def inline_properties(desk: Desk, builders: Builders) -> None:
    """A property that only gives a tensor of its object would be left with nothing to give."""
    program = builders.program
    for getter in filter(is_property, program.functions):
        match active(definition(getter).body):
            case [ast.Return(ast.Attribute(ast.Name(owner), name) as held)]:
                is_fed = any(
                    getter in program.facts.effects.properties(k)
                    for k in builders.keys
                    if isinstance(k.node, ast.Attribute)
                )
                if owner != self_name(*getter) or not (
                    is_fed or builders.sorts.changes(getter.at(held))
                ):
                    continue
                label = definition(getter).name
                reads = [p for p in program.places if getattr(p.node, "attr", "") == label]
                meant = {read: program.facts.effects.properties(read) for read in reads}
                own = [read for read, getters in meant.items() if getter in getters]
                if all(meant[read] == [getter] for read in own):
                    desk.editor(getter).statements.take_away(definition(getter))
                    for read in own:
                        assert isinstance(read.node, ast.Attribute)
                        desk.editor(read).rename(read.node, name)


def mark_static_methods(desk: Desk, builders: Builders) -> None:
    """Called on its class, a method may take a tensor where the instance would stand."""
    for method in builders.functions:
        own, calls = self_name(*method), builders.calls_to(method)
        given = [
            (builders.program.values.bound(call, method) or {}).get(own or "") for call in calls
        ]
        others = [
            call
            for call, node in zip(calls, given, strict=True)
            if node and dotted(node) != self_name(*body_of(call))
        ]
        if others:
            require(others == calls, Why.AMBIGUOUS, method, own or "")
            assert isinstance(method.node, ast.FunctionDef)
            desk.editor(method).decorate(method.node, "staticmethod")


def pass_attributes(desk: Desk, builders: Builders) -> None:
    """A method that only reads its object's tensors takes them, and then stays whole."""
    edits = SignatureEdits(desk, builders)
    for method in builders.sharers:
        used, calls = builders.shared_by(method), builders.calls_to(method)
        owners = [call.called_method and dotted(call.receiver.node) for call in calls]
        if not (all(map(is_mention, used)) and all(owners) and edits.can_take(method)):
            continue
        if any(place in builders.fixed for place in inside(method)):
            continue
        for attribute in dict.fromkeys(vars(place.node)["attr"] for place in used):
            name = desk.local_name(used[0], attribute, f"{attribute}_tensor")
            given = {
                call: f"{owner}.{attribute}" for call, owner in zip(calls, owners, strict=True)
            }
            edits.add_parameter(method, name, given)
            for place in (place for place in used if vars(place.node)["attr"] == attribute):
                desk.editor(place).replace(place.node, name)
