"""Hands tensors to functions by name, where an object carried them."""

import ast

from tfmigrate.codemods.analysis.effects import is_property
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import active
from tfmigrate.codemods.syntax.restating import assign, return_value
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, body_of
from ..study.code import inside, is_mention
from ..study.obstacles import Why, require
from ..study.pieces import block_of
from ..study.roles import Role
from ..write.desk import Desk
from ..write.signatures import SignatureEdits, definition

_CHANGING = {Role.CHANGE, Role.APPLY, Role.GRADIENTS}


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
                    is_fed or builders.sorts.of(getter.at(held))
                ):
                    continue
                label = definition(getter).name
                reads = [p for p in program.places if getattr(p.node, "attr", "") == label]
                meant = {read: program.facts.effects.properties(read) for read in reads}
                own = [read for read, getters in meant.items() if getter in getters]
                if all(set(meant[read]) == {getter} for read in own):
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


def setting_methods(builders: Builders) -> dict[Place, list[Place]]:
    """The methods that only build one tensor for their object, each with its mentions of that."""
    found, program = {}, builders.program
    for method in builders.sharers:
        places, calls = list(inside(method)), builders.calls_to(method)
        own = [p for p in places if isinstance(p.node, ast.Attribute) and p.flow.variable(p.node)]
        stores = [place for place in own if not is_mention(place)]
        is_statement = len(calls) == 1 and calls[0].parent is calls[0].statement
        if len(stores) != 1 or not is_statement or returns_of(definition(method)):
            continue
        (store,), (call,) = stores, calls
        is_sure = block_of(store) is definition(method).body and type(store.parent) is ast.Assign
        is_own = call.called_method and dotted(call.receiver.node) == self_name(*body_of(call))
        uses = [p for p in own if dotted(p.node) == dotted(store.node)]
        is_new = all(made.node for p in uses if p != store for made in p.flow.reaching(p.node))
        is_plain = builders.fixed.isdisjoint(places) and not program.roles_in(method) & _CHANGING
        if is_sure and is_own and is_new and is_plain and builders.sorts.changes(store):
            found[method] = uses
    return found


def return_attributes(desk: Desk, builders: Builders) -> None:
    """Such a method returns the tensor. It can then stay whole, with its lines where they are."""
    edits = SignatureEdits(desk, builders)
    for method, uses in setting_methods(builders).items():
        if edits.can_take(method):
            (call,), editor = builders.calls_to(method), desk.editor(method)
            attribute, last = vars(uses[0].node)["attr"], definition(method).body[-1]
            if len(uses) == 1 and uses[0].statement is last:
                return_value(editor, last)
            else:
                name = desk.local_name(uses[0], attribute, f"{attribute}_tensor")
                for use in uses:
                    editor.replace(use.node, name)
                editor.statements.after(last, f"return {name}")
            assign(desk.editor(call), call.statement, f"{dotted(call.receiver.node)}.{attribute}")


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
